/* The kernels of the GPU's schedule of grains. Warps do not wait for each other. */
#include <quern/native.h>

#include "grains/warps.h"

namespace {

constexpr unsigned all_lanes = ~0U;
constexpr int threads = 128;

/* A thread's view of its warp. Lanes beyond the last sphere stand in for it, but list nothing. */
struct warp_view {
    const md_warp_job &job;
    const uint32_t lane, warp, first, slot;
    const bool live;

    __device__ explicit warp_view(const md_warp_job &given)
        : job(given), lane(threadIdx.x % MD_WARP),
          warp((blockIdx.x * blockDim.x + threadIdx.x) / MD_WARP), first(warp * MD_WARP),
          slot(min(first + lane, given.spheres - 1)), live(first + lane < given.spheres) {}

    __device__ bool idle() const { return first >= job.spheres; }

    /* The set bits that lower lanes have. */
    __device__ uint32_t rank(uint32_t bits) const { return __popc(bits & ((1U << lane) - 1)); }

    __device__ uint32_t &pair(uint32_t n) const {
        const uint32_t row = n / MD_WARP * (uint32_t)job.lists.pairs.extent[1] + warp;
        return job.lists.pairs.data[(uint64_t)row * MD_WARP + n % MD_WARP];
    }

    __device__ uint32_t *touched() const { return &qn_at(job.lists.touched, warp, 0); }

    /* The axes are MD_WARP apart. */
    __device__ double *spring(uint32_t n, int side) const {
        const uint32_t row =
            (2 * (n / MD_WARP) + side) * (uint32_t)job.lists.pairs.extent[1] + warp;
        return job.lists.springs.data + (uint64_t)row * (3 * MD_WARP) + n % MD_WARP;
    }
};

/* ---- Lists ---- */

/* Lanes go through their runs of slots side by side, so a round's partners lie close together. */
__global__ void __launch_bounds__(threads)
    list_kernel(const __grid_constant__ md_warp_job job,
                const __grid_constant__ md_grain_search search) {
    const warp_view w(job);
    if (w.idle()) return;
    const md_grain_arrays &g = job.grains;
    const md_grid &grid = search.grid;
    const md_vectors x = md_pick_vectors(&g.atoms.x, &w.slot);
    const double radius = qn_fetch(g.spheres.radius, w.slot), at[3] = {x.x, x.y, x.z};
    const uint64_t word =
        search.exclusions.word.data ? qn_fetch(search.exclusions.word, w.slot) : 0;
    const md_surroundings near = md_surroundings_of(&search, at, radius);
    const uint32_t room = (uint32_t)job.lists.pairs.extent[0] * MD_WARP;
    uint32_t count = 0;
    const auto list_run = [&](uint32_t j, uint32_t end) {
        for (; __any_sync(all_lanes, j < end); j++) {
            bool listed = w.live && j < end && j != w.slot;
            if (listed) {
                const double reach =
                    g.diameter > 0 ? g.diameter : radius + md_pick(g.spheres.radius.data, &j);
                const double range = reach + search.skin;
                listed = md_square(md_less(x, md_pick_vectors(&g.atoms.x, &j))) <= range * range;
            }
            if (listed && word) listed = !md_excluded(&search.exclusions, w.slot, j);
            const uint32_t bits = __ballot_sync(all_lanes, listed), n = count + w.rank(bits);
            if (listed && n < room) w.pair(n) = j * MD_WARP + w.lane;
            count += __popc(bits);
        }
    };
    for (int dx = -grid.reach; dx <= grid.reach; dx++) {
        for (int dy = -grid.reach; dy <= grid.reach; dy++) {
            const int column = md_column_cell(&grid, near.x + dx, near.y + dy);
            const int below = column + near.below, above = column + near.above;
            const uint32_t ghosts = qn_fetch(grid.ghosts, below),
                           end = qn_fetch(grid.ghosts, above);
            list_run(qn_fetch(grid.owned, below), qn_fetch(grid.owned, above));
            list_run(ghosts, end);
        }
    }
    if (w.lane == 0) qn_at(job.lists.count, w.warp) = (int32_t)count;
}

/* ---- History ---- */

__global__ void __launch_bounds__(threads) restore_kernel(const __grid_constant__ md_warp_job job) {
    const warp_view w(job);
    if (w.idle()) return;
    const md_history &history = job.grains.history;
    const uint32_t count = qn_fetch(job.lists.count, w.warp);
    const int32_t own_row = (int32_t)md_history_row(&job.grains, w.slot);
    int32_t saved = 0;
    while (saved < history.partner.extent[1] && qn_fetch(history.partner, own_row, saved)) saved++;
    for (uint32_t p = 0, springs = 0; p < count; p += MD_WARP) {
        const uint32_t pair = w.pair(p + w.lane), i = w.first + pair % MD_WARP;
        int32_t n = __shfl_sync(all_lanes, saved, pair % MD_WARP) - 1;
        const int32_t row = __shfl_sync(all_lanes, own_row, pair % MD_WARP);
        if (p + w.lane >= count) n = -1;
        if (n >= 0) {
            const int64_t tag = qn_fetch(job.grains.tag, pair / MD_WARP);
            for (; n >= 0; n--) {
                /* In two stages, so that lanes which find a tag go on together. */
                while (n >= 0 && !md_key_has_tag(qn_fetch(history.partner, row, n), tag)) n--;
                if (n < 0 || md_is_saved_contact(&job.grains, i, n, pair / MD_WARP)) break;
            }
        }
        const uint32_t bits = __ballot_sync(all_lanes, n >= 0);
        double *spring = w.spring(springs + w.rank(bits), job.lists.side);
        for (int axis = 0; n >= 0 && axis < 3; axis++)
            spring[axis * MD_WARP] = qn_fetch(history.shear, row, 3 * n + axis);
        if (w.lane == 0) w.touched()[p / MD_WARP] = bits;
        springs += __popc(bits);
    }
}

/* Of the lanes that have a pair, those whose pair is this lane's sphere's. */
__device__ __forceinline__ uint32_t lanes_of_sphere(uint32_t sphere, bool has_pair, uint32_t pair) {
    uint32_t lanes = __ballot_sync(all_lanes, has_pair);
#pragma unroll
    for (uint32_t bit = 1; bit < MD_WARP; bit *= 2) {
        const uint32_t set = __ballot_sync(all_lanes, pair & bit);
        lanes &= sphere & bit ? set : ~set;
    }
    return lanes;
}

__global__ void __launch_bounds__(threads) save_kernel(const __grid_constant__ md_warp_job job) {
    const warp_view w(job);
    if (w.idle()) return;
    const md_history &history = job.grains.history;
    const uint32_t count = qn_fetch(job.lists.count, w.warp);
    for (int32_t n = 0; w.live && n < history.partner.extent[1]; n++) {
        if (qn_at(history.partner, w.slot, n) == 0) break; /* and so is the rest of the row */
        qn_at(history.partner, w.slot, n) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(history.shear, w.slot, 3 * n + axis) = 0;
    }
    __syncwarp();
    int32_t saved = 0;
    for (uint32_t p = 0, springs = 0; p < count; p += MD_WARP) {
        const uint32_t bits = w.touched()[p / MD_WARP], pair = w.pair(p + w.lane);
        const bool touched = bits >> w.lane & 1;
        const uint32_t own = lanes_of_sphere(w.lane, touched, pair), sphere = pair % MD_WARP;
        const int32_t n =
            __shfl_sync(all_lanes, saved, sphere) + w.rank(__shfl_sync(all_lanes, own, sphere));
        if (touched) {
            const double *spring = w.spring(springs + w.rank(bits), job.lists.side);
            const double shear[3] = {spring[0], spring[MD_WARP], spring[2 * MD_WARP]};
            md_save_contact(&job.grains, w.first + sphere, n, pair / MD_WARP, shear);
        }
        saved += __popc(own);
        springs += __popc(bits);
    }
    for (int apart = 1; apart < MD_WARP; apart *= 2)
        saved = max(saved, __shfl_xor_sync(all_lanes, saved, apart));
    if (w.lane == 0) qn_at(job.lists.most_contacts, w.warp) = saved;
}

/* ---- Steps ---- */

constexpr int turn = 4; /* rounds whose reads are in flight together */
constexpr uint32_t no_spring = ~0U;

/* A warp's shared memory. */
template <bool alike>
struct workspace {
    double2 load[3][MD_WARP];            /* force and twist of a round of contacts */
    uint2 waiting[(turn + 1) * MD_WARP]; /* pairs that touch, with their old springs' numbers */
    double x[3][MD_WARP], v[3][MD_WARP], omega[3][MD_WARP], mass[MD_WARP],
        radius[alike ? 1 : MD_WARP];
};

__device__ __forceinline__ void point_at(qn_f64_2d &view, double *data, int64_t pitch) {
    view.data = data;
    view.stride[0] = 1;
    view.stride[1] = pitch;
}

/* Copies the warp's own spheres, which all stages read, and gives arrays whose slots are lanes. */
template <bool alike>
__device__ __forceinline__ md_grain_arrays stage_spheres(const warp_view &w, workspace<alike> &q) {
    const md_grain_arrays &g = w.job.grains;
    md_grain_arrays own = g;
    for (int axis = 0; axis < 3; axis++) {
        q.x[axis][w.lane] = __ldg(&MD_AT(g.atoms.x, w.slot, axis));
        q.v[axis][w.lane] = __ldg(&MD_AT(g.atoms.v, w.slot, axis));
        q.omega[axis][w.lane] = __ldg(&MD_AT(g.spheres.omega, w.slot, axis));
    }
    q.mass[w.lane] = qn_fetch(g.mass, w.slot);
    if (!alike) q.radius[w.lane] = qn_fetch(g.spheres.radius, w.slot);
    __syncwarp();
    point_at(own.atoms.x, q.x[0], MD_WARP);
    point_at(own.atoms.v, q.v[0], MD_WARP);
    point_at(own.spheres.omega, q.omega[0], MD_WARP);
    own.mass.data = q.mass;
    own.spheres.radius.data = q.radius;
    if (alike) __builtin_assume(own.diameter > 0);
    if (!alike) own.diameter = 0;
    return own;
}

__device__ __forceinline__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

/* Works on a round of the queue, whose new springs follow the `done` that there are. Each sphere
 * adds up its own contacts in their order, so the sum is repeatable. */
template <bool alike>
__device__ __forceinline__ void
add_contacts(const warp_view &w, workspace<alike> &q, const md_grain_arrays &own, uint32_t from,
             uint32_t end, uint32_t done, bool keeps_shear, md_loads &sum, md_lane_tally *lanes) {
    const bool busy = from + w.lane < end;
    const uint2 mine = q.waiting[from + w.lane];
    if (busy) {
        const uint32_t i = mine.x % MD_WARP, j = mine.x / MD_WARP;
        const double *old = w.spring(mine.y, w.job.lists.side);
        md_vectors shear = {};
        if (mine.y != no_spring)
            shear = {__ldg(old), __ldg(old + MD_WARP), __ldg(old + 2 * MD_WARP)};
        const md_contacts contact = md_pick_contacts(&own, &i, &w.job.grains, &j, shear);
        const md_contact_forces found = md_hooke(&w.job.grains.law, &contact);
        if (keeps_shear) {
            double *next = w.spring(done, !w.job.lists.side) + w.lane;
            next[0] = found.shear.x;
            next[MD_WARP] = found.shear.y;
            next[2 * MD_WARP] = found.shear.z;
        }
        if (lanes) md_tally_contacts(lanes, 0.5, contact.d, &found);
        q.load[0][w.lane] = {found.force.x, found.twist.x};
        q.load[1][w.lane] = {found.force.y, found.twist.y};
        q.load[2][w.lane] = {found.force.z, found.twist.z};
    }
    __syncwarp();
#pragma unroll 1
    for (uint32_t left = lanes_of_sphere(w.lane, busy, mine.x); left != 0; left &= left - 1) {
        const int n = __ffs((int)left) - 1;
        const double2 x = q.load[0][n], y = q.load[1][n], z = q.load[2][n];
        sum.force = {sum.force.x + x.x, sum.force.y + y.x, sum.force.z + z.x};
        sum.twist = {sum.twist.x + x.y, sum.twist.y + y.y, sum.twist.z + z.y};
    }
    __syncwarp();
}

/* A turn's pairs, and which of them have springs. */
struct turn_of_pairs {
    uint32_t pair[turn];
    uint4 had;
};

__device__ __forceinline__ turn_of_pairs read_turn(const warp_view &w, uint32_t first) {
    turn_of_pairs found;
#pragma unroll
    for (int n = 0; n < turn; n++)
        found.pair[n] = __ldg(&w.pair(first + w.lane) + n * w.job.lists.pairs.stride[0]);
    found.had = *reinterpret_cast<const uint4 *>(w.touched() + first / MD_WARP);
    return found;
}

/* Each turn is read during the one before, and the first along with the warp's own spheres. */
template <bool alike>
__device__ __forceinline__ md_loads sum_contacts(const warp_view &w, workspace<alike> &q,
                                                 md_grain_arrays &own, bool keeps_shear,
                                                 md_lane_tally *lanes) {
    const md_grain_arrays &g = w.job.grains;
    const uint32_t count = qn_fetch(w.job.lists.count, w.warp);
    turn_of_pairs next = read_turn(w, 0);
    own = stage_spheres(w, q);
    uint32_t first = 0, waiting = 0, springs = 0, done = 0;
    md_loads sum = {};
    do {
        const turn_of_pairs now = next;
        const bool more = first + turn * MD_WARP < count;
        if (more) next = read_turn(w, first + turn * MD_WARP);
        const uint32_t had[turn] = {now.had.x, now.had.y, now.had.z, now.had.w};
        uint32_t bits[turn];
        bool touches[turn];
#pragma unroll
        for (int n = 0; n < turn; n++) {
            const bool real = first + n * MD_WARP + w.lane < count;
            const uint32_t i = now.pair[n] % MD_WARP, j = real ? now.pair[n] / MD_WARP : w.first;
            const double reach =
                alike ? g.diameter : q.radius[i] + md_pick(g.spheres.radius.data, &j);
            const md_vectors d =
                md_less(md_pick_vectors(&own.atoms.x, &i), md_pick_vectors(&g.atoms.x, &j));
            touches[n] = md_touch(md_square(d), reach) & real;
        }
#pragma unroll
        for (int n = 0; n < turn; n++) {
            bits[n] = __ballot_sync(all_lanes, touches[n]);
            const uint32_t old = had[n] >> w.lane & 1 ? springs + w.rank(had[n]) : no_spring;
            if (touches[n]) q.waiting[waiting + w.rank(bits[n])] = {now.pair[n], old};
            waiting += __popc(bits[n]);
            springs += __popc(had[n]);
        }
        __syncwarp();
        if (keeps_shear && w.lane == 0)
            *reinterpret_cast<uint4 *>(w.touched() + first / MD_WARP) = {bits[0], bits[1], bits[2],
                                                                         bits[3]};

        /* Only the last round may be short; until then the rest moves to the front. */
        const uint32_t end = more ? waiting / MD_WARP * MD_WARP : waiting;
#pragma unroll 1
        for (uint32_t from = 0; from < end; from += MD_WARP, done += MD_WARP)
            add_contacts(w, q, own, from, end, done, keeps_shear, sum, lanes);
        waiting -= end;
        if (end > 0 && w.lane < waiting) q.waiting[w.lane] = q.waiting[end + w.lane];
        __syncwarp();
        first += turn * MD_WARP;
    } while (first < count);
    return sum;
}

__device__ __forceinline__ double sum_over_warp(double value, int from = 1) {
    for (int apart = from; apart < MD_WARP; apart *= 2)
        value += __shfl_xor_sync(all_lanes, value, apart);
    return value;
}

template <bool alike>
__global__ void __launch_bounds__(threads)
    forces_kernel(const __grid_constant__ md_warp_job job, bool keeps_shear) {
    __shared__ workspace<alike> spaces[threads / MD_WARP];
    const warp_view w(job);
    if (w.idle()) return;
    md_lane_tally lanes = {};
    md_grain_arrays own;
    const md_loads loads = sum_contacts(w, spaces[threadIdx.x / MD_WARP], own, keeps_shear, &lanes);
    if (w.live) md_store_loads(&job.grains, md_one_slot(w.slot), loads);
    md_tally tally = {};
    tally.energy = sum_over_warp(lanes.energy);
    for (int n = 0; n < 6; n++) tally.virial[n] = sum_over_warp(lanes.virial[n]);
    if (w.lane == 0) qn_at(job.lists.tallies, w.warp) = tally;
}

/* Registers stand in for the fields that only a sphere's own lane reads, so that all their loads
 * are in flight together. */
struct private_fields {
    int32_t mask;
    double built_x[3];
};

__device__ __forceinline__ private_fields read_private_fields(const warp_view &w,
                                                              const md_verlet &verlet) {
    private_fields found = {};
    if (verlet.mask.data) found.mask = qn_fetch(verlet.mask, w.slot);
    for (int axis = 0; verlet.watch.built_x.data && axis < 3; axis++)
        found.built_x[axis] = __ldg(&MD_AT(verlet.watch.built_x, w.slot, axis));
    return found;
}

/* Every array is made to begin at the lane's sphere. */
__device__ __forceinline__ void move_sphere(const warp_view &w, md_grain_arrays own,
                                            md_sphere_move to, private_fields fields,
                                            md_loads loads, md_lane_added *added) {
    double mass = fabs(own.mass.data[w.lane]);
    own.atoms.mass.data = &mass;
    own.atoms.x.data += w.lane;
    own.atoms.v.data += w.lane;
    own.spheres.omega.data += w.lane;
    own.spheres.radius.data += w.lane;
    to.x.data += w.slot;
    to.v.data += w.slot;
    to.omega.data += w.slot;
    to.verlet.mask.data = &fields.mask;
    if (!to.verlet.watch.built_x.data) to.verlet.watch.distance2 = INFINITY;
    point_at(to.verlet.watch.built_x, fields.built_x, 1);
    md_move_spheres(&own, &to, md_one_slot(0), loads, added);
}

/* Six blocks fit on a multiprocessor, or five if the spheres' radii take registers too. */
template <bool alike>
__global__ void __launch_bounds__(threads, alike ? 6 : 5)
    advance_kernel(const __grid_constant__ md_warp_job job,
                   const __grid_constant__ md_sphere_move move) {
    __shared__ workspace<alike> spaces[threads / MD_WARP];
    const warp_view w(job);
    if (w.idle()) return;

    /* What the later stages read is asked for now, so that they wait only for the cache. */
    double *added = job.lists.added.data + w.warp * 4 + w.lane % 4;
    prefetch(added);
    if (move.verlet.mask.data) prefetch(move.verlet.mask.data + w.slot);
    for (int axis = 0; move.verlet.watch.built_x.data && axis < 3; axis++)
        prefetch(&MD_AT(move.verlet.watch.built_x, w.slot, axis));
    if (w.lane < 3 * MD_WARP / 4) prefetch(w.spring(0, job.lists.side) + 4 * w.lane);

    md_grain_arrays own;
    const md_loads loads = sum_contacts(w, spaces[threadIdx.x / MD_WARP], own, true, nullptr);
    md_lane_added lanes = {};
    const private_fields fields = read_private_fields(w, move.verlet);
    const double before = *added;
    if (w.live) move_sphere(w, own, move, fields, loads, &lanes);

    /* Lane n of the first four ends up with the warp's sum of the n-th number. */
    const auto fold = [&w](double a, double b, uint32_t bit) {
        return (w.lane & bit ? b : a) + __shfl_xor_sync(all_lanes, w.lane & bit ? a : b, bit);
    };
    const double sum = sum_over_warp(
        fold(fold(lanes.force.x, lanes.force.y, 1), fold(lanes.force.z, lanes.power, 1), 2), 4);
    if (w.lane < 4) *added = before + sum;
}

template <class... Parameters, class... More>
qn_status launch(qn_exec *exec, const char *label, void (*kernel)(Parameters...),
                 const md_warp_job *job, const More &...more) {
    return qn_cuda_launch(exec, label, kernel, (unsigned)qn_ceil_div(job->spheres, threads),
                          threads, 0, *job, more...);
}

} // namespace

qn_status md_list_warps(qn_exec *exec, const md_warp_job *job, const md_grain_search *search) {
    return launch(exec, "md_list_warps", list_kernel, job, *search);
}

qn_status md_restore_warps(qn_exec *exec, const md_warp_job *job) {
    return launch(exec, "md_restore_warps", restore_kernel, job);
}

qn_status md_save_warps(qn_exec *exec, const md_warp_job *job) {
    return launch(exec, "md_save_warps", save_kernel, job);
}

qn_status md_step_warps(qn_exec *exec, const md_warp_job *job, bool keeps_shear,
                        const md_sphere_move *move) {
    const bool alike = job->grains.diameter > 0;
    if (!move)
        return launch(exec, "md_warp_forces", alike ? forces_kernel<true> : forces_kernel<false>,
                      job, keeps_shear);
    return launch(exec, "md_advance_warps", alike ? advance_kernel<true> : advance_kernel<false>,
                  job, *move);
}
