/* MKL's three answers to many small products: a generated kernel for each matrix, the strided
 * batch, and the compact form, which is the interleaved layout. */
#include "routine.h"

#ifdef QUERN_MKL_FILE

#include <quern/vendor.h>

#include <mkl_blas.h>
#include <mkl_cblas.h>
#include <mkl_compact.h>

static struct {
    QN_SYMBOL_SLOT(mkl_cblas_jit_create_sgemm);
    QN_SYMBOL_SLOT(mkl_cblas_jit_create_dgemm);
    QN_SYMBOL_SLOT(mkl_jit_get_sgemm_ptr);
    QN_SYMBOL_SLOT(mkl_jit_get_dgemm_ptr);
    QN_SYMBOL_SLOT(mkl_jit_destroy);
    QN_SYMBOL_SLOT(cblas_sgemm_batch_strided);
    QN_SYMBOL_SLOT(cblas_dgemm_batch_strided);
    QN_SYMBOL_SLOT(mkl_sgemm_compact);
    QN_SYMBOL_SLOT(mkl_dgemm_compact);
} mkl;

typedef struct {
    gemm_peer_view view;
    double alpha, beta;
    MKL_TRANSPOSE a_form, b_form;
    void *jitter;
} mkl_job;

static qn_status prepare(const qn_gemm *gemm, mkl_job *job, bool *takes) {
    const qn_symbol symbols[] = {QN_SYMBOL(mkl, mkl_cblas_jit_create_sgemm),
                                 QN_SYMBOL(mkl, mkl_cblas_jit_create_dgemm),
                                 QN_SYMBOL(mkl, mkl_jit_get_sgemm_ptr),
                                 QN_SYMBOL(mkl, mkl_jit_get_dgemm_ptr),
                                 QN_SYMBOL(mkl, mkl_jit_destroy),
                                 QN_SYMBOL(mkl, cblas_sgemm_batch_strided),
                                 QN_SYMBOL(mkl, cblas_dgemm_batch_strided),
                                 QN_SYMBOL(mkl, mkl_sgemm_compact),
                                 QN_SYMBOL(mkl, mkl_dgemm_compact)};
    QN_TRY(qn_load_library(QUERN_MKL_FILE, symbols, QN_COUNT_OF(symbols)));
    gemm_peer_set_threads(QUERN_MKL_FILE, 1);
    *takes = gemm_peer_view_of(gemm, &job->view);
    job->alpha = gemm->alpha;
    job->beta = gemm->beta;
    job->a_form = job->view.a.transposed ? MKL_TRANS : MKL_NOTRANS;
    job->b_form = job->view.b.transposed ? MKL_TRANS : MKL_NOTRANS;
    return QN_OK;
}

/* Each of our threads calls MKL for its own share. */
static qn_status share_out(qn_exec *exec, void (*work)(void *, qn_team *), void *job) {
    gemm_peer_set_threads(QUERN_MKL_FILE, 1);
    return qn_host_threads(exec, "gemm_mkl", work, job);
}

/* ---- A generated kernel ---- */

/* Where MKL generates nothing, it gives a kernel that calls its plain product. */
static qn_status prepare_jit(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *context,
                             bool *takes) {
    mkl_job *job = context;
    const gemm_peer_view *v = &job->view;
    QN_TRY(prepare(gemm, job, takes));
    *takes = *takes && v->pack == 1;
    if (!*takes) return QN_OK;
    const mkl_jit_status_t status =
        v->single
            ? mkl.mkl_cblas_jit_create_sgemm(&job->jitter, MKL_ROW_MAJOR, job->a_form, job->b_form,
                                             v->m, v->n, v->k, (float)job->alpha, v->a.leading,
                                             v->b.leading, (float)job->beta, v->c.leading)
            : mkl.mkl_cblas_jit_create_dgemm(&job->jitter, MKL_ROW_MAJOR, job->a_form, job->b_form,
                                             v->m, v->n, v->k, job->alpha, v->a.leading,
                                             v->b.leading, job->beta, v->c.leading);
    *takes = status != MKL_JIT_ERROR;
    return QN_OK;
}

static void jit_share(void *context, qn_team *team) {
    const mkl_job *job = context;
    const gemm_peer_view v = job->view;
    const qn_span share = qn_even_share(v.packs, team->rank, team->size);
    void *jitter = job->jitter;
    if (v.single) {
        const sgemm_jit_kernel_t kernel = mkl.mkl_jit_get_sgemm_ptr(jitter);
        for (int64_t p = share.begin; p < share.end; p++)
            kernel(jitter, gemm_peer_matrix(&v.a, p), gemm_peer_matrix(&v.b, p),
                   gemm_peer_matrix(&v.c, p));
    } else {
        const dgemm_jit_kernel_t kernel = mkl.mkl_jit_get_dgemm_ptr(jitter);
        for (int64_t p = share.begin; p < share.end; p++)
            kernel(jitter, gemm_peer_matrix(&v.a, p), gemm_peer_matrix(&v.b, p),
                   gemm_peer_matrix(&v.c, p));
    }
}

static qn_status multiply_jit(qn_exec *exec, void *job) {
    return share_out(exec, jit_share, job);
}

static void release_jit(void *context) {
    const mkl_job *job = context;
    if (job->jitter) mkl.mkl_jit_destroy(job->jitter);
}

/* ---- The strided batch, and the compact form: their counts and offsets have 32 bits ---- */

static int64_t stride_of(const gemm_peer_view *view, const gemm_peer_operand *operand) {
    return operand->stride_bytes / (view->single ? 4 : 8);
}

static int64_t most_packs_in_a_call(const gemm_peer_view *v) {
    return INT32_MAX /
           QN_MAX(QN_MAX(stride_of(v, &v->a), stride_of(v, &v->b)), stride_of(v, &v->c));
}

static void call_batch(const mkl_job *job, int64_t first, int count) {
    const gemm_peer_view *v = &job->view;
    const void *a = gemm_peer_matrix(&v->a, first), *b = gemm_peer_matrix(&v->b, first);
    void *c = gemm_peer_matrix(&v->c, first);
    const CBLAS_TRANSPOSE a_form = v->a.transposed ? CblasTrans : CblasNoTrans;
    const CBLAS_TRANSPOSE b_form = v->b.transposed ? CblasTrans : CblasNoTrans;
    const int a_stride = (int)stride_of(v, &v->a), b_stride = (int)stride_of(v, &v->b);
    const int c_stride = (int)stride_of(v, &v->c);
    if (v->single)
        mkl.cblas_sgemm_batch_strided(CblasRowMajor, a_form, b_form, v->m, v->n, v->k,
                                      (float)job->alpha, a, v->a.leading, a_stride, b, v->b.leading,
                                      b_stride, (float)job->beta, c, v->c.leading, c_stride, count);
    else
        mkl.cblas_dgemm_batch_strided(CblasRowMajor, a_form, b_form, v->m, v->n, v->k, job->alpha,
                                      a, v->a.leading, a_stride, b, v->b.leading, b_stride,
                                      job->beta, c, v->c.leading, c_stride, count);
}

static void call_compact(const mkl_job *job, int64_t first, int count) {
    const gemm_peer_view *v = &job->view;
    const void *a = gemm_peer_matrix(&v->a, first), *b = gemm_peer_matrix(&v->b, first);
    void *c = gemm_peer_matrix(&v->c, first);
    const MKL_COMPACT_PACK format = QN_VECTOR_BYTES == 64   ? MKL_COMPACT_AVX512
                                    : QN_VECTOR_BYTES == 32 ? MKL_COMPACT_AVX
                                                            : MKL_COMPACT_SSE;
    const int matrices = count * (int)v->pack;
    if (v->single)
        mkl.mkl_sgemm_compact(MKL_ROW_MAJOR, job->a_form, job->b_form, v->m, v->n, v->k,
                              (float)job->alpha, a, v->a.leading, b, v->b.leading, (float)job->beta,
                              c, v->c.leading, format, matrices);
    else
        mkl.mkl_dgemm_compact(MKL_ROW_MAJOR, job->a_form, job->b_form, v->m, v->n, v->k, job->alpha,
                              a, v->a.leading, b, v->b.leading, job->beta, c, v->c.leading, format,
                              matrices);
}

static void multiply_span(const mkl_job *job, qn_span span) {
    const int64_t most = most_packs_in_a_call(&job->view);
    for (int64_t first = span.begin; first < span.end; first += most)
        (job->view.pack == 1 ? call_batch : call_compact)(job, first,
                                                          (int)QN_MIN(span.end - first, most));
}

static void span_share(void *context, qn_team *team) {
    const mkl_job *job = context;
    multiply_span(job, qn_even_share(job->view.packs, team->rank, team->size));
}

static qn_status multiply_in_shares(qn_exec *exec, void *job) {
    return share_out(exec, span_share, job);
}

static qn_status multiply_at_once(qn_exec *exec, void *context) {
    const mkl_job *job = context;
    gemm_peer_set_threads(QUERN_MKL_FILE, qn_exec_threads(exec));
    multiply_span(job, (qn_span){0, job->view.packs});
    return QN_OK;
}

static qn_status prepare_batch(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *context,
                               bool *takes) {
    mkl_job *job = context;
    QN_TRY(prepare(gemm, job, takes));
    *takes = *takes && job->view.pack == 1 && most_packs_in_a_call(&job->view) > 0;
    return QN_OK;
}

static qn_status prepare_compact(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *context,
                                 bool *takes) {
    mkl_job *job = context;
    QN_TRY(prepare(gemm, job, takes));
    *takes = *takes && job->view.pack > 1 && most_packs_in_a_call(&job->view) > 0;
    return QN_OK;
}

static const gemm_routine jit = {"jit", sizeof(mkl_job), prepare_jit, multiply_jit, release_jit};
static const gemm_routine batch = {"batch", sizeof(mkl_job), prepare_batch, multiply_in_shares};
static const gemm_routine threaded_batch = {"batch on MKL's threads", sizeof(mkl_job),
                                            prepare_batch, multiply_at_once};
static const gemm_routine compact = {"compact", sizeof(mkl_job), prepare_compact,
                                     multiply_in_shares};
static const gemm_routine *const routines[] = {&jit, &batch, &threaded_batch, &compact, NULL};

const gemm_library gemm_mkl = {"MKL", routines, "no shared operand in layout interleaved",
                               .takes_interleaved = true};

#else

const gemm_library gemm_mkl = {"MKL"};

#endif
