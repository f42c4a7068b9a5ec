/* The methods that make one column of Q at a time, by subtracting its projections on those before
 * it. Modified Gram-Schmidt subtracts them one by one (Bjorck, 1967). CGS2 subtracts all at once,
 * and then again (Giraud, Langou and Rozloznik, 2005). DCGS2 delays that second pass, to share one
 * reduction with the next column's first (Bielich and others, 2022). */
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

qn_status qr_cgs2(qn_qr *qr, qn_f64_2d a) {
    double *h = qr->vectors, whole;
    for (int64_t j = 0; j < qr->cols; j++) {
        QN_TRY(qr_project_twice(qr, qr_columns(a, 0, j).ro, qr_columns(a, j, 1), h, &whole));
        if (h[j] == 0) return qr_break_down(qr, j, whole);
        for (int64_t i = 0; i <= j; i++) qr->r[i * qr->cols + j] = h[i];
    }
    return QN_OK;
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

    double left[4];
    qr_stage_subtraction(qr, j, width, left);
    for (int64_t i = 0; i < j; i++)
        for (int64_t w = 0; w < width; w++) qr->r[i * n + j + w] += sums[i * width + w];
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
