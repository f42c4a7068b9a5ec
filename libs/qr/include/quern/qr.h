/* Quern::qr: QR factorisation of tall matrices whose rows are split over ranks.
 *
 *     qn_qr *qr;
 *     QN_TRY(qn_qr_create(exec, comm, my_rows, cols, QN_QR_TUNED, &qr));
 *     QN_TRY(qn_qr_factor(qr, QN_QR_AUTO, a, r, NULL));        a becomes Q
 *     qn_qr_destroy(qr);
 *
 * A tall matrix is this rank's rows, in device memory, with contiguous columns (QN_LAYOUT_LEFT, any
 * column stride). A rank may have any number of rows, or none. R is in host memory, in any layout,
 * and is the same on every rank. Results have the same bits on every run and for any number of
 * threads, except with the vendors' variants. */
#ifndef QUERN_QR_H
#define QUERN_QR_H

#include <quern/comm.h>
#include <quern/view.h>

QN_BEGIN_C

/* Every rank holds a few matrices of cols x cols. */
enum { QN_QR_MAX_COLS = 4096 };

typedef enum {
    QN_QR_AUTO, /* Cholesky QR, shifted where needed, or else TSQR: takes any finite matrix */
    QN_QR_MGS,
    QN_QR_CGS2,
    QN_QR_DCGS2,
    QN_QR_CHOLQR2,
    QN_QR_SCHOLQR3,
    QN_QR_TSQR /* takes any finite matrix */
} qn_qr_method;

/* All but the first two are for comparison. Asked for a method that it lacks, each runs the first
 * that is named here. */
typedef enum {
    QN_QR_TUNED,
    QN_QR_PORTABLE,
    QN_QR_BLAS,     /* QN_QR_MGS, QN_QR_CGS2 and QN_QR_CHOLQR2 from calls of levels 1, 2 and 3, on
                       serial and openmp */
    QN_QR_CUBLAS,   /* the same on cuda */
    QN_QR_LAPACK,   /* QN_QR_TSQR with geqrf and orgqr on each rank, on serial and openmp */
    QN_QR_CUSOLVER, /* the same on cuda */
    QN_QR_MKL       /* as QN_QR_BLAS, from Intel's library */
} qn_qr_variant;

/* The values of the two types above, in order. */
#define QN_QR_METHOD_NAMES "auto|mgs|cgs2|dcgs2|cholqr2|scholqr3|tsqr"
#define QN_QR_VARIANT_NAMES "tuned|portable|blas|cublas|lapack|cusolver|mkl"

const char *qn_qr_method_name(qn_qr_method method);

/* What a factorisation or a step did, over all ranks. */
typedef struct {
    qn_qr_method method; /* the one that gave the result; never QN_QR_AUTO */
    int rounds;          /* Gram matrices that were formed, */
    int sampled_rounds;  /* those from a sample of the rows, */
    int shifted_rounds;  /* and those whose Cholesky factorisation needed a shift */
    int64_t reductions;
    double reads, writes, flops; /* reads and writes count numbers */
} qn_qr_report;

/* ---- Plans ---- */

/* The workspace for matrices of these rows, and of any number of columns up to `cols`. */
typedef struct qn_qr qn_qr;

/* Collective. `rows` is this rank's count; all ranks together need at least `cols`. With a NULL
 * `comm` this process works alone. The plan borrows `exec` and `comm`; the caller owns *qr. */
qn_status qn_qr_create(qn_exec *exec, qn_comm *comm, int64_t rows, int64_t cols,
                       qn_qr_variant variant, qn_qr **qr) QN_MUST_CHECK;

/* Local. Accepts NULL. */
void qn_qr_destroy(qn_qr *qr);

/* Local. Refuses the shape of a whole matrix that no plan takes. */
qn_status qn_qr_check_shape(int64_t total_rows, int64_t cols) QN_MUST_CHECK;

/* Local. About the most that a plan allocates, apart from a vendor's own workspace, which for
 * QN_QR_CUBLAS with QN_QR_CHOLQR2 is a copy of the matrix. */
double qn_qr_device_bytes(int64_t rows, int64_t cols);
double qn_qr_host_bytes(int64_t cols);

/* Local. An uninitialised tall matrix with the column stride that runs fastest. The caller frees it
 * with qn_view_free. */
qn_status qn_qr_matrix_create(qn_exec *exec, const char *label, int64_t rows, int64_t cols,
                              qn_f64_2d *matrix) QN_MUST_CHECK;

/* ---- Factorising ---- */

/* Collective. Overwrites `a` with Q, and `r` with an upper triangle whose diagonal is not negative.
 * `report` may be NULL. A method that cannot go on gives QN_CHECK_FAILED on every rank and names
 * the column, counted from 0; `a` is then lost. Later work on the executor sees Q. */
qn_status qn_qr_factor(qn_qr *qr, qn_qr_method method, qn_f64_2d a, qn_f64_2d r,
                       qn_qr_report *report) QN_MUST_CHECK;

/* ---- Krylov solvers. A column may have any finite scale. One that lies in the span of those
 * before it, to rounding, becomes zero, and so does its diagonal coefficient; a basis may hold such
 * columns. One that is not finite gives QN_CHECK_FAILED on every rank. `report` may be NULL. ----
 */

/* Collective. A step of Arnoldi: makes `column` orthogonal to the k orthonormal columns of `basis`
 * (0 <= k <= cols) by projecting twice, and normalises it. The host array `h` gets k + 1 numbers:
 * the old column is basis h[0..k) + h[k] times the new. */
qn_status qn_qr_orthogonalize(qn_qr *qr, qn_const_f64_2d basis, qn_f64_1d column,
                              double *h) QN_MUST_CHECK;

/* Collective. The same for a block: the first `known` of v's n columns are the basis, and the rest
 * become orthonormal to it and to each other. The old block is the new v times `h`, a host matrix
 * of n x (n - known) in any layout, whose last rows are an upper triangle. A well-conditioned block
 * of up to eight columns takes two reductions and three reads of the basis, as one column does. */
qn_status qn_qr_orthogonalize_block(qn_qr *qr, qn_f64_2d v, int64_t known, qn_f64_2d h,
                                    qn_qr_report *report) QN_MUST_CHECK;

/* Collective. A step of Arnoldi with one reduction and two reads of the basis, which finishes each
 * column a step late. Of v's n >= 2 columns, the last is the operator A times the one before it, as
 * that stands: the starting vector b at the first step, and later what the step before left there.
 * The step finishes column n - 2, and leaves the last unfinished.
 *
 * `r` is the leading n x n of one host matrix, in any layout, that is kept from step to step. It
 * becomes the triangle with [b, A v(:, 0..n - 1)] = v r, so r(0, 0) is b's length and the other
 * columns are the Hessenberg matrix. Its last column is unfinished too. */
qn_status qn_qr_orthogonalize_delayed(qn_qr *qr, qn_f64_2d v, qn_f64_2d r,
                                      qn_qr_report *report) QN_MUST_CHECK;

/* Collective. After the last such step, and with its arguments, finishes both last columns. */
qn_status qn_qr_finish_delayed(qn_qr *qr, qn_f64_2d v, qn_f64_2d r,
                               qn_qr_report *report) QN_MUST_CHECK;

/* ---- Judging a result. These use none of the tuned kernels. 2-norms are estimated from below, by
 * power iteration. ---- */

/* Collective. The 2-norm of I - Q'Q. */
qn_status qn_qr_loss(qn_qr *qr, qn_const_f64_2d q, double *loss) QN_MUST_CHECK;

/* Collective. |A - QR| / |A| in the Frobenius norm. */
qn_status qn_qr_residual(qn_qr *qr, qn_const_f64_2d a, qn_const_f64_2d q, qn_const_f64_2d r,
                         double *residual) QN_MUST_CHECK;

typedef struct {
    int64_t rank;                      /* to rounding, by pivoting the columns of R */
    double condition;                  /* in the 2-norm; infinite for a singular R */
    double scaled_condition;           /* the same with columns of length 1 */
    double loss_limit, residual_limit; /* what the method keeps within on such a matrix */
} qn_qr_summary;

/* Local. What the `r` that `method` gave tells about A. */
qn_status qn_qr_summarize(qn_qr *qr, qn_qr_method method, qn_const_f64_2d r,
                          qn_qr_summary *summary) QN_MUST_CHECK;

QN_END_C

#endif
