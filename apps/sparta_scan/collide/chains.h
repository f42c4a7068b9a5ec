/* Tuned collisions where cells hold few particles. The flight puts a particle on its cell's chain,
 * in no fixed order. A chain is sorted by id just before its cell's attempts, in scratch memory or
 * in the cache: so no sorted list is ever written out. No id may be above SP_LAST_CHAINED_ID. */
#ifndef SPARTA_SCAN_COLLIDE_CHAINS_H
#define SPARTA_SCAN_COLLIDE_CHAINS_H

#include "collide/collision.h"

/* The collisions leave the chains empty. */
typedef struct {
    sp_collision_plan plan;
    sp_cell_chains chains;
    int32_t capacity; /* longer chains take a slow path */
    int32_t id_bits;  /* that any id fits in */
    bool backwards;

    /* Room for each particle, in which long chains are sorted. If `lists_all`, it gets every
     * particle, with those of a cell together and neighbouring cells close by. */
    qn_i32_1d order;
    bool lists_all;
    qn_i32_1d offsets; /* room for each cell, which a CPU needs for that */

    sp_events *tally; /* zero, and added to */
} sp_chain_work;

QN_KERNEL_INLINE int32_t *sp_claim_places(const sp_chain_work *work, int32_t count) {
    return &qn_at(work->order, qn_atomic_add(&work->tally->listed, count));
}

/* By Shell's sort, so that a sudden crowd does not take quadratic time. */
QN_KERNEL_INLINE void sp_list_long_chain(const sp_chain_work *work, int32_t link, int32_t length,
                                         int32_t *order) {
    const qn_i64_1d id = work->plan.particles.id;
    for (int32_t n = 0; n < length; n++, link = qn_at(work->chains.links, link - 1))
        order[n] = link - 1;
    for (int32_t gap = length; gap > 1;) {
        gap = gap / 3 | 1;
        for (int32_t n = gap; n < length; n++) {
            const int32_t i = order[n];
            int32_t place = n;
            for (; place >= gap && qn_at(id, order[place - gap]) > qn_at(id, i); place -= gap)
                order[place] = order[place - gap];
            order[place] = i;
        }
    }
}

/* Both local. */
QN_BEGIN_C
qn_status sp_collide_chains_on_host(qn_exec *exec, const sp_chain_work *work) QN_MUST_CHECK;
qn_status sp_collide_chains_on_device(qn_exec *exec, const sp_chain_work *work) QN_MUST_CHECK;
QN_END_C

#endif
