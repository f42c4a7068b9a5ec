/* The time loop. */
#ifndef SPARTA_SCAN_RUN_H
#define SPARTA_SCAN_RUN_H

#include <quern/args.h>

qn_status run_command(void *state, qn_args *args);

#endif
