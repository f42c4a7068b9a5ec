/* An order is its ids and their buckets. Arrays pass through items.c, each item behind its id. */
#include <stdlib.h>
#include <string.h>

#include "id_buckets.h"

struct qn_id_order {
    qn_id_buckets buckets;
    qn_span share;
    int64_t given;
    int64_t ids[];
};

/* One array on its way. */
typedef struct {
    const qn_id_order *order;
    const char *items;
    int64_t item_bytes;
    char *piece;
    qn_item_visitor *visit;
    void *context;
} passage;

/* No slot is a hole, so the id that would mark one shares the next id's bucket. */
static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const passage *p = context;
    for (int64_t slot = slots.begin; slot < slots.end; slot++)
        *ids++ = QN_MAX(p->order->ids[slot], QN_NO_ITEM + 1);
    return QN_OK;
}

static qn_status attach_ids(void *context, const int32_t *slots, int64_t count, void *records) {
    const passage *p = context;
    char *to = records;
    for (int64_t n = 0; n < count; n++, to += sizeof(int64_t) + p->item_bytes) {
        memcpy(to, &p->order->ids[slots[n]], sizeof(int64_t));
        if (p->item_bytes > 0)
            memcpy(to + sizeof(int64_t), p->items + slots[n] * p->item_bytes,
                   (size_t)p->item_bytes);
    }
    return QN_OK;
}

static qn_status detach_ids(void *context, int64_t first, int64_t count, const void *records) {
    const passage *p = context;
    const char *from = records;
    for (int64_t n = 0; n < count; n++, from += sizeof(int64_t) + p->item_bytes)
        memcpy(p->piece + n * p->item_bytes, from + sizeof(int64_t), (size_t)p->item_bytes);
    return p->visit ? p->visit(p->context, first, count, p->piece) : QN_OK;
}

static qn_items records_of(passage *p) {
    return (qn_items){p->order->given, (int64_t)sizeof(int64_t) + p->item_bytes, p, read_ids,
                      attach_ids};
}

qn_status qn_id_order_visit(const qn_id_order *order, const void *items, int64_t item_bytes,
                            qn_item_visitor *visit, void *context) {
    char *piece = malloc((size_t)(order->buckets.fullest * item_bytes) + 1);
    passage p = {order, items, item_bytes, piece, visit, context};
    const qn_items records = records_of(&p);
    qn_status status = qn_agree_on_memory(order->buckets.comm, piece != NULL);
    if (status == QN_OK) status = qn_items_visit_buckets(&order->buckets, &records, detach_ids, &p);
    free(piece);
    return status;
}

static qn_status find_order(qn_comm *comm, qn_id_order *order) {
    passage p = {.order = order};
    const qn_items ids = records_of(&p);
    QN_TRY(qn_id_buckets_choose(comm, &ids, QN_PIECES_IN_SHARES, &order->buckets));
    order->share = qn_id_buckets_share(&order->buckets);
    /* Only sorting them shows whether the ids are distinct. */
    return qn_id_order_visit(order, NULL, 0, NULL, NULL);
}

qn_status qn_id_order_create(qn_comm *comm, const int64_t *ids, int64_t count,
                             qn_id_order **order) {
    *order = NULL;
    if (qn_comm_any(comm, count < 0 || count > INT32_MAX))
        return qn_fail(QN_BAD_INPUT, "a rank can order up to %d items; use more ranks", INT32_MAX);
    qn_id_order *made = calloc(1, sizeof *made + (size_t)count * sizeof *ids);
    qn_status status = qn_agree_on_memory(comm, made != NULL);
    if (status == QN_OK) {
        made->given = count;
        if (count > 0) memcpy(made->ids, ids, (size_t)count * sizeof *ids);
        status = find_order(comm, made);
    }
    if (status == QN_OK)
        *order = made;
    else
        qn_id_order_destroy(made);
    return status;
}

void qn_id_order_destroy(qn_id_order *order) {
    if (order) qn_id_buckets_free(&order->buckets);
    free(order);
}

int64_t qn_id_order_given(const qn_id_order *order) {
    return order->given;
}

qn_span qn_id_order_share(const qn_id_order *order) {
    return order->share;
}

int64_t qn_id_order_total(const qn_id_order *order) {
    return order->buckets.places.total;
}

typedef struct {
    char *next;
    int64_t item_bytes;
} filling;

static qn_status keep_piece(void *context, QN_UNUSED int64_t first, int64_t count,
                            const void *items) {
    filling *share = context;
    memcpy(share->next, items, (size_t)(count * share->item_bytes));
    share->next += count * share->item_bytes;
    return QN_OK;
}

qn_status qn_id_order_apply(const qn_id_order *order, const void *items, int64_t item_bytes,
                            void **share) {
    char *sorted = malloc((size_t)((order->share.end - order->share.begin) * item_bytes) + 1);
    qn_status status = qn_agree_on_memory(order->buckets.comm, sorted != NULL);
    if (status == QN_OK)
        status =
            qn_id_order_visit(order, items, item_bytes, keep_piece, &(filling){sorted, item_bytes});
    if (status != QN_OK) free(sorted);
    *share = status == QN_OK ? sorted : NULL;
    return status;
}
