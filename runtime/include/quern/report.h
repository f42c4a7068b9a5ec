/* What a run measured: timed phases, checks and figures of merit.
 *
 *     for (int r = 0; r < app->repeat; r++) {
 *         QN_TRY(qn_phase_begin(app, "solve"));
 *         QN_TRY(solve(...));
 *         QN_TRY(qn_phase_end(app, "solve"));
 *     }
 *     qn_phase_model(app, "solve", bytes, flops);
 *     QN_TRY(qn_phase_median(app, "solve", &seconds));
 *     qn_check(app, "residual", residual, 10 * n * DBL_EPSILON);
 *     qn_fom(app, "time", seconds, "s");
 *     return qn_report(app);
 *
 * Everything given since the last qn_report belongs to one run, and goes into the run record. All
 * ranks must give the same names in the same order. Names are single words without '/', of under 64
 * bytes, and are copied. A call that returns nothing leaves its failure to qn_report. */
#ifndef QUERN_REPORT_H
#define QUERN_REPORT_H

#include <quern/app.h>
#include <quern/comm.h>

QN_BEGIN_C

/* One sample of a phase. Begin is collective: it fences, lines the ranks up and obeys a stop
 * (qn_obey_stop). End only fences. Different phases may nest. */
qn_status qn_phase_begin(qn_app *app, const char *phase) QN_MUST_CHECK;
qn_status qn_phase_end(qn_app *app, const char *phase) QN_MUST_CHECK;

/* A sample that this rank timed itself. Every rank must give a phase equally many. */
void qn_phase_sample(qn_app *app, const char *phase, double seconds);

/* Charges such a phase with what MPI did between two readings of qn_comm_traffic. */
void qn_phase_traffic(qn_app *app, const char *phase, qn_traffic before, qn_traffic after);

/* The least memory traffic and arithmetic of one sample, over all ranks, for rooflines. */
void qn_phase_model(qn_app *app, const char *phase, double bytes, double flops);

/* Collective. The median over this run's samples, each taken on its slowest rank. */
qn_status qn_phase_median(qn_app *app, const char *phase, double *seconds) QN_MUST_CHECK;

/* Passes if |value| <= limit on every rank; NaN fails. The worst rank's value is printed. */
void qn_check(qn_app *app, const char *name, double value, double limit);

/* Collective. QN_CHECK_FAILED if a check of this run has failed, after printing the run's CHECK
 * lines. Call it before printing speeds of your own; qn_report does the same anyway. */
qn_status qn_require_checks(qn_app *app) QN_MUST_CHECK;

/* A figure of merit; rank 0's value counts. Times have the unit "s". */
void qn_fom(qn_app *app, const char *name, double value, const char *unit);

/* A fact about this run for the record, such as its size or method. Notes called "case" and
 * "precision" (single or double) tell a sweep's runs apart and choose their roofline. */
void qn_note(qn_app *app, const char *name, const char *format, ...) QN_PRINTF_LIKE(3, 4);

/* Collective. Ends the run: prints its FOM and CHECK lines, or, if a check failed, only the CHECK
 * lines, and returns QN_CHECK_FAILED. */
qn_status qn_report(qn_app *app) QN_MUST_CHECK;

/* ---- The time loop's sections, and the end-of-run lines that LAMMPS and SPARTA share ---- */

enum { QN_SECTION_LIMIT = 12 };

typedef struct {
    double start, latest, cpu_start, paused, cpu_paused;
    double section[QN_SECTION_LIMIT];
    double loop, cpu; /* set by qn_stopwatch_stop: the slowest rank's time, and mean CPU seconds */
} qn_stopwatch;

/* Both are collective, and fence. Stop also adds a sample to the phase "loop". */
qn_status qn_stopwatch_start(qn_app *app, qn_stopwatch *watch) QN_MUST_CHECK;
qn_status qn_stopwatch_stop(qn_app *app, qn_stopwatch *watch) QN_MUST_CHECK;

/* Collective, and they fence. The time between the two, which is for checks, counts nowhere. */
qn_status qn_stopwatch_pause(qn_app *app, qn_stopwatch *watch) QN_MUST_CHECK;
qn_status qn_stopwatch_resume(qn_app *app, qn_stopwatch *watch) QN_MUST_CHECK;

/* Charges the time since the last lap to a section. It does not fence. */
static inline void qn_stopwatch_lap(qn_stopwatch *watch, int section) {
    const double now = qn_seconds();
    watch->section[section] += now - watch->latest;
    watch->latest = now;
}

/* Collective. Prints "MPI task timing breakdown:" with a row for each of the `count` sections and
 * one for Other, and adds a sample to a phase of each section's name. */
qn_status qn_print_breakdown(qn_app *app, const qn_stopwatch *watch, const char *const *names,
                             int count) QN_MUST_CHECK;

/* Collective. Prints "LABEL ave max min" of one value per rank, and its "Histogram:" line. The
 * label includes its colon. */
qn_status qn_print_histogram(qn_app *app, const char *label, double value) QN_MUST_CHECK;

/* Divides a rate by a power of 1000 and gives the prefix: "", "k", "M" or "G". */
const char *qn_scale_rate(double *rate);

QN_END_C

#endif
