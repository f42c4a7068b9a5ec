/* The last run's mesh and results, in the order of their global ids. */
#include <stddef.h>

#include <quern/vtkhdf.h>

#include "runs/study.h"

/* The place in the element-to-node table of each of VTK's nodes. It lists the top edges before the
 * upright ones, the faces by axis, and the centre last. */
static const int8_t vtk_places[FEM_MAX_ELEMENT_NODES] = {0,  1,  2,  3,  4,  5,  6,  7,  8,
                                                         9,  10, 11, 16, 17, 18, 19, 12, 13,
                                                         14, 15, 23, 24, 25, 26, 21, 22, 20};

/* The fixture's tables on the host, from which the file's rows are made a piece at a time. */
typedef struct {
    const fem_run *run;
    bool solved;
    qn_i32_2d node_grid, element_nodes;
    qn_f64_2d coordinates;
    qn_f64_1d field;
    qn_box all_nodes, all_elements, owned_elements;
    int corners;
} tables;

typedef struct {
    int64_t id;
    double coordinates[3], value;
} point;

static int64_t point_id(const tables *t, int64_t node) {
    return qn_box_number(t->all_nodes, qn_at(t->node_grid, node, 0), qn_at(t->node_grid, node, 1),
                         qn_at(t->node_grid, node, 2));
}

static qn_status read_point_ids(void *context, qn_span nodes, int64_t *ids) {
    for (int64_t node = nodes.begin; node < nodes.end; node++) *ids++ = point_id(context, node);
    return QN_OK;
}

static qn_status read_points(void *context, const int32_t *nodes, int64_t count, void *items) {
    const tables *t = context;
    point *to = items;
    for (int64_t n = 0; n < count; n++, to++) {
        const int64_t node = nodes[n];
        const int64_t index =
            fem_lattice_index(&t->run->system.space.lattice, qn_at(t->node_grid, node, 0),
                              qn_at(t->node_grid, node, 1), qn_at(t->node_grid, node, 2));
        to->id = point_id(t, node);
        to->value = qn_at(t->field, t->solved ? index : node);
        for (int axis = 0; axis < 3; axis++)
            to->coordinates[axis] = qn_at(t->coordinates, node, axis);
    }
    return QN_OK;
}

/* An owned element's number in another box. */
static int64_t number_in(const tables *t, qn_box box, int64_t cell) {
    int64_t at[3];
    qn_box_cell(t->owned_elements, cell, at);
    return qn_box_number(box, at[0], at[1], at[2]);
}

static qn_status read_cell_ids(void *context, qn_span cells, int64_t *ids) {
    const tables *t = context;
    for (int64_t cell = cells.begin; cell < cells.end; cell++)
        *ids++ = number_in(t, t->all_elements, cell);
    return QN_OK;
}

static qn_status read_cells(void *context, const int32_t *cells, int64_t count, void *items) {
    const tables *t = context;
    int64_t *to = items;
    for (int64_t c = 0; c < count; c++) {
        const int64_t element = number_in(t, t->run->system.space.layout.elements, cells[c]);
        *to++ = number_in(t, t->all_elements, cells[c]);
        for (int n = 0; n < t->corners; n++)
            *to++ = point_id(t, qn_at(t->element_nodes, element, vtk_places[n]));
    }
    return QN_OK;
}

/* The program ends next, and the mirrors go with its executor. */
static qn_status find_tables(qn_exec *exec, const fem_run *run, tables *t) {
    const fem_box_fixture *fixture = &run->system.fixture;
    const fem_mesh_layout *layout = &run->system.space.layout;
    const int64_t *elements = layout->spec.elements;
    *t = (tables){.run = run,
                  .solved = run->settings.problem != FEM_PROBLEM_FIXTURE,
                  .all_nodes = fem_mesh_nodes(&layout->spec),
                  .all_elements = qn_box_of_size(elements[0], elements[1], elements[2]),
                  .owned_elements = fem_layout_owned_elements(layout),
                  .corners = fem_element_node_count(layout->spec.order)};
    const qn_f64_1d field = t->solved ? fem_solution_of(run) : run->field;
    QN_TRY(qn_view_mirror_copy(exec, &t->node_grid, fixture->node_grid, QN_HOST));
    QN_TRY(qn_view_mirror_copy(exec, &t->coordinates, fixture->coordinates, QN_HOST));
    QN_TRY(qn_view_mirror_copy(exec, &t->element_nodes, fixture->element_nodes, QN_HOST));
    return qn_view_mirror_copy(exec, &t->field, field, QN_HOST);
}

qn_status fem_write_fields(qn_app *app, const fem_run *run) {
    qn_file *file = app->fields;
    tables t;
    QN_TRY(find_tables(app->exec, run, &t));
    const qn_items points = {run->system.fixture.owned_nodes, sizeof(point), &t, read_point_ids,
                             read_points};
    const qn_items cells = {qn_box_volume(t.owned_elements),
                            (1 + t.corners) * (int64_t)sizeof(int64_t), &t, read_cell_ids,
                            read_cells};
    QN_TRY(qn_vtkhdf_write_items(
        file, &points, run->settings.mesh.order == 1 ? QN_VTK_HEX8 : QN_VTK_HEX27, &cells));

    const char *path = t.solved ? QN_VTK_POINT_DATA "solution" : QN_VTK_POINT_DATA "global_id";
    const qn_item_column values = {path, QN_F64, 1, offsetof(point, value), false};
    QN_TRY(qn_file_write_items(file, &points, &values, 1));
    if (run->steps == 0) return QN_OK;
    QN_TRY(qn_file_link(file, path, "/solution"));
    return qn_file_write(file, "/residuals", QN_F64, QN_DIMS(run->cg.iterations + 1),
                         run->cg.history.data);
}
