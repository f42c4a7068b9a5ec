/* The rest of pack.h, for AVX-512. */
#ifndef QUERN_DETAIL_PACK_AVX512_H
#define QUERN_DETAIL_PACK_AVX512_H

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    return mask;
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    return (qn_mask)bits;
}

/* Both refine a 14-bit guess, which is several times faster than the divider. */
QN_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    const qn_pack guess = _mm512_maskz_rcp14_pd(mask, a);
    const qn_pack error = _mm512_fnmadd_pd(a, guess, qn_pack_of(1));
    const qn_pack better = qn_pack_fma(guess, error, guess);
    return qn_pack_fma(better, error * error, better);
}

QN_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    const qn_pack guess = _mm512_rsqrt14_pd(a);
    const qn_pack error = _mm512_fnmadd_pd(a * guess, guess, qn_pack_of(1));
    const qn_pack series = qn_pack_fma(error, qn_pack_of(0.3125), qn_pack_of(0.375));
    return qn_pack_fma(guess * error, qn_pack_fma(error, series, qn_pack_of(0.5)), guess);
}

QN_INLINE qn_pack qn_pack_compress(unsigned bits, qn_pack a) {
    return _mm512_mask_compress_pd(a, (qn_mask)bits, a);
}

QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    return _mm512_maskz_expand_pd((qn_mask)bits, a);
}

QN_INLINE qn_pack qn_fold_lanes(qn_pack a, qn_pack b) {
    return _mm512_unpacklo_pd(a, b) + _mm512_unpackhi_pd(a, b);
}

QN_INLINE qn_pack qn_fold_pairs(qn_pack a, qn_pack b) {
    return _mm512_shuffle_f64x2(a, b, 0x88) + _mm512_shuffle_f64x2(a, b, 0xdd);
}

QN_INLINE qn_pack qn_pack_sums(const qn_pack *r) {
    return qn_fold_pairs(qn_fold_pairs(qn_fold_lanes(r[0], r[1]), qn_fold_lanes(r[2], r[3])),
                         qn_fold_pairs(qn_fold_lanes(r[4], r[5]), qn_fold_lanes(r[6], r[7])));
}

QN_INLINE qn_pack qn_load_halves(const double *low, const double *high) {
    const qn_pack lower = _mm512_castpd256_pd512(_mm256_loadu_pd(low));
    return _mm512_insertf64x4(lower, _mm256_loadu_pd(high), 1);
}

QN_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack column[4]) {
    QN_SPILL_INDEX(first, at * 4);
    const qn_pack a = qn_load_halves(table + first[0], table + first[2]);
    const qn_pack b = qn_load_halves(table + first[1], table + first[3]);
    const qn_pack c = qn_load_halves(table + first[4], table + first[6]);
    const qn_pack d = qn_load_halves(table + first[5], table + first[7]);
    column[0] = _mm512_shuffle_f64x2(_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d), 0x88);
    column[1] = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0x88);
    column[2] = _mm512_shuffle_f64x2(_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d), 0xdd);
    column[3] = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0xdd);
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return (qn_pack_u64)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(n));
}

#endif
