/* The rest of pack.h, for AVX2. What AVX-512 does with a mask register comes from tables with a row
 * for each of the 16 masks. */
#ifndef QUERN_DETAIL_PACK_AVX2_H
#define QUERN_DETAIL_PACK_AVX2_H

#define QN_FOUR_MASKS(row, m) row(m), row((m) + 1), row((m) + 2), row((m) + 3)
#define QN_EACH_MASK(row)                                                                          \
    { QN_FOUR_MASKS(row, 0), QN_FOUR_MASKS(row, 4), QN_FOUR_MASKS(row, 8), QN_FOUR_MASKS(row, 12) }

/* Bits of `m` up to a lane, the lane of its n-th bit, and the indices of a lane's two halves. */
#define QN_BITS_UP_TO(m, lane) __builtin_popcount((m) & ((2U << (lane)) - 1))
#define QN_NTH_BIT(m, n)                                                                           \
    ((QN_BITS_UP_TO(m, 0) <= (n)) + (QN_BITS_UP_TO(m, 1) <= (n)) + (QN_BITS_UP_TO(m, 2) <= (n)))
#define QN_HALVES(lane) (2LL * (lane) + ((2LL * (lane) + 1) << 32))

#define QN_MASK_ROW(m)                                                                             \
    { -((m)&1), -((m) >> 1 & 1), -((m) >> 2 & 1), -((m) >> 3 & 1) }
#define QN_COMPRESS_ROW(m)                                                                         \
    {                                                                                              \
        QN_HALVES(QN_NTH_BIT(m, 0)), QN_HALVES(QN_NTH_BIT(m, 1)), QN_HALVES(QN_NTH_BIT(m, 2)),     \
            QN_HALVES(3)                                                                           \
    }
#define QN_EXPAND_ROW(m)                                                                           \
    {                                                                                              \
        QN_HALVES(0), QN_HALVES(QN_BITS_UP_TO(m, 0)), QN_HALVES(QN_BITS_UP_TO(m, 1)),              \
            QN_HALVES(QN_BITS_UP_TO(m, 2))                                                         \
    }

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    return (unsigned)_mm256_movemask_pd((qn_pack)mask);
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    static const __m256i masks[] = QN_EACH_MASK(QN_MASK_ROW);
    return (qn_mask)masks[bits];
}

QN_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    return qn_pack_keep(mask, 1 / a);
}

QN_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    return 1 / qn_pack_sqrt(a);
}

QN_INLINE qn_pack qn_pack_compress(unsigned bits, qn_pack a) {
    static const __m256i from[] = QN_EACH_MASK(QN_COMPRESS_ROW);
    return (qn_pack)_mm256_permutevar8x32_ps((__m256)a, from[bits]);
}

QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    static const __m256i from[] = QN_EACH_MASK(QN_EXPAND_ROW);
    return qn_pack_keep(qn_mask_of_bits(bits),
                        (qn_pack)_mm256_permutevar8x32_ps((__m256)a, from[bits]));
}

QN_INLINE qn_pack qn_pack_sums(const qn_pack *r) {
    const qn_pack a = _mm256_hadd_pd(r[0], r[1]), b = _mm256_hadd_pd(r[2], r[3]);
    return _mm256_permute2f128_pd(a, b, 0x20) + _mm256_permute2f128_pd(a, b, 0x31);
}

QN_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack column[4]) {
    QN_SPILL_INDEX(first, at * 4);
    for (int n = 0; n < 4; n += 2) {
        const qn_pack a = _mm256_loadu2_m128d(table + first[2] + n, table + first[0] + n);
        const qn_pack b = _mm256_loadu2_m128d(table + first[3] + n, table + first[1] + n);
        column[n] = _mm256_unpacklo_pd(a, b);
        column[n + 1] = _mm256_unpackhi_pd(a, b);
    }
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return (qn_pack_u64)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(n));
}

#endif
