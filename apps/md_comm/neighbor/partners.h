/* The slots in which bonded atoms find each other, from one build to the next.
 *
 * An atom sums the force on itself alone. With half lists just one of two ranks has the other's
 * atom as a ghost, so there ghosts have partners too, among the owned atoms. */
#ifndef MD_NEIGHBOR_PARTNERS_H
#define MD_NEIGHBOR_PARTNERS_H

#include "ghosts/ghosts.h"

typedef struct {
    /* Set before a run: bit d says that pairs which are d bonds apart stay out of the lists. */
    int unlisted;
    bool weighted; /* some of those pairs still count, and need `listed` */
    bool required; /* bonds have forces, so a partner must not be missing */

    bool of_ghosts;
    int bonds, width; /* entries of an atom: its bonds, and those with its far partners */

    /* (slot, entry): the partner's nearest image; the slot itself if there is none. */
    qn_i32_2d slot;
    qn_const_i32_2d far_distance;
    qn_u8_2d listed; /* for weighted_pairs.h to fill */

    qn_i32_1d head, next; /* chains of the slots whose IDs have one hash */
    int64_t *found;       /* pinned: ends of bonds */
} md_partner_slots;

/* The number of bonds between an atom and the partner of one of its entries. */
QN_INLINE int md_bonds_apart(const md_partner_slots *partners, int64_t i, int entry) {
    return entry < partners->bonds ? 1 : qn_at(partners->far_distance, i, entry - partners->bonds);
}

/* The partner's slot if the pair stays out of the lists, and else the atom's own. */
QN_INLINE int32_t md_unlisted_partner(const md_partner_slots *partners, int64_t i, int entry) {
    return partners->unlisted >> md_bonds_apart(partners, i, entry) & 1
               ? qn_at(partners->slot, i, entry)
               : (int32_t)i;
}

#if QN_PASS_HOST
/* All three are local. Planning comes before a run, and finding once the ghosts have been made. */
qn_status md_partners_create(md_system *sys, md_partner_slots *partners);
void md_plan_partners(md_system *sys, md_partner_slots *partners, bool half_lists);
qn_status md_find_partners(md_system *sys, md_partner_slots *partners);

/* Local. The slots that have partners. */
int64_t md_slots_with_partners(const md_system *sys, const md_partner_slots *partners);

/* After finding. Fails with the IDs of a bond's atoms if one could not find the other. */
qn_status md_require_partners(md_ghosts *ghosts, const md_partner_slots *partners);
#endif

#endif
