/* What the GPU kernels share: the register tile, and small arithmetic. */
#ifndef GEMM_CUDA_COMMON_CUH
#define GEMM_CUDA_COMMON_CUH

#include "../variants.h"
#include "shared_memory.cuh"

#include <quern/native.h>

#include <cuda_pipeline_primitives.h>

namespace quern::gemm {

constexpr int warp_lanes = 32;

/* Division as one multiplication. It is exact while numerator x divisor is under 2^31. */
struct divisor {
    int value;
    unsigned reciprocal;

    divisor() = default;
    explicit divisor(int64_t by)
        : value((int)by), reciprocal((unsigned)qn_ceil_div(1LL << 31, by)) {}
    __device__ int quotient(int of) const { return (int)__umulhi(2U * of, reciprocal); }
};

struct patch_place {
    unsigned group; /* of matrices */
    int64_t top, left;
    int rows, columns;
};

/* For kernels whose blocks each make a patch of C, in a group of matrices. */
struct patch_plan {
    qn_gemm gemm;
    unsigned patches_down, patches_across;

    __device__ patch_place of_this_block(int height, int width) const {
        const unsigned strip = blockIdx.x / patches_across;
        const int64_t top = (int64_t)(strip % patches_down) * height;
        const int64_t left = (int64_t)(blockIdx.x % patches_across) * width;
        return {strip / patches_down, top, left, (int)min((int64_t)height, gemm.m - top),
                (int)min((int64_t)width, gemm.n - left)};
    }
};

/* Rows x Columns entries of a product, in one thread's registers. */
template <class T, int Rows, int Columns>
struct tile {
    T sum[Rows][Columns] = {};

    __device__ void add_outer_product(const T (&a)[Rows], const T (&b)[Columns]) {
#pragma unroll
        for (int r = 0; r < Rows; r++)
#pragma unroll
            for (int s = 0; s < Columns; s++) sum[r][s] = fma(a[r], b[s], sum[r][s]);
    }

    /* C <- alpha sum + beta C for the first rows x columns entries. All loads come before the first
     * store, so that they are in flight together. */
    template <class Index>
    __device__ void update(T *c, Index row_stride, Index column_stride, int rows, int columns,
                           T alpha, T beta) {
#pragma unroll
        for (int r = 0; r < Rows; r++)
#pragma unroll
            for (int s = 0; s < Columns; s++) {
                sum[r][s] *= alpha;
                if (beta != 0 && r < rows && s < columns)
                    sum[r][s] = fma(beta, c[r * row_stride + s * column_stride], sum[r][s]);
            }
#pragma unroll
        for (int r = 0; r < Rows; r++)
#pragma unroll
            for (int s = 0; s < Columns; s++)
                if (r < rows && s < columns) c[r * row_stride + s * column_stride] = sum[r][s];
    }
};

} // namespace quern::gemm

#endif
