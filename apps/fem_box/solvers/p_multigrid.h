/* Multigrid for a numbered space (Ronquist and Patera, 1987): one symmetric V-cycle that halves the
 * order on the same elements and ranks, down to order 1, where lattice_cycle.h takes over. The
 * levels above that are smoothed by Chebyshev's polynomial in the sweeps of schwarz.h.
 *
 * The mass matrix has no smooth errors that a coarse level would be needed for, so it gets only the
 * polynomial. */
#ifndef FEM_SOLVERS_P_MULTIGRID_H
#define FEM_SOLVERS_P_MULTIGRID_H

#include "solvers/lattice_cycle.h"
#include "solvers/p_transfer.h"
#include "solvers/schwarz.h"
#include "solvers/spectrum.h"

QN_BEGIN_C

enum { FEM_MAX_P_LEVELS = 4 };

/* What is known of the levels before they are made. */
typedef struct {
    int levels;
    int smoothed; /* so many, from the finest; a level after those goes to the lattice */
    int order[FEM_MAX_P_LEVELS];
    fem_problem_kind between; /* has the operator of the smoothed levels below the finest */
} fem_p_plan;

fem_p_plan fem_p_plan_for(fem_problem_kind kind, int order);

typedef struct {
    const fem_system *system;           /* `own`, but on the finest */
    const fem_restriction *restriction; /* a tensor operator's, or else `own_restriction` */
    fem_system own;
    fem_restriction own_restriction;
    fem_schwarz schwarz;
    fem_smoother smoothing;
    fem_p_transfer transfer;           /* from the level above */
    qn_f64_1d load, solution, product; /* the finest has the caller's */
} fem_p_level;

/* All zeros is an empty one. It must not be moved. */
typedef struct {
    fem_p_plan plan;
    fem_p_level level[FEM_MAX_P_LEVELS];
    fem_lattice_cycle bottom;
    qn_f64_1d unused_energy;
} fem_p_multigrid;

/* Collective. Borrows `fine`, which need not be assembled yet. Unless its operator is the tensor
 * one, its fixture must have the tables. The caller frees *mg, even after a failure. */
qn_status fem_p_multigrid_create(const fem_system *fine, fem_p_multigrid *mg) QN_MUST_CHECK;
void fem_p_multigrid_free(fem_p_multigrid *mg);

/* Collective. Call it whenever `fine` has been assembled. It overwrites the spare vectors of that
 * space. */
qn_status fem_p_multigrid_update(fem_p_multigrid *mg,
                                 const qn_f64_1d spare[FEM_LANCZOS_VECTORS]) QN_MUST_CHECK;

/* Collective. As fem_multigrid_cycle. */
qn_status fem_p_multigrid_cycle(const fem_p_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                                qn_f64_1d work, double *dot) QN_MUST_CHECK;

QN_END_C

#endif
