/* The flight of a step, and the migration that follows it. Calls are collective unless they say
 * otherwise. */
#ifndef SPARTA_SCAN_MOVE_MOVE_H
#define SPARTA_SCAN_MOVE_MOVE_H

#include "move/flight.h"
#include "particles/particles.h"

typedef struct {
    particle_store *particles;
    qn_run *run;
    box_face face[6]; /* for a run */
    qn_i32_1d cursors;
    int32_t parity;
    qn_i32_2d departures;  /* scratch, from a flight to its migration: a particle, and its rank */
    int64_t flight_faults; /* that the audited steps of this run have shown on this rank */
} particle_mover;

/* Local. The mover borrows its arguments, and the caller frees `cursors`. */
qn_status mover_create(particle_store *particles, qn_run *run, particle_mover *mover) QN_MUST_CHECK;

/* Flies every particle for one step. Those from `first_new` on, whose ids are from `first_new_id`
 * on, come in through a face during it. */
qn_status move_particles(particle_mover *mover, int64_t first_new,
                         int64_t first_new_id) QN_MUST_CHECK;

/* Drops the particles that left the box, and passes on those that left the rank. */
qn_status migrate_particles(particle_mover *mover) QN_MUST_CHECK;

/* audit.c. Calls `fly` for the first `count` particles, and adds to the faults those of a sample
 * that have not flown as they should, and any later ones that were not drawn in this step. */
typedef qn_status flight_launcher(particle_mover *mover, const flight_plan *plan, int64_t count);
qn_status audit_flight(particle_mover *mover, const flight_plan *plan, int64_t count,
                       int64_t first_new_id, flight_launcher *fly) QN_MUST_CHECK;

#endif
