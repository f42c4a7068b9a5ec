/* A patch is the part of the grid, or of one face of the box, within a block. Its weight is its
 * volume in whole cells; a face counts as one cell thick. Its cells have an order of their own,
 * which does not depend on the ranks. */
#ifndef SPARTA_SCAN_GRID_PATCH_H
#define SPARTA_SCAN_GRID_PATCH_H

#include "grid/grid.h"

enum { SP_NO_FACE = -1 };

typedef struct {
    double from[3], to[3]; /* in cells */
    int32_t face;
    qn_box cells, mine; /* those that it touches */
} sp_source_patch;

typedef struct {
    int64_t plane[3], number; /* in the patch's order */
} sp_patch_cell;

QN_INLINE double sp_patch_weight(const sp_source_patch *patch) {
    return (patch->to[0] - patch->from[0]) * (patch->to[1] - patch->from[1]) *
           (patch->to[2] - patch->from[2]);
}

QN_INLINE int64_t sp_patch_cells(const sp_source_patch *patch) {
    return qn_box_volume(patch->cells);
}

QN_INLINE int64_t sp_patch_local_cells(const sp_source_patch *patch) {
    return qn_box_volume(patch->mine);
}

QN_INLINE sp_patch_cell sp_patch_local_cell(const sp_source_patch *patch, int64_t index) {
    sp_patch_cell cell;
    qn_box_cell(patch->mine, index, cell.plane);
    cell.number = qn_box_number(patch->cells, cell.plane[0], cell.plane[1], cell.plane[2]);
    return cell;
}

/* Where the patch's part of a plane of cells begins, and its thickness. */
QN_INLINE double sp_patch_start(const sp_source_patch *patch, int axis, int64_t plane) {
    return QN_MAX(patch->from[axis], (double)plane);
}

QN_INLINE double sp_patch_thickness(const sp_source_patch *patch, int axis, int64_t plane) {
    return QN_MIN(patch->to[axis], (double)(plane + 1)) - sp_patch_start(patch, axis, plane);
}

/* What the patch's part of a cell gets of something that a whole cell gets. */
QN_INLINE double sp_patch_share(const sp_source_patch *patch, const sp_patch_cell *cell,
                                double whole) {
    for (int axis = 0; axis < 3; axis++)
        whole *= sp_patch_thickness(patch, axis, cell->plane[axis]);
    return whole;
}

/* The weight of the cells before cell `number`. */
QN_INLINE double sp_patch_weight_before(const sp_source_patch *patch, int64_t number) {
    int64_t plane[3];
    qn_box_cell(patch->cells, number, plane);
    double before = 0, slab = 1;
    for (int axis = 0; axis < 3; axis++) {
        before = (sp_patch_start(patch, axis, plane[axis]) - patch->from[axis]) * slab +
                 sp_patch_thickness(patch, axis, plane[axis]) * before;
        slab *= patch->to[axis] - patch->from[axis];
    }
    return before;
}

/* The coordinate that lies a `fraction` of the way through the patch's part of a cell. */
QN_INLINE double sp_patch_coordinate(const sp_cell_grid *grid, const sp_source_patch *patch,
                                     const sp_patch_cell *cell, int axis, double fraction) {
    const int64_t plane = cell->plane[axis];
    const double place =
        sp_patch_start(patch, axis, plane) + sp_patch_thickness(patch, axis, plane) * fraction;
    const double x = grid->lo[axis] + place * grid->width[axis];
    return axis < grid->dimension ? QN_MIN(x, grid->hi[axis]) : 0;
}

/* The volume of a unit of weight, or for a face its area. */
QN_INLINE double sp_patch_unit(const sp_cell_grid *grid, const sp_source_patch *patch) {
    return patch->face == SP_NO_FACE ? grid->cell_volume
                                     : grid->cell_volume / grid->width[patch->face / 2];
}

#endif
