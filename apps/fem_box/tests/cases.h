/* What the C tests share: a solved problem, and access to single device values. */
#ifndef FEM_TESTS_CASES_H
#define FEM_TESTS_CASES_H

#include "runs/solve.h"
#include "testing/ranks.h"

fem_settings settings_for(fem_problem_kind problem, fem_operator_kind storage, int order,
                          int64_t nx, int64_t ny, int64_t nz);

/* On a Kershaw mesh, with Jacobi's weights, and settled. */
fem_settings bake_off_settings(fem_problem_kind problem, int order, int64_t nx, int64_t ny,
                               int64_t nz);

/* Collective. The caller releases the run. */
void solve_case(qn_exec *exec, const fem_settings *settings, fem_run *run);

/* Collective. One of the two has zero ghosts. */
double dot_over_ranks(qn_exec *exec, qn_f64_1d a, qn_f64_1d b);

/* Adds to one value in device memory. */
void nudge_f64(qn_exec *exec, double *at, double by);
void nudge_i32(qn_exec *exec, int32_t *at, int32_t by);

int run_bake_off_tests(void);
int run_check_tests(void);
int run_layout_tests(void);
int run_p_multigrid_tests(void);
int run_part_tests(void);
int run_size_tests(void);
int run_sparse_tests(void);
int run_tensor_tests(void);
int run_upright_tests(void);

#endif
