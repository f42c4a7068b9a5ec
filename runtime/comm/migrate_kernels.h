/* Kernels that list the items of a migration, and close the holes that they leave. */
#ifndef QUERN_COMM_MIGRATE_KERNELS_H
#define QUERN_COMM_MIGRATE_KERNELS_H

#include <quern/comm.h>
#include <quern/kernel.h>
#include <quern/view.h>

/* Over all items: lists as many of those that leave as there is room for, and counts them all. */
typedef struct {
    qn_i32_1d leaving, destination;
    qn_const_i32_1d all;
    int rank;
} qn_list_leavers_args;
QN_DECLARE_SCAN(qn_list_leavers, qn_sum_i32);

/* Items that leave, and where to. */
typedef struct {
    qn_const_i32_1d leaving, destination;
    const int32_t *listed; /* the length, in device memory; or NULL if it is that of `leaving` */
    int64_t items;         /* that the rank holds */
    bool ordered;          /* whether the result must not depend on the order of the list */
} qn_departure_list;

/* Elements of a tally. The count for each peer follows. */
enum { QN_TALLY_LISTED, QN_TALLY_DROPPED, QN_TALLY_UNKNOWN, QN_TALLY_UNSORTED, QN_TALLY_PEERS };

/* How many places for arrivals are listed before their number is known: enough for most balanced
 * flows. */
QN_INLINE int64_t qn_places_ahead(int64_t leaving) {
    return leaving + leaving / 8 + 256;
}

/* A league with a team for each of the `peers`, which are in increasing order, and one more. If the
 * outputs have no room for the list, only its length is tallied.
 * - `order` gets the items that go to the peers, by peer and then as listed. It is of no use if
 *   others go elsewhere.
 * - `places` gets the list's items, and then those past the end, up to qn_places_ahead.
 * - For a list that is not ordered, entries(t) becomes the entry that names the t-th item from the
 *   end, if there is one and t is under the list's length. */
typedef struct {
    qn_departure_list list;
    qn_const_i32_1d peers;
    qn_i32_1d order, places, entries;
    int64_t room;
    qn_i32_1d tally;
} qn_group_leavers_args;
QN_DECLARE_KERNEL(qn_group_leavers);

/* Over a list: keys that sort it by rank, then those dropped, then those for no rank that exists.
 */
typedef struct {
    qn_u32_1d keys;
    qn_i32_1d order;
    qn_const_i32_1d leaving, destination;
    int ranks;
} qn_key_leavers_args;
QN_DECLARE_KERNEL(qn_key_leavers);

/* Over arrivals: the first `filled` are parked from item `parked` on, and the rest follow `end`. */
typedef struct {
    qn_i32_1d places;
    int64_t filled, parked, end;
} qn_place_arrivals_args;
QN_DECLARE_KERNEL(qn_place_arrivals);

/* Which item from `first` on goes to which hole. */
typedef enum {
    QN_FILL_IN_ORDER,  /* those that stay take the open holes in order; the holes are sorted */
    QN_FILL_ANY_ORDER, /* the same in any order, by the `entries` of qn_group_leavers */
    QN_FILL_PARKED     /* the n-th takes the n-th hole */
} qn_hole_filling;

enum { QN_COLUMNS_AT_ONCE = 16 };

typedef struct {
    char *data;
    int64_t item_stride, component_stride; /* in bytes */
    int64_t components, element_bytes;
    int64_t word_bytes; /* 8, 4 or 1: what all of these are multiples of */
} qn_moving_column;

/* Over columns, and the items from `first` on. Arrivals have taken the first `filled` holes. */
typedef struct {
    qn_moving_column columns[QN_COLUMNS_AT_ONCE];
    qn_hole_filling filling;
    qn_const_i32_1d holes, entries;
    int64_t first, filled, items;
} qn_fill_holes_args;
QN_DECLARE_KERNEL(qn_fill_holes);

#endif
