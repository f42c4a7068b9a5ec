/* A buffer that kernels fill or empty, and that MPI sends or receives. */
#ifndef QUERN_COMM_PARCEL_H
#define QUERN_COMM_PARCEL_H

#include <quern/comm.h>
#include <quern/memory.h>

/* All zeros is an empty one. */
typedef struct {
    char *device;
    char *for_mpi; /* the same block, or a pinned one where MPI cannot reach the device's */
    int64_t capacity;
} qn_parcel;

/* The contents are lost if it grows. */
qn_status qn_parcel_reserve(qn_comm *comm, qn_exec *exec, qn_parcel *parcel,
                            int64_t bytes) QN_MUST_CHECK;
void qn_parcel_free(qn_exec *exec, qn_parcel *parcel);

/* Queued like kernels: the bytes [begin, end) go to, or come from, where MPI has them. */
qn_status qn_parcel_hand_over(qn_exec *exec, const qn_parcel *parcel, int64_t begin,
                              int64_t end) QN_MUST_CHECK;
qn_status qn_parcel_take_in(qn_exec *exec, const qn_parcel *parcel, int64_t begin,
                            int64_t end) QN_MUST_CHECK;

#endif
