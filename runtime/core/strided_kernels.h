/* Copies and fills of words at any strides. */
#ifndef QUERN_CORE_STRIDED_KERNELS_H
#define QUERN_CORE_STRIDED_KERNELS_H

#include <quern/kernel.h>

typedef struct {
    void *to;
    const void *from; /* NULL: store `value` */
    uint64_t value;
    int64_t to_stride[4], from_stride[4]; /* in words */
} qn_strided_args;

typedef qn_strided_args qn_move_u8_args, qn_move_u32_args, qn_move_u64_args;
QN_DECLARE_KERNEL(qn_move_u8);
QN_DECLARE_KERNEL(qn_move_u32);
QN_DECLARE_KERNEL(qn_move_u64);

#endif
