/* Element matrices and loads by Gauss quadrature on isoparametric hexahedra of any shape, a pack of
 * elements at a time. Nodes are in lexicographic order. */
#ifndef FEM_ASSEMBLY_INTEGRATE_H
#define FEM_ASSEMBLY_INTEGRATE_H

#include "physics/problem.h"
#include "mesh/element.h"

/* The table of shape functions is (point, node, quantity), with these quantities. */
enum { SHAPE_SLOPE = 0, SHAPE_VALUE = 3, SHAPE_WEIGHT = 4, SHAPE_QUANTITIES = 5 };

typedef enum { WANT_NO_MATRIX, WANT_DIAGONAL, WANT_MATRIX } matrix_wanted;

typedef struct {
    qn_pack origin[3];                  /* the first node's coordinates */
    qn_pack node[MAX_ELEMENT_NODES][3]; /* every node's, less the origin */
    qn_pack state[MAX_ELEMENT_NODES];
    bool has_state; /* whether any of that is not zero */
    qn_pack load[MAX_ELEMENT_NODES];
    qn_pack
        matrix[MAX_ELEMENT_NODES * (MAX_ELEMENT_NODES + 1) / 2]; /* the upper triangle, by rows */
} element_batch;

QN_INLINE int triangle_entry(int nodes, int a, int b) {
    const int row = QN_MIN(a, b), column = QN_MAX(a, b);
    return row * nodes - row * (row + 1) / 2 + column;
}

/* Loops that are unrolled completely for hex8. */
#define EACH_AXIS(d) QN_UNROLL(3) for (int d = 0; (d) < 3; (d)++)
#define EACH_FROM(a, first, end) QN_UNROLL(8) for (int a = first; (a) < (end); (a)++)

typedef struct {
    qn_pack cofactor[3][3]; /* of the Jacobian: a gradient is cofactor . slopes / determinant */
    qn_pack volume;         /* weight times determinant */
    qn_pack conduction;     /* weight times conductivity over determinant */
    qn_pack source;
} point_geometry;

QN_KERNEL_INLINE point_geometry measure_point(int nodes, problem_kind kind, const double *shape,
                                              const element_batch *batch) {
    qn_pack jacobian[3][3], position[3];
    EACH_AXIS(d) {
        position[d] = batch->origin[d];
        EACH_AXIS(e) jacobian[d][e] = qn_pack_of(0);
    }
    EACH_FROM(a, 1, nodes) {
        EACH_AXIS(d) {
            EACH_AXIS(e) jacobian[d][e] += batch->node[a][d] * shape[a * SHAPE_QUANTITIES + e];
        }
    }
    if (conductivity_varies(kind)) {
        EACH_FROM(a, 1, nodes) {
            EACH_AXIS(d)
            position[d] += batch->node[a][d] * shape[a * SHAPE_QUANTITIES + SHAPE_VALUE];
        }
    }

    point_geometry point;
    qn_pack determinant = qn_pack_of(0);
    EACH_AXIS(d) {
        EACH_AXIS(e) {
            const int d1 = (d + 1) % 3, d2 = (d + 2) % 3, e1 = (e + 1) % 3, e2 = (e + 2) % 3;
            point.cofactor[d][e] =
                jacobian[d1][e1] * jacobian[d2][e2] - jacobian[d1][e2] * jacobian[d2][e1];
        }
        determinant += jacobian[d][0] * point.cofactor[d][0];
    }
    point.volume = determinant * shape[SHAPE_WEIGHT];
    point.conduction = conductivity(kind, position[0], position[1], position[2]) *
                       shape[SHAPE_WEIGHT] / determinant;
    point.source = source(kind, position[0], position[1], position[2]);
    return point;
}

QN_KERNEL_INLINE qn_pack dot3(const qn_pack a[3], const qn_pack b[3], qn_pack sum) {
    EACH_AXIS(d) sum += a[d] * b[d];
    return sum;
}

/* Subtracts the state's flux from the load, and gives the state at the point. */
QN_KERNEL_INLINE qn_pack add_state(int nodes, const double *shape, const point_geometry *point,
                                   qn_pack gradient[][3], element_batch *batch) {
    qn_pack flux[3] = {qn_pack_of(0), qn_pack_of(0), qn_pack_of(0)}, value = batch->state[0];
    EACH_FROM(a, 1, nodes) {
        const qn_pack rise = batch->state[a] - batch->state[0];
        value += rise * shape[a * SHAPE_QUANTITIES + SHAPE_VALUE];
        EACH_AXIS(d) flux[d] += rise * gradient[a][d];
    }
    EACH_AXIS(d) flux[d] *= -point->conduction;
    EACH_FROM(a, 0, nodes) batch->load[a] = dot3(flux, gradient[a], batch->load[a]);
    return value;
}

QN_KERNEL_INLINE void add_point(int nodes, fem_equation equation, matrix_wanted wanted,
                                const double *shape, element_batch *batch) {
    const point_geometry point = measure_point(nodes, equation.kind, shape, batch);
    qn_pack gradient[MAX_ELEMENT_NODES][3]; /* times the determinant */
    if (batch->has_state || wanted != WANT_NO_MATRIX) {
        EACH_FROM(a, 0, nodes) {
            const double *slope = shape + a * SHAPE_QUANTITIES + SHAPE_SLOPE;
            EACH_AXIS(d) {
                gradient[a][d] = point.cofactor[d][0] * slope[0] + point.cofactor[d][1] * slope[1] +
                                 point.cofactor[d][2] * slope[2];
            }
        }
    }
    qn_pack u = qn_pack_of(0);
    if (batch->has_state) u = add_state(nodes, shape, &point, gradient, batch);

    const double *value = shape + SHAPE_VALUE;
    const qn_pack supply = point.volume * (equation.reacts ? point.source - u * u : point.source);
    EACH_FROM(a, 0, nodes) batch->load[a] += supply * value[a * SHAPE_QUANTITIES];
    if (wanted == WANT_NO_MATRIX) return;

    EACH_FROM(a, 0, nodes) {
        qn_pack flux[3], *row = batch->matrix + triangle_entry(nodes, a, a) - a;
        EACH_AXIS(d) flux[d] = point.conduction * gradient[a][d];
        row[a] = dot3(flux, gradient[a], row[a]);
        if (wanted == WANT_MATRIX) {
            EACH_FROM(b, a + 1, nodes) row[b] = dot3(flux, gradient[b], row[b]);
        }
    }
    if (!equation.reacts) return;
    for (int a = 0; a < nodes; a++) {
        const qn_pack reaction = 2.0 * u * point.volume * value[a * SHAPE_QUANTITIES];
        qn_pack *row = batch->matrix + triangle_entry(nodes, a, a) - a;
        for (int b = a; b < (wanted == WANT_MATRIX ? nodes : a + 1); b++)
            row[b] += reaction * value[b * SHAPE_QUANTITIES];
    }
}

/* Fills in the batch's load and matrix. There are as many points as nodes. */
QN_KERNEL_INLINE void integrate(int nodes, fem_equation equation, matrix_wanted wanted,
                                const double *shapes, element_batch *batch) {
    EACH_FROM(a, 0, nodes) batch->load[a] = qn_pack_of(0);
    EACH_FROM(entry, 0, nodes * (nodes + 1) / 2) batch->matrix[entry] = qn_pack_of(0);
    QN_UNROLL(1)
    for (int q = 0; q < nodes; q++)
        add_point(nodes, equation, wanted, shapes + q * nodes * SHAPE_QUANTITIES, batch);
}

#endif
