#include <quern/boxes.h>
#include <stdlib.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { LONGEST_SIDE = 9 };

/* Each cell is in its owner's box and the volumes add up, so no cell is in two. Frees it. */
static void assert_tiles(qn_partition *partition, qn_box whole) {
    int64_t volume = 0, cell[3];
    for (int rank = 0; rank < partition->ranks; rank++)
        volume += qn_box_volume(partition->box[rank]);
    assert_int_equal(volume, qn_box_volume(whole));
    for (int64_t number = 0; number < volume; number++) {
        qn_box_cell(whole, number, cell);
        assert_int_equal(qn_box_number(whole, cell[0], cell[1], cell[2]), number);
        const int owner = qn_partition_owner(partition, cell[0], cell[1], cell[2]);
        assert_in_range(owner, 0, partition->ranks - 1);
        assert_true(qn_box_contains(partition->box[owner], cell[0], cell[1], cell[2]));
    }
    qn_partition_free(partition);
}

static void every_partitioner_tiles_any_box(QN_UNUSED void **state) {
    qn_random random = seeded(1);
    for (int parts = 1; parts <= 60; parts++) {
        qn_box whole;
        double length[3];
        for (int axis = 0; axis < 3; axis++) {
            length[axis] = 1 + qn_random_below(&random, LONGEST_SIDE);
            whole.lo[axis] = (int64_t)qn_random_below(&random, 7) - 3;
            whole.hi[axis] = whole.lo[axis] + (int64_t)length[axis];
        }
        qn_partition partition, weighted;
        assert_ok(qn_partition_slabs(whole, parts, parts % 3, &partition));
        assert_tiles(&partition, whole);
        assert_ok(qn_partition_recursive(whole, parts, &partition));
        assert_tiles(&partition, whole);
        int grid[3] = {0, 0, 0};
        assert_ok(qn_brick_grid(parts, length, grid));
        assert_int_equal(grid[0] * grid[1] * grid[2], parts);
        assert_ok(qn_partition_bricks(whole, grid, &partition));
        assert_tiles(&partition, whole);

        assert_ok(qn_partition_recursive(whole, ranks, &partition));
        assert_ok(qn_partition_weighted(world, whole, partition.box[my_rank], NULL, &weighted));
        assert_tiles(&weighted, whole);
        qn_partition_free(&partition);
    }
}

enum { MOST_PARTS = 40 };

/* Compares with the owners of the box's cells, each wrapped by itself. */
static void assert_neighbours(const qn_partition *partition, qn_box box, const bool periodic[3]) {
    const qn_box whole = partition->whole;
    bool owns[MOST_PARTS] = {0};
    for (int64_t number = 0, cell[3]; number < qn_box_volume(box); number++) {
        qn_box_cell(box, number, cell);
        for (int axis = 0; axis < 3 && periodic; axis++) {
            while (periodic[axis] && cell[axis] < whole.lo[axis])
                cell[axis] += qn_box_length(whole, axis);
            while (periodic[axis] && cell[axis] >= whole.hi[axis])
                cell[axis] -= qn_box_length(whole, axis);
        }
        if (qn_box_contains(whole, cell[0], cell[1], cell[2]))
            owns[qn_partition_owner(partition, cell[0], cell[1], cell[2])] = true;
    }
    int *found, count, expected = 0;
    assert_ok(qn_partition_neighbours(partition, box, periodic, &found, &count));
    for (int rank = 0; rank < partition->ranks; rank++) {
        if (!owns[rank]) continue;
        assert_true(expected < count);
        assert_int_equal(found[expected++], rank);
    }
    assert_int_equal(count, expected);
    free(found);
}

static void neighbours_are_the_owners_of_a_box_and_its_images(QN_UNUSED void **state) {
    qn_random random = seeded(2);
    for (int trial = 0; trial < 2000; trial++) {
        qn_box whole, box;
        bool periodic[3];
        for (int axis = 0; axis < 3; axis++) {
            whole.lo[axis] = (int64_t)qn_random_below(&random, 7) - 3;
            whole.hi[axis] = whole.lo[axis] + 1 + qn_random_below(&random, LONGEST_SIDE);
            periodic[axis] = qn_random_below(&random, 3) > 0;
            box.lo[axis] = periodic[axis] ? (int64_t)qn_random_below(&random, 60) - 30
                                          : (int64_t)qn_random_below(&random, 10) - 5;
            box.hi[axis] = box.lo[axis] + qn_random_below(&random, 12);
        }
        qn_partition partition;
        const int parts = 1 + trial % MOST_PARTS;
        assert_ok(trial % 3 ? qn_partition_recursive(whole, parts, &partition)
                            : qn_partition_slabs(whole, parts, trial / 3 % 3, &partition));
        assert_neighbours(&partition, box, trial % 7 ? periodic : NULL);
        qn_partition_free(&partition);
    }

    const qn_box all = {{INT64_MIN, INT64_MIN, INT64_MIN}, {INT64_MAX, INT64_MAX, INT64_MAX}};
    qn_partition partition;
    int *found, count;
    assert_ok(qn_partition_slabs(qn_box_of_size(3, 1, 1), 5, 0, &partition));
    assert_ok(
        qn_partition_neighbours(&partition, all, (bool[]){true, false, true}, &found, &count));
    assert_int_equal(count, 3);
    free(found);
    qn_partition_free(&partition);
}

static void bricks_have_the_least_surface(QN_UNUSED void **state) {
    int cube[3] = {0, 0, 0}, rod[3] = {0, 0, 0}, impossible[3] = {5, 0, 0};
    assert_ok(qn_brick_grid(27, (double[]){1, 1, 1}, cube));
    assert_memory_equal(cube, ((int[]){3, 3, 3}), sizeof cube);
    assert_ok(qn_brick_grid(8, (double[]){1, 100, 1}, rod));
    assert_memory_equal(rod, ((int[]){1, 8, 1}), sizeof rod);
    assert_fails(qn_brick_grid(8, (double[]){1, 1, 1}, impossible), QN_BAD_INPUT, "");
}

enum { TUBE_LENGTH = 400, TUBE_WIDTH = 3, DENSE_LENGTH = 100, DENSE_WEIGHT = 10 };

static int64_t weigh_tube(qn_box box, int64_t *weights) {
    int64_t total = 0, cell[3];
    for (int64_t number = 0; number < qn_box_volume(box); number++) {
        qn_box_cell(box, number, cell);
        total += weights[number] = cell[0] < DENSE_LENGTH ? DENSE_WEIGHT : 1;
    }
    return total;
}

static void weights_are_evened_out_whoever_gives_them(QN_UNUSED void **state) {
    static int64_t weights[TUBE_LENGTH * TUBE_WIDTH * TUBE_WIDTH];
    const qn_box tube = qn_box_of_size(TUBE_LENGTH, TUBE_WIDTH, TUBE_WIDTH);
    qn_partition slabs, even[2];
    for (int axis = 0; axis < 2; axis++) {
        assert_ok(qn_partition_slabs(tube, ranks, axis, &slabs));
        weigh_tube(slabs.box[my_rank], weights);
        assert_ok(qn_partition_weighted(world, tube, slabs.box[my_rank], weights, &even[axis]));
        qn_partition_free(&slabs);
    }
    assert_memory_equal(even[0].box, even[1].box, (size_t)ranks * sizeof(qn_box));
    const int64_t share = weigh_tube(tube, weights) / ranks;
    const int64_t plane = (int64_t)DENSE_WEIGHT * TUBE_WIDTH * TUBE_WIDTH;
    assert_in_range(weigh_tube(even[0].box[my_rank], weights), share - plane, share + plane);
    assert_tiles(&even[0], tube);
    qn_partition_free(&even[1]);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_partitioner_tiles_any_box),
        cmocka_unit_test(neighbours_are_the_owners_of_a_box_and_its_images),
        cmocka_unit_test(bricks_have_the_least_surface),
        cmocka_unit_test(weights_are_evened_out_whoever_gives_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
