#include "migrate_kernels.h"

QN_SCAN_KERNEL(qn_list_leavers, k, i, before, final, qn_sum_i32) {
    const int32_t destination = qn_at(k->all, i);
    if (destination == k->rank) return;
    if (final && *before < k->leaving.extent[0]) {
        qn_at(k->leaving, *before) = (int32_t)i;
        qn_at(k->destination, *before) = destination;
    }
    ++*before;
}

/* Each thread has a stretch of the list. A peer's items follow those for lower ranks, which its
 * team counts for itself, so that no team waits for another. */
QN_KERNEL_INLINE void group_for_peer(const qn_group_leavers_args *k, qn_team *team,
                                     qn_span stretch) {
    const int32_t peer = qn_at(k->peers, team->league_rank);
    const qn_const_i32_1d leaving = k->list.leaving, destination = k->list.destination;
    int32_t lower = 0, found = 0, total = 0;
    QN_VECTOR_SUM_FOR(team, n, stretch.begin, stretch.end, lower, found) {
        const int32_t rank = qn_at(destination, n);
        lower += (rank >= 0) & (rank < peer);
        found += rank == peer;
    }
    qn_vector_reduce(team, qn_sum_i32, &lower);
    qn_vector_reduce(team, qn_sum_i32, &found);
    int32_t next = found;
    qn_team_reduce(team, qn_sum_i32, &lower);
    qn_team_prefix(team, qn_sum_i32, &next, &total);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->tally, QN_TALLY_PEERS + team->league_rank) = total;
    }
    next += lower;
    const int32_t end = next + found;
    QN_VECTOR_TILES(team, n, stretch.begin, stretch.end) {
        if (next == end) break;
        const bool goes = n < stretch.end && qn_at(destination, n) == peer;
        const int32_t item = n < stretch.end ? qn_at(leaving, n) : 0;
        int32_t place = goes;
        qn_vector_prefix(team, qn_sum_i32, &place, &next);
        if (goes) qn_at(k->order, place) = item;
    }
}

typedef struct {
    int32_t dropped, unknown, unsorted;
} list_findings;

QN_INLINE void list_findings_init(list_findings *sum) {
    sum->dropped = sum->unknown = sum->unsorted = 0;
}

QN_INLINE void list_findings_join(list_findings *sum, const list_findings *other) {
    sum->dropped += other->dropped;
    sum->unknown += other->unknown;
    sum->unsorted += other->unsorted;
}

QN_KERNEL_INLINE void list_places(const qn_group_leavers_args *k, qn_team *team, qn_span stretch,
                                  int64_t listed) {
    const qn_departure_list list = k->list;
    list_findings found = {0, 0, 0};
    QN_VECTOR_FOR(team, n, stretch.begin, stretch.end) {
        const int32_t item = qn_fetch(list.leaving, n);
        const int64_t from_end = list.items - 1 - item;
        found.dropped += qn_fetch(list.destination, n) == QN_NO_RANK;
        found.unknown += item < 0 || from_end < 0;
        found.unsorted += list.ordered && n > 0 && qn_fetch(list.leaving, n - 1) >= item;
        qn_at(k->places, n) = item;
        if (!list.ordered && from_end >= 0 && from_end < listed)
            qn_at(k->entries, from_end) = (int32_t)n;
    }
    const int64_t ahead = qn_places_ahead(listed);
    QN_TEAM_VECTOR_FOR(team, n, listed, ahead) {
        qn_at(k->places, n) = (int32_t)QN_MIN(list.items + n - listed, (int64_t)INT32_MAX);
    }
    qn_vector_reduce(team, list_findings, &found);
    qn_team_reduce(team, list_findings, &found);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->tally, QN_TALLY_DROPPED) = found.dropped;
        qn_at(k->tally, QN_TALLY_UNKNOWN) = found.unknown;
        qn_at(k->tally, QN_TALLY_UNSORTED) = found.unsorted;
    }
}

QN_TEAM_KERNEL(qn_group_leavers, k, team) {
    const int64_t listed = k->list.listed ? *k->list.listed : k->list.leaving.extent[0];
    const bool for_peer = team->league_rank < k->peers.extent[0];
    QN_ONCE_PER_TEAM(team) {
        if (!for_peer) qn_at(k->tally, QN_TALLY_LISTED) = (int32_t)listed;
    }
    if (listed < 0 || listed > k->room || listed > k->list.leaving.extent[0]) return;
    const qn_span stretch = qn_even_share(listed, team->rank, team->size);
    if (for_peer)
        group_for_peer(k, team, stretch);
    else
        list_places(k, team, stretch, listed);
}

QN_SIMD_KERNEL(qn_key_leavers, k, n) {
    const int32_t rank = qn_at(k->destination, n);
    const uint32_t ranks = (uint32_t)k->ranks;
    qn_at(k->keys, n) = (uint32_t)rank < ranks ? (uint32_t)rank : ranks + (rank != QN_NO_RANK);
    qn_at(k->order, n) = qn_at(k->leaving, n);
}

QN_SIMD_KERNEL(qn_place_arrivals, k, n) {
    qn_at(k->places, n) = (int32_t)(n < k->filled ? k->parked + n : k->end + n - k->filled);
}

/* ---- Filling holes ---- */

typedef struct {
    int64_t from, to; /* the same if nothing moves */
} item_move;

QN_KERNEL_INLINE int64_t holes_before(qn_const_i32_1d holes, int64_t item) {
    int64_t low = 0, high = holes.extent[0];
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (qn_at(holes, middle) < item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

QN_KERNEL_INLINE item_move move_in_order(const qn_fill_holes_args *k, int64_t n) {
    item_move move = {k->first + n, k->first + n};
    const int64_t before = holes_before(k->holes, move.from);
    if (before < k->holes.extent[0] && qn_at(k->holes, before) == move.from) return move;
    const int64_t earlier_movers = n - (before - holes_before(k->holes, k->first));
    move.to = qn_at(k->holes, k->filled + earlier_movers);
    return move;
}

/* There are as many open holes as items from `first` on, and the n-th hole is offered the n-th
 * item. If that is an open hole itself, it passes on the item that it was offered. An element of
 * `entries` may be left from an earlier list, so it counts only if that entry names the item. */
QN_KERNEL_INLINE item_move move_in_any_order(const qn_fill_holes_args *k, int64_t n) {
    const int64_t hole = qn_at(k->holes, k->filled + n);
    item_move move = {hole, hole};
    if (hole >= k->first) return move;
    for (int64_t entry = k->filled + n;;) {
        move.from = k->first + entry - k->filled;
        entry = qn_at(k->entries, k->items - 1 - move.from);
        if (entry < k->filled || entry >= k->holes.extent[0] || qn_at(k->holes, entry) != move.from)
            return move;
    }
}

QN_KERNEL_2D(qn_fill_holes, k, index, n) {
    item_move move = {k->first + n, 0};
    if (k->filling == QN_FILL_IN_ORDER)
        move = move_in_order(k, n);
    else if (k->filling == QN_FILL_ANY_ORDER)
        move = move_in_any_order(k, n);
    else
        move.to = qn_at(k->holes, n);
    if (move.from == move.to) return;

    const qn_moving_column *column = &k->columns[index];
    for (int64_t c = 0; c < column->components; c++) {
        for (int64_t byte = 0; byte < column->element_bytes; byte += column->word_bytes) {
            char *part = column->data + c * column->component_stride + byte;
            char *to = part + move.to * column->item_stride;
            const char *from = part + move.from * column->item_stride;
            if (column->word_bytes == 8)
                *(uint64_t *)to = *(const uint64_t *)from;
            else if (column->word_bytes == 4)
                *(uint32_t *)to = *(const uint32_t *)from;
            else
                *to = *from;
        }
    }
}
