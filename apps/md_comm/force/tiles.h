/* The tuned GPU engine for one Lennard-Jones potential. A tile is a block of cells with a few
 * hundred atoms. One thread block stages the positions in and around it in shared memory, where
 * scattered reads are cheap and a neighbour's place takes 16 bits. */
#ifndef MD_TILES_H
#define MD_TILES_H

#include "domain/cells.h"
#include "force/engine.h"
#include "run/integrate.h"

QN_BEGIN_C

enum {
    MD_TILE_THREADS = 512, /* at most */
    MD_TILE_RUNS = 128,    /* of staged slots: owned atoms and ghosts of each column */
    MD_TILE_PACK = 8,      /* neighbours that one load brings */
    MD_TILE_STATIC_BYTES = 4096
};

/* The entries of md_tile_list.found. */
enum { MD_MOST_STAGED, MD_MOST_OWNED, MD_MOST_NEIGHBORS, MD_ALL_NEIGHBORS, MD_FINDINGS };

typedef struct {
    md_tile_list list;
    md_grid grid;
    double constant[MD_CONSTANTS];
    md_mover mover;
    qn_f64_2d f, next_x;
} md_tile_args;

/* Tiles that exceed the list's room only report their sizes. */
qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args);

/* Stores forces and tallies, or else moves the atoms on. */
qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_args *args, bool tallied);

QN_END_C

#endif
