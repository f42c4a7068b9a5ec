/* The portable projection of a few columns on a basis. A team takes a strip of rows through the
 * update and then the sums. Each is compiled for a few widths, so that a number of the basis serves
 * several columns of x from a register; columns beyond the matrix repeat its last. */
#define QN_LARGEST_TEAM 512

#include <quern/pack.h>

#include "strips.h"
#include "variants.h"

typedef struct {
    qr_projection pass;
    qn_const_f64_2d c;
    qn_f64_2d partials;
} qr_project_strips_args;
QN_DECLARE_KERNEL(qr_project_strips);

enum {
    STREAMS = 16, /* the columns that an update reads side by side, which a CPU can prefetch */
    DEPTH = 4,    /* the packs of a column that a lane updates at once */
    GROUP = 4     /* the side of a thread's block of sums */
};

/* A lane's packs of rows. One that lies below the matrix is not live, and points at its last row.
 */
typedef struct {
    int64_t row[DEPTH];
    qn_mask live[DEPTH];
} lane_rows;

#define EACH_SUM(j, cols, d, depth)                                                                \
    QN_UNROLL(8)                                                                                   \
    for (int j = 0; (j) < (cols); (j)++) QN_UNROLL(4) for (int d = 0; (d) < (depth); (d)++)

/* The rows of x gain the basis's columns in `terms`, and are finished after the last. */
QN_KERNEL_INLINE void update(const qr_project_strips_args *k, const lane_rows *own, int depth,
                             qn_span terms, int most) {
    const qn_const_f64_2d basis = k->pass.basis;
    const qn_f64_2d x = k->pass.x;
    const int64_t known = basis.extent[1], width = most <= 2 ? most : x.extent[1];
    qn_pack sums[QR_BLOCK_COLS][DEPTH];
    EACH_SUM(j, most, d, depth)
    sums[j][d] = qn_pack_load_masked(&qn_at(x, own->row[d], QN_MIN(j, width - 1)), own->live[d]);
    QN_UNROLL(4)
    for (int64_t l = terms.begin; l < terms.end; l++) {
        qn_pack term[DEPTH];
        QN_UNROLL(4)
        for (int d = 0; d < depth; d++)
            term[d] = qn_pack_load_masked(&qn_at(basis, own->row[d], l), own->live[d]);
        EACH_SUM(j, most, d, depth) sums[j][d] += qn_at(k->c, l, QN_MIN(j, width - 1)) * term[d];
    }
    if (terms.end == known) {
        EACH_SUM(j, most, d, depth) {
            if (j >= width) continue;
            QN_UNROLL(8)
            for (int i = 0; i < most; i++)
                if (i < j) sums[j][d] += qn_at(k->c, known + i, j) * sums[i][d];
            sums[j][d] *= qn_at(k->c, known + j, j);
        }
    }
    EACH_SUM(j, most, d, depth)
    if (j < width) qn_pack_store_masked(&qn_at(x, own->row[d], j), own->live[d], sums[j][d]);
}

QN_KERNEL_INLINE void update_strip(const qr_project_strips_args *k, const qn_team *team,
                                   int64_t first, int64_t packs, int most) {
    const int64_t known = k->pass.basis.extent[1], rows = k->pass.x.extent[0];
    const int depth = most <= 2 ? DEPTH : DEPTH / 2, run_packs = depth * team->lanes;
    for (int64_t l = 0; l < QN_MAX(known, 1); l += STREAMS) {
        const qn_span terms = {l, QN_MIN(l + STREAMS, known)};
        QN_TEAM_FOR(team, run, 0, ((int)packs - 1) / run_packs + 1) {
            lane_rows own;
            QN_UNROLL(4)
            for (int64_t d = 0; d < depth; d++) {
                const int64_t row =
                    first + (run * run_packs + d * team->lanes + team->lane) * QN_PACK;
                own.row[d] = QN_MIN(row, rows - 1);
                own.live[d] = qn_pack_first(QN_MAX(rows - row, 0));
            }
            update(k, &own, depth, terms, most);
        }
    }
}

/* The products of GROUP columns of `left` from i with `most` of x from j, which become the strip's
 * partial sums for the rows of [basis x]'x from `top` + i. */
QN_KERNEL_INLINE void multiply(const qr_project_strips_args *k, const qn_team *team, int64_t first,
                               int64_t packs, qn_const_f64_2d left, int64_t top, int64_t i,
                               int64_t j, int most) {
    const qn_f64_2d x = k->pass.x;
    const double *a[GROUP], *b[GROUP];
    qn_pack sums[GROUP * GROUP];
    QN_UNROLL(16)
    for (int e = 0; e < GROUP * most; e++) sums[e] = qn_pack_of(0);
    QN_UNROLL(4)
    for (int g = 0; g < GROUP; g++) {
        a[g] = &qn_at(left, first, QN_MIN(i + g, left.extent[1] - 1));
        b[g] = &qn_at(x, first, QN_MIN(j + g, x.extent[1] - 1));
    }
    QN_UNROLL(4)
    QN_VECTOR_FOR(team, pack, 0, packs) {
        const int64_t row = pack * QN_PACK;
        const qn_mask live = qn_pack_first(QN_PACK > 1 ? x.extent[0] - first - row : 1);
        qn_pack right[GROUP];
        QN_UNROLL(4)
        for (int g = 0; g < most; g++) right[g] = qn_pack_load_masked(b[g] + row, live);
        QN_UNROLL(4)
        for (int g = 0; g < GROUP; g++) {
            const qn_pack term = qn_pack_load_masked(a[g] + row, live);
            QN_UNROLL(4)
            for (int h = 0; h < most; h++) sums[g * most + h] += term * right[h];
        }
    }
    QN_UNROLL(16)
    for (int e = 0; e < GROUP * most; e++) {
        const int64_t row = i + e / most, col = j + e % most;
        double sum = qn_pack_sum(sums[e]);
        qn_vector_reduce(team, qn_sum_f64, &sum);
        if (team->lane == 0 && row < left.extent[1] && col < x.extent[1])
            qn_at(k->partials, (top + row) * x.extent[1] + col, team->league_rank) = sum;
    }
}

/* The basis's last columns come first, as the update has left them in cache. */
QN_KERNEL_INLINE void sum_strip(const qr_project_strips_args *k, const qn_team *team, int64_t first,
                                int64_t packs, int most) {
    const int known = (int)k->pass.basis.extent[1], groups = (int)qn_ceil_div(known, GROUP);
    const int across = (int)qn_ceil_div(k->pass.x.extent[1], GROUP);
    QN_TEAM_FOR(team, item, 0, (int64_t)(groups + across) * across) {
        const int group = (int)item / across, j = (int)item % across * GROUP;
        const bool own = group >= groups;
        const int i = (own ? group - groups : groups - 1 - group) * GROUP;
        multiply(k, team, first, packs, own ? k->pass.x.ro : k->pass.basis, own ? known : 0, i, j,
                 most);
    }
}

QN_KERNEL_INLINE void project_strip(const qr_project_strips_args *k, const qn_team *team,
                                    int most) {
    const int64_t first = team->league_rank * QR_STRIP_ROWS;
    const int64_t packs =
        qn_ceil_div(QN_MIN(k->pass.x.extent[0] - first, (int64_t)QR_STRIP_ROWS), QN_PACK);
    if (k->pass.updates) update_strip(k, team, first, packs, most);
    if (k->pass.updates && k->pass.sums) qn_team_barrier(team);
    if (k->pass.sums) sum_strip(k, team, first, packs, QN_MIN(most, (int)GROUP));
}

QN_TEAM_KERNEL(qr_project_strips, k, team) {
    const int64_t width = k->pass.x.extent[1];
    if (width == 1)
        project_strip(k, team, 1);
    else if (width == 2)
        project_strip(k, team, 2);
    else
        project_strip(k, team, QR_BLOCK_COLS);
}

#if QN_PASS_HOST
qn_status qr_portable_project(qn_qr *qr, const qr_projection *pass) {
    const int64_t width = pass->x.extent[1], cols = pass->basis.extent[1] + width;
    const int64_t strips = qn_ceil_div(qr->rows, QR_STRIP_ROWS);
    qn_f64_2d c = {0}, partials = {0};
    if (pass->updates) QN_TRY(qr_upload(qr, cols, width, &c));
    if (pass->sums) QN_TRY(qr_reserve_partials(qr, cols * width, strips, &partials));
    QN_TRY(qn_launch(qr->exec, qr_project_strips, qn_league(strips, 0, QR_LANES, 0), .pass = *pass,
                     .c = c.ro, .partials = partials));
    if (!pass->sums) return QN_OK;
    QN_TRY(qr_add_up(qr, partials, 0, 0));
    return qn_fence(qr->exec);
}
#endif
