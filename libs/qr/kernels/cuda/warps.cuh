/* What the CUDA kernels share. Their warps work alone, so that one's loads overlap another's
 * arithmetic, and they multiply matrices on the tensor cores. */
#ifndef QR_CUDA_WARPS_CUH
#define QR_CUDA_WARPS_CUH

#include <quern/native.h>

#include "../variants.h"

constexpr int warp_lanes = 32;
constexpr unsigned all_lanes = 0xFFFFFFFF;

__device__ __forceinline__ int this_lane() {
    return threadIdx.x % warp_lanes;
}
__device__ __forceinline__ int warp_in_block() {
    return threadIdx.x / warp_lanes;
}
__device__ __forceinline__ int64_t this_warp() {
    return (int64_t)blockIdx.x * (blockDim.x / warp_lanes) + warp_in_block();
}
__device__ __forceinline__ int64_t grid_warps() {
    return (int64_t)gridDim.x * (blockDim.x / warp_lanes);
}

/* The grid for a kernel whose warps go round the rows, `tile_rows` at a time: whole waves of
 * blocks, `resident` to a multiprocessor, and enough of them to keep each warp's chain of additions
 * short. */
inline unsigned grid_for(const qn_qr *qr, int resident, int block_warps, int64_t rows,
                         int tile_rows) {
    constexpr int most_warp_rows = 4096;
    const int64_t wave = QN_MAX(resident, 1) * qn_cuda_multiprocessors(qr->exec);
    const int64_t waves = qn_round_up(qn_ceil_div(rows, block_warps * most_warp_rows), wave);
    return (unsigned)QN_MIN(waves, qn_ceil_div(rows, block_warps * tile_rows));
}

template <class Kernel>
qn_status count_resident(Kernel *kernel, int block_threads, int64_t shared_bytes, int *resident) {
    QN_TRY(qn_cuda_allow_shared((const void *)kernel, shared_bytes));
    return qn_cuda_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              resident, kernel, block_threads, (size_t)shared_bytes),
                          "the planning of a QR kernel");
}

/* ---- The tensor cores ----
 *
 * They add the product of a side x depth matrix and a depth x side one to a block of sums. The
 * lanes form `side` quads. A lane gives left(its quad, its place in the quad) and right(place,
 * quad), and holds the sums (quad, 2 place) and (quad, 2 place + 1). */

constexpr int side = 8, depth = 4;

__device__ __forceinline__ int this_quad() {
    return this_lane() / depth;
}
__device__ __forceinline__ int place_in_quad() {
    return this_lane() % depth;
}

/* If a quad gives this column of `right`, a lane's sums are for the columns `place` and
 * place + depth. That is how it would give them as `left`, and it spreads them over the banks. */
__device__ __forceinline__ int dealt_column() {
    return this_quad() / 2 + this_quad() % 2 * depth;
}

__device__ __forceinline__ void add_product(double2 &sum, double left, double right) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum.x), "+d"(sum.y)
                 : "d"(left), "d"(right));
#else
    for (int k = 0; k < depth; k++) {
        const double factor = __shfl_sync(all_lanes, left, k, depth);
        const int source = 2 * place_in_quad() * depth + k;
        sum.x = fma(factor, __shfl_sync(all_lanes, right, source), sum.x);
        sum.y = fma(factor, __shfl_sync(all_lanes, right, source + depth), sum.y);
    }
#endif
}

/* Two products with the same right matrix, which Hopper does in the time of one. */
__device__ __forceinline__ void add_products(double2 &sum, double2 &next_sum, double left,
                                             double next_left, double right) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, "
                 "{%6}, {%0, %1, %2, %3};"
                 : "+d"(sum.x), "+d"(sum.y), "+d"(next_sum.x), "+d"(next_sum.y)
                 : "d"(left), "d"(next_left), "d"(right));
#else
    add_product(sum, left, right);
    add_product(next_sum, next_left, right);
#endif
}

/* In shared memory a warp's columns are this much longer than a multiple of 16, so that the lanes
 * that fetch either kind of matrix hit different banks. */
constexpr int column_padding = 4;

#endif
