#include "operators/tensor/restriction.h"

#include <quern/kernel.h>

#include "mesh/element.h"

typedef struct {
    fem_restriction made;
    qn_box unknown;
    qn_const_i32_2d element_nodes, node_grid;
    qn_i32_1d sharer_count;
    qn_i32_2d sharers; /* (node, arrival): its elements, in no fixed order */
} sharer_lists;

typedef sharer_lists list_sharers_args, take_turns_args, lay_slices_args;
QN_DECLARE_KERNEL(list_sharers);
QN_DECLARE_KERNEL(take_turns);

QN_KERNEL_2D(list_sharers, k, element, place) {
    const int32_t node = qn_at(k->element_nodes, element, place);
    const int32_t arrival = qn_atomic_add(&qn_at(k->sharer_count, node), 1);
    qn_at(k->sharers, node, arrival) = (int32_t)element;
}

QN_KERNEL_2D(take_turns, k, element, place) {
    const int32_t node = qn_at(k->element_nodes, element, place);
    uint32_t turn = 0;
    for (int s = 0; s < qn_at(k->sharer_count, node); s++)
        turn += qn_at(k->sharers, node, s) < element;
    const uint32_t fixed =
        !qn_box_contains(k->unknown, qn_at(k->node_grid, node, 0), qn_at(k->node_grid, node, 1),
                         qn_at(k->node_grid, node, 2));
    qn_at(k->made.entries, element, place) = (uint32_t)node | turn << FEM_NODE_BITS | fixed << 31;
}

typedef struct {
    int32_t rows, slices;
} slice_tally;

QN_INLINE void slice_tally_init(slice_tally *tally) {
    tally->rows = tally->slices = 0;
}
QN_INLINE void slice_tally_join(slice_tally *tally, const slice_tally *other) {
    tally->rows += other->rows;
    tally->slices += other->slices;
}

QN_DECLARE_SCAN(lay_slices, slice_tally);

QN_SCAN_KERNEL(lay_slices, k, slice, before, final, slice_tally) {
    const int64_t end = QN_MIN((slice + 1) * FEM_SLICE, k->sharer_count.extent[0]);
    int32_t most = 0;
    for (int64_t node = slice * FEM_SLICE; node < end; node++)
        most = QN_MAX(most, qn_at(k->sharer_count, node));
    const int32_t rows = most > 1 ? most : 0;
    if (final) qn_at(k->made.slices, slice) = 16 * before->rows + rows;
    if (final && rows > 0) qn_at(k->made.shared_slices, before->slices) = (int32_t)slice;
    before->rows += rows;
    before->slices += rows > 0;
}

typedef struct {
    int order;
    qn_i16_1d lexicographic;
} number_places_args;
QN_DECLARE_KERNEL(number_places);

QN_KERNEL(number_places, k, place) {
    qn_at(k->lexicographic, place) = (int16_t)fem_element_lexicographic(k->order, (int)place);
}

typedef struct {
    fem_restriction of;
    qn_f64_1d out;
} add_slots_args;
QN_DECLARE_KERNEL(add_slots);

QN_KERNEL_3D(add_slots, k, component, listed, thread) {
    fem_add_slice(&k->of, k->out, component, listed, thread);
}

#if QN_PASS_HOST

QN_STATIC_ASSERT(FEM_NUMBERED_UNIT % FEM_SLICE == 0, "the last slice must fit in a vector");

enum { UNSET = QN_DEVICE | QN_UNINITIALIZED };

static qn_status fill_tables(const fem_node_space *space, sharer_lists *lists,
                             fem_restriction *made) {
    qn_exec *exec = space->exec;
    const int64_t nodes = space->fixture->used_nodes, slices = qn_ceil_div(nodes, FEM_SLICE);
    const int places = fem_element_node_count(space->lattice.order);
    const qn_shape table = qn_range_2d(made->elements, places);
    QN_TRY(qn_view_create(exec, &made->entries, "element entries", UNSET, made->elements, places));
    QN_TRY(qn_view_create(exec, &made->lexicographic, "element places", UNSET, places));
    QN_TRY(qn_view_create(exec, &made->slices, "node slices", UNSET, slices));
    QN_TRY(qn_view_create(exec, &made->shared_slices, "shared slices", QN_DEVICE, slices));
    QN_TRY(qn_view_create(exec, &lists->sharer_count, "sharer counts", QN_DEVICE, nodes));
    QN_TRY(qn_view_create(exec, &lists->sharers, "sharers", UNSET, nodes, FEM_MOST_SHARERS));
    lists->made = *made;

    slice_tally total = {0};
    QN_TRY(qn_launch(exec, number_places, places, .order = space->lattice.order,
                     .lexicographic = made->lexicographic));
    QN_TRY(qn_launch_with(exec, list_sharers, table, *lists));
    QN_TRY(qn_launch_with(exec, take_turns, table, *lists));
    QN_TRY(qn_reduce_with(exec, lay_slices, slices, &total, QN_HOST, *lists));
    QN_TRY(qn_view_resize(exec, &made->shared_slices, total.slices));
    qn_view_free(exec, &lists->sharers);
    return qn_view_create(exec, &made->slots, "element shares", QN_DEVICE, space->components,
                          (int64_t)total.rows * FEM_SLICE);
}

qn_status fem_restriction_create(const fem_node_space *space, fem_restriction *restriction) {
    const fem_box_fixture *fixture = space->fixture;
    *restriction = (fem_restriction){.elements = fixture->elements,
                                     .owned_nodes = fixture->owned_nodes,
                                     .component_stride = space->component_stride};
    sharer_lists lists = {.unknown = space->lattice.unknown,
                          .element_nodes = fixture->element_nodes.ro,
                          .node_grid = fixture->node_grid.ro};
    const qn_status status = fill_tables(space, &lists, restriction);
    qn_view_free(space->exec, &lists.sharer_count);
    qn_view_free(space->exec, &lists.sharers);
    return status;
}

void fem_restriction_free(qn_exec *exec, fem_restriction *restriction) {
    qn_view_free(exec, &restriction->entries);
    qn_view_free(exec, &restriction->lexicographic);
    qn_view_free(exec, &restriction->slices);
    qn_view_free(exec, &restriction->shared_slices);
    qn_view_free(exec, &restriction->slots);
}

qn_status fem_restriction_add_shares(qn_exec *exec, const fem_restriction *restriction,
                                     qn_f64_1d out) {
    const qn_shape shape =
        qn_range_3d(restriction->slots.extent[0], restriction->shared_slices.extent[0],
                    qn_exec_backend(exec) == QN_BACKEND_CUDA ? FEM_GPU_SLICE_THREADS : 1);
    return qn_launch(exec, add_slots, shape, .of = *restriction, .out = out);
}

#endif
