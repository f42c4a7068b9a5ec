/* VTKHDF 2.0, without time steps. A failed write sticks to the file, so only the last is checked.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/vtkhdf.h>

#include "hdf5_file.h"

static qn_status begin(qn_file *file, const char *type) {
    qn_file_set(file, "/VTKHDF", "Version", QN_I64, QN_DIMS(2), (int64_t[]){2, 0});
    return qn_file_set_ascii(file, "/VTKHDF", "Type", &type, 0);
}

/* `cells` is this rank's consecutive share. */
static qn_status write_cells(qn_file *file, qn_vtk_cell_type type, int64_t nodes, int64_t cells,
                             const int64_t *connectivity) {
    int64_t total;
    const int64_t first = qn_comm_offset(file->comm, cells, &total);
    const int64_t offset_count = cells + (qn_comm_rank(file->comm) == qn_comm_size(file->comm) - 1);
    int64_t *offsets = malloc((size_t)(cells + 1) * sizeof *offsets);
    uint8_t *types = malloc((size_t)cells + 1);
    qn_status status = QN_OK;
    if (offsets && types) {
        for (int64_t c = 0; c <= cells; c++) offsets[c] = (first + c) * nodes;
        memset(types, (int)type, (size_t)cells);
    } else {
        status = qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", file->path);
    }
    if (qn_file_agree(file, status) == QN_OK) {
        qn_file_write(file, "/VTKHDF/NumberOfCells", QN_I64, QN_DIMS(1), &total);
        qn_file_write(file, "/VTKHDF/NumberOfConnectivityIds", QN_I64, QN_DIMS(1),
                      &(int64_t){total * nodes});
        qn_file_write_rows(file, "/VTKHDF/Connectivity", QN_I64, QN_DIMS(cells * nodes), NULL,
                           connectivity);
        qn_file_write_rows(file, "/VTKHDF/Offsets", QN_I64, QN_DIMS(offset_count), NULL, offsets);
        qn_file_write_rows(file, "/VTKHDF/Types", QN_U8, QN_DIMS(cells), NULL, types);
    }
    free(offsets);
    free(types);
    return qn_file_status(file);
}

qn_status qn_vtkhdf_write_mesh(qn_file *file, const qn_vtk_mesh *mesh) {
    QN_TRY(begin(file, "UnstructuredGrid"));
    const int64_t points = qn_comm_reduce_i64(file->comm, QN_OP_SUM, mesh->points);
    qn_file_write(file, "/VTKHDF/NumberOfPoints", QN_I64, QN_DIMS(1), &points);
    QN_TRY(qn_file_write_rows(file, "/VTKHDF/Points", QN_F64, QN_DIMS(mesh->points, 3),
                              mesh->point_order, mesh->coordinates));

    const int64_t nodes = mesh->cell_type == QN_VTK_HEX8 ? 8 : 27;
    if (!mesh->cell_order)
        return write_cells(file, mesh->cell_type, nodes, mesh->cells, mesh->connectivity);
    const qn_span share = qn_id_order_share(mesh->cell_order);
    void *connectivity;
    qn_status status =
        qn_file_agree(file, qn_id_order_apply(mesh->cell_order, mesh->connectivity,
                                              nodes * (int64_t)sizeof(int64_t), &connectivity));
    if (status == QN_OK)
        status = write_cells(file, mesh->cell_type, nodes, share.end - share.begin, connectivity);
    free(connectivity);
    return status;
}

qn_status qn_vtkhdf_write_image(qn_file *file, const qn_vtk_image *image) {
    const int64_t extent[] = {0, image->cells[0], 0, image->cells[1], 0, image->cells[2]};
    const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    QN_TRY(begin(file, "ImageData"));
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
