/* The collision model, and the collisions of a step. Calls are collective unless they say
 * otherwise.
 */
#ifndef SPARTA_SCAN_COLLIDE_COLLIDER_H
#define SPARTA_SCAN_COLLIDE_COLLIDER_H

#include "collide/audit.h"
#include "collide/due.h"
#include "particles/particles.h"

/* What the audited steps of a run have shown on this rank. */
typedef struct {
    sp_collision_forecast forecast;
    sp_collision_outcome outcome;
    int64_t attempts, collisions;
} sp_collision_findings;

/* It is in force if the gas `collides`. */
typedef struct {
    sp_particle_store *particles;
    qn_run *run;
    bool variable_relaxation;
    int mixture, species_count;
    sp_vss_row *rows;
    sp_pair_1d pairs;

    int64_t reset_every;
    int32_t nearest_of; /* as in a plan */
    bool reset_each_run, keeps_remainders;
    double starting_temp;         /* the mixture's at the first run, for vremax; 0 until then */
    sp_cell_field vremax, remain; /* a column for each pair of groups */
    bool restored;                /* the fields are a restart file's, and no run has used them */

    sp_due_1d due; /* as in sp_due_lists */
    qn_i32_1d due_cursors;
    qn_i64_1d due_totals;

    sp_collision_findings audit;
} sp_gas_collider;

/* Local. Frees all but the cells' fields. */
void sp_collider_destroy(sp_gas_collider *model);

/* Local. Makes the device's tables from `rows`. */
qn_status sp_collider_upload(sp_gas_collider *model) QN_MUST_CHECK;

/* Local. Refuses a model that does not cover every species. */
qn_status sp_collider_require_species(const sp_gas_collider *model) QN_MUST_CHECK;

/* Before each run. One that `continues` another keeps the cells' vremax and remainders. */
qn_status sp_collider_set_up(sp_gas_collider *model, bool continues) QN_MUST_CHECK;

/* After sp_lists_finish_step. */
qn_status sp_collide_particles(sp_gas_collider *model) QN_MUST_CHECK;

/* audit.c. The first calls `launch`, and adds to the findings; the second gives the harness the
 * checks of a run. */
typedef qn_status sp_collision_launcher(sp_gas_collider *model, const sp_collision_plan *plan);
qn_status sp_audit_collisions(sp_gas_collider *model, const sp_collision_plan *plan,
                              sp_collision_launcher *launch) QN_MUST_CHECK;
void sp_check_collisions(const sp_gas_collider *model);

#endif
