/* Matrices whose batch index is contiguous. The lanes of a warp hold the same tile of 32 matrices,
 * and the warps of a block cover a patch of C. The patch's column of A and row of B for each step
 * of the depth pass through a ring in shared memory, which is filled several steps ahead. */
#ifndef GEMM_CUDA_ACROSS_BATCH_CUH
#define GEMM_CUDA_ACROSS_BATCH_CUH

#include "common.cuh"

#include <quern/cache.h>

namespace quern::gemm {

constexpr int most_patch_warps = 16;

/* Threads are (lane, tile across, tile down). */
template <class T, int Rows, int Columns, int Ring>
__global__ void __launch_bounds__(most_patch_warps *warp_lanes,
                                  Rows *Columns * sizeof(T) > 128 ? 1 : 2)
    multiply_across_batch(const __grid_constant__ patch_plan plan) {
    const qn_gemm &gemm = plan.gemm;
    const int height = blockDim.z * Rows, width = blockDim.y * Columns;
    const patch_place patch = plan.of_this_block(height, width);
    const int64_t top = patch.top, left = patch.left;
    const int rows = patch.rows, columns = patch.columns;
    const int i = threadIdx.z * Rows, j = threadIdx.y * Columns;

    /* Lanes beyond the batch repeat its last matrix, and store nothing. */
    const int64_t wanted = (int64_t)patch.group * warp_lanes + threadIdx.x;
    const int64_t matrix = min(wanted, gemm.batch - 1);
    const T *a = (const T *)gemm.a + qn_gemm_offset(gemm.a_strides, matrix, top, 0);
    const T *b = (const T *)gemm.b + qn_gemm_offset(gemm.b_strides, matrix, 0, left);
    T *c = (T *)gemm.c + qn_gemm_offset(gemm.c_strides, matrix, top + i, left + j);

    T *ring = shared_memory<T>() + threadIdx.x;
    const int slot_size = (height + width) * warp_lanes;
    const int warp = threadIdx.z * blockDim.y + threadIdx.y, warps = blockDim.y * blockDim.z;
    const auto fill_slot = [&](int64_t l) {
        T *slot = ring + (int)(l & (Ring - 1)) * slot_size;
#pragma unroll 1
        for (int e = warp; l < gemm.k && e < rows + columns; e += warps) {
            const bool of_a = e < rows;
            __pipeline_memcpy_async(slot + (of_a ? e : e - rows + height) * warp_lanes,
                                    of_a ? a + e * gemm.a_strides.row
                                         : b + (e - rows) * gemm.b_strides.column,
                                    sizeof(T));
        }
        __pipeline_commit();
        a += gemm.a_strides.column;
        b += gemm.b_strides.row;
    };
#pragma unroll 1
    for (int l = 0; l < Ring - 1; l++) fill_slot(l);

    tile<T, Rows, Columns> product;
#pragma unroll 1
    for (int64_t l = 0; l < gemm.k; l++) {
        if (gemm.beta != 0 && l == max(gemm.k - Ring, (int64_t)0)) {
#pragma unroll 1
            for (int r = 0; r < min(Rows, rows - i); r++)
#pragma unroll
                for (int s = 0; s < Columns; s++)
                    if (s < columns - j)
                        qn_prefetch(c + r * gemm.c_strides.row + s * gemm.c_strides.column);
        }
        __pipeline_wait_prior(Ring - 2);
        __syncthreads();
        fill_slot(l + Ring - 1);
        const T *slot = ring + (int)(l & (Ring - 1)) * slot_size;
        T a_entry[Rows], b_entry[Columns];
#pragma unroll
        for (int r = 0; r < Rows; r++) a_entry[r] = slot[(i + r) * warp_lanes];
#pragma unroll
        for (int s = 0; s < Columns; s++) b_entry[s] = slot[(height + j + s) * warp_lanes];
        product.add_outer_product(a_entry, b_entry);
    }
    if (wanted == matrix)
        product.update(c, gemm.c_strides.row, gemm.c_strides.column, rows - i, columns - j,
                       (T)gemm.alpha, (T)gemm.beta);
}

template <class T, int Rows, int Columns, int Ring>
qn_status launch_across_batch(qn_exec *exec, const qn_gemm &gemm, int most_warps) {
    const int64_t tiles_down = qn_ceil_div(gemm.m, Rows),
                  tiles_across = qn_ceil_div(gemm.n, Columns);
    const int64_t widest = QN_MAX(most_warps / tiles_down, QN_MIN(most_warps, 4));
    const int64_t patches_across = qn_ceil_div(tiles_across, widest);
    const int64_t across = qn_ceil_div(tiles_across, patches_across);
    const int64_t patches_down = qn_ceil_div(tiles_down, most_warps / across);
    const int64_t down = qn_ceil_div(tiles_down, patches_down);
    const int64_t blocks = qn_ceil_div(gemm.batch, warp_lanes) * patches_down * patches_across;
    const patch_plan plan = {gemm, (unsigned)patches_down, (unsigned)patches_across};
    return qn_cuda_launch(exec, "gemm_across_batch", multiply_across_batch<T, Rows, Columns, Ring>,
                          (unsigned)blocks, dim3(warp_lanes, (unsigned)across, (unsigned)down),
                          Ring * (down * Rows + across * Columns) * warp_lanes * sizeof(T), plan);
}

} // namespace quern::gemm

#endif
