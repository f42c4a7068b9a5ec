/* Products of the row-wise forms, from one source for every back end. */
#include <quern/kernel.h>

#include "operators/operator.h"

typedef struct {
    fem_node_lattice lattice;
    fem_operator_form form;
    fem_sparse_matrix sparse;
    qn_f64_2d diagonals;
    fem_axis_bands bands;
    qn_const_i32_2d shell;
    qn_const_f64_1d in;
    qn_f64_1d out;
} product_args;

typedef product_args hex8_diagonals_product_args, hex8_separable_product_args, hex27_product_args,
    shell_product_args;
QN_DECLARE_REDUCE(hex8_diagonals_product, qn_sum_f64);
QN_DECLARE_REDUCE(hex8_separable_product, qn_sum_f64);
QN_DECLARE_REDUCE(hex27_product, qn_sum_f64);
QN_DECLARE_REDUCE(shell_product, qn_sum_f64);

QN_KERNEL_INLINE void store_row(const product_args *k, int64_t row, double value, double *energy) {
    *energy += value * qn_at(k->in, row);
    qn_at(k->out, row) = value;
}

QN_SIMD_REDUCE_KERNEL_3D(hex8_diagonals_product, k, z, y, x, energy, qn_sum_f64) {
    const int64_t row = fem_lattice_index(&k->lattice, x, y, z);
    store_row(k, row, fem_hex8_diagonals_row(&k->lattice, &k->diagonals, &k->in, row), energy);
}

QN_SIMD_REDUCE_KERNEL_3D(hex8_separable_product, k, z, y, x, energy, qn_sum_f64) {
    const int64_t row = fem_lattice_index(&k->lattice, x, y, z);
    const qn_box *unknown = &k->lattice.unknown;
    const int fixed = (x < unknown->lo[0]) | (x >= unknown->hi[0]) | (y < unknown->lo[1]) |
                      (y >= unknown->hi[1]) | (z < unknown->lo[2]) | (z >= unknown->hi[2]);
    const double sum = fem_separable_sum(1, 1, 1, &k->lattice, &k->bands, &k->in, x, y, z);
    store_row(k, row, sum + fixed * qn_at(k->in, row), energy);
}

QN_KERNEL_INLINE void any_row(const product_args *k, int64_t x, int64_t y, int64_t z,
                              double *energy) {
    const int64_t row = fem_lattice_index(&k->lattice, x, y, z);
    double value;
    if (k->form == FEM_FORM_CSR) {
        value = fem_csr_row(&k->sparse, &k->in, row);
    } else if (k->form == FEM_FORM_DIAGONALS) {
        value = fem_diagonals_row(&k->lattice, &k->diagonals, &k->in, x, y, z);
    } else {
        value = fem_separable_row(&k->lattice, &k->bands, &k->in, x, y, z);
    }
    store_row(k, row, value, energy);
}

QN_REDUCE_KERNEL_3D(hex27_product, k, z, y, x, energy, qn_sum_f64) {
    any_row(k, x, y, z, energy);
}

QN_REDUCE_KERNEL(shell_product, k, s, energy, qn_sum_f64) {
    any_row(k, qn_at(k->shell, s, 0), qn_at(k->shell, s, 1), qn_at(k->shell, s, 2), energy);
}

#if QN_PASS_HOST

static product_args arguments(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out) {
    return (product_args){.lattice = op->swept,
                          .form = op->form,
                          .sparse = op->sparse,
                          .diagonals = op->diagonals,
                          .bands = op->bands,
                          .shell = op->space->shell.ro,
                          .in = in,
                          .out = out};
}

qn_status fem_portable_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                           double *energy) {
    qn_exec *exec = op->space->exec;
    const qn_shape rows = fem_box_shape(box);
    const product_args args = arguments(op, in, out);
    if (args.lattice.order == 2)
        return qn_reduce_with(exec, hex27_product, rows, energy, QN_DEVICE, args);
    if (op->form == FEM_FORM_DIAGONALS)
        return qn_reduce_with(exec, hex8_diagonals_product, rows, energy, QN_DEVICE, args);
    return qn_reduce_with(exec, hex8_separable_product, rows, energy, QN_DEVICE, args);
}

qn_status fem_portable_shell(const fem_operator *op, int64_t rows, qn_const_f64_1d in,
                             qn_f64_1d out, double *energy) {
    return qn_reduce_with(op->space->exec, shell_product, rows, energy, QN_DEVICE,
                          arguments(op, in, out));
}

#endif
