/* The portable kernels on tall matrices. */
#ifndef QR_TALL_H
#define QR_TALL_H

#include "strips.h"

/* ---- Level 1 ---- */

typedef struct {
    const double *x, *y;
} qr_dot_args;
QN_DECLARE_REDUCE(qr_dot, qn_sum_f64);

typedef struct {
    double alpha, *x;
} qr_scale_args;
QN_DECLARE_KERNEL(qr_scale);

typedef struct {
    double alpha;
    const double *x;
    double *y;
} qr_axpy_args;
QN_DECLARE_KERNEL(qr_axpy);

typedef struct {
    const double *x;
    double *y;
} qr_copy_args;
QN_DECLARE_KERNEL(qr_copy);

/* ---- Sums over rows ---- */

/* A team for each entry. With `upper_of` set, those below the diagonal of a matrix of that width
 * are zero. */
typedef struct {
    qn_const_f64_2d partials;
    int64_t upper_of;
    qn_f64_1d sums;
} qr_add_partials_args;
QN_DECLARE_KERNEL(qr_add_partials);

/* ---- Over qr_strips_of(rows) ---- */

typedef struct {
    double error, size;
} qr_squares;
QN_INLINE void qr_squares_init(qr_squares *sum) {
    sum->error = sum->size = 0;
}
QN_INLINE void qr_squares_join(qr_squares *sum, const qr_squares *other) {
    sum->error += other->error;
    sum->size += other->size;
}

/* The sums of the squares of scale A - Q R and of scale A. */
typedef struct {
    qn_const_f64_2d a, q, r;
    double scale;
} qr_residual_args;
QN_DECLARE_REDUCE(qr_residual, qr_squares);

/* ---- Sampling, over qn_range_2d(columns, runs) ---- */

/* Rows are taken a cache line at a time. */
enum { QR_SAMPLE_RUN = 8 };

/* Copies one run, at a scattered place, from every `step` runs of the whole matrix, of which `a`
 * starts at `first_row`. Rows that lie outside `a` become zeros. */
typedef struct {
    qn_const_f64_2d a;
    int64_t step, first_row, first_run;
    qn_f64_2d sample;
} qr_sample_args;
QN_DECLARE_KERNEL(qr_sample);

#endif
