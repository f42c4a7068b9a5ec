/* Text snapshots of particles or cells in SPARTA's format, in order of id. All is collective. */
#ifndef SPARTA_SCAN_OUTPUT_DUMP_H
#define SPARTA_SCAN_OUTPUT_DUMP_H

#include "simulation.h"

qn_status dump_command(void *state, qn_args *args);
qn_status dump_modify_command(void *state, qn_args *args);
qn_status undump_command(void *state, qn_args *args);
void dumps_destroy(simulation *sim);

/* Makes the files of new dumps, even of those that will get no snapshot. */
qn_status dumps_begin_run(simulation *sim) QN_MUST_CHECK;

/* Writes the snapshots that are due at this step. */
qn_status dumps_write(simulation *sim) QN_MUST_CHECK;

#endif
