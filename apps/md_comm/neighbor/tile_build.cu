/* Builds the full lists of tiles. */
#include "neighbor/tile_stage.cuh"

namespace {

/* A tile's columns, and the cells that it owns and stages in them. */
struct tile {
    int first[2], width; /* the staged columns are a square, which the grid may cut off */
    md_heights owned, staged;
};

__device__ tile tile_of_block(const md_tile_args &k) {
    const int *count = k.list.count, cells = k.grid.size[2], part = blockIdx.x % count[2];
    const int margin = MD_CELLS_IN_RANGE, inner = cells - 2 * margin;
    const int below = part == 0 ? 0 : margin + (int)((int64_t)inner * part / count[2]);
    const int above =
        part + 1 == count[2] ? cells : margin + (int)((int64_t)inner * (part + 1) / count[2]);
    return {{(int)(blockIdx.x / count[2] / count[1]) * MD_TILE_SIDE,
             (int)(blockIdx.x / count[2] % count[1]) * MD_TILE_SIDE},
            MD_TILE_SIDE + 2 * k.grid.reach,
            {below, above},
            {max(below - margin, 0), min(above + margin, cells)}};
}

/* Run 2c holds the owned atoms of the tile's column c, and run 2c + 1 its ghosts. */
struct runs {
    int32_t slot[MD_TILE_RUNS], place[MD_TILE_RUNS + 1];
    int32_t own_place[MD_TILE_RUNS], own_before[MD_TILE_RUNS + 1]; /* the part the tile owns */
};

__device__ void find_runs(const md_tile_args &k, const tile &t, runs &r) {
    const int count = 2 * t.width * t.width, reach = k.grid.reach;
    for (int run = threadIdx.x; run < count; run += blockDim.x) {
        const int dx = run / 2 / t.width, dy = run / 2 % t.width;
        const int cx = t.first[0] + dx, cy = t.first[1] + dy;
        r.slot[run] = r.place[run + 1] = r.own_place[run] = r.own_before[run + 1] = 0;
        if (cx >= k.grid.size[0] || cy >= k.grid.size[1]) continue;
        const int32_t *first =
            (run % 2 ? k.grid.ghosts : k.grid.owned).data + md_column_cell(&k.grid, cx, cy);
        r.slot[run] = first[t.staged.below];
        r.place[run + 1] = first[t.staged.above] - r.slot[run];
        if (run % 2 || min(dx, dy) < reach || max(dx, dy) >= t.width - reach) continue;
        r.own_place[run] = first[t.owned.below] - r.slot[run];
        r.own_before[run + 1] = first[t.owned.above] - first[t.owned.below];
    }
    __syncthreads();
    if (threadIdx.x < 2) {
        int32_t *sums = threadIdx.x == 0 ? r.place : r.own_before, sum = threadIdx.x == 0;
        sums[0] = sum;
        for (int run = 1; run <= count; run++) sums[run] = sum += sums[run];
    }
    __syncthreads();
}

/* Collects places in registers, and stores each full pack that fits. */
struct packer {
    uint4 *next;
    int room, count = 0;
    uint4 pack = {};

    __device__ __forceinline__ void add(unsigned place) {
        pack = {__funnelshift_r(pack.x, pack.y, 16), __funnelshift_r(pack.y, pack.z, 16),
                __funnelshift_r(pack.z, pack.w, 16), __funnelshift_r(pack.w, place, 16)};
        if (++count % MD_TILE_PACK != 0 || count > room) return;
        *next = pack;
        next += warp;
    }
};

template <bool Mixed>
__device__ int list_atom(const md_tile_args &k, const tile &t, const runs &r,
                         const stage<false, Mixed> &staged, int stored, int n) {
    const double3 *position = staged.position;
    int home = 0;
    while (r.own_before[home + 1] <= n) home++;
    const int self = r.place[home] + r.own_place[home] + n - r.own_before[home];
    const int home_x = home / 2 / t.width, home_y = home / 2 % t.width, reach = k.grid.reach;
    const double x[3] = {position[self].x, position[self].y, position[self].z};
    const int type = staged.type_at(self);

    packer out = {packs_of(k.list, stored, n), k.list.room.neighbors};
    for (int dx = home_x - reach; dx <= home_x + reach; dx++) {
        for (int dy = home_y - reach; dy <= home_y + reach; dy++) {
            const int cx = t.first[0] + dx, cy = t.first[1] + dy;
            const md_heights near = md_cells_near(&k.grid, cx, cy, x, x);
            for (int ghosts = 0; ghosts < 2; ghosts++) {
                const int run = 2 * (dx * t.width + dy) + ghosts;
                if (r.place[run] == r.place[run + 1]) continue;
                const int32_t *first =
                    (ghosts ? k.grid.ghosts : k.grid.owned).data + md_column_cell(&k.grid, cx, cy);
                const int shift = r.place[run] - r.slot[run];
                const int end = min(__ldg(first + near.above) + shift, r.place[run + 1]);
                for (int j = max(__ldg(first + near.below) + shift, r.place[run]); j < end; j++) {
                    const double a = x[0] - position[j].x, b = x[1] - position[j].y,
                                 c = x[2] - position[j].z;
                    const double list2 = Mixed
                                             ? qn_fetch(k.request.by_type, type, staged.type_at(j))
                                             : k.request.list2;
                    if (a * a + b * b + c * c <= list2 && j != self) out.add(j);
                }
            }
        }
    }
    const int count = out.count;
    while (out.count % MD_TILE_PACK != 0) out.add(0);
    qn_at(k.list.owned, stored, n) = self | count << 16;
    return count;
}

/* Where the block's tile is stored. The order among the interior tiles, and among the others, has
 * no effect on any result. The whole block calls it. */
__device__ int stored_place(const md_tile_list &list, const runs &r, int run_count) {
    __shared__ int place;
    if (!list.order.data) return blockIdx.x;
    if (threadIdx.x == 0) {
        bool border = false;
        for (int run = 1; run < run_count; run += 2) border |= r.place[run] != r.place[run + 1];
        int64_t *placed = &list.found.data[border ? MD_BORDER_TILES : MD_INTERIOR_TILES];
        const int before = (int)qn_atomic_add(placed, (int64_t)1);
        place = border ? gridDim.x - 1 - before : before;
        qn_at(list.order, place) = blockIdx.x;
    }
    __syncthreads();
    return place;
}

template <bool Mixed>
__global__ void __launch_bounds__(MD_TILE_THREADS, 2)
    list_tiles(const __grid_constant__ md_tile_args k) {
    __shared__ runs r;
    static_assert(sizeof r + sizeof(double2) <= MD_TILE_STATIC_BYTES);
    const tile t = tile_of_block(k);
    find_runs(k, t, r);
    const int run_count = 2 * t.width * t.width, owned = r.own_before[run_count];
    const int places = owned > 0 ? r.place[run_count] : 0;
    const int stored = stored_place(k.list, r, run_count);
    int64_t *found = k.list.found.data;
    if (threadIdx.x == 0) {
        qn_atomic_max(&found[MD_MOST_STAGED], (int64_t)places);
        qn_atomic_max(&found[MD_MOST_OWNED], (int64_t)owned);
    }
    if (places > k.list.room.staged || owned > k.list.room.owned) return;

    int32_t *slots = &qn_at(k.list.staged, stored, 0);
    if (threadIdx.x == 0) {
        slots[0] = places;
        qn_at(k.list.owned, stored, k.list.room.owned) = owned;
    }
    if (owned == 0) return;
    for (int run = threadIdx.x / warp; run < run_count; run += blockDim.x / warp)
        for (int place = r.place[run] + threadIdx.x % warp; place < r.place[run + 1]; place += warp)
            slots[place] = r.slot[run] + place - r.place[run];
    __syncthreads();
    const stage<false, Mixed> staged(k.list.room.staged);
    staged.fill(k, stored, places);

    int most = 0, all = 0;
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const int count = list_atom(k, t, r, staged, stored, n);
        most = max(most, count);
        all += count;
    }
    for (int step = warp / 2; step > 0; step /= 2) {
        most = max(most, __shfl_xor_sync(all_lanes, most, step));
        all += __shfl_xor_sync(all_lanes, all, step);
    }
    if (threadIdx.x % warp != 0) return;
    qn_atomic_max(&found[MD_MOST_NEIGHBORS], (int64_t)most);
    qn_atomic_add(&found[MD_ALL_NEIGHBORS], (int64_t)all);
}

/* ---- Ordering a list for shared memory's banks ----
 *
 * Sixteen lanes read doubles at once if their places differ modulo 16. So entry e of lane l's list
 * should be a place that is l + e modulo 16. Those for which no such entry is left fill the gaps.
 */

constexpr int banks = 16, spread_threads = 128, most_spare = 40;
constexpr int longest_spread = 15 * banks; /* a bank's count has four bits */

__device__ void spread_list(uint4 *packs, int count, uint32_t *words) {
    const auto entry = [=](int e) -> uint16_t & {
        return reinterpret_cast<uint16_t *>(words + e / 2 * spread_threads)[e % 2];
    };
    const int length = (count + MD_TILE_PACK - 1) / MD_TILE_PACK * MD_TILE_PACK;
    for (int two = 0; two < length / 2; two++) words[two * spread_threads] = 0;

    uint64_t in_bank = 0;
    unsigned end = length;
    visit_list(packs, *packs, count, [&](unsigned place) {
        if (place == 0) return;
        const unsigned bank = (place - threadIdx.x) % banks;
        const unsigned wanted = (unsigned)(in_bank >> 4 * bank) % 16 * banks + bank;
        const bool fits = wanted < length;
        entry(fits ? wanted : min(end, length + most_spare)) = (uint16_t)place;
        in_bank += (uint64_t)fits << 4 * bank;
        end += !fits;
    });
    if (end > length + most_spare) return;

    for (int first = 0; first < length; first += MD_TILE_PACK, packs += warp) {
        unsigned twos[MD_TILE_PACK / 2];
#pragma unroll
        for (int n = 0; n < MD_TILE_PACK / 2; n++) {
            twos[n] = words[(first / 2 + n) * spread_threads];
            if ((twos[n] & 0xffff) == 0 && end > length) twos[n] |= entry(--end);
            if ((twos[n] >> 16) == 0 && end > length) twos[n] |= (unsigned)entry(--end) << 16;
        }
        *packs = {twos[0], twos[1], twos[2], twos[3]};
    }
}

__global__ void __launch_bounds__(spread_threads)
    spread_lists(const __grid_constant__ md_tile_list list) {
    const int n = blockIdx.y * spread_threads + threadIdx.x;
    if (n >= owned_count(list, blockIdx.x)) return;
    spread_list(packs_of(list, blockIdx.x, n), qn_at(list.owned, blockIdx.x, n) >> 16,
                reinterpret_cast<uint32_t *>(shared_memory) + threadIdx.x);
}

template <bool Mixed>
qn_status launch_build(qn_exec *exec, const md_tile_args &k) {
    return qn_cuda_launch(exec, "md_list_tiles", list_tiles<Mixed>, one_block_a_tile(k.list),
                          dim3(k.list.threads), stage<false, Mixed>::bytes(k.list.room.staged), k);
}

} // namespace

qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args) {
    return args->request.by_type.data ? launch_build<true>(exec, *args)
                                      : launch_build<false>(exec, *args);
}

qn_status md_launch_tile_spread(qn_exec *exec, const md_tile_list *list) {
    if (list->used.neighbors > longest_spread) return QN_OK;
    const int64_t entries = qn_round_up(list->used.neighbors, MD_TILE_PACK) + most_spare + 2;
    const dim3 blocks(one_block_a_tile(*list).x,
                      (unsigned)qn_ceil_div(list->used.owned, spread_threads));
    return qn_cuda_launch(exec, "md_spread_lists", spread_lists, blocks, dim3(spread_threads),
                          entries * spread_threads * sizeof(uint16_t), *list);
}
