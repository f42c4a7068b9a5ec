/* A buffer that kernels fill or empty, and that MPI sends or receives. */
#ifndef QUERN_COMM_BUFFER_H
#define QUERN_COMM_BUFFER_H

#include <quern/comm.h>
#include <quern/memory.h>

/* All zeros is an empty one. */
typedef struct {
    char *device;
    char *for_mpi; /* the same block, or a pinned one where MPI cannot reach the device's */
    int64_t capacity;
} qn_message_buffer;

/* The contents are lost if it grows. */
qn_status qn_message_buffer_reserve(qn_comm *comm, qn_exec *exec, qn_message_buffer *buffer,
                                    int64_t bytes) QN_MUST_CHECK;
void qn_message_buffer_free(qn_exec *exec, qn_message_buffer *buffer);

/* Queued like kernels: the bytes [begin, end) go to, or come from, where MPI has them. */
qn_status qn_message_buffer_to_mpi(qn_exec *exec, const qn_message_buffer *buffer, int64_t begin,
                                   int64_t end) QN_MUST_CHECK;
qn_status qn_message_buffer_from_mpi(qn_exec *exec, const qn_message_buffer *buffer, int64_t begin,
                                     int64_t end) QN_MUST_CHECK;

#endif
