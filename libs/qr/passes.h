/* The passes over a distributed matrix that the methods are made of. Each runs the variant's
 * kernels and adds its cost to the plan's report. Those that sum over rows are collective. */
#ifndef QR_PASSES_H
#define QR_PASSES_H

#include "plan.h"

/* ---- Level 1, on columns of `a` ---- */

qn_status qr_dot_columns(qn_qr *qr, qn_f64_2d a, int64_t j, int64_t k, double *dot) QN_MUST_CHECK;
qn_status qr_scale_column(qn_qr *qr, qn_f64_2d a, int64_t j, double alpha) QN_MUST_CHECK;

/* Column k += alpha column j. */
qn_status qr_add_column(qn_qr *qr, qn_f64_2d a, int64_t k, double alpha, int64_t j) QN_MUST_CHECK;

/* ---- Several columns. Sums are left in qr->sums, row-major. ---- */

/* The upper triangle of a'a, by the portable kernels whatever the variant. */
qn_status qr_plain_gram(qn_qr *qr, qn_const_f64_2d a) QN_MUST_CHECK;

/* The variant's mgs_step, with the coefficients in qr->staged. It stores every column when
 * `pending` is QR_MGS_DELAY. */
qn_status qr_fused_mgs_step(qn_qr *qr, qn_f64_2d a, int pending) QN_MUST_CHECK;

/* X = A inv(first) inv(second), for row-major upper triangles on the host, which may be NULL. It
 * sums the upper triangle of X'X, or stores X over A, or both; a sum allows no second triangle. */
enum { QR_GRAM = 1, QR_STORE = 2 };
qn_status qr_run_sweep(qn_qr *qr, qn_f64_2d a, const double *first, const double *second,
                       int results) QN_MUST_CHECK;

/* Copies about one row in `step` into the plan's sample, perhaps with some rows of zeros. They are
 * the same rows of the whole matrix on any number of ranks. */
qn_status qr_take_sample(qn_qr *qr, qn_const_f64_2d a, int64_t step,
                         qn_f64_2d *sample) QN_MUST_CHECK;

#endif
