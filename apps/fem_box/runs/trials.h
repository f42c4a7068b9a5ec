/* Trials of CG and its preconditioners. CG converges with any symmetric one, so its answer does not
 * show whether they did their work. */
#ifndef FEM_RUNS_TRIALS_H
#define FEM_RUNS_TRIALS_H

#include "solvers/cg.h"

QN_BEGIN_C

enum { FEM_MAX_COMPONENTS = 3 };

/* Collective. The dot product of each component over the whole mesh, and zero for absent ones. In
 * lattice order, one of the vectors must be zero at the ghosts. */
qn_status fem_dot_components(const fem_node_space *space, qn_const_f64_1d a, qn_const_f64_1d b,
                             double dots[FEM_MAX_COMPONENTS]) QN_MUST_CHECK;

/* A solver that takes wrong steps still has a true residual. CG's is also orthogonal to its
 * solution, until rounding has spoiled that in part. */
typedef struct {
    double work[FEM_MAX_COMPONENTS];       /* b . x */
    double unbalanced[FEM_MAX_COMPONENTS]; /* r . x */
    double orthogonality;                  /* the second over the first, in the worst component */
} fem_step_balance;

/* Collective. `load` is the one that CG last solved for. */
qn_status fem_step_trial(const fem_cg_solver *cg, qn_const_f64_1d load,
                         fem_step_balance *balance) QN_MUST_CHECK;
#define FEM_ORTHOGONALITY_LIMIT 0.1

/* Collective. How far CG's residual is from one that was found afresh, over the unknown nodes, or
 * from the norm that CG believed it to have. */
qn_status fem_residual_trial(const fem_cg_solver *cg, qn_const_f64_1d afresh,
                             double *gap) QN_MUST_CHECK;

/* Local. Iterations that left a residual above `rounding` as it was. With a fixed number of them, a
 * solver that stood still would pass every other check. */
int64_t fem_idle_iterations(const fem_cg_solver *cg, double rounding);

/* Collective. The share of the smoothest error that one cycle leaves, by its energy. Smoothing
 * alone leaves nearly all, and a cycle that does not repeat itself counts as leaving all. It
 * overwrites CG's vectors but for solution and residual, and `work`, which may be CG's direction.
 */
qn_status fem_cycle_trial(const fem_cg_solver *cg, qn_f64_1d work, double *left) QN_MUST_CHECK;

/* The most that a right cycle leaves. */
double fem_cycle_limit(const fem_mesh_spec *mesh);

/* Collective. How far Jacobi's weights are from inverting the diagonal of a linear operator, in the
 * 2-norm over a regular sample of the nodes. It overwrites CG's direction and product. */
qn_status fem_diagonal_trial(const fem_cg_solver *cg, double *gap) QN_MUST_CHECK;
#define FEM_DIAGONAL_LIMIT 1e-7

QN_END_C

#endif
