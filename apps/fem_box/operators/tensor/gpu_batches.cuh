/* The GPU's kernel over the elements. A block stays for many batches, and requests the next one's
 * nodes and geometry while it works on the last one's. */
#ifndef FEM_OPERATORS_TENSOR_GPU_BATCHES_CUH
#define FEM_OPERATORS_TENSOR_GPU_BATCHES_CUH

#include "operators/tensor/gpu_element.cuh"

struct fem_gpu_job {
    fem_tensor_data data;
    fem_tensor_product product;
    fem_gpu_plan plan;
};

static __device__ inline double fem_warp_sum(double value) {
    for (int apart = 16; apart > 0; apart /= 2) value += __shfl_xor_sync(~0U, value, apart);
    return value;
}

/* One component of one batch. */
struct fem_gpu_task {
    unsigned batch;
    int component;

    __device__ fem_gpu_task next(int components) const {
        if (component + 1 < components) return {batch, component + 1};
        return {batch + gridDim.x, 0};
    }
};

/* Each thread has a few of a batch's entries, one in each of these turns. */
#define FEM_EACH_TURN(turn) FEM_UNROLLED(turn, TURNS)

template <class Elements>
__global__ void __launch_bounds__(Elements::THREADS, Elements::BLOCKS)
    tensor_batches(const __grid_constant__ fem_gpu_job job) {
    constexpr int P = Elements::P, THREADS = Elements::THREADS;
    constexpr int ENTRIES = Elements::BATCH * P * P * P, TURNS = (ENTRIES + THREADS - 1) / THREADS;
    extern __shared__ __align__(128) double shared[];
    const fem_restriction &restriction = job.data.restriction;
    const fem_tensor_product &product = job.product;
    const unsigned batches = (unsigned)job.plan.entries.extent[0];
    const int thread = threadIdx.x, components = job.data.components;

    const auto has_entry = [&](int turn) {
        return (turn + 1) * THREADS <= ENTRIES || turn * THREADS + thread < ENTRIES;
    };
    const auto is_dropped = [&](uint32_t entry) {
        return fem_entry_is_fixed(entry) && !product.unconstrained;
    };
    const auto table_of = [&](fem_gpu_task task) {
        return job.plan.entries.data + (int64_t)min(task.batch, batches - 1) * ENTRIES;
    };
    const auto read_entries = [&](fem_gpu_task task, uint32_t *entries) {
        const uint32_t *table = table_of(task) + thread;
        FEM_EACH_TURN(turn) entries[turn] = has_entry(turn) ? __ldg(table + turn * THREADS) : 0;
    };
    const auto gather = [&](fem_gpu_task task, const uint32_t *entries, double *values) {
        /* Three components of 28-bit nodes fit. */
        const uint32_t first = task.component * (uint32_t)restriction.component_stride;
        FEM_EACH_TURN(turn)
        values[turn] = __ldg(product.in.data + (first + fem_entry_node(entries[turn])));
    };

    fem_gpu_task now = {blockIdx.x, 0};
    uint32_t entries[TURNS], next_entries[TURNS];
    int nodes[TURNS];
    double values[TURNS], total = 0;
    read_entries(now, entries);
    read_entries(now.next(components), next_entries);
    Elements elements(job.data.basis, job.plan.schedule.data, shared);
    elements.request_geometry(job.data.geometry, now.batch);
    FEM_EACH_TURN(turn) {
        const int16_t *node = job.plan.schedule.data + (2 + turn) * THREADS + thread;
        nodes[turn] = has_entry(turn) ? __ldg(node) : 0;
    }
    gather(now, entries, values);

    while (now.batch < batches) {
        FEM_EACH_TURN(turn) {
            if (has_entry(turn)) shared[nodes[turn]] = is_dropped(entries[turn]) ? 0 : values[turn];
        }
        const double energy = elements.forth(now.component == 0);

        /* Registers are free from here on, and the way back hides these reads. */
        const fem_gpu_task next = now.next(components);
        const uint32_t first_corner = __ldg(table_of(now) + elements.element());
        uint32_t done[TURNS];
        int32_t slices[TURNS];
        FEM_EACH_TURN(turn) {
            done[turn] = entries[turn];
            entries[turn] = next_entries[turn];
            slices[turn] =
                qn_fetch(restriction.slices, (uint32_t)fem_entry_node(done[turn]) / FEM_SLICE);
        }
        gather(next, entries, values);
        read_entries(next.next(components), next_entries);
        if (next.component == 0 && next.batch < batches)
            elements.request_geometry(job.data.geometry, next.batch);
        elements.back();

        double *out = product.out.data + now.component * restriction.component_stride;
        double *slots = restriction.slots.data + now.component * restriction.slots.stride[0];
        FEM_EACH_TURN(turn) {
            if (!has_entry(turn)) continue;
            *fem_share_place(done[turn], slices[turn], out, slots) =
                is_dropped(done[turn]) ? 0 : shared[nodes[turn]];
        }
        if (fem_entry_node(first_corner) < restriction.owned_nodes &&
            (int64_t)now.batch * Elements::BATCH + elements.element() < restriction.elements)
            total += energy;
        now = next;
    }
    total = fem_warp_sum(total);
    if (thread % 32 == 0) qn_at(job.plan.energies, (blockIdx.x * THREADS + thread) / 32) = total;
}

#endif
