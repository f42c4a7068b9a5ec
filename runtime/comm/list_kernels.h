/* Kernels that make the lists of items which halos and migration move. */
#ifndef QUERN_COMM_LIST_KERNELS_H
#define QUERN_COMM_LIST_KERNELS_H

#include <quern/boxes.h>
#include <quern/kernel.h>

/* Copies `items` as keys to sort, with the entries of `tags`, or their own places, as values. */
typedef struct {
    qn_u32_1d keys;
    qn_i32_1d values;
    qn_const_i32_1d items, tags;
} qn_list_keys_args;
QN_DECLARE_KERNEL(qn_list_keys);

typedef struct {
    qn_u8_1d leaves;
    qn_const_i32_1d destination;
    int rank;
} qn_flag_leavers_args;
QN_DECLARE_KERNEL(qn_flag_leavers);

/* Copies the items that leave, and picks their destinations from those of `all` items. */
typedef struct {
    qn_u32_1d holes;
    qn_i32_1d destination;
    qn_const_i32_1d leaving, all;
} qn_list_leavers_args;
QN_DECLARE_KERNEL(qn_list_leavers);

/* Turns `order`, which holds places in the sorted `holes`, into items. `tally` holds where each
 * rank's share of it begins, where the last ends, and then a flag that a faulty list sets. */
typedef struct {
    qn_i32_1d order, tally;
    qn_const_u32_1d holes;
    qn_const_i32_1d destination;
    int64_t items;
    int ranks;
} qn_list_departures_args;
QN_DECLARE_KERNEL(qn_list_departures);

/* For each item from `kept` on: the hole that it moves to, or itself if it is one. The first
 * `filled` holes are taken. */
typedef struct {
    qn_i32_1d places;
    qn_const_u32_1d holes;
    int64_t kept, filled;
} qn_list_refills_args;
QN_DECLARE_KERNEL(qn_list_refills);

#endif
