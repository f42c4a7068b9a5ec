/* Element matrices and loads by Gauss quadrature on isoparametric hexahedra of any shape, a pack of
 * elements at a time. Nodes are in lexicographic order. */
#ifndef FEM_ASSEMBLY_INTEGRATE_H
#define FEM_ASSEMBLY_INTEGRATE_H

#include "mesh/element.h"
#include "physics/pointwise.h"
#include "physics/problem.h"

/* The table of shape functions is (point, node, quantity), with these quantities. */
enum { FEM_SHAPE_SLOPE = 0, FEM_SHAPE_VALUE = 3, FEM_SHAPE_WEIGHT = 4, FEM_SHAPE_QUANTITIES = 5 };

typedef enum { FEM_WANT_NO_MATRIX, FEM_WANT_DIAGONAL, FEM_WANT_MATRIX } fem_matrix_wanted;

typedef struct {
    qn_pack origin[3];                      /* the first node's coordinates */
    qn_pack node[FEM_MAX_ELEMENT_NODES][3]; /* every node's, less the origin */
    qn_pack state[FEM_MAX_ELEMENT_NODES];
    bool has_state; /* whether any of that is not zero */
    qn_pack load[FEM_MAX_ELEMENT_NODES];
    qn_pack matrix[FEM_MAX_ELEMENT_NODES * (FEM_MAX_ELEMENT_NODES + 1) /
                   2]; /* the upper triangle, by rows */
} fem_element_batch;

QN_INLINE int fem_triangle_entry(int nodes, int a, int b) {
    const int row = QN_MIN(a, b), column = QN_MAX(a, b);
    return row * nodes - row * (row + 1) / 2 + column;
}

/* A loop that is unrolled completely for hex8. */
#define FEM_EACH_FROM(a, first, end) QN_UNROLL(8) for (int a = first; (a) < (end); (a)++)

typedef struct {
    qn_pack cofactor[3][3]; /* of the Jacobian: a gradient is cofactor . slopes / determinant */
    qn_pack volume;         /* weight times determinant */
    qn_pack conduction;     /* weight times conductivity over determinant */
    qn_pack source;
} fem_point_geometry;

QN_KERNEL_INLINE fem_point_geometry fem_measure_point(int nodes, fem_problem_kind kind,
                                                      const double *shape,
                                                      const fem_element_batch *batch) {
    qn_pack jacobian[3][3], position[3];
    FEM_EACH_AXIS(d) {
        position[d] = batch->origin[d];
        FEM_EACH_AXIS(e) jacobian[d][e] = qn_pack_of(0);
    }
    FEM_EACH_FROM(a, 1, nodes) {
        FEM_EACH_AXIS(d) {
            FEM_EACH_AXIS(e)
            jacobian[d][e] += batch->node[a][d] * shape[a * FEM_SHAPE_QUANTITIES + e];
        }
    }
    if (fem_conductivity_varies(kind)) {
        FEM_EACH_FROM(a, 1, nodes) {
            FEM_EACH_AXIS(d)
            position[d] += batch->node[a][d] * shape[a * FEM_SHAPE_QUANTITIES + FEM_SHAPE_VALUE];
        }
    }

    fem_point_geometry point;
    qn_pack determinant = qn_pack_of(0);
    FEM_EACH_AXIS(d) {
        FEM_EACH_AXIS(e) {
            const int d1 = (d + 1) % 3, d2 = (d + 2) % 3, e1 = (e + 1) % 3, e2 = (e + 2) % 3;
            point.cofactor[d][e] =
                jacobian[d1][e1] * jacobian[d2][e2] - jacobian[d1][e2] * jacobian[d2][e1];
        }
        determinant += jacobian[d][0] * point.cofactor[d][0];
    }
    point.volume = determinant * shape[FEM_SHAPE_WEIGHT];
    point.conduction = fem_conductivity(kind, position[0], position[1], position[2]) *
                       shape[FEM_SHAPE_WEIGHT] / determinant;
    point.source = fem_source(kind, position[0], position[1], position[2]);
    return point;
}

QN_KERNEL_INLINE qn_pack fem_dot3(const qn_pack a[3], const qn_pack b[3], qn_pack sum) {
    FEM_EACH_AXIS(d) sum += a[d] * b[d];
    return sum;
}

/* Subtracts the state's flux from the load, and gives the state at the point. */
QN_KERNEL_INLINE qn_pack fem_add_state(int nodes, const double *shape,
                                       const fem_point_geometry *point, qn_pack gradient[][3],
                                       fem_element_batch *batch) {
    qn_pack flux[3] = {qn_pack_of(0), qn_pack_of(0), qn_pack_of(0)}, value = batch->state[0];
    FEM_EACH_FROM(a, 1, nodes) {
        const qn_pack rise = batch->state[a] - batch->state[0];
        value += rise * shape[a * FEM_SHAPE_QUANTITIES + FEM_SHAPE_VALUE];
        FEM_EACH_AXIS(d) flux[d] += rise * gradient[a][d];
    }
    FEM_EACH_AXIS(d) flux[d] *= -point->conduction;
    FEM_EACH_FROM(a, 0, nodes) batch->load[a] = fem_dot3(flux, gradient[a], batch->load[a]);
    return value;
}

QN_KERNEL_INLINE void fem_add_point(int nodes, fem_equation equation, fem_matrix_wanted wanted,
                                    const double *shape, fem_element_batch *batch) {
    const fem_point_geometry point = fem_measure_point(nodes, equation.kind, shape, batch);
    qn_pack gradient[FEM_MAX_ELEMENT_NODES][3]; /* times the determinant */
    if (batch->has_state || wanted != FEM_WANT_NO_MATRIX) {
        FEM_EACH_FROM(a, 0, nodes) {
            const double *slope = shape + a * FEM_SHAPE_QUANTITIES + FEM_SHAPE_SLOPE;
            FEM_EACH_AXIS(d) {
                gradient[a][d] = point.cofactor[d][0] * slope[0] + point.cofactor[d][1] * slope[1] +
                                 point.cofactor[d][2] * slope[2];
            }
        }
    }
    qn_pack u = qn_pack_of(0);
    if (batch->has_state) u = fem_add_state(nodes, shape, &point, gradient, batch);

    const double *value = shape + FEM_SHAPE_VALUE;
    const qn_pack supply = point.volume * (equation.reacts ? point.source - u * u : point.source);
    FEM_EACH_FROM(a, 0, nodes) batch->load[a] += supply * value[a * FEM_SHAPE_QUANTITIES];
    if (wanted == FEM_WANT_NO_MATRIX) return;

    FEM_EACH_FROM(a, 0, nodes) {
        qn_pack flux[3], *row = batch->matrix + fem_triangle_entry(nodes, a, a) - a;
        FEM_EACH_AXIS(d) flux[d] = point.conduction * gradient[a][d];
        row[a] = fem_dot3(flux, gradient[a], row[a]);
        if (wanted == FEM_WANT_MATRIX) {
            FEM_EACH_FROM(b, a + 1, nodes) row[b] = fem_dot3(flux, gradient[b], row[b]);
        }
    }
    if (!equation.reacts) return;
    for (int a = 0; a < nodes; a++) {
        const qn_pack reaction = 2.0 * u * point.volume * value[a * FEM_SHAPE_QUANTITIES];
        qn_pack *row = batch->matrix + fem_triangle_entry(nodes, a, a) - a;
        for (int b = a; b < (wanted == FEM_WANT_MATRIX ? nodes : a + 1); b++)
            row[b] += reaction * value[b * FEM_SHAPE_QUANTITIES];
    }
}

/* Fills in the batch's load and matrix. There are as many points as nodes. */
QN_KERNEL_INLINE void fem_integrate(int nodes, fem_equation equation, fem_matrix_wanted wanted,
                                    const double *shapes, fem_element_batch *batch) {
    FEM_EACH_FROM(a, 0, nodes) batch->load[a] = qn_pack_of(0);
    FEM_EACH_FROM(entry, 0, nodes * (nodes + 1) / 2) batch->matrix[entry] = qn_pack_of(0);
    QN_UNROLL(1)
    for (int q = 0; q < nodes; q++)
        fem_add_point(nodes, equation, wanted, shapes + q * nodes * FEM_SHAPE_QUANTITIES, batch);
}

#endif
