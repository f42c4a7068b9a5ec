/* Adding particles: `create_particles`, and what it shares with inflow. */
#ifndef SPARTA_SCAN_STEP_INSERT_H
#define SPARTA_SCAN_STEP_INSERT_H

#include "kernels/source.h"
#include "step/domain.h"

qn_status create_particles_command(void *state, qn_args *args);

/* The part of the box, or of one face, within a region (NULL: all of it). False if that is empty.
 */
bool find_patch(const simulation *sim, const region *within, int face, source_patch *patch);

/* The part of a patch's weight that lies in this rank's box. */
double patch_local_weight(const source_patch *patch);

/* A plan that has the mixture's gas and this step's keys, and as yet no patch or count. */
qn_status plan_source(const simulation *sim, int mixture_index, source_plan *plan) QN_MUST_CHECK;

/* Reserves ids for all ranks' new particles, and gives the first. */
qn_status claim_ids(simulation *sim, double count, int64_t *first) QN_MUST_CHECK;

/* Local. Appends this rank's particles of the plan. */
qn_status insert_particles(simulation *sim, const source_plan *plan) QN_MUST_CHECK;

#endif
