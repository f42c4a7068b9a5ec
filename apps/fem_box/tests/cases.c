#include "tests/cases.h"

fem_settings settings_for(fem_problem_kind problem, fem_operator_kind storage, int order,
                          int64_t nx, int64_t ny, int64_t nz) {
    const double bubble = problem == FEM_PROBLEM_MINIFE ? 0 : 1;
    return (fem_settings){
        .mesh = {.elements = {nx, ny, nz}, .order = order, .bubble = {bubble, bubble, bubble}},
        .problem = problem,
        .storage = storage,
        .precond = FEM_PRECOND_MULTIGRID,
        .cg = {.tolerance = 1e-9, .most = 100},
        .newton = {.tolerance = 1e-10, .most = 10}};
}

fem_settings bake_off_settings(fem_problem_kind problem, int order, int64_t nx, int64_t ny,
                               int64_t nz) {
    fem_settings settings = {.mesh = {.elements = {nx, ny, nz}, .order = order, .kershaw = 0.6},
                             .problem = problem,
                             .storage = FEM_OPERATOR_TENSOR,
                             .precond = FEM_PRECOND_JACOBI,
                             .cg = {.tolerance = 1e-9, .most = 500}};
    assert_ok(fem_settle(&settings));
    return settings;
}

void solve_case(qn_exec *exec, const fem_settings *settings, fem_run *run) {
    fem_phase_clock clock = {0};
    *run = (fem_run){.settings = *settings};
    assert_ok(fem_set_up_problem(exec, world, true, run, &clock));
    assert_ok(fem_solve_problem(run, &clock));
}

double dot_over_ranks(qn_exec *exec, qn_f64_1d a, qn_f64_1d b) {
    qn_f64_1d host_a, host_b;
    assert_ok(qn_view_mirror_copy(exec, &host_a, a, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host_b, b, QN_HOST));
    double sum = 0;
    for (int64_t i = 0; i < a.extent[0]; i++) sum += qn_at(host_a, i) * qn_at(host_b, i);
    qn_view_free(exec, &host_a);
    qn_view_free(exec, &host_b);
    return qn_comm_reduce_f64(world, QN_OP_SUM, sum);
}

void nudge_f64(qn_exec *exec, double *at, double by) {
    double value = 0;
    assert_ok(qn_copy_bytes(exec, &value, QN_HOST, at, QN_DEVICE, sizeof value));
    value += by;
    assert_ok(qn_copy_bytes(exec, at, QN_DEVICE, &value, QN_HOST, sizeof value));
}

void nudge_i32(qn_exec *exec, int32_t *at, int32_t by) {
    int32_t value = 0;
    assert_ok(qn_copy_bytes(exec, &value, QN_HOST, at, QN_DEVICE, sizeof value));
    value += by;
    assert_ok(qn_copy_bytes(exec, at, QN_DEVICE, &value, QN_HOST, sizeof value));
}

int run_tests_on_ranks(void) {
    return run_bake_off_tests() + run_check_tests() + run_layout_tests() + run_p_multigrid_tests() +
           run_part_tests() + run_size_tests() + run_sparse_tests() + run_tensor_tests() +
           run_upright_tests();
}
