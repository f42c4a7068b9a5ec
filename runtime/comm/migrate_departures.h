/* The local half of a migration: the items that leave, grouped by the ranks that they go to. */
#ifndef QUERN_COMM_MIGRATE_DEPARTURES_H
#define QUERN_COMM_MIGRATE_DEPARTURES_H

#include <quern/halo.h>

#include "migrate_kernels.h"

/* Blocks in increasing order of rank, in memory from malloc. */
typedef struct {
    qn_halo_block *blocks;
    int count;
} qn_rank_blocks;

typedef struct {
    qn_exec *exec;
    int rank, ranks;

    /* What the last call found. `order` and `places` are as qn_group_leavers leaves them. */
    int64_t leaving, dropped;
    qn_rank_blocks near; /* the peers, which are this rank and its neighbours; perhaps empty ones */
    qn_rank_blocks far;  /* none, unless some items go elsewhere: then all that get any */
    qn_i32_1d order, places, entries;

    qn_i32_1d peers, tally, listed;
    int64_t room;   /* the longest list that the views can take */
    qn_u32_1d keys; /* this and the next hold lists that are made or sorted here */
    qn_i32_1d values;
    bool come_unsorted; /* the caller's lists have before, and so are sorted without a look */
} qn_departures;

/* The caller frees them, after a failure too. */
qn_status qn_departures_create(qn_comm *comm, qn_exec *exec, qn_departures *d) QN_MUST_CHECK;
void qn_departures_free(qn_departures *d);

/* Shortens the lists to nothing. */
qn_status qn_departures_trim(qn_departures *d) QN_MUST_CHECK;

qn_status qn_departures_set_neighbours(qn_departures *d, const int *ranks, int count) QN_MUST_CHECK;

/* From a destination for each item, or from a list. They wait for the device unless there is no
 * item or an empty list, and more than once only for a longer list than ever before or for items
 * that go far. The arguments are not needed afterwards. */
qn_status qn_departures_find(qn_departures *d, qn_const_i32_1d destination) QN_MUST_CHECK;
qn_status qn_departures_group(qn_departures *d, qn_departure_list list) QN_MUST_CHECK;

#endif
