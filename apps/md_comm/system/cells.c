/* Sorting atoms and ghosts into cells. */
#include "system/cells.h"
#include "system/atoms.h"

typedef struct {
    md_grid grid;
    qn_const_f64_2d x;
    qn_const_i32_1d type;
    qn_i32_1d cell;
} md_find_cells_args, md_find_uneven_cells_args;
QN_DECLARE_KERNEL(md_find_cells);
QN_DECLARE_KERNEL(md_find_uneven_cells);

QN_KERNEL_INLINE int place_of(const md_find_cells_args *k, bool even, int64_t i, int axis) {
    return md_place_in(&k->grid, even, axis, MD_AT(k->x, i, axis), axis < 2 ? k->grid.reach : 0);
}

QN_KERNEL_INLINE void find_cell(const md_find_cells_args *k, bool even, int64_t i) {
    const int cell = md_column_cell(&k->grid, place_of(k, even, i, 0), place_of(k, even, i, 1)) +
                     place_of(k, even, i, 2);
    qn_at(k->cell, i) = qn_at(k->type, i) == 0 ? -1 : cell;
}

QN_SIMD_KERNEL(md_find_cells, k, i) {
    find_cell(k, true, i);
}

QN_KERNEL(md_find_uneven_cells, k, i) {
    find_cell(k, false, i);
}

typedef struct {
    md_grid grid;
    md_arrivals arrivals;
    qn_const_f64_2d x;
    int64_t first;
    double lo[3], hi[3]; /* beyond which a ghost is in no list */
    qn_i32_1d cell;
    qn_f64_2d arrived;
} md_find_ghost_cells_args;
QN_DECLARE_KERNEL(md_find_ghost_cells);

QN_KERNEL(md_find_ghost_cells, k, n) {
    const md_arrivals *arrivals = &k->arrivals;
    const bool images = arrivals->list.data != NULL;
    const int64_t i = images ? qn_at(arrivals->list, n) : k->first + n;
    int place[3];
    bool deep = false;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double x = qn_at(k->x, i, axis) + (images ? qn_at(arrivals->shift, n, axis) : 0);
        qn_at(k->arrived, n, axis) = x;
        place[axis] = md_place(&k->grid, axis, x, 0);
        deep |= (x < k->lo[axis]) | (x > k->hi[axis]);
    }
    qn_at(k->cell, n) = deep ? md_column_cell(&k->grid, k->grid.size[0], 0)
                             : md_column_cell(&k->grid, place[0], place[1]) + place[2];
}

/* A sort's result. `holes` counts those before each column, if there are clusters. */
typedef struct {
    qn_i32_1d cell, offsets, order, holes, first;
    int column_cells, cluster;
    int32_t base;
} md_sorted, md_count_holes_args;
QN_DECLARE_KERNEL(md_count_holes);

QN_KERNEL(md_count_holes, k, column) {
    const int32_t atoms = qn_at(k->offsets, (column + 1) * k->column_cells) -
                          qn_at(k->offsets, column * k->column_cells);
    qn_at(k->holes, column) = (k->cluster - atoms % k->cluster) % k->cluster;
}

/* For owned atoms, `map` gets the atom of each slot. For ghosts it gets the slot of each, and that
 * gets its position. Without clusters, the same iterations find each cell's first slot. */
typedef struct {
    md_sorted sorted;
    md_atom_arrays atoms;
    int64_t items;
    qn_i32_1d map;
    qn_const_f64_2d arrived;
} md_assign_slots_args, md_make_holes_args;
QN_DECLARE_KERNEL(md_assign_slots);
QN_DECLARE_KERNEL(md_make_holes);

QN_KERNEL(md_assign_slots, k, place) {
    const md_sorted *sorted = &k->sorted;
    if (sorted->cluster == 1 && place < sorted->offsets.extent[0])
        qn_at(sorted->first, place) = sorted->base + qn_at(sorted->offsets, place);
    if (place >= k->items) return;
    const int32_t item = qn_at(sorted->order, place);
    int32_t slot = sorted->base + (int32_t)place;
    if (sorted->cluster > 1)
        slot += qn_at(sorted->holes, qn_at(sorted->cell, item) / sorted->column_cells);
    const bool owned = !k->arrived.data;
    qn_at(k->map, owned ? slot : item) = owned ? item : slot;
    for (int axis = 0; axis < 3 && !owned; axis++)
        qn_at(k->atoms.x, slot, axis) = qn_at(k->arrived, item, axis);
}

/* It also finds the first slots of the column's cells. */
QN_KERNEL(md_make_holes, k, column) {
    const md_sorted *sorted = &k->sorted;
    const int64_t next = (column + 1) * sorted->column_cells;
    const int32_t before = sorted->base + qn_at(sorted->holes, column);
    QN_SIMD
    for (int64_t cell = next - sorted->column_cells; cell < next; cell++)
        qn_at(sorted->first, cell) = before + qn_at(sorted->offsets, cell);
    const int32_t end =
        sorted->base + qn_at(sorted->holes, column + 1) + qn_at(sorted->offsets, next);
    if (next + 1 == sorted->offsets.extent[0]) qn_at(sorted->first, next) = end;
    for (int32_t i = qn_at(sorted->first, next - 1); i < end; i++) {
        qn_at(k->atoms.type, i) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(k->atoms.x, i, axis) = MD_FAR;
    }
}

#if QN_PASS_HOST
#include <quern/scan.h>
#include <quern/sort.h>

#include "system/system.h"

qn_status md_cells_create(qn_exec *exec, md_cells *cells) {
    qn_i32_1d *views[] = {&cells->grid.owned, &cells->grid.ghosts, &cells->cell, &cells->offsets,
                          &cells->order,      &cells->holes,       &cells->from};
    for (int n = 0; n < QN_COUNT_OF(views); n++)
        QN_TRY(qn_view_create(exec, views[n], "cells", QN_UNINITIALIZED, 0));
    return qn_view_create(exec, &cells->arrived, "new ghosts", QN_LAYOUT_NATIVE | QN_UNINITIALIZED,
                          0, 3);
}

/* Makes room to sort the owned slots, or `count` ghosts after them. Where there are neither holes
 * nor slots before, the sort's offsets are the cells' first slots. */
static qn_status begin_sort(const md_system *sys, md_cells *cells, bool owned, int64_t count,
                            md_sorted *sorted) {
    md_grid *grid = &cells->grid;
    const int64_t columns = md_column_count(grid), bounds = columns * (grid->size[2] + 1) + 1;
    qn_i32_1d *first = owned ? &grid->owned : &grid->ghosts;
    qn_i32_1d *offsets = owned && cells->cluster == 1 ? first : &cells->offsets;
    QN_TRY(qn_view_reserve(sys->exec, first, bounds));
    QN_TRY(qn_view_reserve(sys->exec, offsets, bounds));
    QN_TRY(qn_view_reserve(sys->exec, &cells->holes, columns + 1));
    QN_TRY(qn_view_reserve(sys->exec, &cells->cell, count));
    QN_TRY(qn_view_reserve(sys->exec, &cells->order, count));
    *sorted = (md_sorted){.cell = qn_view_range(cells->cell, 0, count),
                          .offsets = qn_view_range(*offsets, 0, bounds),
                          .order = cells->order,
                          .holes = qn_view_range(cells->holes, 0, columns + 1),
                          .first = *first,
                          .column_cells = grid->size[2] + 1,
                          .cluster = cells->cluster,
                          .base = owned ? 0 : (int32_t)sys->set.count};
    return QN_OK;
}

/* Sorts the items, whose cells have been found, and says how many holes they need. */
static qn_status sort(qn_exec *exec, const md_sorted *sorted, int64_t *holes) {
    const int64_t columns = sorted->holes.extent[0] - 1;
    QN_TRY(qn_sort_by_cell(exec, sorted->cell.ro, sorted->offsets, sorted->order));
    *holes = 0;
    if (sorted->cluster == 1) return QN_OK;
    QN_TRY(qn_launch_with(exec, md_count_holes, columns, *sorted));
    return qn_offset_scan_i32(exec, qn_view_range(sorted->holes, 0, columns).ro, sorted->holes,
                              holes);
}

static qn_status assign_slots(const md_system *sys, const md_sorted *sorted, int64_t items,
                              qn_i32_1d map, qn_const_f64_2d arrived) {
    const int64_t cells = sorted->cluster == 1 ? sorted->offsets.extent[0] : 0;
    return qn_launch(sys->exec, md_assign_slots, QN_MAX(items, cells), .sorted = *sorted,
                     .atoms = sys->atoms, .items = items, .map = map, .arrived = arrived);
}

static qn_status make_holes(const md_system *sys, const md_sorted *sorted) {
    if (sorted->cluster == 1) return QN_OK;
    return qn_launch(sys->exec, md_make_holes, sorted->holes.extent[0] - 1, .sorted = *sorted,
                     .atoms = sys->atoms);
}

qn_status md_sort_atoms(md_system *sys, md_cells *cells) {
    md_sorted sorted;
    int64_t holes;
    QN_TRY(begin_sort(sys, cells, true, sys->set.count, &sorted));
    const md_find_cells_args args = {cells->grid, sys->atoms.x.ro, sys->atoms.type.ro, sorted.cell};
    QN_TRY(cells->grid.edges.data
               ? qn_launch_with(sys->exec, md_find_uneven_cells, sys->set.count, args)
               : qn_launch_with(sys->exec, md_find_cells, sys->set.count, args));
    QN_TRY(sort(sys->exec, &sorted, &holes));
    const int64_t slots = sys->nlocal + holes;
    QN_TRY(qn_columns_reserve(&sys->set, slots, 0));
    if (cells->cluster > 1) {
        QN_TRY(qn_view_reserve(sys->exec, &cells->from, slots));
        QN_TRY(qn_view_fill(sys->exec, qn_view_range(cells->from, 0, slots), -1));
        QN_TRY(assign_slots(sys, &sorted, sys->nlocal, cells->from, (qn_const_f64_2d){0}));
    }
    const qn_i32_1d from = cells->cluster > 1 ? cells->from : cells->order;
    QN_TRY(qn_columns_permute(&sys->set, qn_view_range(from, 0, slots).ro));
    return make_holes(sys, &sorted);
}

qn_status md_place_ghosts(md_system *sys, md_cells *cells, md_arrivals arrivals, qn_i32_1d slot) {
    const md_box *box = &sys->box;
    const int64_t count = arrivals.count;
    md_sorted sorted;
    int64_t holes;
    QN_TRY(begin_sort(sys, cells, false, count, &sorted));
    if (cells->arrived.extent[0] < count)
        QN_TRY(qn_view_resize(sys->exec, &cells->arrived, count + count / 8, 3));
    md_find_ghost_cells_args args = {.grid = cells->grid,
                                     .arrivals = arrivals,
                                     .x = sys->atoms.x.ro,
                                     .first = sys->set.count,
                                     .cell = sorted.cell,
                                     .arrived = cells->arrived};
    const double range = cells->grid.range + 1e-14 * md_box_extent(box);
    for (int axis = 0; axis < 3; axis++) {
        args.lo[axis] = md_subdomain_face(box, axis, box->mine.lo[axis]) - range;
        args.hi[axis] = md_subdomain_face(box, axis, box->mine.hi[axis]) + range;
    }
    QN_TRY(qn_launch_with(sys->exec, md_find_ghost_cells, count, args));
    QN_TRY(sort(sys->exec, &sorted, &holes));
    sys->set.ghosts = count + holes;
    QN_TRY(qn_columns_reserve(&sys->set, sys->set.count, sys->set.ghosts));
    QN_TRY(assign_slots(sys, &sorted, count, slot, cells->arrived.ro));
    return make_holes(sys, &sorted);
}
#endif
