/* Making the grid, and moving cells between ranks. Each rank has one block of cells, found by
 * recursive coordinate bisection (Berger and Bokhari, 1987). */
#include <quern/kernel.h>

#include "grid/grid.h"

/* Over local cells: the first finds their new ranks, and the second where each has arrived. */
typedef struct {
    sp_cell_grid grid;
    qn_const_cut_1d cuts;
    qn_i64_1d number;
    qn_i32_1d found;
} find_cell_owners_args, find_arrivals_args;
QN_DECLARE_KERNEL(find_cell_owners);
QN_DECLARE_KERNEL(find_arrivals);

QN_KERNEL(find_cell_owners, k, cell) {
    int32_t plane[3];
    sp_grid_planes_of(&k->grid, (int32_t)cell, plane);
    qn_at(k->found, cell) = qn_owner_of(k->cuts, plane[0], plane[1], plane[2]);
    qn_at(k->number, cell) = sp_grid_number(&k->grid, plane);
}

QN_KERNEL(find_arrivals, k, row) {
    const int32_t *cells = k->grid.cells;
    int64_t plane[3];
    qn_box_cell(qn_box_of_size(cells[0], cells[1], cells[2]), qn_at(k->number, row), plane);
    const int32_t cell =
        sp_grid_local_cell(&k->grid, (int32_t)plane[0], (int32_t)plane[1], (int32_t)plane[2]);
    qn_at(k->found, cell) = (int32_t)row;
}

#if QN_PASS_HOST
#include <inttypes.h>

#include "grid/domain.h"

/* The lists' offsets, the collisions' two fields, and the weights of a rebalancing. */
enum { BYTES_PER_CELL = 32 };

/* In cells. A step should take a particle a fraction of one, but among 10^9 some go past a whole
 * one, and any that passes the neighbours costs all ranks a handshake. */
enum { USUAL_REACH = 2 };

qn_status sp_domain_create(qn_app *app, sp_grid_domain *domain) {
    *domain = (sp_grid_domain){.app = app};
    return qn_columns_create(app, (qn_columns_options){0}, &domain->set);
}

void sp_domain_destroy(sp_grid_domain *domain) {
    qn_columns_destroy(&domain->set);
    qn_pruned_free(&domain->partition);
    if (domain->app) qn_view_free(domain->app->exec, &domain->cuts);
}

qn_status sp_require_grid(const sp_grid_domain *domain, qn_args *args) {
    if (domain->exists) return QN_OK;
    return qn_args_fail(args, "%s must come after create_grid", qn_args_command(args));
}

/* Takes over a partition, and makes this rank's block its own. The fields stay behind. */
static qn_status adopt(sp_grid_domain *domain, qn_pruned_partition partition) {
    qn_pruned_free(&domain->partition);
    domain->partition = partition;
    domain->partitions++;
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
    if (box->dimension == 2 && cells[2] != 1)
        return qn_fail(QN_BAD_INPUT, "in two dimensions the grid must have one cell in z");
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
        if (grid->width[axis] < 1e-12 * fmax(fabs(grid->lo[axis]), fabs(grid->hi[axis]))) {
            return qn_fail(QN_BAD_INPUT,
                           "cells of %g m are too small for their distance from the "
                           "origin; move the box there",
                           grid->width[axis]);
        }
    }

    qn_pruned_partition partition;
    QN_TRY(qn_pruned_recursive(qn_box_of_size(cells[0], cells[1], cells[2]), app->ranks, app->rank,
                               USUAL_REACH, &partition));
    QN_TRY(adopt(domain, partition));
    domain->exists = true;
    qn_print(app, "Created %" PRId64 " child grid cells\n", sp_grid_total_cells(grid));
    return qn_columns_extend(&domain->set, sp_grid_local_cells(grid));
}

qn_status sp_domain_rebalance(sp_grid_domain *domain, const int64_t *weights, int64_t *moved) {
    qn_app *app = domain->app;
    qn_columns *set = &domain->set;
    const sp_cell_grid old = domain->grid;
    qn_pruned_partition partition;
    QN_TRY(qn_pruned_weighted(app->comm, domain->partition.whole, domain->partition.mine, weights,
                              USUAL_REACH, &partition));
    QN_TRY(adopt(domain, partition));

    /* The new cuts lead to the owners of all the old cells, so none is forwarded. */
    qn_i32_1d found;
    const int64_t cells = sp_grid_local_cells(&domain->grid);
    QN_TRY(qn_view_create(app->exec, &found, "cell places", QN_DEVICE, QN_MAX(set->count, cells)));
    QN_TRY(qn_columns_add(set, QN_FIELD(&domain->number), "number", 1, QN_MIGRATES));
    QN_TRY(qn_launch(app->exec, find_cell_owners, set->count, .grid = old, .cuts = domain->cuts.ro,
                     .number = domain->number, .found = found));
    QN_TRY(qn_columns_migrate(set, found.ro));
    *moved = qn_comm_reduce_i64(app->comm, QN_OP_SUM, qn_migration_last(set->migration).sent);
    QN_TRY(qn_launch(app->exec, find_arrivals, cells, .grid = domain->grid,
                     .number = domain->number, .found = found));
    qn_columns_remove(set, &domain->number);
    QN_TRY(qn_columns_permute(set, qn_view_range(found, 0, cells).ro));
    qn_view_free(app->exec, &found);
    QN_TRY(qn_columns_reserve(set, cells, 0));
    return qn_columns_trim(set);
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
