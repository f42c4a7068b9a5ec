/* Vectors of doubles at the build's width. Arithmetic is the compiler's; this file adds what it
 * lacks, for AVX-512, for AVX2, and lane by lane for anything else. A mask has a bit for each lane.
 */
#ifndef MD_SIMD_H
#define MD_SIMD_H

#include <math.h>
#include <string.h>

#include <quern/portable.h>

#if defined(__AVX512F__)
#define SIMD_WIDTH 8
#elif defined(__AVX2__)
#define SIMD_WIDTH 4
#else
#define SIMD_WIDTH 2
#endif

#if SIMD_WIDTH > 2
#include <immintrin.h>
#endif

typedef double simd __attribute__((vector_size(SIMD_WIDTH * sizeof(double))));
typedef int32_t simd_int __attribute__((vector_size(SIMD_WIDTH * sizeof(int32_t))));

/* In memory: a store through these cannot change anything but doubles, or integers. */
typedef simd simd_unaligned __attribute__((aligned(sizeof(double))));
typedef simd_int simd_int_unaligned __attribute__((aligned(sizeof(int32_t))));

#define SIMD_LANES(lane) QN_UNROLL(8) for (int lane = 0; (lane) < SIMD_WIDTH; (lane)++)

QN_INLINE simd simd_all(double value) {
    return value - (simd){0};
}

QN_INLINE simd simd_load(const double *from) {
    return *(const simd_unaligned *)from;
}

QN_INLINE void simd_store(double *to, simd value) {
    *(simd_unaligned *)to = value;
}

QN_INLINE simd simd_load_ints(const int32_t *from) {
    return __builtin_convertvector(*(const simd_int_unaligned *)from, simd);
}

QN_INLINE double simd_sum(simd value) {
    double sum = 0;
    SIMD_LANES(lane) sum += value[lane];
    return sum;
}

/* The rest, for each instruction set:
 *
 * simd_less(mask, a, b)       the lanes of `mask` where a < b; simd_at_most likewise for a <= b
 * simd_keep(mask, a)          a, and zero outside the mask
 * simd_min(a, b)              b where a is NaN
 * simd_reciprocal_below(mask, a, limit)    1 / a in the lanes of `mask` where a < limit, else zero
 * simd_reciprocal_root(a)     1 / sqrt(a); both are good to the last bit or two
 * simd_pack(mask, a)          the lanes of `mask`, moved down to the first ones
 * simd_unpack(mask, a)        the inverse, with zero outside the mask
 * simd_sums(rows)             in each lane, the sum of that row
 * simd_columns(table, at, c)  in each lane of c[n], table[at[lane] + n] for n from 0 to 3 */

#if SIMD_WIDTH == 8

QN_INLINE unsigned simd_less(unsigned mask, simd a, simd b) {
    return _mm512_mask_cmp_pd_mask((__mmask8)mask, a, b, _CMP_LT_OQ);
}
QN_INLINE unsigned simd_at_most(simd a, simd b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}
QN_INLINE simd simd_keep(unsigned mask, simd a) {
    return _mm512_maskz_mov_pd((__mmask8)mask, a);
}
QN_INLINE simd simd_min(simd a, simd b) {
    return _mm512_min_pd(a, b);
}
QN_INLINE simd simd_reciprocal_below(unsigned mask, simd a, simd limit) {
    const __mmask8 below = _mm512_mask_cmp_pd_mask((__mmask8)mask, a, limit, _CMP_LT_OQ);
    const simd guess = _mm512_maskz_rcp14_pd(below, a);
    const simd error = _mm512_fnmadd_pd(a, guess, simd_all(1));
    const simd better = _mm512_fmadd_pd(guess, error, guess);
    return _mm512_fmadd_pd(better, error * error, better);
}
QN_INLINE simd simd_reciprocal_root(simd a) {
    const simd guess = _mm512_rsqrt14_pd(a);
    const simd error = _mm512_fnmadd_pd(a * guess, guess, simd_all(1));
    return guess + guess * error * (0.5 + error * (0.375 + error * 0.3125));
}
QN_INLINE simd simd_pack(unsigned mask, simd a) {
    return _mm512_mask_compress_pd(a, (__mmask8)mask, a);
}
QN_INLINE simd simd_unpack(unsigned mask, simd a) {
    return _mm512_maskz_expand_pd((__mmask8)mask, a);
}
QN_INLINE simd simd_fold_lanes(simd a, simd b) {
    return _mm512_unpacklo_pd(a, b) + _mm512_unpackhi_pd(a, b);
}
QN_INLINE simd simd_fold_pairs(simd a, simd b) {
    return _mm512_shuffle_f64x2(a, b, 0x88) + _mm512_shuffle_f64x2(a, b, 0xdd);
}
QN_INLINE simd simd_sums(const simd r[SIMD_WIDTH]) {
    return simd_fold_pairs(
        simd_fold_pairs(simd_fold_lanes(r[0], r[1]), simd_fold_lanes(r[2], r[3])),
        simd_fold_pairs(simd_fold_lanes(r[4], r[5]), simd_fold_lanes(r[6], r[7])));
}
QN_INLINE simd simd_two_rows(const double *low, const double *high) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)), _mm256_loadu_pd(high),
                              1);
}
QN_INLINE void simd_columns(const double *table, const int32_t *at, simd column[4]) {
    const simd a = simd_two_rows(table + at[0], table + at[2]);
    const simd b = simd_two_rows(table + at[1], table + at[3]);
    const simd c = simd_two_rows(table + at[4], table + at[6]);
    const simd d = simd_two_rows(table + at[5], table + at[7]);
    column[0] = _mm512_shuffle_f64x2(_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d), 0x88);
    column[1] = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0x88);
    column[2] = _mm512_shuffle_f64x2(_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d), 0xdd);
    column[3] = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0xdd);
}

#elif SIMD_WIDTH == 4

#define SIMD_FOUR_MASKS(row, m) row(m), row((m) + 1), row((m) + 2), row((m) + 3)
#define SIMD_EACH_MASK(row)                                                                        \
    {                                                                                              \
        SIMD_FOUR_MASKS(row, 0), SIMD_FOUR_MASKS(row, 4), SIMD_FOUR_MASKS(row, 8),                 \
            SIMD_FOUR_MASKS(row, 12)                                                               \
    }
#define SIMD_BIT(m, lane) ((m) >> (lane)&1)

/* Bits of `m` up to a lane, the lane of its n-th bit, and the indices of a lane's two halves. */
#define SIMD_UP_TO(m, lane) __builtin_popcount((m) & ((2U << (lane)) - 1))
#define SIMD_NTH(m, n)                                                                             \
    ((SIMD_UP_TO(m, 0) <= (n)) + (SIMD_UP_TO(m, 1) <= (n)) + (SIMD_UP_TO(m, 2) <= (n)))
#define SIMD_HALVES(lane) (2LL * (lane) + ((2LL * (lane) + 1) << 32))

#define SIMD_KEEP_ROW(m)                                                                           \
    { -SIMD_BIT(m, 0), -SIMD_BIT(m, 1), -SIMD_BIT(m, 2), -SIMD_BIT(m, 3) }
#define SIMD_PACK_ROW(m)                                                                           \
    {                                                                                              \
        SIMD_HALVES(SIMD_NTH(m, 0)), SIMD_HALVES(SIMD_NTH(m, 1)), SIMD_HALVES(SIMD_NTH(m, 2)),     \
            SIMD_HALVES(3)                                                                         \
    }
#define SIMD_UNPACK_ROW(m)                                                                         \
    {                                                                                              \
        SIMD_HALVES(0), SIMD_HALVES(SIMD_UP_TO(m, 0)), SIMD_HALVES(SIMD_UP_TO(m, 1)),              \
            SIMD_HALVES(SIMD_UP_TO(m, 2))                                                          \
    }

QN_INLINE unsigned simd_less(unsigned mask, simd a, simd b) {
    return mask & (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ));
}
QN_INLINE unsigned simd_at_most(simd a, simd b) {
    return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ));
}
QN_INLINE simd simd_keep(unsigned mask, simd a) {
    static const __m256i lanes[] = SIMD_EACH_MASK(SIMD_KEEP_ROW);
    return _mm256_and_pd(a, _mm256_castsi256_pd(lanes[mask]));
}
QN_INLINE simd simd_min(simd a, simd b) {
    return _mm256_min_pd(a, b);
}
QN_INLINE simd simd_reciprocal_below(unsigned mask, simd a, simd limit) {
    return _mm256_and_pd(1 / a, simd_keep(mask, _mm256_cmp_pd(a, limit, _CMP_LT_OQ)));
}
QN_INLINE simd simd_reciprocal_root(simd a) {
    return 1 / _mm256_sqrt_pd(a);
}
QN_INLINE simd simd_pack(unsigned mask, simd a) {
    static const __m256i from[] = SIMD_EACH_MASK(SIMD_PACK_ROW);
    return _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(a), from[mask]));
}
QN_INLINE simd simd_unpack(unsigned mask, simd a) {
    static const __m256i from[] = SIMD_EACH_MASK(SIMD_UNPACK_ROW);
    return simd_keep(mask,
                     _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(a), from[mask])));
}
QN_INLINE simd simd_sums(const simd r[SIMD_WIDTH]) {
    const simd a = _mm256_hadd_pd(r[0], r[1]), b = _mm256_hadd_pd(r[2], r[3]);
    return _mm256_permute2f128_pd(a, b, 0x20) + _mm256_permute2f128_pd(a, b, 0x31);
}
QN_INLINE void simd_columns(const double *table, const int32_t *at, simd column[4]) {
    for (int n = 0; n < 4; n += 2) {
        const simd a = _mm256_loadu2_m128d(table + at[2] + n, table + at[0] + n);
        const simd b = _mm256_loadu2_m128d(table + at[3] + n, table + at[1] + n);
        column[n] = _mm256_unpacklo_pd(a, b);
        column[n + 1] = _mm256_unpackhi_pd(a, b);
    }
}

#else

typedef int64_t simd_bits __attribute__((vector_size(sizeof(simd))));

QN_INLINE unsigned simd_less(unsigned mask, simd a, simd b) {
    return mask & ((unsigned)(a[0] < b[0]) | (unsigned)(a[1] < b[1]) << 1);
}
QN_INLINE unsigned simd_at_most(simd a, simd b) {
    return (unsigned)(a[0] <= b[0]) | (unsigned)(a[1] <= b[1]) << 1;
}
QN_INLINE simd simd_keep(unsigned mask, simd a) {
    static const simd_bits lanes[] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
    return (simd)((simd_bits)a & lanes[mask]);
}
QN_INLINE simd simd_min(simd a, simd b) {
    return (simd){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
}
QN_INLINE simd simd_reciprocal_below(unsigned mask, simd a, simd limit) {
    return simd_keep(mask, (simd)((simd_bits)(1 / a) & (simd_bits)(a < limit)));
}
QN_INLINE simd simd_reciprocal_root(simd a) {
    return 1 / (simd){sqrt(a[0]), sqrt(a[1])};
}
QN_INLINE simd simd_pack(unsigned mask, simd a) {
    return simd_keep(mask | 2, a) + simd_keep(~mask & 1, simd_all(a[1]));
}
QN_INLINE simd simd_unpack(unsigned mask, simd a) {
    return simd_keep(mask, (simd){a[0], a[mask & 1]});
}
QN_INLINE simd simd_sums(const simd r[SIMD_WIDTH]) {
    return (simd){r[0][0], r[1][0]} + (simd){r[0][1], r[1][1]};
}
QN_INLINE void simd_columns(const double *table, const int32_t *at, simd column[4]) {
    for (int n = 0; n < 4; n++) column[n] = (simd){table[at[0] + n], table[at[1] + n]};
}

#endif

/* row[at[lane]] in each lane, from a row of `length` entries, which is 8 or more. */
QN_INLINE simd simd_look_up(const double *row, QN_UNUSED int64_t length, const int32_t *at) {
#if SIMD_WIDTH == 8
    if (length == 8)
        return _mm512_permutexvar_pd(_mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)at)),
                                     simd_load(row));
#endif
    simd found = {0};
    SIMD_LANES(lane) found[lane] = row[at[lane]];
    return found;
}

#endif
