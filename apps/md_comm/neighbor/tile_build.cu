/* Builds the full lists of tiles. Distances are tested in single precision, and again in double
 * wherever rounding could have changed the answer. */
#include "neighbor/tile_queues.cuh"
#include "neighbor/tile_runs.cuh"

namespace {

/* The single-precision tests take lengths in units of the grid's range. */
struct rough_limits {
    double per_range, per_range2;
    float list2, outer_width2; /* the outer pairs' squares are within that of list2 */
};

/* Stores the places' slots, and stages their positions from an atom of the tile. The fourth word is
 * the square of that distance, or with `Mixed` the type. A batch of loads is in flight together. */
template <bool Mixed>
__device__ __forceinline__ void stage_roughly(const md_tile_args &k, const rough_limits &limits,
                                              const runs &r, int places, int origin_slot,
                                              int32_t *slots) {
    constexpr int batch = 11;
    constexpr float far = 1e18f;
    const double origin[3] = {__ldg(k.x[0] + origin_slot), __ldg(k.x[1] + origin_slot),
                              __ldg(k.x[2] + origin_slot)};
    int run = 0;
    for (int first = threadIdx.x; first < in_whole_packs(places); first += batch * blockDim.x) {
        int slot[batch], type[batch];
        double found[batch][3];
#pragma unroll
        for (int n = 0; n < batch; n++) {
            const int place = min(max(first + n * (int)blockDim.x, banks), places - 1);
#pragma unroll 1
            while (r.place[run + 1] <= place) run++;
            slot[n] = r.slot[run] + place - r.place[run];
#pragma unroll
            for (int axis = 0; axis < 3; axis++) found[n][axis] = __ldg(k.x[axis] + slot[n]);
            if (Mixed) type[n] = qn_fetch(k.atoms.type, slot[n]);
        }
#pragma unroll
        for (int n = 0; n < batch; n++) {
            const int place = first + n * blockDim.x;
            const bool real = place >= banks && place < places;
            float x[3];
#pragma unroll
            for (int axis = 0; axis < 3; axis++)
                x[axis] = (float)((found[n][axis] - origin[axis]) * limits.per_range);
            if (real) slots[place] = slot[n];
            if (!real) x[0] = far;
            if (place >= in_whole_packs(places)) continue;
            reinterpret_cast<float4 *>(shared_memory)[place] = {
                x[0], x[1], x[2],
                Mixed ? __int_as_float(type[n]) : x[0] * x[0] + x[1] * x[1] + x[2] * x[2]};
        }
    }
}

__device__ __noinline__ bool is_listed(const md_tile_args &k, const int32_t *slots, int self,
                                       int place) {
    if (place < banks || place >= slots[0] || place == self) return false;
    const int i = slots[self], j = slots[place];
    double d[3];
    for (int axis = 0; axis < 3; axis++)
        d[axis] = qn_fetch(k.atoms.x, i, axis) - qn_fetch(k.atoms.x, j, axis);
    const double list2 =
        k.request.by_type.data
            ? qn_fetch(k.request.by_type, qn_fetch(k.atoms.type, i), qn_fetch(k.atoms.type, j))
            : k.request.list2;
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2] <= list2;
}

/* Gives the right sign to each of a group's results that is within `doubt` of zero. */
__device__ __forceinline__ void settle(const md_tile_args &k, const int32_t *slots, int self,
                                       unsigned kept, float doubt, float beyond[banks]) {
    unsigned listed = 0, unsure = 0;
#pragma unroll
    for (int e = 0; e < banks; e++)
        listed |= (beyond[e] < -doubt) << e, unsure |= !(fabsf(beyond[e]) > doubt) << e;
    for (; unsure; unsure &= unsure - 1)
        if (is_listed(k, slots, self, kept ^ (__ffs(unsure) - 1))) listed |= unsure & -unsure;
#pragma unroll
    for (int e = 0; e < banks; e++) beyond[e] = listed >> e & 1 ? fminf(beyond[e], -FLT_MIN) : 1;
}

/* Goes through the atom's own group, and then through those of its spans. */
template <bool Mixed, bool Split>
__device__ __forceinline__ void search(const md_tile_args &k, const rough_limits &limits,
                                       const int32_t *slots, int self, const unsigned *spans,
                                       int groups, queues<Split> &found) {
    const float4 x = reinterpret_cast<const float4 *>(shared_memory)[self];
    const float x2 = x.x * x.x + x.y * x.y + x.z * x.z, start = x2 - limits.list2;

    /* Over twice what rounding can do to the square of a distance that is within two ranges. */
    const float doubt = 0x1p-18f * (x2 + 2);

    const unsigned lane = threadIdx.x % banks;
    unsigned stage = shared_address(0);
    const auto test_group = [&](unsigned group, bool is_own) {
        const unsigned kept = group | lane, address = stage + kept * sizeof(float4);
        float beyond[banks], closest = INFINITY;
#pragma unroll
        for (int e = 0; e < banks; e++) {
            const float4 y = shared_at<float4>(address ^ e * sizeof(float4));
            const float a = x.x - y.x, b = x.y - y.y, c = x.z - y.z;
            if (Mixed) {
                const double list2 =
                    qn_fetch(k.request.by_type, __float_as_int(x.w), __float_as_int(y.w));
                beyond[e] = fmaf(a, a, fmaf(b, b, fmaf(c, c, -(float)(list2 * limits.per_range2))));
            } else {
                beyond[e] =
                    fmaf(-2, fmaf(x.x, y.x, fmaf(x.y, y.y, fmaf(x.z, y.z, -start / 2))), y.w);
            }
            if (is_own && (kept ^ e) == self) beyond[e] = INFINITY;
            closest = fminf(closest, fabsf(beyond[e]));
        }
        if (!(closest > doubt) | found.any_is_full()) {
            found.relieve();
            if (!(closest > doubt)) settle(k, slots, self, kept, doubt, beyond);
        }
#pragma unroll
        for (int e = 0; e < banks; e++)
            found.push(e, kept, beyond[e] < 0, beyond[e] < -limits.outer_width2);
    };
    test_group(self & -banks, true);
    for (unsigned span = *spans; groups > 0; groups--) {
        const unsigned group = span & 0xffff;
        span += banks;
        if (group + banks == span >> 16) span = *++spans;
        test_group(group, false);
    }
}

/* Where the block's tile is stored. The order of the stored tiles has no effect on any result. */
__device__ int store_tile(const md_tile_list &list, bool border) {
    int64_t *stored = &list.found.data[border ? MD_BORDER_TILES : MD_INTERIOR_TILES];
    const int before = (int)qn_atomic_add(stored, (int64_t)1);
    const int place = border ? gridDim.x - 1 - before : before;
    qn_at(list.order, place) = blockIdx.x;
    return place;
}

__host__ __device__ int queue_rows(const md_tile_sizes &room) {
    return room.neighbors / MD_TILE_PACK + 1;
}

__host__ __device__ int stage_bytes(const md_tile_sizes &room) {
    return in_whole_packs(room.staged) * (int)sizeof(float4);
}

template <bool Mixed, bool Split>
__global__ void __launch_bounds__(MD_TILE_THREADS, 1)
    list_tiles(const __grid_constant__ md_tile_args k,
               const __grid_constant__ rough_limits limits) {
    __shared__ runs r;
    __shared__ int stored;
    static_assert(sizeof r + 256 <= MD_TILE_STATIC_BYTES);
    const md_tile_sizes room = k.list.room;
    const tile t = tile_of_block(k);
    if (t.end == 0) return;
    const bool border = find_runs(k, t, r);
    const int run_count = 2 * t.width * t.width;
    const int owned = r.own_before[run_count], places = r.place[run_count];
    int64_t *found = k.list.found.data;
    if (threadIdx.x == 0) {
        stored = store_tile(k.list, border && k.list.apart);
        qn_atomic_max(&found[MD_MOST_STAGED], (int64_t)places);
        qn_atomic_max(&found[MD_MOST_OWNED], (int64_t)owned);
    }
    if (places > room.staged || owned > room.owned) return;
    __syncthreads();

    int32_t *slots = slots_of(k.list, stored);
    if (threadIdx.x == 0) {
        slots[0] = places;
        qn_at(k.list.owned, stored, room.owned) = owned;
    }
    stage_roughly<Mixed>(k, limits, r, places, seeker_of(t, r, owned / 2).slot, slots);
    __syncthreads();

    int longest = 0, all = 0;
    for (int n = threadIdx.x; n - (int)(threadIdx.x % warp) < owned; n += blockDim.x) {
        unsigned spans[MD_TILE_RUNS];
        uint16_t spare[most_spare];
        queues<Split> list(stage_bytes(room), queue_rows(room), spare, packs_of(k.list, stored, n),
                           room.neighbors);
        const seeker atom = seeker_of(t, r, min(n, owned - 1));
        if (n < owned)
            search<Mixed>(k, limits, slots, atom.place, spans,
                          find_spans(k, t, r, border, atom, spans), list);
        all += list.count();
        if (__any_sync(all_lanes, list.spares > most_spare)) {
            longest = max(longest, max(most_in_warp(list.count()), room.neighbors + 1));
            continue;
        }
        list.template write<false>(md_tile_width(k.request.reads_values));
        if (Split) list.template write<true>(md_tile_width(k.request.reads_values));
        qn_at(k.list.owned, stored, n) = atom.place | list.length << 16;
        longest = max(longest, list.length);
    }
    for (int step = warp / 2; step > 0; step /= 2) all += __shfl_xor_sync(all_lanes, all, step);
    if (threadIdx.x % warp != 0) return;
    qn_atomic_max(&found[MD_MOST_NEIGHBORS], (int64_t)longest);
    qn_atomic_add(&found[MD_ALL_NEIGHBORS], (int64_t)all);
}

} // namespace

int md_tile_build_warps(const qn_exec *exec, const md_tile_sizes *room, int blocks) {
    const int64_t bytes = qn_scratch_bytes_max(exec) / blocks - MD_TILE_STATIC_BYTES;
    const int64_t fitting = (bytes - stage_bytes(*room)) / ((int64_t)queue_rows(*room) * row_bytes);
    return (int)QN_MIN(fitting, MD_TILE_THREADS / warp / blocks);
}

qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args, double outer_from) {
    static decltype(&list_tiles<true, true>)
        const kernels[2][2] = {{list_tiles<false, false>, list_tiles<false, true>},
                               {list_tiles<true, false>, list_tiles<true, true>}};
    const md_list_request &request = args->request;
    const md_tile_sizes &room = args->list.room;
    const double per_range = 1 / args->grid.range, per_range2 = per_range * per_range;
    const rough_limits limits = {
        per_range, per_range2, (float)(request.list2 * per_range2),
        (float)fmax((request.list2 - outer_from * outer_from) * per_range2, 0)};

    /* With two blocks on a multiprocessor, one searches while the other waits for its atoms. */
    const bool two = args->list.order.extent[0] > 2 * qn_cuda_multiprocessors(exec) &&
                     md_tile_build_warps(exec, &room, 2) == MD_TILE_THREADS / warp / 2;
    const int warps = QN_MIN(md_tile_build_warps(exec, &room, 1 + two), args->list.threads / warp);
    return qn_cuda_launch(exec, "md_list_tiles",
                          kernels[request.by_type.data != NULL][request.skips_far],
                          dim3((unsigned)args->list.staged.extent[0]), dim3(warps * warp),
                          stage_bytes(room) + warps * queue_rows(room) * row_bytes, *args, limits);
}
