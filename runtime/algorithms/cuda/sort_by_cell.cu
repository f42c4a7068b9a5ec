/* Sorting by cell on a GPU. Atomic counts group the items in an arbitrary order. Then each item
 * finds its true place by comparing itself with the rest of its cell, or of its run in a crowded
 * cell, and a last kernel merges the runs, if there are any. */
#include "scan.cuh"

using namespace quern;

namespace {

constexpr int threads = 256, run_items = 128;
constexpr int resident = 4; /* blocks that any multiprocessor can hold at once */

struct cell_sort {
    qn_cell_sort_job job;
    int32_t *counts;
    int32_t
        *longest; /* the most items in a cell that has several runs; then merge_runs' counters */
    int32_t *arrival; /* for each item, how many came to its cell before it; borrows `order` */
    int32_t *grouped; /* the items in their arbitrary order */
    int64_t *grouped_id;

    /* -1 for an item that is left out. */
    __device__ int32_t cell_of(int64_t item) const {
        const int32_t cell = item < job.n ? job.cell[item] : -1;
        return (uint32_t)cell < job.cells ? cell : -1;
    }
};

__device__ __forceinline__ int64_t my_item() {
    return (int64_t)blockIdx.x * threads + threadIdx.x;
}

/* Items are often nearly sorted, so neighbouring lanes of one cell share an atomic. */
__global__ void __launch_bounds__(threads) count_items(const cell_sort s) {
    const int32_t cell = s.cell_of(my_item());
    const int lane = lane_index();
    const unsigned heads =
        __ballot_sync(whole_warp, cell != __shfl_up_sync(whole_warp, cell, 1)) | 1;
    const int head = warp_size - 1 - __clz(heads & low_bits(lane + 1));
    int32_t first = 0;
    if (lane == head && cell >= 0) {
        const unsigned later = heads >> lane >> 1;
        first = atomicAdd(s.counts + cell, later ? __ffs(later) : warp_size - lane);
    }
    first = __shfl_sync(whole_warp, first, head);
    if (cell >= 0) s.arrival[my_item()] = first + lane - head;
}

__global__ void __launch_bounds__(threads) group_items(const cell_sort s) {
    const int64_t item = my_item();
    const int32_t cell = s.cell_of(item);
    if (cell < 0) return;
    const int32_t slot = s.job.offsets[cell] + s.arrival[item];
    s.grouped[slot] = (int32_t)item;
    if (s.job.id) s.grouped_id[slot] = s.job.id[item];
}

template <bool ById>
__global__ void __launch_bounds__(threads) sort_runs(const cell_sort s) {
    if (my_item() >= s.job.offsets[s.job.cells]) return;
    const int32_t slot = (int32_t)my_item(), item = s.grouped[slot], cell = s.job.cell[item];
    const int64_t id = ById ? s.grouped_id[slot] : 0;
    const int32_t cell_begin = s.job.offsets[cell], cell_end = s.job.offsets[cell + 1];
    if (slot == cell_begin + (int64_t)run_items) atomicMax(s.longest, cell_end - cell_begin);
    const int32_t begin = slot - (slot - cell_begin) % run_items;
    const int32_t end = begin + min(cell_end - begin, run_items);
    int32_t place = begin, equal_ids = 0;
    if (ById) {
#pragma unroll 4
        for (int32_t other = begin; other < end; other++) {
            const int64_t other_id = __ldg(s.grouped_id + other);
            place += other_id < id;
            equal_ids += other_id == id;
        }
    }
    if (equal_ids != 1) {
#pragma unroll 4
        for (int32_t other = begin; other < end; other++)
            place += (!ById || s.grouped_id[other] == id) && __ldg(s.grouped + other) < item;
    }
    s.job.order[place] = item;
}

__device__ __forceinline__ bool precedes(const int64_t *id, int32_t a, int32_t b) {
    return id && id[a] != id[b] ? id[a] < id[b] : a < b;
}

/* Where the item in `slot` goes when runs of `width` items merge in pairs. */
__device__ int64_t merged_slot(const qn_cell_sort_job &job, const int32_t *order, int64_t slot,
                               int64_t width) {
    const int32_t item = order[slot], cell = job.cell[item];
    const int64_t begin = job.offsets[cell], end = job.offsets[cell + 1];
    const int64_t run = (slot - begin) / width, partner = begin + (run ^ 1) * width;
    int64_t low = partner, high = min(partner + width, end);
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (precedes(job.id, order[middle], item))
            low = middle + 1;
        else
            high = middle;
    }
    return slot - (run & 1) * width + (low - partner);
}

/* All passes in one kernel, so that the host need not learn how many it takes. Blocks draw shares
 * of the passes in order, and wait only for shares that running blocks have drawn. A cooperative
 * launch would need the whole GPU, where another rank's kernel may be waiting for this rank. */
__global__ void __launch_bounds__(threads, resident) merge_runs(const cell_sort s) {
    constexpr int share = 8 * threads;
    int passes = 0;
    for (int64_t width = run_items; width < *s.longest; width *= 2) passes++;
    if (passes == 0) return;
    const int64_t kept = s.job.offsets[s.job.cells];
    const int shares = (int)qn_ceil_div(kept, share);
    int32_t *drawn = s.longest + 1, *finished = s.longest + 2;
    __shared__ int32_t ticket;
    while (true) {
        if (threadIdx.x == 0) ticket = atomicAdd(drawn, 1);
        __syncthreads();
        const int pass = ticket / shares;
        const int64_t first = (int64_t)(ticket % shares) * share;
        if (pass >= passes + passes % 2) return; /* an odd number ends with a copy back */
        if (threadIdx.x == 0) {
            while (*(volatile int32_t *)finished < pass * shares) {
            }
            __threadfence();
        }
        __syncthreads();
        const int32_t *from = pass % 2 ? s.grouped : s.job.order;
        int32_t *to = pass % 2 ? s.job.order : s.grouped;
        for (int64_t slot = first + threadIdx.x; slot < min(first + share, kept); slot += threads)
            to[pass < passes ? merged_slot(s.job, from, slot, (int64_t)run_items << pass) : slot] =
                from[slot];
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(finished, 1);
        }
    }
}

qn_status launch_merge(qn_exec *exec, cell_sort s, unsigned item_blocks) {
    const unsigned blocks = min(item_blocks, (unsigned)(resident * qn_cuda_multiprocessors(exec)));
    return qn_cuda_launch(exec, "qn_sort_merge", merge_runs, blocks, threads, 0, s);
}

} // namespace

qn_status qn_cuda_sort_by_cell(qn_exec *exec, const qn_cell_sort_job *job) {
    using Scan = offset_scan<int32_t, int32_t>;
    int64_t bytes = 0;
    qn_place_array(&bytes, Scan::status_bytes(job->cells), 1);
    const int64_t counts_at = qn_place_array(&bytes, job->cells + 3, sizeof(int32_t));
    const int64_t zeroed_bytes = bytes;
    const int64_t grouped_at = qn_place_array(&bytes, job->n, sizeof(int32_t));
    const int64_t ids_at = qn_place_array(&bytes, job->id ? job->n : 0, sizeof(int64_t));
    void *workspace = nullptr;
    QN_TRY(qn_workspace(exec, bytes, &workspace));
    QN_TRY(qn_zero_bytes(exec, workspace, QN_DEVICE, zeroed_bytes));

    char *base = (char *)workspace;
    int32_t *counts = (int32_t *)(base + counts_at);
    const cell_sort s = {*job,
                         counts,
                         counts + job->cells,
                         job->order,
                         (int32_t *)(base + grouped_at),
                         (int64_t *)(base + ids_at)};
    const qn_scan_job scan = {QN_SCAN_I32, counts, job->offsets, job->cells, nullptr};
    const unsigned blocks = (unsigned)qn_ceil_div(job->n, threads);
    QN_TRY(qn_cuda_launch(exec, "qn_sort_count", count_items, blocks, threads, 0, s));
    QN_TRY(launch_offset_scan<Scan>(exec, scan, workspace));
    QN_TRY(qn_cuda_launch(exec, "qn_sort_group", group_items, blocks, threads, 0, s));
    QN_TRY(qn_cuda_launch(exec, "qn_sort_runs", job->id ? sort_runs<true> : sort_runs<false>,
                          blocks, threads, 0, s));
    return job->n > run_items ? launch_merge(exec, s, blocks) : QN_OK;
}
