/* The layers that see the whole state: output/, run/ and commands/. */
#include <stdio.h>

#include "commands/commands.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static sp_state *open_box(qn_app *app) {
    static qn_program program;
    program = sp_program();
    sp_state *sim = qn_test_start(&program, app);
    assert_ok(sp_gas_add_species(&sim->gas, "Ar", &(sp_species_data){.mass = 6.634e-26}));
    assert_ok(sp_particles_match_gas(&sim->particles));
    assert_ok(qn_test_commands(sim, "seed 9\n boundary o r p\n create_box 0 5e-3 0 4e-3 0 3e-3\n"
                                    "create_grid 5 4 3\n global nrho 1e21 fnum 1e11\n"
                                    "timestep 1e-6\n create_particles all n 0\n"));
    return sim;
}

static double value_of(sp_state *sim, const char *keyword) {
    double value = NAN;
    assert_ok(qn_keyword_value(sim, keyword, &value));
    return value;
}

static void commands_come_in_their_order(void **state) {
    sp_state *sim = open_box(*state);
    assert_near(value_of(sim, "np"), 600, 0);
    assert_fails(qn_test_commands(sim, "create_grid 2 2 2"), QN_BAD_INPUT, "already");
    assert_fails(qn_test_commands(sim, "clear\n create_grid 2 2 2"), QN_BAD_INPUT, "needs a box");
    qn_test_finish(sim);
}

static void a_run_loses_only_what_leaves(void **state) {
    sp_state *sim = open_box(*state);
    assert_ok(qn_test_commands(sim, "run 10 post no"));
    assert_true(value_of(sim, "np") < 500);
    assert_near(value_of(sim, "np") + 10 * value_of(sim, "nexitave"), 600, 1e-10);
    qn_test_finish(sim);
}

static void a_restart_file_continues_bit_for_bit(void **state) {
    char path[64], commands[128];
    qn_test_path("argon", path, sizeof path);
    sp_state *sim = open_box(*state);
    double temp[2];
    for (int again = 0; again < 2; again++) {
        snprintf(commands, sizeof commands, "%s_restart %s\n run 12 upto post no",
                 again ? "clear\n read" : "run 5 post no\n write", path);
        assert_ok(qn_test_commands(sim, commands));
        assert_ok(sp_total_temperature(&sim->particles, false, &temp[again]));
    }
    assert_true(temp[0] > 0 && temp[0] == temp[1]);
    qn_test_finish(sim);
    remove(path);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(commands_come_in_their_order),
                                       cmocka_unit_test(a_run_loses_only_what_leaves),
                                       cmocka_unit_test(a_restart_file_continues_bit_for_bit)};
    return qn_test_each_app(tests);
}
