/* The checks of a solve, and their limits. */
#ifndef FEM_RUNS_VERIFY_H
#define FEM_RUNS_VERIFY_H

#include "runs/study.h"

/* The norm of a residual that rounding alone can leave, after so many updates of a solution. */
double fem_rounding_floor(const fem_mesh_spec *mesh, int64_t updates);

/* The norm of R at which Newton's method has converged. */
double fem_newton_target(const fem_run *run);

/* What a finished run measures of itself. */
typedef struct {
    double reduction;      /* the worst that CG reached */
    double residual;       /* |R| of the final state, by quadrature, over the first */
    double residual_gap;   /* linear problems: between that R and CG's, over the first */
    double orthogonality;  /* linear problems: of CG's residual and solution */
    double boundary_gap;   /* between the solution and its Dirichlet values */
    double cycle_error;    /* that a V-cycle leaves */
    double diagonal_gap;   /* between Jacobi's weights and the operator */
    double patch_residual; /* of a linear function, on a skewed mesh */
    double error, l2_error;
    double solution_norm;
} fem_run_measures;

typedef struct {
    const char *name;
    double value, limit;
} fem_run_check;

enum { FEM_MAX_CHECKS = 8 };

/* Collective. It overwrites run->load, and CG's vectors but for solution and residual. */
qn_status fem_measure_run(const fem_run *run, fem_run_measures *measures) QN_MUST_CHECK;

/* Local. Gives the number of checks. */
int fem_list_checks(const fem_run *run, const fem_run_measures *measures,
                    fem_run_check checks[FEM_MAX_CHECKS]);

#endif
