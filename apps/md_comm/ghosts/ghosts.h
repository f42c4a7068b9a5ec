/* Spatial decomposition (Plimpton, 1995): each rank owns the atoms of its subdomain, and keeps
 * copies of those nearby, its ghosts.
 *
 * Each ghost comes straight from its owner, whether across a face, an edge or a corner, or from
 * several subdomains away. So one exchange does the work of LAMMPS's six or more swaps. */
#ifndef MD_GHOSTS_GHOSTS_H
#define MD_GHOSTS_GHOSTS_H

#include <quern/halo.h>

#include "system/cells.h"

/* A subdomain, or an image of one, that needs the atoms with lo <= x <= hi, moved by `shift`. */
typedef struct {
    double lo[3], hi[3], shift[3];
} md_target;

QN_DECLARE_VIEWS(md, target, md_target);
QN_DECLARE_VIEWS(md, block, qn_halo_block);

/* The lowest IDs among the atoms that are not finite, and among those that are lost. */
typedef struct {
    int64_t broken_id, lost_id, lost;
} md_strays;

typedef enum { MD_LOST_ERROR, MD_LOST_WARN, MD_LOST_IGNORE } md_lost_rule;

/* fix balance. Within a run, `act` comes before the first exchange and before those on multiples of
 * `every`; with 0, before all. It says whether it has looked at the cuts or moved them. */
typedef struct {
    int64_t every;
    qn_status (*act)(void *fix, bool first, bool *recut);
    void *fix;
} md_balancer;

typedef struct {
    md_system *sys;
    qn_halo *halo;
    md_cells cells;
    md_lost_rule lost_rule;
    int64_t lost;      /* in this run */
    md_strays *strays; /* pinned: of the latest exchange */
    bool unchecked;    /* the host has not yet looked at those */
    bool travelling;   /* the ghosts' positions have been sent, and not yet awaited */

    double least_depth; /* from comm_modify */
    bool velocities;    /* from comm_modify */
    bool tiled;         /* from comm_style */
    md_balancer balancer;
    bool reshaped; /* the latest exchange gave the grid of cells other sizes */

    /* Fixed for a run. */
    double range; /* of the lists */
    bool half;
    bool first_exchange; /* is still to come */

    /* Found again when the box or its cuts move. Targets are in the order of their ranks, and each
     * rank has one block. */
    double depth; /* the range or the least depth, and a margin for rounding */
    qn_cut_1d cuts;
    int64_t divisions; /* so far */
    md_target_1d targets;
    int64_t target_count;
    md_target interior; /* atoms strictly inside go nowhere */
    qn_i32_1d target_block;
    md_block_1d send, receive;

    /* Rebuilt with the neighbour lists. */
    qn_i32_1d counts, offsets; /* for each target and chunk of atoms; counts are 0 between builds */
    qn_i32_1d first;           /* pinned: where each target's part of the send list begins */
    qn_i32_1d list, slot;      /* of each atom sent, and each ghost received */
    qn_f64_2d shift;           /* of each atom sent */
    int64_t sent, received;
} md_ghosts;

/* Local. It borrows the system, and the caller destroys `halo`. */
qn_status md_ghosts_create(md_system *sys, md_ghosts *ghosts);

/* Finds the targets for a run whose lists reach as far as `range`. With `half` lists, only one of
 * two subdomains, in each periodic image, is the other's target. */
qn_status md_plan_ghosts(md_ghosts *ghosts, double range, bool half);

/* The same again, after the box or its cuts have changed. */
qn_status md_find_targets(md_ghosts *ghosts);

/* Local, once ghosts and cells are planned. Estimates for the memory that a rank will need. */
double md_expected_ghosts(const md_ghosts *ghosts);
double md_expected_neighbors(const md_ghosts *ghosts); /* of an atom */

/* Wraps the atoms into the box, and moves them to the ranks that now own them. An atom that one
 * wrap does not bring into the box is lost, which is an error unless the rule allows it. A position
 * that is not finite always is. One rank leaves such errors to the next send list, to save a wait.
 *
 * Only within a run do faces shrink-wrap, fixed ones lose atoms, and cuts move. */
qn_status md_exchange_atoms(md_ghosts *ghosts);

/* Local, once the device has finished the latest exchange. The error that it has left, if any. */
qn_status md_check_strays(md_ghosts *ghosts);

/* Local. Forgets what the deck has said. */
void md_ghosts_reset(md_ghosts *ghosts);

/* Local. Whether this step must rebuild the lists, whatever their rules say. */
bool md_rebuild_forced(const md_ghosts *ghosts);

/* Local. Fills the send list, in an order that does not depend on how teams are scheduled. */
qn_status md_build_send_list(md_ghosts *ghosts);

/* The same, and then makes the ghosts. */
qn_status md_build_borders(md_ghosts *ghosts);

/* Ghosts get their owners' positions. */
qn_status md_forward_positions(md_ghosts *ghosts);

/* The same in two halves, between which kernels may work on atoms that have no ghost nearby. The
 * second does nothing unless positions are travelling. */
qn_status md_send_positions(md_ghosts *ghosts);
qn_status md_await_positions(md_ghosts *ghosts);

/* Ghosts get their owners' positions, velocities and, of spheres, spins, in one message. */
qn_status md_forward_motion(md_ghosts *ghosts);

/* Owners get what has been added to their ghosts, in a field of doubles; also in two halves. */
qn_status md_return_sums(md_ghosts *ghosts, qn_any_view sums);
qn_status md_await_sums(md_ghosts *ghosts);

#endif
