/* The order of the slots. A rank's subdomain and its ghosts are covered by columns along z,
 * numbered with y fastest, and each column is cut into thin cells. Atoms are stored cell by cell,
 * so the neighbours that an atom has in one column lie in one short run of slots.
 *
 * A column's last cell holds only the holes that fill its last cluster (neighbor.h). */
#ifndef MD_CELLS_H
#define MD_CELLS_H

#include "system/common.h"

enum { MD_CELLS_IN_RANGE = 8 }; /* along z, at most; and so many lie beyond the subdomain */

typedef struct {
    double origin[3], width[3], per_width[3];
    int size[3];  /* columns along x and y; cells in a column, without that of the holes */
    int reach;    /* in columns: of a list, and of the ghosts around the owned columns */
    double range; /* of a list, with a margin for rounding */
    qn_i32_1d owned, ghosts; /* the first slot of each cell, and the end of the last */
} md_grid;

typedef struct {
    md_grid grid;
    int cluster;
    qn_i32_1d cell, offsets, order, holes, from; /* scratch of a sort */
} md_cells;

/* The place of a coordinate along an axis, kept `margin` places from the ends. NaN has one too. */
QN_INLINE int md_place(const md_grid *grid, int axis, double x, int margin) {
    const double place = (x - grid->origin[axis]) * grid->per_width[axis];
    const double first = margin, last = grid->size[axis] - 1 - margin;
    const double above = place > first ? place : first;
    return (int)(above < last ? above : last);
}

/* The lowest cell of a column. */
QN_INLINE int md_column_cell(const md_grid *grid, int cx, int cy) {
    return (cx * grid->size[1] + cy) * (grid->size[2] + 1);
}

/* The distance, along x or y, from an interval of coordinates to the columns at a place. The
 * outermost owned columns also hold the atoms beyond them. */
QN_INLINE double md_gap(const md_grid *grid, int axis, int place, double lo, double hi) {
    const double edge = grid->origin[axis] + place * grid->width[axis];
    const double below = place > grid->reach ? edge - hi : 0;
    const double above =
        place < grid->size[axis] - 1 - grid->reach ? lo - (edge + grid->width[axis]) : 0;
    return QN_MAX(QN_MAX(below, above), 0.0);
}

/* Cells [below, above) of a column. */
typedef struct {
    int below, above;
} md_heights;

/* The cells of column (cx, cy) that are within range of the block [lo, hi]; perhaps none. */
QN_INLINE md_heights md_cells_near(const md_grid *grid, int cx, int cy, const double lo[3],
                                   const double hi[3]) {
    const double gx = md_gap(grid, 0, cx, lo[0], hi[0]), gy = md_gap(grid, 1, cy, lo[1], hi[1]);
    const double chord2 = grid->range * grid->range - gx * gx - gy * gy;
    md_heights near = {0, 0};
    if (chord2 < 0) return near;
    const double chord = sqrt(chord2);
    near.below = md_place(grid, 2, lo[2] - chord, 0);
    near.above = md_place(grid, 2, hi[2] + chord, 0) + 1;
    return near;
}

/* Local. */
qn_status md_cells_create(qn_exec *exec, md_cells *cells);

/* Local. Lays the grid out for lists of this range. Columns start at multiples of `cluster` slots,
 * and kernels work on `group` consecutive atoms together. */
qn_status md_plan_cells(const md_system *sys, md_cells *cells, double range, int cluster,
                        int group);

/* Local. Moves the owned atoms into cell order, and drops the ghosts. */
qn_status md_sort_atoms(md_system *sys, md_cells *cells);

/* Local. Chooses slots for `count` ghosts, whose positions follow the owned atoms', and makes the
 * holes between them. The caller then brings each ghost to its slot. */
qn_status md_place_ghosts(md_system *sys, md_cells *cells, int64_t count, qn_i32_1d slot);

#endif
