#include "residual.h"

#include "kernels.h"

#include <float.h>

/* B x is formed for as many matrices at a time as have about this many rows. */
enum { ROWS_AT_A_TIME = 1 << 20, PROBE_PURPOSE = 3 };

double gemm_residual_bytes(int64_t n, int64_t k) {
    return ((double)n + 2 * (double)QN_MAX(k, ROWS_AT_A_TIME)) * sizeof(double);
}

/* An entry of C takes k + 2 roundings in its own precision, and the check 2 n + k + 4 in double.
 * With random signs the partial sums stay near the root of k, so that their errors, against the sum
 * of the terms' sizes, do not grow at all. A sum so long that rounding leaves under two digits is
 * wrong, however it came about. */
double gemm_residual_limit(const qn_gemm *gemm, bool random_signs) {
    const double unit = (gemm->precision == QN_GEMM_SINGLE ? FLT_EPSILON : DBL_EPSILON) / 2;
    const double k = (double)gemm->k, n = (double)gemm->n;
    const double in_product = (random_signs ? fmin(fmin(k, 4 * sqrt(k)), 64) : k) + 2;
    return fmin(expm1(in_product * unit + (2 * n + k + 4) * DBL_EPSILON / 2), 0.01);
}

/* Below this, rounding errors are absolute and no longer shrink with the entries. */
static double underflow_size(const qn_gemm *gemm) {
    const double smallest = gemm->precision == QN_GEMM_SINGLE ? FLT_MIN : DBL_MIN;
    return smallest * (double)gemm->n * fmax(1, fabs(gemm->alpha));
}

static qn_status scaled_residual(qn_exec *exec, const qn_gemm *gemm, const double *old_c,
                                 double scale, double *residual) {
    *residual = 0;
    if (gemm->batch == 0 || gemm->m == 0 || gemm->n == 0) return QN_OK;
    const qn_gemm_precision precision = gemm->precision;
    const double alpha = qn_gemm_rounded(precision, gemm->alpha);
    const int64_t n = gemm->n, k = alpha == 0 ? 0 : gemm->k;
    const int64_t most = QN_MIN(gemm->batch, QN_MAX(ROWS_AT_A_TIME / QN_MAX(k, 1), 1));

    void *workspace = NULL;
    QN_TRY(qn_workspace(exec, (n + 2 * most * k) * (int64_t)sizeof(double), &workspace));
    double *scratch = workspace;
    qn_f64_1d probe;
    qn_f64_2d bx, bx_size;
    QN_TRY(qn_view_wrap(exec, &probe, "probe", QN_DEVICE, scratch, n));
    QN_TRY(qn_view_wrap(exec, &bx, "B x", QN_LAYOUT_NATIVE, scratch + n, most, k));
    QN_TRY(
        qn_view_wrap(exec, &bx_size, "|B| |x|", QN_LAYOUT_NATIVE, scratch + n + most * k, most, k));
    QN_TRY(qn_launch(exec, gemm_random, n, .values = probe,
                     .key = qn_random_key_for(0, PROBE_PURPOSE, 0)));

    const gemm_matrices a = {(void *)gemm->a, precision, gemm->a_strides};
    const gemm_matrices b = {(void *)gemm->b, precision, gemm->b_strides};
    const gemm_matrices c = {gemm->c, precision, gemm->c_strides};
    const gemm_matrices before = {(void *)old_c, QN_GEMM_DOUBLE, qn_gemm_right(gemm->m, n)};
    for (int64_t first = 0; first < gemm->batch; first += most) {
        const int64_t count = QN_MIN(most, gemm->batch - first);
        double largest = 0;
        QN_TRY(qn_launch(exec, gemm_probe_b, gemm_all_rows(count, k), .b = b, .first = first,
                         .count = count, .probe = probe.ro, .scale = scale, .bx = bx,
                         .bx_size = bx_size));
        QN_TRY(qn_reduce(exec, gemm_residual, gemm_all_rows(count, gemm->m), &largest, .a = a,
                         .c = c, .old_c = before, .first = first, .count = count, .alpha = alpha,
                         .beta = qn_gemm_rounded(precision, gemm->beta),
                         .least_size = underflow_size(gemm), .probe = probe.ro, .scale = scale,
                         .bx = bx.ro, .bx_size = bx_size.ro));
        qn_max_f64_add(residual, largest);
    }
    return QN_OK;
}

/* The check's own sums can overflow where the product's do not. */
qn_status gemm_largest_residual(qn_exec *exec, const qn_gemm *gemm, const double *old_c,
                                double *residual) {
    QN_TRY(scaled_residual(exec, gemm, old_c, 1, residual));
    return isfinite(*residual) ? QN_OK : scaled_residual(exec, gemm, old_c, 0x1p-64, residual);
}
