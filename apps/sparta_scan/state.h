/* All of sparta_scan's state, which the deck's commands build and its runs advance. Only output/,
 * run/ and commands/ see it; the layers below take their own structs. Every rank has the same
 * settings, and the cells and particles of its own block. A function that takes the state is
 * collective unless it says otherwise. */
#ifndef SPARTA_SCAN_STATE_H
#define SPARTA_SCAN_STATE_H

#include "computes/context.h"
#include "move/move.h"

#define SP_STEP_LIMIT (INT64_C(1) << 52)

typedef struct {
    qn_script script;
    sp_gas_description gas;
    sp_box_walls walls;
    sp_surface surface;
    sp_grid_domain domain;
    sp_particle_store particles;
    sp_particle_mover mover;
    sp_gas_collider collider;
    qn_context context;
    qn_scope particle_scope, cell_scope, element_scope;
    struct {
        sp_listed_tally listed;
        int64_t first_age;
    } loads;            /* on the surface since the last run began, for --output */
    bool clock_was_set; /* by reset_timestep, with no step since the clock's `age_base` */
    double started;     /* qn_seconds() */
} sp_state;

#endif
