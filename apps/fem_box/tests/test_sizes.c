/* The memory and the work of runs, as their settings predict them. */
#include "runs/sizes.h"
#include "runs/work.h"
#include "tests/cases.h"

/* Each case has an executor of its own, whose peak is then the run's. */
static void assert_estimate(fem_settings settings, fem_precond_kind precond, bool shuffled) {
    settings.precond = precond;
    settings.cg.most = settings.newton.most = 1;
    if (shuffled) settings.mesh.numbering = FEM_SHUFFLED;
    assert_ok(fem_settle(&settings));
    qn_exec *exec = NULL;
    fem_run run;
    assert_ok(qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_SERIAL}, &exec));
    solve_case(exec, &settings, &run);
    const double peak = (double)qn_memory_used(exec, QN_DEVICE).peak;
    const double estimate =
        fem_needs_of_rank(QN_BACKEND_SERIAL, 1, &settings, &run.system.space.layout).device_bytes;
    const double most = settings.mesh.numbering == FEM_LEXICOGRAPHIC ? 1.5 : 1.6;
    assert_in_range((int64_t)estimate, (int64_t)peak, (int64_t)(most * peak));
    fem_run_release(exec, &run);
    qn_exec_destroy(exec);
}

static void test_the_estimate_for_a_bake_off_is_close_above_the_peak(QN_UNUSED void **state) {
    const int orders[] = {1, 2, 4, 7};
    for (int c = 0; c < 12; c++) {
        const int order = orders[c % 4];
        fem_settings settings =
            bake_off_settings(FEM_PROBLEM_BP1 + c / 2, order, 36 / order, 30 / order, 28 / order);
        settings.recomputed = c % 5 == 1;
        assert_estimate(settings, c % 3, c == 5 || c == 8);
    }
}

static void test_so_is_that_for_the_other_problems(QN_UNUSED void **state) {
    for (int c = 0; c < 6; c++) {
        const int order = 1 + c / 3;
        const fem_operator_kind storage = c % 2 ? FEM_OPERATOR_TENSOR : FEM_OPERATOR_CSR;
        assert_estimate(settings_for(c % 3, storage, order, 30 / order, 22 / order, 14), c / 2,
                        c != 1);
    }
}

static void test_so_is_that_in_lattice_order(QN_UNUSED void **state) {
    const fem_operator_kind kinds[] = {FEM_OPERATOR_CSR, FEM_OPERATOR_STORED, FEM_OPERATOR_FREE};
    for (int c = 0; c < 3 * 3 * 2; c++) {
        const int order = 1 + c / 9;
        assert_estimate(settings_for(c % 3, kinds[c / 3 % 3], order, 36 / order, 22 / order, 14),
                        FEM_PRECOND_MULTIGRID, false);
    }
}

/* Lines of nodes are shorter than a slice, or longer. */
static void test_so_is_that_for_slices(QN_UNUSED void **state) {
    for (int c = 0; c < 6; c++) {
        const int order = 1 + c % 2, nx = c < 2 ? 90 : 12;
        assert_estimate(settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_SLICED, order, nx / order,
                                     14 / order, 18 / order),
                        FEM_PRECOND_JACOBI, c >= 4);
    }
}

/* Their first coarse levels are nearly as large as they are. */
static void test_so_is_that_for_stretched_and_skewed_meshes(QN_UNUSED void **state) {
    const fem_mesh_spec meshes[] = {{.elements = {20, 20, 20}, .order = 1, .bubble = {5.19, -5, 5}},
                                    {.elements = {10, 10, 10}, .order = 2, .bubble = {4.5, -4, 3}},
                                    {.elements = {20, 20, 20}, .order = 1, .kershaw = 0.2},
                                    {.elements = {10, 10, 10}, .order = 2, .kershaw = 0.2}};
    for (int c = 0; c < 2 * QN_COUNT_OF(meshes); c++) {
        const fem_operator_kind storage = c % 2 ? FEM_OPERATOR_STORED : FEM_OPERATOR_FREE;
        fem_settings settings = settings_for(FEM_PROBLEM_MINIFE, storage, 1, 1, 1, 1);
        settings.mesh = meshes[c / 2];
        assert_estimate(settings, FEM_PRECOND_MULTIGRID, false);
    }
}

/* Flops and bytes of factors for a DoF of a large mesh, to the nearest whole number. */
static void test_a_product_is_modelled_as_ceed_counts_it(QN_UNUSED void **state) {
    const struct {
        fem_problem_kind problem;
        int order;
        double flops, factors;
    } rows[] = {{FEM_PROBLEM_BP1, 2, 230, 64},
                {FEM_PROBLEM_BP3, 4, 464, 162},
                {FEM_PROBLEM_BP4, 4, 464, 54},
                {FEM_PROBLEM_BP5, 7, 166, 72}};
    for (int r = 0; r < QN_COUNT_OF(rows); r++) {
        const int order = rows[r].order;
        const fem_settings settings = bake_off_settings(rows[r].problem, order, 9000, 9000, 9000);
        const fem_work_model work =
            fem_product_model(&settings, &settings.mesh, fem_equation_of(settings.problem));
        const double dofs = (double)fem_dof_count(&settings);
        const double indices = 4 * pow(1 + 1.0 / order, 3) / fem_components_of(settings.problem);
        assert_true(fabs(work.flops / dofs - rows[r].flops) < 0.6);
        assert_true(fabs(work.bytes / dofs - 16 - indices - rows[r].factors) < 0.6);
    }
}

int run_size_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_estimate_for_a_bake_off_is_close_above_the_peak),
        cmocka_unit_test(test_so_is_that_for_the_other_problems),
        cmocka_unit_test(test_so_is_that_in_lattice_order),
        cmocka_unit_test(test_so_is_that_for_slices),
        cmocka_unit_test(test_so_is_that_for_stretched_and_skewed_meshes),
        cmocka_unit_test(test_a_product_is_modelled_as_ceed_counts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
