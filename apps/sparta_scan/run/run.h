/* The time loop, and the checks around it. */
#ifndef SPARTA_SCAN_RUN_RUN_H
#define SPARTA_SCAN_RUN_RUN_H

#include "state.h"

qn_status sp_run_command(void *state, qn_args *args);

/* conservation.c: the gas's totals at a run's ends, and what came and went between. */
typedef struct {
    int64_t particles;
    double of[SP_CONSERVED_COUNT];
    double largest_energy; /* of one particle */
} sp_gas_totals;

/* Finds the totals, and starts the run's tallies. */
qn_status sp_begin_checks(sp_state *sim, sp_gas_totals *before) QN_MUST_CHECK;

/* Gives the harness the checks of a run that began with `before`. */
qn_status sp_check_run(sp_state *sim, const sp_gas_totals *before) QN_MUST_CHECK;

/* time_scan.c: the three primitives under a step, timed alone and checked. */
qn_status sp_time_scan_command(void *state, qn_args *args);

/* Writes a restart file, if there is a grid to save, and fails with QN_STOPPED. */
static inline qn_status sp_stop_for_signal(sp_state *sim) {
    return sim->domain.exists ? qn_restart_and_stop(&sim->script)
                              : qn_fail(QN_STOPPED, "stopped by a signal");
}

#endif
