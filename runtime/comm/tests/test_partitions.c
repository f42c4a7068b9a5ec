#include <quern/boxes.h>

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
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_partitioner_tiles_any_box),
                                       cmocka_unit_test(bricks_have_the_least_surface),
                                       cmocka_unit_test(weights_are_evened_out_whoever_gives_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
