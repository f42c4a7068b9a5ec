#include "plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/tall.h"
#include "kernels/variants.h"

static int64_t staged_count(int64_t cols) {
    const int64_t padded = qn_round_up(cols, QR_PANEL);
    return 2 * padded * padded;
}

static int64_t sums_count(int64_t cols) {
    return cols * (cols + 2);
}

static int64_t host_count(int64_t cols) {
    return 3 * cols * cols + staged_count(cols) + 3 * (cols + 1);
}

qn_status qn_qr_check_shape(int64_t total_rows, int64_t cols) {
    if (cols < 1 || cols > QN_QR_MAX_COLS)
        return qn_fail(QN_BAD_INPUT, "the matrix has %" PRId64 " columns; QR takes 1 to %d", cols,
                       QN_QR_MAX_COLS);
    if (total_rows < cols)
        return qn_fail(QN_BAD_INPUT,
                       "the matrix has %" PRId64 " rows and %" PRId64
                       " columns; QR needs at least as many rows as columns",
                       total_rows, cols);
    return QN_OK;
}

double qn_qr_device_bytes(int64_t rows, int64_t cols) {
    /* A sample, a slab or stack of triangles, and partial sums of half that size. */
    const double share = 2.6 / QR_SPARE_SHARE * (double)rows * (double)cols;
    /* A short matrix has more: for each half tile, and at most two panels' worth for each warp. */
    const double side = (double)(cols + QR_BLOCK_COLS);
    const double fine = QN_MIN((2.0 * (double)rows / QR_TILE_ROWS + 1) * side * side,
                               2.0 * QR_PANEL * QR_PANEL * QR_MANY_TEAMS * QR_TEAM_WARPS);
    return sizeof(double) * (share + fine + 2.0 * (double)staged_count(cols));
}

double qn_qr_host_bytes(int64_t cols) {
    /* The last term is the first levels of TSQR's tree. */
    return sizeof(double) *
           (double)(host_count(cols) + sums_count(cols) + staged_count(QR_PANEL) + 4 * cols * cols);
}

static qn_status allocate(qn_qr *qr) {
    const int64_t n = qr->most_cols;
    QN_TRY(qn_view_create(qr->exec, &qr->sums, "qr_sums", QN_PINNED, sums_count(n)));
    QN_TRY(qn_view_create(qr->exec, &qr->outbox, "qr_outbox", QN_PINNED, staged_count(QR_PANEL)));
    QN_TRY(qn_view_create(qr->exec, &qr->host, "qr_small_matrices", QN_HOST, host_count(n)));
    qr->r = qr->host.data;
    qr->correction = qr->r + n * n;
    qr->square = qr->correction + n * n;
    qr->staged = qr->square + n * n;
    qr->vectors = qr->staged + staged_count(n);
    return QN_OK;
}

static qn_status prepare(qn_qr *qr, qn_qr_variant variant) {
    if (qr->rows < 0) return qn_fail(QN_BAD_INPUT, "a rank cannot have %" PRId64 " rows", qr->rows);
    QN_TRY(qn_qr_check_shape(qr->total_rows, qr->most_cols));
    QN_TRY(qr_find_kernels(qr->exec, variant, &qr->kernels));
    QN_TRY(allocate(qr));
    return qr->kernels->open ? qr->kernels->open(qr) : QN_OK;
}

qn_status qn_qr_create(qn_exec *exec, qn_comm *comm, int64_t rows, int64_t cols,
                       qn_qr_variant variant, qn_qr **qr) {
    int64_t total_rows = rows;
    const int64_t first_row = comm ? qn_comm_offset(comm, rows, &total_rows) : 0;
    qn_qr *plan = malloc(sizeof *plan);
    if (plan)
        *plan = (qn_qr){.exec = exec,
                        .comm = comm,
                        .rows = rows,
                        .most_cols = cols,
                        .cols = cols,
                        .total_rows = total_rows,
                        .first_row = first_row};
    qn_status status =
        plan ? prepare(plan, variant) : qn_fail(QN_SYSTEM_FAILED, "no memory for a QR plan");
    if (comm) status = qn_comm_agree(comm, status);
    if (status != QN_OK) {
        qn_qr_destroy(plan);
        plan = NULL;
    }
    *qr = plan;
    return status;
}

void qn_qr_destroy(qn_qr *qr) {
    if (!qr) return;
    if (qr->vendor && qr->kernels->close) qr->kernels->close(qr);
    qn_f64_1d *const buffers[] = {&qr->partials, &qr->coefficients, &qr->spare, &qr->sample,
                                  &qr->sums,     &qr->outbox,       &qr->host};
    for (int i = 0; i < QN_COUNT_OF(buffers); i++) qn_view_free(qr->exec, buffers[i]);
    free(qr);
}

qn_status qn_qr_matrix_create(qn_exec *exec, const char *label, int64_t rows, int64_t cols,
                              qn_f64_2d *matrix) {
    if (rows < 0 || rows > INT64_MAX / 2)
        return qn_fail(QN_BAD_INPUT, "%s cannot have %" PRId64 " rows", label, rows);
    QN_TRY(qn_view_create(exec, matrix, label, QN_DEVICE | QN_LAYOUT_LEFT | QN_UNINITIALIZED,
                          qr_stride_for(rows), cols));
    matrix->extent[0] = rows;
    return QN_OK;
}

qn_status qr_reserve(qn_qr *qr, qn_f64_1d *buffer, const char *label, int64_t count) {
    if (buffer->data && buffer->extent[0] >= count) return QN_OK;
    qn_view_free(qr->exec, buffer);
    return qn_view_create(qr->exec, buffer, label, QN_DEVICE | QN_UNINITIALIZED, count);
}

qn_status qr_reserve_matrix(qn_qr *qr, qn_f64_1d *buffer, const char *label, int64_t rows,
                            qn_f64_2d *matrix) {
    QN_TRY(qr_reserve(qr, buffer, label, qr_stride_for(rows) * qr->cols));
    QN_TRY(qn_view_wrap(qr->exec, matrix, label, QN_DEVICE | QN_LAYOUT_LEFT, buffer->data,
                        qr_stride_for(rows), qr->cols));
    matrix->extent[0] = rows;
    return QN_OK;
}

qn_status qr_reserve_partials(qn_qr *qr, int64_t entries, int64_t parts, qn_f64_2d *partials) {
    const int64_t stride = parts | 1; /* a power of two would put a part's sums in one cache set */
    QN_TRY(qr_reserve(qr, &qr->partials, "qr_partials", entries * stride));
    QN_TRY(qn_view_wrap(qr->exec, partials, "qr_partials", QN_DEVICE, qr->partials.data, entries,
                        stride));
    partials->extent[1] = parts;
    return QN_OK;
}

qn_status qr_upload(qn_qr *qr, int64_t rows, int64_t cols, qn_f64_2d *uploaded) {
    QN_TRY(qr_reserve(qr, &qr->coefficients, "qr_coefficients", staged_count(qr->most_cols)));
    const int64_t bytes = rows * cols * (int64_t)sizeof(double);
    double *to = qr->coefficients.data, *outbox = qr->outbox.data;
    if (qn_exec_is_host(qr->exec) || rows * cols > qr->outbox.extent[0]) {
        QN_TRY(qn_copy_bytes(qr->exec, to, QN_DEVICE, qr->staged, QN_HOST, bytes));
    } else {
        QN_TRY(qn_copy_bytes(qr->exec, outbox, QN_PINNED, qr->staged, QN_HOST, bytes));
        /* The next kernel starts sooner after another kernel than after a copy. */
        QN_TRY(qn_launch(qr->exec, qr_copy, rows * cols, .x = outbox, .y = to));
    }
    return qn_view_wrap(qr->exec, uploaded, "qr_coefficients", QN_DEVICE, qr->coefficients.data,
                        rows, cols);
}

void qr_sum_over_ranks(qn_qr *qr, double *values, int64_t count) {
    if (qr->comm) qn_comm_reduce(qr->comm, QN_OP_SUM, QN_F64, values, count);
    qr->report.reductions++;
}

void qr_tally(qn_qr *qr, int64_t reads, int64_t writes, int64_t flops) {
    const double rows = (double)qr->total_rows;
    qr->report.reads += rows * (double)reads;
    qr->report.writes += rows * (double)writes;
    qr->report.flops += rows * (double)flops;
}

static qn_space space_of(qn_const_f64_2d view) {
    return (qn_space)(view.origin.flags & QN_SPACE_MASK);
}

qn_status qr_set_cols(qn_qr *qr, const char *name, int64_t cols) {
    if (cols < 1 || cols > qr->most_cols)
        return qn_fail(QN_BAD_INPUT, "%s has %" PRId64 " columns, but the plan takes 1 to %" PRId64,
                       name, cols, qr->most_cols);
    qr->cols = cols;
    return QN_OK;
}

qn_status qr_require_tall(const qn_qr *qr, const char *name, qn_const_f64_2d a, int64_t cols) {
    if (cols == 0) return QN_OK;
    if (a.extent[0] != qr->rows || a.extent[1] != cols)
        return qn_fail(QN_BAD_INPUT,
                       "%s is %" PRId64 " x %" PRId64 ", but the plan needs %" PRId64 " x %" PRId64,
                       name, a.extent[0], a.extent[1], qr->rows, cols);
    if (a.extent[0] == 0) return QN_OK;
    if ((a.extent[0] > 1 && a.stride[0] != 1) || (cols > 1 && a.stride[1] < a.extent[0]))
        return qn_fail(QN_BAD_INPUT, "%s needs contiguous columns; use QN_LAYOUT_LEFT", name);
    if (space_of(a) == QN_HOST && !qn_exec_is_host(qr->exec))
        return qn_fail(QN_BAD_INPUT, "%s must be in device memory", name);
    return QN_OK;
}

qn_status qr_require_small(const qn_qr *qr, const char *name, qn_const_f64_2d r, int64_t cols) {
    if (r.extent[0] != qr->cols || r.extent[1] != cols)
        return qn_fail(QN_BAD_INPUT, "%s must be %" PRId64 " x %" PRId64, name, qr->cols, cols);
    if (space_of(r) == QN_DEVICE && !qn_exec_is_host(qr->exec))
        return qn_fail(QN_BAD_INPUT, "%s must be in host memory", name);
    return QN_OK;
}
