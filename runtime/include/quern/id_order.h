/* Puts items that are scattered over the ranks in the order of their global ids, for output that
 * does not depend on the rank count. Each rank gets a consecutive share, and none holds them all.
 * All data is in host memory. */
#ifndef QUERN_ID_ORDER_H
#define QUERN_ID_ORDER_H

#include <quern/comm.h>

QN_BEGIN_C

typedef struct qn_id_order qn_id_order;

/* Collective. `ids` are those of this rank's items: distinct over all ranks, in any order, with or
 * without gaps, and under 2^31 on a rank. The caller owns *order. */
qn_status qn_id_order_create(qn_comm *comm, const int64_t *ids, int64_t count,
                             qn_id_order **order) QN_MUST_CHECK;

/* Local. Accepts NULL. */
void qn_id_order_destroy(qn_id_order *order);

/* Local. The number of ids that this rank gave. */
int64_t qn_id_order_given(const qn_id_order *order);

/* Local. The places in the whole order that fall to this rank, and the number of all items. */
qn_span qn_id_order_share(const qn_id_order *order);
int64_t qn_id_order_total(const qn_id_order *order);

/* Collective. `items` has an item for each id given. *share, which the caller frees, gets the items
 * of this rank's share, in order. */
qn_status qn_id_order_apply(const qn_id_order *order, const void *items, int64_t item_bytes,
                            void **share) QN_MUST_CHECK;

QN_END_C

#endif
