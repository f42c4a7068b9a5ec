/* Work that is recorded once and replayed. A plain call comes first: it lets the work allocate what
 * it needs, and shows whether it can do without the host. */
#include "executor.h"

enum { MOST_COUNTERS = 8 };

struct qn_graph {
    qn_possession possession;
    void *recording; /* the back end's */
    bool recordable; /* the latest plain call did without the host */
    int64_t queue;   /* the number of the one whose workspace it uses */
    int64_t epoch, replays;
    struct {
        int64_t *counter, amount;
    } counts[MOST_COUNTERS];
    int counters;
};

void qn_spoil_graphs(qn_exec *exec) {
    exec->epoch++;
}

void qn_count_work(qn_exec *exec, int64_t *counter, int64_t amount) {
    qn_graph *graph = exec->graph;
    *counter += amount;
    if (!graph) return;
    int c = 0;
    while (c < graph->counters && graph->counts[c].counter != counter) c++;
    if (c == MOST_COUNTERS) {
        exec->host_turns++;
        return;
    }
    if (c == graph->counters) graph->counts[graph->counters++].amount = 0;
    graph->counts[c].counter = counter;
    graph->counts[c].amount += amount;
}

static void drop_recording(qn_exec *exec, qn_possession *self) {
    qn_graph *graph = (qn_graph *)self;
    if (graph->recording) exec->queue_ops->drop_graph(exec, graph->recording);
    graph->recording = NULL;
    graph->recordable = false;
}

static qn_status call(qn_exec *exec, qn_graph *graph, qn_status (*launch)(void *), void *context) {
    const int64_t turns = exec->host_turns;
    graph->counters = 0;
    exec->graph = graph;
    const qn_status status = launch(context);
    exec->graph = NULL;
    graph->recordable = status == QN_OK && exec->host_turns == turns;
    graph->queue = exec->queue->number;
    graph->epoch = exec->epoch;
    return status;
}

static qn_status record(qn_exec *exec, qn_graph *graph, qn_status (*launch)(void *),
                        void *context) {
    QN_TRY(exec->queue_ops->begin_graph(exec));
    const qn_status status = call(exec, graph, launch, context);
    const qn_status ended = exec->queue_ops->end_graph(exec, &graph->recording);
    if (graph->recordable && ended == QN_OK) return QN_OK;
    drop_recording(exec, &graph->possession);
    if (status == QN_OK && ended != QN_OK) return ended;
    return qn_fail(QN_BAD_INPUT, "the work of a graph changed from one call to the next");
}

qn_status qn_graph_run(qn_exec *exec, qn_graph **graph, qn_status (*launch)(void *context),
                       void *context) {
    const qn_queue_ops *ops = exec->queue_ops;
    /* Within another graph's work, this is a part of it. */
    if (!ops || !ops->begin_graph || exec->listener_count > 0 || exec->graph)
        return launch(context);
    if (!*graph) *graph = qn_possess(exec, sizeof **graph, drop_recording);
    qn_graph *own = *graph;
    if (!own) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a graph");
    if (own->epoch != exec->epoch || own->queue != exec->queue->number)
        drop_recording(exec, &own->possession);
    if (!own->recordable) return call(exec, own, launch, context);

    if (own->recording) {
        for (int c = 0; c < own->counters; c++) *own->counts[c].counter += own->counts[c].amount;
        own->replays++;
    } else {
        QN_TRY(record(exec, own, launch, context));
    }
    return ops->launch_graph(exec, own->recording);
}

void qn_graph_destroy(qn_exec *exec, qn_graph *graph) {
    qn_dispossess(exec, graph);
}

int64_t qn_graph_replays(const qn_graph *graph) {
    return graph ? graph->replays : 0;
}
