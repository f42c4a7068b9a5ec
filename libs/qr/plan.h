/* What the library's files share: a plan's workspace, and its tally of costs. */
#ifndef QR_PLAN_H
#define QR_PLAN_H

#include <float.h>

#include <quern/qr.h>

QN_BEGIN_C

#define QR_ROUNDOFF (DBL_EPSILON / 2)

/* Packed triangles are padded to a multiple of this many columns, which suits every kernel. */
enum { QR_PANEL = 32 };

/* The fused MGS stores its updates once in this many columns. */
enum { QR_MGS_DELAY = 4 };

/* The most columns that one pass projects against a basis. */
enum { QR_BLOCK_COLS = 8 };

/* Temporary copies hold about one part in this many of a matrix. */
enum { QR_SPARE_SHARE = 16 };

typedef struct qr_kernels qr_kernels;

struct qn_qr {
    qn_exec *exec;
    qn_comm *comm;
    int64_t rows, total_rows, first_row;
    int64_t most_cols, cols; /* the plan's, and those of the matrix at hand */
    const qr_kernels *kernels;
    void *vendor; /* a vendor library's handle */
    qn_qr_report report;

    /* On the device, and grown on demand. */
    qn_f64_1d partials, coefficients, spare, sample;

    qn_f64_1d sums;   /* pinned: the result of the latest reduction */
    qn_f64_1d outbox; /* pinned: a small upload, which the host does not wait for */

    /* On the host, parts of `host`. The first three are row-major, cols x cols. */
    double *r, *correction, *square;
    double *staged;  /* coefficients on their way to the device */
    double *vectors; /* 3 (most_cols + 1) numbers */
    qn_f64_1d host;
};

/* Gives a device buffer room for `count` numbers. Its contents are lost. */
qn_status qr_reserve(qn_qr *qr, qn_f64_1d *buffer, const char *label, int64_t count) QN_MUST_CHECK;

/* A column stride for `rows` rows: a multiple of 256 bytes, which a GPU writes a tenth faster, and
 * an odd one, so that a row's entries fall in different cache sets. Long columns also lie an odd
 * number of pages apart, which does the same for a few hundred rows in a CPU's second cache. */
static inline int64_t qr_stride_for(int64_t rows) {
    enum { RUN = 32, PAGE = 512, LONG_COLUMN = 128 * PAGE };
    if (rows < LONG_COLUMN) return RUN * (qn_ceil_div(rows, RUN) | 1);
    return PAGE * (qn_ceil_div(rows, PAGE) | 1) + RUN;
}

/* Reserves a buffer and views it as a tall matrix of qr->cols columns. */
qn_status qr_reserve_matrix(qn_qr *qr, qn_f64_1d *buffer, const char *label, int64_t rows,
                            qn_f64_2d *matrix) QN_MUST_CHECK;

/* Room for `parts` partial sums of each of `entries` results, as partials(entry, part). */
qn_status qr_reserve_partials(qn_qr *qr, int64_t entries, int64_t parts,
                              qn_f64_2d *partials) QN_MUST_CHECK;

/* Copies the first rows x cols of qr->staged to the device, as a row-major matrix. */
qn_status qr_upload(qn_qr *qr, int64_t rows, int64_t cols, qn_f64_2d *uploaded) QN_MUST_CHECK;

/* Collective. Sums host values over the ranks, as one reduction. */
void qr_sum_over_ranks(qn_qr *qr, double *values, int64_t count);

/* Adds work of so many reads, writes and flops for each of the matrix's rows. */
void qr_tally(qn_qr *qr, int64_t reads, int64_t writes, int64_t flops);

/* Sets qr->cols, or refuses a count that the plan does not allow. */
qn_status qr_set_cols(qn_qr *qr, const char *name, int64_t cols) QN_MUST_CHECK;

/* Refuses a view that is not a tall matrix of the plan's rows and these columns. */
qn_status qr_require_tall(const qn_qr *qr, const char *name, qn_const_f64_2d a,
                          int64_t cols) QN_MUST_CHECK;

/* Refuses a view that is not a host matrix of qr->cols rows and these columns. */
qn_status qr_require_small(const qn_qr *qr, const char *name, qn_const_f64_2d r,
                           int64_t cols) QN_MUST_CHECK;

/* Borrowed parts of a tall matrix. */
static inline qn_f64_2d qr_columns(qn_f64_2d a, int64_t first, int64_t count) {
    if (a.extent[0] > 0) a.data += first * a.stride[1];
    a.extent[1] = count;
    a.origin.owns = 0;
    return a;
}
static inline qn_f64_2d qr_rows(qn_f64_2d a, int64_t first, int64_t count) {
    a.data += first;
    a.extent[0] = count;
    a.origin.owns = 0;
    return a;
}

QN_END_C

#endif
