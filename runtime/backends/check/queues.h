/* The check back end's queues. Work on the main one is done at once, and on any other as late as
 * the program allows. */
#ifndef QUERN_BACKENDS_CHECK_QUEUES_H
#define QUERN_BACKENDS_CHECK_QUEUES_H

#include "core/executor.h"

extern const qn_queue_ops qn_check_queue_ops;

typedef qn_status qn_check_work(qn_exec *exec, void *what);

/* Whether work that the host does not wait for must go to qn_check_hold. */
static inline bool qn_check_holds_work(const qn_exec *exec) {
    return exec->queue != &exec->main_queue;
}

/* Gives the selected queue a piece of work, and the caller `bytes` in which to describe it. */
qn_status qn_check_hold(qn_exec *exec, qn_check_work *work, size_t bytes, void **what);

/* Does all that a queue holds. */
qn_status qn_check_catch_up(qn_exec *exec, const qn_queue *queue);

#endif
