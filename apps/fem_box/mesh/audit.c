#include "mesh/audit.h"

#include <stdlib.h>

#include <quern/kernel.h>

#include "mesh/element.h"
#include "mesh/numbering.h"

QN_KERNEL_INLINE double global_id(qn_box nodes, const qn_const_i32_2d *grid, int64_t node) {
    return (double)qn_box_number(nodes, qn_at(*grid, node, 0), qn_at(*grid, node, 1),
                                 qn_at(*grid, node, 2));
}

typedef struct {
    qn_box nodes;
    int64_t owned;
    qn_const_i32_2d node_grid;
    qn_f64_1d field;
} fill_global_ids_args;
QN_DECLARE_KERNEL(fill_global_ids);

QN_KERNEL(fill_global_ids, k, node) {
    qn_at(k->field, node) = node < k->owned ? global_id(k->nodes, &k->node_grid, node) : -1;
}

typedef struct {
    qn_box nodes;
    qn_const_i32_2d node_grid;
    qn_const_f64_1d field;
} count_wrong_ids_args;
QN_DECLARE_REDUCE(count_wrong_ids, qn_sum_i64);

QN_REDUCE_KERNEL(count_wrong_ids, k, node, wrong, qn_sum_i64) {
    *wrong += qn_at(k->field, node) != global_id(k->nodes, &k->node_grid, node);
}

typedef struct {
    int64_t owned, misplaced;
    double volume;
} element_tally;

QN_INLINE void element_tally_init(element_tally *tally) {
    tally->owned = tally->misplaced = 0;
    tally->volume = 0;
}
QN_INLINE void element_tally_join(element_tally *tally, const element_tally *other) {
    tally->owned += other->owned;
    tally->misplaced += other->misplaced;
    tally->volume += other->volume;
}

typedef struct {
    qn_box elements;
    int order;
    fem_numbering numbering;
    int64_t owned_nodes;
    qn_const_i32_2d node_grid, element_nodes;
    qn_const_f64_2d coordinates;
} tally_elements_args;
QN_DECLARE_REDUCE(tally_elements, element_tally);

/* The sides at either end of x are rectangles across that axis, so Simpson's rule is exact. */
QN_KERNEL_INLINE double element_volume(const tally_elements_args *k, int64_t element) {
    const int ends[2][2] = {{0, 7}, {1, FEM_FAR_CORNER}}; /* of a diagonal of each side */
    double x[2], width[2], height[2];
    for (int side = 0; side < 2; side++) {
        const int32_t low = qn_at(k->element_nodes, element, ends[side][0]);
        const int32_t high = qn_at(k->element_nodes, element, ends[side][1]);
        x[side] = qn_at(k->coordinates, side == 0 ? low : high, 0);
        width[side] = qn_at(k->coordinates, high, 1) - qn_at(k->coordinates, low, 1);
        height[side] = qn_at(k->coordinates, high, 2) - qn_at(k->coordinates, low, 2);
    }
    return fabs(x[1] - x[0]) / 6 *
           fabs(width[0] * height[0] + (width[0] + width[1]) * (height[0] + height[1]) +
                width[1] * height[1]);
}

QN_REDUCE_KERNEL_3D(tally_elements, k, z, y, x, tally, element_tally) {
    const int64_t element = fem_element_number(k->numbering, k->elements, x, y, z);
    const int64_t cell[3] = {x, y, z};
    for (int place = 0; place < fem_element_node_count(k->order); place++) {
        const int32_t node = qn_at(k->element_nodes, element, place);
        bool misplaced = false;
        for (int axis = 0; axis < 3; axis++)
            misplaced |= qn_at(k->node_grid, node, axis) !=
                         k->order * cell[axis] + fem_element_step(k->order, place, axis);
        tally->misplaced += misplaced;
    }
    if (qn_at(k->element_nodes, element, 0) >= k->owned_nodes) return;
    tally->owned++;
    tally->volume += element_volume(k, element);
}

#if QN_PASS_HOST

qn_status fem_audit_fill(qn_exec *exec, const fem_mesh_layout *layout,
                         const fem_box_fixture *fixture, qn_f64_1d field) {
    return qn_launch(exec, fill_global_ids, fixture->used_nodes,
                     .nodes = fem_mesh_nodes(&layout->spec), .owned = fixture->owned_nodes,
                     .node_grid = fixture->node_grid.ro, .field = field);
}

qn_status fem_audit_fixture(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                            const fem_box_fixture *fixture, qn_const_f64_1d field,
                            fem_fixture_faults *faults) {
    const fem_mesh_spec *spec = &layout->spec;
    int64_t wrong = 0;
    element_tally tally = {0};
    QN_TRY(qn_reduce(exec, count_wrong_ids, fixture->used_nodes, &wrong,
                     .nodes = fem_mesh_nodes(spec), .node_grid = fixture->node_grid.ro,
                     .field = field));
    QN_TRY(qn_reduce(exec, tally_elements, fem_box_shape(layout->elements), &tally,
                     .elements = layout->elements, .order = spec->order,
                     .numbering = spec->numbering, .owned_nodes = fixture->owned_nodes,
                     .node_grid = fixture->node_grid.ro, .element_nodes = fixture->element_nodes.ro,
                     .coordinates = fixture->coordinates.ro));

    const int64_t unaccounted =
        llabs(fixture->used_nodes - fixture->owned_nodes - qn_halo_received(fixture->halo));
    const int64_t owned = qn_comm_reduce_i64(comm, QN_OP_SUM, fixture->owned_nodes);
    faults->node_count = llabs(owned - qn_box_volume(fem_mesh_nodes(spec))) +
                         qn_comm_reduce_i64(comm, QN_OP_SUM, unaccounted);
    const int64_t counted = spec->decompose == FEM_DECOMPOSE_ELEM ? fixture->elements : tally.owned;
    faults->element_count = qn_comm_reduce_i64(comm, QN_OP_SUM, counted) -
                            spec->elements[0] * spec->elements[1] * spec->elements[2];
    faults->misplaced_nodes = qn_comm_reduce_i64(comm, QN_OP_SUM, tally.misplaced);
    faults->wrong_values = qn_comm_reduce_i64(comm, QN_OP_SUM, wrong);
    faults->volume = qn_comm_reduce_f64(comm, QN_OP_SUM, tally.volume) - 1;
    return QN_OK;
}

#endif
