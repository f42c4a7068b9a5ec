/* The Chebyshev smoother (Adams, Brezina, Hu and Tuminaro, 2003): Jacobi sweeps whose weights make
 * a polynomial that damps the upper part of the spectrum. Unlike Gauss-Seidel it needs only
 * products, so it suits any operator and any number of threads. */
#ifndef FEM_SOLVERS_SMOOTHER_H
#define FEM_SOLVERS_SMOOTHER_H

#include "mesh/layout.h"

QN_BEGIN_C

enum { FEM_MAX_SWEEPS = 64 };

typedef struct {
    int sweeps;
    bool guessed; /* the weights must still be made from a measured eigenvalue */
    double weight[FEM_MAX_SWEEPS];
} fem_smoother;

/* The polynomial that is least on [low, high]. Its weights are in an order in which no run of
 * sweeps from the first magnifies rounding errors much, so both halves of a cycle should keep to
 * it. */
fem_smoother fem_chebyshev(double low, double high, int sweeps);

/* For a lattice level: as few sweeps as will damp every error that the next level cannot see. */
fem_smoother fem_smoother_for(const fem_mesh_spec *spec);

/* The same sweeps with the weights for a largest eigenvalue that has been measured. */
fem_smoother fem_smoother_below(double high, int sweeps);

QN_END_C

#endif
