/* The Chebyshev smoother (Adams, Brezina, Hu and Tuminaro, 2003): Jacobi sweeps whose weights make
 * a polynomial that damps the upper part of the spectrum. Unlike Gauss-Seidel it needs only
 * products, so it suits any operator and any number of threads. */
#ifndef FEM_SOLVERS_SMOOTHER_H
#define FEM_SOLVERS_SMOOTHER_H

#include "mesh/layout.h"

QN_BEGIN_C

enum { FEM_MAX_SWEEPS = 6 };

typedef struct {
    int sweeps;
    double weight[FEM_MAX_SWEEPS];
} fem_smoother;

/* A bound on the eigenvalues of the Laplacian over its diagonal. */
double fem_largest_eigenvalue(const fem_mesh_spec *spec);

/* As few sweeps as will damp every error that the next level cannot see. */
fem_smoother fem_smoother_for(const fem_mesh_spec *spec);

QN_END_C

#endif
