/* The portable sweep: fused for one panel, and in two halves for wider matrices. */
#define QN_LARGEST_TEAM 512

#include "tiles.h"
#include "variants.h"

typedef struct {
    qr_sweep sweep;
    int64_t chunk_rows;
    qn_f64_2d partials;
} qr_sweep_panel_args;
QN_DECLARE_KERNEL(qr_sweep_panel);

typedef struct {
    qn_const_f64_2d from, triangle;
    qn_f64_2d to;
} qr_solve_panels_args;
QN_DECLARE_KERNEL(qr_solve_panels);

typedef struct {
    qn_const_f64_2d a;
    int64_t chunk_rows, pairs;
    qn_f64_2d partials;
} qr_gram_panels_args;
QN_DECLARE_KERNEL(qr_gram_panels);

enum { TILE_PACKS = QR_TILE_ROWS / QN_PACK };

/* Copies `rows` rows of one panel of packed triangles, from entry (row, col). */
QN_KERNEL_INLINE void share_weights(const qn_team *team, qn_const_f64_2d triangles, int64_t row,
                                    int64_t col, int64_t rows, double *weights) {
    QN_TEAM_FOR(team, i, 0, rows * QR_PANEL / QN_PACK) {
        const int at = (int)i * QN_PACK;
        qn_pack_store(weights + at,
                      qn_pack_load(&qn_at(triangles, row + at / QR_PANEL, col + at % QR_PANEL)));
    }
    qn_team_barrier(team);
}

/* A team for each chunk of rows. */
QN_TEAM_KERNEL(qr_sweep_panel, k, team) {
    const qr_sweep *sweep = &k->sweep;
    const int64_t cols = sweep->a.extent[1], begin = team->league_rank * k->chunk_rows;
    const int64_t end = QN_MIN(begin + k->chunk_rows, sweep->a.extent[0]);
    double *triangles = qn_team_scratch(team, double, (int64_t)sweep->solves *QR_PANEL_ENTRIES);
    double *tile = NULL;
    qr_product gram = {0};
    if (sweep->gram) {
        tile = qn_team_scratch(team, double, QR_TILE_NUMBERS);
        gram = qr_product_begin(team, cols, cols, true);
    }
    share_weights(team, sweep->triangles.ro, 0, 0, (int64_t)sweep->solves * QR_PANEL, triangles);

    for (int64_t first = begin; first < end; first += QR_TILE_ROWS) {
        QN_TEAM_FOR(team, pack, 0, TILE_PACKS) {
            qr_panel_rows rows;
            qr_rows_load(&rows, sweep->a.ro, first + pack * QN_PACK, 0);
            QN_UNROLL(1)
            for (int64_t which = 0; which < sweep->solves; which++)
                qr_rows_solve(&rows, triangles + which * QR_PANEL_ENTRIES, cols);
            if (sweep->store) qr_rows_store(&rows, sweep->a, first + pack * QN_PACK, 0);
            if (sweep->gram) qr_tile_put(tile, pack * QN_PACK, &rows, cols);
        }
        if (!sweep->gram) continue;
        qn_team_barrier(team);
        qr_product_add(team, &gram, tile, tile);
        qn_team_barrier(team);
    }
    const qr_pair corner = {0, 0};
    if (sweep->gram) qr_product_store(team, &gram, corner, cols, k->partials, team->league_rank);
}

/* A team for each tile of rows. A panel loses each earlier one in turn, and is then solved. */
QN_TEAM_KERNEL(qr_solve_panels, k, team) {
    double *weights = qn_team_scratch(team, double, QR_PANEL_ENTRIES);
    const int64_t begin = team->league_rank * QR_TILE_ROWS, cols = k->to.extent[1];
    const int64_t packs = QN_MIN(qn_ceil_div(k->to.extent[0] - begin, QN_PACK), TILE_PACKS);
    for (int64_t first = 0; first < cols; first += QR_PANEL) {
        for (int64_t known = 0; known <= first; known += QR_PANEL) {
            share_weights(team, k->triangle, known, first, QR_PANEL, weights);
            QN_TEAM_FOR(team, pack, 0, packs) {
                const int64_t row = begin + pack * QN_PACK;
                const qn_mask live = qn_pack_first(k->to.extent[0] - row);
                qr_panel_rows rows;
                qr_rows_load(&rows, known == 0 ? k->from : k->to.ro, row, first);
                if (known == first) {
                    qr_rows_solve(&rows, weights, cols - first);
                } else {
                    QN_UNROLL(4)
                    for (int64_t l = 0; l < QR_PANEL; l++) {
                        const qn_pack x = qn_pack_load_masked(&qn_at(k->to, row, known + l), live);
                        QN_UNROLL(4)
                        for (int j = 0; j < QR_PANEL; j += QR_ROWS_GROUP)
                            qr_rows_add(&rows, x, weights + l * QR_PANEL, j, -1);
                    }
                }
                qr_rows_store(&rows, k->to, row, first);
            }
            qn_team_barrier(team);
        }
    }
}

/* A team for each chunk of rows and each pair of panels. */
QN_TEAM_KERNEL(qr_gram_panels, k, team) {
    const int64_t chunk = team->league_rank / k->pairs, cols = k->a.extent[1];
    const int64_t end = QN_MIN((chunk + 1) * k->chunk_rows, k->a.extent[0]);
    const qr_pair panels = qr_upper_pair((int)(team->league_rank % k->pairs));
    const qr_pair first = {panels.left * QR_PANEL, panels.right * QR_PANEL};
    const int64_t others = panels.left != panels.right;
    double *tiles = qn_team_scratch(team, double, (int64_t)2 * QR_TILE_NUMBERS);
    const qr_product product = qr_product_begin(team, QN_MIN(cols - first.left, QR_PANEL),
                                                QN_MIN(cols - first.right, QR_PANEL), !others);
    for (int64_t row = chunk * k->chunk_rows; row < end; row += QR_TILE_ROWS) {
        for (int64_t side = 0; side <= others; side++) {
            const int64_t col = side ? first.right : first.left;
            QN_TEAM_FOR(team, pack, 0, TILE_PACKS) {
                qr_panel_rows rows;
                qr_rows_load(&rows, k->a, row + pack * QN_PACK, col);
                qr_tile_put(tiles + side * QR_TILE_NUMBERS, pack * QN_PACK, &rows, cols - col);
            }
        }
        qn_team_barrier(team);
        qr_product_add(team, &product, tiles, tiles + others * QR_TILE_NUMBERS);
        qn_team_barrier(team);
    }
    qr_product_store(team, &product, first, cols, k->partials, chunk);
}

#if QN_PASS_HOST
static int64_t product_bytes(const qn_qr *qr, int64_t tiles) {
    return qn_scratch_bytes(double, tiles *QR_TILE_NUMBERS) +
           qn_scratch_bytes(double, qr_product_numbers(qn_team_size(qr->exec, 1)));
}

qn_status qr_portable_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const int64_t rows = sweep->a.extent[0], cols = sweep->a.extent[1];
    const int64_t chunk_rows =
        QN_MIN(qr_finest_chunk_rows(rows, cols, 1), (int64_t)(sweep->gram ? 16 : 4) * QR_TILE_ROWS);
    const int64_t chunks = qn_ceil_div(rows, chunk_rows);
    const int64_t bytes = qn_scratch_bytes(double, (int64_t)sweep->solves *QR_PANEL_ENTRIES) +
                          (sweep->gram ? product_bytes(qr, 1) : 0);
    QN_TRY(qr_reserve_partials(qr, sweep->gram ? cols * cols : 0, chunks, partials));
    return qn_launch(qr->exec, qr_sweep_panel, qn_league(chunks, 0, 1, bytes), .sweep = *sweep,
                     .chunk_rows = chunk_rows, .partials = *partials);
}

qn_status qr_portable_solve(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from,
                            qn_const_f64_2d triangle) {
    const qn_shape tiles = qn_league(qn_ceil_div(to.extent[0], QR_TILE_ROWS), 0, 1,
                                     qn_scratch_bytes(double, QR_PANEL_ENTRIES));
    return qn_launch(qr->exec, qr_solve_panels, tiles, .from = from, .triangle = triangle,
                     .to = to);
}

qn_status qr_portable_gram(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials) {
    const int64_t cols = a.extent[1], panels = qn_ceil_div(cols, QR_PANEL);
    const int64_t pairs = panels * (panels + 1) / 2;
    const int64_t chunk_rows =
        QN_MIN(qr_finest_chunk_rows(a.extent[0], cols, 1), qr_chunk_rows(cols));
    const int64_t chunks = qn_ceil_div(a.extent[0], chunk_rows);
    QN_TRY(qr_reserve_partials(qr, cols * cols, chunks, partials));
    return qn_launch(qr->exec, qr_gram_panels,
                     qn_league(chunks * pairs, 0, 1, product_bytes(qr, 2)), .a = a,
                     .chunk_rows = chunk_rows, .pairs = pairs, .partials = *partials);
}
#endif
