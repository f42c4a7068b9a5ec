/* The eigenvectors of an element's stiffness against its mass, along one axis. Their tensor
 * products diagonalise the Laplacian of a box (Lynch, Rice and Thomas, 1964).
 *
 * The element lies between two like itself, whose other nodes are held at zero. So its end nodes
 * have twice its own diagonal entries, and the stiffness is not singular. */
#ifndef FEM_SOLVERS_LINE_MODES_H
#define FEM_SOLVERS_LINE_MODES_H

#include "basis/even_odd.h"

QN_BEGIN_C

/* The even modes come first, and all have unit mass. */
typedef struct {
    fem_halved_matrix shape; /* (mode, node of the first half) */
    double eigenvalue[FEM_MAX_NODES_1D];
    double stiffness[FEM_MAX_NODES_1D], mass[FEM_MAX_NODES_1D]; /* the matrices' diagonals */
} fem_line_modes;

/* By the basis's quadrature. Unless it `diffuses`, the mass stands in for the stiffness. */
fem_line_modes fem_line_modes_of(const fem_tensor_basis *basis, bool diffuses);

/* From the loads on a line's nodes to those on its modes, in place. Here and below `nodes` should
 * be a constant, so that the line stays in registers. */
QN_INLINE void fem_to_modes(const fem_line_modes *modes, int nodes, qn_pack *line) {
    const int evens = (nodes + 1) / 2, odds = nodes / 2;
    qn_pack even[FEM_MAX_HALF] = {0}, odd[FEM_MAX_HALF] = {0};
    even[evens - 1] = line[evens - 1];
    QN_UNROLL(5)
    for (int j = 0; j < odds; j++) {
        even[j] = line[j] + line[nodes - 1 - j];
        odd[j] = line[j] - line[nodes - 1 - j];
    }
    QN_UNROLL(9)
    for (int m = 0; m < nodes; m++) {
        const double *shape = m < evens ? modes->shape.even[m] : modes->shape.odd[m - evens];
        const qn_pack *half = m < evens ? even : odd;
        line[m] = shape[0] * half[0];
        QN_UNROLL(5)
        for (int j = 1; j < evens; j++)
            if (j < odds || m < evens) line[m] += shape[j] * half[j];
    }
}

/* The transpose: from the modes' amplitudes to the values at the nodes. */
QN_INLINE void fem_from_modes(const fem_line_modes *modes, int nodes, qn_pack *line) {
    const int evens = (nodes + 1) / 2, odds = nodes / 2;
    qn_pack even[FEM_MAX_HALF] = {0}, odd[FEM_MAX_HALF] = {0};
    QN_UNROLL(5)
    for (int j = 0; j < evens; j++) {
        even[j] = modes->shape.even[0][j] * line[0];
        odd[j] = modes->shape.odd[0][j] * line[evens];
        QN_UNROLL(5)
        for (int m = 1; m < evens; m++) {
            even[j] += modes->shape.even[m][j] * line[m];
            if (m < odds) odd[j] += modes->shape.odd[m][j] * line[evens + m];
        }
    }
    line[evens - 1] = even[evens - 1];
    QN_UNROLL(5)
    for (int j = 0; j < odds; j++) {
        line[j] = even[j] + odd[j];
        line[nodes - 1 - j] = even[j] - odd[j];
    }
}

QN_END_C

#endif
