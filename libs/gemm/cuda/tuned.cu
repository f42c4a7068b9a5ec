/* The tuned GPU variant: which kernel runs a problem, and in what shape. */
#include "across_batch.cuh"
#include "across_batch_tensor.cuh"
#include "thread_tiles.cuh"
#include "warp_tiles.cuh"

namespace quern::gemm {

/* Groups of this size keep the memory busy. Larger matrices have a block each. */
constexpr int64_t group_bytes = 28 << 10;

/* Long, thin matrices have too few tiles for their bytes, so only compact ones may be larger. */
constexpr int64_t most_thin_bytes = 40 << 10, most_side = 96;

struct device_traits {
    int device = -1, shared_bytes = 0; /* of a multiprocessor */
    bool has_tensor_cores = false;     /* fast FP64 ones, and code for them in this build */
};

static qn_status find_traits(device_traits *traits) {
    static thread_local device_traits known;
    int device = 0, minor = 0;
    QN_TRY(qn_cuda_status(cudaGetDevice(&device), "gemm"));
    if (device != known.device) {
        device_traits found = {device};
        const auto ask = [device](int *value, cudaDeviceAttr attribute) {
            return qn_cuda_status(cudaDeviceGetAttribute(value, attribute, device), "gemm");
        };
        QN_TRY(ask(&found.shared_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor));
        QN_TRY(ask(&minor, cudaDevAttrComputeCapabilityMinor));
        const auto kernel = multiply_whole_matrices<warp_tiles<16>>;
        cudaFuncAttributes code;
        QN_TRY(qn_cuda_status(cudaFuncGetAttributes(&code, kernel), "gemm"));
        found.has_tensor_cores = code.ptxVersion >= 80 && minor == 0;
        known = found;
    }
    *traits = known;
    return QN_OK;
}

/* Runs with whichever of the tilings costs a full group least. */
template <class... Tilings>
qn_status run_cheapest(qn_exec *exec, const qn_gemm &gemm) {
    using launcher = qn_status (*)(qn_exec *, const qn_gemm &, int, int);
    const operands of(gemm);
    const int64_t bytes = of.a.bytes() + of.b.bytes() + of.c.bytes();
    const int fitting = (int)QN_MAX(group_bytes / bytes, 1);
    const int64_t costs[] = {warps_for<Tilings>(gemm, fitting) * Tilings::cost(gemm.k)...};
    const launcher launchers[] = {launch_whole_matrices<Tilings>...};
    int best = 0;
    for (int i = 1; i < QN_COUNT_OF(costs); i++)
        if (costs[i] < costs[best]) best = i;
    const int64_t fair_share = qn_ceil_div(gemm.batch, qn_cuda_multiprocessors(exec));
    const int most_warps = bytes > group_bytes ? most_group_threads / warp_lanes : 4;
    return launchers[best](exec, gemm, (int)QN_MIN(fitting, fair_share), most_warps);
}

static qn_status run_doubles(qn_exec *exec, const qn_gemm &gemm, bool has_tensor_cores) {
    using small = thread_tiles<double, 2, 2>;
    if (gemm.m * gemm.n <= 16) return run_cheapest<thread_tiles<double, 1, 1>>(exec, gemm);
    if (!has_tensor_cores) return run_cheapest<small, thread_tiles<double, 4, 4>>(exec, gemm);
    /* With no C to wait for, the largest matrices have less time, and wider tiles read less. */
    if (gemm.beta == 0 && QN_MIN(gemm.m, gemm.n) > 48)
        return run_cheapest<warp_tiles<32>>(exec, gemm);
    return run_cheapest<small, warp_tiles<16>>(exec, gemm);
}

template <class... Others>
qn_status run_large_floats(qn_exec *exec, const qn_gemm &gemm) {
    return run_cheapest<thread_tiles<float, 5, 5>, thread_tiles<float, 6, 6>, Others...>(exec,
                                                                                         gemm);
}

template <bool AByColumns, bool BByColumns>
using float_vectors = thread_tiles<float, 8, 4, 4, AByColumns, BByColumns>;

static qn_status run_floats(qn_exec *exec, const qn_gemm &gemm) {
    if (QN_MIN(gemm.m, gemm.n) < 16) return run_cheapest<thread_tiles<float, 2, 2>>(exec, gemm);
    const operands of(gemm);
    if (gemm.k % 4 != 0 || !of.a.is_in_chunks() || !of.b.is_in_chunks() || !of.c.is_in_chunks())
        return run_large_floats<thread_tiles<float, 8, 4>>(exec, gemm);
    if (of.a.by_columns)
        return of.b.by_columns ? run_large_floats<float_vectors<true, true>>(exec, gemm)
                               : run_large_floats<float_vectors<true, false>>(exec, gemm);
    return of.b.by_columns ? run_large_floats<float_vectors<false, true>>(exec, gemm)
                           : run_large_floats<float_vectors<false, false>>(exec, gemm);
}

template <class T>
bool suits_whole_matrices(const qn_gemm &gemm, const device_traits &traits) {
    if (gemm.a_strides.pack > 1 || gemm.b_strides.pack > 1 || gemm.c_strides.pack > 1) return false;
    const int64_t bytes = (gemm.m * gemm.k + gemm.k * gemm.n + gemm.m * gemm.n) * sizeof(T);
    if (bytes <= most_thin_bytes) return true;
    /* Two blocks must share a multiprocessor, with an eighth more for padding. */
    return QN_MAX(QN_MAX(gemm.m, gemm.n), gemm.k) <= most_side &&
           2 * (bytes + bytes / 8) <= traits.shared_bytes;
}

template <class T>
qn_status run(qn_exec *exec, const qn_gemm &gemm) {
    constexpr bool single = sizeof(T) == sizeof(float);
    device_traits traits;
    QN_TRY(find_traits(&traits));
    if (batch_is_contiguous(gemm.c_strides) && gemm.batch >= warp_lanes / 4) {
        if (!single && traits.has_tensor_cores && tensor_patches::suit(gemm, traits.shared_bytes))
            return tensor_patches::launch(exec, gemm);
        return launch_across_batch<T, 4, 4, 4>(exec, gemm, most_patch_warps);
    }
    if (suits_whole_matrices<T>(gemm, traits))
        return single ? run_floats(exec, gemm) : run_doubles(exec, gemm, traits.has_tensor_cores);
    if (qn_gemm_cublas_takes(&gemm)) return qn_gemm_cublas(exec, &gemm);
    return single ? qn_gemm_portable_f32(exec, &gemm) : qn_gemm_portable_f64(exec, &gemm);
}

} // namespace quern::gemm

qn_status qn_gemm_cuda(qn_exec *exec, const qn_gemm *gemm) {
    return gemm->precision == QN_GEMM_SINGLE ? quern::gemm::run<float>(exec, *gemm)
                                             : quern::gemm::run<double>(exec, *gemm);
}
