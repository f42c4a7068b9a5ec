/* A distributed sort of ids: each rank sorts its own, the ranks search together for the ids that
 * part their shares, and each sorts what it is sent. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <quern/id_order.h>

#include "key_sort.h"

struct qn_id_order {
    qn_comm *comm;
    int64_t given, total;
    qn_span share;
    int32_t *leaving;  /* this rank's items, by id */
    int32_t *arriving; /* the items that it receives, by id */
    int64_t *send_counts, *receive_counts;
};

/* Keys are ids less the smallest id, so that the sorts have few bits to look at. */
typedef struct {
    int64_t smallest;
    uint64_t largest;
    uint64_t *mine, *received;
} id_keys;

static void *allocate(int64_t count, int64_t each) {
    return malloc((size_t)(count * each) + 1);
}

static qn_status agree_on_memory(qn_comm *comm, bool allocated) {
    if (!qn_comm_any(comm, !allocated) && allocated) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while putting items in the order of their ids");
}

static int64_t count_below(const uint64_t *keys, int64_t count, uint64_t limit) {
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (keys[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds each rank's first key a bit at a time: the largest with no more keys below it than the
 * lower ranks are to have. */
static qn_status count_sends(qn_id_order *order, const id_keys *keys) {
    const int ranks = qn_comm_size(order->comm);
    uint64_t *first = calloc((size_t)ranks, sizeof *first);
    int64_t *below = order->send_counts;
    const qn_status status = agree_on_memory(order->comm, first != NULL);
    for (int bit = 63 - __builtin_clzll(keys->largest | 1); status == QN_OK && bit >= 0; bit--) {
        const uint64_t step = UINT64_C(1) << bit;
        for (int r = 0; r < ranks; r++)
            below[r] = count_below(keys->mine, order->given, first[r] | step);
        qn_comm_reduce(order->comm, QN_OP_SUM, QN_I64, below, ranks);
        for (int r = 0; r < ranks; r++)
            if (below[r] <= qn_even_share(order->total, r, ranks).begin) first[r] |= step;
    }
    int64_t end = order->given;
    for (int r = ranks - 1; status == QN_OK && r >= 0; r--) {
        const bool has_share = qn_even_share(order->total, r, ranks).begin < order->total;
        const int64_t begin = has_share ? count_below(keys->mine, order->given, first[r]) : end;
        order->send_counts[r] = end - begin;
        end = begin;
    }
    free(first);
    return status;
}

static qn_status sort_mine(qn_id_order *order, const int64_t *ids, id_keys *keys) {
    qn_comm *comm = order->comm;
    int64_t smallest = INT64_MAX, largest = INT64_MIN;
    for (int64_t i = 0; i < order->given; i++) {
        smallest = QN_MIN(smallest, ids[i]);
        largest = QN_MAX(largest, ids[i]);
    }
    keys->smallest = qn_comm_reduce_i64(comm, QN_OP_MIN, smallest);
    keys->largest =
        (uint64_t)qn_comm_reduce_i64(comm, QN_OP_MAX, largest) - (uint64_t)keys->smallest;
    keys->mine = allocate(order->given, sizeof *keys->mine);
    order->leaving = allocate(order->given, sizeof *order->leaving);
    order->send_counts = allocate(qn_comm_size(comm), sizeof(int64_t));
    order->receive_counts = allocate(qn_comm_size(comm), sizeof(int64_t));
    QN_TRY(agree_on_memory(comm, keys->mine && order->leaving && order->send_counts &&
                                     order->receive_counts));
    for (int64_t i = 0; i < order->given; i++)
        keys->mine[i] = (uint64_t)ids[i] - (uint64_t)keys->smallest;
    return qn_comm_agree(comm,
                         qn_sort_keys(keys->mine, order->leaving, order->given, keys->largest));
}

static qn_status sort_share(qn_id_order *order, id_keys *keys) {
    qn_comm *comm = order->comm;
    int64_t count = 0;
    qn_comm_exchange_counts(comm, order->send_counts, order->receive_counts);
    for (int r = 0; r < qn_comm_size(comm); r++) count += order->receive_counts[r];
    order->share.begin = qn_comm_offset(comm, count, NULL);
    order->share.end = order->share.begin + count;
    keys->received = allocate(count, sizeof *keys->received);
    order->arriving = allocate(count, sizeof *order->arriving);
    QN_TRY(agree_on_memory(comm, keys->received && order->arriving));
    qn_comm_exchange(comm, sizeof(uint64_t), keys->mine, order->send_counts, keys->received,
                     order->receive_counts);
    qn_status status = qn_sort_keys(keys->received, order->arriving, count, keys->largest);
    for (int64_t i = 1; status == QN_OK && i < count; i++)
        if (keys->received[i] == keys->received[i - 1])
            status = qn_fail(QN_BAD_INPUT, "two items have the id %" PRId64,
                             (int64_t)(keys->received[i] + (uint64_t)keys->smallest));
    return qn_comm_agree(comm, status);
}

qn_status qn_id_order_create(qn_comm *comm, const int64_t *ids, int64_t count,
                             qn_id_order **order) {
    *order = NULL;
    if (qn_comm_any(comm, count < 0 || count > INT32_MAX))
        return qn_fail(QN_BAD_INPUT, "a rank can order up to %d items; use more ranks", INT32_MAX);
    qn_id_order *made = calloc(1, sizeof *made);
    id_keys keys = {0};
    qn_status status = agree_on_memory(comm, made != NULL);
    if (status == QN_OK) {
        made->comm = comm;
        made->given = count;
        made->total = qn_comm_reduce_i64(comm, QN_OP_SUM, count);
        status = sort_mine(made, ids, &keys);
    }
    if (status == QN_OK) status = count_sends(made, &keys);
    if (status == QN_OK) status = sort_share(made, &keys);
    free(keys.mine);
    free(keys.received);
    if (status == QN_OK)
        *order = made;
    else
        qn_id_order_destroy(made);
    return status;
}

void qn_id_order_destroy(qn_id_order *order) {
    if (!order) return;
    free(order->leaving);
    free(order->arriving);
    free(order->send_counts);
    free(order->receive_counts);
    free(order);
}

int64_t qn_id_order_given(const qn_id_order *order) {
    return order->given;
}

qn_span qn_id_order_share(const qn_id_order *order) {
    return order->share;
}

int64_t qn_id_order_total(const qn_id_order *order) {
    return order->total;
}

static void gather(char *to, const char *from, const int32_t *places, int64_t count, int64_t each) {
    for (int64_t i = 0; each > 0 && i < count; i++)
        memcpy(to + i * each, from + places[i] * each, (size_t)each);
}

qn_status qn_id_order_apply(const qn_id_order *order, const void *items, int64_t item_bytes,
                            void **share) {
    const int64_t count = order->share.end - order->share.begin;
    const bool alone = qn_comm_size(order->comm) == 1;
    char *sorted = allocate(QN_MAX(order->given, count), item_bytes);
    char *received = allocate(alone ? 0 : count, item_bytes);
    const qn_status status = agree_on_memory(order->comm, sorted && received);
    if (status == QN_OK) gather(sorted, items, order->leaving, order->given, item_bytes);
    if (status == QN_OK && !alone) {
        qn_comm_exchange(order->comm, item_bytes, sorted, order->send_counts, received,
                         order->receive_counts);
        gather(sorted, received, order->arriving, count, item_bytes);
    }
    free(received);
    if (status != QN_OK) free(sorted);
    *share = status == QN_OK ? sorted : NULL;
    return status;
}
