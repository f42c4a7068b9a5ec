/* The portable projection of a few columns on a basis, in which a team takes a strip of rows. One
 * column's update goes with its sums, which then find the basis in cache. Several columns are
 * updated together, so that a number of the basis serves them all from a register. */
#include <quern/pack.h>

#include "strips.h"
#include "variants.h"

typedef struct {
    qr_projection pass;
    qn_const_f64_2d c;
    qn_f64_2d partials;
} projection_args;
typedef projection_args qr_project_strips_args, qr_update_columns_args;
QN_DECLARE_KERNEL(qr_project_strips);
QN_DECLARE_KERNEL(qr_update_columns);

enum {
    STREAMS = 16, /* the columns that an update reads side by side, which a CPU can prefetch */
    DEPTH = 4,    /* the packs of a column that a lane takes at once */
    GROUP = 4     /* the columns that a thread multiplies at once with one of x */
};

/* ---- The sums, and the update of one column ---- */

/* The products of GROUP columns of `left` from i with column j of x, which become the strip's
 * partial sums for the rows of [basis x]'x from `top` + i. A group that overhangs the matrix
 * repeats its last column. */
QN_KERNEL_INLINE void multiply(const projection_args *k, const qn_team *team, qr_strip strip,
                               qn_const_f64_2d left, int64_t top, int64_t i, int64_t j) {
    const int64_t last = left.extent[1] - 1;
    const double *a0 = &qn_at(left, strip.first, i);
    const double *a1 = &qn_at(left, strip.first, QN_MIN(i + 1, last));
    const double *a2 = &qn_at(left, strip.first, QN_MIN(i + 2, last));
    const double *a3 = &qn_at(left, strip.first, QN_MIN(i + 3, last));
    const double *x = &qn_at(k->pass.x, strip.first, j);
    double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    QN_VECTOR_SUM_FOR(team, row, 0, strip.rows, s0, s1, s2, s3) {
        s0 += a0[row] * x[row];
        s1 += a1[row] * x[row];
        s2 += a2[row] * x[row];
        s3 += a3[row] * x[row];
    }
    double sums[GROUP] = {s0, s1, s2, s3};
    for (int g = 0; g < GROUP; g++) {
        qn_vector_reduce(team, qn_sum_f64, &sums[g]);
        if (team->lane == 0 && i + g <= last)
            qn_at(k->partials, (top + i + g) * k->pass.x.extent[1] + j, team->league_rank) =
                sums[g];
    }
}

/* The basis's last columns come first, as the update has left them in cache. */
QN_KERNEL_INLINE void sum_strip(const projection_args *k, const qn_team *team, qr_strip strip) {
    const int known = (int)k->pass.basis.extent[1], width = (int)k->pass.x.extent[1];
    const int groups = (int)qn_ceil_div(known, GROUP);
    QN_TEAM_FOR(team, item, 0, (groups + qn_ceil_div(width, GROUP)) * width) {
        const int group = (int)item / width, j = (int)item % width;
        const bool own = group >= groups;
        const int i = (own ? group - groups : groups - 1 - group) * GROUP;
        multiply(k, team, strip, own ? k->pass.x.ro : k->pass.basis, own ? known : 0, i, j);
    }
}

QN_TEAM_KERNEL(qr_project_strips, k, team) {
    const qn_f64_2d x = k->pass.x;
    const int64_t known = k->pass.basis.extent[1];
    const qr_strip strip = qr_take_strip(team, team->league_rank, 0, x.extent[0]);
    if (k->pass.updates) {
        const double *QN_RESTRICT from = &qn_at(x, strip.first, 0);
        QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) strip.sum[i] = from[i];
        qr_strip_add(team, strip, k->pass.basis, known, k->c, 0, 0);
        qr_strip_store(team, strip, qn_at(k->c, known, 0), x, 0);
        qn_team_barrier(team);
    }
    if (k->pass.sums) sum_strip(k, team, strip);
}

/* ---- The update of several columns, compiled for `most`: two, or a whole block ---- */

/* A lane's packs of rows. One that lies below the matrix is not live, and points at its last row.
 */
typedef struct {
    int64_t row[DEPTH];
    qn_mask live[DEPTH];
} lane_rows;

/* Two unrolled loops, over an array that must stay in registers. */
#define EACH_PAIR(j, cols, d, depth)                                                               \
    QN_UNROLL(8)                                                                                   \
    for (int j = 0; (j) < (cols); (j)++) QN_UNROLL(4) for (int d = 0; (d) < (depth); (d)++)

/* The rows of x gain the basis's columns in `terms`, and are finished after the last. */
QN_KERNEL_INLINE void update(const projection_args *k, const lane_rows *own, int depth,
                             qn_span terms, int most) {
    const qn_const_f64_2d basis = k->pass.basis;
    const qn_f64_2d x = k->pass.x;
    const int64_t known = basis.extent[1], width = most == 2 ? most : x.extent[1];
    qn_pack sums[QR_BLOCK_COLS][DEPTH];
    EACH_PAIR(j, most, d, depth)
    sums[j][d] = qn_pack_load_masked(&qn_at(x, own->row[d], QN_MIN(j, width - 1)), own->live[d]);
    QN_UNROLL(4)
    for (int64_t l = terms.begin; l < terms.end; l++) {
        qn_pack term[DEPTH];
        QN_UNROLL(4)
        for (int d = 0; d < depth; d++)
            term[d] = qn_pack_load_masked(&qn_at(basis, own->row[d], l), own->live[d]);
        EACH_PAIR(j, most, d, depth) sums[j][d] += qn_at(k->c, l, QN_MIN(j, width - 1)) * term[d];
    }
    if (terms.end == known) {
        EACH_PAIR(j, most, d, depth) {
            if (j >= width) continue;
            QN_UNROLL(8)
            for (int i = 0; i < most; i++)
                if (i < j) sums[j][d] += qn_at(k->c, known + i, j) * sums[i][d];
            sums[j][d] *= qn_at(k->c, known + j, j);
        }
    }
    EACH_PAIR(j, most, d, depth)
    if (j < width) qn_pack_store_masked(&qn_at(x, own->row[d], j), own->live[d], sums[j][d]);
}

/* A thread takes a run of rows at a time, in which each of its lanes has `depth` packs. */
QN_KERNEL_INLINE void update_strip(const projection_args *k, const qn_team *team, qn_span strip,
                                   int most) {
    const int64_t known = k->pass.basis.extent[1];
    const int depth = most == 2 ? DEPTH : DEPTH / 2, run_rows = depth * team->lanes * QN_PACK;
    const int runs = (int)(strip.end - strip.begin - 1) / run_rows + 1;
    for (int64_t l = 0; l < QN_MAX(known, 1); l += STREAMS) {
        const qn_span terms = {l, QN_MIN(l + STREAMS, known)};
        QN_TEAM_FOR(team, run, 0, runs) {
            lane_rows own;
            QN_UNROLL(4)
            for (int64_t d = 0; d < depth; d++) {
                const int64_t row =
                    strip.begin + run * run_rows + (d * team->lanes + team->lane) * QN_PACK;
                own.row[d] = QN_MIN(row, strip.end - 1);
                own.live[d] = qn_pack_first(QN_MAX(strip.end - row, 0));
            }
            update(k, &own, depth, terms, most);
        }
    }
}

QN_TEAM_KERNEL(qr_update_columns, k, team) {
    const int64_t first = team->league_rank * QR_STRIP_ROWS;
    const qn_span strip = {first, QN_MIN(first + QR_STRIP_ROWS, k->pass.x.extent[0])};
    if (k->pass.x.extent[1] == 2)
        update_strip(k, team, strip, 2);
    else
        update_strip(k, team, strip, QR_BLOCK_COLS);
}

#if QN_PASS_HOST
qn_status qr_portable_project(qn_qr *qr, const qr_projection *pass) {
    const int64_t width = pass->x.extent[1], cols = pass->basis.extent[1] + width;
    const int64_t strips = qn_ceil_div(qr->rows, QR_STRIP_ROWS);
    qn_f64_2d c = {0}, partials = {0};
    if (pass->updates) QN_TRY(qr_upload(qr, cols, width, &c));
    if (pass->sums) QN_TRY(qr_reserve_partials(qr, cols * width, strips, &partials));
    projection_args args = {*pass, c.ro, partials};
    if (pass->updates && width > 1) {
        QN_TRY(
            qn_launch_with(qr->exec, qr_update_columns, qn_league(strips, 0, QR_LANES, 0), args));
        args.pass.updates = false;
    }
    if (args.pass.updates || pass->sums)
        QN_TRY(qn_launch_with(qr->exec, qr_project_strips, qr_strip_league(strips), args));
    if (!pass->sums) return QN_OK;
    QN_TRY(qr_add_up(qr, partials, 0, 0));
    return qn_fence(qr->exec);
}
#endif
