/* The cycle that `precond multigrid` gives CG, for a system of either kind of vector. */
#ifndef FEM_SOLVERS_PRECONDITIONER_H
#define FEM_SOLVERS_PRECONDITIONER_H

#include "solvers/multigrid.h"

QN_BEGIN_C

/* All zeros is an empty one. */
typedef struct {
    fem_multigrid mg; /* the levels in lattice order */
} fem_preconditioner;

/* Collective. Borrows `system`, which need not be assembled yet. The caller frees *made, even after
 * a failure. */
qn_status fem_preconditioner_create(const fem_system *system, fem_operator_kind kind,
                                    fem_preconditioner *made) QN_MUST_CHECK;
void fem_preconditioner_free(fem_preconditioner *preconditioner);

/* Collective. Does what depends on the system's coefficients and inverse diagonal. Call it once
 * those are known, and whenever they have changed. */
qn_status fem_preconditioner_update(fem_preconditioner *preconditioner) QN_MUST_CHECK;

/* Collective. As fem_multigrid_cycle. */
qn_status fem_preconditioner_apply(const fem_preconditioner *preconditioner, qn_const_f64_1d r,
                                   qn_f64_1d z, qn_f64_1d work, double *dot) QN_MUST_CHECK;

QN_END_C

#endif
