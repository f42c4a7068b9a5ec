#include "ghosts/ghosts.h"
#include "tests/layers/crystal.h"

static void make_ghosts(md_system *sys, double range, md_ghosts *ghosts) {
    assert_ok(md_ghosts_create(sys, ghosts));
    assert_ok(md_plan_ghosts(ghosts, range, false));
    assert_ok(md_plan_cells(sys, &ghosts->cells, ghosts->depth, 1, 1));
    assert_ok(md_exchange_atoms(ghosts));
    assert_ok(md_sort_atoms(sys, &ghosts->cells));
    assert_ok(md_build_borders(ghosts));
}

static bool is_within(const md_box *box, const double x[3], double margin) {
    bool within = true;
    for (int axis = 0; axis < 3; axis++)
        within &= x[axis] >= md_plane_at(box, axis, box->mine.lo[axis]) - margin &&
                  x[axis] < md_plane_at(box, axis, box->mine.hi[axis]) + margin;
    return within;
}

static void atoms_go_to_their_owners(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    md_ghosts ghosts;
    make_ghosts(sys, 2, &ghosts);
    const md_atom *atoms;
    const int64_t count = owned_atoms(sys, &atoms);
    assert_int_equal(qn_comm_reduce_i64(sys->comm, QN_OP_SUM, count), ATOMS);
    for (int64_t n = 0; n < count; n++) {
        assert_true(is_within(&sys->box, atoms[n].x, 0));
        assert_near(atoms[n].x[0] + atoms[n].image[0] * LENGTH, atom_of(atoms[n].id).x[0], 1e-14);
    }
    qn_halo_destroy(ghosts.halo);
}

/* The range is longer than the box, so ghosts come from several subdomains away. */
static void every_image_in_range_is_a_ghost(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    const double range = 1.1 * LENGTH;
    md_ghosts ghosts;
    make_ghosts(sys, range, &ghosts);
    int64_t images = 0;
    for (int id = 1; id <= ATOMS; id++) {
        const md_atom atom = atom_of(id);
        for (int shift = 0; shift < 125; shift++) {
            double x[3];
            for (int axis = 0, rest = shift; axis < 3; axis++, rest /= 5)
                x[axis] = atom.x[axis] + LENGTH * (rest % 5 - 2);
            images += is_within(&sys->box, x, range);
        }
    }
    assert_int_equal(sys->nlocal + ghosts.received, images);
    qn_halo_destroy(ghosts.halo);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {CRYSTAL_TEST(atoms_go_to_their_owners),
                                       CRYSTAL_TEST(every_image_in_range_is_a_ghost)};
    return qn_test_each_app(tests);
}
