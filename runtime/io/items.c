/* A sample of the ids cuts their range into buckets of about a piece each. In a round, each rank
 * collects one bucket, sorts it, and hands it on. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <quern/items.h>
#include <quern/random.h>

#include "key_sort.h"

enum {
    PIECE_ITEMS = 1 << 14, /* unless that would take too many rounds, or more than */
    PIECE_BYTES = 1 << 20,
    MOST_ROUNDS = 256,
    SAMPLES_A_BUCKET = 32, /* with which the fullest has under three times the mean */
    MOST_SAMPLES = 1 << 20,
    IDS_AT_A_TIME = 1 << 14
};

typedef struct {
    qn_comm *comm;
    const qn_items *items;
    qn_piece_order order;
    int ranks;
    int64_t rounds, buckets, piece, sample_gap;
    int64_t *ids;     /* IDS_AT_A_TIME of them */
    int64_t *samples; /* this rank's, and later all ranks' in order */
    int64_t sample_count;
    int64_t *first; /* of each bucket in the whole order, and then the total */
    int64_t *next;  /* of each bucket's slots in `by_bucket` */
    int64_t *end;
    int32_t *by_bucket;
    int64_t *send_counts, *receive_counts;

    /* For one piece. */
    int32_t *places;
    uint64_t *keys;
    char *staged, *received;
} sorter;

static int64_t rounds_for(double slots, int64_t item_bytes, int ranks) {
    const double piece = fmin(PIECE_ITEMS, PIECE_BYTES / (double)item_bytes);
    const int most = QN_MIN(MOST_ROUNDS, QN_MAX(MOST_SAMPLES / SAMPLES_A_BUCKET / ranks, 8));
    return (int64_t)fmax(fmin(ceil(slots / piece), most), 1);
}

double qn_items_bytes(double slots, int64_t item_bytes, int ranks) {
    const double rounds = (double)rounds_for(slots, item_bytes, ranks),
                 fullest = 3 * slots / rounds;
    const double tables = rounds * ranks * (2 * SAMPLES_A_BUCKET + 3) * sizeof(int64_t);
    return slots * sizeof(int32_t) + fullest * (5 * (double)item_bytes + 24) + tables;
}

static void *allocate(int64_t count, int64_t each) {
    return calloc((size_t)count + 1, (size_t)each);
}

static qn_status agree_on_memory(qn_comm *comm, bool allocated) {
    if (!qn_comm_any(comm, !allocated) && allocated) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while putting items in the order of their ids");
}

/* ---- Passes over the ids ---- */

typedef void id_visitor(sorter *s, int64_t id, int32_t slot);

static qn_status each_local_id(sorter *s, id_visitor *visit) {
    const qn_items *items = s->items;
    for (int64_t first = 0; first < items->slots; first += IDS_AT_A_TIME) {
        const qn_span slots = {first, QN_MIN(first + IDS_AT_A_TIME, items->slots)};
        QN_TRY(items->read_ids(items->context, slots, s->ids));
        for (int64_t slot = first; slot < slots.end; slot++)
            if (s->ids[slot - first] != QN_NO_ITEM) visit(s, s->ids[slot - first], (int32_t)slot);
    }
    return QN_OK;
}

static qn_status each_id(sorter *s, id_visitor *visit) {
    if (!s->ids) s->ids = allocate(IDS_AT_A_TIME, sizeof(int64_t));
    QN_TRY(agree_on_memory(s->comm, s->ids != NULL));
    return qn_comm_agree(s->comm, each_local_id(s, visit));
}

static void count_id(sorter *s, QN_UNUSED int64_t id, QN_UNUSED int32_t slot) {
    s->sample_count++;
}

qn_status qn_items_count(qn_comm *comm, const qn_items *items, int64_t *total) {
    sorter s = {.comm = comm, .items = items};
    const qn_status status = each_id(&s, count_id);
    free(s.ids);
    *total = qn_comm_reduce_i64(comm, QN_OP_SUM, s.sample_count);
    return status;
}

/* One slot at random from each run of `sample_gap`, so that no pattern of ids can mislead. */
static void sample_id(sorter *s, int64_t id, int32_t slot) {
    const uint32_t gap = (uint32_t)s->sample_gap, run = (uint32_t)slot / gap;
    if ((uint32_t)slot - run * gap == (uint32_t)s->places[run]) s->samples[s->sample_count++] = id;
}

static int64_t bucket_of(const sorter *s, int64_t id) {
    int64_t low = 0, high = s->buckets;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        const bool above = id >= s->samples[middle];
        low = above ? middle : low;
        high = above ? high : middle;
    }
    return low;
}

static void count_in_bucket(sorter *s, int64_t id, QN_UNUSED int32_t slot) {
    s->next[bucket_of(s, id)]++;
}

static void list_in_bucket(sorter *s, int64_t id, int32_t slot) {
    s->by_bucket[s->end[bucket_of(s, id)]++] = slot;
}

/* ---- Buckets ---- */

static int compare_ids(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* Leaves each bucket's lowest id in `samples`. */
static qn_status choose_buckets(sorter *s) {
    const int64_t runs = qn_ceil_div(s->items->slots, s->sample_gap);
    s->samples = allocate(QN_MAX(runs, s->buckets), sizeof(int64_t));
    s->places = allocate(runs, sizeof(int32_t));
    QN_TRY(agree_on_memory(s->comm, s->samples && s->places));
    qn_random random = qn_random_start(qn_random_key_for(0, 0, 0), (uint64_t)qn_comm_rank(s->comm));
    for (int64_t run = 0; run < runs; run++)
        s->places[run] = (int32_t)qn_random_below(&random, (uint32_t)s->sample_gap);
    QN_TRY(each_id(s, sample_id));

    void *gathered = NULL;
    int64_t bytes = 0;
    QN_TRY(qn_comm_gather_blocks(s->comm, s->samples, s->sample_count * (int64_t)sizeof(int64_t),
                                 &gathered, &bytes));
    int64_t *all = gathered;
    const int64_t count = bytes / (int64_t)sizeof(int64_t);
    if (count > 0) qsort(all, (size_t)count, sizeof *all, compare_ids);
    for (int64_t b = 0; b < s->buckets; b++)
        s->samples[b] = count > 0 ? all[b * count / s->buckets] : 0;
    free(all);
    return QN_OK;
}

static qn_status fill_buckets(sorter *s) {
    s->first = allocate(s->buckets + 1, sizeof(int64_t));
    s->next = allocate(s->buckets, sizeof(int64_t));
    s->end = allocate(s->buckets, sizeof(int64_t));
    s->by_bucket = allocate(s->items->slots, sizeof(int32_t));
    QN_TRY(agree_on_memory(s->comm, s->first && s->next && s->end && s->by_bucket));
    QN_TRY(each_id(s, count_in_bucket));
    memcpy(s->first + 1, s->next, (size_t)s->buckets * sizeof(int64_t));
    qn_comm_reduce(s->comm, QN_OP_SUM, QN_I64, s->first + 1, s->buckets);
    for (int64_t b = 0, listed = 0; b < s->buckets; b++) {
        s->piece = QN_MAX(s->piece, s->first[b + 1]);
        s->first[b + 1] += s->first[b];
        s->end[b] = listed;
        listed += s->next[b];
        s->next[b] = s->end[b];
    }
    return each_id(s, list_in_bucket);
}

/* ---- Rounds ---- */

static qn_status allocate_piece(sorter *s) {
    free(s->places);
    s->places = allocate(s->piece, sizeof(int32_t));
    s->keys = allocate(s->piece, sizeof(uint64_t));
    s->staged = allocate(s->piece, s->items->item_bytes);
    s->received = allocate(s->piece, s->items->item_bytes);
    s->send_counts = allocate(s->ranks, sizeof(int64_t));
    s->receive_counts = allocate(s->ranks, sizeof(int64_t));
    return agree_on_memory(s->comm, s->places && s->keys && s->staged && s->received &&
                                        s->send_counts && s->receive_counts);
}

static int64_t bucket_for(const sorter *s, int64_t round, int rank) {
    return s->order == QN_PIECES_IN_TURN ? round * s->ranks + rank : rank * s->rounds + round;
}

/* One rank may hold all of a round's items, so it sends a piece's worth at a time. */
static qn_status collect(sorter *s, int64_t round) {
    const qn_items *items = s->items;
    int64_t arrived = 0;
    for (bool more = true; more;) {
        int64_t count = 0, left = 0;
        for (int rank = 0; rank < s->ranks; rank++) {
            const int64_t b = bucket_for(s, round, rank);
            const int64_t sent = QN_MIN(s->end[b] - s->next[b], s->piece - count);
            memcpy(s->places + count, s->by_bucket + s->next[b], (size_t)sent * sizeof(int32_t));
            s->send_counts[rank] = sent;
            s->next[b] += sent;
            count += sent;
            left += s->end[b] - s->next[b];
        }
        QN_TRY(qn_comm_agree(
            s->comm,
            count > 0 ? items->read_items(items->context, s->places, count, s->staged) : QN_OK));
        qn_comm_exchange_counts(s->comm, s->send_counts, s->receive_counts);
        qn_comm_exchange(s->comm, items->item_bytes, s->staged, s->send_counts,
                         s->received + arrived * items->item_bytes, s->receive_counts);
        for (int rank = 0; rank < s->ranks; rank++) arrived += s->receive_counts[rank];
        more = qn_comm_any(s->comm, left > 0);
    }
    return QN_OK;
}

/* From `received` into `staged`. */
static qn_status sort_piece(sorter *s, int64_t count) {
    const int64_t each = s->items->item_bytes;
    int64_t smallest = INT64_MAX, largest = INT64_MIN;
    for (int64_t i = 0; i < count; i++) {
        int64_t id;
        memcpy(&id, s->received + i * each, sizeof id);
        s->keys[i] = (uint64_t)id;
        smallest = QN_MIN(smallest, id);
        largest = QN_MAX(largest, id);
    }
    for (int64_t i = 0; i < count; i++) s->keys[i] -= (uint64_t)smallest;
    QN_TRY(qn_sort_keys(s->keys, s->places, count, (uint64_t)largest - (uint64_t)smallest));
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 && s->keys[i] == s->keys[i - 1])
            return qn_fail(QN_BAD_INPUT, "two items have the id %" PRId64,
                           (int64_t)(s->keys[i] + (uint64_t)smallest));
        memcpy(s->staged + i * each, s->received + s->places[i] * each, (size_t)each);
    }
    return QN_OK;
}

static qn_status visit_all(sorter *s, qn_item_visitor *visit, void *context) {
    if (s->buckets > 1) QN_TRY(choose_buckets(s));
    QN_TRY(fill_buckets(s));
    QN_TRY(allocate_piece(s));
    for (int64_t round = 0; round < s->rounds; round++) {
        const int64_t *first = &s->first[bucket_for(s, round, qn_comm_rank(s->comm))];
        QN_TRY(collect(s, round));
        QN_TRY(qn_comm_agree(s->comm, sort_piece(s, first[1] - first[0])));
        QN_TRY(qn_comm_agree(s->comm, visit(context, first[0], first[1] - first[0], s->staged)));
    }
    return QN_OK;
}

qn_status qn_items_visit(qn_comm *comm, const qn_items *items, qn_piece_order order,
                         qn_item_visitor *visit, void *context) {
    if (qn_comm_any(comm, items->slots < 0 || items->slots > INT32_MAX))
        return qn_fail(QN_BAD_INPUT, "a rank can order up to %d items; use more ranks", INT32_MAX);
    sorter s = {.comm = comm, .items = items, .order = order, .ranks = qn_comm_size(comm)};
    const int64_t slots = qn_comm_reduce_i64(comm, QN_OP_SUM, items->slots);
    s.rounds = rounds_for((double)slots / s.ranks, items->item_bytes, s.ranks);
    s.buckets = s.rounds * s.ranks;
    s.sample_gap = QN_MAX(slots / (s.buckets * SAMPLES_A_BUCKET), 1);
    const qn_status status = visit_all(&s, visit, context);
    void *const blocks[] = {s.ids,         s.samples,        s.first,  s.next,
                            s.end,         s.places,         s.keys,   s.by_bucket,
                            s.send_counts, s.receive_counts, s.staged, s.received};
    for (int n = 0; n < QN_COUNT_OF(blocks); n++) free(blocks[n]);
    return status;
}
