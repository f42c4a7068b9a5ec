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

#define UNROLLED(index, count) QN_UNROLL(16) for (int index = 0; index < (count); index++)

/* Rounds as one lane of a pack's fma does. */
QN_INLINE real multiply_add_one(real a, real b, real c) {
    return QN_PACK_FUSES ? SCALAR_FMA(a, b, c) : a * b + c;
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

#endif
