/* MPI's sends and collectives, through its profiling interface. A test sees that the programs
 * communicate by no other call. */
#include "counter.h"

#include <string.h>

#include <quern/exec.h>

#include "comm/group.h"

enum { TAG_SCAN = 32000 }; /* far from Quern's */

static int64_t bytes_of(int64_t count, MPI_Datatype type) {
    int each = 1;
    if (type != MPI_BYTE) PMPI_Type_size(type, &each);
    return count * each;
}

static int size_of(MPI_Comm group) {
    int size;
    PMPI_Comm_size(group, &size);
    return size;
}

static int world_rank(MPI_Comm group, int rank) {
    if (size_of(group) == simulated_ranks) return rank; /* Quern's groups keep the order */
    MPI_Group part, world;
    PMPI_Comm_group(group, &part);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    int translated;
    PMPI_Group_translate_ranks(part, 1, &rank, world, &translated);
    PMPI_Group_free(&part);
    PMPI_Group_free(&world);
    return translated;
}

static void count_rounds(int rounds, int64_t bytes) {
    own_tally()->rounds += rounds;
    own_tally()->collective_bytes += bytes;
    note_site(COLLECTIVE, bytes);
}

/* `bytes` is the larger of what this rank gives and gets. */
static void count_collective(MPI_Comm group, int64_t bytes) {
    int rounds = 0;
    while (1 << rounds < size_of(group)) rounds++;
    count_rounds(rounds, bytes);
}

static void count_send(int count, MPI_Datatype type, int to, int tag, MPI_Comm group) {
    if (to == MPI_PROC_NULL) return;
    if (tag == QN_TAG_SUM) { /* one round of Quern's own all-reduce */
        count_rounds(1, bytes_of(count, type));
        return;
    }
    tally *mine = own_tally();
    link_tally *peer = &mine->links[world_rank(group, to)];
    if (peer->exchange == mine->exchanges) mine->exchanges++;
    peer->exchange = mine->exchanges;
    peer->sends++;
    peer->bytes += bytes_of(count, type);
}

/* SimGrid's own is slow, and Quern reads it around every message. */
double MPI_Wtime(void) {
    return qn_seconds();
}

/* ---- Sends ---- */

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm group) {
    count_send(count, type, to, tag, group);
    return PMPI_Send(data, count, type, to, tag, group);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm group,
              MPI_Request *request) {
    count_send(count, type, to, tag, group);
    return PMPI_Isend(data, count, type, to, tag, group, request);
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm group,
               MPI_Request *request) {
    count_send(count, type, to, tag, group);
    return PMPI_Issend(data, count, type, to, tag, group, request);
}

int MPI_Sendrecv(const void *data, int count, MPI_Datatype type, int to, int tag, void *room,
                 int room_count, MPI_Datatype room_type, int from, int from_tag, MPI_Comm group,
                 MPI_Status *status) {
    count_send(count, type, to, tag, group);
    return PMPI_Sendrecv(data, count, type, to, tag, room, room_count, room_type, from, from_tag,
                         group, status);
}

/* ---- Collectives ---- */

int MPI_Barrier(MPI_Comm group) {
    count_collective(group, 0);
    return PMPI_Barrier(group);
}

int MPI_Ibarrier(MPI_Comm group, MPI_Request *request) {
    count_collective(group, 0);
    return PMPI_Ibarrier(group, request);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm group) {
    count_collective(group, bytes_of(count, type));
    return PMPI_Bcast(data, count, type, root, group);
}

int MPI_Allreduce(const void *mine, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm group) {
    count_collective(group, bytes_of(count, type));
    return PMPI_Allreduce(mine, all, count, type, op, group);
}

int MPI_Iallreduce(const void *mine, void *all, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm group, MPI_Request *request) {
    count_collective(group, bytes_of(count, type));
    /* SimGrid's own takes a message for each pair of ranks. Only a failing job needs it not to
     * block. */
    *request = MPI_REQUEST_NULL;
    return PMPI_Allreduce(mine, all, count, type, op, group);
}

int MPI_Scan(const void *mine, void *through_mine, int count, MPI_Datatype type, MPI_Op op,
             MPI_Comm group) {
    count_collective(group, bytes_of(count, type));
    /* By recursive doubling, since SimGrid's own takes a message for each pair of ranks too. */
    const int bytes = (int)bytes_of(count, type), size = size_of(group);
    int rank;
    PMPI_Comm_rank(group, &rank);
    void *below = uncounted((size_t)bytes + 1, 1);
    if (mine != MPI_IN_PLACE) memcpy(through_mine, mine, (size_t)bytes);
    for (int span = 1; span < size; span *= 2) {
        PMPI_Sendrecv(through_mine, count, type, rank + span < size ? rank + span : MPI_PROC_NULL,
                      TAG_SCAN, below, count, type, rank >= span ? rank - span : MPI_PROC_NULL,
                      TAG_SCAN, group, MPI_STATUS_IGNORE);
        if (rank >= span) PMPI_Reduce_local(below, through_mine, count, type, op);
    }
    __libc_free(below);
    return MPI_SUCCESS;
}

int MPI_Allgather(const void *mine, int count, MPI_Datatype type, void *all, int each,
                  MPI_Datatype each_type, MPI_Comm group) {
    count_collective(group, size_of(group) * bytes_of(each, each_type));
    return PMPI_Allgather(mine, count, type, all, each, each_type, group);
}

int MPI_Allgatherv(const void *mine, int count, MPI_Datatype type, void *all, const int *counts,
                   const int *starts, MPI_Datatype each_type, MPI_Comm group) {
    int64_t total = 0;
    for (int rank = 0; rank < size_of(group); rank++) total += counts[rank];
    count_collective(group, bytes_of(total, each_type));
    return PMPI_Allgatherv(mine, count, type, all, counts, starts, each_type, group);
}

int MPI_Alltoall(const void *given, int count, MPI_Datatype type, void *got, int each,
                 MPI_Datatype each_type, MPI_Comm group) {
    count_collective(group, size_of(group) * bytes_of(each, each_type));
    return PMPI_Alltoall(given, count, type, got, each, each_type, group);
}
