/* The portable engine's forces with their tally, which need too many registers to share a GPU's
 * multiprocessor between two teams. */
#define QN_LARGEST_TEAM 512
#include "pair/brick_sums.h"

QN_STATIC_ASSERT(MD_BRICK_THREADS <= QN_LARGEST_TEAM, "a brick's team must launch");

QN_TEAM_REDUCE_KERNEL(md_tally_bricks, k, team, tally, md_tally) {
#define SUM_IF_ALIKE(function, name)                                                               \
    if (k->field.style == MD_STYLE_##function && !k->field.mixed) {                                \
        brick_forces(k, team, MD_STYLE_##function, false, tally);                                  \
        return;                                                                                    \
    }
    MD_PAIRWISE_STYLES(SUM_IF_ALIKE)
    if (k->field.style == MD_STYLE_EAM)
        brick_forces(k, team, MD_STYLE_EAM, k->field.mixed, tally);
    else
        brick_forces(k, team, k->field.style, true, tally);
}
