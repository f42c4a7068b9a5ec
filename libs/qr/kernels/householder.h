/* The portable kernels of TSQR: Householder QR of each tile of rows, and the way back down. */
#ifndef QR_HOUSEHOLDER_H
#define QR_HOUSEHOLDER_H

#include "strips.h"

/* Rows cut into tiles at multiples of `cols`, so that no tile cuts a stacked triangle. A tile has
 * fewer than `cols` rows only if it is the only one. */
typedef struct {
    int64_t rows, cols, count;
} qr_tiling;

QN_INLINE qn_span qr_tile_rows(qr_tiling tiling, int64_t tile) {
    const qn_span blocks = qn_even_share(tiling.rows / tiling.cols, tile, tiling.count);
    const qn_span rows = {blocks.begin * tiling.cols,
                          tile + 1 == tiling.count ? tiling.rows : blocks.end * tiling.cols};
    return rows;
}

QN_INLINE int64_t qr_longest_tile(qr_tiling tiling) {
    return qn_ceil_div(tiling.rows / tiling.cols, tiling.count) * tiling.cols +
           tiling.rows % tiling.cols;
}

/* A team for each tile, which becomes its Q, while its R goes to the tile's block of `stack`. Teams
 * need scratch memory for `cols` numbers, and for the longest tile if `in_scratch`. */
typedef struct {
    qn_f64_2d a, stack;
    qr_tiling tiling;
    bool in_scratch;
} qr_factor_tiles_args;
QN_DECLARE_KERNEL(qr_factor_tiles);

/* Multiplies each tile by the upper triangle in its block of `stack`. Launch it over
 * qr_strip_league(tiles * strips). */
typedef struct {
    qn_f64_2d a;
    qn_const_f64_2d stack;
    qr_tiling tiling;
    int64_t strips; /* in the longest tile */
} qr_multiply_tiles_args;
QN_DECLARE_KERNEL(qr_multiply_tiles);

/* Over qn_range_2d(cols, cols): takes R from where a vendor's factorisation leaves it. */
typedef struct {
    qn_const_f64_2d a;
    qn_f64_2d r;
} qr_upper_args;
QN_DECLARE_KERNEL(qr_upper);

/* A tile's factorisation for a column-major host matrix, with `cols` numbers of workspace. R has
 * the column stride `cols`. With fewer rows than columns, Q's last columns and R's last rows are
 * zero. */
void qr_householder_on_host(double *a, int64_t rows, int64_t cols, int64_t stride, double *r,
                            double *workspace);

#endif
