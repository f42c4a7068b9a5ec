/* Text snapshots of particles or cells in SPARTA's format, in order of id. All is collective. */
#ifndef SPARTA_SCAN_OUTPUT_DUMP_H
#define SPARTA_SCAN_OUTPUT_DUMP_H

#include "simulation.h"

qn_status dump_command(void *state, qn_args *args);
qn_status dump_modify_command(void *state, qn_args *args);
qn_status undump_command(void *state, qn_args *args);
void dumps_destroy(simulation *sim);

/* Writes the snapshots that are due at this step. */
qn_status dumps_write(simulation *sim) QN_MUST_CHECK;

/* Local. Puts the step, padded with zeros to `digits`, in place of a * in a file's name. */
qn_status path_at_step(const char *pattern, int64_t step, int digits,
                       char path[QN_PATH_LIMIT]) QN_MUST_CHECK;

#endif
