#include "passes.h"

#include <string.h>

#include "kernels/tall.h"
#include "kernels/variants.h"

static double *column_of(qn_f64_2d a, int64_t j) {
    return qr_columns(a, j, 1).data;
}

qn_status qr_dot_columns(qn_qr *qr, qn_f64_2d a, int64_t j, int64_t k, double *dot) {
    const double *x = column_of(a, j), *y = column_of(a, k);
    QN_TRY(qr->kernels->dot ? qr->kernels->dot(qr, x, y, dot)
                            : qn_reduce(qr->exec, qr_dot, qr->rows, dot, .x = x, .y = y));
    qr_sum_over_ranks(qr, dot, 1);
    qr_tally(qr, j == k ? 1 : 2, 0, 2);
    return QN_OK;
}

qn_status qr_scale_column(qn_qr *qr, qn_f64_2d a, int64_t j, double alpha) {
    qr_tally(qr, 1, 1, 1);
    if (qr->kernels->scale) return qr->kernels->scale(qr, alpha, column_of(a, j));
    return qn_launch(qr->exec, qr_scale, qr->rows, .alpha = alpha, .x = column_of(a, j));
}

qn_status qr_add_column(qn_qr *qr, qn_f64_2d a, int64_t k, double alpha, int64_t j) {
    qr_tally(qr, 2, 1, 2);
    if (qr->kernels->axpy) return qr->kernels->axpy(qr, alpha, column_of(a, j), column_of(a, k));
    return qn_launch(qr->exec, qr_axpy, qr->rows, .alpha = alpha, .x = column_of(a, j),
                     .y = column_of(a, k));
}

qn_status qr_add_up(qn_qr *qr, qn_f64_2d partials, int64_t upper_of, int64_t first) {
    qn_f64_1d sums;
    QN_TRY(qn_subview(&sums, qr->sums, QN_RANGE(first, first + partials.extent[0])));
    return qn_launch(qr->exec, qr_add_partials, qn_league(partials.extent[0], 0, QR_LANES, 0),
                     .partials = partials.ro, .upper_of = upper_of, .sums = sums);
}

/* This rank's sums, into qr->sums. */
static qn_status add_partials(qn_qr *qr, qn_f64_2d partials, int64_t upper_of) {
    QN_TRY(qr_add_up(qr, partials, upper_of, 0));
    return qn_fence(qr->exec);
}

static qn_status reduce_partials(qn_qr *qr, qn_f64_2d partials, int64_t upper_of) {
    QN_TRY(add_partials(qr, partials, upper_of));
    qr_sum_over_ranks(qr, qr->sums.data, partials.extent[0]);
    return QN_OK;
}

qn_status qr_plain_gram(qn_qr *qr, qn_const_f64_2d a) {
    qn_f64_2d partials;
    QN_TRY(qr_portable_gram(qr, a, &partials));
    return reduce_partials(qr, partials, qr->cols);
}

qn_status qr_fused_mgs_step(qn_qr *qr, qn_f64_2d a, int pending) {
    const int64_t width = a.extent[1], later = width - pending;
    qn_f64_2d c, partials;
    QN_TRY(qr_upload(qr, pending, width, &c));
    const qr_mgs_step step = {a, c.data, pending, .stores_all = pending == QR_MGS_DELAY};
    QN_TRY(qr->kernels->mgs_step(qr, &step, &partials));
    qr_tally(qr, width, 1 + (step.stores_all ? later : 1), 1 + 2 * later * (pending + 1));
    return reduce_partials(qr, partials, 0);
}

/* ---- Sweeps ---- */

static void pack_triangle(int64_t n, int64_t padded, const double *r, double *packed) {
    memset(packed, 0, (size_t)(padded * padded) * sizeof *packed);
    for (int64_t i = 0; i < n; i++) {
        packed[i * padded + i] = 1 / r[i * n + i];
        for (int64_t j = i + 1; j < n; j++) packed[i * padded + j] = -r[i * n + j];
    }
}

static qn_status solve(qn_qr *qr, const qr_sweep *sweep, int which, qn_f64_2d to, qn_f64_2d from) {
    const int64_t padded = sweep->triangles.extent[1];
    qn_f64_2d triangle;
    QN_TRY(qn_subview(&triangle, sweep->triangles, QN_RANGE(which * padded, (which + 1) * padded),
                      QN_ALL));
    return qr->kernels->solve ? qr->kernels->solve(qr, to, from.ro, triangle.ro)
                              : qr_portable_solve(qr, to, from.ro, triangle.ro);
}

static qn_status local_gram(qn_qr *qr, qn_const_f64_2d a) {
    qn_f64_2d partials;
    QN_TRY(qr->kernels->gram ? qr->kernels->gram(qr, a, &partials)
                             : qr_portable_gram(qr, a, &partials));
    return add_partials(qr, partials, qr->cols);
}

/* Without a fused kernel, a solution that must not be stored goes through a slab of spare rows. */
static qn_status gram_by_slabs(qn_qr *qr, const qr_sweep *sweep) {
    const int64_t rows = sweep->a.extent[0], entries = qr->cols * qr->cols;
    const int64_t slab_rows = QN_MIN(rows, qn_round_up(rows / QR_SPARE_SHARE + 1, QR_STRIP_ROWS));
    qn_f64_2d slab;
    QN_TRY(qr_reserve_matrix(qr, &qr->spare, "qr_spare", slab_rows, &slab));
    memset(qr->square, 0, (size_t)entries * sizeof(double));
    for (int64_t first = 0; first < rows; first += slab_rows) {
        slab.extent[0] = QN_MIN(slab_rows, rows - first);
        QN_TRY(solve(qr, sweep, 0, slab, qr_rows(sweep->a, first, slab.extent[0])));
        QN_TRY(local_gram(qr, slab.ro));
        for (int64_t i = 0; i < entries; i++) qr->square[i] += qr->sums.data[i];
    }
    memcpy(qr->sums.data, qr->square, (size_t)entries * sizeof(double));
    return QN_OK;
}

static qn_status sweep_in_steps(qn_qr *qr, const qr_sweep *sweep) {
    if (sweep->solves > 0 && !sweep->store) return gram_by_slabs(qr, sweep);
    for (int which = 0; which < sweep->solves; which++)
        QN_TRY(solve(qr, sweep, which, sweep->a, sweep->a));
    return sweep->gram ? local_gram(qr, sweep->a.ro) : QN_OK;
}

static qn_status sweep_fused(qn_qr *qr, const qr_sweep *sweep) {
    qn_f64_2d partials;
    QN_TRY(qr->kernels->sweep(qr, sweep, &partials));
    return sweep->gram ? add_partials(qr, partials, qr->cols) : QN_OK;
}

qn_status qr_run_sweep(qn_qr *qr, qn_f64_2d a, const double *first, const double *second,
                       int results) {
    const int64_t n = qr->cols, padded = qn_round_up(n, QR_PANEL);
    qr_sweep sweep = {.a = a, .store = results & QR_STORE, .gram = results & QR_GRAM};
    if (first) pack_triangle(n, padded, first, qr->staged + padded * padded * sweep.solves++);
    if (second) pack_triangle(n, padded, second, qr->staged + padded * padded * sweep.solves++);
    if (sweep.solves) QN_TRY(qr_upload(qr, sweep.solves * padded, padded, &sweep.triangles));

    const bool fused = n <= qr->kernels->sweep_cols;
    QN_TRY(fused ? sweep_fused(qr, &sweep) : sweep_in_steps(qr, &sweep));
    if (sweep.gram) qr_sum_over_ranks(qr, qr->sums.data, n * n);
    const int steps = sweep.solves + sweep.gram;
    qr_tally(qr, n * (fused ? 1 : steps), n * (fused ? sweep.store : sweep.solves),
             n * (n * steps + sweep.gram));
    return QN_OK;
}

qn_status qr_take_sample(qn_qr *qr, qn_const_f64_2d a, int64_t step, qn_f64_2d *sample) {
    const int64_t stretch = QR_SAMPLE_RUN * step, first_run = qr->first_row / stretch;
    const int64_t end_run =
        QN_MIN(qn_ceil_div(qr->first_row + qr->rows, stretch), qr->total_rows / stretch);
    const int64_t runs = qr->rows > 0 ? end_run - first_run : 0;
    QN_TRY(qr_reserve_matrix(qr, &qr->sample, "qr_sample", runs * QR_SAMPLE_RUN, sample));
    qr_tally(qr, qr->cols, qr->cols, 0);
    return qn_launch(qr->exec, qr_sample, qn_range_2d(qr->cols, runs), .a = a, .step = step,
                     .first_row = qr->first_row, .first_run = first_run, .sample = *sample);
}
