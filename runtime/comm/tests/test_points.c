/* Bisection of points, revisits, and uneven bricks, against every rank's box gathered. */
#include <quern/boxes.h>
#include <stdlib.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { FINE = 1 << 30, MOST_POINTS = 600 };
static const qn_box whole = {{0, 0, 0}, {FINE, FINE, FINE}};
static const double cubes[3] = {1, 1, 1};

/* Spread out, in a speck, in two specks, or too few for the ranks. All ranks make all of them. */
static int make_points(int trial, qn_point *points) {
    qn_random random = seeded((uint64_t)trial);
    const int count = trial % 4 == 3 ? trial % 3 : MOST_POINTS;
    const uint32_t spread = trial % 4 == 0 ? FINE : 100000;
    for (int n = 0; n < count; n++) {
        const int64_t corner = trial % 4 == 2 && n % 2 ? FINE - spread : 0;
        for (int axis = 0; axis < 3; axis++)
            points[n].cell[axis] = corner + qn_random_below(&random, spread);
        points[n].weight = 1 + qn_random_below(&random, 3);
    }
    return count;
}

static qn_points share_of(const qn_point *points, int count, int rank) {
    const qn_span share = qn_even_share(count, rank, ranks);
    return (qn_points){points + share.begin, share.end - share.begin};
}

static bool holds(qn_box box, const qn_point *point) {
    return qn_box_contains(box, point->cell[0], point->cell[1], point->cell[2]);
}

static bool is_near(qn_box a, qn_box b, const int64_t reach[3]) {
    bool near = true;
    for (int axis = 0; axis < 3; axis++)
        near &= qn_box_length(a, axis) > 0 && qn_box_length(b, axis) > 0 &&
                a.lo[axis] < b.hi[axis] + reach[axis] && b.lo[axis] < a.hi[axis] + reach[axis];
    return near;
}

static void assert_knows_neighbours(const qn_pruned_partition *known, const qn_box *boxes) {
    int *near, count, found = 0;
    assert_ok(qn_pruned_neighbours(known, NULL, &near, &count));
    for (int rank = 0; rank < known->ranks; rank++) {
        if (!is_near(boxes[rank], known->mine, known->reach)) continue;
        assert_true(found < count && near[found++] == rank);
        const qn_box box = qn_pruned_box(known, rank);
        assert_memory_equal(&box, &boxes[rank], sizeof box);
    }
    assert_int_equal(found, count);
    free(near);
}

static void points_are_shared_evenly_whoever_gives_them(QN_UNUSED void **state) {
    static qn_point points[MOST_POINTS];
    qn_box *boxes = calloc((size_t)ranks, sizeof *boxes);
    for (int trial = 0; trial < 12; trial++) {
        const int count = make_points(trial, points);
        const qn_points own = share_of(points, count, my_rank);
        qn_pruned_partition known, again;
        assert_ok(qn_pruned_points(world, whole, cubes, own, &known));
        assert_ok(qn_pruned_points(world, whole, cubes, (qn_points){points, my_rank ? 0 : count},
                                   &again));
        assert_memory_equal(&known.mine, &again.mine, sizeof(qn_box));
        qn_comm_gather(world, &known.mine, sizeof(qn_box), boxes);
        for (int64_t n = 0; n < own.count; n++)
            assert_true(holds(boxes[qn_pruned_owner(&known, own.of[n].cell)], &own.of[n]));

        int64_t load = 0, total = 0;
        for (int n = 0; n < count; n++) {
            total += points[n].weight;
            load += holds(known.mine, &points[n]) ? points[n].weight : 0;
        }
        assert_int_equal(qn_comm_reduce_i64(world, QN_OP_SUM, load), total);
        assert_true(load <= total / ranks + 5);

        const qn_points others = share_of(points, count, ranks - 1 - my_rank);
        const int64_t reach[3] = {1, (int64_t)trial * 5000, trial % 2 ? FINE / 3 : 0};
        assert_ok(qn_pruned_revisit(world, reach, others, &known));
        assert_memory_equal(&known.mine, &boxes[my_rank], sizeof(qn_box));
        assert_knows_neighbours(&known, boxes);
        for (int64_t n = 0; n < others.count; n++)
            assert_true(holds(boxes[qn_pruned_owner(&known, others.of[n].cell)], &others.of[n]));
        qn_pruned_free(&known);
        qn_pruned_free(&again);
    }
    free(boxes);
}

/* Long cells make a rod along y of a cube of points, and one far point must not turn the cuts. */
static void a_rod_is_cut_across(QN_UNUSED void **state) {
    static qn_point points[MOST_POINTS];
    make_points(1, points);
    points[0].cell[0] = FINE - 1;
    qn_pruned_partition known;
    assert_ok(qn_pruned_points(world, whole, (double[]){1, 100, 1},
                               share_of(points, MOST_POINTS, my_rank), &known));
    for (int n = 0; n < known.cut_count; n++) assert_int_equal(known.cuts[n].axis, 1);
    qn_pruned_free(&known);
}

static void uneven_bricks_know_their_neighbours(QN_UNUSED void **state) {
    enum { BRICKS = 5 * 2 * 3 };
    const int grid[3] = {5, 2, 3};
    const int64_t x[] = {0, 7, 7, 9, 500, FINE}, y[] = {0, FINE / 2, FINE}, z[] = {0, 1, 2, FINE};
    qn_box boxes[BRICKS];
    for (int rank = 0; rank < BRICKS; rank++) {
        const int i = rank / 6, j = rank / 3 % 2, k = rank % 3;
        boxes[rank] = (qn_box){{x[i], y[j], z[k]}, {x[i + 1], y[j + 1], z[k + 1]}};
    }
    qn_pruned_partition known;
    for (int rank = 0; rank < BRICKS; rank++) {
        assert_ok(qn_pruned_bricks(grid, (const int64_t *[]){x, y, z}, rank, (int64_t[]){3, 1, 1},
                                   &known));
        assert_memory_equal(&known.mine, &boxes[rank], sizeof(qn_box));
        assert_knows_neighbours(&known, boxes);
        qn_pruned_free(&known);
    }
    const int64_t falling[] = {0, 5, 4};
    assert_fails(
        qn_pruned_bricks(grid, (const int64_t *[]){x, falling, z}, 0, (int64_t[3]){0}, &known),
        QN_BAD_INPUT, "must not fall");
}

static void a_bad_point_is_refused(QN_UNUSED void **state) {
    const qn_point bad[] = {{{0, FINE, 0}, 1}, {{0, 0, 0}, -1}};
    qn_pruned_partition known;
    for (int n = 0; n < QN_COUNT_OF(bad); n++)
        assert_fails(
            qn_pruned_points(world, whole, cubes, (qn_points){&bad[n], my_rank == 0}, &known),
            QN_BAD_INPUT, "a point");
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_are_shared_evenly_whoever_gives_them),
        cmocka_unit_test(a_rod_is_cut_across),
        cmocka_unit_test(uneven_bricks_know_their_neighbours),
        cmocka_unit_test(a_bad_point_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
