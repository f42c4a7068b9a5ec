#include "runs/bake_off_fields.h"

#include <quern/kernel.h>
#include <quern/random.h>

#include "basis/tensor_basis.h"
#include "mesh/points.h"
#include "physics/bake_off.h"

typedef struct {
    fem_mesh_spec spec;
    fem_node_lattice lattice;
    fem_trial_field field;
    qn_random_key key;
    int components;
    int64_t component_stride;
    qn_f64_1d vector;
} set_trial_field_args;
QN_DECLARE_KERNEL(set_trial_field);

QN_KERNEL_3D(set_trial_field, k, z, y, x) {
    const bool unknown = qn_box_contains(k->lattice.unknown, x, y, z);
    const uint64_t id = (uint64_t)qn_box_number(fem_mesh_nodes(&k->spec), x, y, z);
    double point[3], exact = k->field.exact && unknown;
    fem_mesh_point(&k->spec, x, y, z, point);
    for (int axis = 0; axis < 3 && exact != 0; axis++) exact *= fem_bake_off_wave(point[axis]).sin;
    for (int c = 0; c < k->components; c++) {
        const double *a = k->field.affine[c];
        double value = exact + a[0] * point[0] + a[1] * point[1] + a[2] * point[2] + a[3];
        if (k->field.seed != 0 && unknown)
            value += 2 * qn_uniform_of_u64(qn_random_block_at(k->key, id, (uint32_t)c).first) - 1;
        qn_at(k->vector, c * k->component_stride + fem_node_index(&k->lattice, x, y, z)) = value;
    }
}

typedef struct {
    fem_mesh_spec spec;
    fem_node_lattice lattice;
    double weight[FEM_MAX_NODES_1D]; /* Lobatto's */
    int64_t offset;                  /* of the component */
    qn_const_f64_1d load;
} lumped_square_args;
QN_DECLARE_REDUCE(lumped_square, qn_sum_f64);

/* Along each axis, a node's mass is its weight times the width of the elements that have it. */
QN_REDUCE_KERNEL_3D(lumped_square, k, z, y, x, sum, qn_sum_f64) {
    const int64_t node[3] = {x, y, z}, order = k->spec.order;
    const double share = fem_mesh_plane(&k->spec, 0, x).towards;
    double mass = 1;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const int64_t before = QN_MAX(node[axis] - 1, 0) / order;
        const int64_t after = QN_MIN(node[axis] / order + 1, k->spec.elements[axis]);
        const fem_node_plane low = fem_vertex_plane(&k->spec, axis, before),
                             high = fem_vertex_plane(&k->spec, axis, after);
        mass *= k->weight[node[axis] % order] *
                (high.at - low.at + (axis == 0 ? 0 : share * (high.towards - low.towards)));
    }
    const double load = qn_at(k->load, k->offset + fem_node_index(&k->lattice, x, y, z));
    *sum += load * load / mass;
}

#if QN_PASS_HOST

qn_status fem_set_field(const fem_node_space *space, fem_trial_field field, qn_f64_1d vector) {
    return qn_launch(space->exec, set_trial_field, fem_box_shape(space->lattice.used),
                     .spec = space->layout.spec, .lattice = space->lattice, .field = field,
                     .key = qn_random_key_for(field.seed, 0, 0), .components = space->components,
                     .component_stride = space->component_stride, .vector = vector);
}

qn_status fem_lumped_norm(const fem_node_space *space, qn_const_f64_1d load, double *norm) {
    const int order = space->lattice.order;
    const fem_tensor_basis nodes = fem_tensor_basis_of(order, FEM_LOBATTO, order + 1);
    lumped_square_args args = {.spec = space->layout.spec, .lattice = space->lattice, .load = load};
    memcpy(args.weight, nodes.weight, sizeof args.weight);
    *norm = 0;
    for (int c = 0; c < space->components; c++, args.offset += space->component_stride) {
        double square = 0;
        QN_TRY(qn_reduce_with(space->exec, lumped_square, fem_box_shape(space->lattice.owned),
                              &square, QN_HOST, args));
        qn_max_f64_add(norm, sqrt(qn_comm_reduce_f64(space->comm, QN_OP_SUM, square)));
    }
    return QN_OK;
}

#endif
