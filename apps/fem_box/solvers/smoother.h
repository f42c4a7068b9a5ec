/* Jacobi sweeps whose weights make a Chebyshev polynomial. */
#ifndef FEM_SOLVERS_SMOOTHER_H
#define FEM_SOLVERS_SMOOTHER_H

#include "mesh/layout.h"

QN_BEGIN_C

enum { MAX_SWEEPS = 6 };

typedef struct {
    int sweeps;
    double weight[MAX_SWEEPS];
} smoother;

/* A bound on the eigenvalues of the Laplacian over its diagonal. */
double largest_eigenvalue(const mesh_spec *spec);

/* As few sweeps as will damp every error that the next level cannot see. */
smoother smoother_for(const mesh_spec *spec);

QN_END_C

#endif
