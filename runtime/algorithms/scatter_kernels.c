#include "scatter_kernels.h"

QN_KERNEL_INLINE double add_slots(const qn_scatter_args *k, double sum, int64_t begin,
                                  int64_t end) {
    for (int64_t slot = begin; slot < end; slot++) {
        const int32_t item = qn_fetch(k->order, slot);
        sum += k->single ? (double)qn_fetch(k->single_values, item) : qn_fetch(k->values, item);
    }
    return sum;
}

/* The last target that starts at or before `slot`. */
QN_KERNEL_INLINE int64_t target_of_slot(const qn_scatter_args *k, int64_t slot) {
    int64_t low = 0, high = k->offsets.extent[0] - 1;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        if (qn_at(k->offsets, middle) <= slot)
            low = middle;
        else
            high = middle;
    }
    return low;
}

QN_KERNEL(qn_scatter_pieces, k, piece) {
    const int64_t slot = piece * QN_PIECE, target = target_of_slot(k, slot);
    const int64_t begin = slot - (slot - qn_at(k->offsets, target)) % QN_PIECE;
    if (begin + QN_PIECE <= qn_at(k->offsets, target + 1))
        qn_at(k->pieces, piece) = add_slots(k, 0, begin, begin + QN_PIECE);
}

QN_KERNEL(qn_scatter_targets, k, target) {
    int64_t slot = qn_at(k->offsets, target);
    const int64_t end = qn_at(k->offsets, target + 1);
    if (slot == end) return;
    double sum = k->single ? (double)qn_at(k->single_sums, target) : qn_at(k->sums, target);
    for (; slot + QN_PIECE <= end; slot += QN_PIECE)
        sum += qn_at(k->pieces, qn_ceil_div(slot, QN_PIECE));
    sum = add_slots(k, sum, slot, end);
    if (k->single)
        qn_at(k->single_sums, target) = (float)sum;
    else
        qn_at(k->sums, target) = sum;
}
