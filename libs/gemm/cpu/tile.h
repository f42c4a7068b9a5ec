/* Register tiles: the innermost kernels. A tile's shape is a compile-time constant and its depth is
 * not, so a few dozen small functions cover every m, n and k. */
#ifndef GEMM_CPU_TILE_H
#define GEMM_CPU_TILE_H

#include "products.h"

/* The largest tiles whose sums and operands all stay in registers. Along rows, a tile's width
 * counts vectors; across the batch, entries. */
#if QN_VECTOR_REGISTERS == 32
enum { ROW_TILE_WIDTH = 4, ROW_TILE_SUMS = 24, BATCH_TILE_HEIGHT = 5, BATCH_TILE_WIDTH = 5 };
#else
enum { ROW_TILE_WIDTH = 2, ROW_TILE_SUMS = 12, BATCH_TILE_HEIGHT = 4, BATCH_TILE_WIDTH = 3 };
#endif
enum { MOST_TILE_HEIGHT = 8, MOST_TILE_WIDTH = 5 };

/* What the tiles of `count` products have in common. Strides are in bytes. */
typedef struct {
    int64_t count, k;
    per_operand product, row, column;
    real alpha, beta;
    bool scales, adds; /* alpha is not 1; beta is not 0 */

    /* A tile's first `prefetching_depth` steps also prefetch, which spreads the memory traffic over
     * the arithmetic. Along rows, each takes the addresses `ahead` and moves them on by `pace`.
     * Across the batch, each takes what lies `ahead` bytes beyond the entries it loads. */
    int64_t prefetching_depth;
    per_operand ahead, pace;
} tile_work;

/* Makes the same tile of each product. The pointers are to its corner in the first. */
typedef void tile_function(tile_work *work, const char *a, const char *b, char *c,
                           int64_t last_lanes);

/* Along rows, vectors lie along the contiguous rows of B and C, and the last of a row holds
 * `last_lanes` entries. Across the batch, an entry is a vector that holds it for LANES matrices. */
extern tile_function *const TYPED(qn_gemm_row_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1];
extern tile_function *const TYPED(qn_gemm_batch_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1];

#endif
