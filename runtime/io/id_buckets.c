/* Buckets follow from the ids' estimated places, so no rank has a table of them. Each rank is then
 * told how full its own are, by the ranks that have items for it. */
#include "id_buckets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../comm/sparse.h"
#include "key_sort.h"

enum {
    PIECE_ITEMS = 1 << 14, /* unless that would take too many rounds, or more than */
    PIECE_BYTES = 1 << 20,
    GRAINS_A_BUCKET = 4,
    FEW_ITEMS = 16
};

int qn_rounds_for(double slots, int64_t item_bytes) {
    const double piece = fmin(PIECE_ITEMS, PIECE_BYTES / (double)item_bytes);
    return (int)fmax(fmin(ceil(slots / piece), QN_MOST_ROUNDS), 1);
}

typedef struct {
    int32_t round, count;
} tally;

/* What one batch of slots has for the buckets of other ranks. */
typedef struct {
    qn_id_buckets *buckets;
    int rank, keys;
    uint64_t key[QN_IDS_AT_A_TIME]; /* the rank and round of each item */
    int32_t places[QN_IDS_AT_A_TIME];
    tally tallies[QN_IDS_AT_A_TIME];
    qn_halo_block send[QN_IDS_AT_A_TIME];
} batch;

static void note_buckets(void *context, qn_span slots, const int64_t *ids) {
    batch *b = context;
    for (int64_t n = 0; n < slots.end - slots.begin; n++) {
        if (ids[n] == QN_NO_ITEM) continue;
        const qn_id_bucket bucket = qn_bucket_of(b->buckets, ids[n]);
        b->buckets->held[bucket.round]++;
        if (bucket.rank == b->rank)
            b->buckets->awaited[bucket.round]++;
        else
            b->key[b->keys++] = (uint64_t)bucket.rank * QN_MOST_ROUNDS + (uint64_t)bucket.round;
    }
}

/* Turns the sorted keys into tallies, and gives the number of blocks that they make. */
static int list_tallies(batch *b) {
    int blocks = 0;
    for (int n = 0, tallies = 0; n < b->keys; n++) {
        if (n == 0 || b->key[n] != b->key[n - 1]) {
            b->tallies[tallies++] = (tally){(int32_t)(b->key[n] % QN_MOST_ROUNDS), 0};
            blocks = qn_add_to_blocks(b->send, blocks, (int)(b->key[n] / QN_MOST_ROUNDS));
        }
        b->tallies[tallies - 1].count++;
    }
    return blocks;
}

static qn_status count_batch(batch *b, const qn_items *items, qn_span slots) {
    qn_id_buckets *buckets = b->buckets;
    qn_comm *comm = buckets->comm;
    b->keys = 0;
    qn_status status = qn_visit_ids(items, slots, note_buckets, b);
    if (status == QN_OK)
        status =
            qn_sort_keys(b->key, b->places, b->keys, (uint64_t)buckets->ranks * QN_MOST_ROUNDS - 1);
    QN_TRY(qn_comm_agree(comm, status));

    const int send_blocks = list_tallies(b);
    qn_halo_block *receive;
    int receive_blocks;
    QN_TRY(qn_comm_find_senders(comm, b->send, send_blocks, &receive, &receive_blocks));
    const int64_t count = qn_items_in_blocks(receive, receive_blocks);
    tally *told = calloc((size_t)count + 1, sizeof *told);
    status = qn_agree_on_memory(comm, told != NULL);
    if (status == QN_OK) {
        qn_comm_exchange_blocks(comm, sizeof(tally), b->tallies, b->send, send_blocks, told,
                                receive, receive_blocks);
        for (int64_t n = 0; n < count; n++) buckets->awaited[told[n].round] += told[n].count;
    }
    free(told);
    free(receive);
    return status;
}

static qn_status count_buckets(qn_id_buckets *buckets, const qn_items *items) {
    qn_comm *comm = buckets->comm;
    const int64_t most_slots = qn_comm_reduce_i64(comm, QN_OP_MAX, items->slots);
    memset(buckets->held, 0, sizeof buckets->held);
    memset(buckets->awaited, 0, sizeof buckets->awaited);
    batch *b = malloc(sizeof *b);
    qn_status status = qn_agree_on_memory(comm, b != NULL);
    if (status == QN_OK) b->buckets = buckets, b->rank = qn_comm_rank(comm);
    for (int64_t first = 0; status == QN_OK && first < most_slots; first += QN_IDS_AT_A_TIME)
        status = count_batch(b, items, (qn_span){first, first + QN_IDS_AT_A_TIME});
    free(b);
    int64_t fullest = 0;
    for (int round = 0; round < buckets->rounds; round++)
        fullest = QN_MAX(fullest, buckets->awaited[round]);
    buckets->fullest = qn_comm_reduce_i64(comm, QN_OP_MAX, fullest);
    return status;
}

static qn_status cut(qn_id_buckets *buckets, const qn_items *items, int64_t grain, bool strict) {
    qn_id_buckets_free(buckets);
    QN_TRY(qn_id_places_survey(buckets->comm, items, grain, strict, &buckets->places));
    buckets->buckets_a_place =
        (double)buckets->ranks * buckets->rounds / (double)QN_MAX(buckets->places.total, 1);
    return count_buckets(buckets, items);
}

qn_status qn_id_buckets_choose(qn_comm *comm, const qn_items *items, qn_piece_order order,
                               qn_id_buckets *buckets) {
    *buckets = (qn_id_buckets){.comm = comm, .order = order, .ranks = qn_comm_size(comm)};
    if (qn_comm_any(comm, items->slots < 0 || items->slots > INT32_MAX))
        return qn_fail(QN_BAD_INPUT, "a rank can order up to %d items; use more ranks", INT32_MAX);
    const int64_t slots = qn_comm_reduce_i64(comm, QN_OP_SUM, items->slots);
    buckets->rounds = qn_rounds_for((double)slots / buckets->ranks, items->item_bytes);

    /* Holes count too, since it is the slots that memory was set aside for. */
    const int64_t count = (int64_t)buckets->ranks * buckets->rounds, mean = slots / count;
    const int64_t grain = count == 1 ? slots : QN_MAX(mean / GRAINS_A_BUCKET, 1);
    QN_TRY(cut(buckets, items, grain, false));
    /* Ids in fine clusters look even from afar. */
    if (buckets->fullest <= QN_BUCKET_SLACK * mean + FEW_ITEMS) return QN_OK;
    return cut(buckets, items, grain, true);
}

qn_span qn_id_buckets_share(const qn_id_buckets *buckets) {
    int64_t count = 0;
    for (int round = 0; round < buckets->rounds; round++) count += buckets->awaited[round];
    const int64_t begin = qn_comm_offset(buckets->comm, count, NULL);
    return (qn_span){begin, begin + count};
}

void qn_id_buckets_free(qn_id_buckets *buckets) {
    free(buckets->places.ranges);
    buckets->places = (qn_id_places){0};
}
