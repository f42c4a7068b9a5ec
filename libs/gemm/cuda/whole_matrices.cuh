/* Matrices that fit in shared memory. A block copies a group of them there, multiplies, and copies
 * C back. Several blocks share a multiprocessor, so some are always loading while others compute.
 *
 * The products are cut into tiles of C by a class from thread_tiles.cuh or warp_tiles.cuh. */
#ifndef GEMM_CUDA_WHOLE_MATRICES_CUH
#define GEMM_CUDA_WHOLE_MATRICES_CUH

#include "panel.cuh"

#include <initializer_list>

namespace quern::gemm {

constexpr int most_group_threads = 256;

struct group_plan {
    panel panels[3]; /* A, B and C */
    int matrices, last_matrices, m, n, k;
    divisor tiles_down, tiles_across;
    bool reads_c;
    double alpha, beta;
};

struct tile_place {
    int a, b, c; /* the matrices' addresses in shared memory */
    int i, j;    /* the tile's row and column among the tiles */
    bool stored; /* false for a thread that only keeps its warp company */
};

/* C <- alpha sum + beta C, where the rows and the runs of Width columns are inside C. */
template <int Width, class T, int Rows, int Columns>
__device__ void update_c(const group_plan &plan, tile_place at, const T (&sum)[Rows][Columns],
                         const int (&row)[Rows], const int (&column)[Columns / Width]) {
    const T alpha = (T)plan.alpha, beta = (T)plan.beta;
    const auto update_rows = [&](bool reads_c) {
#pragma unroll
        for (int r = 0; r < Rows; r++) {
            const int start = at.c + row[r] * plan.panels[2].row;
            const int end = at.stored && row[r] < plan.m ? plan.n : 0;
            T entry[Columns];
#pragma unroll
            for (int s = 0; reads_c && s < Columns / Width; s++)
                load_if_less<Width>(entry + s * Width, start + column[s] * sizeof(T), column[s],
                                    end);
#pragma unroll
            for (int s = 0; s < Columns; s++)
                entry[s] = reads_c ? fma(beta, entry[s], alpha * sum[r][s]) : alpha * sum[r][s];
#pragma unroll
            for (int s = 0; s < Columns / Width; s++)
                store_if_less<Width>(entry + s * Width, start + column[s] * sizeof(T), column[s],
                                     end);
        }
    };
    if (plan.reads_c)
        update_rows(true);
    else
        update_rows(false);
}

template <class Tiles>
__global__ void __launch_bounds__(most_group_threads, Tiles::least_blocks)
    multiply_whole_matrices(const __grid_constant__ group_plan plan,
                            const __grid_constant__ Tiles tiling) {
    using T = typename Tiles::number;
    const panel &a = plan.panels[0], &b = plan.panels[1], &c = plan.panels[2];
    const int matrices = blockIdx.x + 1 < gridDim.x ? plan.matrices : plan.last_matrices;
    if (threadIdx.x == 0) bulk::begin_loads();
    move_panels<true, T>(plan.panels, plan.reads_c ? 3 : 2, matrices);
    if (threadIdx.x == 0) bulk::end_loads();
    __pipeline_commit();

    const auto multiply = tiling.multiplier(plan);
    const int a_start = kept_whole(a.shared_start()), b_start = kept_whole(b.shared_start());
    const int c_start = kept_whole(c.shared_start());
    const int down = plan.tiles_down.value, across = plan.tiles_across.value;
    const int tiles = matrices * down * across;
    __pipeline_wait_prior(0);
    __syncthreads();
    bulk::await_loads();

    /* The shuffle shows the compiler that a warp stays together. */
#pragma unroll 1
    for (int first = __shfl_sync(~0U, threadIdx.x, 0) / Tiles::threads; first < tiles;
         first += blockDim.x / Tiles::threads) {
        const int wanted = first + threadIdx.x % warp_lanes / Tiles::threads;
        const int tile = Tiles::threads == warp_lanes ? first : min(wanted, tiles - 1);
        const int strip = plan.tiles_across.quotient(tile),
                  matrix = plan.tiles_down.quotient(strip);
        multiply({a_start + matrix * a.matrix, b_start + matrix * b.matrix,
                  c_start + matrix * c.matrix, strip - matrix * down, tile - strip * across,
                  wanted == tile});
    }

    bulk::publish_writes();
    __syncthreads();
    move_panels<false, T>(&c, 1, matrices);
}

/* How many warps give each tile of a group its threads. */
template <class Tiles>
int warps_for(const qn_gemm &gemm, int matrices) {
    const int64_t tiles = qn_ceil_div(gemm.m, Tiles::rows) * qn_ceil_div(gemm.n, Tiles::columns);
    return (int)qn_ceil_div(matrices * tiles * Tiles::threads, warp_lanes);
}

template <class Tiles>
qn_status launch_whole_matrices(qn_exec *exec, const qn_gemm &gemm, int matrices, int most_warps) {
    const operands of(gemm);
    group_plan plan = {};
    int end = cache_line_bytes; /* after the count of bulk loads */
    plan.panels[0] = plan_panel(of.a, matrices, Tiles::padding, Tiles::must_pad_a(of), &end);
    plan.panels[1] = plan_panel(of.b, matrices, Tiles::padding, Tiles::must_pad_b(of), &end);
    plan.panels[2] = plan_panel(of.c, matrices, Tiles::padding, false, &end);
    plan.matrices = matrices;
    plan.last_matrices = (int)((gemm.batch - 1) % matrices + 1);
    plan.m = (int)gemm.m;
    plan.n = (int)gemm.n;
    plan.k = (int)gemm.k;
    plan.tiles_down = divisor(qn_ceil_div(gemm.m, Tiles::rows));
    plan.tiles_across = divisor(qn_ceil_div(gemm.n, Tiles::columns));
    plan.reads_c = gemm.beta != 0;
    plan.alpha = gemm.alpha;
    plan.beta = gemm.beta;

    /* Copies by elements need many threads, however few the tiles are. */
    const int needed = warps_for<Tiles>(gemm, matrices);
    int warps = (int)qn_ceil_div(needed, qn_ceil_div(needed, most_warps));
    for (const copied_as copy : {plan.panels[0].load, plan.panels[1].load, plan.panels[2].store})
        if (copy == copied_as::elements) warps = QN_MAX(warps, 4);
    return qn_cuda_launch(exec, Tiles::label, multiply_whole_matrices<Tiles>,
                          (unsigned)qn_ceil_div(gemm.batch, matrices), warps * warp_lanes, end,
                          plan, Tiles(plan));
}

} // namespace quern::gemm

#endif
