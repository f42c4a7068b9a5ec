#include "random_kernels.h"

QN_SIMD_KERNEL(draw, k, i) {
    qn_at(k->drawn, i) = draw_mixture(k->key, (uint64_t)i);
}
