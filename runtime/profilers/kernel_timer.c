/* Adds up the time of kernels and copies by label. */
#include <stdlib.h>
#include <string.h>

#include <quern/profilers.h>

struct qn_kernel_timer {
    qn_kernel_time *rows;
    int count, capacity;
    int depth; /* of timed events that have begun and not ended */
    double start;
    bool lost_event;
};

static bool is_timed(const qn_event *event) {
    return event->kind == QN_EVENT_FOR || event->kind == QN_EVENT_REDUCE ||
           event->kind == QN_EVENT_SCAN || event->kind == QN_EVENT_COPY;
}

static qn_kernel_time *add_row(qn_kernel_timer *timer, const qn_event *event) {
    if (timer->count == timer->capacity) {
        const int capacity = 2 * timer->capacity + 16;
        qn_kernel_time *rows = realloc(timer->rows, (size_t)capacity * sizeof *rows);
        if (!rows) return NULL;
        timer->rows = rows;
        timer->capacity = capacity;
    }
    const char *label = strdup(event->label);
    if (!label) return NULL;
    timer->rows[timer->count] = (qn_kernel_time){.label = label, .kind = event->kind};
    return &timer->rows[timer->count++];
}

static qn_kernel_time *row_of(qn_kernel_timer *timer, const qn_event *event) {
    for (int i = 0; i < timer->count; i++) {
        qn_kernel_time *row = &timer->rows[i];
        if (row->kind == event->kind && strcmp(row->label, event->label) == 0) return row;
    }
    return add_row(timer, event);
}

static uint64_t begin(void *context, const qn_event *event) {
    qn_kernel_timer *timer = context;
    if (is_timed(event) && timer->depth++ == 0) timer->start = qn_seconds();
    return 0;
}

static void end(void *context, const qn_event *event, QN_UNUSED uint64_t token) {
    qn_kernel_timer *timer = context;
    if (!is_timed(event) || --timer->depth > 0) return;
    const double seconds = qn_seconds() - timer->start;
    qn_kernel_time *row = row_of(timer, event);
    if (!row) {
        timer->lost_event = true;
        return;
    }
    row->calls++;
    row->seconds += seconds;
    if (event->kind == QN_EVENT_COPY) row->bytes += event->bytes;
}

static void release(void *context) {
    qn_kernel_timer *timer = context;
    qn_kernel_timer_reset(timer);
    free(timer->rows);
    free(timer);
}

qn_status qn_attach_kernel_timer(qn_exec *exec, qn_kernel_timer **timer) {
    *timer = calloc(1, sizeof **timer);
    if (!*timer) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the kernel timer");
    const qn_listener listener = {begin, end, release, *timer, true};
    const qn_status status = qn_listen(exec, &listener);
    if (status != QN_OK) {
        free(*timer);
        *timer = NULL;
    }
    return status;
}

static int longer_first(const void *left, const void *right) {
    const qn_kernel_time *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

qn_status qn_kernel_times(qn_kernel_timer *timer, const qn_kernel_time **rows, int *count) {
    if (timer->count > 1) qsort(timer->rows, (size_t)timer->count, sizeof **rows, longer_first);
    *rows = timer->rows;
    *count = timer->count;
    if (timer->lost_event) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the kernel timer");
    return QN_OK;
}

void qn_kernel_timer_reset(qn_kernel_timer *timer) {
    for (int i = 0; i < timer->count; i++) free((char *)timer->rows[i].label);
    timer->count = 0;
    timer->lost_event = false;
}

const char *qn_event_kind_name(qn_event_kind kind) {
    static const char *const names[] = {
        [QN_EVENT_FOR] = "for",   [QN_EVENT_REDUCE] = "reduce", [QN_EVENT_SCAN] = "scan",
        [QN_EVENT_COPY] = "copy", [QN_EVENT_FENCE] = "fence",   [QN_EVENT_ALLOC] = "alloc",
        [QN_EVENT_FREE] = "free", [QN_EVENT_REGION] = "region"};
    return names[kind];
}
