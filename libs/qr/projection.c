#include "projection.h"

#include "kernels/variants.h"

qn_status qr_project(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, int steps) {
    const int64_t k = basis.extent[1], w = x.extent[1];
    qr->backwards = !qr->backwards;
    const qr_projection pass = {basis, x, steps & QR_UPDATE, steps & QR_SUM, qr->backwards};
    QN_TRY(qr->kernels->project ? qr->kernels->project(qr, &pass) : qr_portable_project(qr, &pass));
    if (pass.sums) qr_sum_over_ranks(qr, qr->sums.data, (k + w) * w);
    qr_tally(qr, k + w, pass.updates * w,
             (pass.updates * (2 * k + w) + pass.sums * (2 * k + w + 1)) * w);
    return QN_OK;
}
