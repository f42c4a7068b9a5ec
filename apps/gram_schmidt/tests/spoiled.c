/* gram_schmidt with the fault that QR_FAULT names. The linker's --wrap sends calls here. For the
 * serial and openmp back ends. */
#include <stdlib.h>
#include <string.h>

#include "../../../libs/qr/passes.h"
#include "../../../libs/qr/projection.h"
#include "../arnoldi.h"

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(qn_qr_factor);
WRAPPED(gs_arnoldi_run);
WRAPPED(qr_sum_over_ranks);
WRAPPED(qr_run_sweep);
WRAPPED(qr_project);

static bool factoring;

static bool fault_is(const char *name) {
    const char *fault = getenv("QR_FAULT");
    return factoring && fault != NULL && strcmp(fault, name) == 0;
}

qn_status __wrap_qn_qr_factor(qn_qr *qr, qn_qr_method method, qn_f64_2d a, qn_f64_2d r,
                              qn_qr_report *report) {
    factoring = true;
    if (!fault_is("idle")) QN_TRY(__real_qn_qr_factor(qr, method, a, r, report));
    if (fault_is("wrong lane")) qn_at(a, 5, 1) *= 1 + 1e-8;
    factoring = false;
    return QN_OK;
}

qn_status __wrap_gs_arnoldi_run(const gs_problem *p, qn_app *app, qn_qr_method method,
                                const char *phase, qn_qr_report *work) {
    factoring = true;
    QN_TRY(__real_gs_arnoldi_run(p, app, method, phase, work));
    if (fault_is("wrong coefficient")) qn_at(p->r, 0, p->cols - 1) += 1e-10;
    factoring = false;
    return QN_OK;
}

void __wrap_qr_sum_over_ranks(qn_qr *qr, double *values, int64_t count) {
    if (!fault_is("no reduction")) __real_qr_sum_over_ranks(qr, values, count);
}

qn_status __wrap_qr_run_sweep(qn_qr *qr, qn_f64_2d a, const double *first, const double *second,
                              int results) {
    if (fault_is("last row")) a.extent[0]--;
    return __real_qr_run_sweep(qr, a, first, second, results);
}

qn_status __wrap_qr_project(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, int steps) {
    if (fault_is("no update"))
        memset(qr->staged, 0, sizeof(double) * basis.extent[1] * x.extent[1]);
    return __real_qr_project(qr, basis, x, steps);
}
