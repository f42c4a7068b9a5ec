/* The matrix-free product for any coefficients. Each element's values go to its Gauss points and
 * back one axis at a time (sum factorisation; Orszag, 1980), and each row then adds up its
 * elements' shares. */
#include <quern/kernel.h>

#include "basis/basis.h"
#include "operators/operator.h"

/* Rows of an axis's geometry, each of which stands for FEM_MAX_LINE_NODES, one for each point or
 * node.
 */
enum {
    POSITION = 0,
    MEASURE = FEM_MAX_LINE_NODES,       /* weight times Jacobian */
    STIFFNESS = 2 * FEM_MAX_LINE_NODES, /* weight over Jacobian */
    UNKNOWN = 3 * FEM_MAX_LINE_NODES,   /* 0 at a Dirichlet node, else 1 */
    GEOMETRY_ROWS = 4 * FEM_MAX_LINE_NODES
};

enum { CORNERS = 8 };

typedef struct {
    fem_mesh_spec spec;
    fem_line_basis basis;
    qn_box unknown;
    int axis;
    int64_t first;
    qn_f64_2d geometry;
} measure_axis_args;
QN_DECLARE_KERNEL(measure_axis);

QN_KERNEL(measure_axis, k, e) {
    const fem_line_geometry line = fem_element_line(&k->spec, &k->basis, k->axis, k->first + e);
    for (int q = 0; q <= k->spec.order; q++) {
        const int64_t node = k->spec.order * (k->first + e) + q;
        qn_at(k->geometry, POSITION + q, e) = line.position[q];
        qn_at(k->geometry, MEASURE + q, e) = k->basis.weight[q] * line.jacobian[q];
        qn_at(k->geometry, STIFFNESS + q, e) = k->basis.weight[q] / line.jacobian[q];
        qn_at(k->geometry, UNKNOWN + q, e) =
            node >= k->unknown.lo[k->axis] && node < k->unknown.hi[k->axis];
    }
}

typedef struct {
    fem_box_runs elements;
    fem_node_lattice lattice;
    int64_t first_element[3];
    fem_equation equation;
    fem_line_basis basis;
    fem_element_action action;
    qn_const_f64_1d in;
} hex8_action_args, hex27_action_args;
QN_DECLARE_KERNEL(hex8_action);
QN_DECLARE_KERNEL(hex27_action);

/* Multiplies every line of `values` along an axis by a matrix or its transpose. */
QN_KERNEL_INLINE void contract(int order, const fem_line_matrix *matrix, bool transposed, int axis,
                               qn_pack *values) {
    const int width = order + 1, stride = axis == 0 ? 1 : axis == 1 ? width : width * width;
    QN_UNROLL(9)
    for (int line = 0; line < width * width; line++) {
        const int first = line % stride + line / stride * stride * width;
        qn_pack old[FEM_MAX_LINE_NODES];
        QN_UNROLL(3)
        for (int a = 0; a < width; a++) old[a] = values[first + a * stride];
        QN_UNROLL(3)
        for (int q = 0; q < width; q++) {
            qn_pack sum = old[0] * (transposed ? matrix->of[0][q] : matrix->of[q][0]);
            QN_UNROLL(2)
            for (int a = 1; a < width; a++)
                sum += old[a] * (transposed ? matrix->of[a][q] : matrix->of[q][a]);
            values[first + q * stride] = sum;
        }
    }
}

QN_KERNEL_INLINE void contract_all(int order, const fem_line_matrix *matrix, bool transposed,
                                   qn_pack *values) {
    contract(order, matrix, transposed, 0, values);
    contract(order, matrix, transposed, 1, values);
    contract(order, matrix, transposed, 2, values);
}

/* A pack of elements that are neighbours along x. */
typedef struct {
    int order;
    int64_t element[3]; /* the first of them, counted from this rank's first */
    int64_t node;       /* its first node's index */
} element_pack;

/* A row of the geometry, at the point or node with lexicographic number `n`. */
QN_KERNEL_INLINE qn_pack geometry_at(const hex8_action_args *k, const element_pack *at, int axis,
                                     int row, int n) {
    const qn_f64_2d *geometry = &k->action.geometry[axis];
    const double *entry = geometry->data + at->element[axis] +
                          (row + fem_lexicographic_step(at->order, n, axis)) * geometry->stride[0];
    return axis == 0 ? qn_pack_load(entry) : qn_pack_of(*entry);
}

QN_KERNEL_INLINE qn_pack geometry_product(const hex8_action_args *k, const element_pack *at,
                                          int x_row, int y_row, int z_row, int n) {
    return geometry_at(k, at, 0, x_row, n) *
           (geometry_at(k, at, 1, y_row, n) * geometry_at(k, at, 2, z_row, n));
}

QN_KERNEL_INLINE int64_t node_of(const hex8_action_args *k, const element_pack *at, int a) {
    return at->node + fem_lexicographic_step(at->order, a, 0) +
           k->lattice.line * fem_lexicographic_step(at->order, a, 1) +
           k->lattice.plane * fem_lexicographic_step(at->order, a, 2);
}

QN_KERNEL_INLINE qn_pack load_nodes(const double *from, int order) {
    if (order == 1) return qn_pack_load(from);
    qn_pack value = qn_pack_of(0);
    QN_UNROLL(8)
    for (int64_t lane = 0; lane < QN_PACK; lane++) qn_pack_lane(value, lane) = from[order * lane];
    return value;
}

QN_KERNEL_INLINE void store_nodes(double *to, int order, qn_pack value, int64_t count) {
    if (order == 1) {
        qn_pack_store_first(to, value, count);
        return;
    }
    for (int64_t lane = 0; lane < QN_MIN(count, (int64_t)QN_PACK); lane++)
        to[order * lane] = qn_pack_lane(value, lane);
}

#define EACH_NODE(order, n)                                                                        \
    QN_UNROLL(27) for (int n = 0; (n) < fem_element_node_count(order); (n)++)

/* Adds the flux along an axis, tested with the slopes along it. */
QN_KERNEL_INLINE void diffuse(const hex8_action_args *k, const element_pack *at, int axis,
                              const qn_pack *values, const qn_pack *conduction, qn_pack *result) {
    qn_pack flux[FEM_MAX_ELEMENT_NODES];
    EACH_NODE(at->order, q) flux[q] = values[q];
    contract(at->order, &k->basis.derivative, false, axis, flux);
    EACH_NODE(at->order, q) {
        flux[q] *= conduction[q] * geometry_product(k, at, axis == 0 ? STIFFNESS : MEASURE,
                                                    axis == 1 ? STIFFNESS : MEASURE,
                                                    axis == 2 ? STIFFNESS : MEASURE, q);
    }
    contract(at->order, &k->basis.derivative, true, axis, flux);
    EACH_NODE(at->order, q) result[q] += flux[q];
}

QN_KERNEL_INLINE void act(const hex8_action_args *k, const element_pack *at, int64_t count) {
    const int order = at->order;
    qn_pack values[FEM_MAX_ELEMENT_NODES], result[FEM_MAX_ELEMENT_NODES],
        conduction[FEM_MAX_ELEMENT_NODES];
    EACH_NODE(order, a) {
        values[a] = load_nodes(&qn_at(k->in, node_of(k, at, a)), order) *
                    geometry_product(k, at, UNKNOWN, UNKNOWN, UNKNOWN, a);
    }
    contract_all(order, &k->basis.value, false, values);

    EACH_NODE(order, q) result[q] = qn_pack_of(0);
    if (k->equation.reacts) {
        EACH_NODE(order, a)
        result[a] = load_nodes(&qn_at(k->action.state, node_of(k, at, a)), order);
        contract_all(order, &k->basis.value, false, result);
        EACH_NODE(order, q) {
            result[q] *= 2.0 * values[q] * geometry_product(k, at, MEASURE, MEASURE, MEASURE, q);
        }
    }
    EACH_NODE(order, q) {
        conduction[q] = fem_conductivity(k->equation.kind, geometry_at(k, at, 0, POSITION, q),
                                         geometry_at(k, at, 1, POSITION, q),
                                         geometry_at(k, at, 2, POSITION, q));
    }
    diffuse(k, at, 0, values, conduction, result);
    diffuse(k, at, 1, values, conduction, result);
    diffuse(k, at, 2, values, conduction, result);
    contract_all(order, &k->basis.value, true, result);

    /* The elements around a node have it at different corners, so no two write the same share. */
    EACH_NODE(order, a) {
        const int corner = (fem_lexicographic_step(order, a, 0) == order) +
                           2 * (fem_lexicographic_step(order, a, 1) == order) +
                           4 * (fem_lexicographic_step(order, a, 2) == order);
        store_nodes(&qn_at(k->action.shares, corner, node_of(k, at, a)), order, result[a], count);
    }
}

QN_KERNEL_INLINE void act_on_run(int order, const hex8_action_args *k, int64_t z, int64_t y,
                                 int64_t run) {
    const qn_span span = fem_run_span(&k->elements, run);
    const int64_t *first = k->first_element;
    for (int64_t x = span.begin; x < span.end; x += QN_PACK) {
        const element_pack at = {order,
                                 {x - first[0], y - first[1], z - first[2]},
                                 fem_lattice_index(&k->lattice, order * x, order * y, order * z)};
        act(k, &at, span.end - x);
    }
}

QN_KERNEL_3D(hex8_action, k, z, y, run) {
    act_on_run(1, k, z, y, run);
}

QN_KERNEL_3D(hex27_action, k, z, y, run) {
    act_on_run(2, k, z, y, run);
}

typedef struct {
    fem_node_lattice lattice;
    qn_const_f64_1d shares[CORNERS], in;
    qn_f64_1d out;
} add_shares_args;
QN_DECLARE_REDUCE(add_shares, qn_sum_f64);

QN_KERNEL_INLINE int within(const qn_box *box, int64_t x, int64_t y, int64_t z) {
    return (x >= box->lo[0]) & (x < box->hi[0]) & (y >= box->lo[1]) & (y < box->hi[1]) &
           (z >= box->lo[2]) & (z < box->hi[2]);
}

QN_SIMD_REDUCE_KERNEL_3D(add_shares, k, z, y, x, energy, qn_sum_f64) {
    const int64_t row = fem_lattice_index(&k->lattice, x, y, z);
    const double value = qn_at(k->in, row);
    double sum = 0;
    QN_UNROLL(8)
    for (int corner = 0; corner < CORNERS; corner++) sum += qn_at(k->shares[corner], row);
    const int unknown = within(&k->lattice.unknown, x, y, z);
    sum = unknown * sum + ((1 - unknown) & within(&k->lattice.owned, x, y, z)) * value;
    *energy += sum * value;
    qn_at(k->out, row) = sum;
}

#if QN_PASS_HOST

qn_status fem_action_create(const fem_node_space *space, fem_element_action *action) {
    const fem_mesh_layout *layout = &space->layout;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = qn_box_length(layout->elements, axis);
        QN_TRY(qn_view_create(space->exec, &action->geometry[axis], "axis geometry", QN_DEVICE,
                              GEOMETRY_ROWS, qn_round_up(count + QN_MAX_PACK, QN_MAX_PACK)));
        QN_TRY(qn_launch(space->exec, measure_axis, count, .spec = layout->spec,
                         .basis = fem_basis_of_order(layout->spec.order),
                         .unknown = space->lattice.unknown, .axis = axis,
                         .first = layout->elements.lo[axis], .geometry = action->geometry[axis]));
    }
    return qn_view_create(space->exec, &action->shares, "element shares", QN_DEVICE, CORNERS,
                          fem_space_stride(space));
}

qn_status fem_action_on_box(const fem_operator *op, qn_box elements, qn_const_f64_1d in) {
    const fem_node_space *space = op->space;
    if (qn_box_volume(elements) == 0) return QN_OK;
    const int64_t *first = space->layout.elements.lo;
    const hex8_action_args args = {.elements = fem_runs_of(space->exec, elements),
                                   .lattice = space->lattice,
                                   .first_element = {first[0], first[1], first[2]},
                                   .equation = op->equation,
                                   .basis = fem_basis_of_order(space->lattice.order),
                                   .action = op->action,
                                   .in = in};
    const qn_shape runs = fem_runs_shape(args.elements);
    return space->lattice.order == 1 ? qn_launch_with(space->exec, hex8_action, runs, args)
                                     : qn_launch_with(space->exec, hex27_action, runs, args);
}

qn_status fem_action_add_shares(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                                double *energy) {
    const fem_node_space *space = op->space;
    add_shares_args args = {.lattice = space->lattice, .in = in, .out = out};
    for (int corner = 0; corner < CORNERS; corner++)
        QN_TRY(qn_subview(&args.shares[corner], op->action.shares.ro, QN_INDEX(corner), QN_ALL));
    return qn_reduce_with(space->exec, add_shares, fem_box_shape(space->lattice.rows), energy,
                          QN_DEVICE, args);
}

#endif
