#include "neighbor/neighbor.h"
#include "tests/layers/crystal.h"

static void make_lists(md_system *sys, const md_list_form *form, md_ghosts *ghosts,
                       md_neighbor *lists) {
    assert_ok(md_ghosts_create(sys, ghosts));
    assert_ok(md_neighbor_create(ghosts, lists));
    lists->rules = (md_list_rules){.skin = 0.4, .every = 1, .check = true};
    assert_ok(md_neighbor_plan(lists, form, (md_list_request){.cutoff = 2, .list2 = 2.4 * 2.4}));
    assert_ok(md_reneighbor(lists));
}

static void each_form_lists_the_pairs_in_range(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    int64_t expected = 0;
    for (int i = 1; i <= ATOMS; i++) {
        for (int j = 1; j < i; j++) {
            const md_atom a = atom_of(i), b = atom_of(j);
            expected += offset_of(&a, &b, (double[3]){0}) < 2.4 * 2.4;
        }
    }
    for (int tuned = 0; tuned <= qn_exec_is_host(sys->exec); tuned++) {
        md_ghosts ghosts;
        md_neighbor lists;
        make_lists(sys, tuned ? &md_cluster_form : &md_atom_form, &ghosts, &lists);
        int64_t halves;
        assert_ok(lists.form->count_half_pairs(&lists, &halves));
        assert_int_equal(qn_comm_reduce_i64(sys->comm, QN_OP_SUM, halves), 2 * expected);
        qn_columns_remove(&sys->set, &lists.built_x);
        qn_halo_destroy(ghosts.halo);
    }
}

static void lists_are_rebuilt_once_an_atom_has_crossed_half_the_skin(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    md_ghosts ghosts;
    static md_neighbor lists;
    make_lists(sys, &md_atom_form, &ghosts, &lists);
    const int64_t builds = lists.builds;
    for (int nudge = 1; nudge <= 3; nudge++) {
        double x;
        const qn_f64_1d first = qn_view_range(qn_field_column(&sys->set, sys->atoms.x, 0), 0, 1);
        download(sys->exec, &x, first);
        assert_ok(qn_view_fill(sys->exec, first, x + (my_rank == ranks - 1 ? 0.09 : 0)));
        assert_ok(md_neighbor_update(&lists));
        assert_int_equal(lists.builds - builds, nudge == 3);
    }
    qn_halo_destroy(ghosts.halo);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        CRYSTAL_TEST(each_form_lists_the_pairs_in_range),
        CRYSTAL_TEST(lists_are_rebuilt_once_an_atom_has_crossed_half_the_skin)};
    return qn_test_each_app(tests);
}
