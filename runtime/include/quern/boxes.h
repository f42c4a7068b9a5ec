/* Boxes of cells, and partitions: which box each rank has. All is local that takes no `comm`.
 *
 * Every partitioner fills the same table, whose boxes tile the whole and may be empty. A pruned
 * partition has the same boxes without a table. A plain count of items is split by qn_even_share
 * (portable.h). */
#ifndef QUERN_BOXES_H
#define QUERN_BOXES_H

#include <quern/comm.h>
#include <quern/view.h>

QN_BEGIN_C

/* ---- Boxes, in kernels and on the host ---- */

/* The cells with lo <= index < hi on each axis. Cells are numbered with x fastest. */
typedef struct {
    int64_t lo[3], hi[3];
} qn_box;

QN_INLINE qn_box qn_box_of_size(int64_t nx, int64_t ny, int64_t nz) {
    const qn_box box = {{0, 0, 0}, {nx, ny, nz}};
    return box;
}

QN_INLINE int64_t qn_box_length(qn_box box, int axis) {
    return box.hi[axis] > box.lo[axis] ? box.hi[axis] - box.lo[axis] : 0;
}

QN_INLINE int64_t qn_box_volume(qn_box box) {
    return qn_box_length(box, 0) * qn_box_length(box, 1) * qn_box_length(box, 2);
}

QN_INLINE bool qn_box_contains(qn_box box, int64_t i, int64_t j, int64_t k) {
    return i >= box.lo[0] && i < box.hi[0] && j >= box.lo[1] && j < box.hi[1] && k >= box.lo[2] &&
           k < box.hi[2];
}

QN_INLINE qn_box qn_box_intersection(qn_box a, qn_box b) {
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = QN_MAX(a.lo[axis], b.lo[axis]);
        a.hi[axis] = QN_MAX(a.lo[axis], QN_MIN(a.hi[axis], b.hi[axis]));
    }
    return a;
}

/* The number, within the box, of cell (i, j, k). */
QN_INLINE int64_t qn_box_number(qn_box box, int64_t i, int64_t j, int64_t k) {
    return i - box.lo[0] +
           qn_box_length(box, 0) * (j - box.lo[1] + qn_box_length(box, 1) * (k - box.lo[2]));
}

/* The inverse of qn_box_number. */
QN_INLINE void qn_box_cell(qn_box box, int64_t number, int64_t cell[3]) {
    const int64_t nx = box.hi[0] - box.lo[0], ny = box.hi[1] - box.lo[1];
    cell[0] = box.lo[0] + number % nx;
    cell[1] = box.lo[1] + number / nx % ny;
    cell[2] = box.lo[2] + number / nx / ny;
}

/* ---- Partitions ---- */

/* A node of the tree of cuts. A child is a later cut's index, or -1 - rank. */
typedef struct {
    int64_t at; /* the first plane above the cut */
    int32_t axis, below, above;
} qn_cut;

QN_DECLARE_VIEWS(qn, cut, qn_cut);

/* The caller owns a filled partition, and frees it. All zeros is an empty one. */
typedef struct {
    int ranks;
    qn_box whole;
    qn_box *box;  /* one for each rank */
    qn_cut *cuts; /* ranks - 1, the root first */
} qn_partition;

void qn_partition_free(qn_partition *partition);

/* Slabs across one axis, as thick as qn_even_share makes them. */
qn_status qn_partition_slabs(qn_box whole, int ranks, int axis,
                             qn_partition *partition) QN_MUST_CHECK;

/* The finite-element fixture's recursion: the ranks form 5, 3 or else 2 groups, which share the
 * longest axis in proportion to their sizes. */
qn_status qn_partition_recursive(qn_box whole, int ranks, qn_partition *partition) QN_MUST_CHECK;

/* Consecutive ranks, and the box that they share. */
typedef struct {
    int first, ranks;
    qn_box box;
} qn_rank_group;

enum { QN_MOST_SUBGROUPS = 5 };

/* One step of that recursion, for a program that works out the boxes it needs and keeps no table.
 * Divides a group of two ranks or more, and gives the number of subgroups. */
int qn_divide_group(qn_rank_group group, qn_rank_group subgroups[QN_MOST_SUBGROUPS]);

/* A grid of bricks, one for each rank, placed as qn_brick_rank says. Brick b of n starts
 * floor(length b / n) cells along its axis. */
qn_status qn_partition_bricks(qn_box whole, const int grid[3],
                              qn_partition *partition) QN_MUST_CHECK;

/* Collective. Recursive bisection into boxes of nearly equal weight. Each rank gives the weights,
 * 0 or more and in host memory, of the cells of `mine`: any boxes that tile `whole` will do. NULL
 * weighs each cell as 1. The result does not depend on which rank gave which cell. */
qn_status qn_partition_weighted(qn_comm *comm, qn_box whole, qn_box mine, const int64_t *weights,
                                qn_partition *partition) QN_MUST_CHECK;

/* The rank whose box holds a cell of the whole. */
int qn_partition_owner(const qn_partition *partition, int64_t i, int64_t j, int64_t k);

/* The ranks whose boxes share a cell with `box`, or with one of its images along the periodic axes
 * (NULL for none), in increasing order. `box` may reach any distance beyond the whole. The cost
 * follows the number found and the depth of the cuts. The caller passes *ranks to free(). */
qn_status qn_partition_neighbours(const qn_partition *partition, qn_box box, const bool periodic[3],
                                  int **ranks, int *count) QN_MUST_CHECK;

/* Copies the cuts to a new device view, which the caller owns, for qn_owner_of. */
qn_status qn_partition_cuts(qn_exec *exec, const qn_partition *partition,
                            qn_cut_1d *cuts) QN_MUST_CHECK;

QN_INLINE int qn_cut_child(qn_cut cut, int64_t i, int64_t j, int64_t k) {
    return (cut.axis == 0 ? i : cut.axis == 1 ? j : k) < cut.at ? cut.below : cut.above;
}

/* qn_partition_owner for kernels. */
QN_INLINE int qn_owner_of(qn_const_cut_1d cuts, int64_t i, int64_t j, int64_t k) {
    int node = cuts.extent[0] > 0 ? 0 : -1;
    while (node >= 0) node = qn_cut_child(qn_at(cuts, node), i, j, k);
    return -1 - node;
}

/* ---- Pruned partitions, whose size grows with the logarithm of the number of ranks ---- */

/* What one rank knows of a partition: its own box, and the cuts that lead to the cells within
 * `reach` of that, as if all axes were periodic. For another cell qn_owner_of may give a forwarder:
 * a rank that is neither this one nor a neighbour, and that knows more of the way. An item that
 * each rank passes on reaches its owner, in no more hops than the whole tree of cuts is deep.
 *
 * The caller owns a filled one, and frees it. All zeros is an empty one. */
typedef struct {
    int ranks, rank;
    int64_t reach[3];
    qn_box whole, mine;
    int cut_count; /* ranks - 1 if none is pruned */
    qn_cut *cuts;
} qn_pruned_partition;

void qn_pruned_free(qn_pruned_partition *partition);

/* The boxes of qn_partition_recursive, as `rank` knows them. `reach` is 0 or more. */
qn_status qn_pruned_recursive(qn_box whole, int ranks, int rank, int64_t reach,
                              qn_pruned_partition *partition) QN_MUST_CHECK;

/* Collective. The boxes of qn_partition_weighted. A rank also learns the owners of the cells that
 * it has weighed, so it can send those directly. */
qn_status qn_pruned_weighted(qn_comm *comm, qn_box whole, qn_box weighed, const int64_t *weights,
                             int64_t reach, qn_pruned_partition *partition) QN_MUST_CHECK;

/* A grid of bricks, placed as qn_brick_rank says. Brick b along an axis has the cells from
 * planes[axis][b] to planes[axis][b + 1], which never fall. */
qn_status qn_pruned_bricks(const int grid[3], const int64_t *const planes[3], int rank,
                           const int64_t reach[3], qn_pruned_partition *partition) QN_MUST_CHECK;

/* A cell of the whole, and a weight of 0 or more. */
typedef struct {
    int64_t cell[3], weight;
} qn_point;

/* This rank's, in host memory. Any rank may have any point. */
typedef struct {
    const qn_point *of;
    int64_t count;
} qn_points;

/* Collective. Recursive bisection of weighted points, whose cost does not follow the number of
 * cells: so these can be fine enough to part any two points. `cell_size` has a cell's sides, with
 * which cuts go across the axis along which the points spread most. The result has no reach, and
 * does not depend on which rank gave which point. A rank learns the owners of its points. */
qn_status qn_pruned_points(qn_comm *comm, qn_box whole, const double cell_size[3], qn_points points,
                           qn_pruned_partition *partition) QN_MUST_CHECK;

/* Collective, for a partition that qn_pruned_points or qn_pruned_weighted made. The boxes stay, and
 * each rank now knows the cuts that lead to these points and to the cells within this reach. */
qn_status qn_pruned_revisit(qn_comm *comm, const int64_t reach[3], qn_points points,
                            qn_pruned_partition *partition) QN_MUST_CHECK;

/* qn_owner_of on the host. */
int qn_pruned_owner(const qn_pruned_partition *partition, const int64_t cell[3]);

/* The box of this rank or of one of its neighbours. */
qn_box qn_pruned_box(const qn_pruned_partition *partition, int rank);

/* As qn_partition_neighbours, for the cells within reach of `mine`; none if that is empty. */
qn_status qn_pruned_neighbours(const qn_pruned_partition *partition, const bool periodic[3],
                               int **ranks, int *count) QN_MUST_CHECK;

/* As qn_partition_cuts. */
qn_status qn_pruned_cuts(qn_exec *exec, const qn_pruned_partition *partition,
                         qn_cut_1d *cuts) QN_MUST_CHECK;

/* ---- Grids of bricks ---- */

/* Factors `ranks` into the grid whose bricks have the least surface, as LAMMPS does, for a domain
 * with these side lengths. Entries of `grid` above 0 are kept, and those that are 0 are chosen. */
qn_status qn_brick_grid(int ranks, const double length[3], int grid[3]) QN_MUST_CHECK;

/* The rank of brick (i, j, k), with z fastest. The grid is periodic, so any integers will do. */
QN_INLINE int qn_brick_rank(const int grid[3], int i, int j, int k) {
    const int position[3] = {i, j, k};
    int rank = 0;
    for (int axis = 0; axis < 3; axis++)
        rank = rank * grid[axis] + (position[axis] % grid[axis] + grid[axis]) % grid[axis];
    return rank;
}

QN_END_C

#endif
