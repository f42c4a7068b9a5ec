/* Arnoldi's process for a diagonal operator D. From a random block B, each step appends D times the
 * newest block, and makes it orthonormal to all before it. That factorises [B, DQ] as QR, where R's
 * later columns are the Hessenberg matrix. All of these are collective. */
#ifndef ARNOLDI_H
#define ARNOLDI_H

#include "problem.h"

/* Refuses a method or a variant that cannot take such steps. */
qn_status gs_arnoldi_check(const gs_problem *p, const qn_app *app,
                           qn_qr_method method) QN_MUST_CHECK;

/* Fills Q and R. The time of the steps, without the operator's, is a sample of the phase `phase`,
 * unless that is NULL. */
qn_status gs_arnoldi_run(const gs_problem *p, qn_app *app, qn_qr_method method, const char *phase,
                         qn_qr_report *work) QN_MUST_CHECK;

/* Gives |[B, DQ] - QR| / |[B, DQ]|, with D applied afresh to the finished Q, and the loss of
 * orthogonality among the `kept` columns that no breakdown made zero. It overwrites A. */
qn_status gs_arnoldi_judge(const gs_problem *p, qn_exec *exec, double *residual, double *loss,
                           int64_t *kept) QN_MUST_CHECK;

#endif
