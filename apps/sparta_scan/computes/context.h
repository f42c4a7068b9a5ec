/* What fixes and computes may use, and the stages at which a run calls the fixes' hooks. */
#ifndef SPARTA_SCAN_COMPUTES_CONTEXT_H
#define SPARTA_SCAN_COMPUTES_CONTEXT_H

#include "collide/collider.h"

enum {
    SP_STAGE_BOUND,         /* local, before a run and after it: raise `hottest` */
    SP_STAGE_SETUP,         /* before a run's first row; for computes too */
    SP_STAGE_START_OF_STEP, /* append particles, which then fly in */
    SP_STAGE_END_OF_STEP,
    SP_STAGE_FINISH /* after a run: add to `gains`, and make checks of one's own */
};

/* What a run has given the gas, and how uncertain rounding in the fixes leaves that. */
typedef struct {
    double of[SP_CONSERVED_COUNT], momentum_error, energy_error;
} sp_gas_gains;

struct qn_context {
    qn_script *script;
    sp_particle_store *particles;
    sp_grid_domain *domain;
    sp_gas_collider *collider;
    const qn_scope *cells, *elements; /* the scopes of values for each of those */

    bool resumes;    /* a restart file was written in the middle of the script's last run */
    bool continues;  /* this run's counts and remainders go on from an earlier run's */
    bool skips_runs; /* after a soft halt */
    sp_gas_state
        hottest; /* no colder or slower than any gas that a fix brings in or brings about */
    sp_gas_gains gains;

    struct {
        sp_cell_field field;
        int64_t version;
    } moments[2 * SP_MIXTURE_LIMIT]; /* of the state of each mixture, and then of its fluxes */

    /* Sums of averaging fixes from a restart file, until the deck defines their fixes again. */
    struct {
        qn_named *list;
        int64_t step, shapes; /* the clock's and the domain's, when they were read */
        bool just_read;       /* no step has been taken since read_restart */
    } saved_averages;
};

/* Raises a state to at least this temperature and, unless that is NULL, these speeds. */
static inline void sp_raise_bound(sp_gas_state *state, double temp, const double *stream) {
    state->temp = fmax(state->temp, temp);
    for (int axis = 0; stream && axis < 3; axis++)
        state->stream[axis] = fmax(state->stream[axis], fabs(stream[axis]));
}

#endif
