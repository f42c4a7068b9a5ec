/* Middle-sized matrices of doubles, on the tensor cores. A block makes a square patch of C, and
 * each of its warps 16 rows by half the columns. Slices of A and B pass through a ring in shared
 * memory. */
#ifndef GEMM_CUDA_TENSOR_PATCHES_CUH
#define GEMM_CUDA_TENSOR_PATCHES_CUH

#include "common.cuh"

namespace quern::gemm {

constexpr int compiled_architectures[] = {__CUDA_ARCH_LIST__}; /* in rising order */
constexpr bool has_tensor_cores = compiled_architectures[0] >= 900;

template <int Side>
struct tensor_patch {
    static constexpr int depth = 16, threads = 4 * Side, fragments = Side / 16;
    /* The padding puts a fragment's rows in different banks. */
    static constexpr int a_line = depth + 4, b_line = Side + 4;
    static constexpr int b_start = Side * a_line, slot = b_start + depth * b_line;
};

/* A 16 x 4 by 4 x 8 product. Lane 4 g + t holds A(g, t), A(g + 8, t) and B(t, g), and gets columns
 * 2 t and 2 t + 1 of rows g and g + 8. */
__device__ inline void add_fragment(double2 (&sum)[2], double a_upper, double a_lower, double b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+d"(sum[0].x), "+d"(sum[0].y), "+d"(sum[1].x), "+d"(sum[1].y)
        : "d"(a_upper), "d"(a_lower), "d"(b));
#endif
}

/* A thread copies a pair of entries from the upper half of a slice, and one from the lower. Entries
 * beyond `rows` and `columns` become zero. */
template <int Rows, int Columns>
__device__ void fetch_slice(double *to, int line, const double *from, int leading, int rows,
                            int columns) {
    const int i = threadIdx.x / (Columns / 2), j = threadIdx.x % (Columns / 2) * 2;
    to += i * line + j;
    from += i * leading + j;
#pragma unroll
    for (int half = 0; half < 2; half++, to += Rows / 2 * line, from += Rows / 2 * leading)
        if (i + half * Rows / 2 < rows && j < columns)
            __pipeline_memcpy_async(to, from, sizeof(double2));
        else
            *(double2 *)to = {0, 0};
}

template <int Side, int Ring, int Early, int Blocks>
__global__ void __launch_bounds__(tensor_patch<Side>::threads, Blocks)
    multiply_tensor_patches(const __grid_constant__ patch_plan plan) {
    using patch = tensor_patch<Side>;
    const qn_gemm &gemm = plan.gemm;
    const unsigned strip = blockIdx.x / plan.patches_across, matrix = strip / plan.patches_down;
    const int top = strip % plan.patches_down * Side,
              left = blockIdx.x % plan.patches_across * Side;
    const int rows = (int)gemm.m - top, columns = (int)gemm.n - left, k = (int)gemm.k;
    const double *a =
        (const double *)gemm.a + matrix * gemm.a_strides.batch + top * gemm.a_strides.row;
    const double *b = (const double *)gemm.b + matrix * gemm.b_strides.batch + left;

    const auto slot_of = [](int l) {
        return shared_memory<double>() + (unsigned)l / patch::depth % Ring * patch::slot;
    };
    const auto fill_slot = [&](int l) {
        if (l < k) {
            fetch_slice<Side, patch::depth>(slot_of(l), patch::a_line, a + l,
                                            (int)gemm.a_strides.row, rows, k - l);
            fetch_slice<patch::depth, Side>(slot_of(l) + patch::b_start, patch::b_line,
                                            b + l * gemm.b_strides.row, (int)gemm.b_strides.row,
                                            k - l, columns);
        }
        __pipeline_commit();
    };
#pragma unroll
    for (int s = 0; s < Ring - 1; s++) fill_slot(s * patch::depth);

    const int warp = threadIdx.x / warp_lanes, g = threadIdx.x % warp_lanes / 4,
              t = threadIdx.x % 4;
    const int i = warp / 2 * 16 + g, j = warp % 2 * (Side / 2);
    double *c = (double *)gemm.c + matrix * gemm.c_strides.batch + (top + i) * gemm.c_strides.row +
                left + j + 2 * t;
    const auto for_each_pair = [&](auto visit) {
#pragma unroll
        for (int half = 0; half < 2; half++)
#pragma unroll
            for (int f = 0; f < patch::fragments; f++)
                if (i + 8 * half < rows && j + 8 * f + 2 * t < columns)
                    visit(f, half, (double2 *)(c + 8 * half * gemm.c_strides.row + 8 * f));
    };
    double2 sum[patch::fragments][2] = {}, old[patch::fragments][2] = {};
    if (Early == 1 && gemm.beta != 0)
        for_each_pair([&](int f, int half, double2 *at) { old[f][half] = *at; });
    if (Early == 2 && gemm.beta != 0) for_each_pair([&](int, int, double2 *at) { prefetch(at); });

#pragma unroll 1
    for (int l = 0; l < k; l += patch::depth) {
        __pipeline_wait_prior(Ring - 2);
        __syncthreads();
        fill_slot(l + (Ring - 1) * patch::depth);
        const double *a_part = slot_of(l) + i * patch::a_line + t;
        const double *b_part = slot_of(l) + patch::b_start + t * patch::b_line + j + g;
#pragma unroll 2
        for (int step = 0; step < patch::depth; step += 4)
#pragma unroll
            for (int f = 0; f < patch::fragments; f++)
                add_fragment(sum[f], a_part[step], a_part[8 * patch::a_line + step],
                             b_part[step * patch::b_line + 8 * f]);
    }
    if (Early != 1 && gemm.beta != 0)
        for_each_pair([&](int f, int half, double2 *at) { old[f][half] = *at; });
    for_each_pair([&](int f, int half, double2 *at) {
        *at = {fma(gemm.beta, old[f][half].x, gemm.alpha * sum[f][half].x),
               fma(gemm.beta, old[f][half].y, gemm.alpha * sum[f][half].y)};
    });
}

inline bool lies_in_pairs(const void *data, qn_gemm_strides strides, int64_t columns) {
    return strides.pack == 1 && strides.column == 1 && (uintptr_t)data % sizeof(double2) == 0 &&
           strides.batch % 2 == 0 && strides.row % 2 == 0 && columns % 2 == 0 &&
           strides.row < INT32_MAX / 64;
}

inline bool suits_tensor_patches(const qn_gemm &gemm) {
    return has_tensor_cores && gemm.precision == QN_GEMM_DOUBLE &&
           lies_in_pairs(gemm.a, gemm.a_strides, gemm.k) &&
           lies_in_pairs(gemm.b, gemm.b_strides, gemm.n) &&
           lies_in_pairs(gemm.c, gemm.c_strides, gemm.n);
}

template <int Side, int Ring, int Early, int Blocks>
qn_status launch_tensor_patches(qn_exec *exec, const qn_gemm &gemm) {
    using patch = tensor_patch<Side>;
    const patch_plan plan = {gemm, (unsigned)qn_ceil_div(gemm.m, Side),
                             (unsigned)qn_ceil_div(gemm.n, Side)};
    return qn_cuda_launch(exec, "gemm_tensor_patches",
                          multiply_tensor_patches<Side, Ring, Early, Blocks>,
                          (unsigned)(gemm.batch * plan.patches_down * plan.patches_across),
                          patch::threads, Ring * patch::slot * sizeof(double), plan);
}

} // namespace quern::gemm

#endif
