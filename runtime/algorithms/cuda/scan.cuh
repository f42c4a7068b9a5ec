/* The offset scan on a GPU, in one pass over memory (Merrill and Garland's decoupled look-back).
 *
 * A block holds a tile of counts in registers. It publishes the tile's sum, adds up those of
 * earlier tiles back to one that has published its end offset, publishes its own, and writes. It
 * relies on blocks starting in order of index. */
#ifndef QUERN_ALGORITHMS_CUDA_SCAN_CUH
#define QUERN_ALGORITHMS_CUDA_SCAN_CUH

#include <type_traits>

#include "../jobs.h"
#include "warp.cuh"

namespace quern {

/* Each field is zero until it is published, and then one more than its value. */
struct alignas(16) tile_status {
    uint64_t sum, end;
};

__device__ __forceinline__ void publish(uint64_t *field, uint64_t value) {
    *(volatile uint64_t *)field = value + 1;
}

__device__ __forceinline__ tile_status read_status(const tile_status *status) {
    tile_status seen;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.sum), "=l"(seen.end)
                 : "l"(status)
                 : "memory");
    return seen;
}

/* A warp calls this, and gets the sum of all tiles before `tile`. */
__device__ __forceinline__ uint64_t look_back(const tile_status *statuses, int64_t tile) {
    uint64_t before = 0;
    for (int64_t other = tile - 1 - lane_index();; other -= warp_size) {
        tile_status seen = {0, other < 0};
        unsigned ended, needed;
        do {
            if (other >= 0) seen = read_status(statuses + other);
            ended = __ballot_sync(whole_warp, seen.end != 0);
            needed = ended ^ (ended - 1); /* the lanes up to the first that saw an end */
        } while (__ballot_sync(whole_warp, (seen.sum | seen.end) == 0) & needed);
        uint64_t part = needed >> lane_index() & 1 ? (seen.end ? seen.end : seen.sum) - 1 : 0;
#pragma unroll
        for (int bit = 1; bit < warp_size; bit *= 2)
            part = qn_add_counts(part, __shfl_xor_sync(whole_warp, part, bit));
        before = qn_add_counts(before, part);
        if (ended) return before;
    }
}

/* A warp's part of a tile is `Rows` rows, in each of which a lane has 16 bytes of offsets. */
template <class Count, class Offset, int Threads = 256, int Rows = 8, int Resident = 4>
struct offset_scan {
    using sum = std::make_unsigned_t<Offset>;
    static constexpr int threads = Threads, resident = Resident, warps = Threads / warp_size;
    static constexpr int width = 16 / sizeof(Offset), row_items = width * warp_size;
    static constexpr int tile_items = warps * Rows * row_items;

    template <class T>
    struct alignas(width * sizeof(T)) pack {
        T item[width];
    };

    template <class T>
    static __device__ __forceinline__ bool is_packed(const T *items, int64_t left) {
        return left >= tile_items && (uintptr_t)items % sizeof(pack<T>) == 0;
    }

    static __device__ __forceinline__ int first_in_tile() {
        return warp_index() * Rows * row_items + lane_index() * width;
    }

    /* `left` counts the items from the tile's first to the scan's last. */
    static __device__ __forceinline__ void load(const Count *counts, int64_t left,
                                                sum (&values)[Rows][width]) {
        const int first = first_in_tile();
        if (is_packed(counts, left)) {
#pragma unroll
            for (int row = 0; row < Rows; row++) {
                const auto packed = *(const pack<Count> *)(counts + first + row * row_items);
#pragma unroll
                for (int i = 0; i < width; i++) values[row][i] = packed.item[i];
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < Rows * width; i++) {
            const int at = first + i / width * row_items + i % width;
            values[i / width][i % width] = at < left ? counts[at] : 0;
        }
    }

    static __device__ __forceinline__ void store(Offset *offsets, int64_t left, sum start,
                                                 const sum (&values)[Rows][width]) {
        const int first = first_in_tile();
        if (is_packed(offsets, left)) {
#pragma unroll
            for (int row = 0; row < Rows; row++) {
                pack<Offset> packed;
#pragma unroll
                for (int i = 0; i < width; i++) packed.item[i] = start + values[row][i];
                *(pack<Offset> *)(offsets + first + row * row_items) = packed;
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < Rows * width; i++) {
            const int at = first + i / width * row_items + i % width;
            if (at < left) offsets[at] = start + values[i / width][i % width];
        }
    }

    /* Turns counts into offsets within the warp, and gives its sum. The first sum to overflow is of
     * two numbers without a sign bit, so it shows one. */
    static __device__ __forceinline__ uint64_t scan_warp(sum (&values)[Rows][width]) {
        sum carry = 0, bits = 0;
#pragma unroll
        for (int row = 0; row < Rows; row++) {
            sum own = 0;
#pragma unroll
            for (int i = 0; i < width; i++) own += values[row][i];
            const sum inclusive = warp_inclusive_sum(own);
            sum offset = carry + inclusive - own;
#pragma unroll
            for (int i = 0; i < width; i++) {
                const sum count = values[row][i];
                values[row][i] = offset;
                offset += count;
                bits |= count | offset;
            }
            carry += __shfl_sync(whole_warp, inclusive, warp_size - 1);
        }
        return __any_sync(whole_warp, (Offset)bits < 0) ? QN_SCAN_FAULT : carry;
    }

    static __device__ __forceinline__ void scan_tile(const qn_scan_job &job,
                                                     tile_status *statuses) {
        __shared__ uint64_t warp_sums[warps], tile_start;
        const int64_t tile = blockIdx.x, first = tile * tile_items, left = job.n - first;
        Offset *offsets = (Offset *)job.offsets;
        sum values[Rows][width];
        load((const Count *)job.counts + first, left, values);
        const uint64_t warp_sum = scan_warp(values);
        if (lane_index() == 0) warp_sums[warp_index()] = warp_sum;
        __syncthreads();

        if (warp_index() == 0) {
            uint64_t tile_sum = 0;
#pragma unroll
            for (int warp = 0; warp < warps; warp++)
                tile_sum = qn_add_counts(tile_sum, warp_sums[warp]);
            const bool last = tile + 1 == gridDim.x;
            if (threadIdx.x == 0 && !last) publish(&statuses[tile].sum, tile_sum);
            const uint64_t start = look_back(statuses, tile), end = qn_add_counts(start, tile_sum);
            if (threadIdx.x == 0) {
                tile_start = start;
                if (!last) publish(&statuses[tile].end, end);
                if (last) offsets[job.n] = (Offset)qn_last_offset(end, sizeof(Offset));
                if (last && job.total) *job.total = qn_last_offset(end, sizeof(Offset));
            }
        }
        sum start = 0;
        for (int warp = 0; warp < warp_index(); warp++) start += (sum)warp_sums[warp];
        __syncthreads();
        store(offsets + first, left, start + (sum)tile_start, values);
    }

    static int64_t tiles(int64_t n) {
        return QN_MAX(qn_ceil_div(n, tile_items), 1);
    }

    /* The last tile publishes nothing, so a small scan needs no statuses. */
    static int64_t status_bytes(int64_t n) {
        return (tiles(n) - 1) * sizeof(tile_status);
    }
};

template <class Scan>
static __global__ void __launch_bounds__(Scan::threads, Scan::resident)
    offset_scan_kernel(const qn_scan_job job, tile_status *statuses) {
    Scan::scan_tile(job, statuses);
}

/* `statuses` has Scan::status_bytes(job.n) bytes, all zero. */
template <class Scan>
qn_status launch_offset_scan(qn_exec *exec, const qn_scan_job &job, void *statuses) {
    return qn_cuda_launch(exec, "qn_offset_scan", offset_scan_kernel<Scan>,
                          (unsigned)Scan::tiles(job.n), Scan::threads, 0, job,
                          (tile_status *)statuses);
}

} // namespace quern

#endif
