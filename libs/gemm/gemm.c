/* Checks a problem, brings it into the form that variants.h promises, and picks who runs it. */
#include "variants.h"

#include <inttypes.h>

/* Far beyond any memory, and small enough that no offset in bytes overflows. */
static const double most_elements = 0x1p56;

static qn_status check_operand(const char *name, const void *data, qn_gemm_strides strides,
                               int64_t batch, int64_t rows, int64_t columns) {
    if (!data) return qn_fail(QN_BAD_INPUT, "gemm: %s is NULL", name);
    if (strides.batch < 0 || strides.row < 0 || strides.column < 0 || strides.pack < 1)
        return qn_fail(QN_BAD_INPUT, "gemm: %s needs strides of 0 or more and a pack of 1 or more",
                       name);
    const double reach = (double)qn_ceil_div(batch, strides.pack) * (double)strides.batch +
                         (double)strides.pack + (double)rows * (double)strides.row +
                         (double)columns * (double)strides.column;
    if (reach > most_elements || (double)batch * (double)rows * (double)columns > most_elements)
        return qn_fail(QN_BAD_INPUT, "gemm: %s spans more than 2^56 elements", name);
    return QN_OK;
}

static qn_status check_result(const qn_gemm *gemm) {
    const qn_gemm_strides c = gemm->c_strides;
    QN_TRY(check_operand("C", gemm->c, c, gemm->batch, gemm->m, gemm->n));
    if ((c.batch == 0 && gemm->batch > c.pack) || (c.row == 0 && gemm->m > 1) ||
        (c.column == 0 && gemm->n > 1))
        return qn_fail(QN_BAD_INPUT, "gemm: C has a stride of 0, so its entries overlap");
    return QN_OK;
}

static qn_status check_options(const qn_exec *exec, const qn_gemm *gemm, qn_gemm_variant variant) {
    if (gemm->precision != QN_GEMM_DOUBLE && gemm->precision != QN_GEMM_SINGLE)
        return qn_fail(QN_BAD_INPUT, "gemm: there is no precision %d", (int)gemm->precision);
    if (variant != QN_GEMM_TUNED && variant != QN_GEMM_PORTABLE && variant != QN_GEMM_CUBLAS)
        return qn_fail(QN_BAD_INPUT, "gemm: there is no variant %d", (int)variant);
    if (variant == QN_GEMM_CUBLAS && qn_exec_backend(exec) != QN_BACKEND_CUDA)
        return qn_fail(QN_BAD_INPUT, "the cublas variant needs the cuda back end, not %s",
                       qn_backend_name(qn_exec_backend(exec)));
    if (gemm->batch < 0 || gemm->m < 0 || gemm->n < 0 || gemm->k < 0)
        return qn_fail(QN_BAD_INPUT,
                       "gemm: a size is negative: batch %" PRId64 ", m %" PRId64 ", n %" PRId64
                       ", k %" PRId64,
                       gemm->batch, gemm->m, gemm->n, gemm->k);
    return QN_OK;
}

/* An axis of one entry may come with any stride. It gets the one that the fast paths look for. */
static qn_gemm_strides tidy_strides(qn_gemm_strides strides, int64_t batch, int64_t rows,
                                    int64_t columns) {
    if (batch == 1) strides = (qn_gemm_strides){0, strides.row, strides.column, 1};
    if (batch_is_contiguous(strides)) return strides;
    if (rows == 1) strides.row = strides.column == 1 ? columns : 1;
    if (columns == 1) strides.column = strides.row == 1 && rows > 1 ? rows : 1;
    return strides;
}

/* C = A B is also C' = B' A'. */
static qn_gemm transposed(const qn_gemm *gemm) {
    qn_gemm swapped = *gemm;
    swapped.m = gemm->n;
    swapped.n = gemm->m;
    swapped.a = gemm->b;
    swapped.b = gemm->a;
    swapped.a_strides = qn_gemm_transposed(gemm->b_strides);
    swapped.b_strides = qn_gemm_transposed(gemm->a_strides);
    swapped.c_strides = qn_gemm_transposed(gemm->c_strides);
    return swapped;
}

static qn_gemm in_standard_form(qn_gemm gemm) {
    gemm.a_strides = tidy_strides(gemm.a_strides, gemm.batch, gemm.m, gemm.k);
    gemm.b_strides = tidy_strides(gemm.b_strides, gemm.batch, gemm.k, gemm.n);
    gemm.c_strides = tidy_strides(gemm.c_strides, gemm.batch, gemm.m, gemm.n);
    return gemm.c_strides.row == 1 && gemm.c_strides.column != 1 ? transposed(&gemm) : gemm;
}

static qn_status run_portable(qn_exec *exec, const qn_gemm *gemm) {
    return gemm->precision == QN_GEMM_SINGLE ? qn_gemm_portable_f32(exec, gemm)
                                             : qn_gemm_portable_f64(exec, gemm);
}

/* C <- beta C, as a product of depth zero. */
static qn_status scale_only(qn_exec *exec, qn_gemm gemm) {
    if (gemm.beta == 1) return QN_OK;
    gemm.k = 0;
    gemm.alpha = 0;
    gemm.a = gemm.b = gemm.c;
    gemm.a_strides = gemm.b_strides = gemm.c_strides;
    gemm = in_standard_form(gemm);
    return run_portable(exec, &gemm);
}

static qn_status run_variant(qn_exec *exec, const qn_gemm *gemm, qn_gemm_variant variant) {
#if QN_HAVE_CUDA
    if (variant == QN_GEMM_CUBLAS) return qn_gemm_cublas(exec, gemm);
    if (variant == QN_GEMM_TUNED && qn_exec_backend(exec) == QN_BACKEND_CUDA)
        return qn_gemm_cuda(exec, gemm);
#endif
    if (variant == QN_GEMM_PORTABLE || !qn_exec_is_host(exec)) return run_portable(exec, gemm);
    return gemm->precision == QN_GEMM_SINGLE ? qn_gemm_cpu_f32(exec, gemm)
                                             : qn_gemm_cpu_f64(exec, gemm);
}

qn_status qn_gemm_batched(qn_exec *exec, const qn_gemm *gemm, qn_gemm_variant variant) {
    QN_TRY(check_options(exec, gemm, variant));
    if (gemm->batch == 0 || gemm->m == 0 || gemm->n == 0) return QN_OK;
    QN_TRY(check_result(gemm));

    qn_gemm problem = *gemm;
    problem.alpha = qn_gemm_rounded(gemm->precision, gemm->alpha);
    problem.beta = qn_gemm_rounded(gemm->precision, gemm->beta);
    if (problem.alpha == 0 || problem.k == 0) return scale_only(exec, problem);

    QN_TRY(check_operand("A", gemm->a, gemm->a_strides, gemm->batch, gemm->m, gemm->k));
    QN_TRY(check_operand("B", gemm->b, gemm->b_strides, gemm->batch, gemm->k, gemm->n));
    problem = in_standard_form(problem);
    return run_variant(exec, &problem, variant);
}

int64_t qn_gemm_best_pack(const qn_exec *exec, qn_gemm_precision precision) {
    enum { WARP = 32 };
    return qn_exec_is_host(exec) ? QN_VECTOR_BYTES / qn_gemm_element_bytes(precision) : WARP;
}
