/* What a cuda executor holds. */
#ifndef QUERN_BACKENDS_CUDA_STATE_H
#define QUERN_BACKENDS_CUDA_STATE_H

#include "core/executor.h"

#include <quern/native.h>

#include <cuda_runtime_api.h>

/* A reduction or scan has at most this many blocks, whatever the GPU, so its order is fixed. */
enum { QN_CUDA_VALUE_BLOCKS = 4096 };

#define QN_TRY_CUDA(call, what) QN_TRY(qn_cuda_status((int)(call), what))

typedef struct {
    bool several_devices;
    void *host_result; /* pinned, and followed by the alarm */
} qn_cuda_state;

typedef struct {
    cudaStream_t stream;
    void *partials;
    unsigned *finished;
} qn_cuda_queue;

static inline const qn_cuda_queue *qn_cuda_queue_of(const qn_queue *queue) {
    return (const qn_cuda_queue *)queue->state;
}

extern const qn_queue_ops qn_cuda_queue_ops;

/* The host waits for a queue's work. */
qn_status qn_cuda_await(qn_exec *exec, const qn_queue *queue, const char *what);

qn_status qn_cuda_run(qn_exec *exec, const qn_job *job);

#endif
