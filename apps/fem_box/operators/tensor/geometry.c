/* The elements' maps from the reference cube, and the factors that are stored at their points. */
#include <quern/kernel.h>

#include "mesh/points.h"
#include "operators/tensor/factors.h"

typedef struct {
    int32_t place_of[FEM_MAX_ELEMENT_NODES]; /* in the table, of each node of the map */
    qn_const_i32_2d element_nodes;
    qn_const_f64_2d coordinates;
    qn_f64_3d nodes;
} gather_map_nodes_args;
QN_DECLARE_KERNEL(gather_map_nodes);

QN_KERNEL_3D(gather_map_nodes, k, batch, a, lane) {
    const int64_t element =
        QN_MIN(batch * k->nodes.extent[2] + lane, k->element_nodes.extent[0] - 1);
    const int32_t node = qn_at(k->element_nodes, element, k->place_of[a]);
    FEM_EACH_AXIS(d) qn_at(k->nodes, batch, 3 * a + d, lane) = qn_at(k->coordinates, node, d);
}

typedef struct {
    fem_tensor_data data;
    double value[FEM_MAX_POINTS_1D][FEM_MAX_LINE_NODES],
        slope[FEM_MAX_POINTS_1D][FEM_MAX_LINE_NODES];
    qn_const_f64_1d state;
} store_factors_args;
QN_DECLARE_KERNEL(store_factors);

/* Offsets from the first node keep the slopes accurate in small elements. */
QN_KERNEL_INLINE fem_point_metric map_point(int degree, const store_factors_args *k,
                                            fem_element_point point, qn_pack position[3]) {
    const double *nodes = fem_map_nodes(&k->data.geometry, point.element);
    const int64_t step = k->data.geometry.batch;
    qn_pack tangent[3][3];
    FEM_EACH_AXIS(d) {
        position[d] = qn_pack_load(nodes + d * step);
        FEM_EACH_AXIS(axis) tangent[axis][d] = qn_pack_of(0);
    }
    QN_UNROLL(7)
    for (int a = 1; a < fem_element_node_count(degree); a++) {
        double value[3], slope[3];
        FEM_EACH_AXIS(axis) {
            value[axis] = k->value[point.at[axis]][fem_lexicographic_step(degree, a, axis)];
            slope[axis] = k->slope[point.at[axis]][fem_lexicographic_step(degree, a, axis)];
        }
        FEM_EACH_AXIS(d) {
            const qn_pack offset =
                qn_pack_load(nodes + (3 * a + d) * step) - qn_pack_load(nodes + d * step);
            position[d] += value[0] * value[1] * value[2] * offset;
            FEM_EACH_AXIS(axis) {
                tangent[axis][d] +=
                    slope[axis] * value[(axis + 1) % 3] * value[(axis + 2) % 3] * offset;
            }
        }
    }
    return fem_metric_of(tangent);
}

QN_KERNEL_INLINE qn_pack state_at(const store_factors_args *k, fem_element_point point) {
    const fem_restriction *restriction = &k->data.restriction;
    qn_pack u = qn_pack_of(0);
    for (int place = 0; k->state.extent[0] > 0 && place < restriction->entries.extent[1]; place++) {
        const int a = qn_at(restriction->lexicographic, place);
        double shape = 1;
        FEM_EACH_AXIS(axis) {
            shape *= k->data.basis->value
                         .of[point.at[axis]][fem_lexicographic_step(k->data.order, a, axis)];
        }
        for (int lane = 0; lane < QN_PACK; lane++) {
            const int64_t element = QN_MIN(point.element + lane, restriction->elements - 1);
            qn_pack_lane(u, lane) +=
                shape *
                qn_at(k->state, fem_entry_node(qn_at(restriction->entries, element, place)));
        }
    }
    return u;
}

QN_KERNEL_2D(store_factors, k, pack, number) {
    const fem_tensor_data *data = &k->data;
    const fem_integral integral = data->method.integral;
    const fem_element_point point =
        fem_point_numbered(pack * QN_PACK, data->basis->points, (int)number);
    qn_pack position[3], factors[FEM_DIFFUSION_FACTORS];
    const fem_point_metric metric = data->geometry.degree == 1 ? map_point(1, k, point, position)
                                                               : map_point(2, k, point, position);
    const qn_pack weight = fem_point_weight(data->basis, point);
    double *stored = fem_stored_factors(data, point);
    if (FEM_HAS_DIFFUSION(integral)) {
        const qn_pack conductivity =
            fem_conductivity(data->method.kind, position[0], position[1], position[2]);
        fem_diffusion_factors(&metric, weight * conductivity, factors);
        QN_UNROLL(6)
        for (int f = 0; f < FEM_DIFFUSION_FACTORS; f++, stored += data->geometry.factor_step)
            qn_pack_store(stored, factors[f]);
    }
    if (integral == FEM_MASS) qn_pack_store(stored, fem_mass_factor(&metric, weight));
    if (integral == FEM_LEAN_REACTION)
        qn_pack_store(stored, fem_mass_factor(&metric, 2.0 * state_at(k, point) * weight));
}

#if QN_PASS_HOST

qn_status fem_geometry_create(fem_tensor_operator *tensor, int batch) {
    const fem_node_space *space = tensor->space;
    const fem_box_fixture *fixture = space->fixture;
    const fem_tensor_method method = tensor->data.method;
    const int64_t plane = (int64_t)tensor->basis.points * tensor->basis.points;
    const int64_t factors = FEM_FACTORS(method.integral);
    const int64_t batches = qn_ceil_div(fixture->elements, batch);
    const int degree = fem_mesh_has_bubble(&space->layout.spec) ? tensor->data.order : 1;
    const int nodes = fem_element_node_count(degree), flags = QN_DEVICE | QN_UNINITIALIZED;

    /* A GPU's threads take the points of a plane, and the CPU's lanes take the elements. */
    const bool on_gpu = qn_exec_backend(space->exec) == QN_BACKEND_CUDA;
    fem_element_geometry *geometry = &tensor->data.geometry;
    *geometry = (fem_element_geometry){.batch = batch,
                                       .degree = degree,
                                       .element_step = on_gpu ? plane : 1,
                                       .point_step = on_gpu ? 1 : factors * batch,
                                       .plane_step = factors * plane * batch,
                                       .factor_step = on_gpu ? plane * batch : batch};
    QN_TRY(qn_view_create(space->exec, &geometry->nodes, "element maps", flags, batches,
                          3 * (int64_t)nodes, batch));
    if (!method.recomputed)
        QN_TRY(qn_view_create(
            space->exec, &geometry->factors, "geometric factors", flags, batches,
            qn_round_up(tensor->basis.points * geometry->plane_step, FEM_BATCH_UNIT)));

    gather_map_nodes_args args = {.element_nodes = fixture->element_nodes.ro,
                                  .coordinates = fixture->coordinates.ro,
                                  .nodes = geometry->nodes};
    for (int place = 0; place < nodes; place++)
        args.place_of[fem_element_lexicographic(degree, place)] = place;
    return qn_launch_with(space->exec, gather_map_nodes, qn_range_3d(batches, nodes, batch), args);
}

qn_status fem_tensor_linearise(const fem_tensor_operator *tensor, qn_const_f64_1d state) {
    const fem_element_geometry *geometry = &tensor->data.geometry;
    if (tensor->data.method.recomputed) return QN_OK;
    const int points = tensor->basis.points;
    const fem_tensor_basis map =
        fem_tensor_basis_of(geometry->degree, fem_rule_of(tensor->data.method.integral), points);
    store_factors_args args = {.data = tensor->data, .state = state};
    for (int q = 0; q < points; q++) {
        for (int a = 0; a <= geometry->degree; a++) {
            args.value[q][a] = map.value.of[q][a];
            args.slope[q][a] = map.slope.of[q][a];
        }
    }
    qn_exec *exec = tensor->space->exec;
    const int64_t packs = geometry->nodes.extent[0] * geometry->batch / fem_pack_width(exec);
    return qn_launch_with(exec, store_factors,
                          qn_range_2d(packs, (int64_t)points * points * points), args);
}

#endif
