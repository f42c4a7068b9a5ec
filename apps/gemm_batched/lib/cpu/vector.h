/* The widest vector of the build, in the precision that GEMM_BITS names. Every file in this folder
 * is compiled once for each precision. */
#ifndef GEMM_CPU_VECTOR_H
#define GEMM_CPU_VECTOR_H

#include <quern/portable.h>

#include <string.h>

#if defined(__AVX__)
#include <immintrin.h>
#endif

#if GEMM_BITS == 32
typedef float real;
#define TYPED(name) name##_f32
#define X86(name) name##_ps
#define FUSED __builtin_fmaf
#else
typedef double real;
#define TYPED(name) name##_f64
#define X86(name) name##_pd
#define FUSED __builtin_fma
#endif

#ifndef KNOB
#define KNOB(name, value) (value)
#endif

typedef real vector __attribute__((vector_size(QN_VECTOR_BYTES)));

enum { LANES = QN_VECTOR_BYTES / sizeof(real), CACHE_LINE = 64 };

#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTOR_REGISTERS 32
#else
#define VECTOR_REGISTERS 16
#endif

#define UNROLLED(index, count) QN_UNROLL(8) for (int index = 0; index < (count); index++)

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

/* Into L2 only: a prefetch into L1 holds one of its few line buffers for the whole trip to memory.
 * The address is an integer because it may lie past the array's end. */
QN_INLINE void prefetch(int64_t address) {
    __builtin_prefetch((const void *)address, 0, HINT); // NOLINT(performance-no-int-to-ptr)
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
