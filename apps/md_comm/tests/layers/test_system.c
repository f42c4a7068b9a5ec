#include "system/motion.h"
#include "system/verlet.h"
#include "tests/layers/crystal.h"

static void remapping_keeps_the_unwrapped_position(void **state) {
    const md_box *box = &((crystal *)*state)->sys.box;
    qn_random random = seeded(1);
    for (int trial = 0; trial < 1000; trial++) {
        const double start = trial == 0 ? -1e-300 : 1e3 * qn_random_normal(&random);
        double x[3] = {start, LENGTH, 0};
        int32_t image[3] = {0};
        assert_true(md_remap(box, x, image));
        assert_true(x[0] >= 0 && x[0] < LENGTH && x[1] == 0 && image[1] == 1 && image[2] == 0);
        assert_near(x[0] + image[0] * LENGTH, start, 1e-11);
    }
    assert_false(md_remap(box, (double[3]){1e30}, (int32_t[3]){0}));
}

static void motion_sums_over_all_ranks(void **state) {
    crystal *c = *state;
    double momentum = 0, shear = 0;
    for (int id = 1; id <= ATOMS; id++) {
        const md_atom atom = atom_of(id);
        momentum += atom.type * atom.v[2];
        shear += atom.type * atom.v[0] * atom.v[1];
    }
    md_motion motion;
    assert_ok(md_sum_motion(&c->sys, &motion));
    assert_near(motion.momentum[2], momentum, 1e-11);
    assert_near(motion.kinetic[3], shear, 1e-11);
    assert_near(motion.mass, ATOMS * 4.0 / 3, 0);
}

static void verlet_is_exact_for_a_constant_force(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    md_verlet verlet = {0};
    assert_ok(md_verlet_prepare(sys, 0.25, &verlet));
    verlet.moved = 1; /* the group of all atoms */
    for (int step = 0; step < 8; step++) {
        assert_ok(qn_view_fill(sys->exec, sys->atoms.f, 3));
        assert_ok(md_verlet_begin(sys, &verlet));
        assert_ok(qn_view_fill(sys->exec, sys->atoms.f, 3));
        assert_ok(md_verlet_finish(sys, &verlet));
    }
    const md_atom *atoms;
    for (int64_t n = owned_atoms(sys, &atoms); n-- > 0;) {
        const md_atom start = atom_of(atoms[n].id);
        assert_near(atoms[n].x[1], start.x[1] + 2 * start.v[1] + 6.0 / start.type, 1e-13);
        assert_near(atoms[n].v[1], start.v[1] + 6.0 / start.type, 1e-13);
    }
    qn_view_free(sys->exec, &verlet.kick);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {CRYSTAL_TEST(remapping_keeps_the_unwrapped_position),
                                       CRYSTAL_TEST(motion_sums_over_all_ranks),
                                       CRYSTAL_TEST(verlet_is_exact_for_a_constant_force)};
    return qn_test_each_app(tests);
}
