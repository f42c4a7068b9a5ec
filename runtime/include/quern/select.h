/* Ordered selection: the indices of the items that pass a test, in increasing order.
 *
 * *count receives the number that pass. If `list` is shorter than that, it holds the first of them:
 * grow it and call again. Its elements past the count are left alone.
 *
 * `count_space` says where `count` points. With QN_HOST the call waits; with QN_DEVICE or QN_PINNED
 * it is queued like a kernel, so several selections can share one fence.
 *
 * Views are in device or pinned memory, with fewer than 2^31 items. The selections use the
 * executor's workspace. */
#ifndef QUERN_SELECT_H
#define QUERN_SELECT_H

#include <quern/view.h>

QN_BEGIN_C

/* Items whose flag is not zero. For a test of your own, write the flags in a kernel. */
qn_status qn_select_flagged(qn_exec *exec, qn_const_u8_1d flags, qn_i32_1d list, int64_t *count,
                            qn_space count_space) QN_MUST_CHECK;

/* Items with lo <= x <= hi, which NaN never passes. qn_subview makes `x` from a contiguous view or
 * from a column; stride 1 is the fastest. */
qn_status qn_select_between(qn_exec *exec, qn_const_f64_strided x, double lo, double hi,
                            qn_i32_1d list, int64_t *count, qn_space count_space) QN_MUST_CHECK;

QN_END_C

#endif
