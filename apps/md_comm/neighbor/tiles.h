/* Lists for GPUs. A tile is a block of cells with a few hundred atoms. One thread block stages the
 * positions in and around it in shared memory, where scattered reads are cheap and a neighbour's
 * place takes 16 bits. */
#ifndef MD_NEIGHBOR_TILES_H
#define MD_NEIGHBOR_TILES_H

#include "neighbor/neighbor.h"
#include "system/atoms.h"

QN_BEGIN_C

enum {
    MD_TILE_SIDE = 3,      /* columns that a tile owns along x and along y */
    MD_TILE_THREADS = 512, /* at most */
    MD_TILE_RUNS = 128,    /* of staged slots: owned atoms and ghosts of each column */
    MD_TILE_PACK = 8,      /* neighbours that one load brings */
    MD_TILE_STATIC_BYTES = 4096
};

/* The entries of md_tile_list.found. */
enum {
    MD_MOST_STAGED,
    MD_MOST_OWNED,
    MD_MOST_NEIGHBORS,
    MD_ALL_NEIGHBORS,
    MD_INTERIOR_TILES,
    MD_BORDER_TILES,
    MD_FINDINGS
};

typedef struct {
    md_tile_list list;
    md_grid grid;
    md_list_request request;
    md_atom_arrays atoms;
    qn_f64_1d values; /* one more number of each atom, for kernels that stage one */
    qn_span part;     /* of the stored tiles, which a force kernel takes */
} md_tile_args;

/* Local. Without `values`, and for all tiles. */
md_tile_args md_tile_arguments(const md_neighbor *lists);

/* The shared memory of a staged atom. */
static inline int64_t md_place_bytes(bool with_value, bool with_type) {
    return (3 + with_value) * (int64_t)sizeof(double) + with_type * (int64_t)sizeof(uint16_t);
}

/* Tiles that exceed the list's room only report their sizes. */
qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args);

/* Reorders complete lists so that a warp's reads of shared memory seldom collide. */
qn_status md_launch_tile_spread(qn_exec *exec, const md_tile_list *list);

QN_END_C

#endif
