/* The portable projection of a few columns on a basis. A team takes a strip of rows through the
 * update and then the sums, which find the strip's part of the basis in cache. */
#include "strips.h"
#include "variants.h"

typedef struct {
    qr_projection pass;
    qn_const_f64_2d c;
    qn_f64_2d partials;
} qr_project_strips_args;
QN_DECLARE_KERNEL(qr_project_strips);

/* A thread multiplies this many columns at once with one of x. */
enum { GROUP = 4 };

/* partials(first + i * x's columns + j, strip) = left(:, i)' x(:, j), over the strip's rows. */
QN_KERNEL_INLINE void multiply(const qn_team *team, qr_strip strip, qn_const_f64_2d left, int64_t i,
                               qn_const_f64_2d x, int64_t j, qn_f64_2d partials, int64_t first) {
    /* A group that overhangs the matrix repeats its last column. */
    const int64_t last = left.extent[1] - 1;
    const double *a0 = &qn_at(left, strip.first, i);
    const double *a1 = &qn_at(left, strip.first, QN_MIN(i + 1, last));
    const double *a2 = &qn_at(left, strip.first, QN_MIN(i + 2, last));
    const double *a3 = &qn_at(left, strip.first, QN_MIN(i + 3, last));
    const double *y = &qn_at(x, strip.first, j);
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    QN_VECTOR_SUM_FOR(team, row, 0, strip.rows, s0, s1, s2, s3) {
        s0 += a0[row] * y[row];
        s1 += a1[row] * y[row];
        s2 += a2[row] * y[row];
        s3 += a3[row] * y[row];
    }
    double sums[GROUP] = {s0, s1, s2, s3};
    for (int g = 0; g < GROUP; g++) {
        qn_vector_reduce(team, qn_sum_f64, &sums[g]);
        if (team->lane == 0 && i + g <= last)
            qn_at(partials, first + (i + g) * x.extent[1] + j, strip.first / QR_STRIP_ROWS) =
                sums[g];
    }
}

QN_TEAM_KERNEL(qr_project_strips, k, team) {
    const qn_const_f64_2d basis = k->pass.basis;
    const qn_f64_2d x = k->pass.x;
    const int64_t known = basis.extent[1], width = x.extent[1];
    const qr_strip strip = qr_take_strip(team, team->league_rank, 0, x.extent[0]);
    for (int64_t j = 0; j < width && k->pass.updates; j++) {
        const double *QN_RESTRICT from = &qn_at(x, strip.first, j);
        QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) strip.sum[i] = from[i];
        qr_strip_add(team, strip, basis, known, k->c, 0, j);
        qr_strip_add(team, strip, x.ro, j, k->c, known, j);
        qr_strip_store(team, strip, qn_at(k->c, known + j, j), x, j);
    }
    if (!k->pass.sums) return;
    qn_team_barrier(team);
    const int64_t groups = qn_ceil_div(known, GROUP);
    QN_TEAM_FOR(team, item, 0, (groups + qn_ceil_div(width, GROUP)) * width) {
        const int group = (int)item / (int)width, j = (int)item % (int)width;
        const bool own = group >= groups;
        multiply(team, strip, own ? x.ro : basis,
                 (own ? group - groups : groups - 1 - group) * GROUP, x.ro, j, k->partials,
                 own ? known * width : 0);
    }
}

#if QN_PASS_HOST
qn_status qr_portable_project(qn_qr *qr, const qr_projection *pass) {
    const int64_t width = pass->x.extent[1], cols = pass->basis.extent[1] + width;
    qn_f64_2d c = {0}, partials = {0};
    if (pass->updates) QN_TRY(qr_upload(qr, cols, width, &c));
    if (pass->sums)
        QN_TRY(
            qr_reserve_partials(qr, cols * width, qn_ceil_div(qr->rows, QR_STRIP_ROWS), &partials));
    QN_TRY(qn_launch(qr->exec, qr_project_strips, qr_strips_of(qr->rows), .pass = *pass, .c = c.ro,
                     .partials = partials));
    if (!pass->sums) return QN_OK;
    QN_TRY(qr_add_up(qr, partials, 0, 0));
    return qn_fence(qr->exec);
}
#endif
