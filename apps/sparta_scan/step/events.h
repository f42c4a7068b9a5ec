/* Counts of what happens in a step, and in a run. */
#ifndef SPARTA_SCAN_STEP_EVENTS_H
#define SPARTA_SCAN_STEP_EVENTS_H

#include "simulation.h"

/* The scales must suit what any one particle can gain at the faces. */
void events_begin_run(simulation *sim, conserved_scales scales);
void events_begin_step(simulation *sim);

void events_count(simulation *sim, counter which, int64_t count);

/* A zeroed place in device memory for one kernel's tally of this step. */
qn_status events_claim(simulation *sim, flight_tally **tally) QN_MUST_CHECK;

/* Waits for the device, and brings the local counts up to date. Fails after a runaway. */
qn_status events_collect(simulation *sim) QN_MUST_CHECK;

/* Collective. The same for the global counts. */
qn_status events_share(simulation *sim) QN_MUST_CHECK;

#endif
