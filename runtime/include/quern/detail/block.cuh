/* Reductions, scans and broadcasts of any plain type within a CUDA block. Nothing here is public.
 * A block is (lanes, threads); its last warp may be partial. */
#ifndef QUERN_DETAIL_BLOCK_CUH
#define QUERN_DETAIL_BLOCK_CUH

#include <string.h>

namespace quern {

constexpr int warp_size = 32;

template <class T, void (*Init)(T *), void (*Join)(T *, const T *)>
struct reducer {
    using value = T;
    static __device__ __forceinline__ T identity() {
        T result;
        Init(&result);
        return result;
    }
    static __device__ __forceinline__ T join(T left, const T &right) {
        Join(&left, &right);
        return left;
    }
};

#define QN_CUDA_REDUCER(name) quern::reducer<name, name##_init, name##_join>

__device__ __forceinline__ int flat_thread() {
    return threadIdx.y * blockDim.x + threadIdx.x;
}
__device__ __forceinline__ int block_threads() {
    return blockDim.x * blockDim.y;
}
__device__ __forceinline__ unsigned low_bits(int count) {
    return 0xffffffffu >> (warp_size - count);
}

/* The threads that exist in the caller's warp. */
__device__ __forceinline__ int warp_threads() {
    return min(warp_size, block_threads() - (flat_thread() & -warp_size));
}

/* The lanes of the caller's team thread. */
__device__ __forceinline__ unsigned lane_mask() {
    return low_bits(blockDim.x) << ((threadIdx.y * blockDim.x) % warp_size);
}

template <class T, class Shuffle>
__device__ __forceinline__ T by_words(T value, Shuffle shuffle) {
    constexpr int count = (sizeof(T) + 3) / 4;
    unsigned words[count] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < count; i++) words[i] = shuffle(words[i]);
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T>
__device__ __forceinline__ T shuffle_from(unsigned mask, T value, int source, int width) {
    return by_words(value, [=](unsigned word) { return __shfl_sync(mask, word, source, width); });
}
template <class T>
__device__ __forceinline__ T shuffle_up(unsigned mask, T value, int distance, int width) {
    return by_words(value,
                    [=](unsigned word) { return __shfl_up_sync(mask, word, distance, width); });
}
template <class T>
__device__ __forceinline__ T shuffle_xor(unsigned mask, T value, int bit) {
    return by_words(value, [=](unsigned word) { return __shfl_xor_sync(mask, word, bit); });
}

/* Inclusive scan over every `step`-th of `width` neighbouring threads; the caller is at `place`. */
template <class R, class T>
__device__ __forceinline__ T warp_scan(unsigned mask, T value, int place, int step, int width) {
    for (int distance = step; distance < width; distance *= 2) {
        const T lower = shuffle_up(mask, value, distance, width);
        if (place >= distance) value = R::join(lower, value);
    }
    return value;
}

/* Over the whole block, where groups of `step` threads hold one value each: `value` becomes `carry`
 * joined with all lower values, and `carry` takes in all of them. */
template <class R, int MaxWarps, class T>
__device__ __forceinline__ void block_prefix(T &value, T &carry, int step) {
    __shared__ T warp_totals[MaxWarps];
    const int place = flat_thread() % warp_size, warp = flat_thread() / warp_size;
    const unsigned mask = low_bits(warp_threads());
    const T inclusive = warp_scan<R>(mask, value, place, step, warp_size);
    const T lower = shuffle_up(mask, inclusive, step, warp_size);
    if (place == warp_threads() - 1) warp_totals[warp] = inclusive;
    __syncthreads();
    for (int other = 0; other * warp_size < block_threads(); other++) {
        if (other == warp) value = place >= step ? R::join(carry, lower) : carry;
        carry = R::join(carry, warp_totals[other]);
    }
    __syncthreads();
}

template <class R, int MaxWarps, class T>
__device__ __forceinline__ T block_reduce(T value, int step) {
    T total = R::identity();
    block_prefix<R, MaxWarps>(value, total, step);
    return total;
}

template <class T>
__device__ __forceinline__ void block_broadcast(T &value, int source) {
    __shared__ T shared;
    if (flat_thread() == source) shared = value;
    __syncthreads();
    value = shared;
    __syncthreads();
}

} // namespace quern

#endif
