/* Lists for GPUs. A tile is a piece of a bundle of columns with a few hundred atoms. A thread block
 * stages the positions in and around it in shared memory, where scattered reads are cheap and a
 * neighbour's place takes 16 bits. */
#ifndef MD_NEIGHBOR_TILES_H
#define MD_NEIGHBOR_TILES_H

#include "neighbor/neighbor.h"
#include "system/atoms.h"

QN_BEGIN_C

enum {
    MD_TILE_SIDE = 3, /* columns that a tile owns along x and along y */
    MD_BUNDLE = MD_TILE_SIDE * MD_TILE_SIDE,
    MD_TILE_THREADS = 512, /* at most */
    MD_TILE_RUNS = 128,    /* of staged slots: owned atoms and ghosts of each column */
    MD_TILE_PACK = 8,      /* neighbours that one load brings */
    MD_TILE_STATIC_BYTES = 4096
};

/* The entries of md_tile_list.found. */
enum {
    MD_MOST_PARTS,
    MD_MOST_STAGED,
    MD_MOST_OWNED,
    MD_MOST_NEIGHBORS,
    MD_ALL_NEIGHBORS,
    MD_INTERIOR_TILES,
    MD_BORDER_TILES,
    MD_TICKETS, /* with which force kernels share out the tiles; they leave it at zero */
    MD_FINDINGS
};

typedef struct {
    md_tile_list list;
    md_grid grid;
    md_list_request request;
    md_atom_arrays atoms;
    const double *x[3]; /* the columns of the atoms' positions */
    qn_f64_1d values;   /* one more number of each atom, for kernels that stage one */
    qn_span part;       /* of the stored tiles, which a force kernel takes */
} md_tile_args;

/* Local. Without `values` or a `part`. */
md_tile_args md_tile_arguments(const md_neighbor *lists);

/* Lists come in multiples of so many entries, which a kernel works on together. */
#define md_tile_width(with_tables) ((with_tables) ? 4 : 2)

/* The least shared memory of a staged atom. */
static inline int64_t md_place_bytes(bool with_value, bool with_type) {
    return (3 + with_value) * (int64_t)sizeof(double) + with_type * (int64_t)sizeof(uint16_t);
}

/* Tiles are cut from bundles of columns. A cut counts a bundle's cells, layer by layer; this is how
 * many of those before it are in one of the columns. */
QN_INLINE int md_cut_height(int cut, int column) {
    return (int)((unsigned)(cut + MD_BUNDLE - 1 - column) / MD_BUNDLE);
}

/* The two steps of a build. What exceeds the list's room only reports its size. Pairs beyond
 * `outer_from` come last in their lists, if the request says `skips_far`. */
qn_status md_launch_tile_cuts(qn_exec *exec, const md_tile_args *args);
qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args, double outer_from);

/* The most warps of each of so many blocks that build lists with this room on a multiprocessor;
 * perhaps less than 1. */
int md_tile_build_warps(const qn_exec *exec, const md_tile_sizes *room, int blocks);

QN_END_C

#endif
