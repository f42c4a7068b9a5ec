/* The inside of a group of ranks, for the files that call MPI. */
#ifndef QUERN_COMM_GROUP_H
#define QUERN_COMM_GROUP_H

#include <mpi.h>

#include <quern/comm.h>

enum { QN_TAG_PAIR, QN_TAG_EXCHANGE, QN_TAG_NEIGHBOUR };

struct qn_comm {
    MPI_Comm all, node;
    MPI_Comm
        ending; /* for qn_comm_conclude, which must not match a call that others are stuck in */
    int rank, size, node_rank, node_size, node_count;
    bool started_mpi, gpu_aware;
    int64_t piece_bytes; /* the longest single transfer, to ranks or to files */
    qn_traffic traffic;
    MPI_Request *requests; /* two for each rank */
    int *counts;           /* two for each rank */
};

/* The bytes of the piece that starts `done` bytes into a transfer; 0 past its end. */
static inline int qn_piece(const qn_comm *comm, int64_t bytes, int64_t done) {
    return (int)QN_MAX(0, QN_MIN(bytes - done, comm->piece_bytes));
}

static inline void qn_count_message(qn_comm *comm, int to, int bytes) {
    if (to == comm->rank) return;
    comm->traffic.bytes += bytes;
    comm->traffic.messages++;
}

/* `start` is a reading of MPI_Wtime. */
static inline void qn_count_time(qn_comm *comm, double start) {
    comm->traffic.seconds += MPI_Wtime() - start;
}

static inline void qn_count_collective(qn_comm *comm, double start) {
    qn_count_time(comm, start);
    comm->traffic.collectives++;
}

#endif
