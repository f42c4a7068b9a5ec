/* One BLAS call for each matrix, in a loop that the threads share. */
#include "peers.h"

#ifdef QUERN_BLAS_FILE

#include <quern/native.h>
#include <quern/vendor.h>

#include <cblas.h>

const bool gemm_blas_is_built = true;

static struct {
    QN_SYMBOL_SLOT(cblas_sgemm);
    QN_SYMBOL_SLOT(cblas_dgemm);
    int threads; /* 0 until it is loaded */
} blas;

static qn_status prepare_blas(int threads) {
    if (blas.threads == 0) {
        const qn_symbol symbols[] = {QN_SYMBOL(blas, cblas_sgemm), QN_SYMBOL(blas, cblas_dgemm)};
        QN_TRY(qn_load_library(QUERN_BLAS_FILE, symbols, QN_COUNT_OF(symbols)));
    }
    if (blas.threads != threads) qn_blas_set_threads(QUERN_BLAS_FILE, threads);
    blas.threads = threads;
    return QN_OK;
}

static void multiply_span(const qn_gemm *gemm, qn_span span) {
    const gemm_peer_operand a = gemm_peer_view(gemm, gemm->a_strides, gemm->k);
    const gemm_peer_operand b = gemm_peer_view(gemm, gemm->b_strides, gemm->n);
    const gemm_peer_operand c = gemm_peer_view(gemm, gemm->c_strides, gemm->n);
    const enum CBLAS_TRANSPOSE a_form = a.transposed ? CblasTrans : CblasNoTrans;
    const enum CBLAS_TRANSPOSE b_form = b.transposed ? CblasTrans : CblasNoTrans;
    const int m = (int)gemm->m, n = (int)gemm->n, k = (int)gemm->k;
    for (int64_t p = span.begin; p < span.end; p++) {
        const void *a_matrix = (const char *)gemm->a + p * a.stride_bytes;
        const void *b_matrix = (const char *)gemm->b + p * b.stride_bytes;
        void *c_matrix = (char *)gemm->c + p * c.stride_bytes;
        if (gemm->precision == QN_GEMM_SINGLE)
            blas.cblas_sgemm(CblasRowMajor, a_form, b_form, m, n, k, (float)gemm->alpha, a_matrix,
                             a.leading, b_matrix, b.leading, (float)gemm->beta, c_matrix,
                             c.leading);
        else
            blas.cblas_dgemm(CblasRowMajor, a_form, b_form, m, n, k, gemm->alpha, a_matrix,
                             a.leading, b_matrix, b.leading, gemm->beta, c_matrix, c.leading);
    }
}

static void multiply_share(void *context, qn_team *team) {
    const qn_gemm *gemm = context;
    multiply_span(gemm, qn_even_share(gemm->batch, team->rank, team->size));
}

qn_status gemm_multiply_with_blas(qn_exec *exec, const qn_gemm *gemm) {
    if (!gemm_has_products(gemm)) return qn_gemm_batched(exec, gemm, QN_GEMM_TUNED);
    const int threads = qn_exec_threads(exec);
    if (gemm->batch < threads) { /* too few matrices: the library's own threads share each */
        QN_TRY(prepare_blas(threads));
        multiply_span(gemm, (qn_span){0, gemm->batch});
        return QN_OK;
    }
    QN_TRY(prepare_blas(1));
    return qn_host_threads(exec, "gemm_blas", multiply_share, (void *)gemm);
}

#else

const bool gemm_blas_is_built = false;

qn_status gemm_multiply_with_blas(QN_UNUSED qn_exec *exec, QN_UNUSED const qn_gemm *gemm) {
    return qn_fail(QN_BAD_INPUT, "the blas variant is not available in this build");
}

#endif
