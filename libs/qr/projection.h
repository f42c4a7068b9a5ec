/* The pass that all classical Gram-Schmidt is made of, and CGS2 of one column. */
#ifndef QR_PROJECTION_H
#define QR_PROJECTION_H

#include "plan.h"

/* Runs the variant's qr_projection, and adds its cost to the plan's report. With QR_SUM it is
 * collective, and qr->sums covers all ranks. */
enum { QR_UPDATE = 1, QR_SUM = 2 };
qn_status qr_project(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, int steps) QN_MUST_CHECK;

/* After a QR_SUM of w columns against k. Stages the coefficients that subtract the basis from x,
 * and gives the upper triangle of what x'x will then be, by Pythagoras, as w x w. */
void qr_stage_subtraction(qn_qr *qr, int64_t k, int64_t w, double *rest);

/* Collective. CGS2 of the one column x. h gets the k coefficients and the length that x is divided
 * by, and *whole the old column's squared length. A dependent column becomes zero, with length 0.
 * Unless qr_can_square(*whole), that length is 0 too, and x is left as the old column less basis h.
 */
qn_status qr_project_twice(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double *h,
                           double *whole) QN_MUST_CHECK;

/* Collective. The same for a column of any finite scale. It uses the last third of qr->vectors. */
qn_status qr_orthogonalize(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, double *h) QN_MUST_CHECK;

/* With an orthonormal basis, no column needs more than three projections. */
enum { QR_MOST_PROJECTIONS = 8 };

/* QN_CHECK_FAILED, for projections that do not settle. */
qn_status qr_refuse_basis(void);

#endif
