/* The smoother's sweeps on one level of a V-cycle. */
#ifndef FEM_SOLVERS_SWEEPS_H
#define FEM_SOLVERS_SWEEPS_H

#include "solvers/smoother.h"
#include "solvers/system.h"

QN_BEGIN_C

/* One level's part in a cycle. It borrows everything. */
typedef struct {
    const fem_system *system;
    const fem_smoother *smoothing;
    qn_const_f64_1d load;
    /* Sweeps may exchange these two, and have exchanged them back by the end of the cycle. */
    qn_f64_1d solution, product;
    double *energy; /* work space for FEM_ENERGY_TERMS, in device memory */
    double *dot;    /* if not NULL, gets this rank's part of load . solution, in device memory */
} fem_level_visit;

/* All are collective among the ranks that have nodes on the level. */

/* Smooths from a solution of zero. */
qn_status fem_smooth_before(fem_level_visit *at) QN_MUST_CHECK;

/* product = A solution. */
qn_status fem_smooth_product(const fem_level_visit *at) QN_MUST_CHECK;

/* Smooths again. `shared` says that the solution's ghosts are up to date. */
qn_status fem_smooth_after(fem_level_visit *at, bool shared) QN_MUST_CHECK;

QN_END_C

#endif
