/* The methods that take R from the Cholesky factor of a Gram matrix: CholeskyQR2 (Yamamoto,
 * Nakatsukasa, Yanagisawa and Fukaya, 2015), shifted CholeskyQR3 (Fukaya and others, 2020), and an
 * adaptive form that takes as many rounds as the matrix needs.
 *
 * A round on X finds T = chol(X'X). Column j's growth is the squared length of column j of inv(T),
 * for X scaled to columns of length 1. Rounding errors in X'X reach X inv(T) magnified by it, so
 * small growth proves that a round is the last one needed. */
#include <math.h>
#include <string.h>

#include "kernels/variants.h"
#include "methods.h"
#include "passes.h"
#include "small.h"
#include "vendors/steps.h"

/* The growth up to which X inv(T) is orthonormal, or so well conditioned that one round is left. */
static const double final_growth = 4, usable_growth = 1e14;

/* A fixed number of rounds goes on for as long as it can. */
static const double last_chance_final_growth = 16, last_chance_growth = 1e18;

/* A shifted round takes five digits off the condition number, so this many cover all sixteen. */
enum { MOST_ROUNDS = 5 };

static double gram_diagonal(const qn_qr *qr, int64_t j) {
    return qr->sums.data[j * qr->cols + j];
}

static int64_t first_unsquarable(const qn_qr *qr) {
    int64_t j = 0;
    while (j < qr->cols && qr_can_square(gram_diagonal(qr, j))) j++;
    return j;
}

/* The shift of Fukaya and others (arXiv:1809.11085), relative to the diagonal. Sums are taken in
 * blocks here, so their bound's factor of m for a dot product's error becomes log m. */
static double shift_for(const qn_qr *qr) {
    const int64_t n = qr->cols;
    const double *gram = qr->sums.data;
    double *length = qr->vectors, norm = 0;
    for (int64_t i = 0; i < n; i++) length[i] = sqrt(gram_diagonal(qr, i));
    for (int64_t i = 0; i < n; i++) {
        double row_sum = 0;
        for (int64_t j = 0; j < n; j++)
            row_sum += fabs(gram[QN_MIN(i, j) * n + QN_MAX(i, j)]) / length[j];
        norm = fmax(norm, row_sum / length[i]);
    }
    return 11 * (double)n * ((double)n + 1 + log2((double)qr->total_rows)) * QR_ROUNDOFF * norm;
}

/* Factors the Gram matrix in qr->sums into qr->correction. Gives the first column whose growth is
 * over the limit, or else the column count, and then *growth is the largest. */
static int64_t factor_gram(qn_qr *qr, bool shifted, double limit, double *growth) {
    const int64_t n = qr->cols;
    const int64_t good = qr_cholesky(n, qr->sums.data, shifted ? shift_for(qr) : 0, qr->correction);
    double *column_growth = qr->vectors;
    qr->report.shifted_rounds += shifted;
    qr_column_growth(n, good, qr->correction, qr->sums.data, column_growth, qr->square);
    int64_t j = 0;
    for (*growth = 0; j < good && column_growth[j] <= limit; j++)
        *growth = fmax(*growth, column_growth[j]);
    return j;
}

/* R becomes the correction times R, or the correction itself if there is no R yet. */
static void correct_r(qn_qr *qr, bool have_r) {
    const size_t bytes = (size_t)(qr->cols * qr->cols) * sizeof(double);
    if (have_r) qr_multiply_upper(qr->cols, qr->correction, qr->r, qr->square);
    memcpy(qr->r, have_r ? qr->square : qr->correction, bytes);
}

/* ---- A fixed number of rounds, each fused with the next one's Gram matrix ---- */

static qn_status sweep(qn_qr *qr, qn_f64_2d a, const double *r, int results) {
    return qr->kernels->syrk ? qr_vendor_sweep(qr, a, r, results)
                             : qr_run_sweep(qr, a, r, NULL, results);
}

static qn_status fixed_rounds(qn_qr *qr, qn_f64_2d a, int rounds, bool shift_first) {
    const int64_t n = qr->cols;
    QN_TRY(sweep(qr, a, NULL, QR_GRAM));
    const int64_t unsquarable = first_unsquarable(qr);
    if (unsquarable < n) return qr_break_down(qr, unsquarable, gram_diagonal(qr, unsquarable));
    for (int round = 0; round < rounds; round++) {
        const bool last = round + 1 == rounds;
        double growth;
        const int64_t good =
            factor_gram(qr, shift_first && round == 0,
                        last ? last_chance_final_growth : last_chance_growth, &growth);
        if (good < n) return qr_break_down(qr, good, 1);
        qr->report.rounds++;
        correct_r(qr, round > 0);
        QN_TRY(sweep(qr, a, qr->correction, last ? QR_STORE : QR_STORE | QR_GRAM));
    }
    for (int64_t j = 0; j < n; j++)
        QN_TRY(qr_require_independent(qr, j, qr->r[j * n + j] * qr->r[j * n + j]));
    return QN_OK;
}

qn_status qr_cholqr2(qn_qr *qr, qn_f64_2d a) {
    return fixed_rounds(qr, a, 2, false);
}

qn_status qr_scholqr3(qn_qr *qr, qn_f64_2d a) {
    return fixed_rounds(qr, a, 3, true);
}

/* ---- As many rounds as it takes ----
 *
 * Here a round works on X = A inv(R) without storing it, so it only reads A, and R may come from
 * anywhere. A sample of the rows usually gives an R that leaves one round on the whole matrix. */

typedef enum { ROUND_FINAL, ROUND_USABLE, ROUND_SHIFTED, ROUND_HOPELESS } round_outcome;

/* Leaves chol(X'X) in qr->correction. */
static qn_status run_round(qn_qr *qr, qn_f64_2d a, bool have_r, round_outcome *outcome) {
    double growth;
    QN_TRY(qr_run_sweep(qr, a, have_r ? qr->r : NULL, NULL, QR_GRAM));
    qr->report.rounds++;
    *outcome = ROUND_HOPELESS;
    if (first_unsquarable(qr) < qr->cols) return QN_OK;
    if (factor_gram(qr, false, usable_growth, &growth) == qr->cols)
        *outcome = growth <= final_growth ? ROUND_FINAL : ROUND_USABLE;
    else if (factor_gram(qr, true, INFINITY, &growth) == qr->cols)
        *outcome = ROUND_SHIFTED;
    return QN_OK;
}

static qn_status guess_from_sample(qn_qr *qr, qn_f64_2d a, bool *have_r) {
    /* With s rows of an evenly spread matrix, the next round's growth is about 1 + cols / s. */
    const int64_t step = qr->total_rows / QN_MAX(64 * qr->cols, 1024);
    *have_r = false;
    if (step < QR_SPARE_SHARE) return QN_OK;

    const qn_qr_report before = qr->report;
    qn_f64_2d sample;
    QN_TRY(qr_take_sample(qr, a.ro, step, &sample));
    round_outcome outcome = ROUND_SHIFTED;
    for (int round = 0; round < MOST_ROUNDS && outcome == ROUND_SHIFTED; round++) {
        QN_TRY(run_round(qr, sample, round > 0, &outcome));
        if (outcome != ROUND_HOPELESS) correct_r(qr, round > 0);
    }
    /* A matrix that is well conditioned as it stands needs no solve to make it so. */
    *have_r = outcome == ROUND_USABLE || (outcome == ROUND_FINAL && qr->report.rounds > 1);

    qn_qr_report *report = &qr->report; /* the passes were tallied as if over all rows */
    report->sampled_rounds = report->rounds;
    report->reads = before.reads + (report->reads - before.reads) / (double)step;
    report->writes = before.writes + (report->writes - before.writes) / (double)step;
    report->flops = before.flops + (report->flops - before.flops) / (double)step;
    return QN_OK;
}

qn_status qr_adaptive_cholqr(qn_qr *qr, qn_f64_2d a, bool *done) {
    bool have_r;
    round_outcome outcome;
    QN_TRY(guess_from_sample(qr, a, &have_r));
    QN_TRY(run_round(qr, a, have_r, &outcome));
    if (have_r && outcome > ROUND_USABLE) { /* the sample missed what matters */
        have_r = false;
        QN_TRY(run_round(qr, a, have_r, &outcome));
    }
    for (int round = 1; round < MOST_ROUNDS; round++) {
        if (outcome == ROUND_FINAL || outcome == ROUND_HOPELESS) break;
        correct_r(qr, have_r);
        have_r = true;
        QN_TRY(run_round(qr, a, have_r, &outcome));
    }
    *done = outcome == ROUND_FINAL;
    if (!*done) return QN_OK;

    /* Two solves, as only the very X that the last round saw is made orthonormal by its factor. */
    QN_TRY(qr_run_sweep(qr, a, have_r ? qr->r : NULL, qr->correction, QR_STORE));
    correct_r(qr, have_r);
    return QN_OK;
}
