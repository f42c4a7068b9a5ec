/* The last run's mesh and results, in the order of their global ids. */
#include <quern/vtkhdf.h>

#include "runs/study.h"

/* The place in the element-to-node table of each of VTK's nodes. It lists the top edges before the
 * upright ones, the faces by axis, and the centre last. */
static const int8_t vtk_places[FEM_MAX_ELEMENT_NODES] = {0,  1,  2,  3,  4,  5,  6,  7,  8,
                                                         9,  10, 11, 16, 17, 18, 19, 12, 13,
                                                         14, 15, 23, 24, 25, 26, 21, 22, 20};

/* Host copies of the fixture's tables, and this rank's part of the file's arrays. */
typedef struct {
    qn_i32_2d node_grid, element_nodes;
    qn_f64_2d coordinates;
    qn_f64_1d field;

    qn_i64_1d point_ids, cell_ids;
    qn_f64_2d points;
    qn_i64_2d connectivity;
    qn_f64_1d values;
    qn_id_order *point_order, *cell_order;
} export_buffers;

static int64_t global_id(const export_buffers *out, qn_box nodes, int64_t node) {
    return qn_box_number(nodes, qn_at(out->node_grid, node, 0), qn_at(out->node_grid, node, 1),
                         qn_at(out->node_grid, node, 2));
}

static qn_status list_points(qn_app *app, const fem_run *run, export_buffers *out) {
    const fem_box_fixture *fixture = &run->system.fixture;
    const int64_t count = fixture->owned_nodes;
    const bool solved = run->settings.problem != FEM_PROBLEM_FIXTURE;
    const qn_f64_1d field = solved ? fem_solution_of(run) : run->field;
    QN_TRY(qn_view_mirror_copy(app->exec, &out->node_grid, fixture->node_grid, QN_HOST));
    QN_TRY(qn_view_mirror_copy(app->exec, &out->coordinates, fixture->coordinates, QN_HOST));
    QN_TRY(qn_view_mirror_copy(app->exec, &out->field, field, QN_HOST));
    QN_TRY(qn_view_create(app->exec, &out->point_ids, "point ids", QN_HOST, count));
    QN_TRY(qn_view_create(app->exec, &out->points, "points", QN_HOST, count, 3));
    QN_TRY(qn_view_create(app->exec, &out->values, "point values", QN_HOST, count));
    for (int64_t node = 0; node < count; node++) {
        const int64_t index =
            fem_lattice_index(&run->system.space.lattice, qn_at(out->node_grid, node, 0),
                              qn_at(out->node_grid, node, 1), qn_at(out->node_grid, node, 2));
        qn_at(out->values, node) = qn_at(out->field, solved ? index : node);
        qn_at(out->point_ids, node) = global_id(out, fem_mesh_nodes(&run->settings.mesh), node);
        for (int axis = 0; axis < 3; axis++)
            qn_at(out->points, node, axis) = qn_at(out->coordinates, node, axis);
    }
    return qn_id_order_create(app->comm, out->point_ids.data, count, &out->point_order);
}

static qn_status list_cells(qn_app *app, const fem_run *run, export_buffers *out) {
    const fem_mesh_layout *layout = &run->system.space.layout;
    const int64_t *elements = layout->spec.elements;
    const qn_box mine = fem_layout_owned_elements(layout);
    const qn_box whole = qn_box_of_size(elements[0], elements[1], elements[2]);
    const int64_t count = qn_box_volume(mine);
    const int corners = fem_element_node_count(layout->spec.order);
    QN_TRY(qn_view_mirror_copy(app->exec, &out->element_nodes, run->system.fixture.element_nodes,
                               QN_HOST));
    QN_TRY(qn_view_create(app->exec, &out->cell_ids, "cell ids", QN_HOST, count));
    QN_TRY(qn_view_create(app->exec, &out->connectivity, "connectivity", QN_HOST, count, corners));
    for (int64_t cell = 0; cell < count; cell++) {
        int64_t at[3];
        qn_box_cell(mine, cell, at);
        const int64_t element = qn_box_number(layout->elements, at[0], at[1], at[2]);
        qn_at(out->cell_ids, cell) = qn_box_number(whole, at[0], at[1], at[2]);
        for (int n = 0; n < corners; n++)
            qn_at(out->connectivity, cell, n) =
                global_id(out, fem_mesh_nodes(&layout->spec),
                          qn_at(out->element_nodes, element, vtk_places[n]));
    }
    return qn_id_order_create(app->comm, out->cell_ids.data, count, &out->cell_order);
}

static qn_status write_all(qn_app *app, const fem_run *run, export_buffers *out) {
    qn_file *file = app->fields;
    QN_TRY(list_points(app, run, out));
    QN_TRY(list_cells(app, run, out));
    const qn_vtk_mesh mesh = {.points = out->points.extent[0],
                              .point_order = out->point_order,
                              .coordinates = out->points.data,
                              .cell_type =
                                  run->settings.mesh.order == 1 ? QN_VTK_HEX8 : QN_VTK_HEX27,
                              .cells = out->cell_ids.extent[0],
                              .cell_order = out->cell_order,
                              .connectivity = out->connectivity.data};
    QN_TRY(qn_vtkhdf_write_mesh(file, &mesh));

    const bool solved = run->settings.problem != FEM_PROBLEM_FIXTURE;
    const char *path = solved ? QN_VTK_POINT_DATA "solution" : QN_VTK_POINT_DATA "global_id";
    QN_TRY(qn_file_write_rows(file, path, QN_F64, QN_DIMS(mesh.points), out->point_order,
                              out->values.data));
    if (run->steps == 0) return QN_OK;
    QN_TRY(qn_file_link(file, path, "/solution"));
    return qn_file_write(file, "/residuals", QN_F64, QN_DIMS(run->cg.iterations + 1),
                         run->cg.history.data);
}

qn_status fem_write_fields(qn_app *app, const fem_run *run) {
    export_buffers out = {0};
    const qn_status status = write_all(app, run, &out);
    qn_id_order_destroy(out.point_order);
    qn_id_order_destroy(out.cell_order);
    return status; /* the program ends next, and the views go with its executor */
}
