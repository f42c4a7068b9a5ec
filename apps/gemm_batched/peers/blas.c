/* One BLAS call for each matrix, in a loop that the threads share. */
#include "routine.h"

#ifdef QUERN_BLAS_FILE

#include <quern/vendor.h>

#include QUERN_BLAS_HEADER

typedef struct {
    const qn_gemm *gemm;
    gemm_peer_view view;
    QN_SYMBOL_SLOT(cblas_sgemm);
    QN_SYMBOL_SLOT(cblas_dgemm);
} blas_job;

static qn_status prepare(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *context, bool *takes) {
    blas_job *job = context;
    job->gemm = gemm;
    *takes = gemm_peer_view_of(gemm, &job->view) && job->view.pack == 1;
    const qn_symbol symbols[] = {QN_SYMBOL(*job, cblas_sgemm), QN_SYMBOL(*job, cblas_dgemm)};
    return qn_load_library(QUERN_BLAS_FILE, symbols, QN_COUNT_OF(symbols));
}

static void multiply_span(const blas_job *job, qn_span span) {
    const gemm_peer_view v = job->view;
    const double alpha = job->gemm->alpha, beta = job->gemm->beta;
    const enum CBLAS_TRANSPOSE a_form = v.a.transposed ? CblasTrans : CblasNoTrans;
    const enum CBLAS_TRANSPOSE b_form = v.b.transposed ? CblasTrans : CblasNoTrans;
    for (int64_t p = span.begin; p < span.end; p++) {
        const void *a = gemm_peer_matrix(&v.a, p), *b = gemm_peer_matrix(&v.b, p);
        void *c = gemm_peer_matrix(&v.c, p);
        if (v.single)
            job->cblas_sgemm(CblasRowMajor, a_form, b_form, v.m, v.n, v.k, (float)alpha, a,
                             v.a.leading, b, v.b.leading, (float)beta, c, v.c.leading);
        else
            job->cblas_dgemm(CblasRowMajor, a_form, b_form, v.m, v.n, v.k, alpha, a, v.a.leading, b,
                             v.b.leading, beta, c, v.c.leading);
    }
}

static void multiply_share(void *context, qn_team *team) {
    const blas_job *job = context;
    multiply_span(job, qn_even_share(job->view.packs, team->rank, team->size));
}

static qn_status multiply(qn_exec *exec, void *context) {
    const blas_job *job = context;
    const int threads = qn_exec_threads(exec);
    if (job->view.packs < threads) { /* too few matrices: the library's own threads share each */
        gemm_peer_set_threads(QUERN_BLAS_FILE, threads);
        multiply_span(job, (qn_span){0, job->view.packs});
        return QN_OK;
    }
    gemm_peer_set_threads(QUERN_BLAS_FILE, 1);
    return qn_host_threads(exec, "gemm_blas", multiply_share, context);
}

static const gemm_routine loop = {"gemm", sizeof(blas_job), prepare, multiply};
static const gemm_routine *const routines[] = {&loop, NULL};

const gemm_library gemm_blas = {"BLAS", routines, "layout right"};

#else

const gemm_library gemm_blas = {"a BLAS with a C interface"};

#endif
