/* In a round, each rank collects one bucket of ids, sorts it, and hands it on. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../comm/sparse.h"
#include "id_buckets.h"
#include "key_sort.h"

typedef struct {
    const qn_id_buckets *buckets;
    const qn_items *items;
    int32_t *by_round;           /* this rank's slots */
    int64_t end[QN_MOST_ROUNDS]; /* of each round's, in that list */

    /* For one piece. */
    int64_t room;
    int32_t *places;
    uint64_t *keys;
    qn_halo_block *send;
    char *read, *sorted, *received;
} sorter;

double qn_items_bytes(double slots, int64_t item_bytes, int ranks) {
    enum { COPIES = 6, BYTES_TO_SORT = 24, BYTES_A_PARTNER = 64, BYTES_TO_COUNT = 1 << 20 };
    const double fullest = QN_BUCKET_SLACK * slots / qn_rounds_for(slots, item_bytes);
    return slots * sizeof(int32_t) + fullest * (COPIES * (double)item_bytes + BYTES_TO_SORT) +
           fmin(fullest, ranks) * BYTES_A_PARTNER + BYTES_TO_COUNT;
}

static void *allocate(int64_t count, int64_t each) {
    return calloc((size_t)count + 1, (size_t)each);
}

static qn_status allocate_all(sorter *s) {
    const qn_id_buckets *b = s->buckets;
    const int64_t each = s->items->item_bytes;
    /* A rank with somewhat more than its part of a round still sends it all at once. */
    const int64_t mean = b->places.total / b->ranks / b->rounds;
    s->room = QN_MAX(b->fullest, mean + mean / 4);
    s->by_round = allocate(s->items->slots, sizeof(int32_t));
    s->places = allocate(s->room, sizeof(int32_t));
    s->keys = allocate(s->room, sizeof(uint64_t));
    s->send = allocate(QN_MIN(s->room, b->ranks), sizeof(qn_halo_block));
    s->read = allocate(b->ranks > 1 ? s->room : 0, each);
    s->sorted = allocate(s->room, each);
    s->received = allocate(b->fullest, each);
    return qn_agree_on_memory(b->comm, s->by_round && s->places && s->keys && s->send && s->read &&
                                           s->sorted && s->received);
}

static void list_by_round(void *context, qn_span slots, const int64_t *ids) {
    sorter *s = context;
    for (int64_t slot = slots.begin; slot < slots.end; slot++, ids++)
        if (*ids != QN_NO_ITEM)
            s->by_round[s->end[qn_bucket_of(s->buckets, *ids).round]++] = (int32_t)slot;
}

static int64_t id_at(const sorter *s, const char *items, int64_t n) {
    int64_t id;
    memcpy(&id, items + n * s->items->item_bytes, sizeof id);
    return id;
}

/* Puts the items into `sorted` in the order of their keys. */
static qn_status sort(sorter *s, const char *items, int64_t count, uint64_t largest_key) {
    const int64_t each = s->items->item_bytes;
    QN_TRY(qn_sort_keys(s->keys, s->places, count, largest_key));
    for (int64_t n = 0; n < count; n++)
        memcpy(s->sorted + n * each, items + s->places[n] * each, (size_t)each);
    return QN_OK;
}

static qn_status read_items(const sorter *s, const int32_t *slots, int64_t count, char *to) {
    return count > 0 ? s->items->read_items(s->items->context, slots, count, to) : QN_OK;
}

static qn_status sort_by_rank(sorter *s, const int32_t *slots, int64_t count) {
    QN_TRY(read_items(s, slots, count, s->read));
    for (int64_t n = 0; n < count; n++)
        s->keys[n] = (uint64_t)qn_bucket_of(s->buckets, id_at(s, s->read, n)).rank;
    return sort(s, s->read, count, (uint64_t)s->buckets->ranks - 1);
}

/* Sends the items of some slots to their buckets, and adds to those that have `arrived` here. */
static qn_status pass_on(sorter *s, const int32_t *slots, int64_t count, int64_t *arrived) {
    qn_comm *comm = s->buckets->comm;
    const int64_t each = s->items->item_bytes;
    QN_TRY(qn_comm_agree(comm, sort_by_rank(s, slots, count)));
    int send_blocks = 0, receive_blocks;
    for (int64_t n = 0; n < count; n++)
        send_blocks = qn_add_to_blocks(s->send, send_blocks, (int)s->keys[n]);
    qn_halo_block *receive;
    QN_TRY(qn_comm_find_senders(comm, s->send, send_blocks, &receive, &receive_blocks));
    qn_comm_exchange_blocks(comm, each, s->sorted, s->send, send_blocks,
                            s->received + *arrived * each, receive, receive_blocks);
    *arrived += qn_items_in_blocks(receive, receive_blocks);
    free(receive);
    return QN_OK;
}

/* One rank may hold all of a round's items, so it sends a piece's worth at a time. */
static qn_status collect(sorter *s, int round) {
    const qn_id_buckets *b = s->buckets;
    int64_t left = b->held[round], arrived = 0;
    const int32_t *end = s->by_round + s->end[round];
    if (b->ranks == 1) return read_items(s, end - left, left, s->received);
    while (qn_comm_any(b->comm, left > 0)) {
        const int64_t count = QN_MIN(left, s->room);
        QN_TRY(pass_on(s, end - left, count, &arrived));
        left -= count;
    }
    return QN_OK;
}

static qn_status sort_by_id(sorter *s, int64_t count) {
    int64_t smallest = INT64_MAX, largest = INT64_MIN;
    for (int64_t n = 0; n < count; n++) {
        const int64_t id = id_at(s, s->received, n);
        s->keys[n] = (uint64_t)id;
        smallest = QN_MIN(smallest, id);
        largest = QN_MAX(largest, id);
    }
    for (int64_t n = 0; n < count; n++) s->keys[n] -= (uint64_t)smallest;
    QN_TRY(sort(s, s->received, count, (uint64_t)largest - (uint64_t)smallest));
    for (int64_t n = 1; n < count; n++)
        if (s->keys[n] == s->keys[n - 1])
            return qn_fail(QN_BAD_INPUT, "two items have the id %" PRId64, id_at(s, s->sorted, n));
    return QN_OK;
}

static qn_status visit_all(sorter *s, qn_item_visitor *visit, void *context) {
    const qn_id_buckets *b = s->buckets;
    QN_TRY(allocate_all(s));
    for (int round = 1; round < b->rounds; round++)
        s->end[round] = s->end[round - 1] + b->held[round - 1];
    QN_TRY(qn_visit_all_ids(b->comm, s->items, list_by_round, s));

    const bool in_turn = b->order == QN_PIECES_IN_TURN;
    int64_t next = in_turn ? 0 : qn_id_buckets_share(b).begin;
    for (int round = 0; round < b->rounds; round++) {
        const int64_t count = b->awaited[round];
        int64_t step = count;
        const int64_t first = next + (in_turn ? qn_comm_offset(b->comm, count, &step) : 0);
        next += step;
        QN_TRY(collect(s, round));
        QN_TRY(qn_comm_agree(b->comm, sort_by_id(s, count)));
        QN_TRY(qn_comm_agree(b->comm, visit(context, first, count, s->sorted)));
    }
    return QN_OK;
}

qn_status qn_items_visit_buckets(const qn_id_buckets *buckets, const qn_items *items,
                                 qn_item_visitor *visit, void *context) {
    sorter s = {.buckets = buckets, .items = items};
    const qn_status status = visit_all(&s, visit, context);
    void *const blocks[] = {s.by_round, s.places, s.keys, s.send, s.read, s.sorted, s.received};
    for (int n = 0; n < QN_COUNT_OF(blocks); n++) free(blocks[n]);
    return status;
}

qn_status qn_items_visit(qn_comm *comm, const qn_items *items, qn_piece_order order,
                         qn_item_visitor *visit, void *context) {
    qn_id_buckets buckets;
    qn_status status = qn_id_buckets_choose(comm, items, order, &buckets);
    if (status == QN_OK) status = qn_items_visit_buckets(&buckets, items, visit, context);
    qn_id_buckets_free(&buckets);
    return status;
}
