/* Lists for CPUs, after the cluster pairs of Pall and Hess (2013). A cluster is QN_PACK consecutive
 * slots, which one load reads. Each atom lists the clusters that hold its neighbours, with a mask
 * of those neighbours, and each pair is listed once. A column's entries lie together, atom after
 * atom.
 */
#ifndef MD_NEIGHBOR_CLUSTER_H
#define MD_NEIGHBOR_CLUSTER_H

#include "neighbor/neighbor.h"
#include "system/system.h"
#include "system/vectors.h"

/* Three rows of an array: x, y and z. */
typedef struct {
    double *x, *y, *z;
} md_rows;

QN_INLINE md_rows md_rows_of(qn_f64_2d view) {
    return (md_rows){view.data, view.data + view.stride[1], view.data + 2 * view.stride[1]};
}

/* One atom's position in every lane. */
QN_INLINE md_vectors md_spread(md_rows x, int64_t i) {
    return (md_vectors){qn_pack_of(x.x[i]), qn_pack_of(x.y[i]), qn_pack_of(x.z[i])};
}

/* The offsets of an atom from those of a cluster. */
QN_INLINE md_vectors md_offsets(md_vectors atom, md_rows x, int64_t j) {
    return (md_vectors){atom.x - qn_pack_load(x.x + j), atom.y - qn_pack_load(x.y + j),
                        atom.z - qn_pack_load(x.z + j)};
}

/* A column's owned slots, which are whole clusters, and the first of its entries. */
typedef struct {
    int32_t begin, end;
    int64_t entry;
} md_column;

QN_INLINE md_column md_column_at(const md_neighbor *lists, int cx, int cy) {
    const md_grid *grid = &lists->ghosts->cells.grid;
    const int32_t *first = grid->owned.data + md_column_cell(grid, cx, cy);
    return (md_column){first[0], first[grid->size[2] + 1], first[0] * lists->clusters.room};
}

/* Local. Makes each thread's row of scratch at least this long. Its contents are lost. */
qn_status md_reserve_cluster_scratch(md_neighbor *lists, int64_t length);

#endif
