/* The order of the slots. A rank's subdomain and its ghosts are covered by columns along z,
 * numbered with y fastest, and each column is cut into thin cells. Atoms are stored cell by cell,
 * so the neighbours that an atom has in one column lie in one short run of slots.
 *
 * A column's last cell holds only the holes that fill its last cluster (neighbor.h). After the last
 * column comes one more, for the ghosts that are too deep to be in any list.
 *
 * Where the atoms fill only a small part of the subdomain, the cells between them are widened
 * along each axis. The outermost cells hold all that lies beyond them, so any layout gives the same
 * lists; one that suits the atoms gives them sooner. */
#ifndef MD_CELLS_H
#define MD_CELLS_H

#include "system/common.h"

enum { MD_CELLS_IN_RANGE = 8 }; /* along z, at most; and so many lie beyond the subdomain */

typedef struct {
    double origin[3], width[3], per_width[3]; /* of the cells that have not been widened */
    int size[3];  /* columns along x and y; cells in a column, without that of the holes */
    int reach;    /* in columns: of a list, and of the ghosts around the owned columns */
    double range; /* of a list, with a margin for rounding */
    qn_i32_1d owned, ghosts; /* the first slot of each cell, and the end of the last */

    /* (axis, place): where each begins; without data if none is widened. The origin then serves
     * the longest stretch of even places. */
    qn_const_f64_2d edges;
    double even_from[3], even_to[3];
} md_grid;

typedef struct {
    md_grid grid;
    int cluster, group;
    double density; /* of this rank's atoms, where most of them are */

    /* When they were laid out: the subdomain, its atoms, and the exchanges since. */
    double lo[3], hi[3];
    int64_t atoms, age;
    bool watched; /* the atoms may come to crowd into the wide cells */

    qn_f64_2d edges, samples;
    qn_i32_1d cell, offsets, order, holes, from; /* scratch of a sort */
    qn_f64_2d arrived;
} md_cells;

/* The place of a coordinate along an axis, kept `margin` places from the ends. NaN has one too.
 * `even` says that no cell is widened: callers test that once, and pass a constant. */
QN_INLINE int md_place_in(const md_grid *grid, bool even, int axis, double x, int margin) {
    const double guess = (x - grid->origin[axis]) * grid->per_width[axis];
    if (even || (guess >= grid->even_from[axis] && guess < grid->even_to[axis])) {
        const double first = margin, last = grid->size[axis] - 1 - margin;
        const double above = guess > first ? guess : first;
        return (int)(above < last ? above : last);
    }
    int place = margin;
    QN_UNROLL(1)
    for (int left = grid->size[axis] - 2 * margin; left > 1; left -= left / 2)
        place += qn_at(grid->edges, axis, place + left / 2) <= x ? left / 2 : 0;
    return place;
}

QN_INLINE int md_place(const md_grid *grid, int axis, double x, int margin) {
    return md_place_in(grid, !grid->edges.data, axis, x, margin);
}

/* The lowest cell of a column. */
QN_INLINE int md_column_cell(const md_grid *grid, int cx, int cy) {
    return (cx * grid->size[1] + cy) * (grid->size[2] + 1);
}

/* With that of the deep ghosts. */
QN_INLINE int64_t md_column_count(const md_grid *grid) {
    return (int64_t)grid->size[0] * grid->size[1] + 1;
}

/* The distance, along x or y, from an interval of coordinates to the columns at a place. The
 * outermost owned columns also hold the atoms beyond them. */
QN_INLINE double md_gap(const md_grid *grid, bool even, int axis, int place, double lo, double hi) {
    const double begin =
        even ? grid->origin[axis] + place * grid->width[axis] : qn_at(grid->edges, axis, place);
    const double end = even ? begin + grid->width[axis] : qn_at(grid->edges, axis, place + 1);
    const double below = place > grid->reach ? begin - hi : 0;
    const double above = place < grid->size[axis] - 1 - grid->reach ? lo - end : 0;
    return QN_MAX(QN_MAX(below, above), 0.0);
}

/* Cells [below, above) of a column. */
typedef struct {
    int below, above;
} md_heights;

QN_INLINE md_heights md_cells_near_in(const md_grid *grid, bool even, int cx, int cy,
                                      const double lo[3], const double hi[3]) {
    const double gx = md_gap(grid, even, 0, cx, lo[0], hi[0]);
    const double gy = md_gap(grid, even, 1, cy, lo[1], hi[1]);
    const double chord2 = grid->range * grid->range - gx * gx - gy * gy;
    md_heights near = {0, 0};
    if (chord2 < 0) return near;
    const double chord = sqrt(chord2);
    near.below = md_place_in(grid, even, 2, lo[2] - chord, 0);
    near.above = md_place_in(grid, even, 2, hi[2] + chord, 0) + 1;
    return near;
}

/* The cells of column (cx, cy) that are within range of the block [lo, hi]; perhaps none. */
QN_INLINE md_heights md_cells_near(const md_grid *grid, int cx, int cy, const double lo[3],
                                   const double hi[3]) {
    return grid->edges.data ? md_cells_near_in(grid, false, cx, cy, lo, hi)
                            : md_cells_near_in(grid, true, cx, cy, lo, hi);
}

/* Local. */
qn_status md_cells_create(qn_exec *exec, md_cells *cells);

/* cell_layout.c. Local. Lays the grid out over this rank's atoms, for lists of this range. Columns
 * start at multiples of `cluster` slots, and kernels work on `group` consecutive atoms together. */
qn_status md_plan_cells(const md_system *sys, md_cells *cells, double range, int cluster,
                        int group);

/* Local, after an exchange. Lays it out again if asked to, or if the subdomain or the atoms have
 * moved far. If it can, it keeps the grid's sizes and reach; *reshaped says that it could not. */
qn_status md_follow_atoms(const md_system *sys, md_cells *cells, bool anew, bool *reshaped);

/* Local. About how many atoms a square of so many columns by so many holds, where it is fullest. */
double md_atoms_in_columns(const md_cells *cells, int side);

/* Local. Moves the owned atoms into cell order, and drops the ghosts. */
qn_status md_sort_atoms(md_system *sys, md_cells *cells);

/* New ghosts. With a list, ghost n is the image of owned atom list(n) that is shift(n) away; and
 * without, their positions follow the owned atoms'. */
typedef struct {
    int64_t count;
    qn_const_i32_1d list;
    qn_const_f64_2d shift;
} md_arrivals;

/* Local. Chooses their slots, puts their positions there, and makes the holes between them. */
qn_status md_place_ghosts(md_system *sys, md_cells *cells, md_arrivals arrivals, qn_i32_1d slot);

#endif
