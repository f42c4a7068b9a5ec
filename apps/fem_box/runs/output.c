/* The last run's mesh and results, in the order of their global ids. The fixture's result is its
 * tables, so its file is made from them. A solve may have freed those, and its mesh is worked out
 * again. The program ends next, and the host's mirrors go with its executor. */
#include <stddef.h>
#include <string.h>

#include <quern/vtkhdf.h>

#include "mesh/numbering.h"
#include "runs/resample.h"
#include "runs/study.h"

enum {
    MOST_COMPONENTS = 3,
    MOST_CELL_NODES =
        (FEM_MAX_TENSOR_ORDER + 1) * (FEM_MAX_TENSOR_ORDER + 1) * (FEM_MAX_TENSOR_ORDER + 1)
};

/* What the file's rows are made from, a piece at a time. Its views are in host memory. */
typedef struct {
    const fem_node_space *space;
    qn_box all_nodes, all_elements, owned_elements;
    int cell_nodes, components;
    int places[MOST_CELL_NODES];      /* of VTK's nodes, in the element-to-node table */
    int64_t offsets[MOST_CELL_NODES]; /* of their global ids from the first one's */
    qn_f64_1d field;

    bool solved;
    fem_node_lattice lattice;           /* of a solve */
    qn_i32_2d node_grid, element_nodes; /* of the fixture */
    qn_f64_2d coordinates;
} source;

/* An item ends after its last component. */
typedef struct {
    int64_t id;
    double coordinates[3], value[MOST_COMPONENTS];
} point;

static size_t point_bytes(const source *s) {
    return offsetof(point, value) + (size_t)s->components * sizeof(double);
}

/* Whether a place in the table is inside a vertex, edge, face or interior, as hex27 numbers them.
 */
static bool lies_in(int order, int place, int entity) {
    for (int axis = 0; axis < 3; axis++) {
        const int step = fem_element_step(order, place, axis);
        if ((step > 0) + (step == order) != fem_element_step(2, entity, axis)) return false;
    }
    return true;
}

/* VTK lists the top edges before the upright ones, the faces by axis, and the interior last. Within
 * each, the nodes are in the table's order. */
static void list_cell_nodes(source *s, int order) {
    static const int8_t entities[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 16, 17,
                                      18, 19, 12, 13, 14, 15, 23, 24, 25, 26, 21, 22, 20};
    for (int e = 0; e < QN_COUNT_OF(entities); e++) {
        for (int place = 0; place < fem_element_node_count(order); place++) {
            if (!lies_in(order, place, entities[e])) continue;
            s->places[s->cell_nodes] = place;
            s->offsets[s->cell_nodes++] =
                qn_box_number(s->all_nodes, fem_element_step(order, place, 0),
                              fem_element_step(order, place, 1), fem_element_step(order, place, 2));
        }
    }
}

/* A node's slot is its local id in the fixture, and its number in the owned box in a solve. */
static int64_t locate_node(const source *s, int64_t slot, int64_t at[3]) {
    if (s->solved) qn_box_cell(s->lattice.owned, slot, at);
    for (int axis = 0; !s->solved && axis < 3; axis++) at[axis] = qn_at(s->node_grid, slot, axis);
    return qn_box_number(s->all_nodes, at[0], at[1], at[2]);
}

static int64_t locate_cell(const source *s, int64_t slot, int64_t at[3]) {
    qn_box_cell(s->owned_elements, slot, at);
    return qn_box_number(s->all_elements, at[0], at[1], at[2]);
}

static qn_status read_point_ids(void *context, qn_span nodes, int64_t *ids) {
    int64_t at[3];
    for (int64_t node = nodes.begin; node < nodes.end; node++)
        *ids++ = locate_node(context, node, at);
    return QN_OK;
}

static qn_status read_cell_ids(void *context, qn_span cells, int64_t *ids) {
    int64_t at[3];
    for (int64_t cell = cells.begin; cell < cells.end; cell++)
        *ids++ = locate_cell(context, cell, at);
    return QN_OK;
}

static point point_of(const source *s, int64_t node) {
    int64_t at[3];
    point one = {.id = locate_node(s, node, at)};
    if (s->solved) {
        const int64_t index = fem_node_index(&s->lattice, at[0], at[1], at[2]);
        fem_even_point(&s->space->layout.spec, at, one.coordinates);
        for (int c = 0; c < s->components; c++)
            one.value[c] = qn_at(s->field, index + c * s->space->component_stride);
    } else {
        for (int axis = 0; axis < 3; axis++)
            one.coordinates[axis] = qn_at(s->coordinates, node, axis);
        one.value[0] = qn_at(s->field, node);
    }
    return one;
}

static qn_status read_points(void *context, const int32_t *nodes, int64_t count, void *items) {
    const size_t each = point_bytes(context);
    for (int64_t n = 0; n < count; n++) {
        const point one = point_of(context, nodes[n]);
        memcpy((char *)items + (size_t)n * each, &one, each);
    }
    return QN_OK;
}

static qn_status read_cells(void *context, const int32_t *cells, int64_t count, void *items) {
    const source *s = context;
    const fem_mesh_layout *layout = &s->space->layout;
    const int64_t order = layout->spec.order;
    int64_t *to = items, at[3];
    for (int64_t c = 0; c < count; c++) {
        *to++ = locate_cell(s, cells[c], at);
        const int64_t first = order * qn_box_number(s->all_nodes, at[0], at[1], at[2]);
        const int64_t row =
            fem_element_number(layout->spec.numbering, layout->elements, at[0], at[1], at[2]);
        for (int n = 0; n < s->cell_nodes; n++)
            *to++ = s->solved ? first + s->offsets[n]
                              : locate_node(s, qn_at(s->element_nodes, row, s->places[n]), at);
    }
    return QN_OK;
}

static qn_items points_of(source *s) {
    return (qn_items){qn_box_volume(s->space->layout.owned), (int64_t)point_bytes(s), s,
                      read_point_ids, read_points};
}

static qn_status write_mesh(qn_file *file, source *s) {
    const int order = s->space->layout.spec.order;
    const qn_vtk_cell_type type = order == 1   ? QN_VTK_HEX8
                                  : order == 2 ? QN_VTK_HEX27
                                               : QN_VTK_LAGRANGE_HEX;
    list_cell_nodes(s, order);
    const qn_items points = points_of(s);
    const qn_items cells = {qn_box_volume(s->owned_elements),
                            (1 + s->cell_nodes) * (int64_t)sizeof(int64_t), s, read_cell_ids,
                            read_cells};
    return qn_vtkhdf_write_items(file, &points, type, &cells);
}

static qn_status write_field(qn_file *file, source *s, const char *path) {
    const qn_items points = points_of(s);
    const qn_item_column values = {path, QN_F64, s->components, offsetof(point, value), false};
    return qn_file_write_items(file, &points, &values, 1);
}

static qn_status write_fixture(qn_app *app, const fem_run *run, source *s) {
    const fem_box_fixture *fixture = &run->system.fixture;
    QN_TRY(qn_view_mirror_copy(app->exec, &s->node_grid, fixture->node_grid, QN_HOST));
    QN_TRY(qn_view_mirror_copy(app->exec, &s->coordinates, fixture->coordinates, QN_HOST));
    QN_TRY(qn_view_mirror_copy(app->exec, &s->element_nodes, fixture->element_nodes, QN_HOST));
    QN_TRY(qn_view_mirror_copy(app->exec, &s->field, run->field, QN_HOST));
    QN_TRY(write_mesh(app->fields, s));
    return write_field(app->fields, s, QN_VTK_POINT_DATA "global_id");
}

/* On a CPU the mirror is the solution itself, which is then resampled in place. */
static qn_status write_solve(qn_app *app, const fem_run *run, source *s) {
    static const char nodal[] = "/solution", drawn[] = QN_VTK_POINT_DATA "solution";
    const fem_node_space *space = s->space;
    const bool even = fem_nodes_are_even(space->lattice.order), has_run = run->steps > 0;
    qn_file *file = app->fields;
    qn_i32_1d ids = {0};
    if (space->fixture)
        QN_TRY(qn_view_mirror_copy(app->exec, &ids, space->fixture->id_at, QN_HOST));
    s->solved = true;
    s->components = space->components;
    s->lattice = space->lattice;
    s->lattice.ids = ids.ro;
    if (!even) QN_TRY(fem_space_share(space, fem_solution_of(run)));
    QN_TRY(qn_view_mirror_copy(app->exec, &s->field, fem_solution_of(run), QN_HOST));

    QN_TRY(write_mesh(file, s));
    if (has_run && !even) {
        QN_TRY(write_field(file, s, nodal));
        for (int c = 0; c < s->components; c++)
            fem_resample_evenly(&s->lattice, fem_space_component(space, s->field, c));
    }
    QN_TRY(write_field(file, s, drawn));
    if (!has_run) return QN_OK;
    if (even) QN_TRY(qn_file_link(file, drawn, nodal));
    return qn_file_write(file, "/residuals", QN_F64, QN_DIMS(run->cg.iterations + 1),
                         run->cg.history.data);
}

qn_status fem_write_fields(qn_app *app, const fem_run *run) {
    const fem_mesh_layout *layout = &run->system.space.layout;
    const int64_t *elements = layout->spec.elements;
    source s = {.space = &run->system.space,
                .all_nodes = fem_mesh_nodes(&layout->spec),
                .all_elements = qn_box_of_size(elements[0], elements[1], elements[2]),
                .owned_elements = fem_layout_owned_elements(layout),
                .components = 1};
    return run->settings.problem == FEM_PROBLEM_FIXTURE ? write_fixture(app, run, &s)
                                                        : write_solve(app, run, &s);
}
