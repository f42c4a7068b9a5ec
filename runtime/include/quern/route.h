/* Delivery of host items when any rank may have some for every other, as after reading a file.
 * Items are passed on from rank to rank, so each talks to about log2(ranks) others. That copies
 * them as many times: among neighbours migrate.h is faster. */
#ifndef QUERN_ROUTE_H
#define QUERN_ROUTE_H

#include <quern/comm.h>

QN_BEGIN_C

/* `items` is from malloc, or NULL, and its holder frees it. */
typedef struct {
    void *items;
    int64_t count, item_bytes;
} qn_parcels;

/* The ranks, one or more, that get a copy of an item. Every rank must give the same answer. */
typedef qn_span qn_address(const void *context, const void *item);

/* Collective. Replaces this rank's items by those that are addressed to it, in an order that is the
 * same on every run. Ranks on the way hold about their share only if the items start, or end, on
 * ranks that are as good as random: so call qn_comm_scatter first. */
qn_status qn_comm_route(qn_comm *comm, qn_parcels *parcels, qn_address *address,
                        const void *context) QN_MUST_CHECK;

/* Collective. Routes items that start with an int64_t key to ranks that a hash of it chooses. Items
 * with equal keys meet, also over several calls. */
qn_status qn_comm_scatter(qn_comm *comm, qn_parcels *parcels) QN_MUST_CHECK;

QN_END_C

#endif
