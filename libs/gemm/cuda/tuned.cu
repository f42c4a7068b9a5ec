/* The tuned GPU variant: which kernel runs a problem, and in what shape. */
#include "across_batch.cuh"
#include "whole_matrices.cuh"

namespace quern::gemm {

constexpr int64_t most_matrix_bytes = 40 << 10;

/* Groups of a multiple of four matrices start on a boundary of the memory's sectors. */
template <class T, int Size>
qn_status run_groups(qn_exec *exec, const qn_gemm &gemm, int64_t matrix_bytes, int group_bytes) {
    const int fitting = (int)QN_MAX(group_bytes / matrix_bytes, 1);
    return launch_whole_matrices<T, Size>(exec, gemm, fitting < 4 ? fitting : fitting & ~3, 128);
}

template <class T>
qn_status run(qn_exec *exec, const qn_gemm &gemm) {
    if (batch_is_contiguous(gemm.c_strides) && gemm.batch >= warp_lanes / 4)
        return launch_across_batch<T, 4, 4, 4>(exec, gemm, most_patch_warps);
    const int64_t matrix_bytes = (gemm.m * gemm.k + gemm.k * gemm.n + gemm.m * gemm.n) * sizeof(T);
    const bool unpacked =
        gemm.a_strides.pack == 1 && gemm.b_strides.pack == 1 && gemm.c_strides.pack == 1;
    if (unpacked && matrix_bytes <= most_matrix_bytes) {
        const int64_t side = QN_MIN(gemm.m, gemm.n);
        if (side < 3) return run_groups<T, 1>(exec, gemm, matrix_bytes, 12 << 10);
        if (side % 4 == 0 && side < 16) return run_groups<T, 2>(exec, gemm, matrix_bytes, 12 << 10);
        if (side % 4 != 0 && side < 19) return run_groups<T, 3>(exec, gemm, matrix_bytes, 24 << 10);
        return run_groups<T, 4>(exec, gemm, matrix_bytes, 38 << 10);
    }
    if (qn_gemm_cublas_takes(&gemm)) return qn_gemm_cublas(exec, &gemm);
    return sizeof(T) == sizeof(float) ? qn_gemm_portable_f32(exec, &gemm)
                                      : qn_gemm_portable_f64(exec, &gemm);
}

} // namespace quern::gemm

qn_status qn_gemm_cuda(qn_exec *exec, const qn_gemm *gemm) {
    return gemm->precision == QN_GEMM_SINGLE ? quern::gemm::run<float>(exec, *gemm)
                                             : quern::gemm::run<double>(exec, *gemm);
}
