/* Borders: which atoms other bricks need as ghosts, and the halo plan that carries them.
 *
 * Each ghost comes straight from its owner, whether across a face, an edge or a corner, or from
 * several bricks away. So one exchange does the work of LAMMPS's six or more swaps. */
#ifndef MD_BORDERS_H
#define MD_BORDERS_H

#include <quern/halo.h>

#include "common.h"

/* A brick, or an image of one, that needs the atoms with lo <= x <= hi, moved by `shift`. */
typedef struct {
    double lo[3], hi[3], shift[3];
} md_target;

QN_DECLARE_VIEWS(md, target, md_target);
QN_DECLARE_VIEWS(md, block, qn_halo_block);

typedef struct {
    qn_halo *halo;

    /* Fixed for a run. Targets are in the order of their ranks, and each rank has one block. */
    md_target_1d targets;
    md_target interior; /* atoms strictly inside go nowhere */
    qn_i32_1d target_block;
    md_block_1d send, receive;

    /* Rebuilt with the neighbour lists. */
    qn_i32_1d counts;     /* for each target and chunk of atoms */
    qn_i32_1d first;      /* pinned: where each target's part of the send list begins */
    qn_i32_1d list, slot; /* of each atom sent, and each ghost received */
    qn_f64_2d shift;      /* of each atom sent */
    int64_t sent, ghosts;
} md_borders;

/* Local. */
qn_status md_borders_create(md_state *md);

/* Local. The largest cutoff, the skin, and a margin for rounding. */
double md_ghost_depth(const md_state *md);

/* Local. Finds the targets for a run. With half lists, only one of two opposite bricks is one. */
qn_status md_plan_borders(md_state *md);

/* Local. Fills the send list, in an order that does not depend on how teams are scheduled. */
qn_status md_build_send_list(md_state *md);

/* The same, and then makes the ghosts. */
qn_status md_build_borders(md_state *md);

/* Ghosts get their owners' positions; owners get the forces on their ghosts. */
qn_status md_forward_positions(md_state *md);
qn_status md_reverse_forces(md_state *md);

#endif
