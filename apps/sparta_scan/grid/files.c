/* The grid and its fields in HDF5 files, whose layout does not depend on the rank count. */
#include <stdio.h>

#include <quern/vtkhdf.h>

#include "grid/domain.h"

/* The extents of a field in a file, and the place and extents of this rank's part. */
typedef struct {
    qn_dims whole, start, count;
} field_block;

static field_block block_of(const sp_cell_grid *grid, int64_t columns) {
    return (field_block){QN_DIMS(grid->cells[2], grid->cells[1], grid->cells[0], columns),
                         QN_DIMS(grid->first[2], grid->first[1], grid->first[0], 0),
                         QN_DIMS(grid->span[2], grid->span[1], grid->span[0], columns)};
}

typedef struct {
    qn_exec *exec;
    sp_cell_field field;
} field_source;

static qn_status read_cells(void *context, qn_span elements, void *values) {
    const field_source *source = context;
    const int64_t columns = source->field.extent[1];
    const qn_span cells = {elements.begin / columns, elements.end / columns};
    qn_f64_2d part, host;
    QN_TRY(qn_subview(&part, source->field, QN_RANGE(cells.begin, cells.end), QN_ALL));
    QN_TRY(qn_view_wrap(source->exec, &host, "cell values", QN_HOST, (double *)values,
                        cells.end - cells.begin, columns));
    return qn_view_copy(source->exec, host, part);
}

static qn_status write_block(const sp_grid_domain *domain, qn_file *file, const char *path,
                             field_block block, sp_cell_field field) {
    return qn_file_write_pieces(file, path, QN_F64, block.whole, block.start, block.count,
                                read_cells, &(field_source){domain->app->exec, field});
}

qn_status sp_field_write(const sp_grid_domain *domain, qn_file *file, const char *path,
                         sp_cell_field field) {
    if (field.extent[1] == 0) return QN_OK;
    return write_block(domain, file, path, block_of(&domain->grid, field.extent[1]), field);
}

static qn_status read_block(sp_grid_domain *domain, const qn_file *file, const char *path,
                            double least, double most, sp_cell_field field) {
    const field_block block = block_of(&domain->grid, field.extent[1]);
    qn_f64_2d host;
    QN_TRY(
        qn_view_create(domain->app->exec, &host, path, QN_HOST, field.extent[0], field.extent[1]));
    QN_TRY(qn_file_read_block(file, path, QN_F64, block.start, block.count, host.data));
    const bool bounded = isfinite(least) || isfinite(most);
    for (int64_t n = 0; bounded && n < qn_view_size(host); n++)
        if (!(host.data[n] >= least && host.data[n] < most)) return qn_fail_damaged(file, path);
    QN_TRY(qn_view_copy(domain->app->exec, field, host));
    qn_view_free(domain->app->exec, &host);
    return QN_OK;
}

qn_status sp_field_read(sp_grid_domain *domain, const qn_file *file, const char *path,
                        const char *name, double least, double most, sp_cell_field *field) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, path, &dims));
    if (dims.rank != 4 || dims.of[3] < 1 || dims.of[3] > INT32_MAX)
        return qn_fail_damaged(file, path);
    const double bytes = 8.0 * (double)dims.of[3] * (double)domain->set.count;
    QN_TRY(qn_require_memory(domain->app, "storing the cells' values", bytes, bytes));
    QN_TRY(sp_field_fit(domain, field, name, dims.of[3], QN_MIGRATES));
    return qn_comm_agree(domain->app->comm, read_block(domain, file, path, least, most, *field));
}

qn_status sp_domain_write_restart(const sp_grid_domain *domain, qn_file *file) {
    if (!domain->exists) return qn_fail(QN_BAD_INPUT, "write_restart must come after create_grid");
    return qn_file_set(file, "/restart", "cells", QN_I32, QN_DIMS(3), domain->grid.cells);
}

qn_status sp_domain_read_restart(sp_grid_domain *domain, const qn_script_box *box,
                                 const qn_file *file) {
    int64_t cells[3];
    QN_TRY(qn_file_get(file, "/restart", "cells", QN_I64, QN_DIMS(3), cells));
    for (int axis = 0; axis < 3; axis++)
        if (cells[axis] < 1 || cells[axis] > 1 << 30) return qn_fail_damaged(file, "cells");
    return sp_domain_create_grid(domain, box, cells);
}

qn_status sp_domain_write_vtk(const sp_grid_domain *domain, qn_file *file) {
    qn_vtk_image image;
    for (int axis = 0; axis < 3; axis++) {
        image.cells[axis] = domain->grid.cells[axis];
        image.origin[axis] = domain->grid.lo[axis];
        image.spacing[axis] = domain->grid.width[axis];
    }
    return qn_vtkhdf_write_image(file, &image);
}

/* VTK wants no axis for a single component. */
qn_status sp_field_write_vtk(const sp_grid_domain *domain, qn_file *file, const char *prefix,
                             const char *name, sp_cell_field field) {
    char path[sizeof QN_VTK_CELL_DATA + QN_NAME_LIMIT + 2];
    snprintf(path, sizeof path, QN_VTK_CELL_DATA "%s%s", prefix, name);
    field_block block = block_of(&domain->grid, field.extent[1]);
    if (field.extent[1] == 1) block.whole.rank = block.start.rank = block.count.rank = 3;
    return write_block(domain, file, path, block, field);
}
