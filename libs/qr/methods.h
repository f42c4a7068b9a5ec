/* The methods. Each is collective, overwrites `a` with Q, and fills the zeroed qr->r. */
#ifndef QR_METHODS_H
#define QR_METHODS_H

#include "plan.h"

qn_status qr_mgs(qn_qr *qr, qn_f64_2d a);
qn_status qr_cgs2(qn_qr *qr, qn_f64_2d a);
qn_status qr_dcgs2(qn_qr *qr, qn_f64_2d a);
qn_status qr_cholqr2(qn_qr *qr, qn_f64_2d a);
qn_status qr_scholqr3(qn_qr *qr, qn_f64_2d a);
qn_status qr_tsqr(qn_qr *qr, qn_f64_2d a);

/* Cholesky QR in as many rounds as it takes. If that fails, *done is false and `a` is untouched. */
qn_status qr_adaptive_cholqr(qn_qr *qr, qn_f64_2d a, bool *done);

/* ---- Breakdown ---- */

/* Whether a column's squared length leaves room to square what rounding leaves of the column. */
static inline bool qr_can_square(double square) {
    return square >= 0x1p-800 && square <= 0x1p800;
}

/* Whether `rest`, the squared length of a column after j projections, is more than the rounding
 * errors in a column whose squared length was `whole`. */
bool qr_is_independent(int64_t j, double rest, double whole);

/* QN_CHECK_FAILED, saying why the running method cannot get past column j. */
qn_status qr_break_down(const qn_qr *qr, int64_t j, double whole);

/* Breaks down unless column j of qr->r, with this square on its diagonal, is independent. */
qn_status qr_require_independent(const qn_qr *qr, int64_t j, double rest) QN_MUST_CHECK;

#endif
