/* A rank's cells as the grid is refined or cut: their tables, their fields, and their totals. */
#include <inttypes.h>

#include <quern/sum.h>

#include "grid/domain.h"
#include "grid/tree.h"

/* The tables of a root, and its node and its old tables while they are made. */
enum { TABLE_BYTES = 53, BUILDING_BYTES = 88 };

/* clang-format off */
#define EACH_TABLE(X) \
    X(nodes) X(later) X(clearances) X(shield_of) X(shields) X(volume) X(info) X(levels) X(splits) \
    X(fragments) X(anchors)
/* clang-format on */

void sp_tables_free(qn_exec *exec, sp_cell_tables *tables) {
#define FREE(name) qn_view_free(exec, &tables->name);
    EACH_TABLE(FREE)
}

static qn_status upload_tables(qn_exec *exec, sp_cell_tables *device, const sp_cell_tables *host) {
#define UPLOAD(name) QN_TRY(qn_view_mirror_copy(exec, &device->name, host->name, QN_DEVICE));
    EACH_TABLE(UPLOAD)
    return QN_OK;
}

static qn_status build_tables(sp_grid_domain *domain, qn_const_i64_1d ids, double leaves) {
    sp_cell_tree tree = {.exec = domain->app->exec,
                         .grid = &domain->grid,
                         .levels = domain->level,
                         .level_count = domain->levels};
    QN_TRY(sp_tree_grow(&tree, ids, sp_grid_local_roots(&domain->grid) + 2 * leaves));
    QN_TRY(sp_tree_cut(&tree, domain->surface));
    QN_TRY(sp_tree_number(&tree));
    domain->host.tables = tree.tables;
    return upload_tables(tree.exec, &domain->grid.tables, &tree.tables);
}

static void count_cells(sp_grid_domain *domain) {
    const sp_cell_grid *grid = &domain->host;
    int64_t counts[] = {grid->local_cells, grid->local_cells, 0}, most = 1;
    for (int32_t cell = 0; cell < grid->tables.info.extent[0]; cell++) {
        const sp_cell_info *info = &qn_at(grid->tables.info, cell);
        counts[1] -= info->piece > 1;
        counts[2] += info->piece == 1;
        most = QN_MAX(most, info->index + 1);
    }
    qn_comm_reduce(domain->app->comm, QN_OP_SUM, QN_I64, counts, QN_COUNT_OF(counts));
    domain->total_cells = counts[0];
    domain->total_leaves = counts[1];
    domain->total_splits = counts[2];
    domain->most_in_root = qn_comm_reduce_i64(domain->app->comm, QN_OP_MAX, most);
}

qn_status sp_domain_make_cells(sp_grid_domain *domain, qn_const_i64_1d ids, double leaves) {
    qn_app *app = domain->app;
    int64_t all_ids = 1;
    for (int64_t n = 0; n < ids.extent[0]; n++) all_ids |= qn_at(ids, n);
    while (domain->levels > 1 &&
           !qn_comm_any(app->comm, all_ids >> domain->level[domain->levels - 1].shift != 0))
        domain->levels--;
    sp_tables_free(app->exec, &domain->grid.tables);
    sp_tables_free(app->exec, &domain->host.tables);
    domain->grid.mesh = domain->surface->device;
    domain->host = domain->grid;
    domain->host.mesh = domain->surface->host;
    domain->grid.local_cells = sp_grid_local_roots(&domain->grid);
    if (domain->levels > 1 || sp_surface_count(domain->surface) > 0) {
        const double fields = qn_columns_item_bytes(&domain->set);
        QN_TRY(qn_require_memory(app, "the grid",
                                 TABLE_BYTES * leaves +
                                     fields * fmax(leaves - (double)domain->set.count, 0),
                                 BUILDING_BYTES * leaves));
        QN_TRY(qn_comm_agree(app->comm, build_tables(domain, ids, leaves)));
        domain->grid.local_cells = (int32_t)domain->grid.tables.info.extent[0];
    }
    domain->host.local_cells = domain->grid.local_cells;
    domain->layouts++;
    count_cells(domain);
    if ((double)domain->most_in_root * (double)sp_grid_total_roots(&domain->grid) < 0x1p62)
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the roots times the cells of the fullest must stay under 2^62");
}

/* The same cell in the grid as it was, or -1. */
static int32_t find_earlier(const sp_cell_grid *old, const sp_cell_grid *grid, int32_t cell) {
    const sp_cell_info info = sp_grid_cell_info(grid, cell);
    int32_t node = sp_grid_is_plain(old) ? info.root : qn_at(old->tables.nodes, info.root);
    for (int level = 1; level <= info.level && sp_node_is_parent(node); level++)
        node =
            qn_at(old->tables.nodes,
                  sp_node_target(node) + sp_id_child(info.id, &qn_at(old->tables.levels, level)));
    if (sp_node_is_parent(node)) return -1;
    if (node < 0) {
        const int32_t first = qn_at(old->tables.splits, sp_node_target(node)).first_cell;
        const int32_t index = qn_at(old->tables.info, first).index + QN_MAX(info.piece, 1) - 1;
        if (index >= sp_grid_cells_in_root(old, info.root)) return -1;
        node = sp_grid_cell_of_root(old, info.root, index);
    }
    const bool same = sp_grid_cell_info(old, node).id == info.id &&
                      sp_grid_gas_volume(old, node) == sp_grid_gas_volume(grid, cell);
    return same ? node : -1;
}

static qn_status carry_fields(sp_grid_domain *domain, const sp_cell_grid *old) {
    qn_exec *exec = domain->app->exec;
    qn_columns *set = &domain->set;
    const int32_t cells = domain->host.local_cells;
    QN_TRY(qn_columns_reserve(set, QN_MAX(set->count, cells), 0));
    if (set->fields) {
        qn_i32_1d from, on_device;
        QN_TRY(qn_view_create(exec, &from, "earlier cells", QN_HOST, cells));
        for (int32_t cell = 0; cell < cells; cell++)
            qn_at(from, cell) = find_earlier(old, &domain->host, cell);
        QN_TRY(qn_view_mirror_copy(exec, &on_device, from, QN_DEVICE));
        QN_TRY(qn_columns_permute(set, on_device.ro));
        qn_view_free(exec, &on_device);
        qn_view_free(exec, &from);
    }
    set->count = cells;
    return qn_columns_reserve(set, cells, 0);
}

qn_status sp_domain_reshape(sp_grid_domain *domain, qn_const_i64_1d ids, double leaves) {
    sp_cell_grid old = domain->host;
    domain->host.tables = (sp_cell_tables){0};
    domain->shapes++;
    qn_status status = sp_domain_make_cells(domain, ids, leaves);
    if (status == QN_OK) status = carry_fields(domain, &old);
    sp_tables_free(domain->app->exec, &old.tables);
    return status;
}

qn_status sp_domain_cut_again(sp_grid_domain *domain) {
    const sp_cell_info_1d info = domain->host.tables.info;
    qn_i64_1d ids;
    QN_TRY(qn_view_create(domain->app->exec, &ids, "cell ids", QN_HOST, info.extent[0]));
    for (int64_t n = 0; n < info.extent[0]; n++) qn_at(ids, n) = qn_at(info, n).id;
    const qn_status status = sp_domain_reshape(domain, ids.ro, domain->host.local_cells);
    qn_view_free(domain->app->exec, &ids);
    return status;
}

qn_status sp_domain_add_level(sp_grid_domain *domain, const int64_t cells[3]) {
    const sp_cell_grid *grid = &domain->grid;
    const double children = (double)cells[0] * (double)cells[1] * (double)cells[2];
    sp_grid_level level = {{(int32_t)cells[0], (int32_t)cells[1], (int32_t)cells[2]}, 0, 0};
    if (grid->dimension == 2 && cells[2] != 1)
        return qn_fail(QN_BAD_INPUT, "in two dimensions the grid must have one cell in z");
    if (domain->levels > 0) {
        if (children < 2) return qn_fail(QN_BAD_INPUT, "a parent must have two children or more");
        level.shift =
            domain->level[domain->levels - 1].shift + domain->level[domain->levels - 1].bits;
    }
    if (children < 0x1p62) level.bits = 64 - __builtin_clzll((uint64_t)sp_level_children(&level));
    if (level.bits == 0 || level.shift + level.bits > 63 || domain->levels == SP_LEVEL_LIMIT)
        return qn_fail(QN_BAD_INPUT,
                       "the ids of the cells on level %d would need more than 63 bits",
                       domain->levels + 1);
    for (int axis = 0; axis < 3; axis++) {
        double edge = (grid->hi[axis] - grid->lo[axis]) / (double)cells[axis];
        for (int n = 0; n < domain->levels; n++) edge /= domain->level[n].cells[axis];
        if (edge < 1e-12 * fmax(fabs(grid->lo[axis]), fabs(grid->hi[axis])))
            return qn_fail(QN_BAD_INPUT,
                           "cells of %g m are too small for their distance from the origin; move "
                           "the box there",
                           edge);
    }
    domain->level[domain->levels++] = level;
    return QN_OK;
}

double sp_domain_gas_volume(const sp_grid_domain *domain) {
    qn_exact_sum sum = {0};
    for (int32_t cell = 0; cell < domain->host.local_cells; cell++)
        qn_exact_sum_add(&sum, sp_grid_gas_volume(&domain->host, cell));
    qn_comm_sum_exact(domain->app->comm, &sum, 1);
    return qn_exact_sum_value(&sum);
}

/* A leaf with n pieces counts among those with 1, 2 and on up to n. */
qn_status sp_domain_describe_cuts(const sp_grid_domain *domain) {
    qn_app *app = domain->app;
    const sp_cell_info_1d info = domain->host.tables.info;
    if (sp_surface_count(domain->surface) == 0) return QN_OK;
    int64_t kinds[SP_CELL_KINDS] = {0}, most = 1;
    for (int64_t n = 0; n < info.extent[0]; n++) most = QN_MAX(most, qn_at(info, n).piece);
    most = qn_comm_reduce_i64(app->comm, QN_OP_MAX, most);
    qn_i64_1d at_least;
    QN_TRY(qn_view_create(app->exec, &at_least, "pieces", QN_HOST, most + 1));
    for (const sp_cell_info *cell = info.data; cell < info.data + info.extent[0]; cell++) {
        kinds[cell->kind] += cell->piece < 2;
        qn_at(at_least, QN_MAX(cell->piece, 1) - 1) += cell->kind == SP_CELL_CUT;
    }
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_I64, kinds, SP_CELL_KINDS);
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_I64, at_least.data, most);
    qn_print(app,
             "  %" PRId64 " %" PRId64 " %" PRId64 " = cells outside/inside/overlapping surfs\n ",
             kinds[SP_CELL_GAS], kinds[SP_CELL_SOLID], kinds[SP_CELL_CUT]);
    for (int64_t n = 0; n < most; n++)
        qn_print(app, " %" PRId64, qn_at(at_least, n) - qn_at(at_least, n + 1));
    qn_print(app, " = surf cells with 1,2,etc splits\n");
    qn_view_free(app->exec, &at_least);
    const double volume = sp_domain_gas_volume(domain);
    qn_print(app, "  %.15g %.15g = cell-wise and global flow volume\n", volume,
             domain->surface->gas_volume);
    return QN_OK;
}
