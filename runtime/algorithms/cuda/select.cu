/* Ordered selection on a GPU. One kernel boils each block's share of the items down to a bit each,
 * and a second turns the bits into indices. No block waits for another, so the first, which is
 * nearly all the time, reads at the speed of memory. */
#include "../jobs.h"
#include "warp.cuh"

using namespace quern;

namespace {

/* A tile has a 32-bit word for each thread of a block. */
constexpr int threads = 128, warps = threads / warp_size, word_items = 32;
constexpr int tile_items = threads * word_items, blocks_per_multiprocessor = 16;

struct selection {
    qn_select_job job;
    int64_t tiles;
    unsigned *words;
    int *block_counts;

    __device__ qn_span my_tiles() const { return qn_even_share(tiles, blockIdx.x, gridDim.x); }
};

/* The lanes read neighbouring items, and each keeps one of the warp's 32 words. */
template <class Passes>
__device__ __forceinline__ unsigned test_by_ballot(int64_t first, int64_t n, Passes passes) {
    constexpr int in_flight = 8;
    unsigned mine = 0;
    for (int word = 0; word < warp_size && first + word * word_items < n; word += in_flight) {
        bool passed[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const int64_t item = first + (word + i) * word_items + lane_index();
            passed[i] = passes(min(item, n - 1)) & (item < n);
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const unsigned ballot = __ballot_sync(whole_warp, passed[i]);
            if (lane_index() == word + i) mine = ballot;
        }
    }
    return mine;
}

__device__ __forceinline__ unsigned test_16_flags(uint4 flags) {
    const unsigned parts[] = {flags.x, flags.y, flags.z, flags.w};
    unsigned bits = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) /* the product gathers four bytes' low bits in its top four */
        bits |= (__vsetne4(parts[i], 0) * 0x10204080u >> 28) << 4 * i;
    return bits;
}

template <bool ByFlag>
__device__ __forceinline__ unsigned test_word(const qn_select_job &job, int64_t tile) {
    const int64_t first = tile * tile_items + warp_index() * warp_size * word_items;
    if constexpr (ByFlag) {
        if ((tile + 1) * tile_items <= job.n && (uintptr_t)job.flags % sizeof(uint4) == 0) {
            const uint4 *flags = (const uint4 *)(job.flags + first) + 2 * lane_index();
            return test_16_flags(flags[0]) | test_16_flags(flags[1]) << 16;
        }
        return test_by_ballot(first, job.n, [&](int64_t i) { return job.flags[i] != 0; });
    } else {
        return test_by_ballot(first, job.n, [&](int64_t i) {
            const double x = __ldcs(job.x + i * job.stride);
            return (x >= job.lo) & (x <= job.hi);
        });
    }
}

/* Gives the sum over lower threads, and sets `total` to the block's. */
__device__ __forceinline__ int block_exclusive_sum(int value, int &total) {
    __shared__ int warp_sums[warps];
    const int inclusive = warp_inclusive_sum(value);
    __syncthreads();
    if (lane_index() == warp_size - 1) warp_sums[warp_index()] = inclusive;
    __syncthreads();
    int before = inclusive - value;
    total = 0;
#pragma unroll
    for (int warp = 0; warp < warps; warp++) {
        if (warp < warp_index()) before += warp_sums[warp];
        total += warp_sums[warp];
    }
    return before;
}

template <bool ByFlag>
__global__ void __launch_bounds__(threads) test_items(const selection s) {
    const qn_span tiles = s.my_tiles();
    int passed = 0, total;
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        const unsigned word = test_word<ByFlag>(s.job, tile);
        s.words[tile * threads + threadIdx.x] = word;
        passed += __popc(word);
    }
    block_exclusive_sum(passed, total);
    if (threadIdx.x == 0) s.block_counts[blockIdx.x] = total;
}

__global__ void __launch_bounds__(threads) list_items(const selection s) {
    __shared__ uint16_t staged[tile_items]; /* so that neighbouring threads write neighbours */
    int part = 0, earlier;
#pragma unroll 4
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += threads)
        part += s.block_counts[block];
    block_exclusive_sum(part, earlier);

    const qn_span tiles = s.my_tiles();
    int64_t start = earlier;
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        unsigned word = s.words[tile * threads + threadIdx.x];
        int count, at = block_exclusive_sum(__popc(word), count);
        for (; word != 0; word &= word - 1)
            staged[at++] = threadIdx.x * word_items + __ffs(word) - 1;
        __syncthreads();
        for (int i = threadIdx.x; i < count && start + i < s.job.capacity; i += threads)
            s.job.list[start + i] = (int32_t)(tile * tile_items + staged[i]);
        start += count;
    }
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0) *s.job.count = start;
}

} // namespace

qn_status qn_cuda_select(qn_exec *exec, const qn_select_job *job) {
    const int64_t tiles = QN_MAX(qn_ceil_div(job->n, tile_items), 1);
    const int64_t most_blocks = (int64_t)blocks_per_multiprocessor * qn_cuda_multiprocessors(exec);
    const unsigned blocks = (unsigned)QN_MIN(tiles, most_blocks);
    int64_t bytes = 0;
    qn_place_array(&bytes, tiles * threads, sizeof(unsigned));
    const int64_t counts_at = qn_place_array(&bytes, blocks, sizeof(int));
    void *workspace = nullptr;
    QN_TRY(qn_workspace(exec, bytes, &workspace));
    const selection s = {*job, tiles, (unsigned *)workspace,
                         (int *)((char *)workspace + counts_at)};
    QN_TRY(qn_cuda_launch(exec, "qn_select_test",
                          job->by_flag ? test_items<true> : test_items<false>, blocks, threads, 0,
                          s));
    return qn_cuda_launch(exec, "qn_select_list", list_items, blocks, threads, 0, s);
}
