/* The surface and its fields in HDF5 files. Each rank writes its share of the elements. */
#include <stdio.h>

#include <quern/vtkhdf.h>

#include "geometry/surface.h"

/* All that a file has of an element. */
typedef struct {
    int64_t id;
    double vertex[3][3], normal[3], area;
    int32_t type;
    uint32_t groups;
    uint8_t transparent;
} stored_element;

typedef struct {
    const sp_surface *surface;
    size_t bytes; /* of the start of a stored_element that an item is */
} element_source;

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const element_source *source = context;
    for (int64_t n = slots.begin; n < slots.end; n++) *ids++ = source->surface->share.begin + n + 1;
    return QN_OK;
}

static qn_status read_elements(void *context, const int32_t *slots, int64_t count, void *items) {
    const element_source *source = context;
    for (int64_t n = 0; n < count; n++) {
        const int64_t number = source->surface->share.begin + slots[n];
        const sp_element *element = &qn_at(source->surface->host.elements, number);
        stored_element stored = {.id = number + 1,
                                 .area = element->area,
                                 .type = element->type,
                                 .groups = element->groups,
                                 .transparent = element->transparent};
        memcpy(stored.vertex, element->vertex, sizeof stored.vertex);
        sp_copy(element->normal, stored.normal);
        memcpy((char *)items + (size_t)n * source->bytes, &stored, source->bytes);
    }
    return QN_OK;
}

static qn_items items_of(element_source *source) {
    return (qn_items){source->surface->set.count, (int64_t)source->bytes, source, read_ids,
                      read_elements};
}

#define COLUMN(path, type, width, member)                                                          \
    { path, type, width, offsetof(stored_element, member), false }

enum { STORED_VERTICES, STORED_TYPE, STORED_GROUPS, STORED_TRANSPARENT, STORED_COLUMNS };

typedef struct {
    char text[32];
} attribute_name;

static attribute_name group_attribute(int group) {
    attribute_name name;
    snprintf(name.text, sizeof name.text, "surface_group_%d", group);
    return name;
}

static void list_stored_columns(int dimension, qn_item_column columns[STORED_COLUMNS]) {
    const qn_item_column list[] = {COLUMN("/surface/vertices", QN_F64, 3 * dimension, vertex),
                                   COLUMN("/surface/type", QN_I32, 1, type),
                                   COLUMN("/surface/groups", QN_U32, 1, groups),
                                   COLUMN("/surface/transparent", QN_U8, 1, transparent)};
    memcpy(columns, list, sizeof list);
}

qn_status sp_surface_write_restart(const sp_surface *surface, qn_file *file) {
    for (int group = 1; group < surface->groups.count; group++)
        qn_file_set_text(file, "/restart", group_attribute(group).text,
                         surface->groups.name[group]);
    if (sp_surface_count(surface) == 0) return QN_OK;
    qn_item_column columns[STORED_COLUMNS];
    list_stored_columns(surface->host.dimension, columns);
    element_source source = {surface, sizeof(stored_element)};
    const qn_items items = items_of(&source);
    return qn_file_write_items(file, &items, columns, STORED_COLUMNS);
}

static qn_status read_stored_elements(const qn_file *file, sp_surface_draft *draft) {
    const int64_t count = draft->count, width = 3 * draft->dimension;
    qn_item_column columns[STORED_COLUMNS];
    list_stored_columns(draft->dimension, columns);
    qn_f64_2d vertices;
    qn_i64_2d numbers;
    QN_TRY(qn_view_create(draft->exec, &draft->elements, "elements", QN_HOST, count));
    QN_TRY(qn_view_create(draft->exec, &vertices, "vertices", QN_HOST, count, width));
    QN_TRY(
        qn_view_create(draft->exec, &numbers, "elements' numbers", QN_HOST, STORED_COLUMNS, count));
    QN_TRY(qn_file_read(file, columns[0].path, QN_F64, QN_DIMS(count, width), vertices.data));
    for (int c = STORED_TYPE; c < STORED_COLUMNS; c++)
        QN_TRY(qn_file_read(file, columns[c].path, QN_I64, QN_DIMS(count), &qn_at(numbers, c, 0)));
    for (int64_t n = 0; n < count; n++) {
        sp_element *element = &qn_at(draft->elements, n);
        *element = (sp_element){.type = (int32_t)qn_at(numbers, STORED_TYPE, n),
                                .groups = (uint32_t)qn_at(numbers, STORED_GROUPS, n),
                                .transparent = qn_at(numbers, STORED_TRANSPARENT, n)};
        for (int v = 0; v < 3; v++)
            for (int axis = 0; axis < draft->dimension; axis++)
                element->vertex[v][axis] =
                    qn_at(vertices, n, 3 * QN_MIN(v, draft->dimension - 1) + axis);
    }
    qn_view_free(draft->exec, &vertices);
    qn_view_free(draft->exec, &numbers);
    return QN_OK;
}

qn_status sp_surface_read_restart(sp_surface *surface, const qn_script_box *box,
                                  const qn_file *file) {
    for (qn_groups *groups = &surface->groups; groups->count < QN_GROUP_LIMIT; groups->count++) {
        const attribute_name name = group_attribute(groups->count);
        if (!qn_file_has_attribute(file, "/restart", name.text)) break;
        QN_TRY(qn_restart_get_name(file, "/restart", name.text, groups->name[groups->count],
                                   QN_NAME_LIMIT));
    }
    if (!qn_file_has(file, "/surface")) return QN_OK;
    qn_dims dims;
    QN_TRY(qn_file_dims(file, "/surface/type", &dims));
    if (dims.of[0] < 1 || dims.of[0] > SP_ELEMENT_LIMIT) return qn_fail_damaged(file, "surface");
    QN_TRY(qn_require_memory(surface->app, "the surface", 0,
                             2.0 * sizeof(sp_element) * (double)dims.of[0]));
    sp_surface_draft draft = {
        .exec = surface->app->exec, .dimension = box->dimension, .count = dims.of[0]};
    QN_TRY(read_stored_elements(file, &draft));
    const qn_status status = sp_surface_add(surface, box, &draft);
    qn_view_free(draft.exec, &draft.elements);
    return status;
}

qn_status sp_surface_write_field(const sp_surface *surface, qn_file *file, const char *path,
                                 qn_f64_2d field, bool for_vtk) {
    qn_exec *exec = surface->app->exec;
    const int64_t count = surface->set.count, columns = field.extent[1];
    qn_f64_2d host;
    QN_TRY(qn_view_create(exec, &host, "elements' values", QN_HOST, count, columns));
    QN_TRY(qn_view_copy(exec, host, field));
    const qn_status status = qn_file_write_rows(
        file, path, QN_F64, for_vtk && columns == 1 ? QN_DIMS(count) : QN_DIMS(count, columns),
        NULL, host.data);
    qn_view_free(exec, &host);
    return status;
}

qn_status sp_surface_read_field(const sp_surface *surface, const qn_file *file, const char *path,
                                qn_f64_2d field) {
    qn_exec *exec = surface->app->exec;
    const qn_dims mine = QN_DIMS(surface->set.count, field.extent[1]);
    qn_f64_2d host;
    QN_TRY(qn_view_create(exec, &host, "elements' values", QN_HOST, mine.of[0], mine.of[1]));
    QN_TRY(qn_comm_agree(
        surface->app->comm,
        qn_file_read_rows(file, path, QN_F64, surface->share.begin, mine, host.data)));
    QN_TRY(qn_view_copy(exec, field, host));
    qn_view_free(exec, &host);
    return QN_OK;
}

qn_status sp_surface_write_vtk(const sp_surface *surface, qn_file *file) {
    static const qn_item_column columns[] = {COLUMN(SP_SURFACE_FIELDS "id", QN_I64, 1, id),
                                             COLUMN(SP_SURFACE_FIELDS "type", QN_I32, 1, type),
                                             COLUMN(SP_SURFACE_FIELDS "area", QN_F64, 1, area),
                                             COLUMN(SP_SURFACE_FIELDS "normal", QN_F64, 3, normal)};
    const int dimension = surface->host.dimension;
    element_source corners = {surface, sizeof(int64_t) + (size_t)dimension * sizeof(double[3])};
    element_source whole = {surface, sizeof(stored_element)};
    const qn_items cells = items_of(&corners), items = items_of(&whole);
    QN_TRY(qn_vtkhdf_write_block(file, 1, "surface", dimension == 2 ? QN_VTK_LINE : QN_VTK_TRIANGLE,
                                 &cells));
    return qn_file_write_items(file, &items, columns, QN_COUNT_OF(columns));
}
