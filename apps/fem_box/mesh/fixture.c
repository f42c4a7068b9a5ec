#include "mesh/fixture.h"

#include <stdlib.h>

#include <quern/kernel.h>

#include "mesh/numbering.h"
#include "mesh/points.h"

typedef struct {
    qn_box block, used;
    int64_t first_id;
    fem_numbering numbering; /* within the block */
    int order;
    qn_const_f64_2d planes[3]; /* the fem_node_plane of each place along the used box's edges */
    qn_i32_1d id_at;
    qn_i32_2d node_grid;
    qn_f64_2d coordinates;
} number_nodes_args;
QN_DECLARE_KERNEL(number_nodes);

QN_KERNEL_3D(number_nodes, k, z, y, x) {
    const int64_t id =
        k->first_id + fem_owned_node_number(k->numbering, k->order, k->block, x, y, z);
    const int64_t place[3] = {x, y, z};
    fem_node_plane planes[3];
    qn_at(k->id_at, qn_box_number(k->used, x, y, z)) = (int32_t)id;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        planes[axis].at = qn_at(k->planes[axis], place[axis] - k->used.lo[axis], 0);
        planes[axis].towards = qn_at(k->planes[axis], place[axis] - k->used.lo[axis], 1);
        qn_at(k->node_grid, id, axis) = (int32_t)place[axis];
        qn_at(k->coordinates, id, axis) = fem_planes_meet(planes, axis);
    }
}

typedef struct {
    fem_mesh_spec spec;
    int axis;
    int64_t first;
    qn_f64_2d planes;
} map_planes_args;
QN_DECLARE_KERNEL(map_planes);

QN_KERNEL(map_planes, k, i) {
    const fem_node_plane plane = fem_mesh_plane(&k->spec, k->axis, k->first + i);
    qn_at(k->planes, i, 0) = plane.at;
    qn_at(k->planes, i, 1) = plane.towards;
}

typedef struct {
    qn_box elements, used;
    int order;
    fem_numbering numbering;
    /* Of each place from the first, in the used box. */
    int32_t offset[(FEM_MAX_TENSOR_ORDER + 1) * (FEM_MAX_TENSOR_ORDER + 1) *
                   (FEM_MAX_TENSOR_ORDER + 1)];
    qn_const_i32_1d id_at;
    qn_i32_2d element_nodes;
} connect_elements_args;
QN_DECLARE_KERNEL(connect_elements);

QN_KERNEL_3D(connect_elements, k, z, y, x) {
    const int64_t element = fem_element_number(k->numbering, k->elements, x, y, z);
    const int64_t first = qn_box_number(k->used, k->order * x, k->order * y, k->order * z);
    for (int place = 0; place < k->element_nodes.extent[1]; place++)
        qn_at(k->element_nodes, element, place) = qn_at(k->id_at, first + k->offset[place]);
}

typedef struct {
    qn_box owned, used;
    qn_const_i32_1d id_at, lexicographic;
    qn_i32_1d ids;
} renumber_sent_args;
QN_DECLARE_KERNEL(renumber_sent);

QN_KERNEL(renumber_sent, k, s) {
    int64_t at[3];
    qn_box_cell(k->owned, qn_at(k->lexicographic, s), at);
    qn_at(k->ids, s) = qn_at(k->id_at, qn_box_number(k->used, at[0], at[1], at[2]));
}

typedef struct {
    qn_const_i32_1d cells;
    qn_const_i32_2d element_nodes;
    qn_i32_2d nodes;
} gather_workset_args;
QN_DECLARE_KERNEL(gather_workset);

QN_KERNEL(gather_workset, k, c) {
    const int32_t cell = qn_at(k->cells, c);
    if (cell < 0) return;
    for (int place = 0; place < k->nodes.extent[1]; place++)
        qn_at(k->nodes, c, place) = qn_at(k->element_nodes, cell, place);
}

#if QN_PASS_HOST

enum { TABLE = QN_DEVICE | QN_LAYOUT_NATIVE | QN_UNINITIALIZED };

static qn_status place_nodes(qn_exec *exec, const fem_mesh_layout *layout,
                             const fem_box_fixture *fixture, qn_f64_2d planes[3]) {
    number_nodes_args args = {.block = layout->owned,
                              .used = layout->used,
                              .numbering = layout->spec.numbering,
                              .order = layout->spec.order,
                              .id_at = fixture->id_at,
                              .node_grid = fixture->node_grid,
                              .coordinates = fixture->coordinates};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = qn_box_length(args.used, axis);
        QN_TRY(qn_view_create(exec, &planes[axis], "node planes", TABLE, count, 2));
        QN_TRY(qn_launch(exec, map_planes, count, .spec = layout->spec, .axis = axis,
                         .first = args.used.lo[axis], .planes = planes[axis]));
        args.planes[axis] = planes[axis].ro;
    }
    QN_TRY(qn_launch_with(exec, number_nodes, fem_box_shape(args.block), args));
    args.numbering = FEM_LEXICOGRAPHIC;
    qn_halo_part *received = NULL;
    int blocks = 0;
    qn_status status = fem_layout_overlaps(layout, FEM_OWNED, args.used, &received, &blocks);
    for (int b = 0; status == QN_OK && b < blocks; b++) {
        args.first_id += qn_box_volume(args.block);
        args.block = received[b].cells;
        status = qn_launch_with(exec, number_nodes, fem_box_shape(args.block), args);
    }
    free(received);
    return status;
}

static qn_status connect(qn_exec *exec, const fem_mesh_layout *layout,
                         const fem_box_fixture *fixture) {
    const int order = layout->spec.order;
    const qn_box used = layout->used;
    connect_elements_args args = {.elements = layout->elements,
                                  .used = used,
                                  .order = order,
                                  .numbering = layout->spec.numbering,
                                  .id_at = fixture->id_at.ro,
                                  .element_nodes = fixture->element_nodes};
    for (int place = 0; fixture->elements > 0 && place < fem_element_node_count(order); place++)
        args.offset[place] =
            (int32_t)qn_box_number(used, used.lo[0] + fem_element_step(order, place, 0),
                                   used.lo[1] + fem_element_step(order, place, 1),
                                   used.lo[2] + fem_element_step(order, place, 2));
    return qn_launch_with(exec, connect_elements, fem_box_shape(layout->elements), args);
}

/* `plain` is the plan for lexicographic ids. */
static qn_status renumber_halo(qn_exec *exec, const fem_mesh_layout *layout, qn_halo *plain,
                               fem_box_fixture *fixture) {
    QN_TRY(fem_layout_plan(layout, FEM_USED, NULL, plain));
    qn_halo_lists lists = *qn_halo_lists_of(plain);
    QN_TRY(qn_view_create(exec, &fixture->send_index, "sent ids", TABLE, qn_halo_sent(plain)));
    QN_TRY(qn_launch(exec, renumber_sent, qn_halo_sent(plain), .owned = layout->owned,
                     .used = layout->used, .id_at = fixture->id_at.ro,
                     .lexicographic = lists.send_index, .ids = fixture->send_index));
    lists.send_index = fixture->send_index.ro;
    return qn_halo_set(fixture->halo, &lists);
}

qn_status fem_fixture_create(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                             fem_box_fixture *fixture) {
    const int64_t nodes = qn_box_volume(layout->used);
    *fixture = (fem_box_fixture){.owned_nodes = qn_box_volume(layout->owned),
                                 .used_nodes = nodes,
                                 .elements = qn_box_volume(layout->elements)};
    QN_TRY(qn_halo_create(comm, exec, &fixture->halo));
    QN_TRY(qn_view_create(exec, &fixture->node_grid, "node grid", TABLE, nodes, 3));
    QN_TRY(qn_view_create(exec, &fixture->coordinates, "node coordinates", TABLE, nodes, 3));
    QN_TRY(qn_view_create(exec, &fixture->element_nodes, "element nodes", TABLE, fixture->elements,
                          fem_element_node_count(layout->spec.order)));

    qn_f64_2d planes[3] = {0};
    QN_TRY(qn_view_create(exec, &fixture->id_at, "local ids", TABLE, nodes));
    qn_status status = place_nodes(exec, layout, fixture, planes);
    for (int axis = 0; axis < 3; axis++) qn_view_free(exec, &planes[axis]);
    QN_TRY(status);
    QN_TRY(connect(exec, layout, fixture));
    if (layout->spec.numbering == FEM_LEXICOGRAPHIC) {
        qn_view_free(exec, &fixture->id_at);
        return fem_layout_plan(layout, FEM_USED, NULL, fixture->halo);
    }
    qn_halo *plain = NULL;
    QN_TRY(qn_halo_create(comm, exec, &plain));
    status = renumber_halo(exec, layout, plain, fixture);
    qn_halo_destroy(plain);
    return status;
}

void fem_fixture_drop_tables(qn_exec *exec, fem_box_fixture *fixture) {
    qn_view_free(exec, &fixture->node_grid);
    qn_view_free(exec, &fixture->coordinates);
    qn_view_free(exec, &fixture->element_nodes);
}

void fem_fixture_free(qn_exec *exec, fem_box_fixture *fixture) {
    fem_fixture_drop_tables(exec, fixture);
    qn_halo_destroy(fixture->halo);
    qn_view_free(exec, &fixture->id_at);
    qn_view_free(exec, &fixture->send_index);
    *fixture = (fem_box_fixture){0};
}

qn_status fem_fixture_gather(qn_exec *exec, const fem_box_fixture *fixture, qn_const_i32_1d cells,
                             qn_i32_2d nodes) {
    return qn_launch(exec, gather_workset, cells.extent[0], .cells = cells,
                     .element_nodes = fixture->element_nodes.ro, .nodes = nodes);
}

#endif
