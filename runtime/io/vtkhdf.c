/* VTKHDF 2.0, without time steps. A failed write sticks to the file, so only the last is checked.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/vtkhdf.h>

#include "hdf5_file.h"
#include "id_buckets.h"

static const char TOP[] = "/VTKHDF";

static qn_status begin(qn_file *file, const char *group, const char *type) {
    qn_file_set(file, group, "Version", QN_I64, QN_DIMS(2), (int64_t[]){2, 0});
    return qn_file_set_ascii(file, group, "Type", &type, 0);
}

typedef struct {
    qn_file *file;
    const char *group;
    qn_vtk_cell_type type;
    int64_t nodes; /* of a cell */
    int64_t first; /* of the cells whose offsets and types this rank writes */
} cell_list;

typedef struct {
    char text[256];
} object_path;

static object_path path_in(const char *group, const char *name) {
    object_path path;
    (void)snprintf(path.text, sizeof path.text, "%.100s/%.100s", group, name);
    return path;
}

/* Zero if the type does not tell. */
static int64_t nodes_of(qn_vtk_cell_type type) {
    switch (type) {
    case QN_VTK_LINE: return 2;
    case QN_VTK_TRIANGLE: return 3;
    case QN_VTK_QUAD: return 4;
    case QN_VTK_HEX8: return 8;
    case QN_VTK_HEX27: return 27;
    default: return 0;
    }
}

/* For cells whose items have so many bytes for each node, after the id. */
static int64_t nodes_in(qn_vtk_cell_type type, const qn_items *cells, size_t each) {
    if (type != QN_VTK_LAGRANGE_HEX) return nodes_of(type);
    return (cells->item_bytes - (int64_t)sizeof(int64_t)) / (int64_t)each;
}

static qn_status fill_connectivity(void *context, int64_t first, int64_t count, const void *nodes) {
    const cell_list *list = context;
    return qn_file_fill(list->file, path_in(list->group, "Connectivity").text, QN_I64,
                        QN_DIMS(first * list->nodes), QN_DIMS(count * list->nodes), nodes);
}

static qn_status read_offsets(void *context, qn_span cells, void *values) {
    const cell_list *list = context;
    int64_t *offsets = values;
    for (int64_t c = cells.begin; c < cells.end; c++) *offsets++ = (list->first + c) * list->nodes;
    return QN_OK;
}

static qn_status read_types(void *context, qn_span cells, void *values) {
    const cell_list *list = context;
    memset(values, (int)list->type, (size_t)(cells.end - cells.begin));
    return QN_OK;
}

/* Writes all but the points' coordinates and the cells' nodes, for this rank's numbers of them. */
static qn_status describe_mesh(cell_list *list, int64_t points, int64_t cells) {
    qn_file *file = list->file;
    int64_t total;
    QN_TRY(begin(file, list->group, "UnstructuredGrid"));
    points = qn_comm_reduce_i64(file->comm, QN_OP_SUM, points);
    list->first = qn_comm_offset(file->comm, cells, &total);
    qn_file_write(file, path_in(list->group, "NumberOfPoints").text, QN_I64, QN_DIMS(1), &points);
    qn_file_write(file, path_in(list->group, "NumberOfCells").text, QN_I64, QN_DIMS(1), &total);
    qn_file_write(file, path_in(list->group, "NumberOfConnectivityIds").text, QN_I64, QN_DIMS(1),
                  &(int64_t){total * list->nodes});
    const bool last = qn_comm_rank(file->comm) == qn_comm_size(file->comm) - 1;
    qn_file_write_pieces(file, path_in(list->group, "Offsets").text, QN_I64, QN_DIMS(total + 1),
                         QN_DIMS(list->first), QN_DIMS(cells + last), read_offsets, list);
    qn_file_write_pieces(file, path_in(list->group, "Types").text, QN_U8, QN_DIMS(total),
                         QN_DIMS(list->first), QN_DIMS(cells), read_types, list);
    return qn_file_declare(file, path_in(list->group, "Connectivity").text, QN_I64,
                           QN_DIMS(total * list->nodes));
}

qn_status qn_vtkhdf_write_mesh(qn_file *file, const qn_vtk_mesh *mesh) {
    cell_list list = {
        .file = file, .group = TOP, .type = mesh->cell_type, .nodes = nodes_of(mesh->cell_type)};
    if (list.nodes == 0)
        return qn_file_agree(file, qn_fail(QN_BAD_INPUT,
                                           "cells of VTK's type %d must be written as items",
                                           (int)list.type));
    QN_TRY(describe_mesh(&list, mesh->points, mesh->cells));
    QN_TRY(qn_file_write_rows(file, "/VTKHDF/Points", QN_F64, QN_DIMS(mesh->points, 3),
                              mesh->point_order, mesh->coordinates));
    if (!mesh->cell_order)
        return fill_connectivity(&list, list.first, mesh->cells, mesh->connectivity);
    return qn_file_agree(file, qn_id_order_visit(mesh->cell_order, mesh->connectivity,
                                                 list.nodes * (int64_t)sizeof(int64_t),
                                                 fill_connectivity, &list));
}

static qn_status fill_from_cells(void *context, int64_t first, int64_t count, const void *cells) {
    const cell_list *list = context;
    const size_t each = (size_t)list->nodes * sizeof(int64_t);
    int64_t *nodes = malloc((size_t)count * each + 1);
    for (int64_t c = 0; nodes && c < count; c++)
        memcpy(nodes + c * list->nodes, (const int64_t *)cells + c * (list->nodes + 1) + 1, each);
    qn_status status = qn_agree_on_memory(list->file->comm, nodes != NULL);
    if (status == QN_OK) status = fill_connectivity(context, first, count, nodes);
    free(nodes);
    return status;
}

qn_status qn_vtkhdf_write_items(qn_file *file, const qn_items *points, qn_vtk_cell_type cell_type,
                                const qn_items *cells) {
    int64_t point_count = 0, cell_count = 0;
    cell_list list = {.file = file,
                      .group = TOP,
                      .type = cell_type,
                      .nodes = nodes_in(cell_type, cells, sizeof(int64_t))};
    QN_TRY(qn_file_reserve(file, 0));
    QN_TRY(qn_file_agree(file, qn_items_count(file->comm, points, &point_count)));
    QN_TRY(qn_file_agree(file, qn_items_count(file->comm, cells, &cell_count)));
    const int rank = qn_comm_rank(file->comm);
    const qn_span mine = qn_even_share(cell_count, rank, qn_comm_size(file->comm));
    QN_TRY(describe_mesh(&list, rank == 0 ? point_count : 0, mine.end - mine.begin));
    const qn_item_column coordinates = {"/VTKHDF/Points", QN_F64, 3, sizeof(int64_t), false};
    QN_TRY(qn_file_write_items(file, points, &coordinates, 1));
    return qn_file_agree(
        file, qn_items_visit(file->comm, cells, QN_PIECES_IN_SHARES, fill_from_cells, &list));
}

/* Writes the cells' own points, and their places as the connectivity. */
static qn_status fill_from_corners(void *context, int64_t first, int64_t count, const void *cells) {
    const cell_list *list = context;
    const size_t each = (size_t)list->nodes * 3 * sizeof(double);
    void *values = malloc((size_t)count * each + 1);
    qn_status status = qn_agree_on_memory(list->file->comm, values != NULL);
    if (status == QN_OK) {
        for (size_t c = 0; c < (size_t)count; c++)
            memcpy((char *)values + c * each,
                   (const char *)cells + c * (each + sizeof(int64_t)) + sizeof(int64_t), each);
        qn_file_fill(list->file, path_in(list->group, "Points").text, QN_F64,
                     QN_DIMS(first * list->nodes, 0), QN_DIMS(count * list->nodes, 3), values);
        for (int64_t n = 0; n < count * list->nodes; n++)
            ((int64_t *)values)[n] = first * list->nodes + n;
        status = fill_connectivity(context, first, count, values);
    }
    free(values);
    return status;
}

/* VTK finds a file's blocks by the order in which their links were made. */
static qn_status add_ordered_group(qn_file *file, const char *path) {
    QN_TRY(qn_file_reserve(file, QN_OBJECT_OVERHEAD));
    const hid_t ordered = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(ordered, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    const hid_t group = H5Gcreate2(file->id, path, H5P_DEFAULT, ordered, H5P_DEFAULT);
    const qn_status status = qn_hdf5_wrote(file, path, group);
    qn_hdf5_release(group);
    qn_hdf5_release(ordered);
    return qn_file_agree(file, status);
}

static qn_status add_block(qn_file *file, int index, const char *name, const char *group) {
    static const char assembly[] = "/VTKHDF/Assembly";
    if (index == 0) {
        QN_TRY(add_ordered_group(file, TOP));
        QN_TRY(begin(file, TOP, "MultiBlockDataSet"));
        QN_TRY(add_ordered_group(file, assembly));
    }
    QN_TRY(qn_file_set_i64(file, group, "Index", index));
    QN_TRY(qn_file_reserve(file, QN_OBJECT_OVERHEAD));
    const herr_t linked =
        H5Lcreate_soft(group, file->id, path_in(assembly, name).text, H5P_DEFAULT, H5P_DEFAULT);
    return qn_file_agree(file, qn_hdf5_wrote(file, group, linked));
}

qn_status qn_vtkhdf_write_block(qn_file *file, int index, const char *name,
                                qn_vtk_cell_type cell_type, const qn_items *cells) {
    const object_path group = path_in(TOP, name);
    cell_list list = {.file = file,
                      .group = group.text,
                      .type = cell_type,
                      .nodes = nodes_in(cell_type, cells, 3 * sizeof(double))};
    int64_t total = 0;
    QN_TRY(add_block(file, index, name, group.text));
    QN_TRY(qn_file_agree(file, qn_items_count(file->comm, cells, &total)));
    const qn_span share = qn_even_share(total, qn_comm_rank(file->comm), qn_comm_size(file->comm));
    const int64_t mine = share.end - share.begin;
    QN_TRY(describe_mesh(&list, mine * list.nodes, mine));
    QN_TRY(qn_file_declare(file, path_in(group.text, "Points").text, QN_F64,
                           QN_DIMS(total * list.nodes, 3)));
    return qn_file_agree(
        file, qn_items_visit(file->comm, cells, QN_PIECES_IN_SHARES, fill_from_corners, &list));
}

qn_status qn_vtkhdf_write_image(qn_file *file, const qn_vtk_image *image) {
    const int64_t extent[] = {0, image->cells[0], 0, image->cells[1], 0, image->cells[2]};
    const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    QN_TRY(begin(file, TOP, "ImageData"));
    qn_file_set(file, "/VTKHDF", "WholeExtent", QN_I64, QN_DIMS(6), extent);
    qn_file_set(file, "/VTKHDF", "Origin", QN_F64, QN_DIMS(3), image->origin);
    qn_file_set(file, "/VTKHDF", "Spacing", QN_F64, QN_DIMS(3), image->spacing);
    return qn_file_set(file, "/VTKHDF", "Direction", QN_F64, QN_DIMS(9), direction);
}

qn_status qn_vtkhdf_write_image_field(qn_file *file, const qn_vtk_image *image, const char *name,
                                      qn_type type, int components, qn_box mine,
                                      const void *values) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, QN_VTK_CELL_DATA "%s", name);
    const int rank = components == 1 ? 3 : 4;
    qn_dims whole = {rank, {[3] = components}}, start = {.rank = rank}, count = whole;
    for (int axis = 0; axis < 3; axis++) {
        whole.of[2 - axis] = image->cells[axis];
        start.of[2 - axis] = mine.lo[axis];
        count.of[2 - axis] = qn_box_length(mine, axis);
    }
    return qn_file_write_block(file, path, type, whole, start, count, values);
}
