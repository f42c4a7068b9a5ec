/* Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). The scalars stay on the device,
 * which also decides when the tolerance is met; the host only looks now and then, and any iteration
 * that it has queued beyond that point changes nothing. */
#ifndef FEM_SOLVERS_CG_H
#define FEM_SOLVERS_CG_H

#include <quern/app.h>
#include <quern/queue.h>

#include "solvers/preconditioner.h"

QN_BEGIN_C

typedef enum { FEM_PRECOND_NONE, FEM_PRECOND_JACOBI, FEM_PRECOND_MULTIGRID } fem_precond_kind;

typedef struct {
    double tolerance; /* relative to the first residual; 0 asks for exactly `most` iterations */
    int64_t most;
} fem_stopping_rule;

/* All zeros is an empty solver. */
typedef struct {
    const fem_system *system;
    fem_precond_kind precond;
    fem_stopping_rule rule;
    qn_app *app; /* optional: a solve obeys its stop */
    fem_preconditioner cycle;
    qn_f64_1d solution, residual, direction, product, preconditioned;
    qn_f64_1d scalars, device_history;
    qn_graph *iteration;

    /* Of the last solve. */
    int64_t iterations;
    qn_f64_1d history; /* on the host: entry k is the residual's norm after k updates */
} fem_cg_solver;

/* Collective. Borrows `system`, which has an inverse diagonal unless there is no preconditioner.
 * The caller frees *cg, even after a failure. */
qn_status fem_cg_create(const fem_system *system, fem_operator_kind kind, fem_precond_kind precond,
                        fem_stopping_rule rule, fem_cg_solver *cg) QN_MUST_CHECK;
void fem_cg_free(fem_cg_solver *cg);

/* Collective. Call it once the system is assembled, and whenever that has changed. */
qn_status fem_cg_update(fem_cg_solver *cg) QN_MUST_CHECK;

/* Collective. Solves for cg->solution from zero. Missing the tolerance is no error here. */
qn_status fem_cg_solve(fem_cg_solver *cg, qn_const_f64_1d load) QN_MUST_CHECK;

/* Collective. One product of the operator with the last direction, as an iteration makes it. */
qn_status fem_cg_multiply(const fem_cg_solver *cg) QN_MUST_CHECK;

/* The last residual over the first, or 0 if that was zero. */
double fem_cg_reduction(const fem_cg_solver *cg);

QN_END_C

#endif
