/* The grid of equal cells, and this rank's box of them, as kernels see it. */
#ifndef SPARTA_SCAN_KERNELS_GRID_H
#define SPARTA_SCAN_KERNELS_GRID_H

#include <quern/boxes.h>

typedef struct {
    int32_t dimension;
    int32_t cells[3];
    double lo[3], hi[3];
    double width[3], per_length[3]; /* a cell's edge, and its inverse */
    double cell_volume;             /* of depth 1 in two dimensions */
    int32_t first[3], span[3];      /* this rank's cells */
} cell_grid;

QN_INLINE int32_t grid_local_cells(const cell_grid *grid) {
    return grid->span[0] * grid->span[1] * grid->span[2];
}

/* The volume that the gas has in a local cell. */
QN_INLINE double grid_gas_volume(const cell_grid *grid, QN_UNUSED int32_t cell) {
    return grid->cell_volume;
}

/* The plane of cells that holds a coordinate which is safely inside the box. */
QN_INLINE int32_t grid_inner_plane(const cell_grid *grid, int axis, double x) {
    return (int32_t)((x - grid->lo[axis]) * grid->per_length[axis]);
}

/* The same for any coordinate: the box's upper face belongs to the last plane. */
QN_INLINE int32_t grid_plane(const cell_grid *grid, int axis, double x) {
    const double place = (x - grid->lo[axis]) * grid->per_length[axis];
    const double last = grid->cells[axis] - 1, above = place > 0 ? place : 0;
    return (int32_t)(above < last ? above : last);
}

QN_INLINE bool grid_owns(const cell_grid *grid, int axis, int32_t plane) {
    return plane >= grid->first[axis] && plane < grid->first[axis] + grid->span[axis];
}

QN_INLINE int32_t grid_local_cell(const cell_grid *grid, int32_t i, int32_t j, int32_t k) {
    return i - grid->first[0] +
           grid->span[0] * (j - grid->first[1] + grid->span[1] * (k - grid->first[2]));
}

/* The three planes that meet in a local cell. */
QN_INLINE void grid_planes_of(const cell_grid *grid, int32_t cell, int32_t plane[3]) {
    const int32_t row = cell / grid->span[0], layer = row / grid->span[1];
    plane[0] = grid->first[0] + cell - row * grid->span[0];
    plane[1] = grid->first[1] + row - layer * grid->span[1];
    plane[2] = grid->first[2] + layer;
}

/* A cell's number in the whole grid, from 0 and with x fastest. */
QN_INLINE int64_t grid_number(const cell_grid *grid, const int32_t plane[3]) {
    return plane[0] + grid->cells[0] * (plane[1] + (int64_t)grid->cells[1] * plane[2]);
}

QN_INLINE int64_t grid_global_cell(const cell_grid *grid, int32_t cell) {
    int32_t plane[3];
    grid_planes_of(grid, cell, plane);
    return grid_number(grid, plane);
}

#endif
