#include "range_kernels.h"

QN_KERNEL(visit, k, i) {
    qn_at(k->out, i) += i + 1;
}

QN_SIMD_KERNEL(visit_simd, k, i) {
    qn_at(k->out, i) += i + 1;
}

QN_SIMD_KERNEL_2D(visit_2d, k, c, d) {
    qn_at(k->out, 1, 1, c, d) += 1;
}

QN_KERNEL_3D(visit_3d, k, b, c, d) {
    qn_at(k->out, 1, b, c, d) += 10;
}

QN_KERNEL_4D(visit_4d, k, a, b, c, d) {
    qn_at(k->out, a, b, c, d) += 100;
}

QN_REDUCE_KERNEL(add_up, k, i, sum, qn_sum_f64) {
    *sum += qn_fetch(k->x, i);
}

QN_SIMD_REDUCE_KERNEL(add_up_simd, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->x, i);
}

QN_SIMD_REDUCE_KERNEL(largest, k, i, best, qn_max_f64) {
    qn_max_f64_add(best, qn_at(k->x, i));
}

QN_REDUCE_KERNEL(smallest_at, k, i, best, qn_minloc_f64) {
    qn_minloc_f64_add(best, qn_at(k->x, i), i);
}

QN_SIMD_REDUCE_KERNEL_3D(tally_box, k, a, b, c, value, tally) {
    value->count += 1;
    value->weighted += (a * k->weight + b) * k->weight + c;
    value->parity ^= (uint8_t)(a + b * c);
}

QN_SIMD_REDUCE_KERNEL(add_indices, k, i, sum, qn_sum_i64) {
    *sum += i * k->weight;
}

QN_SCAN_KERNEL(scan_in_place, k, i, sum, last, qn_sum_i64) {
    const int64_t own = qn_at(k->x, i);
    if (last) qn_at(k->x, i) = *sum;
    *sum += own;
}

QN_SCAN_KERNEL(scan_bytes, k, i, sum, last, byte_sum) {
    if (last) qn_at(k->out, i) = *sum;
    *sum += 3;
}

QN_KERNEL(contend, k, i) {
    const int32_t signed_index = (int32_t)i - 100;
    qn_atomic_add(&qn_at(k->narrow, 0), 1);
    qn_atomic_min(&qn_at(k->narrow, 1), signed_index);
    qn_atomic_max(&qn_at(k->narrow, 2), signed_index);
    if (qn_atomic_compare_exchange(&qn_at(k->narrow, 3), 0, 7) == 0)
        qn_atomic_add(&qn_at(k->narrow, 4), 1);
    qn_atomic_or(&qn_at(k->wide, 0), (uint64_t)1 << (i % 64));
    qn_atomic_xor(&qn_at(k->wide, 1), (uint64_t)i << 32);
    qn_atomic_add(&qn_at(k->wide, 2), qn_atomic_exchange(&qn_at(k->wide, 3), (uint64_t)i));
    qn_atomic_add(&qn_at(k->real, 0), 0.5);
    qn_atomic_min(&qn_at(k->real, 1), -(double)i);
    qn_atomic_add(&qn_at(k->single, 0), 0.25F);
    qn_atomic_max(&qn_at(k->single, 1), (float)i);
}
