/* What a cuda executor holds. */
#ifndef QUERN_BACKENDS_CUDA_STATE_H
#define QUERN_BACKENDS_CUDA_STATE_H

#include "core/executor.h"

#include <quern/native.h>

#include <cuda_runtime_api.h>

/* A reduction or scan has at most this many blocks, whatever the GPU, so its order is fixed. */
enum { QN_CUDA_VALUE_BLOCKS = 4096 };

typedef struct {
    int device, multiprocessors;
    bool several_devices;
    cudaStream_t stream;
    void *partials;
    unsigned *finished;
    void *host_result; /* pinned */
} qn_cuda_state;

qn_status qn_cuda_run(qn_exec *exec, const qn_job *job);

#endif
