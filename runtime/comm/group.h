/* The inside of a group of ranks, for the files that call MPI. */
#ifndef QUERN_COMM_GROUP_H
#define QUERN_COMM_GROUP_H

#include <mpi.h>

#include <quern/transport.h>

#include "core/shared.h"
#include "node.h"

enum { QN_TAG_PAIR, QN_TAG_EXCHANGE, QN_TAG_NEIGHBOUR, QN_TAG_COUNTS, QN_TAG_LINK, QN_TAG_SUM };

typedef struct qn_node_sums qn_node_sums;

struct qn_comm {
    MPI_Comm all, node;
    MPI_Comm
        ending; /* for qn_comm_conclude, which must not match a call that others are stuck in */
    int rank, size, node_rank, node_size, node_count;
    bool started_mpi;
    int64_t piece_bytes; /* the longest single transfer, to ranks or to files */
    qn_traffic traffic;

    qn_transport transport;
    bool gpu_aware, library_takes_gpu_memory;
    unsigned transports_in_use; /* a bit for each */
    char transport_names[sizeof "mpi, staged, gpu-aware, direct"];
    struct qn_exchange *unposted; /* begun, with messages that MPI has yet to hear of */

    int *node_ranks; /* in increasing order */
    qn_shared board;
    qn_seat *seats; /* the board's; NULL if there is none */
    struct qn_heap *heaps;
    qn_node_sums *sums;
};

/* tree_sum.c. The first is collective, and is for QN_F64 and QN_F32. */
void qn_tree_sum(qn_comm *comm, qn_type type, void *values, int64_t count);
int qn_sum_leaves(int ranks);

/* device_sum.c. Local. */
void qn_node_sums_free(qn_comm *comm);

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
