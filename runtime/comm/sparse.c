/* Finding the senders. A notice travels to its rank in hops of 1, 2, 4, ... ranks, one for each bit
 * that is set in the distance, as in Bruck's all-to-all. */
#include "sparse.h"

#include <inttypes.h>
#include <stdlib.h>

#include "group.h"

/* Notices travel in packets of a fixed room, so no size need be sent ahead, and a rank that runs
 * out of memory can still take part. A packet that is not full is a hop's last. */
enum { PACKET_NOTICES = 128 };

typedef struct {
    int32_t from, to;
    int64_t count;
} notice;

typedef struct {
    notice *notices;
    int64_t count, capacity;
    qn_status status;
} mailbag;

static qn_status out_of_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while finding the ranks that send to this one");
}

static void put(mailbag *bag, notice added) {
    if (bag->status != QN_OK) return;
    if (bag->count == bag->capacity) {
        const int64_t capacity = QN_MAX(2 * bag->capacity, 32);
        notice *grown = realloc(bag->notices, (size_t)capacity * sizeof *grown);
        if (!grown) {
            bag->status = out_of_memory();
            return;
        }
        bag->notices = grown;
        bag->capacity = capacity;
    }
    bag->notices[bag->count++] = added;
}

/* Takes out a packet of those that make this hop. It looks at the first *unseen, from the last
 * down, so that notices which arrive meanwhile are passed over. */
static int fill_packet(const qn_comm *comm, mailbag *bag, int64_t hop, int64_t *unseen,
                       notice *packet) {
    int count = 0;
    while (*unseen > 0 && count < PACKET_NOTICES) {
        notice *next = &bag->notices[--*unseen];
        const int64_t distance = ((int64_t)next->to - comm->rank + comm->size) % comm->size;
        if (!(distance & hop)) continue;
        packet[count++] = *next;
        *next = bag->notices[--bag->count];
    }
    return count;
}

static void make_hop(qn_comm *comm, mailbag *bag, int64_t hop) {
    int to = (int)((comm->rank + hop) % comm->size);
    int from = (int)((comm->rank - hop + comm->size) % comm->size);
    int64_t unseen = bag->count;
    while (to != MPI_PROC_NULL || from != MPI_PROC_NULL) {
        notice out[PACKET_NOTICES], in[PACKET_NOTICES];
        const int sent = fill_packet(comm, bag, hop, &unseen, out) * (int)sizeof(notice);
        int received = 0;
        MPI_Status arrival;
        const double start = MPI_Wtime();
        MPI_Sendrecv(out, sent, MPI_BYTE, to, QN_TAG_EXCHANGE, in, sizeof in, MPI_BYTE, from,
                     QN_TAG_EXCHANGE, comm->all, &arrival);
        qn_count_time(comm, start);
        if (to != MPI_PROC_NULL) qn_count_message(comm, to, sent);
        if (from != MPI_PROC_NULL) MPI_Get_count(&arrival, MPI_BYTE, &received);
        for (int n = 0; n < received / (int)sizeof(notice); n++) put(bag, in[n]);
        if (sent < (int)sizeof out) to = MPI_PROC_NULL;
        if (received < (int)sizeof in) from = MPI_PROC_NULL;
    }
}

static int compare_ranks(const void *a, const void *b) {
    const qn_halo_block *x = a, *y = b;
    return (x->rank > y->rank) - (x->rank < y->rank);
}

static qn_status list_senders(const qn_comm *comm, const mailbag *bag, qn_halo_block **senders) {
    qn_halo_block *list = *senders = calloc((size_t)bag->count + 1, sizeof *list);
    if (!list) return out_of_memory();
    for (int64_t n = 0; n < bag->count; n++)
        list[n] = (qn_halo_block){bag->notices[n].from, bag->notices[n].count};
    qsort(list, (size_t)bag->count, sizeof *list, compare_ranks);
    for (int64_t n = 1; n < bag->count; n++)
        if (list[n].rank == list[n - 1].rank)
            return qn_fail(QN_BAD_INPUT, "rank %d lists rank %d twice among those it sends to",
                           list[n].rank, comm->rank);
    return QN_OK;
}

qn_status qn_comm_find_senders(qn_comm *comm, const qn_halo_block *send, int send_blocks,
                               qn_halo_block **receive, int *receive_blocks) {
    mailbag bag = {.status = QN_OK};
    for (int b = 0; b < send_blocks; b++) {
        if (send[b].rank < 0 || send[b].rank >= comm->size || send[b].count <= 0)
            bag.status = qn_fail(QN_BAD_INPUT, "cannot send %" PRId64 " items to rank %d of %d",
                                 send[b].count, send[b].rank, comm->size);
        put(&bag, (notice){comm->rank, send[b].rank, send[b].count});
    }
    for (int64_t hop = 1; hop < comm->size; hop *= 2) make_hop(comm, &bag, hop);

    qn_halo_block *senders = NULL;
    if (bag.status == QN_OK) bag.status = list_senders(comm, &bag, &senders);
    free(bag.notices);
    const qn_status status = qn_comm_agree(comm, bag.status);
    if (status != QN_OK) free(senders);
    *receive = status == QN_OK ? senders : NULL;
    *receive_blocks = status == QN_OK ? (int)bag.count : 0;
    return status;
}
