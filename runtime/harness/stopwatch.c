/* The time loop's clock, and the end-of-run lines that LAMMPS and SPARTA share. */
#include "harness.h"

#include <math.h>

enum { HISTOGRAM_BINS = 10 };

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double mean(qn_app *app, double value) {
    return qn_comm_reduce_f64(app->comm, QN_OP_SUM, value) / app->ranks;
}

qn_status qn_stopwatch_start(qn_app *app, qn_stopwatch *watch) {
    qn_harness_of(app)->stop.app_saves = true; /* a time loop stops after a step */
    qn_restart_stop_poll(qn_harness_of(app));
    QN_TRY(qn_phase_begin(app, "loop"));
    const double now = qn_seconds();
    *watch = (qn_stopwatch){.start = now, .latest = now, .cpu_start = cpu_seconds()};
    return QN_OK;
}

qn_status qn_stopwatch_stop(qn_app *app, qn_stopwatch *watch) {
    QN_TRY(qn_phase_end(app, "loop"));
    const double loop = qn_seconds() - watch->start, cpu = cpu_seconds() - watch->cpu_start;
    watch->loop = qn_comm_reduce_f64(app->comm, QN_OP_MAX, loop);
    watch->cpu = mean(app, cpu);
    return QN_OK;
}

/* Ranks stop and start together, so that none waits for another's check with its clock running. */
qn_status qn_stopwatch_pause(qn_app *app, qn_stopwatch *watch) {
    QN_TRY(qn_fence(app->exec));
    qn_comm_barrier(app->comm);
    watch->paused = qn_seconds();
    watch->cpu_paused = cpu_seconds();
    return QN_OK;
}

qn_status qn_stopwatch_resume(qn_app *app, qn_stopwatch *watch) {
    QN_TRY(qn_fence(app->exec));
    qn_comm_barrier(app->comm);
    qn_entry *loop = qn_entry_named(qn_harness_of(app), QN_ENTRY_PHASE, "loop");
    const double pause = qn_seconds() - watch->paused;
    if (loop) loop->began += pause;
    watch->start += pause;
    watch->latest += pause;
    watch->cpu_start += cpu_seconds() - watch->cpu_paused;
    return QN_OK;
}

static double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

qn_status qn_print_breakdown(qn_app *app, const qn_stopwatch *watch, const char *const *names,
                             int count) {
    if (count > QN_SECTION_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a time loop has at most %d sections", QN_SECTION_LIMIT);
    qn_print(app, "\nMPI task timing breakdown:\n"
                  "Section |  min time  |  avg time  |  max time  |%%varavg| %%total\n"
                  "---------------------------------------------------------------\n");
    double other = watch->loop;
    for (int s = 0; s < count; s++) {
        const double seconds = watch->section[s];
        const double least = qn_comm_reduce_f64(app->comm, QN_OP_MIN, seconds);
        const double most = qn_comm_reduce_f64(app->comm, QN_OP_MAX, seconds);
        const double average = mean(app, seconds), square = mean(app, seconds * seconds);
        /* LAMMPS's measure of imbalance: the root of the variance over the mean. */
        const double spread = average > 1e-3 ? sqrt(fmax(square / average - average, 0)) : 0;
        qn_print(app, "%-8s| %-10.5g | %-10.5g | %-10.5g |%6.1f |%6.2f\n", names[s], least, average,
                 most, 100 * spread, percent(average, watch->loop));
        qn_phase_sample(app, names[s], seconds);
        other -= average;
    }
    other = fmax(other, 0);
    qn_print(app, "Other   |            | %-10.4g |            |       |%6.2f\n", other,
             percent(other, watch->loop));
    return QN_OK;
}

qn_status qn_print_histogram(qn_app *app, const char *label, double value) {
    const double least = qn_comm_reduce_f64(app->comm, QN_OP_MIN, value);
    const double most = qn_comm_reduce_f64(app->comm, QN_OP_MAX, value);
    const double average = mean(app, value);
    const double place = most > least ? HISTOGRAM_BINS * (value - least) / (most - least) : 0;
    int32_t ranks[HISTOGRAM_BINS] = {0};
    ranks[(int)fmin(place, HISTOGRAM_BINS - 1)] = 1;
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_I32, ranks, HISTOGRAM_BINS);
    qn_print(app, "%-10s %g ave %g max %g min\nHistogram:", label, average, most, least);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) qn_print(app, " %d", ranks[bin]);
    qn_print(app, "\n");
    return QN_OK;
}

const char *qn_scale_rate(double *rate) {
    static const char *const prefixes[] = {"", "k", "M", "G"};
    int power = 0;
    for (; power + 1 < QN_COUNT_OF(prefixes) && *rate >= 1000; power++) *rate /= 1000;
    return prefixes[power];
}
