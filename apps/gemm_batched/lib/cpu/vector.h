/* The widest vector of the build, in the precision that GEMM_BITS names. Every file in this folder
 * is compiled once for each precision. */
#ifndef GEMM_CPU_VECTOR_H
#define GEMM_CPU_VECTOR_H

#include <quern/pack.h>

#include <string.h>

#if defined(__AVX__)
#include <immintrin.h>
#endif

#if GEMM_BITS == 32
typedef float real;
#define TYPED(name) name##_f32
#define X86(name) name##_ps
#define FUSED __builtin_fmaf
#define INTEGER int32_t
#else
typedef double real;
#define TYPED(name) name##_f64
#define X86(name) name##_pd
#define FUSED __builtin_fma
#define INTEGER int64_t
#endif

typedef real vector __attribute__((vector_size(QN_VECTOR_BYTES)));

enum { LANES = QN_VECTOR_BYTES / sizeof(real), CACHE_LINE = 64 };

#define UNROLLED(index, count) QN_UNROLL(16) for (int index = 0; index < (count); index++)

QN_INLINE vector load(const real *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

QN_INLINE void store(real *to, vector value) {
    memcpy(to, &value, sizeof value);
}

QN_INLINE vector splat(real value) {
    return value - (vector){0};
}

QN_INLINE vector multiply_add(vector a, vector b, vector c) {
#if defined(__AVX512F__)
    return X86(_mm512_fmadd)(a, b, c);
#elif defined(__FMA__)
    return X86(_mm256_fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* Rounds as one lane of multiply_add does. */
QN_INLINE real multiply_add_one(real a, real b, real c) {
#if defined(__FMA__)
    return FUSED(a, b, c);
#else
    return a * b + c;
#endif
}

/* Zen keeps many misses to L1 open at once. Elsewhere a prefetch into L1 would hold one of a few
 * line buffers for the whole trip to memory, so it stops at L2; and past MOST_RUNS streams, it is
 * faster to copy a stretch of each than to take a line of all in turn. */
#if defined(__znver2__) || defined(__znver3__) || defined(__znver4__) || defined(__znver5__)
#define PREFETCH_LOCALITY 3
#define MOST_RUNS INT64_MAX
#else
#define PREFETCH_LOCALITY 2
#define MOST_RUNS 192
#endif

/* The address is an integer because it may lie past the array's end. */
QN_INLINE void prefetch(int64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)address, 0, PREFETCH_LOCALITY);
}

/* The lanes of two vectors' lower halves in turn, and those of their upper halves. */
#if QN_VECTOR_BYTES * 8 / GEMM_BITS == 16
#define LOWER_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define UPPER_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif QN_VECTOR_BYTES * 8 / GEMM_BITS == 8
#define LOWER_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define UPPER_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif QN_VECTOR_BYTES * 8 / GEMM_BITS == 4
#define LOWER_HALVES 0, 4, 1, 5
#define UPPER_HALVES 2, 6, 3, 7
#else
#define LOWER_HALVES 0, 2
#define UPPER_HALVES 1, 3
#endif

typedef INTEGER lane_numbers __attribute__((vector_size(QN_VECTOR_BYTES)));

/* Each round moves one bit of an entry's row into its lane, and one of its lane into its row. */
QN_INLINE void transpose(vector row[LANES]) {
    UNROLLED(round, __builtin_ctz(LANES)) {
        vector before[LANES];
        UNROLLED(i, LANES) before[i] = row[i];
        UNROLLED(i, LANES / 2) {
            row[i + i] = QN_SHUFFLE(before[i], before[i + LANES / 2], lane_numbers, LOWER_HALVES);
            row[i + i + 1] =
                QN_SHUFFLE(before[i], before[i + LANES / 2], lane_numbers, UPPER_HALVES);
        }
    }
}

/* load_part and store_part touch only the lanes that first_lanes chose. */
#if defined(__AVX512F__)

typedef __mmask16 lane_mask;

QN_INLINE lane_mask first_lanes(int64_t count) {
    return (lane_mask)((1U << count) - 1);
}
QN_INLINE vector load_part(const real *from, lane_mask mask) {
    return X86(_mm512_maskz_loadu)(mask, from);
}
QN_INLINE void store_part(real *to, lane_mask mask, vector value) {
    X86(_mm512_mask_storeu)(to, mask, value);
}

#elif defined(__AVX__)

typedef __m256i lane_mask;

QN_INLINE lane_mask first_lanes(int64_t count) {
    vector lane = {0};
    for (int i = 0; i < LANES; i++) lane[i] = (real)i;
    return (lane_mask)(lane < splat((real)count));
}
QN_INLINE vector load_part(const real *from, lane_mask mask) {
    return X86(_mm256_maskload)(from, mask);
}
QN_INLINE void store_part(real *to, lane_mask mask, vector value) {
    X86(_mm256_maskstore)(to, mask, value);
}

#else

typedef int lane_mask;

QN_INLINE lane_mask first_lanes(int64_t count) {
    return (lane_mask)count;
}
QN_INLINE vector load_part(const real *from, lane_mask mask) {
    if (mask == LANES) return load(from);
    vector value = {from[0]};
    QN_UNROLL(2)
    for (int i = 1; i < LANES - 1; i++)
        if (i < mask) value[i] = from[i];
    return value;
}
QN_INLINE void store_part(real *to, lane_mask mask, vector value) {
    QN_UNROLL(4)
    for (int i = 0; i < LANES; i++)
        if (i < mask) to[i] = value[i];
}

#endif

#endif
