/* The seam between the methods and the kernels: each variant is a table of the operations that it
 * does in its own way. All are local, and an entry left NULL is done by the portable kernels. */
#ifndef QR_VARIANTS_H
#define QR_VARIANTS_H

#include "../plan.h"

QN_BEGIN_C

enum { QR_LINE = 64 / sizeof(double) }; /* doubles in a cache line */

/* One pass over a tall matrix: X = A inv(T1) inv(T2), by substitution. It forms X'X after at most
 * one solve, or stores X over A, or both. A solve gives the same bits in every kind of sweep.
 *
 * The triangles are packed: row-major, one below the other, padded with zeros to a multiple of
 * QR_PANEL, with reciprocals on the diagonal and negated entries above it. qr->staged has a copy.
 */
typedef struct {
    qn_f64_2d a;
    qn_f64_2d triangles;
    int solves;
    bool store, gram;
} qr_sweep;

/* One pass of MGS. The first `pending` columns are those of Q that the later ones have yet to lose.
 * The last of them, p, is first multiplied by c(p, p). Each later column k then gains c(p, k) times
 * each pending column p in turn, and is multiplied with the first later one, which is stored. */
typedef struct {
    qn_f64_2d a;
    const double *c; /* on the device, row-major, as wide as `a` */
    int pending;     /* up to QR_MGS_DELAY */
    bool stores_all;
} qr_mgs_step;

/* One pass over a basis of k columns, and w more, x, with 1 <= w <= QR_BLOCK_COLS.
 *
 * If it `updates`, column j of x first becomes, and is stored as,
 * (x(:, j) + basis c(0..k, j) + x(:, 0..j) c(k..k + j, j)) c(k + j, j), with the new earlier
 * columns. The (k + w) x w matrix c is row-major in qr->staged, which the caller may then reuse.
 *
 * If it `sums`, it returns with this rank's [basis x]'x in qr->sums, (k + w) x w and row-major.
 * Only the upper triangle of x'x is needed. */
typedef struct {
    qn_const_f64_2d basis;
    qn_f64_2d x;
    bool updates, sums;
} qr_projection;

/* A tall matrix as BLAS takes it. */
typedef struct {
    double *data;
    int rows, cols, stride;
} qr_blas_matrix;

/* An operation that sums over rows sets *partials (qr_reserve_partials) and leaves the adding up to
 * its caller. Those of a Gram matrix are entries i * cols + j, for i <= j. */
struct qr_kernels {
    qn_status (*open)(qn_qr *qr);
    void (*close)(qn_qr *qr); /* optional; called if `open` set qr->vendor */
    qn_qr_method own_method;  /* runs in place of one that a vendor lacks; else QN_QR_AUTO */

    /* Level 1, on columns of qr->rows numbers. The dot product goes to the host. */
    qn_status (*dot)(qn_qr *qr, const double *x, const double *y, double *result);
    qn_status (*scale)(qn_qr *qr, double alpha, double *x);
    qn_status (*axpy)(qn_qr *qr, double alpha, const double *x, double *y);

    /* Levels 2 and 3 of a vendor's BLAS, for column-major device memory and at least one row. A
     * variant that has them makes CGS2 and CholeskyQR2 of them. syrk gives the lower triangle of
     * a'a. gemm, which gives from c, is there only if it beats trsm. */
    qn_status (*gemv)(qn_qr *qr, bool transposed, double alpha, qr_blas_matrix a, const double *x,
                      double beta, double *y);
    qn_status (*syrk)(qn_qr *qr, qr_blas_matrix a, double *gram);
    qn_status (*trsm)(qn_qr *qr, qr_blas_matrix a, const double *r); /* a becomes a inv(r) */
    qn_status (*gemm)(qn_qr *qr, qr_blas_matrix to, qr_blas_matrix from, const double *c);

    qn_status (*mgs_step)(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials);

    qn_status (*project)(qn_qr *qr, const qr_projection *pass);

    /* A whole sweep, for up to `sweep_cols` columns, and its two halves for wider matrices. */
    qn_status (*sweep)(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials);
    int64_t sweep_cols;
    qn_status (*solve)(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle);
    qn_status (*gram)(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials);

    /* Overwrites `a`, which has no fewer rows than columns, with Q, and the device matrix `r`
     * with R. */
    qn_status (*householder)(qn_qr *qr, qn_f64_2d a, qn_f64_2d r);
};

/* Fails if the variant is not in this build or not for this back end. */
qn_status qr_find_kernels(const qn_exec *exec, qn_qr_variant variant,
                          const qr_kernels **kernels) QN_MUST_CHECK;

/* Queues the adding up of partial sums, into qr->sums from entry `first`. With `upper_of` set,
 * those below the diagonal of a matrix of that width are zero. */
qn_status qr_add_up(qn_qr *qr, qn_f64_2d partials, int64_t upper_of, int64_t first) QN_MUST_CHECK;

/* ---- The portable kernels. This sweep and the GPU's take up to QR_PANEL columns. ---- */

qn_status qr_portable_project(qn_qr *qr, const qr_projection *pass) QN_MUST_CHECK;
qn_status qr_portable_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials);
qn_status qr_portable_solve(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from,
                            qn_const_f64_2d triangle);
qn_status qr_portable_gram(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials);

/* ---- The tuned kernels ---- */

qn_status qr_cpu_mgs_step(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials);
qn_status qr_cpu_project(qn_qr *qr, const qr_projection *pass);
qn_status qr_cpu_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials);

qn_status qr_cuda_mgs_step(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials);
qn_status qr_cuda_project(qn_qr *qr, const qr_projection *pass);
qn_status qr_cuda_project_tiles(qn_qr *qr, const qr_projection *pass); /* only queues its sums */
qn_status qr_cuda_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials);
qn_status qr_cuda_solve(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle);
qn_status qr_cuda_gram(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials);

/* ---- The vendors' tables; each is NULL in a build that did not find its library ---- */

const qr_kernels *qr_blas_kernels(void);
const qr_kernels *qr_mkl_kernels(void);
const qr_kernels *qr_lapack_kernels(void);
const qr_kernels *qr_cublas_kernels(void);
const qr_kernels *qr_cusolver_kernels(void);

/* Vendors index with 32 bits. */
qn_status qr_require_int(int64_t count) QN_MUST_CHECK;

/* Sets the square `r` to the upper triangle at the top of `a`. */
qn_status qr_copy_upper(qn_qr *qr, qn_f64_2d r, qn_f64_2d a) QN_MUST_CHECK;

/* The rows that one partial sum of `width` results for each column covers: few enough to keep
 * rounding errors small, and enough to keep the partial sums a small share of the matrix. */
static inline int64_t qr_chunk_rows(int64_t width) {
    return qn_round_up(QN_MAX(1, width) * 2 * QR_SPARE_SHARE, 1024);
}

/* A short matrix is cut finer, into whole tiles, until a GPU has enough teams. */
enum { QR_TILE_ROWS = 128, QR_MANY_TEAMS = 512, QR_TEAM_WARPS = 4 };

/* For a Gram matrix, in which each chunk has a task for each pair of panels. */
static inline int64_t qr_finest_chunk_rows(int64_t rows, int64_t cols, int tasks_per_team) {
    const int64_t panels = qn_ceil_div(cols, QR_PANEL), pairs = panels * (panels + 1) / 2;
    return qn_round_up(rows * pairs / QR_MANY_TEAMS / tasks_per_team + 1, QR_TILE_ROWS);
}

QN_END_C

#endif
