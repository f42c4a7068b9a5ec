/* What the audit of a step's collisions adds up. */
#ifndef SPARTA_SCAN_COLLIDE_AUDIT_H
#define SPARTA_SCAN_COLLIDE_AUDIT_H

#include <quern/portable.h>

typedef struct {
    double attempts; /* with the cells' part attempts */
    double collisions, variance;
    double bias; /* the most that earlier collisions of the same step could add or take away */
} sp_collision_forecast;

QN_INLINE void sp_collision_forecast_init(sp_collision_forecast *sum) {
    sum->attempts = sum->collisions = sum->variance = sum->bias = 0;
}

QN_INLINE void sp_collision_forecast_join(sp_collision_forecast *sum,
                                          const sp_collision_forecast *other) {
    sum->attempts += other->attempts;
    sum->collisions += other->collisions;
    sum->variance += other->variance;
    sum->bias += other->bias;
}

typedef struct {
    double part_attempts;
    int64_t wrong_cells; /* changed with no attempt, or not changed by a certain collision */
} sp_collision_outcome;

QN_INLINE void sp_collision_outcome_init(sp_collision_outcome *sum) {
    sum->part_attempts = 0;
    sum->wrong_cells = 0;
}

QN_INLINE void sp_collision_outcome_join(sp_collision_outcome *sum,
                                         const sp_collision_outcome *other) {
    sum->part_attempts += other->part_attempts;
    sum->wrong_cells += other->wrong_cells;
}

#endif
