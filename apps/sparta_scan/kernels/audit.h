/* What a step's flight and collisions ought to do, worked out apart from the kernels that do it. */
#ifndef SPARTA_SCAN_KERNELS_AUDIT_H
#define SPARTA_SCAN_KERNELS_AUDIT_H

#include "kernels/collision.h"
#include "kernels/flight.h"

/* Over a sample of the first `count` particles, which has a row of `start` for each. The first
 * stores positions and velocities, and the second counts those that have not flown on from there.
 */
typedef struct {
    flight_plan plan;
    int64_t count;
    qn_f64_2d start;
} flight_sample, note_starts_args, flight_faults_args;
QN_DECLARE_KERNEL(note_starts);
QN_DECLARE_REDUCE(flight_faults, qn_sum_i64);

/* Over new particles: those that have not been drawn in this step. */
typedef struct {
    qn_const_i64_1d id;
    int64_t first_id, end_id;
} undrawn_particles_args;
QN_DECLARE_REDUCE(undrawn_particles, qn_sum_i64);

typedef struct {
    double attempts; /* with the cells' part attempts */
    double collisions, variance;
    double bias; /* the most that earlier collisions of the same step could add or take away */
} collision_forecast;

QN_INLINE void collision_forecast_init(collision_forecast *sum) {
    sum->attempts = sum->collisions = sum->variance = sum->bias = 0;
}

QN_INLINE void collision_forecast_join(collision_forecast *sum, const collision_forecast *other) {
    sum->attempts += other->attempts;
    sum->collisions += other->collisions;
    sum->variance += other->variance;
    sum->bias += other->bias;
}

typedef struct {
    double part_attempts;
    int64_t wrong_cells; /* changed with no attempt, or not changed by a certain collision */
} collision_outcome;

QN_INLINE void collision_outcome_init(collision_outcome *sum) {
    sum->part_attempts = 0;
    sum->wrong_cells = 0;
}

QN_INLINE void collision_outcome_join(collision_outcome *sum, const collision_outcome *other) {
    sum->part_attempts += other->part_attempts;
    sum->wrong_cells += other->wrong_cells;
}

typedef enum { CELL_MAY_CHANGE, CELL_MUST_CHANGE, CELL_MUST_STAY } cell_fate;

typedef struct {
    collision_plan plan; /* with lists of the audit's own */
    qn_u8_1d fate;
    qn_u64_1d fingerprint; /* of each cell's velocities */
    bool subtracts;
} collision_audit, forecast_collisions_args, add_fingerprints_args, judge_collisions_args;

/* Over local cells, before the collisions. */
QN_DECLARE_REDUCE(forecast_collisions, collision_forecast);

/* Over particles: added before the collisions and subtracted after them. */
QN_DECLARE_KERNEL(add_fingerprints);

/* Over local cells, after that. */
QN_DECLARE_REDUCE(judge_collisions, collision_outcome);

#endif
