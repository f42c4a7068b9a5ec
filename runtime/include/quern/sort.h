/* Sorts. Their results are the same on every back end and thread count.
 *
 * Views are in device or pinned memory, with fewer than 2^31 items, and do not overlap. The sorts
 * are queued like kernels, and use the executor's workspace: O(items + cells) bytes. Crowded
 * cells cost a few more passes, never quadratic time. */
#ifndef QUERN_SORT_H
#define QUERN_SORT_H

#include <quern/elementary.h>
#include <quern/view.h>

QN_BEGIN_C

/* Groups items by cell, without moving them: cell c holds the items order[offsets[c]] to
 * order[offsets[c + 1] - 1], in increasing order.
 *
 * `offsets` has exactly one element more than there are cells, and `order` at least one for each
 * item. An item whose cell is negative or too large is left out, so the last offset counts the
 * items kept; the elements of `order` past it are meaningless. */
qn_status qn_sort_by_cell(qn_exec *exec, qn_const_i32_1d cell, qn_i32_1d offsets,
                          qn_i32_1d order) QN_MUST_CHECK;

/* The same with each cell's items in order of `id` (then of index), which unlike an index need not
 * depend on the rank count or on the order in which items arrived. */
qn_status qn_sort_by_cell_and_id(qn_exec *exec, qn_const_i32_1d cell, qn_const_i64_1d id,
                                 qn_i32_1d offsets, qn_i32_1d order) QN_MUST_CHECK;

/* Sorts `keys` in place by their lowest `key_bits` bits, and moves `values`, of the same extent,
 * with them. Equal keys keep their order. Time grows with `key_bits`. */
qn_status qn_sort_by_key_u32(qn_exec *exec, qn_u32_1d keys, qn_i32_1d values,
                             int key_bits) QN_MUST_CHECK;
qn_status qn_sort_by_key_u64(qn_exec *exec, qn_u64_1d keys, qn_i32_1d values,
                             int key_bits) QN_MUST_CHECK;

QN_END_C

/* 64-bit keys that sort as the numbers do, with -0.0 before 0.0. */
QN_INLINE uint64_t qn_key_of_i64(int64_t x) {
    return (uint64_t)x ^ (uint64_t)1 << 63;
}
QN_INLINE uint64_t qn_key_of_f64(double x) {
    const uint64_t bits = qn_bits_of_f64(x);
    return bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
}

#endif
