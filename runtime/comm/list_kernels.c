#include "list_kernels.h"

#include <quern/atomic.h>

QN_SIMD_KERNEL(qn_list_keys, k, n) {
    qn_at(k->keys, n) = (uint32_t)qn_at(k->items, n);
    qn_at(k->values, n) = k->tags.data ? qn_at(k->tags, n) : (int32_t)n;
}

QN_SIMD_KERNEL(qn_flag_leavers, k, i) {
    qn_at(k->leaves, i) = qn_at(k->destination, i) != k->rank;
}

QN_SIMD_KERNEL(qn_list_leavers, k, n) {
    const int32_t item = qn_at(k->leaving, n);
    qn_at(k->holes, n) = (uint32_t)item;
    qn_at(k->destination, n) = qn_at(k->all, item);
}

QN_KERNEL(qn_list_departures, k, n) {
    const uint32_t item = qn_at(k->holes, n);
    const int32_t rank = qn_at(k->destination, n);
    if (item >= k->items || (n > 0 && qn_at(k->holes, n - 1) == item) || rank < QN_NO_RANK ||
        rank >= k->ranks)
        qn_atomic_store(&qn_at(k->tally, k->ranks + 1), 1);
    if (n < qn_at(k->tally, k->ranks))
        qn_at(k->order, n) = (int32_t)qn_at(k->holes, qn_at(k->order, n));
}

QN_KERNEL_INLINE int64_t holes_before(qn_const_u32_1d holes, int64_t item) {
    int64_t low = 0, high = holes.extent[0];
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (qn_at(holes, middle) < item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

QN_KERNEL(qn_list_refills, k, n) {
    const int64_t item = k->kept + n, before = holes_before(k->holes, item);
    if (before < k->holes.extent[0] && qn_at(k->holes, before) == item) {
        qn_at(k->places, n) = (int32_t)item;
        return;
    }
    const int64_t earlier_movers = n - (before - holes_before(k->holes, k->kept));
    qn_at(k->places, n) = (int32_t)qn_at(k->holes, k->filled + earlier_movers);
}
