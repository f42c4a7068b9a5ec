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

#endif
