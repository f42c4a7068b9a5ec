#include "projection.h"

#include <math.h>

#include "kernels/variants.h"
#include "methods.h"
#include "passes.h"
#include "vendors/steps.h"

qn_status qr_project(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, int steps) {
    const int64_t k = basis.extent[1], w = x.extent[1];
    const qr_projection pass = {basis, x, steps & QR_UPDATE, steps & QR_SUM};
    QN_TRY(qr->kernels->project ? qr->kernels->project(qr, &pass) : qr_portable_project(qr, &pass));
    if (pass.sums) qr_sum_over_ranks(qr, qr->sums.data, (k + w) * w);
    qr_tally(qr, k + w, pass.updates * w,
             (pass.updates * (2 * k + w) + pass.sums * (2 * k + w + 1)) * w);
    return QN_OK;
}

void qr_stage_subtraction(qn_qr *qr, int64_t k, int64_t w, double *rest) {
    const double *sums = qr->sums.data;
    for (int64_t i = 0; i < k * w; i++) qr->staged[i] = -sums[i];
    for (int64_t j = 0; j < w; j++) {
        for (int64_t l = j; l < w; l++) {
            double along_basis = 0;
            for (int64_t i = 0; i < k; i++) along_basis += sums[i * w + j] * sums[i * w + l];
            rest[j * w + l] = sums[(k + j) * w + l] - along_basis;
        }
    }
}

qn_status qr_refuse_basis(void) {
    return qn_fail(QN_CHECK_FAILED, "the basis is not orthonormal");
}

/* Each subtraction shares its pass with the next products, and the last with the scaling. Only a
 * column that is down to rounding errors loses much to its second projection, and gets a third. */
qn_status qr_project_twice(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double *h,
                           double *whole) {
    if (qr->kernels->gemv) return qr_vendor_project_twice(qr, basis, x, h, whole);
    const int64_t k = basis.extent[1];
    const double *sums = qr->sums.data;
    QN_TRY(qr_project(qr, basis, x, QR_SUM));
    *whole = sums[k];
    for (int64_t i = 0; i <= k; i++) h[i] = 0;
    if (!qr_can_square(*whole)) return QN_OK;

    for (int round = 0; round < QR_MOST_PROJECTIONS; round++) {
        double rest;
        qr_stage_subtraction(qr, k, 1, &rest);
        for (int64_t i = 0; i < k; i++) h[i] += sums[i];
        const bool settled = (round > 0 || k == 0) && 2 * rest >= sums[k];
        if (!qr_is_independent(k, settled ? rest : sums[k], *whole))
            return qr_scale_column(qr, x, 0, 0);
        if (settled) h[k] = sqrt(rest);
        qr->staged[k] = settled ? 1 / h[k] : 1;
        if (settled) return qr_project(qr, basis, x, QR_UPDATE);
        QN_TRY(qr_project(qr, basis, x, QR_UPDATE | QR_SUM));
    }
    return qr_refuse_basis();
}

qn_status qr_orthogonalize(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double *h) {
    const int64_t k = basis.extent[1];
    double whole, *more = qr->vectors + 2 * (qr->most_cols + 1);
    QN_TRY(qr_project_twice(qr, basis, x, h, &whole));
    if (qr_can_square(whole)) return QN_OK;

    /* This brings every finite column but zero into range, subnormal numbers too. */
    const double scale = whole < 1 ? 0x1p700 : 0x1p-700;
    QN_TRY(qr_scale_column(qr, x, 0, scale));
    QN_TRY(qr_project_twice(qr, basis, x, more, &whole));
    for (int64_t i = 0; i < k; i++) whole += (h[i] * scale) * (h[i] * scale);
    if (!isfinite(sqrt(whole) / scale))
        return qn_fail(QN_CHECK_FAILED, "the column, or its length, is not finite");
    for (int64_t i = 0; i < k; i++) h[i] += more[i] / scale;
    h[k] = qr_is_independent(k, more[k] * more[k], whole) ? more[k] / scale : 0;
    return h[k] > 0 ? QN_OK : qr_scale_column(qr, x, 0, 0);
}
