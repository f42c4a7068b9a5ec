/* Which particles are in which cell, and the order of the particles in memory. Calls are local. */
#ifndef SPARTA_SCAN_STEP_LISTS_H
#define SPARTA_SCAN_STEP_LISTS_H

#include "simulation.h"

/* Sets the number of collision groups, which are those of the device's species. */
qn_status lists_set_groups(simulation *sim, int groups) QN_MUST_CHECK;

/* Makes the sorted lists right, with each bin in order of id. */
qn_status lists_sort(simulation *sim) QN_MUST_CHECK;
cell_lists lists_sorted(const simulation *sim);

/* Before a step's flight: chooses the form in which its collisions will find the cells' particles,
 * and sets the state that the flight is to leave. */
qn_status lists_plan_step(simulation *sim, bool migrates) QN_MUST_CHECK;

/* After a migration that emptied the places `holes`, of which there had been `before` in use. */
qn_status lists_follow_migration(simulation *sim, qn_const_i32_1d holes,
                                 int64_t before) QN_MUST_CHECK;

/* Before a step's collisions: brings the lists to the form that was chosen. Now and then it also
 * puts the particles in memory in their order, so that neighbours in space share lines of the
 * cache. */
qn_status lists_finish_step(simulation *sim) QN_MUST_CHECK;

cell_chains lists_chains(const simulation *sim);

/* The bits that any particle's index fits in. */
int lists_index_bits(const simulation *sim);

/* The direction for the next pass over the particles, which starts with what the last one left in
 * the cache. */
static inline bool lists_turn_round(simulation *sim) {
    return sim->lists.backwards = !sim->lists.backwards;
}

#endif
