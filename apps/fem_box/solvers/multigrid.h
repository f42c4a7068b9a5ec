/* Geometric multigrid (Brandt, 1977) as a preconditioner: one symmetric V-cycle, which smooths,
 * corrects from a coarser level, and smooths again. Each coarse level is a mesh of levels.h with an
 * operator of its own, without the term u^2. The levels and their arithmetic are the same on any
 * number of ranks. */
#ifndef FEM_SOLVERS_MULTIGRID_H
#define FEM_SOLVERS_MULTIGRID_H

#include "solvers/levels.h"
#include "solvers/smoother.h"
#include "solvers/system.h"
#include "solvers/transfer.h"

QN_BEGIN_C

typedef struct fem_multigrid_level fem_multigrid_level;

/* All zeros is an empty one. It must not be moved. */
typedef struct {
    const fem_system *fine;
    fem_smoother smoothing;
    fem_hierarchy meshes;
    fem_multigrid_level *coarse; /* the next level, which leads to the one after it */
    int levels;
    int32_t owners[FEM_MAX_LEVELS]; /* the ranks that have nodes on each level */
    qn_f64_1d unused_energy;
} fem_multigrid;

/* The coarse levels' operator: separable if the fine one's kind allows that, and else stored. */
fem_operator_kind fem_multigrid_coarse_kind(fem_operator_kind kind, fem_problem_kind problem);

/* Collective. Borrows `fine`, which is in lattice order and need not be assembled yet. The caller
 * frees *mg, even after a failure. */
qn_status fem_multigrid_create(const fem_system *fine, fem_operator_kind kind,
                               fem_multigrid *mg) QN_MUST_CHECK;
void fem_multigrid_free(fem_multigrid *mg);

/* Collective. Call it once `fine` is assembled, before the first cycle. Later calls change nothing,
 * so a recorded cycle stays valid through Newton's steps. */
qn_status fem_multigrid_update(fem_multigrid *mg) QN_MUST_CHECK;

/* Collective. Approximates the solution of A z = r, using the vector `work`, whose ghosts are zero.
 * This rank's part of r . z goes to *dot, in device memory. */
qn_status fem_multigrid_cycle(const fem_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                              qn_f64_1d work, double *dot) QN_MUST_CHECK;

QN_END_C

#endif
