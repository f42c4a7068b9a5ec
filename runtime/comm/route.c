/* The crystal router of Fox and others (1988): the ranks are halved again and again, and each gives
 * one partner in the other half all its items for that half. Scattering first is Valiant's (1982).
 */
#include <quern/route.h>

#include <stdlib.h>
#include <string.h>

static void *item_at(const qn_parcels *parcels, int64_t n) {
    return (char *)parcels->items + n * parcels->item_bytes;
}

static qn_status make_room(qn_parcels *parcels, int64_t count) {
    void *items = realloc(parcels->items, (size_t)(QN_MAX(count, 1) * parcels->item_bytes));
    if (items == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for items in transit");
    parcels->items = items;
    return QN_OK;
}

static bool overlap(qn_span a, qn_span b) {
    return QN_MAX(a.begin, b.begin) < QN_MIN(a.end, b.end);
}

/* Copies the items for the other half to `leaving`, and keeps only those for this one. */
static qn_status sort_out(qn_parcels *parcels, qn_address *address, const void *context,
                          qn_span own, qn_span other, qn_parcels *leaving) {
    const size_t bytes = (size_t)parcels->item_bytes;
    int64_t kept = 0, room = 0;
    leaving->count = 0;
    for (int64_t n = 0; n < parcels->count; n++) {
        const void *item = item_at(parcels, n);
        const qn_span to = address(context, item);
        if (overlap(to, other)) {
            if (leaving->count == room) QN_TRY(make_room(leaving, room += parcels->count / 8 + 1));
            memcpy(item_at(leaving, leaving->count++), item, bytes);
        }
        if (overlap(to, own)) memmove(item_at(parcels, kept++), item, bytes);
    }
    parcels->count = kept;
    return QN_OK;
}

static qn_status trade(qn_comm *comm, int to, const qn_parcels *leaving, int from,
                       qn_parcels *parcels) {
    int64_t arriving = 0;
    qn_comm_send_receive(comm, to, &leaving->count, sizeof arriving, from, &arriving,
                         sizeof arriving);
    QN_TRY(make_room(parcels, parcels->count + arriving));
    qn_comm_send_receive(comm, to, leaving->items, leaving->count * leaving->item_bytes, from,
                         item_at(parcels, parcels->count), arriving * parcels->item_bytes);
    parcels->count += arriving;
    return QN_OK;
}

/* If the upper half has one more rank, that one only sends, to the last of the lower half. */
static qn_status trade_across(qn_comm *comm, qn_span lower, qn_span upper,
                              const qn_parcels *leaving, qn_parcels *parcels) {
    const int rank = qn_comm_rank(comm), half = (int)(lower.end - lower.begin);
    const int odd_one = upper.end - upper.begin > half ? (int)upper.end - 1 : QN_NO_RANK;
    const int last = (int)lower.end - 1, partner = rank <= last ? rank + half : rank - half;
    if (rank == odd_one) return trade(comm, last, leaving, QN_NO_RANK, parcels);
    QN_TRY(trade(comm, partner, leaving, partner, parcels));
    return rank == last ? trade(comm, QN_NO_RANK, leaving, odd_one, parcels) : QN_OK;
}

qn_status qn_comm_route(qn_comm *comm, qn_parcels *parcels, qn_address *address,
                        const void *context) {
    qn_parcels leaving = {.item_bytes = parcels->item_bytes};
    qn_status status = QN_OK;
    for (qn_span group = {0, qn_comm_size(comm)}; status == QN_OK && group.end - group.begin > 1;) {
        const int64_t middle = (group.begin + group.end) / 2;
        const qn_span lower = {group.begin, middle}, upper = {middle, group.end};
        const bool is_lower = qn_comm_rank(comm) < middle;
        group = is_lower ? lower : upper;
        status = sort_out(parcels, address, context, group, is_lower ? upper : lower, &leaving);
        if (status == QN_OK) status = trade_across(comm, lower, upper, &leaving, parcels);
    }
    free(leaving.items);
    return status;
}

static qn_span hash_of_key(const void *ranks, const void *item) {
    uint64_t hash;
    memcpy(&hash, item, sizeof hash);
    for (int round = 0; round < 3; round++) hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    const int64_t rank = (int64_t)((hash >> 32) * (uint64_t)(*(const int *)ranks) >> 32);
    return (qn_span){rank, rank + 1};
}

qn_status qn_comm_scatter(qn_comm *comm, qn_parcels *parcels) {
    const int ranks = qn_comm_size(comm);
    return qn_comm_route(comm, parcels, hash_of_key, &ranks);
}
