/* The flight of a step, and the migration that follows it. */
#ifndef SPARTA_SCAN_STEP_MOVE_H
#define SPARTA_SCAN_STEP_MOVE_H

#include "simulation.h"

/* Collective. Flies every particle for one step. Those from `first_new` on, whose ids are from
 * `first_new_id` on, come in through a face during it. */
qn_status move_particles(simulation *sim, int64_t first_new, int64_t first_new_id) QN_MUST_CHECK;

/* Collective. Drops the particles that left the box, and passes on those that left the rank. */
qn_status migrate_particles(simulation *sim) QN_MUST_CHECK;

#endif
