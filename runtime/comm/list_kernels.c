#include "list_kernels.h"

QN_SIMD_KERNEL(qn_list_keys, k, n) {
    qn_at(k->keys, n) = (uint32_t)qn_at(k->items, n);
    qn_at(k->values, n) = k->tags.data ? qn_at(k->tags, n) : (int32_t)n;
}
