/* The launches of the tuned GPU engine. */
#ifndef MD_PAIR_TILE_FORCES_H
#define MD_PAIR_TILE_FORCES_H

#include "neighbor/tiles.h"
#include "pair/force_field.h"
#include "system/verlet.h"

QN_BEGIN_C

typedef struct {
    md_tile_args tiles;
    md_force_field field;
    md_verlet verlet;
    qn_f64_2d next_x;
    md_tally_1d tallies; /* of each tile's pairs, and then of its embedding energies */
    double spacing;      /* of the atoms, were they on a cubic lattice */
} md_tile_force_args;

/* EAM: stores the slopes of the owned atoms, and perhaps tallies of their energies. */
qn_status md_launch_tile_embedding(qn_exec *exec, const md_tile_force_args *args, bool tallied);

/* Moves the atoms on if there is a `next_x`, and else stores the forces and perhaps tallies. */
qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_force_args *args, bool tallied);

QN_END_C

#endif
