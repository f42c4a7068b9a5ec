/* How the host algorithms share out their work. */
#ifndef QUERN_ALGORITHMS_HOST_THREADS_H
#define QUERN_ALGORITHMS_HOST_THREADS_H

#include <quern/native.h>

/* No run of qn_run_threads has more threads than this. */
static inline int64_t qn_most_threads(const qn_exec *exec) {
    return qn_exec_threads(exec);
}

/* As qn_host_threads; but a `small` job, which would take less time than waking threads, runs on
 * the caller's alone. */
static inline qn_status qn_run_threads(qn_exec *exec, const char *label, bool small,
                                       void (*work)(void *context, qn_team *team), void *context) {
    if (!small || !qn_exec_is_host(exec)) return qn_host_threads(exec, label, work, context);
    qn_team alone = {.league_size = 1, .size = 1, .lanes = 1};
    qn_event event = {.kind = QN_EVENT_FOR, .label = label};
    qn_event_begin(exec, &event);
    work(context, &alone);
    qn_event_end(exec, &event);
    return QN_OK;
}

#endif
