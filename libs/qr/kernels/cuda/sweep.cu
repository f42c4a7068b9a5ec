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
    return blocks == 1 ? 8 : blocks == 2 ? 5 : 3;
}

/* The blocks of a Gram matrix on and above the diagonal, but with (2, 0) in place of (0, 2), which
 * lets them all go in pairs. */
template <int Blocks>
struct gram_blocks {
    double2 sum[Blocks][Blocks] = {};

    __device__ __forceinline__ void add(const tile_column *tile) {
#pragma unroll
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

/* A sweep's triangles, as a block of threads holds them. */
template <int Blocks>
struct shared_triangles {
    double2 above[most_solves][QN_MAX(Blocks * (Blocks - 1) / 2, 1)][warp_lanes];

    __device__ __forceinline__ double2 &weights(int which, int i, int j) {
        return above[which][j * (j - 1) / 2 + i][this_lane()];
    }

    __device__ __forceinline__ void share(const qr_sweep &sweep) {
        const int i = warp_in_block();
#pragma unroll
        for (int which = 0; which < most_solves; which++)
#pragma unroll
            for (int j = 1; j < Blocks; j++)
                if (which < sweep.solves && i < j)
                    weights(which, i, j) = pair_of_weights(i, j, [&](int k, int l) {
                        return scaled_entry(&qn_at(sweep.triangles, which * panel, 0), panel, k, l);
                    });
        __syncthreads();
    }

    template <bool Keeps>
    __device__ __forceinline__ void solve(int which, const diagonal_blocks &diagonals,
                                          panel_rows<Blocks> &rows, tile_column *tile) {
        rows.template solve<Keeps>(
            tile, [&](int i, int j) { return weights(which, i, j); },
            [&](int b, int i, int j) { return diagonals.entry[which][b][diagonals.place(i, j)]; });
    }
};

/* A thread below the matrix takes its last row, and drops the result: that spares a test on every
 * load. */
template <int Blocks>
__device__ __forceinline__ void load_row(panel_rows<Blocks> &rows, qn_f64_2d a, int64_t first) {
    const int own = (int)QN_MIN(a.extent[0] - 1 - first, (int64_t)threadIdx.x);
    rows.template load<(Blocks - 1) * side>(a.data + first + own, a.stride[1], (int)a.extent[1]);
}

template <int Blocks>
__global__ void __launch_bounds__(block_threads, resident_blocks(Blocks))
    store_sweep(const qr_sweep sweep, const __grid_constant__ diagonal_blocks diagonals,
                qn_f64_2d) {
    __shared__ tile_column tiles[block_warps][side];
    __shared__ shared_triangles<Blocks> triangles;
    const qn_f64_2d a = sweep.a;
    panel_rows<Blocks> rows;
    /* It goes upwards, as the sweep before it has left the last rows in cache. */
    int64_t first = ((a.extent[0] - 1) / block_threads - blockIdx.x) * block_threads;
    load_row(rows, a, first);
    triangles.share(sweep);
    while (true) {
#pragma unroll
        for (int which = 0; which < most_solves; which++)
            if (which == 0 || which < sweep.solves)
                triangles.template solve<false>(which, diagonals, rows, tiles[warp_in_block()]);
        if (first + threadIdx.x < a.extent[0])
            rows.template store<(Blocks - 1) * side>(a.data + first + threadIdx.x, a.stride[1],
                                                     (int)a.extent[1]);
        first -= (int64_t)gridDim.x * block_threads;
        if (first < 0) return;
        load_row(rows, a, first);
    }
}

template <int Blocks>
__global__ void __launch_bounds__(block_threads, resident_blocks(Blocks))
    gram_sweep(const qr_sweep sweep, const __grid_constant__ diagonal_blocks diagonals,
               const qn_f64_2d partials) {
    __shared__ tile_column tiles[block_warps][Blocks * side];
    __shared__ shared_triangles<Blocks> triangles;
    tile_column *tile = tiles[warp_in_block()];
    const qn_f64_2d a = sweep.a;
    const int cols = (int)a.extent[1];
    int64_t first = (int64_t)blockIdx.x * block_threads;
    panel_rows<Blocks> rows;
    gram_blocks<Blocks> gram;
    load_row(rows, a, first);
    triangles.share(sweep);
    while (first < a.extent[0]) {
        if (sweep.solves > 0) {
            triangles.template solve<true>(0, diagonals, rows, tile);
        } else {
#pragma unroll
            for (int b = 0; b < Blocks; b++) rows.put(b, tile + b * side);
        }
        if (first + threadIdx.x >= a.extent[0]) {
#pragma unroll 1
            for (int j = 0; j < cols; j++) tile[j][this_lane()] = 0;
        } else if (sweep.store) {
#pragma unroll 4
            for (int j = 0; j < cols; j++)
                a.data[first + threadIdx.x + j * a.stride[1]] = tile[j][this_lane()];
        }
        __syncwarp();
        /* The registers are free, so the next rows can arrive during the products. */
        first += (int64_t)gridDim.x * block_threads;
        load_row(rows, a, QN_MIN(first, a.extent[0] - 1));
        gram.add(tile);
    }
    store_gram(gram, tiles, cols, partials);
}

diagonal_blocks diagonals_of(const double *triangles, int count) {
    diagonal_blocks blocks = {};
    for (int row = 0; row < count * panel; row++) {
        const int b = row % panel / side, i = row % side;
        for (int j = i; j < side; j++)
            blocks.entry[row / panel][b][blocks.place(i, j)] = scaled_entry(
                triangles + row / panel * panel * panel, panel, b * side + i, b * side + j);
    }
    return blocks;
}

template <int Blocks>
qn_status launch(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const auto kernel = sweep->gram ? gram_sweep<Blocks> : store_sweep<Blocks>;
    const int64_t rows = sweep->a.extent[0], cols = sweep->a.extent[1];
    const unsigned grid = grid_for(qr, resident_blocks(Blocks), block_warps, rows, warp_lanes);
    QN_TRY(qr_reserve_partials(qr, sweep->gram ? cols * cols : 0, grid, partials));
    return qn_cuda_launch(qr->exec, sweep->gram ? "qr_gram_sweep" : "qr_store_sweep", kernel, grid,
                          block_threads, 0, *sweep, diagonals_of(qr->staged, sweep->solves),
                          *partials);
}

} // namespace

qn_status qr_cuda_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const decltype(&launch<1>) launchers[sides] = {launch<1>, launch<2>, launch<3>, launch<4>};
    return launchers[(sweep->a.extent[1] - 1) / side](qr, sweep, partials);
}
