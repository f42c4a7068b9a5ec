/* Fixes and computes need no more than their context. */
#include "computes/styles.h"
#include "fixes/styles.h"
#include "tests/layers/crystal.h"

static void free_atoms_are_displaced_by_their_velocities(void **state) {
    crystal *c = *state;
    qn_script *script = &c->script;
    const qn_scope scope = {.noun = "atom", .set = &c->sys.set};
    static qn_context context;
    context = (qn_context){.sys = &c->sys, .atoms = &scope};
    script->context = &context;
    script->clock.dt = 0.5;
    assert_ok(qn_source_create(script, &script->fixes, "1", 0, &md_fix_nve, qn_test_args("")));
    assert_ok(md_verlet_prepare(&c->sys, script->clock.dt, &context.verlet));
    assert_ok(qn_source_create(script, &script->computes, "d", 0, &md_compute_displace_atom,
                               qn_test_args("")));
    assert_ok(qn_run_stage(script->fixes, MD_SETUP));
    assert_ptr_equal(context.absorbed.fix[0], script->fixes);
    assert_fails(qn_run_stage(script->fixes, MD_SETUP), QN_BAD_INPUT, "already moves");
    for (int step = 0; step < 6; step++) {
        qn_clock_tick(&script->clock);
        for (int stage = MD_INITIAL_INTEGRATE; stage < MD_STAGES; stage++)
            assert_ok(qn_run_stage(script->fixes, stage));
    }
    qn_source *compute = qn_named_find(script->computes, "d");
    assert_ok(qn_compute_update(compute));
    double moved[ATOMS];
    download(c->sys.exec, moved, qn_field_column(&c->sys.set, compute->values, 1));
    for (int n = 0; n < c->sys.nlocal; n++) assert_near(moved[n], 3 * atom_of(n + 1).v[1], 1e-13);
    qn_script_destroy(script);
    assert_null(qn_columns_find(&c->sys.set, "origin_of_d"));
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {CRYSTAL_TEST(free_atoms_are_displaced_by_their_velocities)};
    return qn_test_each_app(tests);
}
