/* The counts of a team's collisions. Idle teams need not take part, as they would in a reduction.
 */
#ifndef SPARTA_SCAN_COLLIDE_OUTCOMES_H
#define SPARTA_SCAN_COLLIDE_OUTCOMES_H

#include "particles/arrays.h"

typedef struct {
    int64_t attempts, collisions;
    int32_t candidates, longest;
} sp_outcomes;

QN_INLINE void sp_outcomes_init(sp_outcomes *sum) {
    sum->attempts = sum->collisions = sum->candidates = sum->longest = 0;
}

QN_INLINE void sp_outcomes_join(sp_outcomes *sum, const sp_outcomes *other) {
    sum->attempts += other->attempts;
    sum->collisions += other->collisions;
    sum->candidates += other->candidates;
    sum->longest = QN_MAX(sum->longest, other->longest);
}

/* All the team's threads call this. */
QN_KERNEL_INLINE void sp_tally_outcomes(qn_team *team, sp_outcomes sum, sp_events *tally) {
    qn_team_reduce(team, sp_outcomes, &sum);
    QN_ONCE_PER_TEAM(team) {
        qn_atomic_add(&tally->attempts, sum.attempts);
        qn_atomic_add(&tally->collisions, sum.collisions);
        qn_atomic_add(&tally->candidates, sum.candidates);
        qn_atomic_max(&tally->longest, sum.longest);
    }
}

#endif
