/* Timed phases and their samples. */
#include "harness.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static qn_status find_phase(qn_app *app, const char *name, qn_entry **phase) {
    *phase = qn_entry_named(qn_harness_of(app), QN_ENTRY_PHASE, name);
    if (*phase) return QN_OK;
    const qn_status status = qn_entries_status(qn_harness_of(app));
    return status != QN_OK ? status : QN_SYSTEM_FAILED;
}

qn_status qn_phase_begin(qn_app *app, const char *phase) {
    qn_entry *entry = NULL;
    QN_TRY(find_phase(app, phase, &entry));
    QN_TRY(qn_fence(app->exec));
    QN_TRY(qn_line_up(qn_harness_of(app), entry));
    entry->running = true;
    entry->traffic_before = qn_comm_traffic(app->comm);
    entry->began = qn_seconds();
    return QN_OK;
}

qn_status qn_phase_end(qn_app *app, const char *phase) {
    QN_TRY(qn_fence(app->exec));
    const double now = qn_seconds();
    qn_entry *entry = NULL;
    QN_TRY(find_phase(app, phase, &entry));
    if (!entry->running) return qn_fail(QN_BAD_INPUT, "the phase %s ends without beginning", phase);
    entry->running = false;
    qn_phase_traffic(app, phase, entry->traffic_before, qn_comm_traffic(app->comm));
    qn_phase_sample(app, phase, now - entry->began);
    return QN_OK;
}

void qn_phase_sample(qn_app *app, const char *phase, double seconds) {
    qn_entry *entry = qn_entry_named(qn_harness_of(app), QN_ENTRY_PHASE, phase);
    if (entry) qn_buffer_add(&entry->samples, &seconds, sizeof seconds);
}

void qn_phase_traffic(qn_app *app, const char *phase, qn_traffic before, qn_traffic after) {
    qn_entry *entry = qn_entry_named(qn_harness_of(app), QN_ENTRY_PHASE, phase);
    if (!entry) return;
    entry->traffic.seconds += after.seconds - before.seconds;
    entry->traffic.bytes += after.bytes - before.bytes;
    entry->traffic.messages += after.messages - before.messages;
}

void qn_phase_model(qn_app *app, const char *phase, double bytes, double flops) {
    qn_entry *entry = qn_entry_named(qn_harness_of(app), QN_ENTRY_PHASE, phase);
    if (!entry) return;
    entry->bytes = bytes;
    entry->flops = flops;
}

qn_status qn_slowest_samples(qn_harness *harness, const qn_entry *phase, double **seconds) {
    QN_TRY(qn_buffer_status(&phase->samples));
    const int64_t count = qn_sample_count(phase);
    int64_t extremes[2] = {count, -count};
    qn_comm_reduce(harness->app.comm, QN_OP_MAX, QN_I64, extremes, 2);
    if (extremes[0] != -extremes[1])
        return qn_fail(QN_CHECK_FAILED,
                       "the ranks have from %" PRId64 " to %" PRId64 " samples of the phase %s",
                       -extremes[1], extremes[0], phase->name);
    *seconds = calloc((size_t)count + 1, sizeof(double));
    if (!*seconds) return qn_fail_no_memory();
    memcpy(*seconds, qn_buffer_text(&phase->samples), phase->samples.length);
    qn_comm_reduce(harness->app.comm, QN_OP_MAX, QN_F64, *seconds, count);
    return QN_OK;
}

static int compare_doubles(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

qn_status qn_phase_median(qn_app *app, const char *phase, double *seconds) {
    qn_entry *entry = NULL;
    double *samples = NULL;
    QN_TRY(find_phase(app, phase, &entry));
    QN_TRY(qn_slowest_samples(qn_harness_of(app), entry, &samples));
    const int64_t count = qn_sample_count(entry);
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    *seconds = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    free(samples);
    return count > 0 ? QN_OK : qn_fail(QN_BAD_INPUT, "the phase %s has no samples", phase);
}
