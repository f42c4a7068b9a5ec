/* Making the grid, and moving cells between ranks. Each rank has one block of cells, found by
 * recursive coordinate bisection (Berger and Bokhari, 1987). */
#include <quern/kernel.h>

#include "grid/grid.h"

/* Over local cells: the first finds their new ranks, and the second where each has arrived. */
typedef struct {
    sp_cell_grid grid;
    qn_const_cut_1d cuts;
    qn_i64_1d number, id;
    qn_i32_1d found;
} find_cell_owners_args, find_arrivals_args;
QN_DECLARE_KERNEL(find_cell_owners);
QN_DECLARE_KERNEL(find_arrivals);

QN_KERNEL(find_cell_owners, k, cell) {
    const sp_cell_info info = sp_grid_cell_info(&k->grid, (int32_t)cell);
    int32_t plane[3];
    sp_grid_planes_of(&k->grid, info.root, plane);
    qn_at(k->found, cell) = qn_owner_of(k->cuts, plane[0], plane[1], plane[2]);
    qn_at(k->number, cell) = sp_grid_global_cell(&k->grid, (int32_t)cell);
    if (k->id.data) qn_at(k->id, cell) = info.id;
}

QN_KERNEL(find_arrivals, k, row) {
    const int64_t number = qn_at(k->number, row), roots = sp_grid_total_roots(&k->grid);
    const int32_t root = sp_grid_root_numbered(&k->grid, number % roots);
    qn_at(k->found, sp_grid_cell_of_root(&k->grid, root, (int32_t)(number / roots))) = (int32_t)row;
}

#if QN_PASS_HOST
#include "grid/domain.h"

/* The lists' offsets and chains, the collisions' two fields, and the weights of a rebalancing. */
enum { BYTES_PER_CELL = 40 };

/* In roots. A step should take a particle a fraction of one, but among 10^9 some go past a whole
 * one, and any that passes the neighbours costs all ranks a handshake. */
enum { USUAL_REACH = 2 };

qn_status sp_domain_create(qn_app *app, const sp_surface *surface, sp_grid_domain *domain) {
    *domain = (sp_grid_domain){.app = app, .surface = surface};
    return qn_columns_create(app, (qn_columns_options){0}, &domain->set);
}

void sp_domain_destroy(sp_grid_domain *domain) {
    qn_columns_destroy(&domain->set);
    qn_pruned_free(&domain->partition);
    if (!domain->app) return;
    qn_view_free(domain->app->exec, &domain->cuts);
    sp_tables_free(domain->app->exec, &domain->grid.tables);
    sp_tables_free(domain->app->exec, &domain->host.tables);
}

qn_status sp_require_grid(const sp_grid_domain *domain, qn_args *args) {
    if (domain->exists) return QN_OK;
    return qn_args_fail(args, "%s must come after create_grid", qn_args_command(args));
}

/* Takes over a partition, and makes this rank's block its own. The cells stay behind. */
static qn_status adopt(sp_grid_domain *domain, qn_pruned_partition partition) {
    qn_pruned_free(&domain->partition);
    domain->partition = partition;
    const qn_box mine = partition.mine;
    domain->forwards = qn_comm_any(domain->app->comm, partition.cut_count < partition.ranks - 1);
    if (qn_comm_any(domain->app->comm, qn_box_volume(mine) >= INT32_MAX))
        return qn_fail(QN_BAD_INPUT, "a rank can have at most %d cells; use more ranks",
                       INT32_MAX - 1);
    for (int axis = 0; axis < 3; axis++) {
        domain->grid.first[axis] = (int32_t)mine.lo[axis];
        domain->grid.span[axis] = (int32_t)qn_box_length(mine, axis);
    }
    qn_view_free(domain->app->exec, &domain->cuts);
    return qn_pruned_cuts(domain->app->exec, &partition, &domain->cuts);
}

qn_status sp_domain_create_grid(sp_grid_domain *domain, const qn_script_box *box,
                                const int64_t cells[3]) {
    qn_app *app = domain->app;
    sp_cell_grid *grid = &domain->grid;
    const double total = (double)cells[0] * (double)cells[1] * (double)cells[2];
    QN_TRY(qn_require_memory(app, "the grid", total / app->ranks * BYTES_PER_CELL, 0));
    *grid = (sp_cell_grid){.dimension = box->dimension, .cell_volume = 1};
    for (int axis = 0; axis < 3; axis++) {
        grid->lo[axis] = box->lo[axis];
        grid->hi[axis] = box->hi[axis];
        const double length = grid->hi[axis] - grid->lo[axis];
        grid->cells[axis] = (int32_t)cells[axis];
        grid->width[axis] = length / (double)cells[axis];
        grid->per_length[axis] = (double)cells[axis] / length;
        if (axis < grid->dimension) grid->cell_volume *= grid->width[axis];
    }
    QN_TRY(sp_domain_add_level(domain, cells));

    qn_pruned_partition partition;
    QN_TRY(qn_pruned_recursive(qn_box_of_size(cells[0], cells[1], cells[2]), app->ranks, app->rank,
                               USUAL_REACH, &partition));
    QN_TRY(adopt(domain, partition));
    QN_TRY(sp_domain_make_cells(domain, (qn_const_i64_1d){0}, 0));
    domain->exists = true;
    return qn_columns_extend(&domain->set, grid->local_cells);
}

static qn_status bisect(const sp_grid_domain *domain, const int64_t *weights,
                        qn_pruned_partition *partition) {
    const sp_cell_grid *grid = &domain->host;
    qn_i64_1d of_roots = {0};
    if (!sp_grid_is_plain(grid)) {
        QN_TRY(qn_view_create(domain->app->exec, &of_roots, "roots' weights", QN_HOST,
                              sp_grid_local_roots(grid)));
        for (int32_t cell = 0; cell < grid->local_cells; cell++)
            qn_at(of_roots, qn_at(grid->tables.info, cell).root) += weights ? weights[cell] : 1;
        weights = of_roots.data;
    }
    const qn_status status =
        qn_pruned_weighted(domain->app->comm, domain->partition.whole, domain->partition.mine,
                           weights, USUAL_REACH, partition);
    qn_view_free(domain->app->exec, &of_roots);
    return status;
}

/* The cells that have arrived bring their ids, from which the trees are grown and cut again. */
static qn_status place_arrivals(sp_grid_domain *domain, find_arrivals_args *cells) {
    qn_exec *exec = domain->app->exec;
    qn_columns *set = &domain->set;
    qn_i64_1d ids = {0};
    if (cells->id.data)
        QN_TRY(qn_view_mirror_copy(exec, &ids, qn_view_range(cells->id, 0, set->count), QN_HOST));
    QN_TRY(sp_domain_make_cells(domain, ids.ro, (double)set->count));
    qn_view_free(exec, &ids);
    qn_columns_remove(set, &cells->id);
    if (domain->grid.local_cells != set->count)
        return qn_fail(QN_CHECK_FAILED, "the cells were cut differently on their new rank");
    cells->grid = domain->grid;
    QN_TRY(qn_view_resize(exec, &cells->found, set->count));
    QN_TRY(qn_launch_with(exec, find_arrivals, set->count, *cells));
    qn_columns_remove(set, &cells->number);
    QN_TRY(qn_columns_permute(set, cells->found.ro));
    QN_TRY(qn_columns_reserve(set, set->count, 0));
    return qn_columns_trim(set);
}

/* The new cuts lead to the owners of all the old cells, so none is forwarded. */
static qn_status move_cells(sp_grid_domain *domain, find_cell_owners_args *cells, int64_t *moved) {
    qn_app *app = domain->app;
    qn_columns *set = &domain->set;
    QN_TRY(qn_view_create(app->exec, &cells->found, "cell places", QN_DEVICE, set->count));
    QN_TRY(qn_columns_add(set, QN_FIELD(&cells->number), "number", 1, QN_MIGRATES));
    if (domain->levels > 1) QN_TRY(qn_columns_add(set, QN_FIELD(&cells->id), "id", 1, QN_MIGRATES));
    QN_TRY(qn_launch_with(app->exec, find_cell_owners, set->count, *cells));
    QN_TRY(qn_columns_migrate(set, cells->found.ro));
    *moved = qn_comm_reduce_i64(app->comm, QN_OP_SUM, qn_migration_last(set->migration).sent);
    return place_arrivals(domain, cells);
}

qn_status sp_domain_rebalance(sp_grid_domain *domain, const int64_t *weights, int64_t *moved) {
    find_cell_owners_args cells = {.grid = domain->grid};
    qn_pruned_partition partition;
    QN_TRY(bisect(domain, weights, &partition));
    QN_TRY(adopt(domain, partition));
    cells.cuts = domain->cuts.ro;
    const qn_status status = move_cells(domain, &cells, moved);
    qn_columns_remove(&domain->set, &cells.number);
    qn_columns_remove(&domain->set, &cells.id);
    qn_view_free(domain->app->exec, &cells.found);
    return status;
}

qn_status sp_domain_neighbours(const sp_grid_domain *domain, const bool periodic[3], int **ranks,
                               int *count) {
    return qn_pruned_neighbours(&domain->partition, periodic, ranks, count);
}

qn_status sp_field_fit(sp_grid_domain *domain, sp_cell_field *field, const char *name,
                       int64_t columns, int flags) {
    if (field->data && field->extent[1] == columns) return QN_OK;
    qn_columns_remove(&domain->set, field);
    return qn_columns_add(&domain->set, QN_FIELD(field), name, (int)columns, flags);
}

qn_status sp_field_create(const sp_grid_domain *domain, sp_cell_field *field, const char *name,
                          int64_t columns) {
    return qn_view_create(domain->app->exec, field, name, QN_LAYOUT_LEFT, domain->set.count,
                          columns);
}
#endif
