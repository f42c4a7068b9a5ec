/* The time loop, and what is said after it. */
#ifndef MD_RUN_RUN_H
#define MD_RUN_RUN_H

#include "state.h"

/* Takes the steps of a run that qn_run_read has described, with its output, and checks the result.
 */
qn_status md_run(md_state *md, qn_run planned);

/* measure.c: completes the sums that output needs, from this rank's tally. */
qn_status md_measure(md_state *md);

qn_status md_run_command(void *state, qn_args *args);

/* summary.c: LAMMPS's lines after a run, all or only the first; and the figures of merit. */
qn_status md_print_summary(md_state *md, bool full);
qn_status md_report_run(md_state *md);

/* halo_benchmark.c: times the building of send lists, and each exchange, on their own. */
qn_status md_halo_benchmark_command(void *state, qn_args *args);

#endif
