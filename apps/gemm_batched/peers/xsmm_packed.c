/* LIBXSMM 2's packed kernel, whose vectors lie across the batch. It holds matrices by columns.
 *
 * In the interleaved layout it computes C' = B' A', and the threads share the packs. In the left
 * layout the whole batch is one pack, so they share the columns of C. */
#include "xsmm.h"

#if defined(QUERN_HAVE_XSMM) && LIBXSMM_VERSION_MAJOR >= 2

typedef struct {
    gemm_peer_operand a, b, c; /* as the kernel takes them; a stride leads to the next piece */
    int64_t pieces;            /* packs, or columns */
    bool by_columns;
    libxsmm_gemmfunction kernel, wider; /* the second is for a thread with one more column */
} packed_job;

static libxsmm_gemmfunction generate(const qn_gemm *gemm, const packed_job *job, int64_t rows,
                                     int64_t columns, int64_t width) {
    const libxsmm_datatype type = gemm_xsmm_type(gemm->precision == QN_GEMM_SINGLE);
    return libxsmm_create_packed_gemm(
        libxsmm_create_gemm_shape((int)rows, (int)columns, (int)gemm->k, job->a.leading,
                                  job->b.leading, job->c.leading, type, type, type, type),
        gemm->beta == 0 ? LIBXSMM_GEMM_FLAG_BETA_0 : 0, LIBXSMM_GEMM_PREFETCH_NONE, (int)width);
}

static bool prepare_interleaved(const qn_gemm *gemm, packed_job *job) {
    gemm_peer_view view;
    if (!gemm_peer_view_of(gemm, &view) || view.a.transposed || view.b.transposed ||
        QN_MAX(QN_MAX(view.a.stride_bytes, view.b.stride_bytes), view.c.stride_bytes) > INT32_MAX)
        return false;
    *job = (packed_job){view.b, view.a, view.c, view.packs};
    job->kernel = generate(gemm, job, gemm->n, gemm->m, view.pack);
    return job->kernel != NULL;
}

/* The kernel's offsets have 32 bits. */
static bool view_left(const qn_gemm *gemm, const void *data, qn_gemm_strides strides, int64_t rows,
                      int64_t columns, gemm_peer_operand *operand) {
    const int64_t column_bytes = strides.column * qn_gemm_element_bytes(gemm->precision);
    *operand =
        (gemm_peer_operand){(char *)data, false, (int)(strides.column / gemm->batch), column_bytes};
    return strides.batch == 1 && strides.row == gemm->batch && operand->leading >= rows &&
           columns * column_bytes <= INT32_MAX;
}

static bool prepare_left(const qn_gemm *gemm, int threads, packed_job *job) {
    if (!view_left(gemm, gemm->a, gemm->a_strides, gemm->m, gemm->k, &job->a) ||
        !view_left(gemm, gemm->b, gemm->b_strides, gemm->k, gemm->n, &job->b) ||
        !view_left(gemm, gemm->c, gemm->c_strides, gemm->m, gemm->n, &job->c))
        return false;
    job->by_columns = true;
    job->pieces = gemm->n;
    const int64_t columns = gemm->n / threads;
    if (columns > 0) job->kernel = generate(gemm, job, gemm->m, columns, gemm->batch);
    job->wider = generate(gemm, job, gemm->m, columns + 1, gemm->batch);
    return job->wider != NULL && (columns == 0 || job->kernel != NULL);
}

static qn_status prepare(qn_exec *exec, const qn_gemm *gemm, void *job, bool *takes) {
    libxsmm_init();
    *takes = gemm_xsmm_takes_factors(gemm) &&
             (gemm->c_strides.pack > 1 ? prepare_interleaved(gemm, job)
                                       : prepare_left(gemm, qn_exec_threads(exec), job));
    return QN_OK;
}

static void multiply_share(void *context, qn_team *team) {
    const packed_job job = *(const packed_job *)context;
    const qn_span share = qn_even_share(job.pieces, team->rank, team->size);
    const int64_t count = share.end - share.begin;
    const libxsmm_gemmfunction kernel =
        job.by_columns && count > job.pieces / team->size ? job.wider : job.kernel;
    libxsmm_gemm_param arguments;
    for (int64_t p = share.begin; p < share.end; p += job.by_columns ? count : 1) {
        arguments.a.primary = gemm_peer_matrix(&job.a, job.by_columns ? 0 : p);
        arguments.b.primary = gemm_peer_matrix(&job.b, p);
        arguments.c.primary = gemm_peer_matrix(&job.c, p);
        kernel(&arguments);
    }
}

static qn_status multiply(qn_exec *exec, void *job) {
    return qn_host_threads(exec, "gemm_xsmm", multiply_share, job);
}

static void release(void *context) {
    const packed_job *job = context;
    if (job->kernel) libxsmm_release_kernel((const void *)job->kernel);
    if (job->wider) libxsmm_release_kernel((const void *)job->wider);
}

const gemm_routine gemm_xsmm_packed = {"packed", sizeof(packed_job), prepare, multiply, release};

#endif
