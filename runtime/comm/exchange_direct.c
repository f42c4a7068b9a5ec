/* The host's part in the direct transport (link.h): making links, and making them larger. Both
 * ranks know the messages' sizes, so both see the need in the same exchange. */
#include "exchange.h"

#include <stddef.h>
#include <stdlib.h>

#include "core/executor.h"

enum { LEAST_ROOM = 1024, LOOKS_BETWEEN_YIELDS = 256 };

typedef struct {
    qn_inbox_place address;
    int32_t has_inbox, on_gpu;
} offer;

/* What two ranks tell each other, and this rank's half of the link that they would make. */
typedef struct {
    qn_partner *partner;
    qn_link link;
    offer offered[QN_WAYS];
    int64_t agrees[QN_WAYS];
} handshake;

static bool may_link(const qn_exchange *x, const qn_partner *partner) {
    const qn_transport asked = x->comm->transport;
    return (asked == QN_TRANSPORT_AUTO || asked == QN_TRANSPORT_DIRECT) && partner->seat >= 0 &&
           qn_partner_is_active(partner) && !partner->link.refused &&
           QN_MAX(partner->bytes[QN_OUT], partner->bytes[QN_IN]) <= QN_LONGEST_DIRECT_MESSAGE;
}

static bool needs_room(const qn_partner *partner) {
    return partner->bytes[QN_OUT] > partner->link.room[QN_OUT] ||
           partner->bytes[QN_IN] > partner->link.room[QN_IN];
}

static int32_t room_for(int64_t bytes, int32_t room) {
    if (bytes <= room) return QN_MAX(room, LEAST_ROOM);
    room = LEAST_ROOM;
    while (room < bytes + bytes / 4 && room < QN_LONGEST_DIRECT_MESSAGE) room *= 2;
    return room;
}

static void prepare(const qn_exchange *x, qn_partner *partner, bool willing, handshake *shake) {
    shake->partner = partner;
    qn_link *link = &shake->link;
    for (int way = 0; way < QN_WAYS; way++)
        link->room[way] = room_for(partner->bytes[way], partner->link.room[way]);
    qn_inbox_give_back(x->heap, partner->link.mine);
    partner->link = (qn_link){0};
    const int64_t bytes = (int64_t)sizeof(qn_link_words) + 2 * (int64_t)link->room[QN_IN];
    link->mine = willing ? qn_inbox_take(x->heap, bytes) : NULL;
    if (link->mine)
        shake->offered[QN_OUT] =
            (offer){qn_inbox_address(link->mine), true, x->exec->backend == QN_BACKEND_CUDA};
}

/* Sends each partner the first of a pair of fields, and receives the second. */
static qn_status swap(qn_comm *comm, handshake *shakes, int count, size_t field, int64_t bytes) {
    qn_messages messages = {.comm = comm, .tag = QN_TAG_LINK};
    qn_status status = QN_OK;
    for (handshake *shake = shakes; shake < shakes + count && status == QN_OK; shake++) {
        char *pair = (char *)shake + field;
        status = qn_post_receive(&messages, shake->partner->rank, pair + bytes, bytes);
        if (status == QN_OK) status = qn_post_send(&messages, shake->partner->rank, pair, bytes);
    }
    if (status == QN_OK) qn_messages_wait(&messages);
    qn_messages_free(&messages);
    return status;
}

static qn_status shake_hands(qn_exchange *x, handshake *shakes, int count) {
    QN_TRY(swap(x->comm, shakes, count, offsetof(handshake, offered), sizeof(offer)));
    for (handshake *shake = shakes; shake < shakes + count; shake++) {
        const offer *mine = &shake->offered[QN_OUT], *theirs = &shake->offered[QN_IN];
        if (mine->has_inbox && theirs->has_inbox && mine->on_gpu == theirs->on_gpu)
            shake->link.theirs = (qn_link_words *)qn_inbox_open(x->heap, &theirs->address);
        shake->agrees[QN_OUT] = shake->link.theirs != NULL;
    }
    QN_TRY(swap(x->comm, shakes, count, offsetof(handshake, agrees), sizeof(int64_t)));
    for (handshake *shake = shakes; shake < shakes + count; shake++) {
        const bool made = shake->agrees[QN_OUT] && shake->agrees[QN_IN];
        if (!made) qn_inbox_give_back(x->heap, shake->link.mine);
        shake->partner->link = made ? shake->link : (qn_link){.refused = true};
    }
    return QN_OK;
}

static qn_status renew_links(qn_exchange *x, int count) {
    qn_exec *exec = x->exec;
    QN_TRY(qn_fence(exec)); /* queued work may still use the old inboxes */
    qn_node_show_gpu(x->comm, exec);
    if (!x->heap) x->heap = qn_heap_of(x->comm, exec);
    /* Ranks that take turns on a GPU would spend each turn waiting. */
    const bool willing = x->heap && (x->comm->transport == QN_TRANSPORT_DIRECT ||
                                     exec->multiprocessors == 0 || !qn_comm_takes_turns(x->comm));
    x->most_waiting_teams = exec->multiprocessors / 2 / QN_MAX(qn_node_gpu_sharers(x->comm), 1);
    if (exec->backend == QN_BACKEND_CHECK) x->most_waiting_teams = 4; /* so that tests pass it */

    handshake *shakes = calloc((size_t)count, sizeof *shakes), *next = shakes;
    if (!shakes) return qn_fail(QN_SYSTEM_FAILED, "out of memory for %d links", count);
    QN_EACH_PARTNER(partner, x) {
        if (!may_link(x, partner) || !needs_room(partner)) continue;
        if (partner->link.mine) qn_spoil_graphs(exec);
        prepare(x, partner, willing, next++);
    }
    const qn_status status = shake_hands(x, shakes, (int)(next - shakes));
    free(shakes);
    return status;
}

qn_status qn_exchange_link(qn_exchange *x) {
    qn_comm *comm = x->comm;
    int cramped = 0;
    QN_EACH_PARTNER(partner, x) cramped += may_link(x, partner) && needs_room(partner);
    if (cramped > 0) QN_TRY(renew_links(x, cramped));
    x->direct_count = 0;
    QN_EACH_PARTNER(partner, x) {
        partner->direct = may_link(x, partner);
        x->direct_count += partner->direct;
        if (comm->transport == QN_TRANSPORT_DIRECT && partner->link.refused)
            return qn_fail(QN_SYSTEM_FAILED,
                           "ranks %d and %d cannot reach each other's memory, so there is no "
                           "direct transport; choose auto",
                           comm->rank, partner->rank);
    }
    if (x->direct_count == 0) return QN_OK;
    comm->transports_in_use |= 1 << QN_TRANSPORT_DIRECT;
    /* Once any rank has given up, the links' counts no longer agree. */
    if (qn_peek(&comm->seats->gave_up)) qn_poke(x->exec->alarm, 1);
    return qn_heed_alarm(x->exec);
}

void qn_direct_count(qn_exchange *x) {
    int64_t bytes = 0, messages = 0;
    if (x->direct_count == 0) return;
    QN_EACH_PARTNER(partner, x) {
        bytes += partner->direct ? partner->bytes[QN_OUT] : 0;
        messages += partner->direct && partner->bytes[QN_OUT] > 0;
    }
    qn_count_work(x->exec, &x->comm->traffic.bytes, bytes);
    qn_count_work(x->exec, &x->comm->traffic.messages, messages);
}

/* The rank that is waited for may be this core's other hardware thread. */
static void leave_core_to_sibling(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Where the host runs the kernels it waits here, where it can be timed and keep MPI going. */
qn_status qn_direct_receive(qn_exchange *x) {
    if (x->direct_count == 0 || !qn_exec_is_host(x->exec)) return QN_OK;
    const qn_watch watch = qn_exchange_watch(x);
    const double start = MPI_Wtime();
    QN_EACH_PARTNER(partner, x) {
        if (!partner->direct) continue;
        const qn_port port = qn_exchange_port(x, partner, QN_IN);
        for (int64_t looks = 1; !qn_port_is_full(&port); looks++) {
            leave_core_to_sibling();
            if (looks % LOOKS_BETWEEN_YIELDS != 0) continue;
            if (qn_port_is_forsaken(&port, &watch) && !qn_port_is_full(&port)) {
                qn_give_up(&watch);
                break;
            }
            int found;
            MPI_Iprobe(partner->rank, QN_TAG_LINK, x->comm->all, &found, MPI_STATUS_IGNORE);
            qn_give_way();
        }
    }
    qn_count_time(x->comm, start);
    return qn_heed_alarm(x->exec);
}

void qn_direct_free(qn_exchange *x) {
    /* A neighbour may yet write to the inboxes of an exchange that did not end. */
    if (!x->heap || x->in_flight || x->exec->ops->fence(x->exec) != QN_OK) return;
    QN_EACH_PARTNER(partner, x) qn_inbox_give_back(x->heap, partner->link.mine);
}
