/* This rank's particles: their memory, and their moves between ranks.
 * Calls are local unless they say otherwise. */
#ifndef SPARTA_SCAN_STEP_PARTICLES_H
#define SPARTA_SCAN_STEP_PARTICLES_H

#include "simulation.h"

enum { RANK_PARTICLE_LIMIT = 2000000000 };

qn_status particles_start(simulation *sim) QN_MUST_CHECK;
void particles_destroy(simulation *sim);

/* Frees arrays of particles, in any space. */
void particle_arrays_free(qn_exec *exec, particle_arrays *arrays);

/* Adds the arrays that are asked for and missing, with no energy in them. */
qn_status particles_add_energies(simulation *sim, bool erot, bool evib) QN_MUST_CHECK;

/* Collective. Refuses so many more particles on this rank, if they exceed its memory or limit. */
qn_status particles_require_room(simulation *sim, double more) QN_MUST_CHECK;

/* Makes room for `count` particles. Borrowed views may dangle afterwards. */
qn_status particles_reserve(simulation *sim, int64_t count) QN_MUST_CHECK;

/* To be called when particles have been added, removed or moved. */
void particles_changed(simulation *sim);

/* Puts the particles in memory in the order of the sorted lists. */
qn_status particles_reorder(simulation *sim) QN_MUST_CHECK;

/* The two lists of a flight, which borrow the spare array. */
void particles_leaving_lists(const simulation *sim, qn_i32_1d *leaving, qn_i32_1d *destination);

/* Collective. Sends off or drops the first `count` particles of those lists. */
qn_status particles_migrate(simulation *sim, int64_t count) QN_MUST_CHECK;

/* Collective. Sends every particle to the rank that owns its cell. */
qn_status particles_go_home(simulation *sim) QN_MUST_CHECK;

#endif
