/* The kernels around the product: making, moving and checking matrices of either precision. They
 * share nothing with the library but its description of strides. */
#ifndef GEMM_KERNELS_H
#define GEMM_KERNELS_H

#include <quern/gemm.h>
#include <quern/kernel.h>
#include <quern/random.h>
#include <quern/view.h>

typedef struct {
    void *data;
    qn_gemm_precision precision;
    qn_gemm_strides strides;
} gemm_matrices;

/* An iteration is a row of a matrix. The same row of GEMM_ROW_GROUP matrices comes in turn, which
 * uses whole cache lines in every layout. */
enum { GEMM_ROW_GROUP = 32 };

static inline qn_shape gemm_all_rows(int64_t count, int64_t rows) {
    return qn_range_3d(qn_ceil_div(count, GEMM_ROW_GROUP), rows, QN_MIN(count, GEMM_ROW_GROUP));
}

/* values[i] is uniform in (-1, 1), and depends on `key` and first_id + i only. */
typedef struct {
    qn_f64_1d values;
    qn_random_key key;
    int64_t first_id;
} gemm_random_args;
QN_DECLARE_KERNEL(gemm_random);

/* Over gemm_all_rows. */
typedef struct {
    gemm_matrices to, from;
    int64_t count, columns;
} gemm_convert_args;
QN_DECLARE_KERNEL(gemm_convert);

/* Over gemm_all_rows of B, for the matrices from `first`: bx is B x, and bx_size is |B| |x|. */
typedef struct {
    gemm_matrices b;
    int64_t first, count;
    qn_const_f64_1d probe;
    double scale; /* of x, a power of two */
    qn_f64_2d bx, bx_size;
} gemm_probe_b_args;
QN_DECLARE_KERNEL(gemm_probe_b);

/* Over gemm_all_rows of C: the largest |C x - alpha A B x - beta C0 x|, relative to the same sum of
 * absolute values plus `least_size`. C0 is rounded to the precision of C. */
typedef struct {
    gemm_matrices a, c, old_c;
    int64_t first, count;
    double alpha, beta, least_size, scale;
    qn_const_f64_1d probe;
    qn_const_f64_2d bx, bx_size;
} gemm_residual_args;
QN_DECLARE_REDUCE(gemm_residual, qn_max_f64);

#endif
