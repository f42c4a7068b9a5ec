/* Hopper's copy engine, which moves a run of 16-byte chunks between global and shared memory at the
 * request of one thread. Earlier GPUs have none, and there these functions do nothing. */
#ifndef GEMM_CUDA_BULK_COPY_CUH
#define GEMM_CUDA_BULK_COPY_CUH

#include "shared_memory.cuh"

namespace quern::gemm::bulk {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
constexpr bool available = true;
#define GEMM_BULK(...) asm volatile(__VA_ARGS__ : "memory")
#else
constexpr bool available = false;
#define GEMM_BULK(...)
#endif

/* One thread begins, makes and ends a block's only set of loads, and all await them after a
 * __syncthreads. The first 8 bytes of shared memory count what has arrived. */
__device__ inline void begin_loads() {
    GEMM_BULK("mbarrier.init.shared::cta.b64 [%0], 1;\n"
              "fence.proxy.async.shared::cta;" ::"r"(shared_base()));
}

__device__ inline void load(int shared, const char *global, int bytes) {
    GEMM_BULK("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%3], %2;\n"
              "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
              " [%0], [%1], %2, [%3];" ::"r"(shared),
              "l"(global), "r"(bytes), "r"(shared_base()));
}

__device__ inline void end_loads() {
    GEMM_BULK("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_base()));
}

__device__ inline void await_loads() {
    GEMM_BULK("{\n.reg .pred done;\n"
              "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0;\n"
              "@!done bra again;\n}" ::"r"(shared_base()));
}

/* Lets the engine see what this thread has written to shared memory. */
__device__ inline void publish_writes() {
    GEMM_BULK("fence.proxy.async.shared::cta;" ::);
}

/* Returns once shared memory has been read, so that the block may end. */
__device__ inline void store(int shared, char *global, int bytes) {
    GEMM_BULK("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], %2;\n"
              "cp.async.bulk.commit_group;\n"
              "cp.async.bulk.wait_group.read 0;" ::"r"(shared),
              "l"(global), "r"(bytes));
}

#undef GEMM_BULK

} // namespace quern::gemm::bulk

#endif
