/* Queues and events, and the list of all that an executor destroys with itself. */
#include "executor.h"

#include <stdlib.h>

void *qn_possess(qn_exec *exec, size_t bytes, void (*destroy)(qn_exec *, qn_possession *)) {
    qn_possession *made = calloc(1, bytes);
    if (!made) return NULL;
    *made = (qn_possession){exec->newest_possession, destroy};
    return exec->newest_possession = made;
}

void qn_dispossess(qn_exec *exec, void *possession) {
    qn_possession *found = possession, **link = &exec->newest_possession;
    if (!found) return;
    while (*link != found) link = &(*link)->older;
    *link = found->older;
    found->destroy(exec, found);
    free(found);
}

int64_t qn_next_queue_number(void) {
    static int64_t queues;
    return __atomic_add_fetch(&queues, 1, __ATOMIC_RELAXED);
}

static void destroy_queue(qn_exec *exec, qn_possession *self) {
    qn_queue *queue = (qn_queue *)self, **link = &exec->main_queue.next;
    if (exec->queue == queue) exec->queue = &exec->main_queue;
    if (exec->queue_ops) exec->queue_ops->close(exec, queue);
    while (*link && *link != queue) link = &(*link)->next;
    if (*link) *link = queue->next;
    qn_free(exec, queue->workspace);
}

qn_status qn_queue_create(qn_exec *exec, qn_queue **queue) {
    qn_queue *made = qn_possess(exec, sizeof *made, destroy_queue);
    *queue = NULL;
    if (!made) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a queue");
    const qn_status status = exec->queue_ops ? exec->queue_ops->open(exec, made) : QN_OK;
    if (status != QN_OK) {
        qn_dispossess(exec, made);
        return status;
    }
    made->number = qn_next_queue_number();
    made->next = exec->main_queue.next;
    *queue = exec->main_queue.next = made;
    return QN_OK;
}

void qn_queue_destroy(qn_exec *exec, qn_queue *queue) {
    qn_dispossess(exec, queue);
}

qn_queue *qn_queue_select(qn_exec *exec, qn_queue *queue) {
    qn_queue *before = exec->queue;
    exec->queue = queue ? queue : &exec->main_queue;
    exec->host_turns++;
    return before == &exec->main_queue ? NULL : before;
}

static void destroy_event(qn_exec *exec, qn_possession *self) {
    qn_queue_event *event = (qn_queue_event *)self;
    if (event->state) exec->queue_ops->drop_event(exec, event);
}

qn_status qn_queue_event_create(qn_exec *exec, qn_queue_event **event) {
    *event = qn_possess(exec, sizeof **event, destroy_event);
    return *event ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of memory for an event");
}

void qn_queue_event_destroy(qn_exec *exec, qn_queue_event *event) {
    qn_dispossess(exec, event);
}

qn_status qn_queue_record(qn_exec *exec, qn_queue_event *event) {
    exec->host_turns++;
    return exec->queue_ops ? exec->queue_ops->record(exec, event) : QN_OK;
}

qn_status qn_queue_wait(qn_exec *exec, qn_queue_event *event) {
    exec->host_turns++;
    return event->state ? exec->queue_ops->wait(exec, event) : QN_OK;
}

qn_status qn_queue_event_test(qn_exec *exec, qn_queue_event *event, bool *done) {
    exec->host_turns++;
    if (done) *done = true;
    return event->state ? exec->queue_ops->test(exec, event, done) : QN_OK;
}

qn_status qn_queue_event_await(qn_exec *exec, qn_queue_event *event) {
    return qn_queue_event_test(exec, event, NULL);
}
