/* Teams on a GPU: a team is a block, and a thread is 1 to 32 neighbours in a warp. Not public. */
#ifndef QUERN_DETAIL_TEAM_CUDA_CUH
#define QUERN_DETAIL_TEAM_CUDA_CUH

#include <quern/detail/block.cuh>

namespace quern {

/* Calls `collective` with a mask that holds the caller's lanes. A mask that differs within a warp
 * costs a search for the threads that share it before each shuffle, so a warp that has arrived
 * whole, as most do, goes on as one. */
template <class Collective>
__device__ __forceinline__ void among_lanes(Collective collective) {
    constexpr unsigned whole_warp = 0xffffffffu;
    if (__activemask() == whole_warp)
        collective(whole_warp);
    else
        collective(lane_mask());
}

template <class R, class T>
__device__ __forceinline__ void vector_reduce(T &value) {
    among_lanes([&](unsigned mask) {
        for (int bit = 1; bit < (int)blockDim.x; bit *= 2) {
            const T other = shuffle_xor(mask, value, bit);
            value = threadIdx.x & bit ? R::join(other, value) : R::join(value, other);
        }
    });
}

template <class R, class T>
__device__ __forceinline__ void vector_prefix(T &value, T &carry) {
    among_lanes([&](unsigned mask) {
        const int lanes = blockDim.x;
        const T inclusive = warp_scan<R>(mask, value, threadIdx.x, 1, lanes);
        const T lower = shuffle_up(mask, inclusive, 1, lanes);
        value = threadIdx.x > 0 ? R::join(carry, lower) : carry;
        carry = R::join(carry, shuffle_from(mask, inclusive, lanes - 1, lanes));
    });
}

template <class T>
__device__ __forceinline__ void vector_broadcast(T &value, int source) {
    among_lanes([&](unsigned mask) {
        __syncwarp(mask); /* a shuffle alone does not order memory */
        value = shuffle_from(mask, value, source, blockDim.x);
    });
}

} // namespace quern

QN_KERNEL_INLINE void qn_team_barrier(const qn_team *) {
    __syncthreads();
}
QN_KERNEL_INLINE void qn_vector_barrier(const qn_team *) {
    quern::among_lanes([](unsigned mask) { __syncwarp(mask); });
}

#define QN_LANE(team) ((team)->lane)
#define QN_LANES(team) ((team)->lanes)
#define QN_SIMD_SUM(...)

#define QN_THREAD_LOOP(team, i, begin, end)                                                        \
    for (int64_t i = (begin) + (team)->rank; i < (end); i += (team)->size)
#define QN_ALL_LANES_LOOP(team, i, begin, end)                                                     \
    for (int64_t i = (begin) + quern::flat_thread(); i < (end); i += (team)->size * (team)->lanes)

#define QN_TEAM_REDUCE(team, name, value)                                                          \
    ((void)(*(value) = quern::block_reduce<QN_CUDA_REDUCER(name), 32>(*(value), (team)->lanes)))
#define QN_TEAM_PREFIX(team, name, value, carry)                                                   \
    quern::block_prefix<QN_CUDA_REDUCER(name), 32>(*(value), *(carry), (team)->lanes)
#define QN_TEAM_BROADCAST(team, value, source)                                                     \
    quern::block_broadcast(*(value), (source) * (team)->lanes)

#define QN_VECTOR_REDUCE(team, name, value)                                                        \
    ((void)(team), quern::vector_reduce<QN_CUDA_REDUCER(name)>(*(value)))
#define QN_VECTOR_PREFIX(team, name, value, carry)                                                 \
    ((void)(team), quern::vector_prefix<QN_CUDA_REDUCER(name)>(*(value), *(carry)))
#define QN_VECTOR_BROADCAST(team, value, source)                                                   \
    ((void)(team), quern::vector_broadcast(*(value), source))

#endif
