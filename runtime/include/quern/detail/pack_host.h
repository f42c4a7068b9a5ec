/* pack.h on a CPU. The compiler's vectors serve any instruction set; intrinsics stand in where it
 * would not find the best instruction. */
#ifndef QUERN_DETAIL_PACK_HOST_H
#define QUERN_DETAIL_PACK_HOST_H

#if defined(__AVX__)
#include <immintrin.h>
#elif QN_SVE_BITS
#include <arm_sve.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { QN_PACK = QN_VECTOR_BYTES / 8, QN_PACK_F32 = QN_VECTOR_BYTES / 4 };

typedef double qn_pack __attribute__((vector_size(QN_VECTOR_BYTES)));
typedef float qn_pack_f32 __attribute__((vector_size(QN_VECTOR_BYTES)));
typedef uint64_t qn_pack_u64 __attribute__((vector_size(QN_VECTOR_BYTES)));
typedef int32_t qn_pack_i32 __attribute__((vector_size(QN_VECTOR_BYTES)));
typedef int32_t qn_pack_index __attribute__((vector_size(QN_VECTOR_BYTES / 2)));
typedef double qn_pack4 __attribute__((vector_size(32), aligned(8), may_alias));

/* A mask is a bit for each lane, or else a lane of all ones or all zeros. */
#if defined(__AVX512F__)
typedef __mmask8 qn_mask;
typedef __mmask16 qn_mask_f32;
#else
typedef qn_pack_u64 qn_mask;
typedef qn_pack_i32 qn_mask_f32;
#endif

#define qn_pack_lane(value, lane) (value)[lane]

/* Lanes of two vectors of any type, counted through both; `numbers` is a vector type of as many
 * integers of the lanes' size. */
#ifdef __clang__
#define QN_SHUFFLE(a, b, numbers, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define QN_SHUFFLE(a, b, numbers, ...) __builtin_shuffle(a, b, (numbers){__VA_ARGS__})
#endif

#define QN_PACK_BITS 64
#include <quern/detail/pack_real.h>
#define QN_PACK_BITS 32
#include <quern/detail/pack_real.h> // NOLINT(readability-duplicate-include)

QN_INLINE qn_pack_index qn_pack_index_of(int32_t n) {
    const qn_pack_index zero = {0};
    return zero + n;
}

QN_INLINE qn_pack_index qn_pack_index_load(const int32_t *from) {
    typedef qn_pack_index unaligned __attribute__((aligned(sizeof(int32_t))));
    return *(const unaligned *)from;
}

QN_INLINE qn_pack qn_pack_of_index(qn_pack_index at) {
#if defined(__AVX512F__)
    return _mm512_cvtepi32_pd((__m256i)at);
#elif defined(__AVX__)
    return _mm256_cvtepi32_pd((__m128i)at);
#else
    return __builtin_convertvector(at, qn_pack);
#endif
}

QN_INLINE qn_pack_index qn_pack_floor_index(qn_pack a, int32_t last) {
    const qn_pack within = qn_pack_max(qn_pack_min(a, qn_pack_of(last)), qn_pack_of(0));
    return __builtin_convertvector(within, qn_pack_index);
}

/* As qn_exp, but the series is summed by Estrin's scheme: a loop over packs has too few independent
 * ones in flight to hide Horner's long chain. */
QN_INLINE qn_pack qn_pack_exp(qn_pack a) {
    static const double term[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,        1.0 / 120,
                                  1.0 / 720,     1.0 / 5040,     1.0 / 40320,     1.0 / 362880,
                                  1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    const qn_pack rounder = qn_pack_of(0x1.8p52);
    const qn_pack rounded = qn_pack_fma(a, qn_pack_of(1.4426950408889634), rounder);
    const qn_pack k = rounded - rounder; /* times the first part of log 2, it needs no rounding */
    const qn_pack r = qn_pack_fma(k, qn_pack_of(-1.9082149292705877e-10),
                                  qn_pack_fma(k, qn_pack_of(-0x1.62e42feep-1), a));
    const qn_pack r2 = r * r, r4 = r2 * r2;
    qn_pack part[3];
    QN_UNROLL(3)
    for (int n = 0; n < 3; n++) {
        const double *c = term + 4 * n;
        part[n] = qn_pack_fma(qn_pack_fma(qn_pack_of(c[3]), r, qn_pack_of(c[2])), r2,
                              qn_pack_fma(qn_pack_of(c[1]), r, qn_pack_of(c[0])));
    }
    const qn_pack tail = qn_pack_fma(qn_pack_fma(part[2], r4, part[1]), r4, part[0]);
    return (qn_pack)((qn_pack_u64)qn_pack_fma(tail, r2, r + 1) + ((qn_pack_u64)rounded << 52));
}

/* Through memory, since moving each lane to an integer register would cost a shuffle. */
#define QN_SPILL_INDEX(array, at)                                                                  \
    int32_t array[QN_PACK];                                                                        \
    const qn_pack_index array##_lanes = (at);                                                      \
    memcpy(array, &array##_lanes, sizeof array);                                                   \
    __asm__("" : "+m"(array))

/* Lane by lane, since AMD's gather instructions are slower than that, and Intel's no faster. */
QN_INLINE qn_pack qn_pack_gather(const double *table, qn_pack_index at) {
#if QN_SVE_BITS
    return svld1_gather_s64index_f64(svptrue_b8(), table,
                                     svld1sw_s64(svptrue_b8(), (const int32_t *)&at));
#else
    QN_SPILL_INDEX(place, at);
    qn_pack found = {0};
    QN_EACH_LANE(lane) found[lane] = table[place[lane]];
    return found;
#endif
}

QN_INLINE qn_pack qn_pack_gather_row(const double *row, QN_UNUSED int64_t length,
                                     qn_pack_index at) {
#if defined(__AVX512F__)
    if (length == QN_MAX_PACK)
        return _mm512_permutexvar_pd(_mm512_cvtepi32_epi64((__m256i)at), qn_pack_load(row));
#elif QN_SVE_BITS == 512
    if (length == QN_MAX_PACK)
        return svtbl_f64(qn_pack_load(row), svld1sw_u64(svptrue_b8(), (const int32_t *)&at));
#endif
    return qn_pack_gather(row, at);
}

#if defined(__AVX512F__)
#include <quern/detail/pack_avx512.h>
#elif defined(__AVX2__)
#include <quern/detail/pack_avx2.h>
#elif QN_SVE_BITS
#include <quern/detail/pack_sve.h>
#elif defined(__aarch64__)
#include <quern/detail/pack_neon.h>
#else
#include <quern/detail/pack_generic.h>
#endif

#endif
