/* The rows of Dirichlet nodes, for a form that leaves them zero. */
#include <quern/kernel.h>

#include "operators/operator.h"

typedef struct {
    fem_node_lattice lattice;
    qn_box face;
    int64_t first;
    qn_i32_1d rows;
} list_fixed_rows_args;
QN_DECLARE_KERNEL(list_fixed_rows);

QN_KERNEL_3D(list_fixed_rows, k, z, y, x) {
    qn_at(k->rows, k->first + qn_box_number(k->face, x, y, z)) =
        (int32_t)fem_node_index(&k->lattice, x, y, z);
}

typedef struct {
    qn_const_i32_1d rows;
    qn_const_f64_1d in;
    qn_f64_1d out;
} copy_fixed_rows_args;
QN_DECLARE_REDUCE(copy_fixed_rows, qn_sum_f64);

QN_REDUCE_KERNEL(copy_fixed_rows, k, listed, energy, qn_sum_f64) {
    const int32_t row = qn_at(k->rows, listed);
    const double value = qn_at(k->out, row) = qn_at(k->in, row);
    *energy += value * value;
}

#if QN_PASS_HOST

qn_status fem_identity_create(const fem_node_space *space, qn_i32_1d *rows) {
    const fem_node_lattice *lattice = &space->lattice;
    qn_box faces[FEM_SHELL_BOXES];
    fem_box_shell(lattice->owned, lattice->unknown, faces);
    const int64_t count = qn_box_volume(lattice->owned) -
                          qn_box_volume(qn_box_intersection(lattice->owned, lattice->unknown));
    QN_TRY(qn_view_create(space->exec, rows, "fixed rows", QN_DEVICE | QN_UNINITIALIZED, count));
    int64_t first = 0;
    for (int f = 0; f < FEM_SHELL_BOXES; first += qn_box_volume(faces[f++]))
        QN_TRY(qn_launch(space->exec, list_fixed_rows, fem_box_shape(faces[f]), .lattice = *lattice,
                         .face = faces[f], .first = first, .rows = *rows));
    return QN_OK;
}

qn_status fem_identity_product(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                               double *energy) {
    return qn_reduce_device(op->space->exec, copy_fixed_rows, op->fixed_rows.extent[0], energy,
                            .rows = op->fixed_rows.ro, .in = in, .out = out);
}

#endif
