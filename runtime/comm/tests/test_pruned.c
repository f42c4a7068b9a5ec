/* Pruned partitions against the whole table, and weighted bisection against a plain one. */
#include <math.h>
#include <quern/boxes.h>
#include <stdlib.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

static qn_box random_box(qn_random *random, const uint32_t longest[3]) {
    qn_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = (int64_t)qn_random_below(random, 7) - 3;
        box.hi[axis] = box.lo[axis] + 1 + qn_random_below(random, longest[axis]);
    }
    return box;
}

static void random_cell(qn_random *random, qn_box box, int64_t cell[3]) {
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = box.lo[axis] + qn_random_below(random, (uint32_t)qn_box_length(box, axis));
}

static qn_box grown(qn_box box, int64_t reach) {
    if (qn_box_volume(box) == 0) return box;
    for (int axis = 0; axis < 3; axis++) box.lo[axis] -= reach, box.hi[axis] += reach;
    return box;
}

static int next_rank(const qn_pruned_partition *known, const int64_t cell[3]) {
    int node = known->cut_count > 0 ? 0 : -1;
    while (node >= 0) node = qn_cut_child(known->cuts[node], cell[0], cell[1], cell[2]);
    return -1 - node;
}

/* Gives the number of lookups that led to a forwarder. */
static int assert_agrees(const qn_pruned_partition *known, const qn_partition *table,
                         qn_random *random) {
    assert_memory_equal(&known->mine, &table->box[known->rank], sizeof(qn_box));
    int *found = NULL, *expected, count = 0, expected_count, forwarded = 0;
    for (int axes = 0; axes <= 3; axes++) {
        const bool periodic[3] = {axes > 0, axes > 1, axes > 2};
        free(found);
        assert_ok(qn_pruned_neighbours(known, periodic, &found, &count));
        assert_ok(qn_partition_neighbours(table, grown(known->mine, known->reach[0]), periodic,
                                          &expected, &expected_count));
        assert_int_equal(count, expected_count);
        assert_memory_equal(found, expected, (size_t)count * sizeof *found);
        free(expected);
    }
    for (int trial = 0; trial < 30; trial++) {
        int64_t cell[3];
        random_cell(random, table->whole, cell);
        const int owner = qn_partition_owner(table, cell[0], cell[1], cell[2]);
        const int next = next_rank(known, cell);
        if (next == owner) continue;
        forwarded++;
        assert_true(next != known->rank && owner != known->rank);
        for (int n = 0; n < count; n++) assert_true(found[n] != next && found[n] != owner);
    }
    free(found);
    return forwarded;
}

/* `known` is what each rank knows. A hop halves the ranks that are left, at the least. */
static void assert_ways_end_at_owners(const qn_pruned_partition *known, const qn_partition *table,
                                      qn_random *random) {
    for (int start = 0; start < table->ranks; start++) {
        int64_t cell[3];
        random_cell(random, table->whole, cell);
        int rank = start;
        for (int left = table->ranks; left > 1; left -= left / 2)
            rank = next_rank(&known[rank], cell);
        assert_int_equal(rank, qn_partition_owner(table, cell[0], cell[1], cell[2]));
    }
}

/* The real ranks share out the counts. Small boxes leave many of the supposed ranks empty. */
static void the_pruned_recursion_agrees_with_the_table(QN_UNUSED void **state) {
    int64_t forwarded = 0;
    for (int trial = my_rank; trial < 150; trial += ranks) {
        qn_random random = seeded((uint64_t)trial);
        const int parts = trial < 140 ? 1 + trial : 500 + (int)qn_random_below(&random, 1000);
        const uint32_t side = trial % 3 ? 60 : 6;
        const qn_box whole = random_box(&random, (uint32_t[]){side, side, trial % 4 ? side : 1});
        qn_partition table;
        assert_ok(qn_partition_recursive(whole, parts, &table));
        qn_pruned_partition *known = calloc((size_t)parts, sizeof *known);
        for (int rank = 0; rank < parts; rank++) {
            assert_ok(qn_pruned_recursive(whole, parts, rank, trial % 5, &known[rank]));
            forwarded += assert_agrees(&known[rank], &table, &random);
        }
        assert_ways_end_at_owners(known, &table, &random);
        for (int rank = 0; rank < parts; rank++) qn_pruned_free(&known[rank]);
        free(known);
        qn_partition_free(&table);
    }
    assert_true(qn_comm_reduce_i64(world, QN_OP_SUM, forwarded) > 10000);
}

static void a_rank_among_millions_keeps_few_cuts(QN_UNUSED void **state) {
    const int counts[] = {1000, 100000, 1 << 24, 16777213, INT32_MAX};
    qn_random random = seeded(1);
    for (int n = 0; n < QN_COUNT_OF(counts); n++) {
        const int64_t side = 50 * (int64_t)cbrt(counts[n]);
        for (int trial = 0; trial < 20; trial++) {
            const int rank = trial ? (int)qn_random_below(&random, (uint32_t)counts[n]) : 0;
            qn_pruned_partition known;
            assert_ok(
                qn_pruned_recursive(qn_box_of_size(side, side, side), counts[n], rank, 2, &known));
            assert_true(known.cut_count < 16 * log2(counts[n]));
            assert_int_equal(next_rank(&known, known.mine.lo), rank);
            qn_pruned_free(&known);
        }
    }
}

static void a_bad_rank_or_reach_is_refused(QN_UNUSED void **state) {
    const qn_box whole = qn_box_of_size(4, 4, 4);
    qn_pruned_partition known;
    assert_fails(qn_pruned_recursive(whole, 0, 0, 1, &known), QN_BAD_INPUT, "among 0 ranks");
    assert_fails(qn_pruned_recursive(whole, 3, 3, 1, &known), QN_BAD_INPUT, "no rank 3");
    assert_fails(qn_pruned_recursive(whole, 3, -1, 1, &known), QN_BAD_INPUT, "no rank -1");
    assert_fails(qn_pruned_weighted(world, whole, whole, NULL, -1, &known), QN_BAD_INPUT, "reach");
    const qn_box one = qn_box_of_size(my_rank == 0, 1, 1);
    assert_fails(qn_pruned_weighted(world, one, one, (int64_t[]){-1}, 1, &known), QN_BAD_INPUT,
                 "negative weight");
}

/* ---- Weighted ---- */

/* Even, rough, in clumps with long empty stretches between them, or all zero. */
static int64_t weight_of(int trial, const int64_t cell[3]) {
    const uint64_t place = (uint64_t)(cell[0] + 3 * cell[1] + 7 * cell[2] + 100);
    qn_random random = qn_random_start(qn_random_key_for((uint64_t)trial, 0, 0), place);
    const int64_t kinds[] = {1, qn_random_below(&random, 1000), qn_random_below(&random, 300) == 0,
                             place < 120 ? 500 : 1, 0};
    return kinds[trial % QN_COUNT_OF(kinds)];
}

static double best_cut(int trial, qn_box box, int axis, int parts, int64_t *best_at) {
    const int half = parts / 2;
    const int64_t length = qn_box_length(box, axis), even = length * half / parts;
    int64_t *below = calloc((size_t)length + 1, sizeof *below), cell[3], best = 0;
    for (int64_t number = 0; number < qn_box_volume(box); number++) {
        qn_box_cell(box, number, cell);
        below[cell[axis] - box.lo[axis] + 1] += weight_of(trial, cell);
    }
    for (int64_t p = 0; p < length; p++) below[p + 1] += below[p];
    double least = INFINITY;
    for (int64_t p = 0; p <= length; p++) {
        const double worse =
            fmax((double)below[p] / half, (double)(below[length] - below[p]) / (parts - half));
        if (worse < least || (worse == least && llabs(p - even) < llabs(best - even)))
            least = worse, best = p;
    }
    free(below);
    *best_at = box.lo[axis] + best;
    return least;
}

/* This rank's box, by one rank that sees every weight. */
static qn_box bisect_alone(int trial, qn_box box) {
    for (int rank = my_rank, parts = ranks; parts > 1;) {
        int chosen = 0;
        int64_t at[3];
        double worse[3];
        for (int axis = 0; axis < 3; axis++) {
            worse[axis] = best_cut(trial, box, axis, parts, &at[axis]);
            if (qn_box_length(box, axis) > qn_box_length(box, chosen)) chosen = axis;
        }
        for (int axis = 0; axis < 3; axis++)
            if (worse[axis] < 0.95 * worse[chosen]) chosen = axis;
        if (rank < parts / 2)
            box.hi[chosen] = at[chosen], parts /= 2;
        else
            box.lo[chosen] = at[chosen], rank -= parts / 2, parts -= parts / 2;
    }
    return box;
}

static void assert_all_ranks_ways_end_at_owners(const qn_pruned_partition *own,
                                                const qn_partition *table, qn_random *random) {
    qn_pruned_partition *known = calloc((size_t)ranks, sizeof *known);
    void *cuts;
    int64_t bytes;
    qn_comm_gather(world, own, sizeof *own, known);
    assert_ok(qn_comm_gather_blocks(world, own->cuts, own->cut_count * (int64_t)sizeof(qn_cut),
                                    &cuts, &bytes));
    for (int rank = 0, first = 0; rank < ranks; first += known[rank++].cut_count)
        known[rank].cuts = (qn_cut *)cuts + first;
    assert_ways_end_at_owners(known, table, random);
    free(cuts);
    free(known);
}

/* Rods and sheets have more planes than one rank holds. */
static void weighted_boxes_are_those_of_a_plain_bisection(QN_UNUSED void **state) {
    static const uint32_t shapes[][3] = {{20, 20, 20}, {2, 2, 2},    {3000, 2, 2},
                                         {2, 900, 1},  {1, 3, 1500}, {600, 1, 40}};
    int64_t forwarded = 0;
    for (int trial = 0; trial < 60; trial++) {
        qn_random random = seeded((uint64_t)trial);
        const qn_box whole = random_box(&random, shapes[trial % QN_COUNT_OF(shapes)]);
        qn_partition before, table;
        assert_ok(trial < 40 ? qn_partition_recursive(whole, ranks, &before)
                             : qn_partition_slabs(whole, ranks, trial / 2 % 3, &before));
        const qn_box weighed = before.box[trial % 7 ? my_rank : ranks - 1 - my_rank];
        int64_t *weights = calloc((size_t)qn_box_volume(weighed) + 1, sizeof *weights), cell[3];
        for (int64_t number = 0; number < qn_box_volume(weighed); number++) {
            qn_box_cell(weighed, number, cell);
            weights[number] = weight_of(trial, cell);
        }
        qn_pruned_partition known;
        assert_ok(qn_partition_weighted(world, whole, weighed, weights, &table));
        assert_ok(qn_pruned_weighted(world, whole, weighed, weights, trial % 4, &known));

        const qn_box expected = bisect_alone(trial, whole);
        assert_memory_equal(&known.mine, &expected, sizeof expected);
        forwarded += assert_agrees(&known, &table, &random);
        assert_all_ranks_ways_end_at_owners(&known, &table, &random);
        for (int64_t number = 0; number < qn_box_volume(weighed); number++) {
            qn_box_cell(weighed, number, cell);
            assert_true(
                qn_box_contains(table.box[next_rank(&known, cell)], cell[0], cell[1], cell[2]));
        }
        free(weights);
        qn_pruned_free(&known);
        qn_partition_free(&table);
        qn_partition_free(&before);
    }
    assert_true(qn_comm_any(world, forwarded > 0) || ranks < 5);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pruned_recursion_agrees_with_the_table),
        cmocka_unit_test(a_rank_among_millions_keeps_few_cuts),
        cmocka_unit_test(a_bad_rank_or_reach_is_refused),
        cmocka_unit_test(weighted_boxes_are_those_of_a_plain_bisection)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
