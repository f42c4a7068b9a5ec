#include "node.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <quern/transport.h>

#include "core/executor.h"
#include "group.h"
#include "inboxes.h"

QN_STATIC_ASSERT(offsetof(pthread_mutex_t, __data.__lock) == 0, "the futex word comes first");

static void take_seat(qn_seat *seat) {
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&seat->life.mutex, &kind);
    pthread_mutexattr_destroy(&kind);
    pthread_mutex_lock(&seat->life.mutex);
}

static void drop_board(qn_comm *comm) {
    (comm->node_rank == 0 ? qn_host_shared_ops.destroy : qn_host_shared_ops.close)(0, &comm->board);
    comm->seats = NULL;
}

static void make_board(qn_comm *comm) {
    enum { LARGEST_PAGE = 1 << 16 };
    qn_shared *board = &comm->board;
    board->bytes = qn_round_up(comm->node_size * (int64_t)sizeof(qn_seat), LARGEST_PAGE);
    int mapped = comm->node_rank == 0 && qn_host_shared_ops.create(0, board), all;
    MPI_Bcast(&board->name, sizeof board->name, MPI_BYTE, 0, comm->node);
    if (comm->node_rank > 0) mapped = qn_host_shared_ops.open(0, board);
    MPI_Allreduce(&mapped, &all, 1, MPI_INT, MPI_MIN, comm->node);
    if (mapped && !all) drop_board(comm);
    if (!all) return;
    comm->seats = (qn_seat *)board->data;
    take_seat(&comm->seats[comm->node_rank]);
}

qn_status qn_node_join(qn_comm *comm) {
    MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &comm->node);
    MPI_Comm_rank(comm->node, &comm->node_rank);
    MPI_Comm_size(comm->node, &comm->node_size);
    const int leads = comm->node_rank == 0;
    MPI_Allreduce(&leads, &comm->node_count, 1, MPI_INT, MPI_SUM, comm->all);
    if (comm->node_size == 1) return QN_OK;
    comm->node_ranks = malloc((size_t)comm->node_size * sizeof(int));
    if (!comm->node_ranks) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a node's ranks");
    MPI_Allgather(&comm->rank, 1, MPI_INT, comm->node_ranks, 1, MPI_INT, comm->node);
    make_board(comm);
    return QN_OK;
}

void qn_node_drain(qn_comm *comm) {
    if (!comm->seats) return;
    uint32_t *drained = &comm->seats[comm->node_rank].drained;
    qn_heaps_settle(comm);
    __atomic_store_n(drained, 1, __ATOMIC_SEQ_CST);
    MPI_Barrier(comm->node);
    __atomic_store_n(drained, 0, __ATOMIC_SEQ_CST);
    MPI_Barrier(comm->node);
}

void qn_node_leave(qn_comm *comm) {
    if (comm->seats) {
        qn_node_drain(comm);
        qn_heaps_close(comm);
        MPI_Barrier(comm->node);
        qn_heaps_destroy(comm);
        pthread_mutex_unlock(&comm->seats[comm->node_rank].life.mutex);
        drop_board(comm);
    }
    free(comm->node_ranks);
    MPI_Comm_free(&comm->node);
}

static int compare_ranks(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int qn_node_seat_of(const qn_comm *comm, int rank) {
    if (!comm->seats) return -1;
    const int *found =
        bsearch(&rank, comm->node_ranks, (size_t)comm->node_size, sizeof rank, compare_ranks);
    return found ? (int)(found - comm->node_ranks) : -1;
}

static bool has_gpu(const qn_seat *seat) {
    return __atomic_load_n(&seat->has_gpu, __ATOMIC_ACQUIRE) != 0;
}

void qn_node_show_gpu(qn_comm *comm, const qn_exec *exec) {
    if (!comm->seats || exec->backend != QN_BACKEND_CUDA) return;
    qn_seat *seat = &comm->seats[comm->node_rank];
    if (has_gpu(seat)) return;
    memcpy(seat->gpu, exec->device_id, sizeof seat->gpu);
    seat->has_mps = exec->has_mps;
    __atomic_store_n(&seat->has_gpu, 1, __ATOMIC_RELEASE);
}

int qn_node_gpu_sharers(const qn_comm *comm) {
    const qn_seat *mine = &comm->seats[comm->node_rank];
    int sharers = 0;
    for (const qn_seat *seat = comm->seats; seat < comm->seats + comm->node_size; seat++)
        sharers += seat != mine && (!has_gpu(seat) || strcmp(seat->gpu, mine->gpu) == 0);
    return sharers;
}

bool qn_comm_takes_turns(const qn_comm *comm) {
    for (int a = 0; comm->seats && a < comm->node_size; a++) {
        const qn_seat *seat = &comm->seats[a];
        if (!has_gpu(seat) || seat->has_mps) continue;
        for (int b = 0; b < comm->node_size; b++)
            if (b != a && has_gpu(&comm->seats[b]) && strcmp(seat->gpu, comm->seats[b].gpu) == 0)
                return true;
    }
    return false;
}

bool qn_node_lost_rank(const qn_comm *comm) {
    for (int seat = 0; comm->seats && seat < comm->node_size; seat++)
        if (__atomic_load_n(&comm->seats[seat].life.word, __ATOMIC_RELAXED) & QN_HOLDER_DIED)
            return true;
    return false;
}
