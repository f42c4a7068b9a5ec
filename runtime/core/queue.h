/* The inside of queues, events and graphs, and what a back end provides for them. */
#ifndef QUERN_CORE_QUEUE_H
#define QUERN_CORE_QUEUE_H

#include <quern/queue.h>

/* The first member of what an executor must destroy if its user has not. */
typedef struct qn_possession {
    struct qn_possession *older;
    void (*destroy)(qn_exec *exec, struct qn_possession *self);
} qn_possession;

/* A zeroed struct of `bytes` that begins with a qn_possession, or NULL. */
void *qn_possess(qn_exec *exec, size_t bytes, void (*destroy)(qn_exec *, qn_possession *));

/* Destroys and frees it. Accepts NULL. */
void qn_dispossess(qn_exec *exec, void *possession);

struct qn_queue {
    qn_possession possession;
    qn_queue *next; /* the main queue leads the list */
    void *state;    /* the back end's */
    int64_t number; /* no other queue of the process has it */
    void *workspace;
    int64_t workspace_bytes;
};

struct qn_queue_event {
    qn_possession possession;
    void *state; /* the back end's; NULL until it is recorded */
    int64_t position;
};

/* Back ends whose work is done when its call returns have none. */
typedef struct {
    qn_status (*open)(qn_exec *exec, qn_queue *queue);
    void (*close)(qn_exec *exec, qn_queue *queue); /* also after a failed open */
    qn_status (*record)(qn_exec *exec, qn_queue_event *event);
    qn_status (*wait)(qn_exec *exec, const qn_queue_event *event);
    qn_status (*test)(qn_exec *exec, const qn_queue_event *event, bool *done); /* NULL: waits */
    void (*drop_event)(qn_exec *exec, qn_queue_event *event);

    /* All NULL without graphs. Ending gives a graph even if the recorded work failed. */
    qn_status (*begin_graph)(qn_exec *exec);
    qn_status (*end_graph)(qn_exec *exec, void **graph);
    qn_status (*launch_graph)(qn_exec *exec, void *graph);
    void (*drop_graph)(qn_exec *exec, void *graph);
} qn_queue_ops;

int64_t qn_next_queue_number(void);

/* Makes graphs record their work again, after memory that the runtime hides from it has moved. */
void qn_spoil_graphs(qn_exec *exec);

/* Adds to a statistic of queued work, now and whenever a graph replays that work. */
void qn_count_work(qn_exec *exec, int64_t *counter, int64_t amount);

#endif
