#include "executor.h"

qn_status qn_listen(qn_exec *exec, const qn_listener *listener) {
    if (exec->listener_count == QN_MAX_LISTENERS)
        return qn_fail(QN_BAD_INPUT, "an executor can have %d listeners at most", QN_MAX_LISTENERS);
    if (exec->region_depth > 0)
        return qn_fail(QN_BAD_INPUT, "a listener cannot be added inside a region");
    exec->listeners[exec->listener_count++] = *listener;
    return QN_OK;
}

/* A device's failure is sticky, so the next call that returns a status reports it. */
static void fence_for(qn_exec *exec, const qn_listener *listener, const qn_event *event) {
    if (listener->fence && event->kind != QN_EVENT_FENCE) (void)exec->ops->fence(exec);
}

void qn_event_begin(qn_exec *exec, qn_event *event) {
    for (int i = 0; i < exec->listener_count; i++) {
        const qn_listener *listener = &exec->listeners[i];
        fence_for(exec, listener, event);
        event->token[i] = listener->begin(listener->context, event);
    }
}

void qn_event_end(qn_exec *exec, const qn_event *event) {
    for (int i = exec->listener_count - 1; i >= 0; i--) {
        const qn_listener *listener = &exec->listeners[i];
        fence_for(exec, listener, event);
        listener->end(listener->context, event, event->token[i]);
    }
}

void qn_region_push(qn_exec *exec, const char *label) {
    const int depth = exec->region_depth++;
    if (exec->listener_count == 0 || depth >= QN_MAX_REGION_DEPTH) return;
    exec->regions[depth] = (qn_event){.kind = QN_EVENT_REGION, .label = label};
    qn_event_begin(exec, &exec->regions[depth]);
}

void qn_region_pop(qn_exec *exec) {
    if (exec->region_depth == 0) return;
    const int depth = --exec->region_depth;
    if (depth < QN_MAX_REGION_DEPTH) qn_event_end(exec, &exec->regions[depth]);
}
