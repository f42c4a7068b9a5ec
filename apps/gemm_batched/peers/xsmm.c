/* LIBXSMM's generated kernel for each matrix, with or without a prefetch of the next, in a loop
 * that the threads share.
 *
 * Its kernels hold matrices by columns, so they compute C' = B' A'. They take neither a transposed
 * first operand, nor an alpha but 1, nor a beta but 0 or 1: those cases pass through scratch
 * memory. */
#include "xsmm.h"

#ifdef QUERN_HAVE_XSMM

/* In LIBXSMM's terms: c = a b, or c += a b, by columns. */
typedef struct {
    int m, n, k, a_leading, b_leading, c_leading;
    bool single, b_transposed, adds;
    int prefetch;
    int given_a_leading; /* of an `a` that must be transposed first, or else 0 */
} xsmm_shape;

typedef struct {
    const char *a, *b;
    char *c;
} xsmm_operands;

#if LIBXSMM_VERSION_MAJOR >= 2

enum { PREFETCH = LIBXSMM_GEMM_PREFETCH_AL2 };

typedef struct {
    libxsmm_gemmfunction multiply;
    libxsmm_meltwfunction_unary transpose;
} xsmm_kernels;

static bool generate_kernels(const xsmm_shape *s, xsmm_kernels *kernels) {
    const libxsmm_datatype type = gemm_xsmm_type(s->single);
    const libxsmm_bitfield flags = (s->b_transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : 0) |
                                   (s->adds ? 0 : LIBXSMM_GEMM_FLAG_BETA_0);
    kernels->multiply = libxsmm_dispatch_gemm(
        libxsmm_create_gemm_shape(s->m, s->n, s->k, s->a_leading, s->b_leading, s->c_leading, type,
                                  type, type, type),
        flags, s->prefetch);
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

enum { PREFETCH = LIBXSMM_PREFETCH_AUTO };

typedef libxsmm_xmmfunction xsmm_kernels;

static bool generate_kernels(const xsmm_shape *s, xsmm_kernels *kernels) {
    const int flags = s->b_transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
    const double alpha = 1, beta = s->adds;
    const float single_alpha = 1, single_beta = s->adds;
    if (s->single)
        kernels->smm =
            libxsmm_smmdispatch(s->m, s->n, s->k, &s->a_leading, &s->b_leading, &s->c_leading,
                                &single_alpha, &single_beta, &flags, &s->prefetch);
    else
        kernels->dmm = libxsmm_dmmdispatch(s->m, s->n, s->k, &s->a_leading, &s->b_leading,
                                           &s->c_leading, &alpha, &beta, &flags, &s->prefetch);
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
    gemm_peer_view view;
    bool scales; /* the product goes to scratch memory, and is then added to C */
    xsmm_shape shape;
    xsmm_kernels kernels;
    char *scratch;
    int64_t b_bytes, scratch_bytes; /* of one thread */
} xsmm_job;

static void add_scaled(const xsmm_job *job, const void *product, void *c) {
    const qn_gemm *gemm = job->gemm;
    const double alpha = gemm->alpha, beta = gemm->beta;
    for (int64_t i = 0; i < gemm->m; i++) {
        if (gemm->precision == QN_GEMM_SINGLE) {
            const float *from = (const float *)product + i * gemm->n;
            float *to = (float *)c + i * job->view.c.leading;
            for (int64_t j = 0; j < gemm->n; j++)
                to[j] = (float)alpha * from[j] + (beta == 0 ? 0 : (float)beta * to[j]);
        } else {
            const double *from = (const double *)product + i * gemm->n;
            double *to = (double *)c + i * job->view.c.leading;
            for (int64_t j = 0; j < gemm->n; j++)
                to[j] = alpha * from[j] + (beta == 0 ? 0 : beta * to[j]);
        }
    }
}

QN_INLINE void multiply_span(const xsmm_job *job, qn_span span, char *plain_b, char *product) {
    const gemm_peer_view v = job->view;
    const xsmm_kernels kernels = job->kernels;
    for (int64_t p = span.begin; p < span.end; p++) {
        const char *a = gemm_peer_matrix(&v.a, p), *b = gemm_peer_matrix(&v.b, p);
        char *c = gemm_peer_matrix(&v.c, p);
        if (plain_b) transpose(&kernels, &job->shape, b, plain_b);
        multiply(&kernels, (xsmm_operands){plain_b ? plain_b : b, a, product ? product : c},
                 (xsmm_operands){b + v.b.stride_bytes, a + v.a.stride_bytes, c + v.c.stride_bytes});
        if (product) add_scaled(job, product, c);
    }
}

static void multiply_share(void *context, qn_team *team) {
    const xsmm_job *job = context;
    const qn_span share = qn_even_share(job->view.packs, team->rank, team->size);
    if (job->scratch_bytes == 0) {
        multiply_span(job, share, NULL, NULL);
        return;
    }
    char *own = job->scratch + team->rank * job->scratch_bytes;
    multiply_span(job, share, job->view.b.transposed ? own : NULL,
                  job->scales ? own + job->b_bytes : NULL);
}

static qn_status multiply_all(qn_exec *exec, void *context) {
    xsmm_job *job = context;
    void *scratch = NULL;
    QN_TRY(qn_workspace(exec, qn_exec_threads(exec) * job->scratch_bytes, &scratch));
    job->scratch = scratch;
    return qn_host_threads(exec, "gemm_xsmm", multiply_share, job);
}

static bool prepare(const qn_gemm *gemm, int prefetch, xsmm_job *job) {
    const gemm_peer_view *v = &job->view;
    if (!gemm_peer_view_of(gemm, &job->view) || v->pack != 1) return false;
    job->gemm = gemm;
    job->scales = !gemm_xsmm_takes_factors(gemm);
    job->shape = (xsmm_shape){.m = v->n,
                              .n = v->m,
                              .k = v->k,
                              .a_leading = v->b.transposed ? v->n : v->b.leading,
                              .b_leading = v->a.leading,
                              .c_leading = job->scales ? v->n : v->c.leading,
                              .single = v->single,
                              .b_transposed = v->a.transposed,
                              .adds = !job->scales && gemm->beta == 1,
                              .prefetch = prefetch,
                              .given_a_leading = v->b.transposed ? v->b.leading : 0};
    const int64_t row_bytes = gemm->n * qn_gemm_element_bytes(gemm->precision);
    job->b_bytes = v->b.transposed ? qn_round_up(gemm->k * row_bytes, QN_ALIGNMENT) : 0;
    job->scratch_bytes =
        job->b_bytes + (job->scales ? qn_round_up(gemm->m * row_bytes, QN_ALIGNMENT) : 0);
    return generate_kernels(&job->shape, &job->kernels);
}

static qn_status prepare_plain(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *job,
                               bool *takes) {
    *takes = prepare(gemm, LIBXSMM_GEMM_PREFETCH_NONE, job);
    return QN_OK;
}

static qn_status prepare_prefetching(QN_UNUSED qn_exec *exec, const qn_gemm *gemm, void *job,
                                     bool *takes) {
    *takes = prepare(gemm, PREFETCH, job);
    return QN_OK;
}

static const gemm_routine plain = {"gemm", sizeof(xsmm_job), prepare_plain, multiply_all};
static const gemm_routine prefetching = {"gemm with prefetch", sizeof(xsmm_job),
                                         prepare_prefetching, multiply_all};

#if LIBXSMM_VERSION_MAJOR >= 2
static const gemm_routine *const routines[] = {&plain, &prefetching, &gemm_xsmm_packed, NULL};
const gemm_library gemm_xsmm = {
    "LIBXSMM", routines,
    "sizes that it has a kernel for and, in layouts left and interleaved, alpha 1, beta 0 or 1, "
    "and no transposed or shared operand",
    .takes_left = true, .takes_interleaved = true};
#else
static const gemm_routine *const routines[] = {&plain, &prefetching, NULL};
const gemm_library gemm_xsmm = {"LIBXSMM", routines, "sizes that it has a kernel for"};
#endif

#else

const gemm_library gemm_xsmm = {"LIBXSMM"};

#endif
