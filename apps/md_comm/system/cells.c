#include "system/cells.h"
#include "system/atoms.h"

typedef struct {
    md_grid grid;
    qn_const_f64_2d x;
    qn_const_i32_1d type;
    int64_t first;
    bool owned;
    qn_i32_1d cell;
} md_find_cells_args;
QN_DECLARE_KERNEL(md_find_cells);

QN_SIMD_KERNEL(md_find_cells, k, n) {
    const int64_t i = k->first + n;
    const int margin = k->owned ? k->grid.reach : 0;
    const int cell = md_column_cell(&k->grid, md_place(&k->grid, 0, qn_at(k->x, i, 0), margin),
                                    md_place(&k->grid, 1, qn_at(k->x, i, 1), margin)) +
                     md_place(&k->grid, 2, qn_at(k->x, i, 2), 0);
    qn_at(k->cell, n) = k->owned && qn_at(k->type, i) == 0 ? -1 : cell;
}

/* A sort's result. `holes` counts those before each column, if there are clusters. */
typedef struct {
    qn_i32_1d cell, offsets, order, holes, first;
    int column_cells, cluster;
    int32_t base;
} md_sorted, md_count_holes_args, md_find_first_slots_args;
QN_DECLARE_KERNEL(md_count_holes);
QN_DECLARE_KERNEL(md_find_first_slots);

QN_KERNEL(md_count_holes, k, column) {
    const int32_t atoms = qn_at(k->offsets, (column + 1) * k->column_cells) -
                          qn_at(k->offsets, column * k->column_cells);
    qn_at(k->holes, column) = (k->cluster - atoms % k->cluster) % k->cluster;
}

QN_KERNEL(md_find_first_slots, k, cell) {
    const int32_t holes = k->cluster > 1 ? qn_at(k->holes, (int32_t)cell / k->column_cells) : 0;
    qn_at(k->first, cell) = k->base + qn_at(k->offsets, cell) + holes;
}

/* For owned atoms, the atom that each slot gets; and for ghosts, the slot that each gets. */
typedef struct {
    md_sorted sorted;
    md_atom_arrays atoms;
    qn_i32_1d map;
    bool owned;
} md_assign_slots_args, md_make_holes_args;
QN_DECLARE_KERNEL(md_assign_slots);
QN_DECLARE_KERNEL(md_make_holes);

QN_KERNEL(md_assign_slots, k, place) {
    const md_sorted *sorted = &k->sorted;
    const int32_t item = qn_at(sorted->order, place);
    int32_t slot = sorted->base + (int32_t)place;
    if (sorted->cluster > 1)
        slot += qn_at(sorted->holes, qn_at(sorted->cell, item) / sorted->column_cells);
    qn_at(k->map, k->owned ? slot : item) = k->owned ? item : slot;
}

QN_KERNEL(md_make_holes, k, column) {
    const int64_t next = (column + 1) * k->sorted.column_cells;
    for (int32_t i = qn_at(k->sorted.first, next - 1); i < qn_at(k->sorted.first, next); i++) {
        qn_at(k->atoms.type, i) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(k->atoms.x, i, axis) = MD_FAR;
    }
}

#if QN_PASS_HOST
#include <quern/scan.h>
#include <quern/sort.h>

#include "system/system.h"

enum { REACH_LIMIT = 4, LEAST_CELL_BUDGET = 1 << 14 };

qn_status md_cells_create(qn_exec *exec, md_cells *cells) {
    qn_i32_1d *views[] = {&cells->grid.owned, &cells->grid.ghosts, &cells->cell, &cells->offsets,
                          &cells->order,      &cells->holes,       &cells->from};
    for (int n = 0; n < QN_COUNT_OF(views); n++)
        QN_TRY(qn_view_create(exec, views[n], "cells", QN_UNINITIALIZED, 0));
    return QN_OK;
}

/* Lays out cells that are `stretch` times as wide as lists need, unless they exceed the budget. */
static bool lay_out(md_grid *grid, const md_box *box, double stretch, double budget) {
    double size[3];
    for (int axis = 0; axis < 3; axis++) {
        const int layers = axis == 2 ? MD_CELLS_IN_RANGE : grid->reach;
        const double width = stretch * grid->range / layers;
        grid->width[axis] = width;
        grid->per_width[axis] = 1 / width;
        grid->origin[axis] = md_plane_at(box, axis, box->mine.lo[axis]) - layers * width;
        size[axis] = ceil(md_subdomain_length(box, axis) / width) + 2 * layers;
    }
    if (size[0] * size[1] * (size[2] + 1) > budget) return false;
    for (int axis = 0; axis < 3; axis++) grid->size[axis] = (int)size[axis];
    return true;
}

qn_status md_plan_cells(const md_system *sys, md_cells *cells, double range, int cluster,
                        int group) {
    md_grid *grid = &cells->grid;
    const double atoms = (double)sys->natoms;
    grid->range = (range + 1e-14 * md_box_extent(&sys->box)) * (1 + 1e-9);
    cells->cluster = cluster;

    /* The atoms that a kernel takes together should fill a cube. */
    const double side =
        pow(group * md_box_volume(&sys->box) / fmax(atoms, 1), 1.0 / sys->box.dimension);
    grid->reach = (int)fmin(fmax(round(grid->range / side), 1), REACH_LIMIT);

    /* A thin gas gets wider cells, so that memory follows the atoms and not the volume. */
    const double budget = fmin(LEAST_CELL_BUDGET + 4 * atoms / sys->app->ranks, INT32_MAX / 2.0);
    double stretch = 1;
    while (!lay_out(grid, &sys->box, stretch, budget)) stretch *= 1.25;

    const int64_t columns = (int64_t)grid->size[0] * grid->size[1];
    const int64_t bounds = columns * (grid->size[2] + 1) + 1;
    QN_TRY(qn_view_reserve(sys->exec, &grid->owned, bounds));
    QN_TRY(qn_view_reserve(sys->exec, &grid->ghosts, bounds));
    QN_TRY(qn_view_reserve(sys->exec, &cells->offsets, bounds));
    return qn_view_reserve(sys->exec, &cells->holes, columns + 1);
}

/* Sorts the owned slots, or the `count` ghosts after them, and says how many holes they need. */
static qn_status sort(const md_system *sys, md_cells *cells, bool owned, int64_t count,
                      md_sorted *sorted, int64_t *holes) {
    const md_grid *grid = &cells->grid;
    const md_atom_arrays *atoms = &sys->atoms;
    const int64_t columns = (int64_t)grid->size[0] * grid->size[1];
    const int64_t bounds = columns * (grid->size[2] + 1) + 1;
    QN_TRY(qn_view_reserve(sys->exec, &cells->cell, count));
    QN_TRY(qn_view_reserve(sys->exec, &cells->order, count));
    *sorted = (md_sorted){.cell = qn_view_range(cells->cell, 0, count),
                          .offsets = qn_view_range(cells->offsets, 0, bounds),
                          .order = cells->order,
                          .holes = cells->holes,
                          .first = owned ? grid->owned : grid->ghosts,
                          .column_cells = grid->size[2] + 1,
                          .cluster = cells->cluster,
                          .base = owned ? 0 : (int32_t)sys->set.count};

    QN_TRY(qn_launch(sys->exec, md_find_cells, count, .grid = *grid, .x = atoms->x.ro,
                     .type = atoms->type.ro, .first = sorted->base, .owned = owned,
                     .cell = sorted->cell));
    QN_TRY(qn_sort_by_cell(sys->exec, sorted->cell.ro, sorted->offsets, sorted->order));
    *holes = 0;
    if (sorted->cluster > 1) {
        QN_TRY(qn_launch_with(sys->exec, md_count_holes, columns, *sorted));
        QN_TRY(qn_offset_scan_i32(sys->exec, qn_view_range(cells->holes, 0, columns).ro,
                                  cells->holes, holes));
    }
    return qn_launch_with(sys->exec, md_find_first_slots, bounds, *sorted);
}

static qn_status make_holes(const md_system *sys, const md_cells *cells, const md_sorted *sorted) {
    if (sorted->cluster == 1) return QN_OK;
    return qn_launch(sys->exec, md_make_holes, (int64_t)cells->grid.size[0] * cells->grid.size[1],
                     .sorted = *sorted, .atoms = sys->atoms);
}

qn_status md_sort_atoms(md_system *sys, md_cells *cells) {
    md_sorted sorted;
    int64_t holes;
    QN_TRY(sort(sys, cells, true, sys->set.count, &sorted, &holes));
    const int64_t slots = sys->nlocal + holes;
    QN_TRY(qn_columns_reserve(&sys->set, slots, 0));
    if (holes > 0) {
        QN_TRY(qn_view_reserve(sys->exec, &cells->from, slots));
        QN_TRY(qn_view_fill(sys->exec, qn_view_range(cells->from, 0, slots), -1));
        QN_TRY(qn_launch(sys->exec, md_assign_slots, sys->nlocal, .sorted = sorted,
                         .map = cells->from, .owned = true));
    }
    const qn_i32_1d from = holes > 0 ? cells->from : cells->order;
    QN_TRY(qn_columns_permute(&sys->set, qn_view_range(from, 0, slots).ro));
    return make_holes(sys, cells, &sorted);
}

qn_status md_place_ghosts(md_system *sys, md_cells *cells, int64_t count, qn_i32_1d slot) {
    md_sorted sorted;
    int64_t holes;
    QN_TRY(sort(sys, cells, false, count, &sorted, &holes));
    sys->set.ghosts = count + holes;
    QN_TRY(qn_columns_reserve(&sys->set, sys->set.count, sys->set.ghosts));
    QN_TRY(qn_launch(sys->exec, md_assign_slots, count, .sorted = sorted, .map = slot));
    return make_holes(sys, cells, &sorted);
}
#endif
