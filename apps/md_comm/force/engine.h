/* Engines: a kind of neighbour list, and the force kernels that read it.
 *
 * Every engine lists exactly the pairs within their cutoff plus the skin at the time of the build,
 * so a deck whose lists go stale misses the same pairs as in LAMMPS. */
#ifndef MD_ENGINE_H
#define MD_ENGINE_H

#include "force/field.h"

typedef struct {
    const char *name;
    bool half;   /* each pair is listed once, and forces on ghosts go back to their owners */
    int cluster; /* columns of atoms start at multiples of this many slots */
    int group;   /* consecutive atoms that are worked on together */
    double bytes_a_neighbor;

    /* Optional and local. Before a run, once the cells are laid out. */
    qn_status (*plan)(md_state *md);

    /* Local. Builds the lists, and counts their pairs as halves: two for a pair listed once. */
    qn_status (*build)(md_state *md);
    qn_status (*count_half_pairs)(md_state *md, int64_t *halves);

    /* Each follows a build or a step. `forces` stores them, with this rank's tally; `advance` uses
     * them to finish this step and begin the next, and need not store them. */
    qn_status (*forces)(md_state *md, md_tally *tally);
    qn_status (*advance)(md_state *md);
} md_engine;

/* atom_list.c: one source for every back end. All neighbours of each atom. */
typedef struct {
    qn_i32_1d count;
    qn_i32_2d neighbor;
} md_atom_list;
extern const md_engine md_atom_engine;

/* cluster.h: CPU vector code. Half of each atom's neighbours, as clusters with a mask. */
typedef struct {
    bool fresh;            /* no forces have been found since the build */
    int64_t room;          /* entries that a column has for each of its slots */
    qn_i32_1d count;       /* entries of each atom */
    qn_i32_1d cluster;     /* an entry's first slot */
    qn_u8_1d mask;         /* and which of its atoms are neighbours */
    qn_f64_2d scratch;     /* a row for each thread */
    qn_i32_1d order, done; /* of the blocks in a sweep */
    md_tally_1d tallies;   /* of each block */
} md_cluster_list;
extern const md_engine md_cluster_engine;

/* tiles.h: CUDA. All neighbours of each atom, as places in a block's shared memory. */
typedef struct {
    int32_t staged, owned, neighbors; /* the most of any tile, or atom */
} md_tile_sizes;

typedef struct {
    bool in_use; /* else the portable engine stands in */
    int count[3];
    md_tile_sizes room, used;
    int threads;
    int64_t half_pairs;
    qn_i32_2d staged;    /* (tile, place): a slot; place 0 has the number of places */
    qn_u32_2d owned;     /* (tile, n): a place and a count of neighbours; the last has the number */
    qn_u16_1d neighbors; /* places, by eights */
    qn_i64_1d found;     /* what a build reports */
    md_tally_1d tallies; /* pinned: of each tile's pairs, and then of its embedding energies */
} md_tile_list;
extern const md_engine md_tile_engine;

typedef struct {
    md_atom_list atoms;
    md_tile_list tiles;
    md_cluster_list clusters;
    qn_f64_1d slope;     /* EAM: of each atom's embedding energy, ghosts included */
    qn_f64_1d embedding; /* EAM, pinned: the sum of those energies, and of atoms beyond the table */
    double admitted_bytes; /* the most that a run has been found room for */
} md_lists;

/* Local. */
qn_status md_lists_create(md_state *md);
const md_engine *md_choose_engine(const qn_exec *exec, bool tuned);

#endif
