/* The grid, and this rank's part of it, as kernels see it. A rank has a block of equal root cells.
 * A root may be refined into a tree, and a body may split a leaf of that into pieces. Outside this
 * folder a cell is a leaf or a piece, and is known by a number and a gas volume.
 *
 * The first cell of local root r is local cell r, and the others follow all the roots. So a plain
 * grid, which has one level and no surface, needs no tables. */
#ifndef SPARTA_SCAN_GRID_GRID_H
#define SPARTA_SCAN_GRID_GRID_H

#include <quern/boxes.h>

#include "geometry/trace.h"

enum { SP_LEVEL_LIMIT = 32 };

/* How the parents of a level's cells are divided; for level 0, the box. A cell's number in its
 * parent, from 1, takes `bits` bits of its id, from `shift` on. */
typedef struct {
    int32_t cells[3];
    int32_t shift, bits;
} sp_grid_level;

/* A cut cell is one that a body touches, even at a point. */
typedef enum { SP_CELL_GAS, SP_CELL_SOLID, SP_CELL_CUT, SP_CELL_KINDS } sp_cell_kind;

typedef struct {
    int64_t id;          /* SPARTA's, of its leaf */
    int32_t root, index; /* within the root, depth first */
    int32_t piece;       /* from 1 in a split leaf, and else 0 */
    int32_t anchor;      /* of a cut cell that has gas: a point in that */
    uint8_t kind, level;
} sp_cell_info;

/* An element in a split leaf, and the cell in front of it. */
typedef struct {
    int32_t element, cell;
} sp_fragment;

/* A split leaf's fragments, and a point on the first piece's boundary. */
typedef struct {
    int32_t first, end, first_cell;
    double goal[3];
} sp_split_leaf;

/* A plane that has all the elements near a leaf or a parent behind it. */
typedef struct {
    double normal[3], height;
} sp_shield;

QN_DECLARE_VIEWS(sp, shield, sp_shield);
QN_DECLARE_VIEWS(sp, level, sp_grid_level);
QN_DECLARE_VIEWS(sp, cell_info, sp_cell_info);
QN_DECLARE_VIEWS(sp, fragment, sp_fragment);
QN_DECLARE_VIEWS(sp, split, sp_split_leaf);

/* All without data in a plain grid. */
typedef struct {
    qn_i32_1d nodes;      /* the roots, and then children: a cell, or a code below */
    qn_i32_1d later;      /* root r's cells after its first are from later[r] to later[r + 1] */
    qn_u32_1d clearances; /* packed, so that they stay in the cache while the particles go by */
    qn_i32_1d shield_of;  /* each node, from 1; 0 if no element is near it */
    sp_shield_1d shields;
    qn_f64_1d volume;
    sp_cell_info_1d info;
    sp_level_1d levels;
    sp_split_1d splits;
    sp_fragment_1d fragments;
    qn_f64_2d anchors;
} sp_cell_tables;

QN_INLINE int32_t sp_node_code(int32_t first_child_or_split, bool is_split) {
    return -1 - (2 * first_child_or_split + is_split);
}

QN_INLINE bool sp_node_is_parent(int32_t node) {
    return node < 0 && (-1 - node) % 2 == 0;
}

QN_INLINE int32_t sp_node_target(int32_t node) {
    return (-1 - node) / 2;
}

typedef struct {
    int32_t dimension;
    int32_t cells[3]; /* roots */
    double lo[3], hi[3];
    double width[3], per_length[3]; /* a root's edge, and its inverse */
    double cell_volume;             /* a root's, of depth 1 in two dimensions */
    int32_t first[3], span[3];      /* this rank's roots */
    int32_t local_cells;
    sp_cell_tables tables;
    sp_surface_mesh mesh;
} sp_cell_grid;

QN_INLINE bool sp_grid_is_plain(const sp_cell_grid *grid) {
    return grid->tables.levels.extent[0] == 0;
}

QN_INLINE int32_t sp_grid_local_roots(const sp_cell_grid *grid) {
    return grid->span[0] * grid->span[1] * grid->span[2];
}

QN_INLINE int64_t sp_grid_total_roots(const sp_cell_grid *grid) {
    return (int64_t)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

/* The volume that the gas has in a local cell, which may be 0. */
QN_INLINE double sp_grid_gas_volume(const sp_cell_grid *grid, int32_t cell) {
    return sp_grid_is_plain(grid) ? grid->cell_volume : qn_at(grid->tables.volume, cell);
}

/* An amount for each unit of a gas volume; 0 where there is none. */
QN_INLINE double sp_per_volume(double amount, double volume) {
    return amount / (volume > 0 ? volume : INFINITY);
}

/* ---- Roots, where three planes meet ---- */

/* The plane of roots that holds a coordinate which is safely inside the box. */
QN_INLINE int32_t sp_grid_inner_plane(const sp_cell_grid *grid, int axis, double x) {
    return (int32_t)((x - grid->lo[axis]) * grid->per_length[axis]);
}

/* The same for any coordinate: the box's upper face belongs to the last plane. */
QN_INLINE int32_t sp_grid_plane(const sp_cell_grid *grid, int axis, double x) {
    const double place = (x - grid->lo[axis]) * grid->per_length[axis];
    const double last = grid->cells[axis] - 1, above = place > 0 ? place : 0;
    return (int32_t)(above < last ? above : last);
}

QN_INLINE void sp_grid_planes_at(const sp_cell_grid *grid, const double x[3], int32_t plane[3]) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) plane[axis] = sp_grid_plane(grid, axis, x[axis]);
}

/* The nearest of this rank's planes. */
QN_INLINE int32_t sp_grid_own_plane(const sp_cell_grid *grid, int axis, int32_t plane) {
    const int32_t last = grid->first[axis] + grid->span[axis] - 1, below = QN_MIN(plane, last);
    return QN_MAX(grid->first[axis], below);
}

QN_INLINE bool sp_grid_owns(const sp_cell_grid *grid, const int32_t plane[3]) {
    bool owns = true;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        owns &=
            plane[axis] >= grid->first[axis] && plane[axis] < grid->first[axis] + grid->span[axis];
    return owns;
}

QN_INLINE int32_t sp_grid_local_root(const sp_cell_grid *grid, int32_t i, int32_t j, int32_t k) {
    return i - grid->first[0] +
           grid->span[0] * (j - grid->first[1] + grid->span[1] * (k - grid->first[2]));
}

QN_INLINE void sp_grid_planes_of(const sp_cell_grid *grid, int32_t root, int32_t plane[3]) {
    const int32_t row = root / grid->span[0], layer = row / grid->span[1];
    plane[0] = grid->first[0] + root - row * grid->span[0];
    plane[1] = grid->first[1] + row - layer * grid->span[1];
    plane[2] = grid->first[2] + layer;
}

/* A local root's number in the whole grid, from 0 and with x fastest. */
QN_INLINE int64_t sp_grid_global_root(const sp_cell_grid *grid, int32_t root) {
    int32_t plane[3];
    sp_grid_planes_of(grid, root, plane);
    return plane[0] + grid->cells[0] * (plane[1] + (int64_t)grid->cells[1] * plane[2]);
}

/* The inverse, or -1 if this rank does not have it. */
QN_INLINE int32_t sp_grid_root_numbered(const sp_cell_grid *grid, int64_t number) {
    const int64_t row = number / grid->cells[0], layer = row / grid->cells[1];
    const int32_t plane[3] = {(int32_t)(number % grid->cells[0]), (int32_t)(row % grid->cells[1]),
                              (int32_t)layer};
    return number >= 0 && layer < grid->cells[2] && sp_grid_owns(grid, plane)
               ? sp_grid_local_root(grid, plane[0], plane[1], plane[2])
               : -1;
}

enum { SP_CLEARANCE_BITS = 4, SP_CLEARANCES_IN_WORD = 8, SP_MOST_CLEARANCE = 15 };

/* The planes from a root to the nearest one that is refined or has an element, up to a limit. Not
 * for a plain grid. */
QN_INLINE int32_t sp_grid_clearance(const sp_cell_grid *grid, int32_t root) {
    const uint32_t word = qn_at(grid->tables.clearances, root >> 3);
    return (int32_t)(word >> (root & (SP_CLEARANCES_IN_WORD - 1)) * SP_CLEARANCE_BITS) &
           SP_MOST_CLEARANCE;
}

/* ---- Cells by their numbers ---- */

QN_INLINE int32_t sp_grid_cells_in_root(const sp_cell_grid *grid, int32_t root) {
    if (sp_grid_is_plain(grid)) return 1;
    return 1 + qn_at(grid->tables.later, root + 1) - qn_at(grid->tables.later, root);
}

QN_INLINE int32_t sp_grid_cell_of_root(const sp_cell_grid *grid, int32_t root, int32_t index) {
    return index ? qn_at(grid->tables.later, root) + index - 1 : root;
}

QN_INLINE sp_cell_info sp_grid_cell_info(const sp_cell_grid *grid, int32_t cell) {
    if (!sp_grid_is_plain(grid)) return qn_at(grid->tables.info, cell);
    const sp_cell_info root = {sp_grid_global_root(grid, cell) + 1, cell, 0, 0, 0, SP_CELL_GAS, 0};
    return root;
}

/* A number that no other cell has, and that does not depend on the ranks. */
QN_INLINE int64_t sp_grid_global_cell(const sp_cell_grid *grid, int32_t cell) {
    if (cell < sp_grid_local_roots(grid)) return sp_grid_global_root(grid, cell);
    const sp_cell_info *info = &qn_at(grid->tables.info, cell);
    return sp_grid_global_root(grid, info->root) + sp_grid_total_roots(grid) * info->index;
}

/* The same for cells that are visited in order, which need a division only once a row. It starts as
 * zeros. */
typedef struct {
    int32_t row_begin, row_end;
    int64_t row_global;
} sp_grid_cursor;

QN_INLINE int64_t sp_grid_next_global_cell(const sp_cell_grid *grid, sp_grid_cursor *cursor,
                                           int32_t cell) {
    if (cell >= cursor->row_end || cell < cursor->row_begin) {
        if (cell >= sp_grid_local_roots(grid)) return sp_grid_global_cell(grid, cell);
        cursor->row_begin = cell - cell % grid->span[0];
        cursor->row_end = cursor->row_begin + grid->span[0];
        cursor->row_global = sp_grid_global_root(grid, cursor->row_begin);
    }
    return cursor->row_global + (cell - cursor->row_begin);
}

/* ---- From points to cells ---- */

enum { SP_GRID_ELSEWHERE = -1 };

/* On the way from a point of the gas to the goal, the first element faces that point's piece. */
QN_INLINE int32_t sp_grid_piece_at(const sp_cell_grid *grid, const sp_split_leaf *split,
                                   const double x[3]) {
    int32_t cell = split->first_cell;
    double earliest = INFINITY;
    for (int32_t n = split->first; n < split->end; n++) {
        const sp_fragment fragment = qn_at(grid->tables.fragments, n);
        sp_rounded start, end;
        if (!sp_path_may_enter(&qn_at(grid->mesh.elements, fragment.element), grid->dimension, x,
                               split->goal, &start, &end))
            continue;
        const double when = sp_share_until(start, end, 0);
        if (when < earliest) cell = fragment.cell;
        earliest = fmin(earliest, when);
    }
    return cell;
}

/* A point on its way down a root's tree. */
typedef struct {
    int32_t node, level;
    double place[3]; /* within the node, from 0 to 1 */
} sp_descent;

QN_INLINE sp_descent sp_descent_from(const sp_cell_grid *grid, const int32_t plane[3],
                                     const double x[3]) {
    sp_descent d;
    d.node = sp_grid_local_root(grid, plane[0], plane[1], plane[2]);
    d.level = 0;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        d.place[axis] =
            sp_clamp((x[axis] - grid->lo[axis]) * grid->per_length[axis] - plane[axis], 0, 1);
    return d;
}

/* From a parent to its child. */
QN_INLINE void sp_descend(const sp_cell_grid *grid, sp_descent *d) {
    d->level++;
    const int32_t *cells = qn_at(grid->tables.levels, d->level).cells;
    int32_t child = 0;
    QN_UNROLL(3)
    for (int axis = 2; axis >= 0; axis--) {
        if (axis == grid->dimension) continue;
        d->place[axis] *= cells[axis];
        const int32_t whole = (int32_t)d->place[axis], along = QN_MIN(whole, cells[axis] - 1);
        d->place[axis] -= along;
        child = child * cells[axis] + along;
    }
    d->node = sp_node_target(qn_at(grid->tables.nodes, d->node)) + child;
}

QN_INLINE int32_t sp_descend_to_cell(const sp_cell_grid *grid, sp_descent d, const double x[3]) {
    while (sp_node_is_parent(qn_at(grid->tables.nodes, d.node))) sp_descend(grid, &d);
    const int32_t leaf = qn_at(grid->tables.nodes, d.node);
    return leaf >= 0 ? leaf
                     : sp_grid_piece_at(grid, &qn_at(grid->tables.splits, sp_node_target(leaf)), x);
}

/* The cell of a point in one of this rank's roots, or next to it. */
QN_INLINE int32_t sp_grid_cell_in_root(const sp_cell_grid *grid, const int32_t plane[3],
                                       const double x[3]) {
    const int32_t root = sp_grid_local_root(grid, plane[0], plane[1], plane[2]);
    if (sp_grid_is_plain(grid) || sp_grid_clearance(grid, root) > 0) return root;
    return sp_descend_to_cell(grid, sp_descent_from(grid, plane, x), x);
}

/* The local cell of any point, or SP_GRID_ELSEWHERE if another rank has it. */
QN_INLINE int32_t sp_grid_cell_at(const sp_cell_grid *grid, const double x[3]) {
    int32_t plane[3];
    sp_grid_planes_at(grid, x, plane);
    return sp_grid_owns(grid, plane) ? sp_grid_cell_in_root(grid, plane, x) : SP_GRID_ELSEWHERE;
}

QN_INLINE int32_t sp_grid_nearest_plane(const sp_cell_grid *grid, int axis, double x) {
    return sp_grid_own_plane(grid, axis, sp_grid_plane(grid, axis, x));
}

QN_INLINE int32_t sp_grid_nearest_root(const sp_cell_grid *grid, const double x[3]) {
    return sp_grid_local_root(grid, sp_grid_nearest_plane(grid, 0, x[0]),
                              sp_grid_nearest_plane(grid, 1, x[1]),
                              sp_grid_nearest_plane(grid, 2, x[2]));
}

/* The local cell that is nearest to a point. */
QN_INLINE int32_t sp_grid_nearest_cell(const sp_cell_grid *grid, const double x[3]) {
    const int32_t plane[3] = {sp_grid_nearest_plane(grid, 0, x[0]),
                              sp_grid_nearest_plane(grid, 1, x[1]),
                              sp_grid_nearest_plane(grid, 2, x[2])};
    return sp_grid_cell_in_root(grid, plane, x);
}

/* Beyond the neighbours this may be a forwarder, which has to pass a particle on. */
QN_INLINE int sp_grid_owner_at(const sp_cell_grid *grid, qn_const_cut_1d cuts, const double x[3]) {
    return qn_owner_of(cuts, sp_grid_plane(grid, 0, x[0]), sp_grid_plane(grid, 1, x[1]),
                       sp_grid_plane(grid, 2, x[2]));
}

/* ---- The shapes of cells ---- */

QN_INLINE sp_bounds sp_grid_box(const sp_cell_grid *grid) {
    sp_bounds box;
    sp_copy(grid->lo, box.lo);
    sp_copy(grid->hi, box.hi);
    return box;
}

/* The children from `first` up to `end`. Which cells a body touches depends on how this rounds, and
 * it rounds as SPARTA does. */
QN_INLINE sp_bounds sp_children_bounds(const sp_bounds *parent, const int32_t cells[3],
                                       const int64_t first[3], const int64_t end[3]) {
    sp_bounds box;
    for (int axis = 0; axis < 3; axis++) {
        const double lo = parent->lo[axis], length = parent->hi[axis] - lo;
        box.lo[axis] = lo + (double)first[axis] * length / cells[axis];
        box.hi[axis] = end[axis] == cells[axis] ? parent->hi[axis]
                                                : lo + (double)end[axis] * length / cells[axis];
    }
    return box;
}

/* Children count from 0, with x fastest. */
QN_INLINE sp_bounds sp_child_bounds(const sp_bounds *parent, const int32_t cells[3],
                                    int64_t child) {
    int64_t first[3];
    qn_box_cell(qn_box_of_size(cells[0], cells[1], cells[2]), child, first);
    const int64_t end[3] = {first[0] + 1, first[1] + 1, first[2] + 1};
    return sp_children_bounds(parent, cells, first, end);
}

/* The child that an id names on a level, or -1 if it does not go so deep. */
QN_INLINE int64_t sp_id_child(int64_t id, const sp_grid_level *level) {
    return (int64_t)((uint64_t)id >> level->shift & ((UINT64_C(1) << level->bits) - 1)) - 1;
}

/* Of a leaf or a parent. */
QN_INLINE sp_bounds sp_grid_id_bounds(const sp_cell_grid *grid, int64_t id) {
    sp_bounds box = sp_grid_box(grid);
    if (sp_grid_is_plain(grid)) return sp_child_bounds(&box, grid->cells, id - 1);
    for (int n = 0; n < grid->tables.levels.extent[0]; n++) {
        const sp_grid_level *level = &qn_at(grid->tables.levels, n);
        if (id >> level->shift) box = sp_child_bounds(&box, level->cells, sp_id_child(id, level));
    }
    return box;
}

QN_INLINE sp_bounds sp_grid_cell_bounds(const sp_cell_grid *grid, int32_t cell) {
    return sp_grid_id_bounds(grid, sp_grid_cell_info(grid, cell).id);
}

QN_INLINE double sp_grid_cell_edge(const sp_cell_grid *grid, int32_t cell, int axis) {
    double edge = grid->width[axis];
    for (int level = sp_grid_cell_info(grid, cell).level; level > 0; level--)
        edge /= qn_at(grid->tables.levels, level).cells[axis];
    return edge;
}

/* The roots' faces across an axis that a particle of this speed crosses in a second. */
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
