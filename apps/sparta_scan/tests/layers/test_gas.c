#include "gas/gas.h"
#include "gas/sampling.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static void open_fractions_share_what_is_left(QN_UNUSED void **state) {
    static sp_gas_description gas;
    sp_gas_init(&gas);
    for (int n = 0; n < 3; n++)
        assert_ok(
            sp_gas_add_species(&gas, (char[]){(char)('A' + n), 0}, &(sp_species_data){.mass = 1}));
    bool idle;
    assert_ok(sp_gas_edit_mixture(&gas, qn_test_args("air A B C temp 250"), &idle));
    assert_ok(sp_gas_edit_mixture(&gas, qn_test_args("air B frac 0.6 group heavy"), &idle));
    const sp_mixture *air = &gas.mixtures[sp_gas_arg_mixture(&gas, qn_test_args("air"))];
    double fraction[SP_SPECIES_LIMIT];
    assert_ok(sp_mixture_fractions(air, fraction));
    for (int n = 0; n < 3; n++) assert_near(fraction[n], n == 1 ? 0.6 : 0.2, 1e-15);
    int8_t group[SP_SPECIES_LIMIT];
    sp_mixture_groups(air, group);
    assert_true(group[0] == group[2] && group[1] != group[0]);
    gas.global.nrho = 7;
    assert_true(sp_mixture_state(&gas, air).temp == 250 && sp_mixture_state(&gas, air).nrho == 7);
    assert_ok(sp_gas_edit_mixture(&gas, qn_test_args("air A frac 0.5"), &idle));
    assert_int_equal(sp_mixture_fractions(air, fraction), QN_BAD_INPUT);
}

static void a_mode_holds_half_kt_for_each_degree_of_freedom(QN_UNUSED void **state) {
    enum { DRAWS = 40000 };
    qn_random random = seeded(2);
    for (int dof = 0; dof <= 5; dof++) {
        double sum = 0;
        for (int n = 0; n < DRAWS; n++) sum += sp_draw_mode_energy(&random, dof, 1 / SP_BOLTZMANN);
        assert_near(sum / DRAWS, dof / 2.0, 5 * sqrt(dof / 2.0 / DRAWS));
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_fractions_share_what_is_left),
        cmocka_unit_test(a_mode_holds_half_kt_for_each_degree_of_freedom)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
