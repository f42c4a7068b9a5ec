/* The tuned CPU engine. A cluster is SIMD_WIDTH consecutive slots, which one vector load reads.
 * Each atom lists the clusters that hold its neighbours, with a mask of those neighbours, and each
 * pair is listed once. A column's entries lie together, atom after atom. */
#ifndef MD_CLUSTER_H
#define MD_CLUSTER_H

#include "force/simd.h"
#include "md.h"

/* Three rows of an array: x, y and z. */
typedef struct {
    double *x, *y, *z;
} md_rows;

typedef struct {
    simd x, y, z;
} md_vectors;

QN_INLINE md_rows md_rows_of(qn_f64_2d view) {
    return (md_rows){view.data, view.data + view.stride[1], view.data + 2 * view.stride[1]};
}

/* One atom's position in every lane. */
QN_INLINE md_vectors md_spread(md_rows x, int64_t i) {
    return (md_vectors){simd_all(x.x[i]), simd_all(x.y[i]), simd_all(x.z[i])};
}

/* The offsets of an atom from those of a cluster. */
QN_INLINE md_vectors md_offsets(md_vectors atom, md_rows x, int64_t j) {
    return (md_vectors){atom.x - simd_load(x.x + j), atom.y - simd_load(x.y + j),
                        atom.z - simd_load(x.z + j)};
}

QN_INLINE simd md_square(md_vectors d) {
    return d.x * d.x + d.y * d.y + d.z * d.z;
}

/* A constant of the pairs between an atom of a type and a cluster's atoms. */
QN_INLINE simd md_constants(const md_field *field, int constant, int type, const int32_t *types) {
    return simd_look_up(&qn_at(field->mixed, constant, type, 0), field->mixed.extent[2], types);
}

/* A column's owned slots, which are whole clusters, and the first of its entries. */
typedef struct {
    int32_t begin, end;
    int64_t entry;
} md_column;

QN_INLINE md_column md_column_at(const md_state *md, int cx, int cy) {
    const md_grid *grid = &md->cells.grid;
    const int32_t *first = grid->owned.data + md_column_cell(grid, cx, cy);
    return (md_column){first[0], first[grid->size[2] + 1], first[0] * md->lists.clusters.room};
}

/* ---- cluster_list.c ---- */

/* Rows of scratch that the EAM kernels need, each with room for all lanes of a cluster's entries.
 */
enum { MD_EAM_SCRATCH_ROWS = 5 };

qn_status md_build_clusters(md_state *md);
qn_status md_count_cluster_pairs(md_state *md, int64_t *halves);

/* ---- cluster_sweep.c ---- */

/* Work on one column, which may also write to the atoms of the columns within reach. */
typedef void md_column_work(const md_state *md, md_column column, double *scratch, md_tally *tally);

/* Runs `work` on every column, on all threads. Columns that write to the same atoms take turns in
 * an order that does not depend on the number of threads. Adds to `tally`, unless that is NULL. */
qn_status md_sweep(md_state *md, const char *label, md_column_work *work, md_tally *tally);

#endif
