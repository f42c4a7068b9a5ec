#include "queues.h"

#include <stddef.h>
#include <stdlib.h>

typedef struct held_work {
    struct held_work *next;
    qn_check_work *work;
    max_align_t what[];
} held_work;

typedef struct {
    held_work *first, **end;
    int64_t given, done;
    int users; /* the queue, and the events recorded on it */
} backlog;

qn_status qn_check_hold(qn_exec *exec, qn_check_work *work, size_t bytes, void **what) {
    backlog *log = exec->queue->state;
    held_work *held = malloc(sizeof *held + bytes);
    if (!held) return qn_fail(QN_SYSTEM_FAILED, "out of memory for queued work");
    *held = (held_work){.work = work};
    *(log->first ? log->end : &log->first) = held;
    log->end = &held->next;
    log->given++;
    *what = held->what;
    return QN_OK;
}

static qn_status work_through(qn_exec *exec, backlog *log, int64_t position) {
    qn_status status = QN_OK;
    for (; log->done < position && log->first; log->done++) {
        held_work *held = log->first;
        log->first = held->next;
        if (status == QN_OK) status = held->work(exec, held->what);
        free(held);
    }
    return status;
}

qn_status qn_check_catch_up(qn_exec *exec, const qn_queue *queue) {
    backlog *log = queue->state;
    return log ? work_through(exec, log, log->given) : QN_OK;
}

static void leave(backlog *log) {
    if (log && --log->users == 0) free(log);
}

static qn_status open_queue(QN_UNUSED qn_exec *exec, qn_queue *queue) {
    backlog *log = queue->state = calloc(1, sizeof(backlog));
    if (!log) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a queue");
    log->users = 1;
    return QN_OK;
}

static void close_queue(qn_exec *exec, qn_queue *queue) {
    qn_check_catch_up(exec, queue);
    leave(queue->state);
    queue->state = NULL;
}

static void drop_event(QN_UNUSED qn_exec *exec, qn_queue_event *event) {
    leave(event->state);
}

static qn_status record(qn_exec *exec, qn_queue_event *event) {
    backlog *log = exec->queue->state;
    if (log) log->users++;
    drop_event(exec, event);
    event->state = log;
    event->position = log ? log->given : 0;
    return QN_OK;
}

static qn_status wait_for(qn_exec *exec, const qn_queue_event *event) {
    return work_through(exec, event->state, event->position);
}

/* Asking does one piece of work, so a loop that asks ends, and sees the answer "not yet" first. */
static qn_status test(qn_exec *exec, const qn_queue_event *event, bool *done) {
    backlog *log = event->state;
    if (!done) return wait_for(exec, event);
    *done = log->done >= event->position;
    return *done ? QN_OK : work_through(exec, log, log->done + 1);
}

const qn_queue_ops qn_check_queue_ops = {.open = open_queue,
                                         .close = close_queue,
                                         .record = record,
                                         .wait = wait_for,
                                         .test = test,
                                         .drop_event = drop_event};
