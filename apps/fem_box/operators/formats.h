/* The data of the forms that need the lattice, and one row of its product with a vector. Rows and
 * columns are indices into the vectors of mesh/space.h. */
#ifndef FEM_OPERATORS_FORMATS_H
#define FEM_OPERATORS_FORMATS_H

#include "mesh/space.h"

/* ---- The upper diagonals of a symmetric matrix, without indices ----
 * Entry (d, row) couples a node with the one that is the d-th after it in the lexicographic order
 * of the cube of nodes around it. Entry (0, row) is the main diagonal. */

QN_INLINE int fem_diagonal_number(int order, int dx, int dy, int dz) {
    return dx + (2 * order + 1) * (dy + (2 * order + 1) * dz);
}

QN_INLINE int fem_diagonal_count(int order) {
    return fem_diagonal_number(order, order, order, order) + 1;
}

/* The three or five entries of a row that lie on one line along x. */
QN_KERNEL_INLINE double fem_diagonals_line(int order, const fem_node_lattice *lattice,
                                           const qn_f64_2d *diagonals, const qn_const_f64_1d *in,
                                           int64_t row, int dy, int dz) {
    double sum = 0;
    QN_UNROLL(5)
    for (int dx = -order; dx <= order; dx++) {
        const int d = fem_diagonal_number(order, dx, dy, dz);
        const int64_t column = row + dx + lattice->line * dy + lattice->plane * dz;
        sum += diagonals->data[(d < 0 ? -d : d) * diagonals->stride[0] + (d < 0 ? column : row)] *
               qn_at(*in, column);
    }
    return sum;
}

QN_KERNEL_INLINE double fem_hex8_diagonals_row(const fem_node_lattice *lattice,
                                               const qn_f64_2d *diagonals,
                                               const qn_const_f64_1d *in, int64_t row) {
    double sum = 0;
    QN_UNROLL(9)
    for (int line = 0; line < 9; line++)
        sum += fem_diagonals_line(1, lattice, diagonals, in, row, line % 3 - 1, line / 3 - 1);
    return sum;
}

/* A node inside an element reaches one line to each side, and one between elements two. */
QN_INLINE int fem_lines_reached(int order, int64_t node) {
    return order == 2 && (node & 1) == 0 ? 2 : 1;
}

QN_KERNEL_INLINE double fem_diagonals_row(const fem_node_lattice *lattice,
                                          const qn_f64_2d *diagonals, const qn_const_f64_1d *in,
                                          int64_t x, int64_t y, int64_t z) {
    const int64_t row = fem_lattice_index(lattice, x, y, z);
    if (lattice->order == 1) return fem_hex8_diagonals_row(lattice, diagonals, in, row);
    double sum = 0;
    for (int dz = -fem_lines_reached(2, z); dz <= fem_lines_reached(2, z); dz++)
        for (int dy = -fem_lines_reached(2, y); dy <= fem_lines_reached(2, y); dy++)
            sum += fem_diagonals_line(2, lattice, diagonals, in, row, dy, dz);
    return sum;
}

/* ---- Mz My Kx + Mz Ky Mx + Kz My Mx, from the banded matrices of each axis ----
 * Entry (order + d, n) couples the n-th used node of the axis with the d-th after it. Rows and
 * columns of Dirichlet nodes are zero. */

typedef struct {
    qn_f64_2d stiffness[3], mass[3];
} fem_axis_bands;

QN_KERNEL_INLINE double fem_band_entry(const qn_f64_2d *band, int64_t row, int64_t node) {
    return band->data[row * band->stride[0] + node];
}

QN_KERNEL_INLINE double fem_separable_sum(int order, int reach_y, int reach_z,
                                          const fem_node_lattice *lattice,
                                          const fem_axis_bands *bands, const qn_const_f64_1d *in,
                                          int64_t x, int64_t y, int64_t z) {
    const int64_t row = fem_lattice_index(lattice, x, y, z), *lo = lattice->used.lo;
    double sum = 0;
    QN_UNROLL(3)
    for (int dz = -reach_z; dz <= reach_z; dz++) {
        double mass = 0, stiffness = 0;
        QN_UNROLL(3)
        for (int dy = -reach_y; dy <= reach_y; dy++) {
            double line_mass = 0, line_stiffness = 0;
            QN_UNROLL(5)
            for (int dx = -order; dx <= order; dx++) {
                const double value =
                    qn_at(*in, row + dx + lattice->line * dy + lattice->plane * dz);
                line_mass += fem_band_entry(&bands->mass[0], order + dx, x - lo[0]) * value;
                line_stiffness +=
                    fem_band_entry(&bands->stiffness[0], order + dx, x - lo[0]) * value;
            }
            const double my = fem_band_entry(&bands->mass[1], order + dy, y - lo[1]);
            const double ky = fem_band_entry(&bands->stiffness[1], order + dy, y - lo[1]);
            mass += my * line_mass;
            stiffness += my * line_stiffness + ky * line_mass;
        }
        sum += fem_band_entry(&bands->mass[2], order + dz, z - lo[2]) * stiffness +
               fem_band_entry(&bands->stiffness[2], order + dz, z - lo[2]) * mass;
    }
    return sum;
}

QN_KERNEL_INLINE double fem_separable_row(const fem_node_lattice *lattice,
                                          const fem_axis_bands *bands, const qn_const_f64_1d *in,
                                          int64_t x, int64_t y, int64_t z) {
    if (fem_lattice_fixes(lattice, x, y, z)) return qn_at(*in, fem_lattice_index(lattice, x, y, z));
    if (lattice->order == 1) return fem_separable_sum(1, 1, 1, lattice, bands, in, x, y, z);
    return fem_separable_sum(2, fem_lines_reached(2, y), fem_lines_reached(2, z), lattice, bands,
                             in, x, y, z);
}

#endif
