/* Lagrange polynomials and Gauss points on [0, 1], of which the hexahedra are tensor products. */
#ifndef FEM_ASSEMBLY_BASIS_H
#define FEM_ASSEMBLY_BASIS_H

#include "mesh/element.h"
#include "mesh/layout.h"

QN_BEGIN_C

/* One row for each of the order + 1 points; one column for each node. */
typedef struct {
    double of[FEM_MAX_LINE_NODES][FEM_MAX_LINE_NODES];
} fem_line_matrix;

typedef struct {
    double weight[FEM_MAX_LINE_NODES];
    fem_line_matrix value, slope;
    fem_line_matrix derivative; /* from values at the points to slopes at the points */
} fem_line_basis;

fem_line_basis fem_basis_of_order(int order);

/* An element's extent along one axis, at the Gauss points. */
typedef struct {
    double position[FEM_MAX_LINE_NODES], jacobian[FEM_MAX_LINE_NODES];
} fem_line_geometry;

QN_INLINE fem_line_geometry fem_element_line(const fem_mesh_spec *spec, const fem_line_basis *basis,
                                             int axis, int64_t element) {
    fem_line_geometry line = {{0}, {0}};
    const double start = fem_mesh_coordinate(spec, axis, spec->order * element);
    for (int q = 0; q <= spec->order; q++) line.position[q] = start;
    for (int a = 1; a <= spec->order; a++) {
        const double along = fem_mesh_coordinate(spec, axis, spec->order * element + a) - start;
        for (int q = 0; q <= spec->order; q++) {
            line.position[q] += basis->value.of[q][a] * along;
            line.jacobian[q] += basis->slope.of[q][a] * along;
        }
    }
    return line;
}

/* The one-dimensional element matrices, by quadrature. Rows and columns are nodes. */
typedef struct {
    fem_line_matrix stiffness, mass;
} fem_line_element;

QN_INLINE fem_line_element fem_element_line_matrices(const fem_mesh_spec *spec,
                                                     const fem_line_basis *basis, int axis,
                                                     int64_t element) {
    const fem_line_geometry line = fem_element_line(spec, basis, axis, element);
    fem_line_element matrices = {{{{0}}}, {{{0}}}};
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
} fem_axis_survey;

fem_axis_survey fem_survey_axis(const fem_mesh_spec *spec, int axis);

QN_END_C

#endif
