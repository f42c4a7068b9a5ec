/* Items between any pairs of ranks, with few messages in flight.
 *
 * A rank sends to the next rank up first, and receives from the next rank down first, so no rank
 * is everyone's first partner. Both ends thus post their messages in the order of the distance
 * between them, the nearest unfinished one is always posted at both, and a window cannot deadlock.
 */
#include <string.h>

#include "group.h"
#include "sparse.h"

enum { WINDOW = 32 }; /* sends in flight, and as many receives */

/* A walk once round the partners of one side, a piece at a time. */
typedef struct {
    const qn_halo_block *list; /* or, if NULL, */
    const int64_t *counts;     /* one for every rank */
    int blocks, direction;
    int64_t item_bytes, all_bytes;
    int block, blocks_left;
    int64_t begin, done; /* bytes before the block, and within it */
} walk;

static int rank_of(const walk *w, int block) {
    return w->list ? w->list[block].rank : block;
}

static int64_t bytes_of(const walk *w, int block) {
    return (w->list ? w->list[block].count : w->counts[block]) * w->item_bytes;
}

static void next_block(walk *w) {
    if (w->direction > 0) {
        w->begin += bytes_of(w, w->block);
        if (++w->block == w->blocks) w->begin = w->block = 0;
    } else {
        if (w->block == 0) {
            w->block = w->blocks;
            w->begin = w->all_bytes;
        }
        w->begin -= bytes_of(w, --w->block);
    }
    w->done = 0;
}

/* This rank's own block, if it has one, comes last on both sides. */
static void start_walk(walk *w, int me, int direction, int64_t item_bytes) {
    w->direction = direction;
    w->item_bytes = item_bytes;
    w->blocks_left = w->blocks;
    for (int b = 0; b < w->blocks; b++) {
        const bool behind = direction > 0 ? rank_of(w, b) <= me : rank_of(w, b) < me;
        w->all_bytes += bytes_of(w, b);
        if (!behind) continue;
        w->block = b + 1;
        w->begin = w->all_bytes;
    }
    if (w->block == w->blocks) w->begin = w->block = 0;
    if (direction < 0 && w->blocks > 0) next_block(w);
}

/* The bytes of the next piece, or 0 at the end of the walk. */
static int next_piece(const qn_comm *comm, walk *w, int *rank, int64_t *at) {
    for (; w->blocks_left > 0; w->blocks_left--, next_block(w)) {
        const int bytes = qn_piece(comm, bytes_of(w, w->block), w->done);
        if (bytes == 0) continue;
        *rank = rank_of(w, w->block);
        *at = w->begin + w->done;
        w->done += bytes;
        return bytes;
    }
    return 0;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow arrays of requests. */

static void exchange(qn_comm *comm, int64_t item_bytes, const char *send, walk out, char *receive,
                     walk in) {
    start_walk(&out, comm->rank, 1, item_bytes);
    start_walk(&in, comm->rank, -1, item_bytes);
    if (comm->size == 1) {
        if (out.all_bytes > 0) memmove(receive, send, (size_t)out.all_bytes);
        return;
    }
    const double start = MPI_Wtime();
    MPI_Request requests[2 * WINDOW]; /* the receives, then the sends */
    for (int unused = 0;;) {
        int slot = unused, rank;
        int64_t at;
        if (unused < 2 * WINDOW)
            requests[unused++] = MPI_REQUEST_NULL;
        else
            MPI_Waitany(2 * WINDOW, requests, &slot, MPI_STATUS_IGNORE);
        if (slot == MPI_UNDEFINED) break;
        const int bytes = next_piece(comm, slot < WINDOW ? &in : &out, &rank, &at);
        if (bytes == 0) continue;
        if (slot < WINDOW) {
            MPI_Irecv(receive + at, bytes, MPI_BYTE, rank, QN_TAG_EXCHANGE, comm->all,
                      &requests[slot]);
        } else {
            MPI_Isend(send + at, bytes, MPI_BYTE, rank, QN_TAG_EXCHANGE, comm->all,
                      &requests[slot]);
            qn_count_message(comm, rank, bytes);
        }
    }
    qn_count_time(comm, start);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

void qn_comm_exchange_blocks(qn_comm *comm, int64_t item_bytes, const void *send,
                             const qn_halo_block *send_list, int send_blocks, void *receive,
                             const qn_halo_block *receive_list, int receive_blocks) {
    exchange(comm, item_bytes, send, (walk){.list = send_list, .blocks = send_blocks}, receive,
             (walk){.list = receive_list, .blocks = receive_blocks});
}

void qn_comm_exchange(qn_comm *comm, int64_t item_bytes, const void *send,
                      const int64_t *send_counts, void *receive, const int64_t *receive_counts) {
    exchange(comm, item_bytes, send, (walk){.counts = send_counts, .blocks = comm->size}, receive,
             (walk){.counts = receive_counts, .blocks = comm->size});
}

void qn_comm_exchange_counts(qn_comm *comm, const int64_t *send_counts, int64_t *receive_counts) {
    if (comm->size == 1) {
        receive_counts[0] = send_counts[0];
        return;
    }
    const double start = MPI_Wtime();
    MPI_Alltoall(send_counts, 1, MPI_INT64_T, receive_counts, 1, MPI_INT64_T, comm->all);
    qn_count_collective(comm, start);
}
