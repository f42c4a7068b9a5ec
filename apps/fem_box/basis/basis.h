/* Lagrange polynomials and Gauss points on [0, 1], of which the hexahedra are tensor products. */
#ifndef FEM_ASSEMBLY_BASIS_H
#define FEM_ASSEMBLY_BASIS_H

#include "mesh/element.h"
#include "mesh/layout.h"

QN_BEGIN_C

/* One row for each of the order + 1 points; one column for each node. */
typedef struct {
    double of[MAX_LINE_NODES][MAX_LINE_NODES];
} line_matrix;

typedef struct {
    double weight[MAX_LINE_NODES];
    line_matrix value, slope;
    line_matrix derivative; /* from values at the points to slopes at the points */
} line_basis;

line_basis basis_of_order(int order);

/* An element's extent along one axis, at the Gauss points. */
typedef struct {
    double position[MAX_LINE_NODES], jacobian[MAX_LINE_NODES];
} line_geometry;

QN_INLINE line_geometry element_line(const mesh_spec *spec, const line_basis *basis, int axis,
                                     int64_t element) {
    line_geometry line = {{0}, {0}};
    const double start = mesh_coordinate(spec, axis, spec->order * element);
    for (int q = 0; q <= spec->order; q++) line.position[q] = start;
    for (int a = 1; a <= spec->order; a++) {
        const double along = mesh_coordinate(spec, axis, spec->order * element + a) - start;
        for (int q = 0; q <= spec->order; q++) {
            line.position[q] += basis->value.of[q][a] * along;
            line.jacobian[q] += basis->slope.of[q][a] * along;
        }
    }
    return line;
}

/* The one-dimensional element matrices, by quadrature. Rows and columns are nodes. */
typedef struct {
    line_matrix stiffness, mass;
} line_element;

QN_INLINE line_element element_line_matrices(const mesh_spec *spec, const line_basis *basis,
                                             int axis, int64_t element) {
    const line_geometry line = element_line(spec, basis, axis, element);
    line_element matrices = {{{{0}}}, {{{0}}}};
    for (int q = 0; q <= spec->order; q++) {
        const double *value = basis->value.of[q], *slope = basis->slope.of[q];
        for (int a = 0; a <= spec->order; a++) {
            for (int b = 0; b <= spec->order; b++) {
                matrices.stiffness.of[a][b] +=
                    basis->weight[q] / line.jacobian[q] * (slope[a] * slope[b]);
                matrices.mass.of[a][b] +=
                    basis->weight[q] * line.jacobian[q] * (value[a] * value[b]);
            }
        }
    }
    return matrices;
}

/* The shortest and the longest element along an axis. */
typedef struct {
    int64_t shortest, longest;
    double least, most; /* their lengths */
    bool inverted;      /* some Jacobian is not positive */
} axis_survey;

axis_survey survey_axis(const mesh_spec *spec, int axis);

QN_END_C

#endif
