/* Queues, events and graphs: work that overlaps, and work that is launched again cheaply.
 *
 * An executor's work goes to its selected queue, and runs in order there. Work on different queues
 * may overlap, and events order it without the host:
 *
 *     QN_TRY(qn_queue_record(exec, ready));
 *     qn_queue_select(exec, side);
 *     QN_TRY(qn_queue_wait(exec, ready));
 *     ... launches and queued copies ...
 *     QN_TRY(qn_queue_record(exec, done));
 *     qn_queue_select(exec, NULL);
 *     ... launches that overlap with those ...
 *     QN_TRY(qn_queue_wait(exec, done));
 *
 * A call that brings a result to the host waits for the selected queue; qn_fence and qn_free wait
 * for all. On serial and openmp all work is done when its call returns. `check` holds back the work
 * of any queue but the main one until something waits for it, so a missing wait shows there.
 *
 * The caller owns what it creates here, and the executor destroys what is left at its own end.
 * Every destroy accepts NULL. */
#ifndef QUERN_QUEUE_H
#define QUERN_QUEUE_H

#include <quern/exec.h>

QN_BEGIN_C

typedef struct qn_queue qn_queue;

/* A point in a queue's work. The qn_event of profile.h is another thing. */
typedef struct qn_queue_event qn_queue_event;

qn_status qn_queue_create(qn_exec *exec, qn_queue **queue) QN_MUST_CHECK;

/* Waits for its work. If it was selected, the main queue now is. */
void qn_queue_destroy(qn_exec *exec, qn_queue *queue);

/* NULL is the main queue. Gives the queue that was selected before. */
qn_queue *qn_queue_select(qn_exec *exec, qn_queue *queue);

qn_status qn_queue_event_create(qn_exec *exec, qn_queue_event **event) QN_MUST_CHECK;
void qn_queue_event_destroy(qn_exec *exec, qn_queue_event *event);

/* The event now stands for all that the selected queue has been given. Until then it is done. */
qn_status qn_queue_record(qn_exec *exec, qn_queue_event *event) QN_MUST_CHECK;

/* The selected queue's later work waits for the event, as last recorded. The host does not. */
qn_status qn_queue_wait(qn_exec *exec, qn_queue_event *event) QN_MUST_CHECK;

/* The host waits for the event, or only asks whether it is done. */
qn_status qn_queue_event_await(qn_exec *exec, qn_queue_event *event) QN_MUST_CHECK;
qn_status qn_queue_event_test(qn_exec *exec, qn_queue_event *event, bool *done) QN_MUST_CHECK;

/* ---- Graphs ---- */

typedef struct qn_graph qn_graph;

/* Does the work that `launch` gives to the executor: launches, queued copies, halo exchanges and
 * qn_comm_sum_device. Each call must give the same work, with the same arguments, and have no other
 * effect. A GPU then records it once, and from there on starts it all for the cost of one launch,
 * without calling `launch`. It is called every time while the work needs the host, as messages
 * through MPI do, and while a profiler listens.
 *
 * *graph starts as NULL. Destroy it when the arguments, or a halo plan's lists, change. */
qn_status qn_graph_run(qn_exec *exec, qn_graph **graph, qn_status (*launch)(void *context),
                       void *context) QN_MUST_CHECK;
void qn_graph_destroy(qn_exec *exec, qn_graph *graph);

/* How many calls of qn_graph_run did not call `launch`. Accepts NULL. */
int64_t qn_graph_replays(const qn_graph *graph);

QN_END_C

#endif
