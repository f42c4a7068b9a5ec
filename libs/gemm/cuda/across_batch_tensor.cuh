/* Larger matrices of doubles whose batch index is contiguous. A block makes the same patch of 16
 * neighbouring matrices, one to a warp, on the tensor cores. Its threads copy with the batch index
 * fastest, so operands and results both change hands in shared memory. */
#ifndef GEMM_CUDA_ACROSS_BATCH_TENSOR_CUH
#define GEMM_CUDA_ACROSS_BATCH_TENSOR_CUH

#include "common.cuh"
#include "tensor_cores.cuh"

namespace quern::gemm::tensor_patches {

constexpr int side = warp_lanes, matrices = 16, threads = matrices * warp_lanes, ring = 4;

/* A line of shared memory has a column of A and a row of B, or later a column of C, and a slot of
 * the ring has four lines. These strides, in doubles, give each of four values of g and of t a bank
 * of its own. */
constexpr int entry = matrices + 1, line = 2 * side * entry + 4, slot_size = 4 * line;
constexpr int c_line = side * entry + 4, shared_size = QN_MAX(ring * slot_size, side *c_line);

/* A patch is `height` x `width`, or smaller at the edge of C. */
static __global__ void __launch_bounds__(threads, 1)
    multiply(const __grid_constant__ patch_plan plan, int height, int width) {
    const qn_gemm &gemm = plan.gemm;
    const patch_place patch = plan.of_this_block(height, width);

    /* A thread copies one row of A, one column of B and one row of C. */
    const int index = threadIdx.x / matrices, member = threadIdx.x % matrices;
    const int64_t matrix = (int64_t)patch.group * matrices + member;
    const int64_t row = patch.top + index, column = patch.left + index;
    const bool has_row = matrix < gemm.batch && index < patch.rows;
    const bool has_column = matrix < gemm.batch && index < patch.columns;
    const double *a = (const double *)gemm.a + qn_gemm_offset(gemm.a_strides, matrix, row, 0);
    const double *b = (const double *)gemm.b + qn_gemm_offset(gemm.b_strides, matrix, 0, column);
    double *of_thread = shared_memory<double>() + index * entry + member;
    int slot = 0;
    const auto fill_slot = [&](int64_t steps_left) {
        const int steps = (int)min(steps_left, (int64_t)4);
#pragma unroll
        for (int l = 0; l < 4; l++, a += gemm.a_strides.column, b += gemm.b_strides.row) {
            double *to = of_thread + slot * slot_size + l * line;
            if (has_row && l < steps) __pipeline_memcpy_async(to, a, sizeof *a);
            if (has_column && l < steps) __pipeline_memcpy_async(to + side * entry, b, sizeof *b);
        }
        __pipeline_commit();
        slot = (slot + 1) % ring;
    };
#pragma unroll 1
    for (int i = 0; i < ring - 1; i++) fill_slot(gemm.k - 4 * i);

    /* Sums beyond the patch come from stale shared memory, and are not stored. */
    const int g = threadIdx.x % warp_lanes / 4, t = threadIdx.x % 4;
    double *of_lane = shared_memory<double>() + threadIdx.x / warp_lanes + g * entry;
    double sum[4][8] = {};
#pragma unroll 1
    for (int64_t steps_left = gemm.k; steps_left > 0; steps_left -= 4) {
        __pipeline_wait_prior(ring - 2);
        __syncthreads();
        fill_slot(steps_left - 4 * (ring - 1));
        const double *from = of_lane + slot * slot_size + t * line;
        const auto read = [=](int first) { return t < steps_left ? from[first * entry] : 0; };
        const double a_entry[4] = {read(0), read(8), read(16), read(24)};
#pragma unroll
        for (int s = 0; s < 4; s++) {
            if (8 * s >= patch.columns) break;
            const double b_entry = read(side + 8 * s);
            add_block_product(sum[0] + 2 * s, sum[1] + 2 * s, a_entry, b_entry);
            add_block_product(sum[2] + 2 * s, sum[3] + 2 * s, a_entry + 2, b_entry);
        }
    }

    /* Columns 2t and 2t + 1 of each eight go to their lines t and t + 4. */
    __syncthreads();
#pragma unroll
    for (int r = 0; r < 4; r++)
#pragma unroll
        for (int s = 0; s < 8; s++) of_lane[(4 * s + t) * c_line + 8 * r * entry] = sum[r][s];

    double *c = (double *)gemm.c + qn_gemm_offset(gemm.c_strides, matrix, row, patch.left);
    const int stored = has_row ? patch.columns : 0, loaded = gemm.beta != 0 ? stored : 0;
    const double *next = c;
    double old[side];
#pragma unroll
    for (int j = 0; j < side; j++, next += gemm.c_strides.column) old[j] = j < loaded ? *next : 0;
    __syncthreads();
#pragma unroll
    for (int j = 0; j < side; j++, c += gemm.c_strides.column) {
        const double product = of_thread[(j / 8 * 8 + j % 2 * 4 + j % 8 / 2) * c_line];
        const double value = fma(gemm.beta, old[j], gemm.alpha * product);
        if (j < stored) *c = value;
    }
}

/* A block takes much the same time however little of it a patch fills. Not every GPU with the
 * tensor cores has the `shared_bytes` for one. */
inline bool suit(const qn_gemm &gemm, int shared_bytes) {
    if (shared_size * (int)sizeof(double) >= shared_bytes) return false;
    const int64_t patches = qn_ceil_div(gemm.m, side) * qn_ceil_div(gemm.n, side);
    return gemm.k >= 16 && gemm.m * gemm.n / patches >= 17 * 17;
}

static qn_status launch(qn_exec *exec, const qn_gemm &gemm) {
    const int64_t down = qn_ceil_div(gemm.m, side), across = qn_ceil_div(gemm.n, side);
    const int64_t blocks = qn_ceil_div(gemm.batch, matrices) * down * across;
    const patch_plan plan = {gemm, (unsigned)down, (unsigned)across};
    return qn_cuda_launch(exec, "gemm_tensor_patches", multiply, (unsigned)blocks, threads,
                          shared_size * sizeof(double), plan, (int)qn_ceil_div(gemm.m, down),
                          (int)qn_ceil_div(gemm.n, across));
}

} // namespace quern::gemm::tensor_patches

#endif
