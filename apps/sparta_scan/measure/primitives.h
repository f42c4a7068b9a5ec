/* `time_scan`: the three primitives under a step, timed alone and checked. */
#ifndef SPARTA_SCAN_MEASURE_PRIMITIVES_H
#define SPARTA_SCAN_MEASURE_PRIMITIVES_H

#include <quern/app.h>

#include "kernels/trials.h"

qn_status time_scan_command(void *state, qn_args *args);

/* Gives the harness the checks of a trial's three results. */
qn_status check_trial(qn_app *app, const trial *data) QN_MUST_CHECK;

#endif
