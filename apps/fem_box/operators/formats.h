/* The data of each form of the operator, and one row of its product with a vector. Rows and columns
 * are indices into the vectors of mesh/space.h. */
#ifndef FEM_OPERATORS_FORMATS_H
#define FEM_OPERATORS_FORMATS_H

#include "mesh/space.h"

/* ---- Compressed rows, each with its columns in ascending order ---- */

typedef struct {
    qn_i64_1d offsets;
    qn_i32_1d columns;
    qn_f64_1d values;
} csr_matrix;

/* Entries to spare after the last, for loads that overshoot. */
enum { CSR_SPARE = 16 };

QN_KERNEL_INLINE double csr_row(const csr_matrix *matrix, const qn_const_f64_1d *in, int64_t row) {
    double sum = 0;
    const int64_t end = qn_at(matrix->offsets, row + 1);
    for (int64_t entry = qn_at(matrix->offsets, row); entry < end; entry++)
        sum += qn_at(matrix->values, entry) * qn_at(*in, qn_at(matrix->columns, entry));
    return sum;
}

/* ---- The upper diagonals of a symmetric matrix, without indices ----
 * Entry (d, row) couples a node with the one that is the d-th after it in the lexicographic order
 * of the cube of nodes around it. Entry (0, row) is the main diagonal. */

QN_INLINE int diagonal_number(int order, int dx, int dy, int dz) {
    return dx + (2 * order + 1) * (dy + (2 * order + 1) * dz);
}

QN_INLINE int diagonal_count(int order) {
    return diagonal_number(order, order, order, order) + 1;
}

/* The three or five entries of a row that lie on one line along x. */
QN_KERNEL_INLINE double diagonals_line(int order, const node_lattice *lattice,
                                       const qn_f64_2d *diagonals, const qn_const_f64_1d *in,
                                       int64_t row, int dy, int dz) {
    double sum = 0;
    QN_UNROLL(5)
    for (int dx = -order; dx <= order; dx++) {
        const int d = diagonal_number(order, dx, dy, dz);
        const int64_t column = row + dx + lattice->line * dy + lattice->plane * dz;
        sum += diagonals->data[(d < 0 ? -d : d) * diagonals->stride[0] + (d < 0 ? column : row)] *
               qn_at(*in, column);
    }
    return sum;
}

QN_KERNEL_INLINE double hex8_diagonals_row(const node_lattice *lattice, const qn_f64_2d *diagonals,
                                           const qn_const_f64_1d *in, int64_t row) {
    double sum = 0;
    QN_UNROLL(9)
    for (int line = 0; line < 9; line++)
        sum += diagonals_line(1, lattice, diagonals, in, row, line % 3 - 1, line / 3 - 1);
    return sum;
}

/* A node inside an element reaches one line to each side, and one between elements two. */
QN_INLINE int lines_reached(int order, int64_t node) {
    return order == 2 && (node & 1) == 0 ? 2 : 1;
}

QN_KERNEL_INLINE double diagonals_row(const node_lattice *lattice, const qn_f64_2d *diagonals,
                                      const qn_const_f64_1d *in, int64_t x, int64_t y, int64_t z) {
    const int64_t row = lattice_index(lattice, x, y, z);
    if (lattice->order == 1) return hex8_diagonals_row(lattice, diagonals, in, row);
    double sum = 0;
    for (int dz = -lines_reached(2, z); dz <= lines_reached(2, z); dz++)
        for (int dy = -lines_reached(2, y); dy <= lines_reached(2, y); dy++)
            sum += diagonals_line(2, lattice, diagonals, in, row, dy, dz);
    return sum;
}

/* ---- Mz My Kx + Mz Ky Mx + Kz My Mx, from the banded matrices of each axis ----
 * Entry (order + d, n) couples the n-th used node of the axis with the d-th after it. Rows and
 * columns of Dirichlet nodes are zero. */

typedef struct {
    qn_f64_2d stiffness[3], mass[3];
} axis_bands;

QN_KERNEL_INLINE double band_entry(const qn_f64_2d *band, int64_t row, int64_t node) {
    return band->data[row * band->stride[0] + node];
}

QN_KERNEL_INLINE double separable_sum(int order, int reach_y, int reach_z,
                                      const node_lattice *lattice, const axis_bands *bands,
                                      const qn_const_f64_1d *in, int64_t x, int64_t y, int64_t z) {
    const int64_t row = lattice_index(lattice, x, y, z), *lo = lattice->used.lo;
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
                line_mass += band_entry(&bands->mass[0], order + dx, x - lo[0]) * value;
                line_stiffness += band_entry(&bands->stiffness[0], order + dx, x - lo[0]) * value;
            }
            const double my = band_entry(&bands->mass[1], order + dy, y - lo[1]);
            const double ky = band_entry(&bands->stiffness[1], order + dy, y - lo[1]);
            mass += my * line_mass;
            stiffness += my * line_stiffness + ky * line_mass;
        }
        sum += band_entry(&bands->mass[2], order + dz, z - lo[2]) * stiffness +
               band_entry(&bands->stiffness[2], order + dz, z - lo[2]) * mass;
    }
    return sum;
}

QN_KERNEL_INLINE double separable_row(const node_lattice *lattice, const axis_bands *bands,
                                      const qn_const_f64_1d *in, int64_t x, int64_t y, int64_t z) {
    if (lattice_fixes(lattice, x, y, z)) return qn_at(*in, lattice_index(lattice, x, y, z));
    if (lattice->order == 1) return separable_sum(1, 1, 1, lattice, bands, in, x, y, z);
    return separable_sum(2, lines_reached(2, y), lines_reached(2, z), lattice, bands, in, x, y, z);
}

#endif
