/* Queues, events and graphs as CUDA's streams, events and graphs. */
#include "state.h"

#include <stdlib.h>

struct CUstream_st *qn_cuda_stream(const qn_exec *exec) {
    const qn_cuda_state *state = exec->state;
    if (state->several_devices) cudaSetDevice(exec->device); /* another executor may have moved */
    return qn_cuda_queue_of(exec->queue)->stream;
}

qn_status qn_cuda_await(qn_exec *exec, const qn_queue *queue, const char *what) {
    qn_cuda_stream(exec);
    exec->host_turns++;
    QN_TRY_CUDA(cudaStreamSynchronize(qn_cuda_queue_of(queue)->stream), what);
    return qn_heed_alarm(exec);
}

static qn_status open_queue(qn_exec *exec, qn_queue *queue) {
    const char *what = "the start of a queue";
    qn_cuda_queue *made = queue->state = calloc(1, sizeof(qn_cuda_queue));
    if (!made) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a queue");
    qn_cuda_stream(exec);
    QN_TRY_CUDA(cudaStreamCreateWithFlags(&made->stream, cudaStreamNonBlocking), what);
    QN_TRY_CUDA(cudaMalloc(&made->partials, (size_t)QN_CUDA_VALUE_BLOCKS * QN_MAX_VALUE_BYTES),
                what);
    QN_TRY_CUDA(cudaMalloc((void **)&made->finished, sizeof(unsigned)), what);
    QN_TRY_CUDA(cudaMemsetAsync(made->finished, 0, sizeof(unsigned), made->stream), what);
    return QN_OK;
}

static void close_queue(qn_exec *exec, qn_queue *queue) {
    qn_cuda_queue *own = queue->state;
    if (own && own->stream) {
        qn_cuda_stream(exec);
        cudaStreamSynchronize(own->stream);
        cudaFree(own->partials);
        cudaFree(own->finished);
        cudaStreamDestroy(own->stream);
    }
    free(own);
}

static qn_status record(qn_exec *exec, qn_queue_event *event) {
    cudaStream_t stream = qn_cuda_stream(exec);
    if (!event->state)
        QN_TRY_CUDA(cudaEventCreateWithFlags((cudaEvent_t *)&event->state, cudaEventDisableTiming),
                    "an event");
    return qn_cuda_status((int)cudaEventRecord(event->state, stream), "an event");
}

static qn_status wait_for(qn_exec *exec, const qn_queue_event *event) {
    return qn_cuda_status((int)cudaStreamWaitEvent(qn_cuda_stream(exec), event->state, 0),
                          "an event");
}

static qn_status test(qn_exec *exec, const qn_queue_event *event, bool *done) {
    const cudaError_t error =
        done ? cudaEventQuery(event->state) : cudaEventSynchronize(event->state);
    if (done && error == cudaErrorNotReady) {
        *done = false;
        return QN_OK;
    }
    QN_TRY_CUDA(error, "earlier work");
    return qn_heed_alarm(exec);
}

static void drop_event(QN_UNUSED qn_exec *exec, qn_queue_event *event) {
    cudaEventDestroy(event->state);
}

static qn_status begin_graph(qn_exec *exec) {
    return qn_cuda_status(
        (int)cudaStreamBeginCapture(qn_cuda_stream(exec), cudaStreamCaptureModeThreadLocal),
        "a graph");
}

static qn_status end_graph(qn_exec *exec, void **graph) {
    cudaGraph_t captured;
    QN_TRY_CUDA(cudaStreamEndCapture(qn_cuda_stream(exec), &captured), "a graph");
    const cudaError_t error = cudaGraphInstantiateWithFlags((cudaGraphExec_t *)graph, captured, 0);
    cudaGraphDestroy(captured);
    return qn_cuda_status((int)error, "a graph");
}

static qn_status launch_graph(qn_exec *exec, void *graph) {
    return qn_cuda_status((int)cudaGraphLaunch(graph, qn_cuda_stream(exec)), "a graph");
}

static void drop_graph(QN_UNUSED qn_exec *exec, void *graph) {
    cudaGraphExecDestroy(graph);
}

const qn_queue_ops qn_cuda_queue_ops = {open_queue,   close_queue, record,      wait_for,
                                        test,         drop_event,  begin_graph, end_graph,
                                        launch_graph, drop_graph};
