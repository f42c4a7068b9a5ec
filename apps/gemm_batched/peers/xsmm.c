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

/* In LIBXSMM's terms: c = a b, or c += a b, by columns. */
typedef struct {
    int m, n, k, a_leading, b_leading, c_leading;
    bool single, b_transposed, adds;
    int given_a_leading; /* of an `a` that must be transposed first, or else 0 */
} xsmm_shape;

typedef struct {
    const char *a, *b;
    char *c;
} xsmm_operands;

#if LIBXSMM_VERSION_MAJOR >= 2

typedef struct {
    libxsmm_gemmfunction multiply;
    libxsmm_meltwfunction_unary transpose;
} xsmm_kernels;

static bool generate_kernels(const xsmm_shape *s, xsmm_kernels *kernels) {
    const libxsmm_datatype type = s->single ? LIBXSMM_DATATYPE_F32 : LIBXSMM_DATATYPE_F64;
    const libxsmm_bitfield flags = (s->b_transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : 0) |
                                   (s->adds ? 0 : LIBXSMM_GEMM_FLAG_BETA_0);
    kernels->multiply = libxsmm_dispatch_gemm(
        libxsmm_create_gemm_shape(s->m, s->n, s->k, s->a_leading, s->b_leading, s->c_leading, type,
                                  type, type, type),
        flags, LIBXSMM_GEMM_PREFETCH_AL2);
    if (s->given_a_leading == 0) return kernels->multiply != NULL;
    kernels->transpose = libxsmm_dispatch_meltw_unary(
        LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_NORMT,
        libxsmm_create_meltw_unary_shape(s->k, s->m, s->given_a_leading, s->m, type, type, type),
        LIBXSMM_MELTW_FLAG_UNARY_NONE);
    return kernels->multiply != NULL && kernels->transpose != NULL;
}

static void transpose(const xsmm_kernels *kernels, QN_UNUSED const xsmm_shape *s, const char *from,
                      char *to) {
    libxsmm_meltw_unary_param arguments;
    arguments.in.primary = (void *)from;
    arguments.out.primary = to;
    kernels->transpose(&arguments);
}

/* The other arguments are never read, and clearing them would cost as much as a tiny product. */
static void multiply(const xsmm_kernels *kernels, xsmm_operands now, xsmm_operands next) {
    libxsmm_gemm_param arguments;
    arguments.a.primary = (void *)now.a, arguments.a.senary = (void *)next.a;
    arguments.b.primary = (void *)now.b, arguments.b.senary = (void *)next.b;
    arguments.c.primary = now.c, arguments.c.senary = next.c;
    kernels->multiply(&arguments);
}

#else

typedef libxsmm_xmmfunction xsmm_kernels;

static bool generate_kernels(const xsmm_shape *s, xsmm_kernels *kernels) {
    const int flags = s->b_transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
    const int prefetch = LIBXSMM_PREFETCH_AUTO;
    const double alpha = 1, beta = s->adds;
    const float single_alpha = 1, single_beta = s->adds;
    if (s->single)
        kernels->smm =
            libxsmm_smmdispatch(s->m, s->n, s->k, &s->a_leading, &s->b_leading, &s->c_leading,
                                &single_alpha, &single_beta, &flags, &prefetch);
    else
        kernels->dmm = libxsmm_dmmdispatch(s->m, s->n, s->k, &s->a_leading, &s->b_leading,
                                           &s->c_leading, &alpha, &beta, &flags, &prefetch);
    return kernels->xmm != NULL;
}

static void transpose(QN_UNUSED const xsmm_kernels *kernels, const xsmm_shape *s, const char *from,
                      char *to) {
    libxsmm_otrans(to, from, s->single ? 4 : 8, s->k, s->m, s->given_a_leading, s->m);
}

static void multiply(const xsmm_kernels *kernels, xsmm_operands now, xsmm_operands next) {
    kernels->xmm(now.a, now.b, now.c, next.a, next.b, next.c);
}

#endif

typedef struct {
    const qn_gemm *gemm;
    gemm_peer_operand a, b, c;
    bool scales; /* the product goes to scratch memory, and is then added to C */
    xsmm_shape shape;
    xsmm_kernels kernels;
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
    char *plain_b = job.scratch + team->rank * job.scratch_bytes, *product = plain_b + job.b_bytes;
    for (int64_t p = share.begin; p < share.end; p++) {
        const char *a = (const char *)gemm->a + p * job.a.stride_bytes;
        const char *b = (const char *)gemm->b + p * job.b.stride_bytes;
        char *c = (char *)gemm->c + p * job.c.stride_bytes;
        if (job.b.transposed) transpose(&job.kernels, &job.shape, b, plain_b);
        multiply(&job.kernels,
                 (xsmm_operands){job.b.transposed ? plain_b : b, a, job.scales ? product : c},
                 (xsmm_operands){b + job.b.stride_bytes, a + job.a.stride_bytes,
                                 c + job.c.stride_bytes});
        if (job.scales) add_scaled(&job, product, c);
    }
}

qn_status gemm_multiply_with_xsmm(qn_exec *exec, const qn_gemm *gemm) {
    if (!gemm_has_products(gemm)) return qn_gemm_batched(exec, gemm, QN_GEMM_TUNED);
    xsmm_job job = {.gemm = gemm,
                    .a = gemm_peer_view(gemm, gemm->a_strides, gemm->k),
                    .b = gemm_peer_view(gemm, gemm->b_strides, gemm->n),
                    .c = gemm_peer_view(gemm, gemm->c_strides, gemm->n),
                    .scales = gemm->alpha != 1 || (gemm->beta != 0 && gemm->beta != 1)};
    const int n = (int)gemm->n;
    job.shape = (xsmm_shape){.m = n,
                             .n = (int)gemm->m,
                             .k = (int)gemm->k,
                             .a_leading = job.b.transposed ? n : job.b.leading,
                             .b_leading = job.a.leading,
                             .c_leading = job.scales ? n : job.c.leading,
                             .single = gemm->precision == QN_GEMM_SINGLE,
                             .b_transposed = job.a.transposed,
                             .adds = !job.scales && gemm->beta == 1,
                             .given_a_leading = job.b.transposed ? job.b.leading : 0};
    if (!generate_kernels(&job.shape, &job.kernels))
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
