/* How a number that an algorithm computes on the device reaches the host. */
#ifndef QUERN_ALGORITHMS_RESULT_H
#define QUERN_ALGORITHMS_RESULT_H

#include <quern/exec.h>

#if QN_HAVE_CUDA
#include "backends/cuda/state.h"
#endif

/* Where the algorithm should write the number that is wanted in *result. */
static inline int64_t *qn_result_slot(QN_UNUSED qn_exec *exec, int64_t *result) {
#if QN_HAVE_CUDA
    if (qn_exec_backend(exec) == QN_BACKEND_CUDA)
        return ((qn_cuda_state *)exec->state)->host_result;
#endif
    return result;
}

static inline qn_status qn_await_result(qn_exec *exec, int64_t *result) {
    const int64_t *slot = qn_result_slot(exec, result);
    if (slot == result) return QN_OK;
    QN_TRY(qn_fence(exec));
    *result = *slot;
    return QN_OK;
}

#endif
