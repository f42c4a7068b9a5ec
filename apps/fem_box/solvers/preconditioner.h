/* The cycle that `precond multigrid` gives CG, for a system of either kind of vector. */
#ifndef FEM_SOLVERS_PRECONDITIONER_H
#define FEM_SOLVERS_PRECONDITIONER_H

#include "solvers/p_multigrid.h"

QN_BEGIN_C

/* All zeros is an empty one. It must not be moved. */
typedef struct {
    fem_multigrid mg;  /* for a system in lattice order */
    fem_p_multigrid p; /* for a numbered one */
} fem_preconditioner;

/* Collective. Borrows `system`, which need not be assembled yet. The caller frees *made, even after
 * a failure. */
qn_status fem_preconditioner_create(const fem_system *system, fem_operator_kind kind,
                                    fem_preconditioner *made) QN_MUST_CHECK;
void fem_preconditioner_free(fem_preconditioner *preconditioner);

/* Collective. Does what depends on the system's coefficients and inverse diagonal. Call it once
 * those are known, and whenever they have changed. It may overwrite the spare vectors of the
 * system's space. */
qn_status fem_preconditioner_update(fem_preconditioner *preconditioner,
                                    const qn_f64_1d spare[FEM_LANCZOS_VECTORS]) QN_MUST_CHECK;

/* Collective. As fem_multigrid_cycle. */
qn_status fem_preconditioner_apply(const fem_preconditioner *preconditioner, qn_const_f64_1d r,
                                   qn_f64_1d z, qn_f64_1d work, double *dot) QN_MUST_CHECK;

/* Borrows the levels that are in lattice order. A mass matrix has none. */
const fem_multigrid *fem_preconditioner_lattice(const fem_preconditioner *preconditioner);

/* The levels and their sweeps, as a phrase. They are known before the first update. */
enum { FEM_CYCLE_TEXT = 200 };
void fem_preconditioner_describe(const fem_preconditioner *preconditioner,
                                 char text[FEM_CYCLE_TEXT]);

QN_END_C

#endif
