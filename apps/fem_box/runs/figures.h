/* The times of a solve, and the figures of merit that follow from them. */
#ifndef FEM_RUNS_FIGURES_H
#define FEM_RUNS_FIGURES_H

#include "runs/solve.h"

/* Local. Gives the harness one sample of each phase. */
void fem_sample_phases(qn_app *app, const fem_run *run, const fem_phase_clock *clock);

/* The rest are collective. */

/* Samples the phases `operator` and `halo`. Inside the solve these two overlap, and a GPU is not
 * waited for, so they are timed on their own. It overwrites CG's product. */
qn_status fem_probe_operator(qn_app *app, const fem_run *run) QN_MUST_CHECK;

/* Prints the phases, the memory and the figures, and ends the run. */
qn_status fem_report_figures(qn_app *app, const fem_run *run) QN_MUST_CHECK;

#endif
