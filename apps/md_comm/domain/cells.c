#include "domain/cells.h"
#include "domain/atoms.h"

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

/* The slot of the item that is `place`-th in the order. */
QN_KERNEL_INLINE int32_t slot_of(const md_sorted *sorted, int64_t place, int32_t item) {
    if (sorted->cluster == 1) return sorted->base + (int32_t)place;
    const int32_t column = qn_at(sorted->cell, item) / sorted->column_cells;
    return sorted->base + (int32_t)place + qn_at(sorted->holes, column);
}

typedef struct {
    md_sorted sorted;
    md_properties from, to;
} md_move_atoms_args;
QN_DECLARE_KERNEL(md_move_atoms);

QN_KERNEL(md_move_atoms, k, place) {
    const int32_t from = qn_at(k->sorted.order, place), to = slot_of(&k->sorted, place, from);
    double x[3], v[3];
    int32_t image[3];
    const int64_t id = qn_at(k->from.id, from);
    const int32_t type = qn_at(k->from.type, from);
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = qn_at(k->from.x, from, axis);
        v[axis] = qn_at(k->from.v, from, axis);
        image[axis] = qn_at(k->from.image, from, axis);
    }
    qn_at(k->to.id, to) = id;
    qn_at(k->to.type, to) = type;
    for (int axis = 0; axis < 3; axis++) {
        qn_at(k->to.x, to, axis) = x[axis];
        qn_at(k->to.v, to, axis) = v[axis];
        qn_at(k->to.image, to, axis) = image[axis];
    }
}

typedef struct {
    md_sorted sorted;
    qn_i32_1d slot;
} md_assign_slots_args;
QN_DECLARE_KERNEL(md_assign_slots);

QN_KERNEL(md_assign_slots, k, place) {
    const int32_t item = qn_at(k->sorted.order, place);
    qn_at(k->slot, item) = slot_of(&k->sorted, place, item);
}

typedef struct {
    md_sorted sorted;
    md_properties atoms;
    bool owned;
} md_make_holes_args;
QN_DECLARE_KERNEL(md_make_holes);

QN_KERNEL(md_make_holes, k, column) {
    const int64_t next = (column + 1) * k->sorted.column_cells;
    for (int32_t i = qn_at(k->sorted.first, next - 1); i < qn_at(k->sorted.first, next); i++) {
        qn_at(k->atoms.type, i) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(k->atoms.x, i, axis) = MD_FAR;
        if (!k->owned) continue;
        qn_at(k->atoms.id, i) = 0;
        for (int axis = 0; axis < 3; axis++) {
            qn_at(k->atoms.v, i, axis) = 0;
            qn_at(k->atoms.image, i, axis) = 0;
        }
    }
}

#if QN_PASS_HOST
#include <quern/scan.h>
#include <quern/sort.h>

#include "md.h"

enum { REACH_LIMIT = 4, LEAST_CELL_BUDGET = 1 << 14 };

qn_status md_cells_create(md_state *md) {
    md_cells *cells = &md->cells;
    qn_i32_1d *views[] = {&cells->grid.owned, &cells->grid.ghosts, &cells->cell,
                          &cells->offsets,    &cells->order,       &cells->holes};
    for (int n = 0; n < QN_COUNT_OF(views); n++)
        QN_TRY(qn_view_create(md->exec, views[n], "cells", QN_UNINITIALIZED, 0));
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
        grid->origin[axis] = md_brick_edge(box, axis, box->mine[axis]) - layers * width;
        size[axis] = ceil(box->length[axis] / box->grid[axis] / width) + 2 * layers;
    }
    if (size[0] * size[1] * (size[2] + 1) > budget) return false;
    for (int axis = 0; axis < 3; axis++) grid->size[axis] = (int)size[axis];
    return true;
}

qn_status md_plan_cells(md_state *md) {
    md_cells *cells = &md->cells;
    md_grid *grid = &cells->grid;
    const double atoms = (double)md->atoms.total;
    grid->range = md_ghost_depth(md) * (1 + 1e-9);

    /* The atoms that an engine takes together should fill a cube. */
    const double side = cbrt(md->engine->group * md_box_volume(&md->box) / fmax(atoms, 1));
    grid->reach = (int)fmin(fmax(round(grid->range / side), 1), REACH_LIMIT);

    /* A thin gas gets wider cells, so that memory follows the atoms and not the volume. */
    const double budget = fmin(LEAST_CELL_BUDGET + 4 * atoms / md->app->ranks, INT32_MAX / 2.0);
    double stretch = 1;
    while (!lay_out(grid, &md->box, stretch, budget)) stretch *= 1.25;

    const int64_t columns = (int64_t)grid->size[0] * grid->size[1];
    const int64_t bounds = columns * (grid->size[2] + 1) + 1;
    QN_TRY(qn_view_reserve(md->exec, &grid->owned, bounds));
    QN_TRY(qn_view_reserve(md->exec, &grid->ghosts, bounds));
    QN_TRY(qn_view_reserve(md->exec, &cells->offsets, bounds));
    return qn_view_reserve(md->exec, &cells->holes, columns + 1);
}

/* Sorts the owned slots, or the `count` ghosts after them, and says how many holes they need. */
static qn_status sort(md_state *md, bool owned, int64_t count, md_sorted *sorted, int64_t *holes) {
    md_cells *cells = &md->cells;
    const md_grid *grid = &cells->grid;
    const md_properties *atoms = &md->atoms.now;
    const int64_t columns = (int64_t)grid->size[0] * grid->size[1];
    const int64_t bounds = columns * (grid->size[2] + 1) + 1;
    QN_TRY(qn_view_reserve(md->exec, &cells->cell, count));
    QN_TRY(qn_view_reserve(md->exec, &cells->order, count));
    *sorted = (md_sorted){.cell = qn_view_range(cells->cell, 0, count),
                          .offsets = qn_view_range(cells->offsets, 0, bounds),
                          .order = cells->order,
                          .holes = cells->holes,
                          .first = owned ? grid->owned : grid->ghosts,
                          .column_cells = grid->size[2] + 1,
                          .cluster = md->engine->cluster,
                          .base = owned ? 0 : (int32_t)md->atoms.slots};

    QN_TRY(qn_launch(md->exec, md_find_cells, count, .grid = *grid, .x = atoms->x.ro,
                     .type = atoms->type.ro, .first = sorted->base, .owned = owned,
                     .cell = sorted->cell));
    QN_TRY(qn_sort_by_cell(md->exec, sorted->cell.ro, sorted->offsets, sorted->order));
    *holes = 0;
    if (sorted->cluster > 1) {
        QN_TRY(qn_launch_with(md->exec, md_count_holes, columns, *sorted));
        QN_TRY(qn_offset_scan_i32(md->exec, qn_view_range(cells->holes, 0, columns).ro,
                                  cells->holes, holes));
    }
    return qn_launch_with(md->exec, md_find_first_slots, bounds, *sorted);
}

static qn_status make_holes(md_state *md, const md_sorted *sorted, bool owned) {
    const md_grid *grid = &md->cells.grid;
    if (sorted->cluster == 1) return QN_OK;
    return qn_launch(md->exec, md_make_holes, (int64_t)grid->size[0] * grid->size[1],
                     .sorted = *sorted, .atoms = md->atoms.now, .owned = owned);
}

qn_status md_sort_atoms(md_state *md) {
    md_atoms *atoms = &md->atoms;
    md_sorted sorted;
    int64_t holes;
    QN_TRY(sort(md, true, atoms->slots, &sorted, &holes));
    atoms->all_slots = atoms->slots = atoms->count + holes;
    QN_TRY(md_atoms_reserve(md, atoms->slots, atoms->slots));
    QN_TRY(qn_launch(md->exec, md_move_atoms, atoms->count, .sorted = sorted, .from = atoms->now,
                     .to = atoms->spare));
    const md_properties before = atoms->now;
    atoms->now = atoms->spare;
    atoms->spare = before;
    return make_holes(md, &sorted, true);
}

qn_status md_place_ghosts(md_state *md, int64_t count, qn_i32_1d slot) {
    md_atoms *atoms = &md->atoms;
    md_sorted sorted;
    int64_t holes;
    QN_TRY(sort(md, false, count, &sorted, &holes));
    atoms->all_slots = atoms->slots + count + holes;
    QN_TRY(md_atoms_reserve(md, atoms->slots, atoms->all_slots));
    QN_TRY(qn_launch(md->exec, md_assign_slots, count, .sorted = sorted, .slot = slot));
    return make_holes(md, &sorted, false);
}
#endif
