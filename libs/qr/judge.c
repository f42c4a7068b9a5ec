/* Measures of a finished factorisation, and the limits that they must keep. */
#include <math.h>

#include "kernels/tall.h"
#include "kernels/variants.h"
#include "passes.h"
#include "small.h"

qn_status qn_qr_loss(qn_qr *qr, qn_const_f64_2d q, double *loss) {
    const int64_t n = q.extent[1];
    QN_TRY(qr_set_cols(qr, "Q", n));
    QN_TRY(qr_require_tall(qr, "Q", q, n));
    QN_TRY(qr_plain_gram(qr, q));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i; j < n; j++)
            qr->square[i * n + j] = qr->square[j * n + i] = (i == j) - qr->sums.data[i * n + j];
    *loss = qr_norm2(n, qr->square, qr->vectors);
    return QN_OK;
}

/* Copies R, scaled so that its squares neither overflow nor vanish, and gives the scale. */
static double load_scaled(int64_t n, qn_const_f64_2d r, double *to) {
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) to[i * n + j] = i <= j ? qn_at(r, i, j) : 0;
    const double scale = qr_scale_for(qr_largest(n * n, to));
    for (int64_t i = 0; i < n * n; i++) to[i] *= scale;
    return scale;
}

qn_status qn_qr_residual(qn_qr *qr, qn_const_f64_2d a, qn_const_f64_2d q, qn_const_f64_2d r,
                         double *residual) {
    const int64_t n = a.extent[1];
    QN_TRY(qr_set_cols(qr, "A", n));
    QN_TRY(qr_require_tall(qr, "A", a, n));
    QN_TRY(qr_require_tall(qr, "Q", q, n));
    QN_TRY(qr_require_small(qr, "R", r, n));
    const double scale = load_scaled(n, r, qr->staged);
    qn_f64_2d scaled_r;
    qr_squares squares;
    QN_TRY(qr_upload(qr, n, n, &scaled_r));
    QN_TRY(qn_reduce(qr->exec, qr_residual, qr_strips_of(qr->rows), &squares, .a = a, .q = q,
                     .r = scaled_r.ro, .scale = scale));
    double sums[] = {squares.error, squares.size};
    qr_sum_over_ranks(qr, sums, QN_COUNT_OF(sums));
    *residual = sums[0] == 0 ? 0 : sqrt(sums[0] / sums[1]);
    return QN_OK;
}

/* Of the triangle in qr->r. */
static double condition_number(qn_qr *qr) {
    const int64_t n = qr->cols;
    for (int64_t i = 0; i < n; i++) qr_inverse_row(n, n, qr->r, i, 1, qr->square + i * n);
    const double inverse_norm = qr_norm2(n, qr->square, qr->vectors);
    for (int64_t i = 0; i < n * n; i++) qr->square[i] = qr->r[i];
    return isfinite(inverse_norm) ? inverse_norm * qr_norm2(n, qr->square, qr->vectors) : INFINITY;
}

static void normalise_columns(int64_t n, double *r) {
    for (int64_t j = 0; j < n; j++) {
        double length = 0;
        for (int64_t i = 0; i <= j; i++) length = hypot(length, r[i * n + j]);
        for (int64_t i = 0; i <= j && length > 0; i++) r[i * n + j] /= length;
    }
}

/* Below the smallest normal number, each operation may be off by the smallest of all. It is given
 * relative to the triangle in qr->r, which has been multiplied by `scale`. */
static double underflow_error(const qn_qr *qr, double scale) {
    const double n = (double)qr->cols;
    double squares = 0;
    for (int64_t i = 0; i < qr->cols * qr->cols; i++) squares += qr->r[i] * qr->r[i];
    if (squares == 0) return 0;
    return fmin(2 * n * sqrt((double)qr->total_rows / squares) * (DBL_TRUE_MIN * scale), 0.5);
}

qn_status qn_qr_summarize(qn_qr *qr, qn_qr_method method, qn_const_f64_2d r,
                          qn_qr_summary *summary) {
    const int64_t n = r.extent[1];
    QN_TRY(qr_set_cols(qr, "R", n));
    QN_TRY(qr_require_small(qr, "R", r, n));

    /* An entry goes through about n operations, and sums over the rows are taken in blocks. */
    const double error = ((double)n + log2((double)qr->total_rows)) * QR_ROUNDOFF;

    const double underflow = underflow_error(qr, load_scaled(n, r, qr->r));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) qr->square[j * n + i] = qr->r[i * n + j];
    summary->rank = qr_pivoted_rank(n, qr->square, 2 * error);
    summary->condition = condition_number(qr);
    normalise_columns(n, qr->r);
    summary->scaled_condition = condition_number(qr);

    /* A vendor's library may add the rows one after another. */
    const bool is_vendors = qr->kernels->own_method != QN_QR_AUTO;
    const double in_sums = is_vendors ? (double)qr->total_rows * QR_ROUNDOFF / 4 : 0;
    summary->loss_limit = 16 * error + in_sums;
    summary->residual_limit = summary->loss_limit + underflow;
    if (method == QN_QR_MGS) /* at a loss of 1, Q could be singular */
        summary->loss_limit = fmin(0.5, summary->loss_limit + summary->scaled_condition * error);
    return QN_OK;
}
