/* Lagrange polynomials of any order on the Gauss-Lobatto points of [0, 1], at the points of a
 * quadrature rule. */
#ifndef FEM_BASIS_TENSOR_BASIS_H
#define FEM_BASIS_TENSOR_BASIS_H

#include "mesh/element.h"

QN_BEGIN_C

enum { FEM_MAX_NODES_1D = FEM_MAX_TENSOR_ORDER + 1, FEM_MAX_POINTS_1D = FEM_MAX_TENSOR_ORDER + 4 };

typedef enum { FEM_GAUSS, FEM_LOBATTO } fem_quadrature_rule;

/* One row for each point. */
typedef struct {
    double of[FEM_MAX_POINTS_1D][FEM_MAX_POINTS_1D];
} fem_basis_matrix;

/* Too large for a kernel's arguments; kernels read a copy in device memory. */
typedef struct {
    int nodes, points;
    double point[FEM_MAX_POINTS_1D], weight[FEM_MAX_POINTS_1D];
    fem_basis_matrix value, slope; /* one column for each node */
    fem_basis_matrix derivative;   /* from values at the points to slopes at the points */
} fem_tensor_basis;

/* A Lobatto rule has 2 to FEM_MAX_NODES_1D points. */
fem_tensor_basis fem_tensor_basis_of(int order, fem_quadrature_rule rule, int points);

QN_END_C

#endif
