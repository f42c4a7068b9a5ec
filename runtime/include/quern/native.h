/* For tuned kernels, which are written for one kind of hardware but run through an executor. */
#ifndef QUERN_NATIVE_H
#define QUERN_NATIVE_H

#include <quern/profile.h>
#include <quern/team.h>

QN_BEGIN_C

/* ---- CPU ---- */

/* Runs `work` on all the executor's threads as one team, without scratch memory: it finds its share
 * from team->rank and team->size, and may use team.h. It can touch device memory on serial, openmp
 * and check (where qn_at is not bounds-checked); on cuda this is an error. */
qn_status qn_host_threads(qn_exec *exec, const char *label,
                          void (*work)(void *context, qn_team *team), void *context) QN_MUST_CHECK;

/* ---- GPU: only in builds with QN_HAVE_CUDA, and only for a cuda executor ---- */

/* The cudaStream_t that orders the executor's work. The executor owns it. */
struct CUstream_st *qn_cuda_stream(const qn_exec *exec);

int qn_cuda_multiprocessors(const qn_exec *exec);

/* A cudaError_t as a status, with `what` in its message. */
qn_status qn_cuda_status(int error, const char *what) QN_MUST_CHECK;

/* Lets a __global__ function have `bytes` of dynamic shared memory, if that is beyond the default.
 */
qn_status qn_cuda_allow_shared(const void *function, int64_t bytes) QN_MUST_CHECK;

QN_END_C

#ifdef __CUDACC__
/* Launches a __global__ function on the executor's stream, as a labelled event. An empty grid does
 * nothing. */
template <class... Parameters, class... Arguments>
QN_MUST_CHECK qn_status qn_cuda_launch(qn_exec *exec, const char *label,
                                       void (*function)(Parameters...), dim3 grid, dim3 block,
                                       int64_t shared_bytes, const Arguments &...arguments) {
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return QN_OK;
    QN_TRY(qn_cuda_allow_shared((const void *)function, shared_bytes));
    qn_event event;
    event.kind = QN_EVENT_FOR;
    event.label = label;
    qn_event_begin(exec, &event);
    function<<<grid, block, (size_t)shared_bytes, qn_cuda_stream(exec)>>>(arguments...);
    const cudaError_t error = cudaGetLastError();
    qn_event_end(exec, &event);
    return qn_cuda_status(error, label);
}
#endif

#endif
