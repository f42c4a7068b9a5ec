/* The collision model, and the collisions of a step. Calls are collective unless they say
 * otherwise.
 */
#ifndef SPARTA_SCAN_COLLIDE_COLLIDER_H
#define SPARTA_SCAN_COLLIDE_COLLIDER_H

#include "collide/audit.h"
#include "collide/collision.h"
#include "particles/particles.h"

/* What the audited steps of a run have shown on this rank. */
typedef struct {
    collision_forecast forecast;
    collision_outcome outcome;
    int64_t attempts, collisions;
} collision_findings;

/* It is in force if the gas `collides`. The caller frees `rows` and `pairs`. */
typedef struct {
    particle_store *particles;
    qn_run *run;
    bool variable_relaxation;
    int mixture, species_count;
    vss_row *rows;
    vss_pair_1d pairs;

    int64_t reset_every;
    bool reset_each_run, keeps_remainders;
    double starting_temp;      /* the mixture's at the first run, for vremax; 0 until then */
    cell_field vremax, remain; /* a column for each pair of groups */
    bool restored;             /* the fields are a restart file's, and no run has used them */

    collision_findings audit;
} gas_collider;

/* Local. Makes the device's tables from `rows`. */
qn_status collider_upload(gas_collider *model) QN_MUST_CHECK;

/* Local. Refuses a model that does not cover every species. */
qn_status collider_require_species(const gas_collider *model) QN_MUST_CHECK;

/* Before each run. One that `continues` another keeps the cells' vremax and remainders. */
qn_status collider_set_up(gas_collider *model, bool continues) QN_MUST_CHECK;

/* After lists_finish_step. */
qn_status collide_particles(gas_collider *model) QN_MUST_CHECK;

/* audit.c. The first calls `launch`, and adds to the findings; the second gives the harness the
 * checks of a run. */
typedef qn_status collision_launcher(particle_store *p, const collision_plan *plan);
qn_status audit_collisions(gas_collider *model, const collision_plan *plan,
                           collision_launcher *launch) QN_MUST_CHECK;
void check_collisions(const gas_collider *model);

#endif
