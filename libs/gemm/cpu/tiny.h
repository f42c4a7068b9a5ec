/* Dense square matrices whose rows fit a vector of eight doubles. With AVX-512, straight-line code
 * can shuffle their rows into whole vectors, which is faster than storing parts. */
#ifndef GEMM_CPU_TINY_H
#define GEMM_CPU_TINY_H

#include "products.h"

/* Rows that never straddle a cache line come from L2 fast enough by themselves. */
QN_INLINE bool small_squares_prefetch(const products *all, int size) {
    return !IS_ZEN && (all->streams || (size & (size - 1)) != 0);
}

#if defined(__AVX512F__) && GEMM_BITS == 64
#define HAS_TINY 1
#else
#define HAS_TINY 0
#endif

enum { FEWEST_TINY_ROWS = 3, MOST_TINY_ROWS = 8 };

void qn_gemm_tiny(const products *all);

#endif
