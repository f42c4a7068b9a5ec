/* The books of a run: particles, momentum and energy at its ends, and what came and went between.
 * All is collective. */
#ifndef SPARTA_SCAN_MEASURE_INVENTORY_H
#define SPARTA_SCAN_MEASURE_INVENTORY_H

#include "simulation.h"

typedef struct {
    int64_t particles;
    double of[CONSERVED_COUNT];
    double largest_energy; /* of one particle */
} inventory;

/* Takes the inventory, and starts the run's tallies. */
qn_status open_books(simulation *sim, inventory *before) QN_MUST_CHECK;

/* Gives the harness the checks of a run that began with `before`. */
qn_status check_run(simulation *sim, const inventory *before) QN_MUST_CHECK;

#endif
