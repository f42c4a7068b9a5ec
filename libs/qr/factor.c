/* Chooses and runs a method, and says why one broke down. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/variants.h"
#include "methods.h"

static qn_status run_auto(qn_qr *qr, qn_f64_2d a) {
    bool done = false;
    QN_TRY(qr_adaptive_cholqr(qr, a, &done));
    if (done) {
        qr->report.method = qr->report.shifted_rounds ? QN_QR_SCHOLQR3 : QN_QR_CHOLQR2;
        return QN_OK;
    }
    qr->report.method = QN_QR_TSQR;
    return qr_tsqr(qr, a);
}

static const struct {
    const char *name;
    qn_status (*run)(qn_qr *qr, qn_f64_2d a);
} methods[] = {
    [QN_QR_AUTO] = {"auto", run_auto},         [QN_QR_MGS] = {"mgs", qr_mgs},
    [QN_QR_CGS2] = {"cgs2", qr_cgs2},          [QN_QR_DCGS2] = {"dcgs2", qr_dcgs2},
    [QN_QR_CHOLQR2] = {"cholqr2", qr_cholqr2}, [QN_QR_SCHOLQR3] = {"scholqr3", qr_scholqr3},
    [QN_QR_TSQR] = {"tsqr", qr_tsqr},
};

static bool is_method(qn_qr_method method) {
    return (unsigned)method < (unsigned)QN_COUNT_OF(methods);
}

static bool has_method(const qr_kernels *kernels, qn_qr_method method) {
    return kernels->own_method == QN_QR_AUTO || (method == QN_QR_CGS2 && kernels->gemv) ||
           (method == QN_QR_CHOLQR2 && kernels->syrk);
}

const char *qn_qr_method_name(qn_qr_method method) {
    return is_method(method) ? methods[method].name : "unknown";
}

qn_status qn_qr_factor(qn_qr *qr, qn_qr_method method, qn_f64_2d a, qn_f64_2d r,
                       qn_qr_report *report) {
    const int64_t n = a.extent[1];
    if (!is_method(method)) return qn_fail(QN_BAD_INPUT, "there is no QR method %d", (int)method);
    QN_TRY(qr_set_cols(qr, "A", n));
    QN_TRY(qr_require_tall(qr, "A", a.ro, n));
    QN_TRY(qr_require_small(qr, "R", r.ro, n));
    if (!has_method(qr->kernels, method)) method = qr->kernels->own_method;

    qr->report = (qn_qr_report){.method = method, .writes = (double)(n * n)};
    memset(qr->r, 0, (size_t)(n * n) * sizeof(double));
    QN_TRY(methods[method].run(qr, a));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) qn_at(r, i, j) = qr->r[i * n + j];
    if (report) *report = qr->report;
    return QN_OK;
}

bool qr_is_independent(int64_t j, double rest, double whole) {
    const double noise = (8 + 2 * sqrt((double)j)) * QR_ROUNDOFF;
    return rest > noise * noise * whole;
}

qn_status qr_break_down(const qn_qr *qr, int64_t j, double whole) {
    const char *cause = qr_can_square(whole) ? "is too nearly a combination of those before it"
                        : whole < 1          ? "is zero, or too small to square"
                                             : "is too large to square, or not finite";
    return qn_fail(QN_CHECK_FAILED,
                   "%s cannot go on: column %" PRId64
                   " (counted from 0) %s; use the method auto or tsqr",
                   qn_qr_method_name(qr->report.method), j, cause);
}

qn_status qr_require_independent(const qn_qr *qr, int64_t j, double rest) {
    double whole = fabs(rest);
    for (int64_t i = 0; i < j; i++) whole += qr->r[i * qr->cols + j] * qr->r[i * qr->cols + j];
    if (qr_can_square(whole) && qr_is_independent(j, rest, whole)) return QN_OK;
    return qr_break_down(qr, j, whole);
}
