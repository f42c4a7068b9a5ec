/* The two halves of a sweep over more than one panel. */
#include "copies.cuh"
#include "panel.cuh"

namespace {

constexpr int block_warps = 4, block_threads = block_warps * warp_lanes;
constexpr int weights_stride = panel + 2; /* spreads a block's rows over the banks */

/* One panel of the triangle's rows and one of its columns, for the whole block of threads. */
__device__ __forceinline__ void share_weights(qn_const_f64_2d triangle, int row, int col,
                                              double (*weights)[weights_stride]) {
    __syncthreads();
    const double *corner = &qn_at(triangle, row, col);
#pragma unroll
    for (int i = 0; i < panel; i += block_warps) {
        const int k = i + warp_in_block(), l = this_lane();
        weights[k][l] = row == col ? scaled_entry(corner, triangle.stride[0], k, l)
                                   : corner[k * triangle.stride[0] + l];
    }
    await_rows();
    __syncthreads();
}

/* A warp takes 32 rows through the panels. Each first loses the earlier ones, starting with the
 * latest, which is still in the tile. */
__global__ void __launch_bounds__(block_threads, 3)
    solve_panels(qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle) {
    __shared__ __align__(16) tile_column tiles[block_warps][panel];
    __shared__ __align__(16) double weights[panel][weights_stride];
    tile_column *tile = tiles[warp_in_block()];
    const int64_t top = this_warp() * warp_lanes, row = top + this_lane();
    const auto block_of_weights = [&](int i, int j) {
        return pair_of_weights(i, j, [&](int k, int l) { return weights[k][l]; });
    };
    for (int first = 0; first < to.extent[1]; first += panel) {
        const int cols = (int)to.extent[1] - first, own_cols = row < to.extent[0] ? cols : 0;
        column_block sums[sides];
        for (int known = first - panel; known >= 0; known -= panel) {
            if (known + panel < first)
                request_rows(tile[0], tile_stride, to.ro, top, warp_lanes, known, panel);
            share_weights(triangle, known, first, weights);
#pragma unroll 1
            for (int i = 0; i < sides; i++) {
                column_block solved;
                solved.fetch(tile + i * side);
#pragma unroll
                for (int j = 0; j < sides; j++)
                    if (j * side < cols) sums[j].add(solved, block_of_weights(i, j));
            }
            __syncwarp();
        }
#pragma unroll
        for (int b = 0; b < sides; b++) sums[b].put(tile + b * side);

        panel_rows<sides> rows;
        share_weights(triangle, first, first, weights);
        rows.load<0>(from.data + row + first * from.stride[1], from.stride[1], own_cols);
#pragma unroll
        for (int j = 0; j < panel; j++) rows.x[j] += tile[j][this_lane()];
        __syncwarp();
        rows.solve<true>(tile, block_of_weights,
                         [&](int b, int i, int j) { return weights[b * side + i][b * side + j]; });
        rows.store<0>(to.data + row + first * to.stride[1], to.stride[1], own_cols);
    }
}

constexpr int gram_warps = 2;

/* A warp takes one pair of panels over one chunk of rows. */
__global__ void __launch_bounds__(gram_warps *warp_lanes)
    gram_panels(qn_const_f64_2d a, int64_t chunk_rows, int pairs, qn_f64_2d partials) {
    __shared__ __align__(16) tile_column tiles[gram_warps][2][panel];
    const int64_t chunk = this_warp() / pairs, cols = a.extent[1];
    if (chunk >= partials.extent[1]) return;
    int left = (int)(this_warp() % pairs), right = 0;
    while (left > right) left -= ++right;
    const int64_t end = QN_MIN(a.extent[0], (chunk + 1) * chunk_rows);
    const int right_cols = min((int)cols - right * panel, panel);
    tile_column *y = tiles[warp_in_block()][0], *x = tiles[warp_in_block()][left < right];

    /* Beyond the matrix's columns the tile holds anything, which reaches no sum that is kept. */
    double2 sum[sides][sides] = {};
    for (int64_t first = chunk * chunk_rows; first < end; first += warp_lanes) {
        request_rows(y[0], tile_stride, a, first, warp_lanes, right * panel, right_cols);
        if (left < right)
            request_rows(x[0], tile_stride, a, first, warp_lanes, left * panel, panel);
        await_rows();
#pragma unroll 2
        for (int row = place_in_quad(); row < warp_lanes; row += depth) {
            double part[sides];
#pragma unroll
            for (int i = 0; i < sides; i++) part[i] = x[i * side + this_quad()][row];
#pragma unroll
            for (int j = 0; j < sides; j++) {
                if (j * side >= right_cols) continue;
                const double other = y[j * side + this_quad()][row];
                add_products(sum[0][j], sum[1][j], part[0], part[1], other);
                if (j > 1 || left < right)
                    add_products(sum[2][j], sum[3][j], part[2], part[3], other);
            }
        }
        __syncwarp();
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
    const int64_t chunk_rows =
        QN_MIN(qr_finest_chunk_rows(a.extent[0], qr->cols, QR_TEAM_WARPS), qr_chunk_rows(qr->cols));
    const int64_t chunks = qn_ceil_div(a.extent[0], chunk_rows);
    QN_TRY(qr_reserve_partials(qr, qr->cols * qr->cols, chunks, partials));
    return qn_cuda_launch(qr->exec, "qr_gram_panels", gram_panels,
                          (unsigned)qn_ceil_div(chunks * pairs, gram_warps),
                          gram_warps * warp_lanes, 0, a, chunk_rows, pairs, *partials);
}
