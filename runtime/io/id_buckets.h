/* The range of all ranks' ids, cut into nearly equal buckets: one for each rank in each round. */
#ifndef QUERN_IO_ID_BUCKETS_H
#define QUERN_IO_ID_BUCKETS_H

#include <quern/items.h>

#include "id_places.h"

/* No bucket of distinct ids has more than QN_BUCKET_SLACK times the mean, and a few. */
enum { QN_MOST_ROUNDS = 256, QN_BUCKET_SLACK = 2 };

typedef struct {
    qn_comm *comm;
    qn_piece_order order;
    int ranks, rounds;
    qn_id_places places;
    double buckets_a_place;
    int64_t fullest;                 /* of all buckets */
    int64_t held[QN_MOST_ROUNDS];    /* this rank's items that belong to each round */
    int64_t awaited[QN_MOST_ROUNDS]; /* the items of this rank's bucket in each round */
} qn_id_buckets;

typedef struct {
    int rank, round;
} qn_id_bucket;

/* Local. The rounds that keep pieces small, for this many slots on a rank. */
int qn_rounds_for(double slots, int64_t item_bytes);

/* Collective. Reads only the ids. The caller frees the buckets, even after a failure. */
qn_status qn_id_buckets_choose(qn_comm *comm, const qn_items *items, qn_piece_order order,
                               qn_id_buckets *buckets) QN_MUST_CHECK;

/* Collective. The places of this rank's buckets, which are in QN_PIECES_IN_SHARES. */
qn_span qn_id_buckets_share(const qn_id_buckets *buckets);

void qn_id_buckets_free(qn_id_buckets *buckets);

/* Local. */
static inline qn_id_bucket qn_bucket_of(const qn_id_buckets *b, int64_t id) {
    const int64_t number = QN_MIN((int64_t)(qn_id_place(&b->places, id) * b->buckets_a_place),
                                  (int64_t)b->ranks * b->rounds - 1);
    if (b->ranks == 1) return (qn_id_bucket){0, (int)number};
    if (b->order == QN_PIECES_IN_TURN)
        return (qn_id_bucket){(int)(number % b->ranks), (int)(number / b->ranks)};
    return (qn_id_bucket){(int)(number / b->rounds), (int)(number % b->rounds)};
}

/* Collective. items.c: qn_items_visit, with buckets that were chosen for the same ids and slots. */
qn_status qn_items_visit_buckets(const qn_id_buckets *buckets, const qn_items *items,
                                 qn_item_visitor *visit, void *context) QN_MUST_CHECK;

/* Collective. id_order.c: qn_id_order_apply, with the share handed over a piece at a time. */
qn_status qn_id_order_visit(const qn_id_order *order, const void *items, int64_t item_bytes,
                            qn_item_visitor *visit, void *context) QN_MUST_CHECK;

#endif
