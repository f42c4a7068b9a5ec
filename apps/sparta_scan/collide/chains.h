/* Tuned collisions for GPUs, where cells hold few particles. One atomic exchange puts a particle on
 * its cell's chain, in no fixed order. A thread then walks a cell's chain, sorts it by id in
 * scratch memory, and makes the attempts: so no sorted list is ever written. */
#ifndef SPARTA_SCAN_COLLIDE_CHAINS_H
#define SPARTA_SCAN_COLLIDE_CHAINS_H

#include "collide/collision.h"

/* A league with a team for every SP_CHAIN_TEAM cells, and `capacity` words of scratch memory for
 * each thread. A word is a particle's id above its index. The chains are left empty. */
typedef struct {
    sp_collision_plan plan;
    sp_cell_chains chains;
    int32_t capacity, index_bits;
    bool backwards;
    qn_i64_1d overflow; /* a word for each particle, for cells above the capacity */
    sp_events *tally;   /* zero, and added to */
} sp_collide_atom_chains_args, sp_collide_molecule_chains_args;
QN_DECLARE_KERNEL(sp_collide_atom_chains);
QN_DECLARE_KERNEL(sp_collide_molecule_chains);

#endif
