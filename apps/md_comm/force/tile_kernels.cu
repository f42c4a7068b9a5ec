#include <quern/native.h>

#include "domain/atoms.h"
#include "force/tiles.h"

namespace {

constexpr int warp = 32;
constexpr unsigned all_lanes = 0xffffffff;

/* Place 0 holds a far point, which fills the last pack of a list. */
extern __shared__ double3 position[];

__device__ __forceinline__ void stage_positions(const md_tile_args &k, int places) {
    const int32_t *slots = &qn_at(k.list.staged, blockIdx.x, 0);
    const double *x = k.mover.x.data, *y = x + k.mover.x.stride[1], *z = y + k.mover.x.stride[1];
    if (threadIdx.x == 0) position[0] = {MD_FAR, MD_FAR, MD_FAR};
#pragma unroll 4
    for (int place = 1 + threadIdx.x; place < places; place += blockDim.x) {
        const int32_t slot = slots[place];
        position[place] = {__ldg(x + slot), __ldg(y + slot), __ldg(z + slot)};
    }
    __syncthreads();
}

/* The first pack of a tile's n-th atom. A warp's packs lie side by side. */
__device__ __forceinline__ uint4 *packs_of(const md_tile_list &list, int n) {
    const int64_t first_of_warp = (int64_t)blockIdx.x * list.room.owned + n / warp * warp;
    return reinterpret_cast<uint4 *>(list.neighbors.data) +
           first_of_warp * (list.room.neighbors / MD_TILE_PACK) + n % warp;
}

/* ---- Building ---- */

/* A tile's columns, and the cells that it owns and stages in them. */
struct tile {
    int first[2], width; /* the staged columns are a square, which the grid may cut off */
    md_heights owned, staged;
};

__device__ tile tile_of_block(const md_tile_args &k) {
    const int *count = k.list.count, cells = k.grid.size[2], part = blockIdx.x % count[2];
    const int margin = MD_CELLS_IN_RANGE, inner = cells - 2 * margin;
    const int below = part == 0 ? 0 : margin + (int)((int64_t)inner * part / count[2]);
    const int above = part + 1 == count[2] ? cells : margin + (int)((int64_t)inner * (part + 1) / count[2]);
    return {{(int)(blockIdx.x / count[2] / count[1]) * k.list.side, (int)(blockIdx.x / count[2] % count[1]) * k.list.side},
            k.list.side + 2 * k.grid.reach,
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
        const int32_t *first = (run % 2 ? k.grid.ghosts : k.grid.owned).data + md_column_cell(&k.grid, cx, cy);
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

__device__ int list_atom(const md_tile_args &k, const tile &t, const runs &r, int n) {
    int home = 0;
    while (r.own_before[home + 1] <= n) home++;
    const int self = r.place[home] + r.own_place[home] + n - r.own_before[home];
    const int home_x = home / 2 / t.width, home_y = home / 2 % t.width, reach = k.grid.reach;
    const double x[3] = {position[self].x, position[self].y, position[self].z};
    const double list2 = k.constant[MD_LIST2];

    packer out = {packs_of(k.list, n), k.list.room.neighbors};
    for (int dx = home_x - reach; dx <= home_x + reach; dx++) {
        for (int dy = home_y - reach; dy <= home_y + reach; dy++) {
            const int cx = t.first[0] + dx, cy = t.first[1] + dy;
            const md_heights near = md_cells_near(&k.grid, cx, cy, x, x);
            for (int ghosts = 0; ghosts < 2; ghosts++) {
                const int run = 2 * (dx * t.width + dy) + ghosts;
                if (r.place[run] == r.place[run + 1]) continue;
                const int32_t *first = (ghosts ? k.grid.ghosts : k.grid.owned).data + md_column_cell(&k.grid, cx, cy);
                const int shift = r.place[run] - r.slot[run];
                const int end = min(__ldg(first + near.above) + shift, r.place[run + 1]);
                for (int j = max(__ldg(first + near.below) + shift, r.place[run]); j < end; j++) {
                    const double a = x[0] - position[j].x, b = x[1] - position[j].y, c = x[2] - position[j].z;
                    if (a * a + b * b + c * c <= list2 && j != self) out.add(j);
                }
            }
        }
    }
    const int count = out.count;
    while (out.count % MD_TILE_PACK != 0) out.add(0);
    qn_at(k.list.owned, blockIdx.x, n) = self | count << 16;
    return count;
}

__global__ void __launch_bounds__(MD_TILE_THREADS, 2) list_tiles(const __grid_constant__ md_tile_args k) {
    __shared__ runs r;
    static_assert(sizeof r <= MD_TILE_STATIC_BYTES);
    const tile t = tile_of_block(k);
    find_runs(k, t, r);
    const int run_count = 2 * t.width * t.width, owned = r.own_before[run_count];
    const int places = owned > 0 ? r.place[run_count] : 0;
    int64_t *found = k.list.found.data;
    if (threadIdx.x == 0) {
        qn_atomic_max(&found[MD_MOST_STAGED], (int64_t)places);
        qn_atomic_max(&found[MD_MOST_OWNED], (int64_t)owned);
    }
    if (places > k.list.room.staged || owned > k.list.room.owned) return;

    int32_t *slots = &qn_at(k.list.staged, blockIdx.x, 0);
    if (threadIdx.x == 0) {
        slots[0] = places;
        qn_at(k.list.owned, blockIdx.x, k.list.room.owned) = owned;
    }
    if (owned == 0) return;
    for (int run = threadIdx.x / warp; run < run_count; run += blockDim.x / warp)
        for (int place = r.place[run] + threadIdx.x % warp; place < r.place[run + 1]; place += warp)
            slots[place] = r.slot[run] + place - r.place[run];
    __syncthreads();
    stage_positions(k, places);

    int most = 0, all = 0;
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const int count = list_atom(k, t, r, n);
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

/* ---- Forces ---- */

/* 1 / r2 to the last bit or two, or zero if it is not wanted: a 20-bit guess, and a cubic step. */
__device__ __forceinline__ double reciprocal_if(bool wanted, double r2) {
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(r2));
    guess = __hiloint2double(wanted ? __double2hiint(guess) : 0, 0);
    const double error = fma(-r2, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

template <bool Tallied>
__device__ __forceinline__ void add_pair(const double *c, const double x[3], unsigned j, double f[3], md_tally &tally) {
    const double d[3] = {x[0] - position[j].x, x[1] - position[j].y, x[2] - position[j].z};
    const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const bool near = r2 < c[MD_CUT2];
    const double s2 = reciprocal_if(near, r2), s4 = s2 * s2, s6 = s4 * s2;
    const double push = s4 * s4 * (c[MD_FORCE12] * s6 - c[MD_FORCE6]);
    for (int axis = 0; axis < 3; axis++) f[axis] += push * d[axis];
    if (Tallied)
        md_tally_add(&tally, s6 * (c[MD_ENERGY12] * s6 - c[MD_ENERGY6]) - (near ? c[MD_OFFSET] : 0), push, d);
}

/* Each pair was counted from both sides. */
__device__ void store_half_tally(const md_tile_args &k, md_tally tally) {
    __shared__ md_tally of_warp[MD_TILE_THREADS / warp];
    for (int step = warp / 2; step > 0; step /= 2) {
        tally.energy += __shfl_xor_sync(all_lanes, tally.energy, step);
        for (double &virial : tally.virial) virial += __shfl_xor_sync(all_lanes, virial, step);
    }
    if (threadIdx.x % warp == 0) of_warp[threadIdx.x / warp] = tally;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned n = 1; n < blockDim.x / warp; n++) md_tally_join(&tally, &of_warp[n]);
    tally.energy /= 2;
    for (double &virial : tally.virial) virial /= 2;
    qn_at(k.list.tallies, blockIdx.x) = tally;
}

template <bool Tallied>
__global__ void __launch_bounds__(MD_TILE_THREADS, Tallied ? 1 : 2) tile_forces(const __grid_constant__ md_tile_args k) {
    const int owned = qn_at(k.list.owned, blockIdx.x, k.list.room.owned);
    stage_positions(k, qn_at(k.list.staged, blockIdx.x, 0));
    md_tally tally = {};
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const uint4 *packs = packs_of(k.list, n);
        uint4 pack = __ldcs(packs);
        const unsigned atom = qn_at(k.list.owned, blockIdx.x, n), self = atom & 0xffff;
        const int32_t i = qn_at(k.list.staged, blockIdx.x, self);
        const double x[3] = {position[self].x, position[self].y, position[self].z};
        double f[3] = {};
        for (int left = atom >> 16; left > 0; left -= MD_TILE_PACK) {
            const unsigned twos[] = {pack.x, pack.y, pack.z, pack.w};
            if (left > MD_TILE_PACK) pack = __ldcs(packs += warp);
#pragma unroll
            for (const unsigned two : twos) {
                add_pair<Tallied>(k.constant, x, two & 0xffff, f, tally);
                add_pair<Tallied>(k.constant, x, two >> 16, f, tally);
            }
        }
        if (Tallied)
            for (int axis = 0; axis < 3; axis++) qn_at(k.f, i, axis) = f[axis];
        else
            md_move_on(&k.mover, i, x, f, &k.next_x);
    }
    if (Tallied) store_half_tally(k, tally);
}

dim3 blocks(const md_tile_list &list) {
    return dim3((unsigned)list.staged.extent[0]);
}

} // namespace

qn_status md_launch_tile_build(qn_exec *exec, const md_tile_args *args) {
    const md_tile_list &list = args->list;
    return qn_cuda_launch(exec, "md_list_tiles", list_tiles, blocks(list), dim3(list.threads),
                          list.room.staged * sizeof(double3), *args);
}

qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_args *args, bool tallied) {
    const md_tile_list &list = args->list;
    return qn_cuda_launch(exec, tallied ? "md_tally_tiles" : "md_advance_tiles",
                          tallied ? tile_forces<true> : tile_forces<false>, blocks(list),
                          dim3(list.threads), max(list.used.staged, 1) * sizeof(double3), *args);
}
