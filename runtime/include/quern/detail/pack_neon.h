/* The rest of pack.h, for NEON, where a pack has two doubles. */
#ifndef QUERN_DETAIL_PACK_NEON_H
#define QUERN_DETAIL_PACK_NEON_H

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    const qn_mask weights = {1, 2};
    return (unsigned)vaddvq_u64(mask & weights);
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    const qn_mask weights = {1, 2};
    return vtstq_u64(vdupq_n_u64(bits), weights);
}

QN_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    return qn_pack_keep(mask, 1 / a);
}

QN_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    return 1 / qn_pack_sqrt(a);
}

/* A lane moves only if the first is left out. */
QN_INLINE qn_mask qn_has_first_lane(unsigned bits) {
    return vtstq_u64(vdupq_n_u64(bits), vdupq_n_u64(1));
}

QN_INLINE qn_pack qn_pack_compress(unsigned bits, qn_pack a) {
    return vbslq_f64(qn_has_first_lane(bits), a, vdupq_laneq_f64(a, 1));
}

QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    return qn_pack_keep(qn_mask_of_bits(bits),
                        vbslq_f64(qn_has_first_lane(bits), a, vdupq_laneq_f64(a, 0)));
}

QN_INLINE qn_pack qn_pack_sums(const qn_pack *rows) {
    return vpaddq_f64(rows[0], rows[1]);
}

QN_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack column[4]) {
    const double *first = table + 4 * (int64_t)at[0], *second = table + 4 * (int64_t)at[1];
    for (int n = 0; n < 4; n += 2) {
        const qn_pack a = vld1q_f64(first + n), b = vld1q_f64(second + n);
        column[n] = vzip1q_f64(a, b);
        column[n + 1] = vzip2q_f64(a, b);
    }
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return vmull_n_u32(vmovn_u64(a), n);
}

#endif
