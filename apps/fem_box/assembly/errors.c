#include "assembly/errors.h"

#include <quern/kernel.h>

#include "basis/basis.h"
#include "mesh/points.h"

typedef struct {
    fem_mesh_spec spec;
    fem_line_basis basis;
    fem_node_lattice lattice;
    fem_problem_kind kind;
    qn_const_f64_1d state;
    qn_box skipped;
} nodal_error_args, squared_error_args;
QN_DECLARE_REDUCE(nodal_error, qn_max_f64);
QN_DECLARE_REDUCE(squared_error, qn_sum_f64);

QN_REDUCE_KERNEL_3D(nodal_error, k, z, y, x, largest, qn_max_f64) {
    if (qn_box_contains(k->skipped, x, y, z)) return;
    double at[3];
    fem_mesh_point(&k->spec, x, y, z, at);
    const double exact = fem_exact_solution(k->kind, at[0], at[1], at[2]);
    const double error = fabs(qn_at(k->state, fem_node_index(&k->lattice, x, y, z)) - exact);
    qn_max_f64_add(largest, k->kind == FEM_PROBLEM_FENL ? error / exact : error);
}

/* An element's planes at the Gauss points of one axis, and their slopes along it. */
typedef struct {
    fem_node_plane plane[FEM_MAX_LINE_NODES], slope[FEM_MAX_LINE_NODES];
} gauss_planes;

QN_KERNEL_INLINE gauss_planes planes_along(int order, const squared_error_args *k, int axis,
                                           int64_t element) {
    const fem_node_plane first = fem_mesh_plane(&k->spec, axis, order * element);
    gauss_planes line = {{{0, 0}}, {{0, 0}}};
    for (int q = 0; q <= order; q++) line.plane[q] = first;
    for (int a = 1; a <= order; a++) {
        const fem_node_plane node = fem_mesh_plane(&k->spec, axis, order * element + a);
        for (int q = 0; q <= order; q++) {
            line.plane[q].at += k->basis.value.of[q][a] * (node.at - first.at);
            line.slope[q].at += k->basis.slope.of[q][a] * (node.at - first.at);
            line.plane[q].towards += k->basis.value.of[q][a] * (node.towards - first.towards);
            line.slope[q].towards += k->basis.slope.of[q][a] * (node.towards - first.towards);
        }
    }
    return line;
}

/* x depends on the element's first axis alone, so the Jacobian is triangular. */
QN_KERNEL_INLINE double element_squared_error(int order, const squared_error_args *k, int64_t x,
                                              int64_t y, int64_t z) {
    const fem_line_basis *basis = &k->basis;
    const gauss_planes lx = planes_along(order, k, 0, x), ly = planes_along(order, k, 1, y),
                       lz = planes_along(order, k, 2, z);
    double sum = 0;
    for (int qz = 0; qz <= order; qz++) {
        for (int qy = 0; qy <= order; qy++) {
            double line[FEM_MAX_LINE_NODES] = {0};
            for (int c = 0; c <= order; c++)
                for (int b = 0; b <= order; b++)
                    for (int a = 0; a <= order; a++)
                        line[a] += basis->value.of[qz][c] * basis->value.of[qy][b] *
                                   qn_at(k->state, fem_node_index(&k->lattice, order * x + a,
                                                                  order * y + b, order * z + c));
            for (int qx = 0; qx <= order; qx++) {
                const fem_node_plane planes[3] = {lx.plane[qx], ly.plane[qy], lz.plane[qz]};
                const fem_node_plane slopes[3] = {lx.plane[qx], ly.slope[qy], lz.slope[qz]};
                double error = -fem_exact_solution(
                    k->kind, planes[0].at, fem_planes_meet(planes, 1), fem_planes_meet(planes, 2));
                for (int a = 0; a <= order; a++) error += basis->value.of[qx][a] * line[a];
                sum += error * error * basis->weight[qx] * lx.slope[qx].at * basis->weight[qy] *
                       fem_planes_meet(slopes, 1) * basis->weight[qz] * fem_planes_meet(slopes, 2);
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

static qn_status largest_error(const fem_node_space *space, nodal_error_args args, qn_box skipped,
                               double *error) {
    double largest = 0;
    args.skipped = skipped;
    QN_TRY(qn_reduce_with(space->exec, nodal_error, fem_box_shape(space->lattice.owned), &largest,
                          QN_HOST, args));
    *error = qn_comm_reduce_f64(space->comm, QN_OP_MAX, largest);
    return QN_OK;
}

qn_status fem_measure_errors(const fem_node_space *space, fem_problem_kind kind,
                             qn_const_f64_1d state, fem_solution_errors *errors) {
    const nodal_error_args args = {.spec = space->layout.spec,
                                   .basis = fem_basis_of_order(space->lattice.order),
                                   .lattice = space->lattice,
                                   .kind = kind,
                                   .state = state};
    double square = 0;
    QN_TRY(largest_error(space, args, (qn_box){0}, &errors->nodal));
    QN_TRY(largest_error(space, args, space->lattice.unknown, &errors->boundary));
    QN_TRY(qn_reduce_with(space->exec, squared_error,
                          fem_box_shape(fem_layout_owned_elements(&space->layout)), &square,
                          QN_HOST, args));
    errors->l2 = fem_error_from_squares(space->comm, square);
    return QN_OK;
}

double fem_error_from_squares(qn_comm *comm, double own) {
    const double sum = qn_comm_reduce_f64(comm, QN_OP_SUM, own);
    return sum > 0 ? sqrt(sum) : NAN;
}

#endif
