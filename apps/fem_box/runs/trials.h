/* Trials of the preconditioners. CG converges with any symmetric one, so its answer does not show
 * whether they did their work. */
#ifndef FEM_RUNS_TRIALS_H
#define FEM_RUNS_TRIALS_H

#include "solvers/cg.h"

QN_BEGIN_C

/* Collective. The share of the smoothest error that one cycle leaves, by its energy. Smoothing
 * alone leaves nearly all, and a cycle that does not repeat itself counts as leaving all. It
 * overwrites `work`, and CG's vectors but for solution and residual. */
qn_status fem_cycle_trial(const fem_cg_solver *cg, qn_f64_1d work, double *left) QN_MUST_CHECK;

/* Collective. How far Jacobi's weights are from inverting the diagonal of a linear operator, in the
 * 2-norm over a regular sample of the nodes. It overwrites CG's direction and product. */
qn_status fem_diagonal_trial(const fem_cg_solver *cg, double *gap) QN_MUST_CHECK;

QN_END_C

#endif
