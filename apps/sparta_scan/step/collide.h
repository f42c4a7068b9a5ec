/* The collision model, and the collisions of a step. */
#ifndef SPARTA_SCAN_STEP_COLLIDE_H
#define SPARTA_SCAN_STEP_COLLIDE_H

#include "simulation.h"

qn_status collide_command(void *state, qn_args *args);
qn_status collide_modify_command(void *state, qn_args *args);

/* Refuses a model that does not cover every species. */
qn_status collider_require_species(const simulation *sim) QN_MUST_CHECK;

/* Collective. Before each run. */
qn_status collider_set_up(simulation *sim) QN_MUST_CHECK;

/* Collective. After lists_finish_step. */
qn_status collide_particles(simulation *sim) QN_MUST_CHECK;

#endif
