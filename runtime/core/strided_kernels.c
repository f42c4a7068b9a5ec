#include "strided_kernels.h"

QN_INLINE int64_t offset_of(const int64_t *stride, int64_t a, int64_t b, int64_t c, int64_t d) {
    return a * stride[0] + b * stride[1] + c * stride[2] + d * stride[3];
}

#define DEFINE_MOVE(name, word)                                                                    \
    QN_KERNEL_4D(name, k, a, b, c, d) {                                                            \
        ((word *)k->to)[offset_of(k->to_stride, a, b, c, d)] =                                     \
            k->from ? ((const word *)k->from)[offset_of(k->from_stride, a, b, c, d)]               \
                    : (word)k->value;                                                              \
    }

DEFINE_MOVE(qn_move_u8, uint8_t)
DEFINE_MOVE(qn_move_u32, uint32_t)
DEFINE_MOVE(qn_move_u64, uint64_t)
