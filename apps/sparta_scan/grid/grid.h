/* The grid of equal cells, and this rank's block of them, as kernels see it. Outside this folder a
 * cell is a number, local or global, and a gas volume: only here is it where three planes meet. */
#ifndef SPARTA_SCAN_GRID_GRID_H
#define SPARTA_SCAN_GRID_GRID_H

#include <math.h>

#include <quern/boxes.h>

typedef struct {
    int32_t dimension;
    int32_t cells[3];
    double lo[3], hi[3];
    double width[3], per_length[3]; /* a cell's edge, and its inverse */
    double cell_volume;             /* of depth 1 in two dimensions */
    int32_t first[3], span[3];      /* this rank's cells */
} sp_cell_grid;

QN_INLINE int32_t sp_grid_local_cells(const sp_cell_grid *grid) {
    return grid->span[0] * grid->span[1] * grid->span[2];
}

/* The volume that the gas has in a local cell. */
QN_INLINE double sp_grid_gas_volume(const sp_cell_grid *grid, QN_UNUSED int32_t cell) {
    return grid->cell_volume;
}

/* The plane of cells that holds a coordinate which is safely inside the box. */
QN_INLINE int32_t sp_grid_inner_plane(const sp_cell_grid *grid, int axis, double x) {
    return (int32_t)((x - grid->lo[axis]) * grid->per_length[axis]);
}

/* The same for any coordinate: the box's upper face belongs to the last plane. */
QN_INLINE int32_t sp_grid_plane(const sp_cell_grid *grid, int axis, double x) {
    const double place = (x - grid->lo[axis]) * grid->per_length[axis];
    const double last = grid->cells[axis] - 1, above = place > 0 ? place : 0;
    return (int32_t)(above < last ? above : last);
}

QN_INLINE bool sp_grid_owns(const sp_cell_grid *grid, int axis, int32_t plane) {
    return plane >= grid->first[axis] && plane < grid->first[axis] + grid->span[axis];
}

QN_INLINE int32_t sp_grid_local_cell(const sp_cell_grid *grid, int32_t i, int32_t j, int32_t k) {
    return i - grid->first[0] +
           grid->span[0] * (j - grid->first[1] + grid->span[1] * (k - grid->first[2]));
}

/* The three planes that meet in a local cell. */
QN_INLINE void sp_grid_planes_of(const sp_cell_grid *grid, int32_t cell, int32_t plane[3]) {
    const int32_t row = cell / grid->span[0], layer = row / grid->span[1];
    plane[0] = grid->first[0] + cell - row * grid->span[0];
    plane[1] = grid->first[1] + row - layer * grid->span[1];
    plane[2] = grid->first[2] + layer;
}

/* A cell's number in the whole grid, from 0 and with x fastest. */
QN_INLINE int64_t sp_grid_number(const sp_cell_grid *grid, const int32_t plane[3]) {
    return plane[0] + grid->cells[0] * (plane[1] + (int64_t)grid->cells[1] * plane[2]);
}

QN_INLINE int64_t sp_grid_global_cell(const sp_cell_grid *grid, int32_t cell) {
    int32_t plane[3];
    sp_grid_planes_of(grid, cell, plane);
    return sp_grid_number(grid, plane);
}

QN_INLINE int64_t sp_grid_total_cells(const sp_cell_grid *grid) {
    return (int64_t)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

/* The global numbers of cells that are visited in rising order, which need a division only once a
 * row. It starts as zeros. */
typedef struct {
    int32_t row_begin, row_end;
    int64_t row_global;
} sp_grid_cursor;

QN_INLINE int64_t sp_grid_next_global_cell(const sp_cell_grid *grid, sp_grid_cursor *cursor,
                                           int32_t cell) {
    if (cell >= cursor->row_end) {
        cursor->row_begin = cell - cell % grid->span[0];
        cursor->row_end = cursor->row_begin + grid->span[0];
        cursor->row_global = sp_grid_global_cell(grid, cursor->row_begin);
    }
    return cursor->row_global + (cell - cursor->row_begin);
}

/* ---- From points to cells ---- */

enum { SP_GRID_ELSEWHERE = -1 };

/* The local cell of a point in the safe zone. A `flat` grid has one layer. */
QN_INLINE int32_t sp_grid_inner_cell(const sp_cell_grid *grid, double x, double y, double z,
                                     bool flat) {
    return sp_grid_local_cell(grid, sp_grid_inner_plane(grid, 0, x),
                              sp_grid_inner_plane(grid, 1, y),
                              flat ? 0 : sp_grid_inner_plane(grid, 2, z));
}

/* The local cell of any point, or SP_GRID_ELSEWHERE if another rank has it. */
QN_INLINE int32_t sp_grid_cell_at(const sp_cell_grid *grid, const double x[3]) {
    const int32_t i = sp_grid_plane(grid, 0, x[0]), j = sp_grid_plane(grid, 1, x[1]),
                  k = sp_grid_plane(grid, 2, x[2]);
    const bool mine =
        sp_grid_owns(grid, 0, i) && sp_grid_owns(grid, 1, j) && sp_grid_owns(grid, 2, k);
    return mine ? sp_grid_local_cell(grid, i, j, k) : SP_GRID_ELSEWHERE;
}

QN_INLINE int32_t sp_grid_own_plane(const sp_cell_grid *grid, int axis, double x) {
    const int32_t plane = sp_grid_plane(grid, axis, x),
                  last = grid->first[axis] + grid->span[axis] - 1;
    return QN_MAX(grid->first[axis], QN_MIN(plane, last));
}

/* The local cell that is nearest to a point. */
QN_INLINE int32_t sp_grid_nearest_cell(const sp_cell_grid *grid, double x, double y, double z) {
    return sp_grid_local_cell(grid, sp_grid_own_plane(grid, 0, x), sp_grid_own_plane(grid, 1, y),
                              sp_grid_own_plane(grid, 2, z));
}

QN_INLINE int64_t sp_grid_global_cell_at(const sp_cell_grid *grid, const double x[3]) {
    const int32_t plane[3] = {sp_grid_plane(grid, 0, x[0]), sp_grid_plane(grid, 1, x[1]),
                              sp_grid_plane(grid, 2, x[2])};
    return sp_grid_number(grid, plane);
}

/* Beyond the neighbours this may be a forwarder, which has to pass a particle on. */
QN_INLINE int sp_grid_owner_at(const sp_cell_grid *grid, qn_const_cut_1d cuts, const double x[3]) {
    return qn_owner_of(cuts, sp_grid_plane(grid, 0, x[0]), sp_grid_plane(grid, 1, x[1]),
                       sp_grid_plane(grid, 2, x[2]));
}

/* ---- The shapes of cells ---- */

/* The point that lies a `fraction` of the way from a local cell's lower corner to its upper one. */
QN_INLINE void sp_grid_cell_point(const sp_cell_grid *grid, int32_t cell, double fraction,
                                  double x[3]) {
    int32_t plane[3];
    sp_grid_planes_of(grid, cell, plane);
    for (int axis = 0; axis < 3; axis++)
        x[axis] = grid->lo[axis] + (plane[axis] + fraction) * grid->width[axis];
}

QN_INLINE double sp_grid_cell_edge(const sp_cell_grid *grid, QN_UNUSED int32_t cell, int axis) {
    return grid->width[axis];
}

/* The cells' faces across an axis that a particle of this speed crosses in a second. */
QN_INLINE double sp_grid_crossing_rate(const sp_cell_grid *grid, int axis, double speed) {
    return grid->cells[axis] > 1 ? speed * grid->per_length[axis] : 0;
}

/* The safe zone lies inside this rank's cells by far more than rounding can add to a place. */
QN_INLINE void sp_grid_safe_zone(const sp_cell_grid *grid, double lo[3], double hi[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double margin = 1e-14 * (fabs(grid->lo[axis]) + fabs(grid->hi[axis]));
        const double first = grid->first[axis], end = first + grid->span[axis];
        const bool flown = axis < grid->dimension;
        lo[axis] = flown ? grid->lo[axis] + first * grid->width[axis] + margin : -1;
        hi[axis] = flown ? grid->lo[axis] + end * grid->width[axis] - margin : 1;
    }
}

#endif
