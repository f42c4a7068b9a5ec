/* The audit of a run's first and last steps. The kernels that it watches are the timed ones, and
 * the clock stops for the audit's own. All is collective. */
#ifndef SPARTA_SCAN_STEP_AUDIT_H
#define SPARTA_SCAN_STEP_AUDIT_H

#include "simulation.h"

/* Local. */
static inline bool audit_is_due(const simulation *sim) {
    return sim->step == sim->run.first + 1 || sim->step == sim->run.last;
}

/* Each `after` frees what its `before` made. */
qn_status audit_before_flight(simulation *sim, const flight_plan *plan, int64_t first_new,
                              int64_t first_new_id, flight_sample *sample) QN_MUST_CHECK;
qn_status audit_after_flight(simulation *sim, flight_sample *sample) QN_MUST_CHECK;

qn_status audit_before_collisions(simulation *sim, const collision_plan *plan,
                                  collision_audit *audit) QN_MUST_CHECK;
qn_status audit_after_collisions(simulation *sim, collision_audit *audit) QN_MUST_CHECK;

/* Gives the harness the checks. */
void audit_report(simulation *sim);

/* Local. How far from its mean a sum of independent yes-or-no chances strays once in 10^10 times,
 * by Bernstein's inequality. */
static inline double chance_limit(double variance) {
    return variance > 0 ? 7 * sqrt(variance) + 16 : 0;
}

#endif
