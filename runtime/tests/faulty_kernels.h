/* Kernels that would pass on a CPU and go wrong on a GPU. */
#ifndef FAULTY_KERNELS_H
#define FAULTY_KERNELS_H

#include <quern/quern.h>

typedef struct {
    qn_i32_1d x;
} faulty_args;
typedef faulty_args write_checked_args, write_raw_args, rely_on_order_args, skip_barrier_args,
    leave_early_args, take_scratch_args, write_past_scratch_args, read_fresh_scratch_args;

QN_DECLARE_KERNEL(write_checked);
QN_DECLARE_KERNEL(write_raw);
QN_DECLARE_KERNEL(rely_on_order);
QN_DECLARE_KERNEL(leave_early);
QN_DECLARE_KERNEL(take_scratch);
QN_DECLARE_KERNEL(write_past_scratch);
QN_DECLARE_REDUCE(skip_barrier, qn_sum_i64);
QN_DECLARE_REDUCE(read_fresh_scratch, qn_sum_i64);

#endif
