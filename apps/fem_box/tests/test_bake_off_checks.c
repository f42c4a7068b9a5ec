/* Every check of a bake-off run fails when what it guards is slightly wrong. */
#include <stdio.h>
#include <string.h>

#include "runs/bake_off_verify.h"
#include "tests/cases.h"

/* The portable form, which reads its basis from device memory. */
static void set_up(qn_exec *exec, fem_settings settings, fem_run *run) {
    *run = (fem_run){.settings = settings};
    assert_ok(fem_set_up_problem(exec, world, false, run, &(fem_phase_clock){0}));
}

static void solve(fem_run *run) {
    assert_ok(fem_solve_problem(run, &(fem_phase_clock){0}));
}

/* The identities need no more than one iteration. Each element is on one rank, so that a wrong
 * factor leaves the operator symmetric. */
static fem_settings brief(fem_problem_kind problem, int order) {
    fem_settings settings = bake_off_settings(problem, order, 3, 2, 2);
    settings.cg = (fem_stopping_rule){.most = 1};
    settings.precond = FEM_PRECOND_NONE;
    settings.mesh.decompose = FEM_DECOMPOSE_ELEM;
    return settings;
}

/* Each name ends with a space. */
static void assert_failures(const fem_run *run, const char *expected) {
    fem_bake_off_verdict verdict;
    char failed[200] = "";
    assert_ok(fem_verify_bake_off(run, &verdict));
    for (const fem_run_check *check = verdict.checks; check < verdict.checks + verdict.count;
         check++)
        if (!(fabs(check->value) <= check->limit))
            snprintf(failed + strlen(failed), sizeof failed - strlen(failed), "%s ", check->name);
    assert_string_equal(failed, expected);
}

static double *derivative_row(const fem_run *run, int row) {
    return ((fem_tensor_basis *)run->system.op.tensor.basis_copy.data)->derivative.of[row];
}

static void scale_last_component(const fem_run *run, qn_f64_1d vector, double by) {
    const fem_node_space *space = &run->system.space;
    const qn_f64_1d last = fem_space_component(space, vector, space->components - 1);
    qn_f64_1d values;
    assert_ok(qn_view_mirror_copy(space->exec, &values, last, QN_HOST));
    for (int64_t i = 0; i < values.extent[0]; i++) qn_at(values, i) *= by;
    assert_ok(qn_view_copy(space->exec, last, values));
    qn_view_free(space->exec, &values);
}

static void test_a_wrong_mass_factor_fails_the_energy(void **state) {
    fem_run run;
    set_up(*state, brief(FEM_PROBLEM_BP2, 1), &run);
    nudge_f64(*state, run.system.op.tensor.data.geometry.factors.data, 1e-10);
    solve(&run);
    assert_failures(&run, "residual_gap operator_gap energy_gap ");
    fem_run_release(*state, &run);
}

static void test_a_wrong_derivative_fails_the_polynomials(void **state) {
    fem_run run;
    set_up(*state, brief(FEM_PROBLEM_BP5, 2), &run);
    solve(&run);
    assert_failures(&run, "");
    nudge_f64(*state, derivative_row(&run, 0), 1e-9);
    assert_failures(&run, "operator_gap energy_gap constant_gap patch_gap ");
    fem_run_release(*state, &run);
}

/* A second difference over the three nodes leaves linear fields alone. */
static void test_a_fault_in_the_highest_mode_fails_the_operator_gap(void **state) {
    fem_run run;
    set_up(*state, brief(FEM_PROBLEM_BP5, 2), &run);
    solve(&run);
    for (int a = 0; a < 3; a++)
        nudge_f64(*state, derivative_row(&run, 1) + a, a == 1 ? -2e-9 : 1e-9);
    fem_bake_off_verdict verdict;
    assert_ok(fem_verify_bake_off(&run, &verdict));
    for (int c = 0; c < verdict.count; c++) {
        const fem_run_check *check = &verdict.checks[c];
        if (strcmp(check->name, "operator_gap") == 0) assert_true(check->value > check->limit);
        if (strcmp(check->name, "energy_gap") == 0) assert_true(check->value < check->limit);
    }
    fem_run_release(*state, &run);
}

static void test_wrong_solutions_and_weights_fail_in_any_component(void **state) {
    fem_settings settings = bake_off_settings(FEM_PROBLEM_BP4, 3, 3, 3, 3);
    settings.mesh.kershaw = 1;
    settings.cg.tolerance = 1e-3;
    fem_run run;
    solve_case(*state, &settings, &run);
    assert_failures(&run, "");
    scale_last_component(&run, run.system.inverse_diagonal, 1 + 1e-6);
    scale_last_component(&run, run.cg.solution, 1 + 1e-9);
    assert_failures(&run, "residual_gap diagonal_gap ");
    scale_last_component(&run, run.cg.solution, 0.99);
    assert_failures(&run, "residual_gap l2_error diagonal_gap ");
    fem_run_release(*state, &run);
}

/* The residual bounds nothing yet, but the energy does. */
static void test_a_solve_cut_short_is_still_checked(void **state) {
    fem_settings settings = brief(FEM_PROBLEM_BP3, 4);
    settings.cg.most = 8;
    fem_run run;
    solve_case(*state, &settings, &run);
    assert_failures(&run, "");
    scale_last_component(&run, run.cg.solution, -1);
    scale_last_component(&run, run.load, -1);
    qn_at(run.cg.history, 0) = qn_at(run.cg.history, 1);
    assert_failures(&run, "idle_iterations residual_gap l2_error ");
    fem_run_release(*state, &run);
}

int run_bake_off_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_wrong_mass_factor_fails_the_energy),
        cmocka_unit_test(test_a_wrong_derivative_fails_the_polynomials),
        cmocka_unit_test(test_a_fault_in_the_highest_mode_fails_the_operator_gap),
        cmocka_unit_test(test_wrong_solutions_and_weights_fail_in_any_component),
        cmocka_unit_test(test_a_solve_cut_short_is_still_checked),
    };
    return qn_test_each_backend(tests);
}
