/* The flight of a step, and the migration that follows it. Calls are collective unless they say
 * otherwise. */
#ifndef SPARTA_SCAN_MOVE_MOVE_H
#define SPARTA_SCAN_MOVE_MOVE_H

#include "move/flight.h"
#include "particles/particles.h"

typedef struct {
    sp_particle_store *particles;
    const sp_box_walls *walls;
    qn_run *run;
    sp_box_face face[6]; /* for a run */
    qn_i32_1d cursors;
    int32_t parity;
    qn_i32_2d departures;  /* scratch, from a flight to its migration: a particle, and its rank */
    int64_t layout;        /* the domain's count of them, when it last gave the neighbours */
    int64_t flight_faults; /* that the audited steps of this run have shown on this rank */
} sp_particle_mover;

/* Local. The mover borrows its arguments, and the caller frees `cursors`. */
qn_status sp_mover_create(sp_particle_store *particles, const sp_box_walls *walls, qn_run *run,
                          sp_particle_mover *mover) QN_MUST_CHECK;

/* Flies every particle for one step. The new ones come in during it. */
qn_status sp_move_particles(sp_particle_mover *mover) QN_MUST_CHECK;

/* Drops the particles that left the box, and passes on those that left the rank. If any could have,
 * this is where a step waits for the device. */
qn_status sp_migrate_particles(sp_particle_mover *mover) QN_MUST_CHECK;

/* audit.c. Calls `fly` for the first `count` particles, and adds to the faults those of a sample
 * that have not flown as they should, and any later ones that were not drawn in this step. */
typedef qn_status sp_flight_launcher(sp_particle_mover *mover, const sp_flight_plan *plan,
                                     int64_t count);
qn_status sp_audit_flight(sp_particle_mover *mover, const sp_flight_plan *plan, int64_t count,
                          sp_flight_launcher *fly) QN_MUST_CHECK;

#endif
