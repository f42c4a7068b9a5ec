/* A block's copy of COUNT doubles into its shared memory, which goes on beside its work. */
#ifndef FEM_OPERATORS_TENSOR_GPU_STAGE_CUH
#define FEM_OPERATORS_TENSOR_GPU_STAGE_CUH

#include <cuda_pipeline.h>

#if __CUDA_ARCH__ >= 900
#include <cuda/ptx>
#endif

/* All threads make each call, and a barrier must follow `await`. */
template <int COUNT, int THREADS>
struct fem_gpu_stage {
    static constexpr int DOUBLES = COUNT + 1; /* the last tells that a copy has arrived */
    double *const data;

#if __CUDA_ARCH__ >= 900 /* one instruction does it all */
    unsigned phase = 0;

    __device__ uint64_t *arrival() const {
        return (uint64_t *)(data + COUNT);
    }

    __device__ explicit fem_gpu_stage(double *memory) : data(memory) {
        if (threadIdx.x > 0) return;
        cuda::ptx::mbarrier_init(arrival(), 1);
        asm volatile("fence.proxy.async;");
    }

    __device__ void request(const double *from) const {
        using namespace cuda::ptx;
        constexpr uint32_t BYTES = COUNT * sizeof(double);
        if (threadIdx.x > 0) return;
        mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, arrival(), BYTES);
        cp_async_bulk(space_cluster, space_global, data, from, BYTES, arrival());
    }

    __device__ void await() {
        while (threadIdx.x == 0 && !cuda::ptx::mbarrier_try_wait_parity(arrival(), phase)) {
        }
        phase ^= 1;
    }
#else
    __device__ explicit fem_gpu_stage(double *memory) : data(memory) {}

    __device__ void request(const double *from) const {
        for (int at = 2 * threadIdx.x; at < COUNT; at += 2 * THREADS)
            __pipeline_memcpy_async(data + at, from + at, 2 * sizeof(double));
        __pipeline_commit();
    }

    __device__ void await() {
        __pipeline_wait_prior(0);
    }
#endif
};

#endif
