#include "assembly/errors.h"

#include <quern/kernel.h>

#include "basis/basis.h"

typedef struct {
    fem_mesh_spec spec;
    fem_line_basis basis;
    fem_node_lattice lattice;
    fem_problem_kind kind;
    qn_const_f64_1d state;
} nodal_error_args, squared_error_args;
QN_DECLARE_REDUCE(nodal_error, qn_max_f64);
QN_DECLARE_REDUCE(squared_error, qn_sum_f64);

QN_REDUCE_KERNEL_3D(nodal_error, k, z, y, x, largest, qn_max_f64) {
    const double exact = fem_exact_solution(k->kind, fem_mesh_coordinate(&k->spec, 0, x),
                                            fem_mesh_coordinate(&k->spec, 1, y),
                                            fem_mesh_coordinate(&k->spec, 2, z));
    const double error = fabs(qn_at(k->state, fem_lattice_index(&k->lattice, x, y, z)) - exact);
    qn_max_f64_add(largest, k->kind == FEM_PROBLEM_FENL ? error / exact : error);
}

QN_KERNEL_INLINE double element_squared_error(int order, const squared_error_args *k, int64_t x,
                                              int64_t y, int64_t z) {
    const fem_line_basis *basis = &k->basis;
    const fem_line_geometry lx = fem_element_line(&k->spec, basis, 0, x),
                            ly = fem_element_line(&k->spec, basis, 1, y),
                            lz = fem_element_line(&k->spec, basis, 2, z);
    double sum = 0;
    for (int qz = 0; qz <= order; qz++) {
        for (int qy = 0; qy <= order; qy++) {
            double line[FEM_MAX_LINE_NODES] = {0};
            for (int c = 0; c <= order; c++)
                for (int b = 0; b <= order; b++)
                    for (int a = 0; a <= order; a++)
                        line[a] += basis->value.of[qz][c] * basis->value.of[qy][b] *
                                   qn_at(k->state, fem_lattice_index(&k->lattice, order * x + a,
                                                                     order * y + b, order * z + c));
            for (int qx = 0; qx <= order; qx++) {
                double error =
                    -fem_exact_solution(k->kind, lx.position[qx], ly.position[qy], lz.position[qz]);
                for (int a = 0; a <= order; a++) error += basis->value.of[qx][a] * line[a];
                sum += error * error * basis->weight[qx] * lx.jacobian[qx] * basis->weight[qy] *
                       ly.jacobian[qy] * basis->weight[qz] * lz.jacobian[qz];
            }
        }
    }
    return sum;
}

QN_REDUCE_KERNEL_3D(squared_error, k, z, y, x, sum, qn_sum_f64) {
    *sum += k->spec.order == 1 ? element_squared_error(1, k, x, y, z)
                               : element_squared_error(2, k, x, y, z);
}

#if QN_PASS_HOST

qn_status fem_measure_errors(const fem_node_space *space, fem_problem_kind kind,
                             qn_const_f64_1d state, fem_solution_errors *errors) {
    const nodal_error_args args = {.spec = space->layout.spec,
                                   .basis = fem_basis_of_order(space->lattice.order),
                                   .lattice = space->lattice,
                                   .kind = kind,
                                   .state = state};
    double largest = 0, square = 0;
    QN_TRY(qn_reduce_with(space->exec, nodal_error, fem_box_shape(space->lattice.owned), &largest,
                          QN_HOST, args));
    QN_TRY(qn_reduce_with(space->exec, squared_error,
                          fem_box_shape(fem_layout_owned_elements(&space->layout)), &square,
                          QN_HOST, args));
    errors->nodal = qn_comm_reduce_f64(space->comm, QN_OP_MAX, largest);
    errors->l2 = sqrt(qn_comm_reduce_f64(space->comm, QN_OP_SUM, square));
    return QN_OK;
}

#endif
