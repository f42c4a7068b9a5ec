/* The checks of a bake-off run, converged or not, and their limits. */
#ifndef FEM_RUNS_BAKE_OFF_VERIFY_H
#define FEM_RUNS_BAKE_OFF_VERIFY_H

#include "runs/bake_off_fields.h"
#include "runs/verify.h"

enum { FEM_MAX_BAKE_OFF_CHECKS = 10 };

typedef struct {
    double solution_norm;
    double l2_error;                 /* the largest of the components' */
    double work[FEM_MAX_COMPONENTS]; /* b . u */
    fem_run_check checks[FEM_MAX_BAKE_OFF_CHECKS];
    int count;
} fem_bake_off_verdict;

/* Collective. It overwrites CG's vectors but for solution and residual. */
qn_status fem_verify_bake_off(const fem_run *run, fem_bake_off_verdict *verdict) QN_MUST_CHECK;

#endif
