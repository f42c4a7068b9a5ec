#include <quern/halo.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { MOST_RANKS = 32, COMPONENTS = 3 };

typedef struct {
    qn_box whole, mine, stored, used[MOST_RANKS];
    qn_halo *halo;
    qn_f64_2d field, host;
} grid;

/* Each rank uses the cells within `reach` of its own. */
static grid make_grid(qn_exec *exec, qn_box whole, int reach, int layout) {
    grid g = {.whole = whole};
    qn_partition owned;
    assert_ok(qn_partition_recursive(whole, ranks, &owned));
    for (int rank = 0; rank < ranks; rank++) {
        qn_box box = owned.box[rank];
        for (int axis = 0; axis < 3 && qn_box_volume(owned.box[rank]) > 0; axis++) {
            box.lo[axis] -= reach;
            box.hi[axis] += reach;
        }
        g.used[rank] = qn_box_intersection(box, whole);
    }
    g.mine = owned.box[my_rank];
    g.stored = g.used[my_rank];
    assert_ok(qn_halo_create(world, exec, &g.halo));
    assert_ok(qn_halo_set_boxes(g.halo, owned.box, g.used, &g.stored));
    assert_ok(qn_view_create(exec, &g.field, "field", layout, qn_box_volume(g.stored), COMPONENTS));
    assert_ok(qn_view_mirror(exec, &g.host, g.field, QN_HOST));
    qn_partition_free(&owned);
    return g;
}

static double value_of(const grid *g, const int64_t cell[3], int component) {
    return (double)(qn_box_number(g->whole, cell[0], cell[1], cell[2]) * COMPONENTS + component);
}

static bool holds(qn_box box, const int64_t cell[3]) {
    return qn_box_contains(box, cell[0], cell[1], cell[2]);
}

#define EACH_VALUE(g, item, cell, c)                                                               \
    for (int64_t item = 0, cell[3]; (item) < qn_box_volume((g)->stored); (item)++)                 \
        for (int c = (qn_box_cell((g)->stored, item, cell), 0); (c) < COMPONENTS; (c)++)

static void there_and_back(qn_exec *exec, grid *g) {
    EACH_VALUE(g, item, cell, c) {
        qn_at(g->host, item, c) = holds(g->mine, cell) ? value_of(g, cell, c) : -1;
    }
    assert_ok(qn_view_copy(exec, g->field, g->host));
    assert_ok(qn_halo_forward(g->halo, g->field));
    assert_ok(qn_view_copy(exec, g->host, g->field));
    EACH_VALUE(g, item, cell, c) {
        assert_true(qn_at(g->host, item, c) == value_of(g, cell, c));
    }

    assert_ok(qn_halo_reverse(g->halo, g->field));
    assert_ok(qn_view_copy(exec, g->host, g->field));
    EACH_VALUE(g, item, cell, c) {
        int users = 0;
        for (int rank = 0; rank < ranks; rank++) users += holds(g->used[rank], cell);
        if (holds(g->mine, cell))
            assert_true(qn_at(g->host, item, c) == users * value_of(g, cell, c));
    }
}

static void ghosts_get_their_owners_values_and_give_them_back(void **state) {
    qn_exec *exec = *state;
    const qn_box wholes[] = {qn_box_of_size(1, 1, 1), qn_box_of_size(2, 1, 1),
                             qn_box_of_size(7, 5, 3), qn_box_of_size(23, 31, 17)};
    for (int w = 0; w < QN_COUNT_OF(wholes); w++)
        for (int reach = 0; reach <= 3; reach++) {
            grid g = make_grid(exec, wholes[w], reach, reach % 2 ? QN_LAYOUT_LEFT : 0);
            there_and_back(exec, &g);
            qn_halo_destroy(g.halo);
            qn_view_free(exec, &g.host);
            qn_view_free(exec, &g.field);
        }
}

/* Rank r sends r + 1 copies of its first item round the ring; alone, it sends to itself. */
static void a_ring_learns_its_counts_and_shifts_what_it_sends(void **state) {
    qn_exec *exec = *state;
    const int before = (my_rank + ranks - 1) % ranks;
    const qn_halo_block send = {(my_rank + 1) % ranks, my_rank + 1};
    qn_halo_block receive = {.rank = before};
    qn_halo *halo;
    assert_ok(qn_halo_create(world, exec, &halo));
    assert_ok(qn_halo_learn_counts(halo, &send, 1, &receive, 1));
    assert_int_equal(receive.count, before + 1);

    qn_i32_1d zeros;
    qn_f64_2d field, shift, host;
    assert_ok(qn_view_create(exec, &zeros, "index", QN_DEVICE, send.count));
    assert_ok(qn_view_create(exec, &field, "field", QN_LAYOUT_NATIVE, 1 + receive.count, 2));
    assert_ok(qn_view_create(exec, &shift, "shift", QN_DEVICE, send.count, 1));
    assert_ok(qn_view_fill(exec, field, my_rank));
    assert_ok(qn_view_fill(exec, shift, 0.5));
    const qn_halo_lists lists = {&send, &receive, 1, 1, zeros.ro, .first_received = 1};
    assert_ok(qn_halo_set(halo, &lists));
    assert_ok(qn_halo_forward_shifted(halo, field, shift.ro));
    assert_ok(qn_view_mirror_copy(exec, &host, field, QN_HOST));
    assert_true(qn_at(host, 0, 0) == my_rank);
    for (int64_t item = 1; item <= receive.count; item++)
        assert_true(qn_at(host, item, 0) == before + 0.5 && qn_at(host, item, 1) == before);

    /* Only the first field is shifted, also where they are more than one launch takes. */
    qn_f64_2d many[14];
    qn_any_view fields[QN_COUNT_OF(many)];
    for (int f = 0; f < QN_COUNT_OF(many); f++) {
        assert_ok(qn_view_create(exec, &many[f], "field", QN_LAYOUT_NATIVE, 1 + receive.count, 2));
        assert_ok(qn_view_fill(exec, many[f], my_rank + f));
        fields[f] = QN_VIEW_ANY(many[f]);
    }
    assert_ok(qn_halo_forward_shifted_fields(halo, fields, QN_COUNT_OF(many), shift.ro));
    for (int f = 0; f < QN_COUNT_OF(many); f++) {
        assert_ok(qn_view_copy(exec, host, many[f]));
        assert_true(qn_at(host, receive.count, 0) == before + f + (f == 0 ? 0.5 : 0));
    }
    qn_halo_destroy(halo);
}

/* Rank r owns cells 4r to 4r + 3 of a row, and uses no others. */
static void make_row(qn_box *owned, qn_box *used) {
    for (int64_t rank = 0; rank < ranks; rank++)
        owned[rank] = used[rank] = (qn_box){{4 * rank, 0, 0}, {4 * rank + 4, 1, 1}};
}

static void a_ghost_beyond_the_domain_is_refused_by_all(void **state) {
    qn_box owned[MOST_RANKS], used[MOST_RANKS];
    qn_halo *halo;
    assert_ok(qn_halo_create(world, *state, &halo));
    for (int face = 0; face < 6; face++) {
        make_row(owned, used);
        if (face < 3)
            used[0].lo[face]--;
        else
            used[ranks - 1].hi[face - 3]++;
        assert_fails(qn_halo_set_boxes(halo, owned, used, &used[my_rank]), QN_BAD_INPUT,
                     "no rank owns");
        assert_fails(qn_halo_set_boxes(halo, owned, used, NULL), QN_BAD_INPUT, "no rank owns");
    }
    qn_halo_destroy(halo);
}

static void holes_and_overlaps_in_the_owned_boxes_are_refused(void **state) {
    qn_box owned[MOST_RANKS], used[MOST_RANKS];
    qn_halo *halo;
    assert_ok(qn_halo_create(world, *state, &halo));
    make_row(owned, used);
    owned[my_rank].hi[0]--;
    assert_fails(qn_halo_set_boxes(halo, owned, used, NULL), QN_BAD_INPUT, "no rank owns");
    if (ranks > 1) {
        make_row(owned, used);
        owned[my_rank].lo[0]--;
        owned[my_rank].hi[0]++;
        assert_fails(qn_halo_set_boxes(halo, owned, used, NULL), QN_BAD_INPUT, "the same cells");
    }
    qn_halo_destroy(halo);
}

static void boundary_cells_keep_their_values_and_a_field_must_hold_them(void **state) {
    qn_exec *exec = *state;
    qn_box owned[MOST_RANKS], used[MOST_RANKS], stored = {0};
    make_row(owned, used);
    for (int rank = 0; rank < ranks; rank++) {
        used[rank].lo[0]--;
        used[rank].hi[0]++;
        if (rank == my_rank) stored = used[rank];
        used[rank] = qn_box_intersection(used[rank], qn_box_of_size(4 * (int64_t)ranks, 1, 1));
    }
    qn_halo *halo;
    qn_f64_1d field, host;
    assert_ok(qn_halo_create(world, exec, &halo));
    assert_ok(qn_halo_set_boxes(halo, owned, used, &stored));
    assert_ok(qn_view_create(exec, &field, "field", QN_DEVICE, 6));
    assert_ok(qn_view_fill(exec, field, my_rank));
    const qn_f64_1d too_short = qn_view_range(field, 0, 5);
    assert_fails(qn_halo_forward(halo, too_short), QN_BAD_INPUT, "no room");
    assert_ok(qn_halo_forward(halo, field));
    assert_ok(qn_view_mirror_copy(exec, &host, field, QN_HOST));
    assert_true(qn_at(host, 0) == QN_MAX(my_rank - 1, 0));
    assert_true(qn_at(host, 5) == QN_MIN(my_rank + 1, ranks - 1));
    qn_halo_destroy(halo);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ghosts_get_their_owners_values_and_give_them_back),
        cmocka_unit_test(a_ghost_beyond_the_domain_is_refused_by_all),
        cmocka_unit_test(holes_and_overlaps_in_the_owned_boxes_are_refused),
        cmocka_unit_test(boundary_cells_keep_their_values_and_a_field_must_hold_them),
        cmocka_unit_test(a_ring_learns_its_counts_and_shifts_what_it_sends)};
    return qn_test_each_backend(tests);
}
