#include <quern/native.h>

#include "arithmetic.h"

namespace {

/* A warp's 16 x 8 tile of chains gains the product of 16 x 8 and 8 x 8 matrices of `a` and `b`. */
__device__ __forceinline__ void tensor_step(double *x, double a, double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%5, %5}, {%0, %1, %2, %3};"
                 : "+d"(x[0]), "+d"(x[1]), "+d"(x[2]), "+d"(x[3])
                 : "d"(a), "d"(b));
#elif __CUDA_ARCH__ >= 800
    for (int i = 0; i < 4; i++) {
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(x[i % 2 * 2]), "+d"(x[i % 2 * 2 + 1])
            : "d"(a), "d"(b));
    }
#else /* older tensor cores have no double precision */
    for (int i = 0; i < 4 * TENSOR_DEPTH; i++) x[i % 4] = fma(a, b, x[i % 4]);
#endif
}

template <class Real, bool Tensor>
__global__ void __launch_bounds__(CUDA_BLOCK_THREADS)
    chains(double *ends, const double *starts, Real scale, Real gain) {
    const int first = blockIdx.x * CUDA_BLOCK_THREADS * CUDA_THREAD_CHAINS + threadIdx.x;
    Real x[CUDA_THREAD_CHAINS];
    for (int i = 0; i < CUDA_THREAD_CHAINS; i++) x[i] = starts[first + i * CUDA_BLOCK_THREADS];
#pragma unroll 16
    for (int step = 0; step < CUDA_STEPS; step++) {
#pragma unroll
        for (int i = 0; i < CUDA_THREAD_CHAINS; i += Tensor ? 4 : 1) {
            if constexpr (Tensor)
                tensor_step(x + i, scale, gain);
            else
                x[i] = x[i] * scale + gain;
        }
    }
    for (int i = 0; i < CUDA_THREAD_CHAINS; i++) ends[first + i * CUDA_BLOCK_THREADS] = x[i];
}

template <class Real, bool Tensor>
qn_status launch(trial *t, Real gain) {
    const unsigned blocks = t->a.extent[0] / (CUDA_BLOCK_THREADS * CUDA_THREAD_CHAINS);
    return qn_cuda_launch(t->exec, "fma_chains", chains<Real, Tensor>, blocks, CUDA_BLOCK_THREADS,
                          0, t->a.data, t->b.data, Real(1), gain);
}

} // namespace

qn_status run_cuda_chains(trial *t, chain_kind kind) {
    if (kind == CHAIN_TENSOR) return launch<double, true>(t, 1.0 / TENSOR_DEPTH);
    return kind == CHAIN_DOUBLE ? launch<double, false>(t, 1) : launch<float, false>(t, 1);
}
