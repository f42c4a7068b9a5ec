/* The fused sweep, for one panel. */
#include "panel.cuh"

namespace {

constexpr int block_warps = 4, block_threads = block_warps * warp_lanes, most_solves = 2;

/* The triangles' blocks on the diagonal. As a kernel's parameters they reach the arithmetic without
 * passing through shared memory, whose bandwidth is short. */
struct diagonal_blocks {
    double entry[most_solves][sides][side * (side + 1) / 2];

    __host__ __device__ static constexpr int place(int i, int j) {
        return i * side - i * (i + 1) / 2 + j;
    }
};

/* The blocks of threads that share a multiprocessor. */
constexpr int resident_blocks(int blocks) {
    return blocks == 1 ? 8 : blocks == 2 ? 5 : blocks == 3 ? 4 : 3;
}

/* The blocks of a Gram matrix on and above the diagonal, but with (2, 0) in place of (0, 2), which
 * lets them all go in pairs. */
template <int Blocks>
struct gram_blocks {
    double2 sum[Blocks][Blocks] = {};

    __device__ __forceinline__ void add(const tile_column *tile) {
#pragma unroll 2
        for (int row = 0; row < warp_lanes; row += depth) {
            double x[Blocks];
#pragma unroll
            for (int b = 0; b < Blocks; b++)
                x[b] = tile[b * side + this_quad()][row + place_in_quad()];
            const auto pair = [&](int i, int next, int j) {
                add_products(sum[i][j], sum[next][j], x[i], x[next], x[j]);
            };
            if constexpr (Blocks < 3) add_product(sum[0][0], x[0], x[0]);
            if constexpr (Blocks >= 2) pair(0, 1, 1);
            if constexpr (Blocks >= 3) pair(0, 2, 0), pair(1, 2, 2);
            if constexpr (Blocks >= 4) pair(0, 1, 3), pair(2, 3, 3);
        }
        __syncwarp();
    }

    /* Entry (i, j), for i <= j, goes to tile[i][j]. */
    __device__ __forceinline__ void put(tile_column *tile) const {
#pragma unroll
        for (int i = 0; i < Blocks; i++)
#pragma unroll
            for (int j = 0; j < Blocks; j++) {
                const int row = i * side + this_quad(), col = j * side + 2 * place_in_quad();
                if (i == 2 && j == 0)
                    tile[col][row] = sum[i][j].x, tile[col + 1][row] = sum[i][j].y;
                else if (i <= j && !(i == 0 && j == 2))
                    tile[row][col] = sum[i][j].x, tile[row][col + 1] = sum[i][j].y;
            }
    }
};

/* The warps' Gram matrices, added up, become the block's partial sums. */
template <int Blocks>
__device__ __forceinline__ void store_gram(const gram_blocks<Blocks> &gram,
                                           tile_column (*tiles)[Blocks * side], int cols,
                                           qn_f64_2d partials) {
    gram.put(tiles[warp_in_block()]);
    __syncthreads();
    const int j = this_lane();
    for (int i = warp_in_block(); i <= j && j < cols; i += block_warps) {
        double sum = 0;
        for (int warp = 0; warp < block_warps; warp++) sum += tiles[warp][i][j];
        qn_at(partials, i * cols + j, blockIdx.x) = sum;
    }
}

template <int Blocks, bool Gram>
__global__ void __launch_bounds__(block_threads, resident_blocks(Blocks))
    sweep_panel(const qr_sweep sweep, const __grid_constant__ diagonal_blocks diagonals,
                const qn_f64_2d partials) {
    constexpr int above = Blocks * (Blocks - 1) / 2;
    __shared__ tile_column tiles[block_warps][Gram ? Blocks * side : side];
    __shared__ double2 weights[most_solves][above + 1][warp_lanes];
    tile_column *tile = tiles[warp_in_block()];
    const int64_t step = grid_warps() * warp_lanes;
    const auto place = [](int i, int j) { return j * (j - 1) / 2 + i; };

    panel_rows<Blocks> rows;
    rows.load(sweep.a.ro, this_warp() * warp_lanes, 0);
    for (int which = 0; which < sweep.solves; which++)
#pragma unroll
        for (int j = 1; j < Blocks; j++)
            if (const int i = warp_in_block(); i < j)
                weights[which][place(i, j)][this_lane()] =
                    pair_of_weights(sweep.triangles.ro, which * panel + i * side, j * side);
    __syncthreads();

    gram_blocks<Blocks> gram;
    for (int64_t first = this_warp() * warp_lanes; first < sweep.a.extent[0]; first += step) {
#pragma unroll
        for (int which = 0; which < (Gram ? 1 : most_solves); which++) {
            if (which >= sweep.solves) continue;
            rows.template solve<Gram>(
                tile, [&](int i, int j) { return weights[which][place(i, j)][this_lane()]; },
                [&](int b, int i, int j) {
                    return diagonals.entry[which][b][diagonals.place(i, j)];
                });
        }
        if (!Gram || sweep.store) rows.store(sweep.a, first, 0);
        if (Gram && sweep.solves == 0) {
#pragma unroll
            for (int b = 0; b < Blocks; b++) rows.put(b, tile + b * side);
        }
        /* The registers are free, so the next rows can arrive during the products. */
        rows.load(sweep.a.ro, first + step, 0);
        if (Gram) gram.add(tile);
    }
    if constexpr (Gram) store_gram(gram, tiles, (int)sweep.a.extent[1], partials);
}

diagonal_blocks diagonals_of(const double *triangles, int count) {
    diagonal_blocks blocks = {};
    for (int row = 0; row < count * panel; row++) {
        const int b = row % panel / side, i = row % side;
        for (int j = i; j < side; j++)
            blocks.entry[row / panel][b][blocks.place(i, j)] =
                triangles[row * panel + b * side + j];
    }
    return blocks;
}

template <bool Gram>
qn_status launch(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const decltype(&sweep_panel<1, Gram>) kernels[sides] = {
        sweep_panel<1, Gram>, sweep_panel<2, Gram>, sweep_panel<3, Gram>, sweep_panel<4, Gram>};
    const int64_t rows = sweep->a.extent[0], cols = sweep->a.extent[1];
    const int blocks = (int)qn_ceil_div(cols, side);
    unsigned grid;
    QN_TRY(plan_grid(qr, kernels[blocks - 1], block_warps, 0, rows, warp_lanes, &grid));
    QN_TRY(qr_reserve_partials(qr, Gram ? cols * cols : 0, grid, partials));
    return qn_cuda_launch(qr->exec, Gram ? "qr_gram_sweep" : "qr_store_sweep", kernels[blocks - 1],
                          grid, block_threads, 0, *sweep, diagonals_of(qr->staged, sweep->solves),
                          *partials);
}

} // namespace

qn_status qr_cuda_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    return sweep->gram ? launch<true>(qr, sweep, partials) : launch<false>(qr, sweep, partials);
}
