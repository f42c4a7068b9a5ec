/* Sums within a full warp of a one-dimensional block. */
#ifndef QUERN_ALGORITHMS_CUDA_WARP_CUH
#define QUERN_ALGORITHMS_CUDA_WARP_CUH

#include <quern/native.h>

namespace quern {

constexpr unsigned whole_warp = 0xffffffffu;

__device__ __forceinline__ int lane_index() {
    return threadIdx.x % warp_size;
}
__device__ __forceinline__ int warp_index() {
    return threadIdx.x / warp_size;
}

template <class T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
        const T lower = __shfl_up_sync(whole_warp, value, distance);
        if (lane_index() >= distance) value += lower;
    }
    return value;
}

} // namespace quern

#endif
