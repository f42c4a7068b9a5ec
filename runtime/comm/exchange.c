/* An exchange's partners, and its steps on all their transports. */
#include "exchange.h"

#include <stdlib.h>
#include <string.h>

#include "core/executor.h"

void qn_exchange_free(qn_exchange *x) {
    qn_direct_free(x);
    qn_mpi_free(x);
    free(x->partners);
    *x = (qn_exchange){.comm = x->comm, .exec = x->exec};
}

void qn_exchange_clear(qn_exchange *x) {
    int kept = 0;
    QN_EACH_PARTNER(partner, x) {
        if (partner->link.mine || partner->link.refused)
            x->partners[kept++] =
                (qn_partner){.rank = partner->rank, .seat = partner->seat, .link = partner->link};
    }
    x->count = kept;
}

static int partners_below(const qn_exchange *x, int rank) {
    int low = 0, high = x->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (x->partners[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

qn_partner *qn_exchange_partner(const qn_exchange *x, int rank) {
    return &x->partners[partners_below(x, rank)];
}

static qn_status insert_partner(qn_exchange *x, int place, int rank) {
    if (x->count == x->capacity) {
        const int capacity = 2 * x->capacity + 8;
        qn_partner *grown = realloc(x->partners, (size_t)capacity * sizeof *grown);
        if (!grown) return qn_fail(QN_SYSTEM_FAILED, "out of memory for %d neighbours", capacity);
        x->partners = grown;
        x->capacity = capacity;
    }
    qn_partner *partner = &x->partners[place];
    memmove(partner + 1, partner, (size_t)(x->count++ - place) * sizeof *partner);
    *partner = (qn_partner){.rank = rank, .seat = qn_node_seat_of(x->comm, rank)};
    return QN_OK;
}

qn_status qn_exchange_add(qn_exchange *x, int rank, qn_way way, int64_t bytes, int64_t *offset) {
    const int place = partners_below(x, rank);
    if (place == x->count || x->partners[place].rank != rank)
        QN_TRY(insert_partner(x, place, rank));
    *offset = x->partners[place].bytes[way];
    x->partners[place].bytes[way] += bytes;
    return QN_OK;
}

qn_status qn_exchange_open(qn_exchange *x) {
    QN_TRY(qn_exchange_link(x));
    return qn_mpi_open(x);
}

qn_port qn_exchange_port(const qn_exchange *x, const qn_partner *partner, qn_way way) {
    if (!partner->direct)
        return (qn_port){.data = x->buffer[way].for_kernels + partner->offset[way]};
    const qn_link *link = &partner->link;
    qn_link_words *mine = (qn_link_words *)link->mine->data;
    return (qn_port){.data = (char *)((way == QN_OUT ? link->theirs : mine) + 1),
                     .mine = mine,
                     .theirs = link->theirs,
                     .half = link->room[way],
                     .seat = partner->seat};
}

qn_watch qn_exchange_watch(const qn_exchange *x) {
    if (!x->heap) return (qn_watch){0};
    return (qn_watch){x->heap->seats, x->comm->node_rank, x->heap->waits, x->exec->alarm};
}

qn_status qn_exchange_send(qn_exchange *x) {
    x->in_flight = true;
    qn_direct_count(x);
    return qn_mpi_send(x);
}

qn_status qn_exchange_receive(qn_exchange *x) {
    QN_TRY(qn_mpi_receive(x));
    QN_TRY(qn_direct_receive(x));
    x->in_flight = false;
    return QN_OK;
}
