/* Register tiles: the innermost kernels. A tile's shape is a compile-time constant and its depth
 * and strides are not, so a few dozen small functions cover every m, n and k. */
#ifndef GEMM_CPU_TILE_H
#define GEMM_CPU_TILE_H

#include "products.h"

/* The largest tiles whose sums and operands all stay in registers. Along rows, a tile's width
 * counts vectors; across the batch, entries. */
#if QN_VECTOR_REGISTERS == 32
enum { ROW_TILE_WIDTH = 4, ROW_TILE_SUMS = 25, BATCH_TILE_HEIGHT = 5, BATCH_TILE_WIDTH = 5 };
#else
enum { ROW_TILE_WIDTH = 2, ROW_TILE_SUMS = 12, BATCH_TILE_HEIGHT = 4, BATCH_TILE_WIDTH = 3 };
#endif

/* Only a batch's last pack can be ragged, so it gets few shapes where masks take much code. */
#if defined(__AVX512F__)
enum { RAGGED_TILE_HEIGHT = 4, RAGGED_TILE_WIDTH = 5 };
#else
enum { RAGGED_TILE_HEIGHT = 2, RAGGED_TILE_WIDTH = 2 };
#endif
enum { MOST_TILE_HEIGHT = 8, MOST_TILE_WIDTH = 5 };

/* `count` evenly spaced tiles of one shape, from the one whose corner is at a, b and c. Distances
 * are in bytes. */
typedef struct {
    const char *a, *b;
    char *c;
    int64_t count, k;
    int64_t entries; /* along a tile's row, or in a ragged pack */
    per_operand step, row, column;
    factors factors;

    /* A tile that `prefetches` does so at each step through the depth, which spreads the traffic
     * over the arithmetic. Along rows, it takes the k addresses that lie `pace` apart and end at
     * `ahead`, and then moves `ahead` on by `advance`. Across the batch, it takes what lies `ahead`
     * of the entries it loads. */
    per_operand ahead, advance;
    int64_t pace;
    bool prefetches;
} tile_work;

typedef void tile_function(tile_work *work);
typedef tile_function *const tile_table[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1];

/* Along rows, vectors lie along the contiguous rows of B and C. A row's last vector ends where the
 * row does, so it may overlap the one before. Tiles of width 0 are for rows shorter than a vector.
 * Across the batch, an entry is a vector that holds it for LANES matrices, or for fewer in a
 * ragged pack. */
extern tile_table TYPED(qn_gemm_row_tiles), TYPED(qn_gemm_batch_tiles), TYPED(qn_gemm_ragged_tiles);

/* `whole` cut into the fewest pieces of at most `most`, as evenly as can be, since a thin tile
 * wastes time. The first `longer` pieces have one more than `size`. */
typedef struct {
    int pieces, size, longer;
} even_cut;

QN_INLINE even_cut cut_evenly(int whole, int most) {
    const int pieces = (whole + most - 1) / most;
    return (even_cut){pieces, whole / pieces, whole % pieces};
}

#endif
