/* One exchange among known neighbours, under halos, migration and device sums. Both sides know the
 * size of each message, and each neighbour gets its own transport.
 *
 *     qn_exchange_clear, and qn_exchange_add for each part of each message
 *     qn_exchange_open
 *     a kernel packs into the outgoing ports, and signals those of links
 *     qn_exchange_send
 *     ... other work ...
 *     qn_exchange_receive
 *     a kernel waits at the incoming ports of links, and unpacks
 *
 * Opening, sending and receiving are collective among the neighbours. Ranks open their exchanges in
 * the same order. */
#ifndef QUERN_COMM_EXCHANGE_H
#define QUERN_COMM_EXCHANGE_H

#include <quern/queue.h>

#include "inboxes.h"
#include "link.h"
#include "messages.h"

typedef enum { QN_OUT, QN_IN, QN_WAYS } qn_way;

typedef struct {
    qn_inbox *mine; /* NULL until the link is made */
    qn_link_words *theirs;
    int32_t room[QN_WAYS]; /* of a half of their inbox, and of mine */
    bool refused;          /* by either rank, for good */
} qn_link;

typedef struct {
    int rank, seat;
    qn_link link;

    /* Of this exchange. */
    int64_t bytes[QN_WAYS];
    bool direct;
    int64_t offset[QN_WAYS]; /* in the buffers, if it goes through MPI */
} qn_partner;

/* One way's messages through MPI, end to end. */
typedef struct {
    char *device, *pinned;
    int64_t device_room, pinned_room;

    /* Of this exchange. The two differ if copies lie between them. */
    int64_t bytes;
    char *for_kernels, *for_mpi;
} qn_message_buffer;

/* With `comm` and `exec` set and the rest zero, it is an empty one. */
typedef struct qn_exchange {
    qn_comm *comm;
    qn_exec *exec;
    qn_partner
        *partners; /* by rank; those with a link stay when an exchange has nothing for them */
    int count, capacity;
    bool in_flight;

    /* exchange_direct.c */
    qn_heap *heap;
    int direct_count;
    int most_waiting_teams; /* that can leave room for other ranks' kernels on a shared GPU */

    /* exchange_mpi.c */
    int mpi_count;
    qn_message_buffer buffer[QN_WAYS];
    qn_messages messages[QN_WAYS];
    qn_queue *copies;
    qn_queue_event **events;
    int event_count;
    struct qn_exchange *next_unposted;
} qn_exchange;

/* Local. It waits for the exchange's queued work, unless that is still in flight. */
void qn_exchange_free(qn_exchange *x);

/* Local. `offset` gets the part's place in its message, and `bytes` is a multiple of 8. */
void qn_exchange_clear(qn_exchange *x);
qn_status qn_exchange_add(qn_exchange *x, int rank, qn_way way, int64_t bytes,
                          int64_t *offset) QN_MUST_CHECK;

/* The two halves of opening: the first links those that can be, and sets `direct_count`. */
qn_status qn_exchange_link(qn_exchange *x) QN_MUST_CHECK;
qn_status qn_exchange_open(qn_exchange *x) QN_MUST_CHECK;

qn_status qn_exchange_send(qn_exchange *x) QN_MUST_CHECK;
qn_status qn_exchange_receive(qn_exchange *x) QN_MUST_CHECK;

/* Local, once open. */
qn_partner *qn_exchange_partner(const qn_exchange *x, int rank);
qn_port qn_exchange_port(const qn_exchange *x, const qn_partner *partner, qn_way way);
qn_watch qn_exchange_watch(const qn_exchange *x);

static inline bool qn_partner_is_active(const qn_partner *partner) {
    return partner->bytes[QN_OUT] > 0 || partner->bytes[QN_IN] > 0;
}

#define QN_EACH_PARTNER(partner, x)                                                                \
    for (qn_partner * (partner) = (x)->partners; (partner) != qn_partners_end(x); (partner)++)

static inline qn_partner *qn_partners_end(const qn_exchange *x) {
    return x->count > 0 ? x->partners + x->count : x->partners;
}

/* ---- The transports ---- */

/* Local. Adds this exchange's messages on links to the group's traffic. */
void qn_direct_count(qn_exchange *x);
qn_status qn_direct_receive(qn_exchange *x);
void qn_direct_free(qn_exchange *x);

/* The one that serves where a link does not. */
qn_transport qn_mpi_transport(const qn_comm *comm, const qn_exec *exec);
qn_status qn_mpi_open(qn_exchange *x);
qn_status qn_mpi_send(qn_exchange *x);
qn_status qn_mpi_receive(qn_exchange *x);
void qn_mpi_free(qn_exchange *x);

/* Local. The refusal of GPU-aware MPI, if the library has none. */
qn_status qn_require_gpu_aware(const qn_comm *comm);

#endif
