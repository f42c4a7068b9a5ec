/* The layers that see the whole state: io/, run/ and commands/. */
#include <stdio.h>

#include "commands/commands.h"
#include "tests/layers/crystal.h"

static md_state *melt(qn_app *app) {
    static qn_program program;
    program = md_program();
    md_state *md = qn_test_start(&program, app);
    assert_ok(qn_test_commands(md, "lattice fcc 0.8442\n region box block 0 3 0 3 0 4\n"
                                   "create_box 1 box\n create_atoms 1 box\n mass 1 1\n"
                                   "velocity all create 1.5 7 loop geom\n pair_style lj/cut 2.5\n"
                                   "pair_coeff 1 1 1 1\n fix 1 all nve\n"));
    return md;
}

static void commands_make_the_system_that_they_describe(void **state) {
    md_state *md = melt(*state);
    assert_int_equal(md->sys.natoms, 144);
    assert_near(144 / md_box_volume(&md->sys.box), 0.8442, 1e-14);
    md_motion motion;
    assert_ok(md_prepare_masses(&md->sys));
    assert_ok(md_sum_motion(&md->sys, &motion));
    const double twice_kinetic = motion.kinetic[0] + motion.kinetic[1] + motion.kinetic[2];
    assert_near(twice_kinetic / (3 * 143), 1.5, 1e-13);
    assert_near(motion.momentum[0], 0, 1e-12);
    assert_fails(qn_test_commands(md, "units metal"), QN_BAD_INPUT, "box");
    qn_test_finish(md);
}

static int stage_calls;

/* Stages 1 to 5 come in turn, after the forces of the set-up. */
#define EXPECT_STAGE(name, stage)                                                                  \
    static qn_status name(QN_UNUSED qn_context *context, QN_UNUSED void *self) {                   \
        assert_int_equal(stage_calls == 0 ? MD_POST_FORCE : 1 + (stage_calls - 1) % 5, stage);     \
        stage_calls++;                                                                             \
        return QN_OK;                                                                              \
    }
EXPECT_STAGE(initial_integrate, MD_INITIAL_INTEGRATE)
EXPECT_STAGE(post_integrate, MD_POST_INTEGRATE)
EXPECT_STAGE(post_force, MD_POST_FORCE)
EXPECT_STAGE(final_integrate, MD_FINAL_INTEGRATE)
EXPECT_STAGE(end_of_step, MD_END_OF_STEP)

static void a_run_in_stages_equals_a_fused_one(void **state) {
    static const qn_style counter = {
        .at = {NULL, initial_integrate, post_integrate, post_force, final_integrate, end_of_step}};
    double energy[2];
    for (int staged = 0; staged < 2; staged++) {
        md_state *md = melt(*state);
        qn_script *script = &md->script;
        if (staged)
            assert_ok(qn_source_create(script, &script->fixes, "2", 0, &counter, qn_test_args("")));
        stage_calls = 0;
        assert_ok(qn_test_commands(md, "run 30 post no"));
        assert_int_equal(md->fused, !staged);
        assert_int_equal(stage_calls, (1 + 5 * 30) * staged);
        energy[staged] = md->tally.energy;
        qn_test_finish(md);
    }
    assert_near(energy[1], energy[0], 1e-9);
}

static void files_bring_back_the_system(void **state) {
    for (int data = 0; data < 2; data++) {
        char path[64], commands[256];
        qn_test_path("melt", path, sizeof path);
        md_state *md = melt(*state);
        snprintf(commands, sizeof commands, "run 10 post no\n write_%s %s",
                 data ? "data" : "restart", path);
        assert_ok(qn_test_commands(md, commands));
        const md_tally before = md->tally;
        const md_motion motion = md->motion;
        snprintf(commands, sizeof commands, "clear\n %s %s\n run 0 post no",
                 data ? "pair_style lj/cut 2.5\n read_data" : "read_restart", path);
        assert_ok(qn_test_commands(md, commands));
        assert_near(md->tally.energy, before.energy, 1e-10);
        assert_near(md->motion.kinetic[4], motion.kinetic[4], 1e-10);
        assert_int_equal(md->script.clock.step, data ? 0 : 10);
        qn_test_finish(md);
        remove(path);
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_make_the_system_that_they_describe),
        cmocka_unit_test(a_run_in_stages_equals_a_fused_one),
        cmocka_unit_test(files_bring_back_the_system)};
    return qn_test_each_app(tests);
}
