/* The precision that GEMM_BITS names, and its packs. Every file in this folder is compiled once for
 * each precision. */
#ifndef GEMM_CPU_PRECISION_H
#define GEMM_CPU_PRECISION_H

#include <quern/pack.h>

#if GEMM_BITS == 32
typedef float real;
typedef qn_pack_f32 real_pack;
typedef qn_mask_f32 real_mask;
#define TYPED(name) name##_f32
#define PACK(operation) qn_pack_f32_##operation
#define SCALAR_FMA fmaf
#else
typedef double real;
typedef qn_pack real_pack;
typedef qn_mask real_mask;
#define TYPED(name) name##_f64
#define PACK(operation) qn_pack_##operation
#define SCALAR_FMA fma
#endif

enum { LANES = sizeof(real_pack) / sizeof(real), CACHE_LINE = 64 };

/* The count is a constant once all is inlined. Given a number, Clang would unroll before that. */
#ifdef __clang__
#define UNROLL_FULLY _Pragma("clang loop unroll(full)")
#else
#define UNROLL_FULLY QN_UNROLL(16)
#endif
#define UNROLLED(index, count) UNROLL_FULLY for (int index = 0; index < (count); index++)

/* Rounds as one lane of a pack's fma does. */
QN_INLINE real multiply_add_one(real a, real b, real c) {
    return QN_PACK_FUSES ? SCALAR_FMA(a, b, c) : a * b + c;
}

/* Zen keeps many misses to L1 open at once, and its own prefetcher is best left alone with what is
 * read in order. Elsewhere, `prefetch` stops at L2, since it would hold one of L1's few buffers;
 * and past MOST_RUNS streams, it is faster to copy a stretch of each than to take a line of all in
 * turn. */
#if defined(__znver2__) || defined(__znver3__) || defined(__znver4__) || defined(__znver5__)
#define IS_ZEN 1
#define MOST_RUNS INT64_MAX
#else
#define IS_ZEN 0
#define MOST_RUNS 192
#endif

/* Keeps the compiler from loading a value again for each use. */
QN_INLINE real_pack in_register(real_pack value) {
#if defined(__AVX__)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Into L1. The address is an integer because it may lie past the array's end. */
QN_INLINE void prefetch_near(int64_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
}

/* From memory, and perhaps long before its use. */
QN_INLINE void prefetch(int64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)address, 0, IS_ZEN ? 3 : 2);
}

#endif
