/* Geometric multigrid (Brandt, 1977) as a preconditioner: one symmetric V-cycle, which smooths,
 * corrects from a coarser level, and smooths again. Each coarse level is a hex8 mesh of the same
 * cube with its own operator, of the fine one's kind and without the term u^2. An axis is halved,
 * rounding up, only while it is among the finest, so boxes of any size and shape coarsen down to 2
 * x 2 x 2.
 *
 * A level too small to be worth its exchanges is gathered onto fewer ranks, in stages. The levels
 * and their arithmetic are the same on any number of ranks. */
#ifndef FEM_SOLVERS_MULTIGRID_H
#define FEM_SOLVERS_MULTIGRID_H

#include "solvers/smoother.h"
#include "solvers/system.h"
#include "solvers/transfer.h"

QN_BEGIN_C

typedef struct fem_multigrid_level fem_multigrid_level;

/* More than 2^21 intervals can be halved into. */
enum { FEM_MAX_LEVELS = 24 };

/* All zeros is an empty hierarchy. */
typedef struct {
    const fem_system *fine;
    fem_smoother smoothing;
    fem_multigrid_level *coarse; /* the next level, which leads to the one after it */
    int levels;
    int32_t owners[FEM_MAX_LEVELS]; /* the ranks that have nodes on each level */
    qn_f64_1d unused_energy;
} fem_multigrid;

/* The next level's elements. False if there is none. */
bool fem_multigrid_coarser(const fem_mesh_spec *spec, int64_t elements[3]);

/* Local. The next level's layout, which borrows `fine`. False if there is none. */
bool fem_multigrid_next_layout(qn_backend backend, const fem_mesh_layout *fine,
                               fem_mesh_layout *coarse);

/* Collective. Borrows `fine`, which need not be assembled yet. The caller frees *mg, even after a
 * failure. */
qn_status fem_multigrid_create(const fem_system *fine, fem_operator_kind kind,
                               fem_multigrid *mg) QN_MUST_CHECK;
void fem_multigrid_free(fem_multigrid *mg);

/* Collective. Approximates the solution of A z = r, using the vector `work`, whose ghosts are zero.
 * This rank's part of r . z goes to *dot, in device memory. */
qn_status fem_multigrid_cycle(const fem_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                              qn_f64_1d work, double *dot) QN_MUST_CHECK;

QN_END_C

#endif
