/* The two halves of a sweep over more than one panel. */
#include "panel.cuh"

namespace {

constexpr int block_warps = 4, block_threads = block_warps * warp_lanes;

/* A warp takes 32 rows through the panels, each of which first loses all the earlier columns. */
__global__ void __launch_bounds__(block_threads, 3)
    solve_panels(qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle) {
    __shared__ tile_column tiles[block_warps][side];
    tile_column *tile = tiles[warp_in_block()];
    const int64_t row = this_warp() * warp_lanes;
    const int cols = (int)to.extent[1];
    if (row >= to.extent[0]) return;
    for (int first = 0; first < cols; first += panel) {
        column_block sums[sides];
        panel_rows<1> next;
        if (first > 0) next.load(to.ro, row, 0);
#pragma unroll 1
        for (int known = 0; known < first; known += side) {
            column_block solved;
            next.put(0, tile);
            if (known + side < first) next.load(to.ro, row, known + side);
            solved.fetch(tile);
            __syncwarp();
#pragma unroll
            for (int b = 0; b < sides; b++)
                if (first + b * side < cols)
                    sums[b].add(solved, pair_of_weights(triangle, known, first + b * side));
        }
        panel_rows<sides> rows;
        rows.load(from, row, first);
#pragma unroll
        for (int b = 0; b < sides; b++) {
            rows.add(b, sums[b], tile);
            __syncwarp();
        }
        rows.solve<false>(
            tile,
            [&](int i, int j) {
                return pair_of_weights(triangle, first + i * side, first + j * side);
            },
            [&](int b, int i, int j) {
                return qn_fetch(triangle, first + b * side + i, first + b * side + j);
            });
        rows.store(to, row, first);
    }
}

/* A warp takes one pair of panels over one chunk of rows. */
__global__ void __launch_bounds__(block_threads)
    gram_panels(qn_const_f64_2d a, int64_t chunk_rows, int pairs, qn_f64_2d partials) {
    const int64_t chunk = this_warp() / pairs, cols = a.extent[1];
    if (chunk >= partials.extent[1]) return;
    int left = (int)(this_warp() % pairs), right = 0;
    while (left > right) left -= ++right;
    const int64_t end = QN_MIN(a.extent[0], (chunk + 1) * chunk_rows);
    const auto fetch = [&](int64_t row, int which, int b) {
        const int col = which * panel + b * side + this_quad();
        return row < end && col < cols ? __ldg(a.data + row + col * a.stride[1]) : 0;
    };

    constexpr int steps = 4; /* products whose loads are in flight together */
    double2 sum[sides][sides] = {};
    for (int64_t first = chunk * chunk_rows; first < end; first += steps * depth) {
        double x[steps][sides], y[steps][sides];
#pragma unroll
        for (int b = 0; b < sides; b++)
#pragma unroll
            for (int s = 0; s < steps; s++) {
                x[s][b] = fetch(first + s * depth + place_in_quad(), left, b);
                y[s][b] = fetch(first + s * depth + place_in_quad(), right, b);
            }
#pragma unroll
        for (int s = 0; s < steps; s++)
#pragma unroll
            for (int i = 0; i < sides; i += 2)
#pragma unroll
                for (int j = 0; j < sides; j++)
                    add_products(sum[i][j], sum[i + 1][j], x[s][i], x[s][i + 1], y[s][j]);
    }
#pragma unroll
    for (int i = 0; i < sides; i++)
#pragma unroll
        for (int j = 0; j < 2 * sides; j++) {
            const int64_t row = left * panel + i * side + this_quad();
            const int64_t col = right * panel + j / 2 * side + 2 * place_in_quad() + j % 2;
            if (row <= col && col < cols)
                qn_at(partials, row * cols + col, chunk) =
                    j % 2 ? sum[i][j / 2].y : sum[i][j / 2].x;
        }
}

} // namespace

qn_status qr_cuda_solve(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle) {
    return qn_cuda_launch(qr->exec, "qr_solve_panels", solve_panels,
                          (unsigned)qn_ceil_div(to.extent[0], block_threads), block_threads, 0, to,
                          from, triangle);
}

qn_status qr_cuda_gram(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials) {
    const int panels = (int)qn_ceil_div(qr->cols, panel), pairs = panels * (panels + 1) / 2;
    /* A slab is short, and is cut finer to fill the GPU. */
    const int64_t chunk_rows =
        qr_chunk_rows(qr->cols) / (a.extent[0] * (QR_SPARE_SHARE / 2) < qr->rows ? 8 : 1);
    const int64_t chunks = qn_ceil_div(a.extent[0], chunk_rows);
    QN_TRY(qr_reserve_partials(qr, qr->cols * qr->cols, chunks, partials));
    return qn_cuda_launch(qr->exec, "qr_gram_panels", gram_panels,
                          (unsigned)qn_ceil_div(chunks * pairs, block_warps), block_threads, 0, a,
                          chunk_rows, pairs, *partials);
}
