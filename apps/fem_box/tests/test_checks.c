/* Every check of a run fails when what it guards is wrong. */
#include <string.h>

#include "mesh/audit.h"
#include "runs/verify.h"
#include "tests/cases.h"

static bool is_last_rank(void) {
    return qn_comm_rank(world) == qn_comm_size(world) - 1;
}

static bool passes(const fem_run *run, const char *name) {
    fem_run_measures measures;
    fem_run_check checks[FEM_MAX_CHECKS];
    assert_ok(fem_measure_run(run, &measures));
    const int count = fem_list_checks(run, &measures, checks);
    for (int c = 0; c < count; c++)
        if (strcmp(checks[c].name, name) == 0) return fabs(checks[c].value) <= checks[c].limit;
    fail_msg("there is no check %s", name);
    return false;
}

static void nudge_centre(const fem_run *run, qn_f64_1d vector, double by) {
    const fem_node_space *space = &run->system.space;
    const qn_box nodes = fem_mesh_nodes(&run->settings.mesh);
    const int64_t x = nodes.hi[0] / 2, y = nodes.hi[1] / 2, z = nodes.hi[2] / 2;
    if (qn_box_contains(space->lattice.used, x, y, z))
        nudge_f64(space->exec, vector.data + fem_lattice_index(&space->lattice, x, y, z), by);
}

static void test_a_slightly_wrong_matrix_fails_the_residual_gap(void **state) {
    const fem_settings settings = settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_STORED, 1, 6, 5, 4);
    fem_run run;
    solve_case(*state, &settings, &run);
    assert_true(passes(&run, "residual_gap"));

    fem_phase_clock clock = {0};
    fem_run_release(*state, &run);
    assert_ok(fem_set_up_problem(*state, world, true, &run, &clock));
    qn_f64_1d main_diagonal;
    assert_ok(qn_subview(&main_diagonal, run.system.op.diagonals, QN_INDEX(0), QN_ALL));
    nudge_centre(&run, main_diagonal, 1e-8);
    assert_ok(fem_solve_problem(&run, &clock));
    assert_true(passes(&run, "residual"));
    assert_false(passes(&run, "residual_gap"));
    fem_run_release(*state, &run);
}

static void test_a_wrong_value_fails_the_error(void **state) {
    const struct {
        fem_problem_kind problem;
        double by;
    } faults[] = {{FEM_PROBLEM_MINIFE, 0.03}, {FEM_PROBLEM_MINIFE, NAN}, {FEM_PROBLEM_FENL, 0.002}};
    for (int f = 0; f < QN_COUNT_OF(faults); f++) {
        const fem_settings settings =
            settings_for(faults[f].problem, FEM_OPERATOR_STORED, 1, 8, 8, 8);
        fem_run run;
        solve_case(*state, &settings, &run);
        assert_true(passes(&run, "error"));
        nudge_centre(&run, fem_solution_of(&run), faults[f].by);
        assert_false(passes(&run, "error"));
        fem_run_release(*state, &run);
    }
}

/* A constant added to the manufactured solution leaves every residual as it was. */
static void test_wrong_boundary_values_fail_both_errors(void **state) {
    const fem_settings settings =
        settings_for(FEM_PROBLEM_MANUFACTURED, FEM_OPERATOR_STORED, 1, 8, 8, 8);
    fem_run run;
    solve_case(*state, &settings, &run);
    assert_true(passes(&run, "error") && passes(&run, "l2_error"));
    qn_f64_1d values;
    assert_ok(qn_view_mirror_copy(*state, &values, run.state, QN_HOST));
    for (int64_t i = 0; i < values.extent[0]; i++) qn_at(values, i) += 0.2;
    assert_ok(qn_view_copy(*state, run.state, values));
    qn_view_free(*state, &values);
    assert_true(passes(&run, "residual_gap"));
    assert_false(passes(&run, "error"));
    assert_false(passes(&run, "l2_error"));
    fem_run_release(*state, &run);
}

static void test_a_damaged_fixture_fails_its_audit(void **state) {
    qn_exec *exec = *state;
    const fem_mesh_spec spec = {.elements = {5, 3, 4}, .order = 2, .decompose = FEM_DECOMPOSE_ELEM};
    fem_box_fixture fixture;
    fem_fixture_faults faults;
    qn_f64_1d field;
    const fem_mesh_layout layout = fem_layout_of(&spec, qn_comm_rank(world), qn_comm_size(world));
    assert_ok(fem_fixture_create(exec, world, &layout, &fixture));
    assert_ok(qn_view_create(exec, &field, "field", QN_DEVICE, fixture.used_nodes));
    assert_ok(fem_audit_fill(exec, &layout, &fixture, field));
    assert_ok(qn_halo_forward(fixture.halo, field));
    assert_ok(fem_audit_fixture(exec, world, &layout, &fixture, field.ro, &faults));
    assert_true(!faults.node_count && !faults.element_count && !faults.misplaced_nodes);
    assert_true(!faults.wrong_values && fabs(faults.volume) < 1e-14);

    if (is_last_rank()) {
        nudge_f64(exec, field.data, 1);
        nudge_f64(exec, fixture.coordinates.data, 1e-6);
        nudge_i32(exec, fixture.element_nodes.data + fixture.element_nodes.stride[1], 1);
        fixture.owned_nodes--;
        fixture.elements++;
    }
    assert_ok(fem_audit_fixture(exec, world, &layout, &fixture, field.ro, &faults));
    assert_int_equal(faults.wrong_values, 1);
    assert_int_equal(faults.misplaced_nodes, 1);
    assert_int_equal(faults.element_count, 1);
    assert_true(faults.node_count > 0);
    assert_true(fabs(faults.volume) > 1e-8);
    qn_view_free(exec, &field);
    fem_fixture_free(exec, &fixture);
}

int run_check_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_slightly_wrong_matrix_fails_the_residual_gap),
        cmocka_unit_test(test_a_wrong_value_fails_the_error),
        cmocka_unit_test(test_wrong_boundary_values_fail_both_errors),
        cmocka_unit_test(test_a_damaged_fixture_fails_its_audit),
    };
    return qn_test_each_backend(tests);
}
