/* Sharing the cells out anew. No result depends on it. Everything here is collective. */
#ifndef SPARTA_SCAN_STEP_BALANCE_H
#define SPARTA_SCAN_STEP_BALANCE_H

#include "simulation.h"

typedef struct {
    double most, factor; /* particles on the fullest rank, and their ratio to the mean */
} imbalance;

imbalance measure_imbalance(const simulation *sim);

/* Takes a style of `balance_grid`, and says whether it weighs cells by their particles. */
qn_status take_balance_style(simulation *sim, qn_args *args, bool *by_particles) QN_MUST_CHECK;

qn_status rebalance(simulation *sim, bool by_particles) QN_MUST_CHECK;

qn_status balance_grid_command(void *state, qn_args *args);

#endif
