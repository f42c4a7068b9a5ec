/* Copies between the caller's arrays and a thread's buffer, for operands that the register tiles
 * cannot use where they lie. */
#ifndef GEMM_CPU_STAGE_H
#define GEMM_CPU_STAGE_H

#include "precision.h"

#include <quern/gemm.h>

/* rows x columns entries of `count` matrices. `corner` is their top left entry in matrix 0. */
typedef struct {
    real *corner;
    qn_gemm_strides strides;
    int64_t first, count, rows, columns;
} region;

/* The strides of a region's copy, which is row-major: plain, or in packs of LANES matrices. */
QN_INLINE qn_gemm_strides staged_strides(bool packed, int64_t rows, int64_t columns) {
    /* An odd number of vectors between rows, or packs, spreads them over the cache's sets. */
    if (packed)
        return (qn_gemm_strides){(rows * columns | 1) * LANES, columns * LANES, LANES, LANES};
    const int64_t row = (qn_ceil_div(columns, LANES) | 1) * LANES;
    return (qn_gemm_strides){rows * row, row, 1, 1};
}

/* buffer <- from */
void TYPED(qn_gemm_stage)(const region *from, real *buffer, bool packed);

/* to <- buffer + beta to */
void TYPED(qn_gemm_merge)(const region *to, const real *buffer, bool packed, real beta);

#endif
