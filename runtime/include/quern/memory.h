/* Untyped memory. Most code wants the typed arrays of view.h. */
#ifndef QUERN_MEMORY_H
#define QUERN_MEMORY_H

#include <quern/exec.h>

QN_BEGIN_C

typedef enum {
    QN_DEVICE, /* kernels only; the same as QN_HOST on serial and openmp */
    QN_HOST,   /* host code only */
    QN_PINNED  /* both; fence between a kernel's use and the host's */
} qn_space;

/* Every block starts on a multiple of this many bytes. */
enum { QN_ALIGNMENT = 256 };

/* Uninitialised memory that the caller owns. The label is copied. Zero bytes give a valid block.
 * With QUERN_FAIL_ALLOCATION=n in the environment, an executor's n-th allocation fails. */
qn_status qn_alloc(qn_exec *exec, const char *label, qn_space space, int64_t bytes,
                   void **block) QN_MUST_CHECK;

/* Waits for work that may use the block, then frees it. Accepts NULL. */
void qn_free(qn_exec *exec, void *block);

/* The ranges must not overlap. A copy from device to device is queued like a kernel; any other has
 * finished, with all earlier work, when the call returns. */
qn_status qn_copy_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                        qn_space from_space, int64_t bytes) QN_MUST_CHECK;

/* The same between device and pinned memory, always queued like a kernel. */
qn_status qn_queue_copy_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                              qn_space from_space, int64_t bytes) QN_MUST_CHECK;

/* Zeroing device memory is queued like a kernel; the other spaces are zero on return. */
qn_status qn_zero_bytes(qn_exec *exec, void *block, qn_space space, int64_t bytes) QN_MUST_CHECK;

/* Uninitialised device memory for the temporaries of one algorithm, without an allocation per call.
 * The selected queue owns it, and the next call may reuse or move it. The runtime's scan, select
 * and sort use it; launches and copies do not. */
qn_status qn_workspace(qn_exec *exec, int64_t bytes, void **block) QN_MUST_CHECK;

typedef struct {
    int64_t in_use, peak; /* bytes allocated through this executor */
} qn_memory_use;

qn_memory_use qn_memory_used(const qn_exec *exec, qn_space space);

/* Bytes that could still be allocated: the GPU's free memory, or the host's within its limits. */
int64_t qn_memory_available(const qn_exec *exec, qn_space space);

QN_END_C

#endif
