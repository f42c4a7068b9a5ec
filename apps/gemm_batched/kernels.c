#include "kernels.h"

#include <float.h>

QN_INLINE double entry_at(const gemm_matrices *of, int64_t offset) {
    return of->precision == QN_GEMM_SINGLE ? (double)((const float *)of->data)[offset]
                                           : ((const double *)of->data)[offset];
}

/* Moves a uniform number to 1/2 <= |x| < 1, so that no column of C weighs little in the check. */
QN_INLINE double weight(double uniform) {
    return (uniform + copysign(1.0, uniform)) / 2;
}

typedef struct {
    double value, size; /* the sum of the terms, and of their absolute values */
} sized_sum;

QN_INLINE sized_sum probe_row(const gemm_matrices *of, qn_gemm_precision precision, int64_t matrix,
                              int64_t i, qn_const_f64_1d probe, double scale) {
    const int64_t row = qn_gemm_offset(of->strides, matrix, i, 0);
    sized_sum sum = {0, 0};
    for (int64_t j = 0; j < probe.extent[0]; j++) {
        const double entry = qn_gemm_rounded(precision, entry_at(of, row + j * of->strides.column));
        const double term = entry * (scale * weight(qn_at(probe, j)));
        sum.value += term;
        sum.size += fabs(term);
    }
    return sum;
}

QN_SIMD_KERNEL(gemm_random, k, i) {
    const qn_random_block block = qn_random_block_at(k->key, (uint64_t)(k->first_id + i), 0);
    qn_at(k->values, i) = 2 * qn_uniform_of_u64(block.first) - 1;
}

QN_KERNEL_3D(gemm_convert, k, group, i, member) {
    const int64_t matrix = group * GEMM_ROW_GROUP + member;
    if (matrix >= k->count) return;
    const int64_t to = qn_gemm_offset(k->to.strides, matrix, i, 0);
    const int64_t from = qn_gemm_offset(k->from.strides, matrix, i, 0);
    for (int64_t j = 0; j < k->columns; j++) {
        const double entry = entry_at(&k->from, from + j * k->from.strides.column);
        if (k->to.precision == QN_GEMM_SINGLE)
            ((float *)k->to.data)[to + j * k->to.strides.column] = (float)entry;
        else
            ((double *)k->to.data)[to + j * k->to.strides.column] = entry;
    }
}

QN_KERNEL_3D(gemm_probe_b, k, group, l, member) {
    const int64_t place = group * GEMM_ROW_GROUP + member;
    if (place >= k->count) return;
    const sized_sum bx = probe_row(&k->b, k->b.precision, k->first + place, l, k->probe, k->scale);
    qn_at(k->bx, place, l) = bx.value;
    /* Terms below the smallest normal number are rounded as coarsely as that is. */
    qn_at(k->bx_size, place, l) = bx.size + DBL_MIN;
}

QN_REDUCE_KERNEL_3D(gemm_residual, k, group, i, member, largest, qn_max_f64) {
    const int64_t place = group * GEMM_ROW_GROUP + member, matrix = k->first + place;
    if (place >= k->count) return;
    const int64_t a_row = qn_gemm_offset(k->a.strides, matrix, i, 0);
    sized_sum abx = {0, 0}, old_cx = {0, 0};
    for (int64_t l = 0; l < k->bx.extent[1]; l++) {
        const double a = entry_at(&k->a, a_row + l * k->a.strides.column);
        abx.value += a * qn_at(k->bx, place, l);
        abx.size += fabs(a) * qn_at(k->bx_size, place, l);
    }
    if (k->beta != 0) old_cx = probe_row(&k->old_c, k->c.precision, matrix, i, k->probe, k->scale);
    const double cx = probe_row(&k->c, k->c.precision, matrix, i, k->probe, k->scale).value;
    const double error = fabs(cx - (k->alpha * abx.value + k->beta * old_cx.value));
    const double size = fabs(k->alpha) * abx.size + fabs(k->beta) * old_cx.size + k->least_size;
    /* A size that overflowed would excuse any error. */
    qn_max_f64_add(largest, isfinite(size) ? error / size : size);
}
