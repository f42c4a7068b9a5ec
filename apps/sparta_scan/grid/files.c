/* The grid and its fields in files, whose layout does not depend on the rank count. */
#include <inttypes.h>
#include <stdio.h>

#include <quern/text_output.h>
#include <quern/vtkhdf.h>

#include "grid/domain.h"

/* ---- Fields ---- */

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

/* `values` are in host memory, with a row for each local cell. */
static qn_status write_rows(const sp_grid_domain *domain, qn_file *file, const char *path,
                            qn_type type, qn_dims mine, const void *values) {
    qn_i64_1d places;
    qn_id_order *order;
    QN_TRY(qn_view_create(domain->app->exec, &places, "cells' order", QN_HOST, mine.of[0]));
    for (int32_t cell = 0; cell < mine.of[0]; cell++)
        qn_at(places, cell) = sp_domain_cell_order(domain, cell);
    QN_TRY(qn_id_order_create(domain->app->comm, places.data, mine.of[0], &order));
    const qn_status status = qn_file_write_rows(file, path, type, mine, order, values);
    qn_id_order_destroy(order);
    qn_view_free(domain->app->exec, &places);
    return status;
}

qn_status sp_field_write(const sp_grid_domain *domain, qn_file *file, const char *path,
                         sp_cell_field field, bool for_vtk) {
    qn_exec *exec = domain->app->exec;
    const int64_t cells = domain->set.count, columns = field.extent[1];
    const bool is_scalar = for_vtk && columns == 1;
    if (columns == 0) return QN_OK;
    if (sp_grid_is_plain(&domain->grid)) {
        field_block block = block_of(&domain->grid, columns);
        if (is_scalar) block.whole.rank = block.start.rank = block.count.rank = 3;
        return qn_file_write_pieces(file, path, QN_F64, block.whole, block.start, block.count,
                                    read_cells, &(field_source){exec, field});
    }
    qn_f64_2d host;
    QN_TRY(qn_view_create(exec, &host, "cell values", QN_HOST | QN_UNINITIALIZED, cells, columns));
    QN_TRY(qn_view_copy(exec, host, field));
    const qn_status status =
        write_rows(domain, file, path, QN_F64, is_scalar ? QN_DIMS(cells) : QN_DIMS(cells, columns),
                   host.data);
    qn_view_free(exec, &host);
    return status;
}

/* Reads this rank's rows of a dataset that has `counts` rows for each row of roots, in order. */
static qn_status read_rows(const sp_grid_domain *domain, const qn_file *file, const char *path,
                           qn_type type, qn_const_i64_1d counts, qn_dims shape, void *values) {
    qn_i64_1d offsets;
    int64_t total;
    QN_TRY(qn_view_create(domain->app->exec, &offsets, "rows", QN_HOST, counts.extent[0]));
    QN_TRY(qn_view_copy(domain->app->exec, offsets, counts));
    QN_TRY(sp_offsets_by_row(domain, offsets, &total));
    qn_status status = total == shape.of[0] ? QN_OK : qn_fail_damaged(file, path);
    for (int64_t row = 0; row < counts.extent[0] && status == QN_OK; row++) {
        shape.of[0] = qn_at(counts, row);
        status = qn_file_read_rows(file, path, type, qn_at(offsets, row), shape, values);
        values = (char *)values + qn_dims_size(shape) * qn_type_bytes(type);
    }
    qn_view_free(domain->app->exec, &offsets);
    return qn_comm_agree(domain->app->comm, status);
}

static qn_status read_cell_rows(const sp_grid_domain *domain, const qn_file *file, const char *path,
                                qn_dims shape, qn_f64_2d values) {
    qn_exec *exec = domain->app->exec;
    const sp_cell_grid *grid = &domain->host;
    qn_i64_1d counts;
    qn_f64_2d ordered;
    QN_TRY(qn_view_create(exec, &counts, "rows", QN_HOST, sp_domain_rows(domain)));
    QN_TRY(qn_view_create(exec, &ordered, path, QN_HOST, values.extent[0], values.extent[1]));
    for (int32_t root = 0; root < sp_grid_local_roots(grid); root++)
        qn_at(counts, root / grid->span[0]) += sp_grid_cells_in_root(grid, root);
    QN_TRY(read_rows(domain, file, path, QN_F64, counts.ro, shape, ordered.data));
    for (int32_t root = 0, place = 0; root < sp_grid_local_roots(grid); root++)
        for (int32_t index = 0; index < sp_grid_cells_in_root(grid, root); index++, place++)
            memcpy(&qn_at(values, sp_grid_cell_of_root(grid, root, index), 0),
                   &qn_at(ordered, place, 0), (size_t)values.extent[1] * sizeof(double));
    qn_view_free(exec, &ordered);
    qn_view_free(exec, &counts);
    return QN_OK;
}

static qn_status read_values(sp_grid_domain *domain, const qn_file *file, const char *path,
                             qn_dims shape, double least, double most, sp_cell_field field) {
    const field_block block = block_of(&domain->grid, field.extent[1]);
    qn_f64_2d host;
    QN_TRY(
        qn_view_create(domain->app->exec, &host, path, QN_HOST, field.extent[0], field.extent[1]));
    QN_TRY(sp_grid_is_plain(&domain->grid)
               ? qn_file_read_block(file, path, QN_F64, block.start, block.count, host.data)
               : read_cell_rows(domain, file, path, shape, host));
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
    const int rank = sp_grid_is_plain(&domain->grid) ? 4 : 2;
    const int64_t columns = dims.of[rank - 1];
    if (dims.rank != rank || columns < 1 || columns > INT32_MAX) return qn_fail_damaged(file, path);
    const double bytes = 8.0 * (double)columns * (double)domain->set.count;
    QN_TRY(qn_require_memory(domain->app, "storing the cells' values", bytes, 2 * bytes));
    QN_TRY(sp_field_fit(domain, field, name, columns, QN_MIGRATES));
    return qn_comm_agree(domain->app->comm,
                         read_values(domain, file, path, dims, least, most, *field));
}

/* ---- The grid in restart files ---- */

static const char LEVELS[] = "/cells/levels", COUNTS[] = "/cells/in_root", IDS[] = "/cells/id";

static qn_status write_ids(const sp_grid_domain *domain, qn_file *file, const char *path) {
    const sp_cell_grid *grid = &domain->host;
    qn_i64_1d ids;
    QN_TRY(qn_view_create(domain->app->exec, &ids, "cell ids", QN_HOST, grid->local_cells));
    for (int32_t cell = 0; cell < grid->local_cells; cell++)
        qn_at(ids, cell) = qn_at(grid->tables.info, cell).id;
    const qn_status status =
        write_rows(domain, file, path, QN_I64, QN_DIMS(grid->local_cells), ids.data);
    qn_view_free(domain->app->exec, &ids);
    return status;
}

static qn_status read_root_counts(void *context, qn_span roots, void *values) {
    for (int64_t root = roots.begin; root < roots.end; root++)
        ((int32_t *)values)[root - roots.begin] = sp_grid_cells_in_root(context, (int32_t)root);
    return QN_OK;
}

static field_block root_block(const sp_cell_grid *grid) {
    field_block block = block_of(grid, 1);
    block.whole.rank = block.start.rank = block.count.rank = 3;
    return block;
}

qn_status sp_domain_write_restart(const sp_grid_domain *domain, qn_file *file) {
    if (!domain->exists) return qn_fail(QN_BAD_INPUT, "write_restart must come after create_grid");
    QN_TRY(qn_file_set(file, "/restart", "cells", QN_I32, QN_DIMS(3), domain->grid.cells));
    if (sp_grid_is_plain(&domain->grid)) return QN_OK;
    int32_t levels[SP_LEVEL_LIMIT][3];
    for (int n = 0; n < domain->levels; n++)
        memcpy(levels[n], domain->level[n].cells, sizeof levels[n]);
    const field_block block = root_block(&domain->grid);
    qn_file_write(file, LEVELS, QN_I32, QN_DIMS(domain->levels, 3), levels);
    qn_file_write_pieces(file, COUNTS, QN_I32, block.whole, block.start, block.count,
                         read_root_counts, (void *)&domain->host);
    return write_ids(domain, file, IDS);
}

static bool are_counts(const int64_t cells[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (cells[axis] < 1 || cells[axis] > 1 << 30) return false;
    return true;
}

qn_status sp_domain_read_roots(sp_grid_domain *domain, const qn_script_box *box,
                               const qn_file *file) {
    int64_t cells[3];
    QN_TRY(qn_file_get(file, "/restart", "cells", QN_I64, QN_DIMS(3), cells));
    if (!are_counts(cells)) return qn_fail_damaged(file, "cells");
    return sp_domain_create_grid(domain, box, cells);
}

static qn_status read_levels(sp_grid_domain *domain, const qn_file *file) {
    int64_t levels[SP_LEVEL_LIMIT][3];
    qn_dims dims;
    QN_TRY(qn_file_dims(file, LEVELS, &dims));
    if (dims.of[0] > SP_LEVEL_LIMIT) return qn_fail_damaged(file, LEVELS);
    QN_TRY(qn_file_read(file, LEVELS, QN_I64, QN_DIMS(dims.of[0], 3), levels));
    for (int n = 1; n < dims.of[0]; n++)
        if (!are_counts(levels[n]) || sp_domain_add_level(domain, levels[n]) != QN_OK)
            return qn_fail_damaged(file, LEVELS);
    return QN_OK;
}

/* Adds up the stored counts of the roots by rows. */
static qn_status count_stored_cells(const sp_grid_domain *domain, const qn_file *file,
                                    qn_i64_1d rows, int64_t *cells) {
    const field_block block = root_block(&domain->grid);
    qn_i32_1d counts;
    QN_TRY(qn_view_create(domain->app->exec, &counts, COUNTS, QN_HOST, qn_dims_size(block.count)));
    QN_TRY(qn_file_read_block(file, COUNTS, QN_I32, block.start, block.count, counts.data));
    for (int64_t root = 0; root < counts.extent[0]; root++) {
        if (qn_at(counts, root) < 1) return qn_fail_damaged(file, COUNTS);
        qn_at(rows, root / domain->grid.span[0]) += qn_at(counts, root);
        *cells += qn_at(counts, root);
    }
    qn_view_free(domain->app->exec, &counts);
    return QN_OK;
}

static bool has_these_cells(const sp_cell_grid *grid, qn_const_i64_1d ids) {
    if (grid->local_cells != ids.extent[0]) return false;
    for (int32_t root = 0, place = 0; root < sp_grid_local_roots(grid); root++)
        for (int32_t index = 0; index < sp_grid_cells_in_root(grid, root); index++, place++)
            if (sp_grid_cell_info(grid, sp_grid_cell_of_root(grid, root, index)).id !=
                qn_at(ids, place))
                return false;
    return true;
}

qn_status sp_domain_read_cells(sp_grid_domain *domain, const qn_file *file) {
    qn_app *app = domain->app;
    if (!qn_file_has(file, LEVELS) && sp_surface_count(domain->surface) == 0) return QN_OK;
    qn_dims dims;
    qn_i64_1d rows, ids;
    int64_t cells = 0;
    QN_TRY(read_levels(domain, file));
    QN_TRY(qn_file_dims(file, IDS, &dims));
    QN_TRY(qn_view_create(app->exec, &rows, "rows", QN_HOST, sp_domain_rows(domain)));
    QN_TRY(qn_comm_agree(app->comm, count_stored_cells(domain, file, rows, &cells)));
    if (qn_comm_reduce_i64(app->comm, QN_OP_SUM, cells) != dims.of[0])
        return qn_fail_damaged(file, COUNTS);
    QN_TRY(qn_require_memory(app, "the grid", 0, 8.0 * (double)cells));
    QN_TRY(qn_view_create(app->exec, &ids, IDS, QN_HOST, cells));
    QN_TRY(read_rows(domain, file, IDS, QN_I64, rows.ro, QN_DIMS(dims.of[0]), ids.data));
    QN_TRY(sp_domain_reshape(domain, ids.ro, (double)cells));
    const bool same = has_these_cells(&domain->host, ids.ro);
    qn_view_free(app->exec, &ids);
    qn_view_free(app->exec, &rows);
    return qn_comm_any(app->comm, !same) ? qn_fail_damaged(file, IDS) : QN_OK;
}

/* ---- The grid for other programs ---- */

static qn_status read_orders(void *context, qn_span cells, int64_t *orders) {
    for (int64_t cell = cells.begin; cell < cells.end; cell++)
        *orders++ = sp_domain_cell_order(context, (int32_t)cell);
    return QN_OK;
}

/* Round the lower face, and then the upper. */
static qn_status read_corners(void *context, const int32_t *cells, int64_t count, void *items) {
    const sp_grid_domain *domain = context;
    const int dimension = domain->grid.dimension;
    for (int64_t n = 0; n < count; n++) {
        const sp_bounds box = sp_grid_cell_bounds(&domain->host, cells[n]);
        *(int64_t *)items = sp_domain_cell_order(domain, cells[n]);
        double *x = (double *)items + 1;
        for (int corner = 0; corner < 1 << dimension; corner++)
            for (int axis = 0; axis < 3; axis++) {
                const bool upper = (axis ? corner >> axis : corner ^ corner >> 1) & 1;
                *x++ = axis == dimension ? 0 : upper ? box.hi[axis] : box.lo[axis];
            }
        items = x;
    }
    return QN_OK;
}

qn_status sp_domain_write_vtk(const sp_grid_domain *domain, qn_file *file, const char **fields) {
    const sp_cell_grid *grid = &domain->host;
    if (!sp_grid_is_plain(grid)) {
        const qn_items cells = {grid->local_cells, 8 + (24 << grid->dimension), (void *)domain,
                                read_orders, read_corners};
        *fields = "/VTKHDF/grid/CellData/";
        QN_TRY(qn_vtkhdf_write_block(file, 0, "grid",
                                     grid->dimension == 2 ? QN_VTK_QUAD : QN_VTK_HEX8, &cells));
        return write_ids(domain, file, "/VTKHDF/grid/CellData/id");
    }
    qn_vtk_image image;
    for (int axis = 0; axis < 3; axis++) {
        image.cells[axis] = grid->cells[axis];
        image.origin[axis] = grid->lo[axis];
        image.spacing[axis] = grid->width[axis];
    }
    *fields = QN_VTK_CELL_DATA;
    return qn_vtkhdf_write_image(file, &image);
}

static qn_status read_leaf_orders(void *context, qn_span cells, int64_t *orders) {
    const sp_grid_domain *domain = context;
    for (int32_t cell = (int32_t)cells.begin; cell < cells.end; cell++)
        *orders++ = sp_grid_cell_info(&domain->host, cell).piece > 1
                        ? QN_NO_ITEM
                        : sp_domain_cell_order(domain, cell);
    return QN_OK;
}

static qn_status read_leaves(void *context, const int32_t *cells, int64_t count, void *items) {
    const sp_grid_domain *domain = context;
    for (int64_t n = 0; n < count; n++) {
        ((int64_t *)items)[2 * n] = sp_domain_cell_order(domain, cells[n]);
        ((int64_t *)items)[2 * n + 1] = sp_grid_cell_info(&domain->host, cells[n]).id;
    }
    return QN_OK;
}

static qn_status print_leaves(void *output, QN_UNUSED int64_t first, int64_t count,
                              const void *items) {
    for (int64_t n = 0; n < count; n++)
        qn_text_output_print(output, "%" PRId64 "\n", ((const int64_t *)items)[2 * n + 1]);
    return qn_text_output_flush(output);
}

qn_status sp_domain_write_text(const sp_grid_domain *domain, const char *path) {
    qn_text_output *output;
    QN_TRY(qn_text_output_open(domain->app->comm, path, QN_TEXT_REPLACE, &output));
    if (domain->app->rank == 0) {
        qn_text_output_print(output, "# Grid file of cell IDs written by sparta_scan\n\n");
        qn_text_output_print(output, "%" PRId64 " cells\n%d levels\n", domain->total_leaves,
                             domain->levels);
        for (int n = 0; n < domain->levels; n++) {
            const int32_t *cells = domain->level[n].cells;
            qn_text_output_print(output, "%d %d %d level-%d\n", cells[0], cells[1], cells[2],
                                 n + 1);
        }
        qn_text_output_print(output, "\nCells\n\n");
    }
    const qn_items leaves = {domain->host.local_cells, 16, (void *)domain, read_leaf_orders,
                             read_leaves};
    const qn_status status =
        qn_items_visit(domain->app->comm, &leaves, QN_PIECES_IN_TURN, print_leaves, output);
    if (status == QN_OK) return qn_text_output_commit(output);
    qn_text_output_close(output);
    return status;
}
