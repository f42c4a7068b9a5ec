/* The steps of a Krylov solver, which gets its columns one or a block at a time.
 *
 * A block is projected twice, and each time the Cholesky factor of what Pythagoras leaves of its
 * Gram matrix makes its columns orthonormal (Carson, Lund, Ma and Oktay, 2024). The delayed step is
 * the Arnoldi form of DCGS2 (Bielich and others, 2022). */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/variants.h"
#include "methods.h"
#include "passes.h"
#include "projection.h"
#include "small.h"

/* ---- One column ---- */

qn_status qn_qr_orthogonalize(qn_qr *qr, qn_const_f64_2d basis, qn_f64_1d column, double *h) {
    const int64_t k = basis.extent[1];
    const qn_f64_2d x = {.data = column.data,
                         .extent = {column.extent[0], 1},
                         .stride = {1, column.extent[0]},
                         .origin = column.origin};
    if (k > 0) QN_TRY(qr_set_cols(qr, "the basis", k));
    QN_TRY(qr_require_tall(qr, "the basis", basis, k));
    QN_TRY(qr_require_tall(qr, "the column", x.ro, 1));
    return qr_orthogonalize(qr, basis, x, h);
}

/* ---- A block ---- */

/* The growth (see cholesky_qr.c) up to which a round is the last, or leaves only one more. */
static const double final_growth = 2, usable_growth = 1e12;

enum { BLOCK_ENTRIES = QR_BLOCK_COLS * QR_BLOCK_COLS };

/* After a QR_SUM, stages the update that makes the block orthonormal with the triangle `factor`.
 * Gives the largest growth, which is infinite if there is no such triangle. */
static double stage_block(qn_qr *qr, int64_t k, int64_t w, double *factor) {
    const double *gram = qr->sums.data + k * w;
    double rest[BLOCK_ENTRIES], growth[QR_BLOCK_COLS], *own = qr->staged + k * w;
    for (int64_t j = 0; j < w; j++)
        if (!qr_can_square(gram[j * w + j])) return INFINITY;
    qr_stage_subtraction(qr, k, w, rest);
    if (qr_cholesky(w, rest, 0, factor) < w) return INFINITY;
    for (int64_t i = 0; i < w * w; i++) own[i] = i % (w + 1) == 0 ? 1 / factor[i] : -factor[i];
    qr_column_growth(w, w, factor, gram, growth, rest);
    return qr_largest(w, growth);
}

/* If the block is nearly dependent or out of scale, *done is false and x is untouched. */
static qn_status project_block(qn_qr *qr, qn_const_f64_2d basis, qn_f64_2d x, qn_f64_2d h,
                               bool *done) {
    const int64_t k = basis.extent[1], w = x.extent[1];
    double factor[BLOCK_ENTRIES], product[BLOCK_ENTRIES];
    double so_far[BLOCK_ENTRIES] = {0}; /* the old block is basis h + x so_far */
    for (int64_t j = 0; j < w; j++) so_far[j * w + j] = 1;
    *done = false;
    QN_TRY(qr_project(qr, basis, x, QR_SUM));
    for (int round = 0; !*done; round++) {
        const double growth = stage_block(qr, k, w, factor);
        if (!(growth <= usable_growth) || round == QR_MOST_PROJECTIONS)
            return round == 0 ? QN_OK : qr_refuse_basis();
        for (int64_t i = 0; i < k; i++)
            for (int64_t j = 0; j < w; j++)
                for (int64_t l = 0; l <= j; l++)
                    qn_at(h, i, j) += qr->sums.data[i * w + l] * so_far[l * w + j];
        qr_multiply_upper(w, factor, so_far, product);
        memcpy(so_far, product, (size_t)(w * w) * sizeof *product);
        *done = (round > 0 || k == 0) && growth <= final_growth;
        QN_TRY(qr_project(qr, basis, x, *done ? QR_UPDATE : QR_UPDATE | QR_SUM));
    }
    for (int64_t i = 0; i < w * w; i++) qn_at(h, k + i / w, i % w) = so_far[i];
    return QN_OK;
}

/* Columns k to k + w of v, into the first columns of the zeroed h. A block that is too wide or too
 * hard is cut in two, down to single columns, which always succeed. */
static qn_status extend(qn_qr *qr, qn_f64_2d v, int64_t k, int64_t w, qn_f64_2d h) {
    const qn_f64_2d basis = qr_columns(v, 0, k), x = qr_columns(v, k, w);
    if (w == 1) {
        QN_TRY(qr_orthogonalize(qr, basis.ro, x, qr->vectors));
        for (int64_t i = 0; i <= k; i++) qn_at(h, i, 0) = qr->vectors[i];
        return QN_OK;
    }
    bool done = false;
    if (w <= QR_BLOCK_COLS && !qr->kernels->gemv) QN_TRY(project_block(qr, basis.ro, x, h, &done));
    if (done) return QN_OK;
    const int64_t first = w > QR_BLOCK_COLS ? qn_round_up(w / 2, QR_BLOCK_COLS) : w / 2;
    QN_TRY(extend(qr, v, k, first, h));
    return extend(qr, v, k + first, w - first, qr_columns(h, first, w - first));
}

static qn_status begin_step(qn_qr *qr, qn_qr_method method, qn_const_f64_2d v) {
    qr->report = (qn_qr_report){.method = method};
    QN_TRY(qr_set_cols(qr, "V", v.extent[1]));
    return qr_require_tall(qr, "V", v, qr->cols);
}

qn_status qn_qr_orthogonalize_block(qn_qr *qr, qn_f64_2d v, int64_t known, qn_f64_2d h,
                                    qn_qr_report *report) {
    const int64_t n = v.extent[1];
    QN_TRY(begin_step(qr, QN_QR_CGS2, v.ro));
    if (known < 0 || known >= n)
        return qn_fail(QN_BAD_INPUT,
                       "the basis can be 0 to %" PRId64 " of V's columns, but not %" PRId64, n - 1,
                       known);
    QN_TRY(qr_require_small(qr, "H", h.ro, n - known));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n - known; j++) qn_at(h, i, j) = 0;
    QN_TRY(extend(qr, v, known, n - known, h));
    if (report) *report = qr->report;
    return QN_OK;
}

/* ---- The delayed step ----
 *
 * Column k, u, has been projected once, and column k + 1 is the operator times u. With the finished
 * columns Q they become u = Q a and, for a new unfinished column, A u = Q b. */

/* Moves u's coefficients into column k of R, where u had the weight r(k, k). */
static qn_status finish_column(qn_f64_2d r, int64_t k, const double *a) {
    const double weight = k > 0 ? qn_at(r, k, k) : 1;
    double length = 0;
    qn_at(r, k, k) = 0;
    for (int64_t i = 0; i <= k; i++) {
        qn_at(r, i, k) += weight * a[i];
        length = hypot(length, qn_at(r, i, k));
    }
    if (!isfinite(length))
        return qn_fail(QN_CHECK_FAILED, "the column, or its length, is not finite");
    const double share = qn_at(r, k, k) / length;
    if (!qr_is_independent(k, share * share, 1)) qn_at(r, k, k) = 0;
    return QN_OK;
}

/* The operator was applied to u, not to q = (u - Q a) / a[k]. R's earlier columns give its effect
 * on the difference. */
static void start_column(qn_f64_2d r, int64_t k, const double *a, const double *b) {
    for (int64_t i = 0; i <= k + 1; i++) {
        double entry = b[i];
        for (int64_t j = QN_MAX(i, 1); j <= k; j++) entry -= qn_at(r, i, j) * a[j - 1];
        qn_at(r, i, k + 1) = entry / a[k];
    }
}

/* Finds a and b from the sums alone, and stages the update, unless a column is out of scale or u is
 * mostly rounding errors. */
static bool stage_delayed(qn_qr *qr, int64_t k, int64_t w, double *a, double *b) {
    const double *sums = qr->sums.data, u_square = sums[k * w], last_square = sums[(k + w) * w - 1];
    double rest[4], *own = qr->staged + k * w;
    qr_stage_subtraction(qr, k, w, rest);
    if (!qr_can_square(u_square) || !qr_can_square(last_square) || !(2 * rest[0] >= u_square))
        return false;
    for (int64_t i = 0; i < k; i++) a[i] = sums[i * w];
    a[k] = sqrt(rest[0]);
    own[0] = 1 / a[k];
    if (w == 1) return true;

    for (int64_t i = 0; i < k; i++) b[i] = sums[i * w + 1];
    b[k] = rest[1] / a[k];
    /* Any length near the true one keeps the powers of the operator in range. */
    b[k + 1] = sqrt(fmax(rest[3] - b[k] * b[k], QR_ROUNDOFF * last_square));
    own[1] = -b[k];
    own[2] = 0;
    own[3] = 1 / b[k + 1];
    return true;
}

/* On the last w columns of v. */
static qn_status delayed_step(qn_qr *qr, qn_f64_2d v, int64_t w, qn_f64_2d r) {
    const int64_t k = v.extent[1] - w;
    const qn_f64_2d basis = qr_columns(v, 0, k), x = qr_columns(v, k, w);
    double *a = qr->vectors, *b = a + v.extent[1];
    for (int64_t i = 0; w == 2 && i <= k + 1; i++) qn_at(r, k + 1, i) = qn_at(r, i, k + 1) = 0;

    QN_TRY(qr_project(qr, basis.ro, x, QR_SUM));
    const bool staged = stage_delayed(qr, k, w, a, b);
    QN_TRY(staged ? qr_project(qr, basis.ro, x, QR_UPDATE)
                  : qr_orthogonalize(qr, basis.ro, qr_columns(x, 0, 1), a));
    QN_TRY(finish_column(r, k, a));
    if (qn_at(r, k, k) == 0) {
        for (int64_t j = 0; j < w; j++) QN_TRY(qr_scale_column(qr, x, j, 0));
    } else if (w == 2) {
        if (!staged)
            QN_TRY(qr_orthogonalize(qr, qr_columns(v, 0, k + 1).ro, qr_columns(x, 1, 1), b));
        start_column(r, k, a, b);
    }
    return QN_OK;
}

static qn_status run_delayed(qn_qr *qr, qn_f64_2d v, int64_t w, qn_f64_2d r, qn_qr_report *report) {
    QN_TRY(begin_step(qr, QN_QR_DCGS2, v.ro));
    if (qr->cols < w)
        return qn_fail(QN_BAD_INPUT, "V needs a column and the operator times that column");
    QN_TRY(qr_require_small(qr, "R", r.ro, qr->cols));
    QN_TRY(delayed_step(qr, v, w, r));
    if (report) *report = qr->report;
    return QN_OK;
}

qn_status qn_qr_orthogonalize_delayed(qn_qr *qr, qn_f64_2d v, qn_f64_2d r, qn_qr_report *report) {
    return run_delayed(qr, v, 2, r, report);
}

qn_status qn_qr_finish_delayed(qn_qr *qr, qn_f64_2d v, qn_f64_2d r, qn_qr_report *report) {
    return run_delayed(qr, v, 1, r, report);
}
