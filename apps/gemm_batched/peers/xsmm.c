/* LIBXSMM's generated kernel for each matrix, prefetching the next, in a loop that the threads
 * share.
 *
 * Its kernels hold matrices by columns, so they compute C' = B' A'. They take neither a transposed
 * first operand, nor an alpha but 1, nor a beta but 0 or 1: those cases pass through scratch
 * memory. */
#include "peers.h"

#ifdef QUERN_HAVE_XSMM

#include <quern/native.h>

#include <libxsmm.h>

const bool gemm_xsmm_is_built = true;

typedef struct {
    const qn_gemm *gemm;
    gemm_peer_operand a, b, c;
    bool scales; /* the product goes to scratch memory, and is then added to C */
    libxsmm_xmmfunction kernel;
    char *scratch;
    int64_t b_bytes, scratch_bytes; /* of one thread */
} xsmm_job;

static void add_scaled(const xsmm_job *job, const void *product, void *c) {
    const qn_gemm *gemm = job->gemm;
    const double alpha = gemm->alpha, beta = qn_gemm_rounded(gemm->precision, gemm->beta);
    for (int64_t i = 0; i < gemm->m; i++) {
        if (gemm->precision == QN_GEMM_SINGLE) {
            const float *from = (const float *)product + i * gemm->n;
            float *to = (float *)c + i * job->c.leading;
            for (int64_t j = 0; j < gemm->n; j++)
                to[j] = (float)alpha * from[j] + (beta == 0 ? 0 : (float)beta * to[j]);
        } else {
            const double *from = (const double *)product + i * gemm->n;
            double *to = (double *)c + i * job->c.leading;
            for (int64_t j = 0; j < gemm->n; j++)
                to[j] = alpha * from[j] + (beta == 0 ? 0 : beta * to[j]);
        }
    }
}

static void multiply_share(void *context, qn_team *team) {
    const xsmm_job job = *(const xsmm_job *)context;
    const qn_gemm *gemm = job.gemm;
    const qn_span share = qn_even_share(gemm->batch, team->rank, team->size);
    const int n = (int)gemm->n, k = (int)gemm->k;
    const unsigned element_bytes = (unsigned)qn_gemm_element_bytes(gemm->precision);
    char *plain_b = job.scratch + team->rank * job.scratch_bytes, *product = plain_b + job.b_bytes;
    for (int64_t p = share.begin; p < share.end; p++) {
        const char *a = (const char *)gemm->a + p * job.a.stride_bytes;
        const char *b = (const char *)gemm->b + p * job.b.stride_bytes;
        char *c = (char *)gemm->c + p * job.c.stride_bytes;
        if (job.b.transposed) libxsmm_otrans(plain_b, b, element_bytes, k, n, job.b.leading, n);
        job.kernel.xmm(job.b.transposed ? plain_b : b, a, job.scales ? product : c,
                       b + job.b.stride_bytes, a + job.a.stride_bytes, c + job.c.stride_bytes);
        if (job.scales) add_scaled(&job, product, c);
    }
}

static libxsmm_xmmfunction generate_kernel(const xsmm_job *job) {
    const qn_gemm *gemm = job->gemm;
    const int m = (int)gemm->m, n = (int)gemm->n, k = (int)gemm->k;
    const int a_leading = job->a.leading, b_leading = job->b.transposed ? n : job->b.leading;
    const int c_leading = job->scales ? n : job->c.leading;
    const int flags = job->a.transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
    const int prefetch = LIBXSMM_PREFETCH_AUTO;
    const double alpha = 1, beta = job->scales ? 0 : gemm->beta;
    const float single_alpha = 1, single_beta = (float)beta;
    libxsmm_xmmfunction kernel;
    if (gemm->precision == QN_GEMM_SINGLE)
        kernel.smm = libxsmm_smmdispatch(n, m, k, &b_leading, &a_leading, &c_leading, &single_alpha,
                                         &single_beta, &flags, &prefetch);
    else
        kernel.dmm = libxsmm_dmmdispatch(n, m, k, &b_leading, &a_leading, &c_leading, &alpha, &beta,
                                         &flags, &prefetch);
    return kernel;
}

qn_status gemm_multiply_with_xsmm(qn_exec *exec, const qn_gemm *gemm) {
    if (!gemm_has_products(gemm)) return qn_gemm_batched(exec, gemm, QN_GEMM_TUNED);
    xsmm_job job = {.gemm = gemm,
                    .a = gemm_peer_view(gemm, gemm->a_strides, gemm->k),
                    .b = gemm_peer_view(gemm, gemm->b_strides, gemm->n),
                    .c = gemm_peer_view(gemm, gemm->c_strides, gemm->n),
                    .scales = gemm->alpha != 1 || (gemm->beta != 0 && gemm->beta != 1)};
    job.kernel = generate_kernel(&job);
    if (!job.kernel.xmm)
        return qn_fail(QN_BAD_INPUT, "LIBXSMM has no kernel for these sizes on this processor; use "
                                     "the blas variant");
    const int64_t row_bytes = gemm->n * qn_gemm_element_bytes(gemm->precision);
    job.b_bytes = job.b.transposed ? qn_round_up(gemm->k * row_bytes, QN_ALIGNMENT) : 0;
    job.scratch_bytes =
        job.b_bytes + (job.scales ? qn_round_up(gemm->m * row_bytes, QN_ALIGNMENT) : 0);
    void *scratch = NULL;
    QN_TRY(qn_workspace(exec, qn_exec_threads(exec) * job.scratch_bytes, &scratch));
    job.scratch = scratch;
    return qn_host_threads(exec, "gemm_xsmm", multiply_share, &job);
}

#else

const bool gemm_xsmm_is_built = false;

qn_status gemm_multiply_with_xsmm(QN_UNUSED qn_exec *exec, QN_UNUSED const qn_gemm *gemm) {
    return qn_fail(QN_BAD_INPUT, "the xsmm variant is not available in this build");
}

#endif
