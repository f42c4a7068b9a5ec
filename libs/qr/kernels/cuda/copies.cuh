/* A warp's copies of rows to shared memory, which hold no registers while they are under way. */
#ifndef QR_CUDA_COPIES_CUH
#define QR_CUDA_COPIES_CUH

#include <cuda_pipeline.h>

#include "warps.cuh"

/* A lane copies `Run` consecutive rows at a time. */
template <int Run>
__device__ __forceinline__ void request_runs(double *tile, int tile_stride, const double *a,
                                             int64_t stride, int rows, int cols) {
    constexpr int across = warp_lanes / Run;
    const int own = this_lane() / across;
#pragma unroll 1
    for (int row = this_lane() % across * Run; row < rows; row += warp_lanes) {
        const double *from = a + row + own * stride;
#pragma unroll 4
        for (int j = own; j < cols; j += Run, from += Run * stride)
            __pipeline_memcpy_async(tile + j * tile_stride + row, from, Run * sizeof(double));
    }
}

/* Starts to copy rows x cols from a(first, col), with zeros below the matrix. Runs of 16 bytes pass
 * by the first cache, and are faster. */
__device__ __forceinline__ void request_rows(double *tile, int tile_stride, qn_const_f64_2d a,
                                             int64_t first, int rows, int col, int cols) {
    const int live = (int)QN_MAX(QN_MIN(a.extent[0] - first, (int64_t)rows), (int64_t)0);
    const double *corner = a.data + first + col * a.stride[1];
    if (live == rows && (uintptr_t)corner % 16 == 0 && (cols == 1 || a.stride[1] % 2 == 0)) {
        request_runs<2>(tile, tile_stride, corner, a.stride[1], rows, cols);
        return;
    }
    request_runs<1>(tile, tile_stride, corner, a.stride[1], live, cols);
#pragma unroll 1
    for (int row = live + this_lane(); row < rows; row += warp_lanes)
#pragma unroll 1
        for (int j = 0; j < cols; j++) tile[j * tile_stride + row] = 0;
}

__device__ __forceinline__ void await_rows() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
}

#endif
