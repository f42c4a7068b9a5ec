/* Halos of structured fields, against each ghost's wrapped coordinates. */
#include <stdlib.h>

#include <quern/halo.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { UNSET = -1 };

typedef struct {
    qn_partition partition;
    int width[3];
    bool periodic[3];
} layout;

static qn_box stored_by(const layout *l, int rank) {
    qn_box box = l->partition.box[rank];
    if (qn_box_volume(box) == 0) return qn_box_of_size(0, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= l->width[axis];
        box.hi[axis] += l->width[axis];
    }
    return box;
}

/* The number in the whole of the cell that an item stands for, or UNSET beyond a wall. */
static int64_t original_of(const layout *l, qn_box stored, int64_t item) {
    const qn_box whole = l->partition.whole;
    int64_t cell[3];
    qn_box_cell(stored, item, cell);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t n = whole.hi[axis] - whole.lo[axis], from_lo = cell[axis] - whole.lo[axis];
        if (l->periodic[axis]) cell[axis] = whole.lo[axis] + (from_lo % n + n) % n;
    }
    if (!qn_box_contains(whole, cell[0], cell[1], cell[2])) return UNSET;
    return qn_box_number(whole, cell[0], cell[1], cell[2]);
}

static bool is_mine(const layout *l, qn_box stored, int64_t item) {
    int64_t cell[3];
    qn_box_cell(stored, item, cell);
    return qn_box_contains(l->partition.box[my_rank], cell[0], cell[1], cell[2]);
}

static void there_and_back(qn_exec *exec, qn_halo *halo, const layout *l, qn_box stored) {
    const int64_t items = qn_box_volume(stored);
    qn_f64_1d field, host;
    assert_ok(qn_view_create(exec, &host, "cells", QN_HOST, items));
    assert_ok(qn_view_create(exec, &field, "field", QN_DEVICE, items));
    for (int64_t i = 0; i < items; i++)
        qn_at(host, i) = is_mine(l, stored, i) ? (double)original_of(l, stored, i) : UNSET;
    assert_ok(qn_view_copy(exec, field, host));
    assert_ok(qn_halo_forward(halo, field));
    assert_ok(qn_view_copy(exec, host, field));
    for (int64_t i = 0; i < items; i++)
        assert_int_equal((int64_t)qn_at(host, i), original_of(l, stored, i));

    int64_t *copies = calloc((size_t)qn_box_volume(l->partition.whole) + 1, sizeof *copies);
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t i = 0; i < qn_box_volume(stored_by(l, rank)); i++) {
            const int64_t cell = original_of(l, stored_by(l, rank), i);
            if (cell != UNSET) copies[cell]++;
        }
    assert_ok(qn_view_fill(exec, field, 1));
    assert_ok(qn_halo_reverse(halo, field));
    assert_ok(qn_view_copy(exec, host, field));
    for (int64_t i = 0; i < items; i++)
        if (is_mine(l, stored, i))
            assert_int_equal((int64_t)qn_at(host, i), copies[original_of(l, stored, i)]);
    free(copies);
    qn_view_free(exec, &field);
    qn_view_free(exec, &host);
}

static void ghosts_are_copies_of_the_cells_they_wrap_to(void **state) {
    qn_random random = seeded(3);
    qn_halo *halo;
    assert_ok(qn_halo_create(world, *state, &halo));
    for (int trial = 0; trial < 24; trial++) {
        layout l;
        qn_box whole, stored;
        for (int axis = 0; axis < 3; axis++) {
            whole.lo[axis] = (int64_t)qn_random_below(&random, 7) - 3;
            whole.hi[axis] = whole.lo[axis] + 1 + qn_random_below(&random, trial < 8 ? 2 : 9);
            l.width[axis] = (int)qn_random_below(&random, 4);
            l.periodic[axis] = trial >> axis & 1;
        }
        assert_ok(trial % 3 ? qn_partition_recursive(whole, ranks, &l.partition)
                            : qn_partition_slabs(whole, ranks, trial / 3 % 3, &l.partition));
        assert_ok(qn_halo_set_partition(halo, &l.partition, l.width, trial % 8 ? l.periodic : NULL,
                                        &stored));
        const qn_box expected = stored_by(&l, my_rank);
        assert_memory_equal(&stored, &expected, sizeof stored);
        assert_true(qn_halo_lists_of(halo)->send_blocks <= ranks);
        there_and_back(*state, halo, &l, stored);
        qn_partition_free(&l.partition);
    }
    qn_halo_destroy(halo);
}

static void refusals_leave_the_plan_as_it_was(void **state) {
    layout l = {.width = {1, 2, 0}, .periodic = {true, true, true}};
    const qn_box whole = qn_box_of_size(2 * (int64_t)ranks, 2, 1);
    qn_partition other;
    qn_box stored, unused;
    qn_halo *halo;
    assert_ok(qn_halo_create(world, *state, &halo));
    assert_ok(qn_partition_slabs(whole, ranks, 0, &l.partition));
    assert_ok(qn_partition_slabs(whole, ranks + 1, 0, &other));
    assert_ok(qn_halo_set_partition(halo, &l.partition, l.width, l.periodic, &stored));

    const int negative[3] = {1, -1, 1}, vast[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    assert_fails(qn_halo_set_partition(halo, &other, l.width, NULL, &unused), QN_BAD_INPUT,
                 "a partition among");
    assert_fails(qn_halo_set_partition(halo, &l.partition, negative, NULL, &unused), QN_BAD_INPUT,
                 "-1 cells wide");
    assert_fails(qn_halo_set_partition(halo, &l.partition, vast, l.periodic, &unused), QN_BAD_INPUT,
                 "2^31");
    const qn_halo_part part = {ranks, qn_box_of_size(2, 1, 1)};
    qn_halo_parts parts = {.send = &part, .send_count = 1, .storage = qn_box_of_size(1, 1, 1)};
    assert_fails(qn_halo_set_parts(halo, &parts), QN_BAD_INPUT, "must cover");
    parts.storage = part.cells;
    assert_fails(qn_halo_set_parts(halo, &parts), QN_BAD_INPUT, "names rank");
    parts.send_count = -1;
    assert_fails(qn_halo_set_parts(halo, &parts), QN_BAD_INPUT, "-1 parts");

    there_and_back(*state, halo, &l, stored);
    qn_partition_free(&l.partition);
    qn_partition_free(&other);
    qn_halo_destroy(halo);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ghosts_are_copies_of_the_cells_they_wrap_to),
        cmocka_unit_test(refusals_leave_the_plan_as_it_was)};
    return qn_test_each_backend(tests);
}
