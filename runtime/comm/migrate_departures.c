#include "migrate_departures.h"

#include <stdlib.h>

#include <quern/sort.h>

#include "list_kernels.h"

enum { WARP = 32, MOST_WARPS = 16, LEAST_WARP_STRETCH = 256, LONG_LIST = 1024 };

static qn_status fail_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory for a migration");
}

static qn_status fail_list(void) {
    return qn_fail(QN_BAD_INPUT,
                   "a migration names an item twice, or an item or a rank that does not exist");
}

static void forget_far(qn_departures *d) {
    free(d->far.blocks);
    d->far = (qn_rank_blocks){0};
}

static void free_lists(qn_departures *d) {
    qn_view_free(d->exec, &d->order);
    qn_view_free(d->exec, &d->places);
    qn_view_free(d->exec, &d->entries);
    qn_view_free(d->exec, &d->keys);
    qn_view_free(d->exec, &d->values);
    forget_far(d);
    d->room = 0;
}

static qn_status create_lists(qn_departures *d, int64_t room) {
    free_lists(d);
    QN_TRY(qn_view_create(d->exec, &d->order, "departures", QN_UNINITIALIZED, room));
    QN_TRY(qn_view_create(d->exec, &d->places, "places of arrivals", QN_UNINITIALIZED,
                          qn_places_ahead(room)));
    QN_TRY(qn_view_create(d->exec, &d->entries, "last items' departures", QN_DEVICE, room));
    QN_TRY(qn_view_create(d->exec, &d->keys, "leaving items", QN_UNINITIALIZED, room));
    QN_TRY(qn_view_create(d->exec, &d->values, "destinations", QN_UNINITIALIZED, room));
    d->room = room;
    return QN_OK;
}

/* The lists are lost if they grow. */
static qn_status reserve_lists(qn_departures *d, int64_t leaving) {
    return leaving <= d->room ? QN_OK : create_lists(d, leaving + leaving / 4 + 256);
}

qn_status qn_departures_trim(qn_departures *d) {
    return create_lists(d, 0);
}

qn_status qn_departures_create(qn_comm *comm, qn_exec *exec, qn_departures *d) {
    *d = (qn_departures){.exec = exec, .rank = qn_comm_rank(comm), .ranks = qn_comm_size(comm)};
    QN_TRY(qn_view_create(exec, &d->listed, "number leaving", QN_DEVICE, 1));
    QN_TRY(qn_view_create(exec, &d->peers, "migration's peers", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(exec, &d->tally, "departure tally", QN_PINNED, 0));
    QN_TRY(qn_departures_set_neighbours(d, NULL, 0));
    return create_lists(d, 0);
}

void qn_departures_free(qn_departures *d) {
    free_lists(d);
    free(d->near.blocks);
    qn_view_free(d->exec, &d->listed);
    qn_view_free(d->exec, &d->peers);
    qn_view_free(d->exec, &d->tally);
}

/* ---- Peers ---- */

static int compare_ranks(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static qn_status set_peers(qn_departures *d, const int32_t *peers, int count) {
    bool same = count == d->near.count;
    for (int p = 0; p < count && same; p++) same = d->near.blocks[p].rank == peers[p];
    if (same) return QN_OK;
    QN_TRY(qn_view_reserve(d->exec, &d->peers, count));
    QN_TRY(qn_view_reserve(d->exec, &d->tally, QN_TALLY_PEERS + count));
    qn_halo_block *blocks = calloc((size_t)count, sizeof *blocks);
    if (!blocks) return fail_memory();
    for (int p = 0; p < count; p++) blocks[p].rank = peers[p];
    free(d->near.blocks);
    d->near = (qn_rank_blocks){blocks, count};
    return qn_copy_bytes(d->exec, d->peers.data, QN_DEVICE, peers, QN_HOST,
                         count * (int64_t)sizeof *peers);
}

qn_status qn_departures_set_neighbours(qn_departures *d, const int *ranks, int count) {
    if (count < 0) return qn_fail(QN_BAD_INPUT, "a migration cannot have %d neighbours", count);
    for (int n = 0; n < count; n++)
        if (ranks[n] < 0 || ranks[n] >= d->ranks)
            return qn_fail(QN_BAD_INPUT, "a migration's neighbour is rank %d of %d", ranks[n],
                           d->ranks);
    int32_t *peers = malloc(((size_t)count + 1) * sizeof *peers);
    if (!peers) return fail_memory();
    for (int n = 0; n < count; n++) peers[n] = ranks[n];
    peers[count] = d->rank;
    qsort(peers, (size_t)count + 1, sizeof *peers, compare_ranks);
    int distinct = 1;
    for (int n = 1; n <= count; n++)
        if (peers[n] != peers[distinct - 1]) peers[distinct++] = peers[n];
    const qn_status status = set_peers(d, peers, distinct);
    free(peers);
    return status;
}

/* ---- Grouping ---- */

/* The fewest bits that hold every number up to `most`. */
static int bits_for(int64_t most) {
    return 64 - __builtin_clzll((uint64_t)most | 1);
}

static qn_status find_none(qn_departures *d) {
    forget_far(d);
    d->leaving = d->dropped = 0;
    for (int p = 0; p < d->near.count; p++) d->near.blocks[p].count = 0;
    return QN_OK;
}

/* A thread takes a stretch of the list. Where those are long, a GPU reads them well only if each
 * thread is a whole warp. */
static qn_shape grouping_league(const qn_departures *d, int64_t length) {
    const int64_t teams = d->near.count + 1;
    if (length < LONG_LIST || qn_exec_is_host(d->exec)) return qn_league(teams, 0, 1, 0);
    return qn_league(teams, (int)QN_MIN(length / LEAST_WARP_STRETCH, (int64_t)MOST_WARPS), WARP, 0);
}

/* Finds the list's length, and if the lists have room for that, groups it. A length that only the
 * device knows is expected to be like the last. */
static qn_status group_near(qn_departures *d, qn_departure_list list) {
    const int64_t expected = list.listed ? d->leaving : list.leaving.extent[0];
    QN_TRY(qn_launch(d->exec, qn_group_leavers, grouping_league(d, expected), .list = list,
                     .peers = qn_view_range(d->peers.ro, 0, d->near.count), .order = d->order,
                     .places = d->places, .entries = d->entries, .room = d->room,
                     .tally = d->tally));
    QN_TRY(qn_fence(d->exec));
    d->leaving = d->tally.data[QN_TALLY_LISTED];
    return QN_OK;
}

static qn_status count_runs(qn_departures *d, qn_const_u32_1d ranks) {
    const int64_t sent = d->leaving - d->dropped;
    if (ranks.data[d->leaving - 1] > (uint32_t)d->ranks) return fail_list();
    size_t runs = 1;
    for (int64_t n = 1; n < sent; n++) runs += ranks.data[n] != ranks.data[n - 1];
    qn_rank_blocks *far = &d->far;
    far->blocks = calloc(runs, sizeof *far->blocks);
    if (!far->blocks) return fail_memory();
    for (int64_t n = 0; n < sent; n++) {
        if (n == 0 || ranks.data[n] != ranks.data[n - 1])
            far->blocks[far->count++].rank = (int)ranks.data[n];
        far->blocks[far->count - 1].count++;
    }
    return QN_OK;
}

/* A sort, since nothing is known about the ranks that the items go to. */
static qn_status group_far(qn_departures *d, qn_const_i32_1d destination) {
    const qn_u32_1d keys = qn_view_range(d->keys, 0, d->leaving);
    const qn_i32_1d order = qn_view_range(d->order, 0, d->leaving);
    QN_TRY(qn_launch(d->exec, qn_key_leavers, d->leaving, .keys = keys, .order = order,
                     .leaving = d->places.ro, .destination = destination, .ranks = d->ranks));
    QN_TRY(qn_sort_by_key_u32(d->exec, keys, order, bits_for((int64_t)d->ranks + 1)));
    qn_u32_1d on_host;
    QN_TRY(qn_view_mirror_copy(d->exec, &on_host, keys, QN_HOST));
    const qn_status status = count_runs(d, on_host.ro);
    qn_view_free(d->exec, &on_host);
    return status;
}

static qn_status read_tally(qn_departures *d, qn_const_i32_1d destination) {
    const int32_t *tally = d->tally.data;
    if (tally[QN_TALLY_UNKNOWN] || tally[QN_TALLY_UNSORTED]) return fail_list();
    forget_far(d);
    d->dropped = tally[QN_TALLY_DROPPED];
    int64_t far = d->leaving - d->dropped;
    for (int p = 0; p < d->near.count; p++) {
        d->near.blocks[p].count = tally[QN_TALLY_PEERS + p];
        far -= d->near.blocks[p].count;
    }
    return far > 0 ? group_far(d, destination) : QN_OK;
}

/* The keys as items, which are never negative. */
static qn_i32_1d keyed_items(const qn_departures *d, int64_t count) {
    qn_i32_1d items = {.data = (int32_t *)d->keys.data, .extent = {count}, .stride = {1}};
    items.origin = d->keys.origin;
    items.origin.owns = false;
    return items;
}

qn_status qn_departures_find(qn_departures *d, qn_const_i32_1d destination) {
    const int64_t items = destination.extent[0];
    if (items == 0) return find_none(d);
    for (;;) {
        const qn_i32_1d leaving = keyed_items(d, d->room);
        QN_TRY(qn_scan_device(d->exec, qn_list_leavers, items, d->listed.data, .leaving = leaving,
                              .destination = d->values, .all = destination, .rank = d->rank));
        QN_TRY(group_near(d, (qn_departure_list){.leaving = leaving.ro,
                                                 .destination = d->values.ro,
                                                 .listed = d->listed.data,
                                                 .items = items,
                                                 .ordered = true}));
        if (d->leaving <= d->room) return read_tally(d, d->values.ro);
        QN_TRY(reserve_lists(d, d->leaving));
    }
}

static qn_status group_ordered(qn_departures *d, qn_departure_list list) {
    const int64_t listed = list.leaving.extent[0];
    if (listed == 0) return find_none(d);
    QN_TRY(reserve_lists(d, listed));
    if (!d->come_unsorted) {
        QN_TRY(group_near(d, list));
        d->come_unsorted = d->tally.data[QN_TALLY_UNSORTED] > 0;
        if (!d->come_unsorted) return read_tally(d, list.destination);
    }
    const qn_u32_1d keys = qn_view_range(d->keys, 0, listed);
    const qn_i32_1d values = qn_view_range(d->values, 0, listed);
    QN_TRY(qn_launch(d->exec, qn_list_keys, listed, .keys = keys, .values = values,
                     .items = list.leaving, .tags = list.destination));
    QN_TRY(qn_sort_by_key_u32(d->exec, keys, values, bits_for(list.items)));
    list.leaving = keyed_items(d, listed).ro;
    list.destination = values.ro;
    QN_TRY(group_near(d, list));
    return read_tally(d, list.destination);
}

qn_status qn_departures_group(qn_departures *d, qn_departure_list list) {
    if (list.ordered) return group_ordered(d, list);
    for (;;) {
        QN_TRY(group_near(d, list));
        if (d->leaving < 0 || d->leaving > QN_MIN(list.leaving.extent[0], list.items))
            return qn_fail(QN_BAD_INPUT, "a migration's list is longer than its views or the "
                                         "items, or has a negative length");
        if (d->leaving <= d->room) return read_tally(d, list.destination);
        QN_TRY(reserve_lists(d, d->leaving));
    }
}
