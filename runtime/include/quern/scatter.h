/* Repeatable scatter-add: sums[target[i]] += values[i], without atomics.
 *
 * A plan groups the items by target once, and then serves any number of additions. A target's sum
 * depends only on its own values, taken in order of index, so it has the same bits on every run,
 * back end and thread count.
 *
 * Views are in device or pinned memory, with fewer than 2^31 elements. The calls are queued like
 * kernels, and use the executor's workspace. */
#ifndef QUERN_SCATTER_H
#define QUERN_SCATTER_H

#include <quern/view.h>

QN_BEGIN_C

/* As qn_sort_by_cell leaves them. */
typedef struct {
    qn_i32_1d offsets, order;
} qn_scatter_plan;

/* Items whose target is outside [0, targets) are left out. The plan keeps no reference to `target`,
 * and the caller owns it. */
qn_status qn_scatter_plan_create(qn_exec *exec, qn_scatter_plan *plan, const char *label,
                                 qn_const_i32_1d target, int64_t targets) QN_MUST_CHECK;
void qn_scatter_plan_free(qn_exec *exec, qn_scatter_plan *plan);

/* `values` has an element for each item, and `sums` one for each target; they do not overlap.
 * qn_subview makes either from a contiguous view or from a column. */
qn_status qn_scatter_add_f64(qn_exec *exec, qn_scatter_plan plan, qn_const_f64_strided values,
                             qn_f64_strided sums) QN_MUST_CHECK;
qn_status qn_scatter_add_f32(qn_exec *exec, qn_scatter_plan plan, qn_const_f32_strided values,
                             qn_f32_strided sums) QN_MUST_CHECK;

QN_END_C

#endif
