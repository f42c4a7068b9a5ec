/* The pass that all classical Gram-Schmidt is made of. */
#ifndef QR_PROJECTION_H
#define QR_PROJECTION_H

#include "plan.h"

/* Runs the variant's qr_projection, and adds its cost to the plan's report. With QR_SUM it is
 * collective, and qr->sums covers all ranks. */
enum { QR_UPDATE = 1, QR_SUM = 2 };
qn_status qr_project(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, int steps) QN_MUST_CHECK;

#endif
