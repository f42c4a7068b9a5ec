/* The methods that make one column of Q at a time, by subtracting its projections on those before
 * it. Modified Gram-Schmidt subtracts them one by one (Bjorck, 1967). CGS2 subtracts all at once,
 * and then again (Giraud, Langou and Rozloznik, 2005). DCGS2 delays that second pass, to share one
 * reduction with the next column's first (Bielich and others, 2022). */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/variants.h"
#include "methods.h"
#include "passes.h"
#include "projection.h"

static qn_status set_diagonal(qn_qr *qr, int64_t j, double square, double *reciprocal) {
    QN_TRY(qr_require_independent(qr, j, square));
    qr->r[j * qr->cols + j] = sqrt(square);
    *reciprocal = 1 / sqrt(square);
    qr->report.flops += 2;
    return QN_OK;
}

/* ---- Modified Gram-Schmidt ---- */

/* A kernel for every dot product and update, as the classic benchmark has it. */
static qn_status classic_mgs(qn_qr *qr, qn_f64_2d a) {
    const int64_t n = qr->cols;
    for (int64_t j = 0; j < n; j++) {
        double square, reciprocal;
        QN_TRY(qr_dot_columns(qr, a, j, j, &square));
        QN_TRY(set_diagonal(qr, j, square, &reciprocal));
        QN_TRY(qr_scale_column(qr, a, j, reciprocal));
        for (int64_t k = j + 1; k < n; k++) {
            QN_TRY(qr_dot_columns(qr, a, j, k, &qr->r[j * n + k]));
            QN_TRY(qr_add_column(qr, a, k, -qr->r[j * n + k], j));
        }
    }
    return QN_OK;
}

/* The pass that removes column j from the later ones also takes column j + 1's dot products. Most
 * passes store only that column: to repeat a few updates costs less than to write them. */
static qn_status fused_mgs(qn_qr *qr, qn_f64_2d a) {
    const int64_t n = qr->cols;
    double *dots = qr->sums.data, reciprocal = 1;
    QN_TRY(qr_project(qr, qr_columns(a, 1, n - 1).ro, qr_columns(a, 0, 1), QR_SUM));
    memmove(dots + 1, dots, (size_t)n * sizeof *dots);
    dots[0] = dots[n];
    for (int64_t j = 0; j < n; j++) {
        const int newest = (int)(j % QR_MGS_DELAY);
        const int64_t first = j - newest, width = n - first;
        double *c = qr->staged + newest * width + newest;
        QN_TRY(set_diagonal(qr, j, dots[0], &reciprocal));
        c[0] = reciprocal;
        for (int64_t k = 1; j + k < n; k++) {
            qr->r[j * n + j + k] = dots[k] * reciprocal;
            c[k] = -qr->r[j * n + j + k];
        }
        if (j + 1 < n) QN_TRY(qr_fused_mgs_step(qr, qr_columns(a, first, width), newest + 1));
    }
    return qr_scale_column(qr, a, n - 1, reciprocal);
}

qn_status qr_mgs(qn_qr *qr, qn_f64_2d a) {
    return qr->kernels->mgs_step ? fused_mgs(qr, a) : classic_mgs(qr, a);
}

/* ---- Classical Gram-Schmidt, twice ---- */

/* Removes the basis from x twice. h gets the k coefficients, and then x's squared length. */
static qn_status project_twice(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double *h) {
    const int64_t k = basis.extent[1];
    for (int64_t i = 0; i < k; i++) h[i] = 0;
    for (int pass = 0; pass < 2 && k > 0; pass++) {
        QN_TRY(qr_project(qr, basis, x, QR_SUM));
        for (int64_t i = 0; i < k; i++) {
            h[i] += qr->sums.data[i];
            qr->staged[i] = -qr->sums.data[i];
        }
        qr->staged[k] = 1;
        QN_TRY(qr_project(qr, basis, x, QR_UPDATE));
    }
    return qr_dot_columns(qr, x, 0, 0, &h[k]);
}

qn_status qr_cgs2(qn_qr *qr, qn_f64_2d a) {
    double *h = qr->vectors, reciprocal;
    for (int64_t j = 0; j < qr->cols; j++) {
        QN_TRY(project_twice(qr, qr_columns(a, 0, j).ro, qr_columns(a, j, 1), h));
        for (int64_t i = 0; i < j; i++) qr->r[i * qr->cols + j] = h[i];
        QN_TRY(set_diagonal(qr, j, h[j], &reciprocal));
        QN_TRY(qr_scale_column(qr, a, j, reciprocal));
    }
    return QN_OK;
}

/* For a column that has been projected, and whose squares vanish or overflow: scales it, and
 * projects it again, which restores the digits of subnormal numbers too. h is scaled with it. */
static qn_status project_scaled(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double scale,
                                double *h) {
    const int64_t k = basis.extent[1];
    double *more = qr->vectors;
    QN_TRY(qr_scale_column(qr, x, 0, scale));
    QN_TRY(project_twice(qr, basis, x, more));
    for (int64_t i = 0; i < k; i++) h[i] = h[i] * scale + more[i];
    h[k] = more[k];
    return QN_OK;
}

static double whole_square(int64_t k, const double *h) {
    double whole = h[k];
    for (int64_t i = 0; i < k; i++) whole += h[i] * h[i];
    return whole;
}

qn_status qn_qr_orthogonalize(qn_qr *qr, qn_const_f64_2d basis, qn_f64_1d column, double *h) {
    const int64_t k = basis.extent[1];
    const qn_f64_2d x = {.data = column.data,
                         .extent = {column.extent[0], 1},
                         .stride = {1, column.extent[0]},
                         .origin = column.origin};
    if (k > qr->most_cols)
        return qn_fail(QN_BAD_INPUT,
                       "the basis has %" PRId64 " columns, but the plan only %" PRId64, k,
                       qr->most_cols);
    QN_TRY(qr_require_tall(qr, "the basis", basis, k));
    QN_TRY(qr_require_tall(qr, "the column", x.ro, 1));
    QN_TRY(project_twice(qr, basis, x, h));

    double whole = whole_square(k, h);
    const double scale = qr_can_square(whole) ? 1 : whole < 1 ? 0x1p700 : 0x1p-700;
    if (scale != 1) QN_TRY(project_scaled(qr, basis, x, scale, h));
    whole = whole_square(k, h);
    if (!isfinite(sqrt(whole) / scale))
        return qn_fail(QN_CHECK_FAILED, "the column, or its length, is not finite");
    const double length = qr_is_independent(k, h[k], whole) ? sqrt(h[k]) : 0;
    h[k] = length;
    for (int64_t i = 0; i <= k; i++) h[i] /= scale;
    return qr_scale_column(qr, x, 0, length > 0 ? 1 / length : 0);
}

/* ---- The same with the second projection and the norm delayed ---- */

/* Column j has been projected once, and column j + 1, if `width` is 2, not at all. One reduction
 * gives the products of both with columns 0 to j. Pythagoras then gives what column j's length
 * and its product with column j + 1 will be after its second projection. */
static qn_status dcgs2_step(qn_qr *qr, qn_f64_2d a, int64_t j, int64_t width) {
    const int64_t n = qr->cols;
    const double *sums = qr->sums.data;
    double *c = qr->staged;
    QN_TRY(qr_project(qr, qr_columns(a, 0, j).ro, qr_columns(a, j, width), QR_SUM));

    double left[2] = {sums[j * width], sums[j * width + width - 1]};
    for (int64_t i = 0; i < j; i++) {
        for (int64_t w = 0; w < width; w++) {
            left[w] -= sums[i * width] * sums[i * width + w];
            qr->r[i * n + j + w] += sums[i * width + w];
            c[i * width + w] = -sums[i * width + w];
        }
    }
    QN_TRY(set_diagonal(qr, j, left[0], &c[j * width]));
    if (width == 2) {
        qr->r[j * n + j + 1] = left[1] * c[j * width];
        c[j * width + 1] = -qr->r[j * n + j + 1];
        c[j * width + 2] = 0;
        c[j * width + 3] = 1;
    }
    return qr_project(qr, qr_columns(a, 0, j).ro, qr_columns(a, j, width), QR_UPDATE);
}

qn_status qr_dcgs2(qn_qr *qr, qn_f64_2d a) {
    for (int64_t j = 0; j < qr->cols; j++) QN_TRY(dcgs2_step(qr, a, j, QN_MIN(2, qr->cols - j)));
    return QN_OK;
}
