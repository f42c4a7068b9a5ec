/* The tensor operator on a GPU: a kernel for each integral and order, and the second pass. */
#include <quern/native.h>

#include "operators/tensor/gpu_batches.cuh"

namespace {

enum { ROW_THREADS = 256, SLICE_THREADS = FEM_GPU_SLICE_THREADS };

__device__ void add_energies(const double *energies, int64_t count, double *energy) {
    __shared__ double sums[ROW_THREADS / 32];
    double sum = 0;
#pragma unroll 16
    for (int64_t i = threadIdx.x; i < count; i += ROW_THREADS) sum += energies[i];
    sum = fem_warp_sum(sum);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = fem_warp_sum(threadIdx.x < ROW_THREADS / 32 ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0) *energy = sum;
}

/* The first block adds up the energies meanwhile. The others start from the end, whose rows may
 * still be in the cache. */
__global__ void __launch_bounds__(ROW_THREADS)
    tensor_rows(fem_restriction restriction, fem_tensor_product product, qn_const_f64_1d energies) {
    if (blockIdx.x == 0) {
        if (product.energy && blockIdx.y == 0)
            add_energies(energies.data, energies.extent[0], product.energy);
        return;
    }
    const int64_t listed = (int64_t)(gridDim.x - 1 - blockIdx.x) * (ROW_THREADS / SLICE_THREADS) +
                           threadIdx.x / SLICE_THREADS;
    if (listed < restriction.shared_slices.extent[0])
        fem_add_slice(&restriction, product.out, blockIdx.y, listed, threadIdx.x % SLICE_THREADS);
}

struct batch_kernel {
    void (*function)(fem_gpu_job);
    int64_t shared_bytes;
};

template <fem_integral INTEGRAL, bool RECOMPUTED, int ORDER>
batch_kernel kernel_up_to(int order) {
    if constexpr (ORDER > 1)
        if (order < ORDER) return kernel_up_to<INTEGRAL, RECOMPUTED, ORDER - 1>(order);
    using Elements = fem_gpu_elements<INTEGRAL, ORDER, RECOMPUTED>;
    return {tensor_batches<Elements>, Elements::SHARED * sizeof(double)};
}

template <fem_integral INTEGRAL>
batch_kernel bake_off_kernel(const fem_tensor_data &data) {
    return data.method.recomputed ? kernel_up_to<INTEGRAL, true, FEM_MAX_TENSOR_ORDER>(data.order)
                                  : kernel_up_to<INTEGRAL, false, FEM_MAX_TENSOR_ORDER>(data.order);
}

batch_kernel kernel_for(const fem_tensor_data &data) {
    switch (data.method.integral) {
    case FEM_MASS: return bake_off_kernel<FEM_MASS>(data);
    case FEM_DIFFUSION: return bake_off_kernel<FEM_DIFFUSION>(data);
    case FEM_COLLOCATED_DIFFUSION: return bake_off_kernel<FEM_COLLOCATED_DIFFUSION>(data);
    case FEM_LEAN_DIFFUSION:
        return kernel_up_to<FEM_LEAN_DIFFUSION, false, FEM_MAX_ORDER>(data.order);
    default: return kernel_up_to<FEM_LEAN_REACTION, false, FEM_MAX_ORDER>(data.order);
    }
}

} // namespace

qn_status fem_gpu_resident_blocks(const fem_tensor_operator *tensor, int threads, int64_t *blocks) {
    const batch_kernel kernel = kernel_for(tensor->data);
    int each = 0;
    QN_TRY(qn_cuda_allow_shared((const void *)kernel.function, kernel.shared_bytes));
    QN_TRY(qn_cuda_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              &each, kernel.function, threads, kernel.shared_bytes),
                          "tensor_batches"));
    *blocks = (int64_t)each * qn_cuda_multiprocessors(tensor->space->exec);
    return QN_OK;
}

qn_status fem_tensor_gpu(const fem_tensor_operator *tensor, fem_tensor_product product) {
    qn_exec *exec = tensor->space->exec;
    const fem_gpu_plan *plan = &tensor->gpu;
    const fem_gpu_job job = {tensor->data, product, *plan};
    const batch_kernel kernel = kernel_for(tensor->data);
    QN_TRY(qn_cuda_launch(exec, "tensor_batches", kernel.function, (unsigned)plan->blocks,
                          plan->threads, kernel.shared_bytes, job));
    const fem_restriction &restriction = tensor->data.restriction;
    const int64_t blocks =
        1 + qn_ceil_div(restriction.shared_slices.extent[0], ROW_THREADS / SLICE_THREADS);
    return qn_cuda_launch(exec, "tensor_rows", tensor_rows,
                          dim3((unsigned)blocks, (unsigned)tensor->data.components), ROW_THREADS, 0,
                          restriction, product, plan->energies.ro);
}
