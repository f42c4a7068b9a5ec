/* The sums of fix ave/grid in restart files. Those that were read wait in `saved_averages` until
 * the deck defines their fix again, or takes a step without it. Everything here is collective. */
#ifndef SPARTA_SCAN_OUTPUT_RESTART_AVERAGES_H
#define SPARTA_SCAN_OUTPUT_RESTART_AVERAGES_H

#include <quern/file.h>

#include "fixes/ave_grid.h"

qn_status restart_write_averages(simulation *sim, qn_file *file) QN_MUST_CHECK;

/* After the grid and the clock have been read. */
qn_status restart_read_averages(simulation *sim, const qn_file *file) QN_MUST_CHECK;

/* Hands a new fix, which has no fields yet, what was saved under its ID, if that has its definition
 * and so many columns of sums and of values. Says so if the fix must start afresh instead. */
bool restart_claim_averages(simulation *sim, time_sums *fresh, int sums, int values);

/* Frees those that no fix has claimed, with a warning if `warns`. */
void restart_drop_averages(simulation *sim, bool warns);

#endif
