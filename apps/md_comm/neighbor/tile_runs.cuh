/* Which atoms a tile stages and owns, and where among them an atom's neighbours may lie. */
#ifndef MD_NEIGHBOR_TILE_RUNS_CUH
#define MD_NEIGHBOR_TILE_RUNS_CUH

#include <float.h>

#include "neighbor/tile_packs.cuh"

namespace {

struct tile {
    int first[2], width; /* the staged columns are a square, which the grid may cut off */
    int begin, end;      /* its cuts; the end is 0 if there is no such tile */
};

__device__ tile tile_of_block(const md_tile_args &k) {
    const int bundle = blockIdx.x / k.list.room.parts, part = blockIdx.x % k.list.room.parts;
    return {{bundle / k.list.bundles[1] * MD_TILE_SIDE, bundle % k.list.bundles[1] * MD_TILE_SIDE},
            MD_TILE_SIDE + 2 * k.grid.reach,
            qn_at(k.list.cuts, bundle, part, 0),
            qn_at(k.list.cuts, bundle, part, 1)};
}

/* Run 2c holds the owned atoms of the tile's column c, and run 2c + 1 its ghosts. */
struct runs {
    int32_t slot[MD_TILE_RUNS], place[MD_TILE_RUNS + 1];
    int32_t own_place[MD_TILE_RUNS], own_before[MD_TILE_RUNS + 1]; /* the part the tile owns */
};

/* Turns sizes, from sums[1] on, into the sums of those before. One warp calls it. */
__device__ void add_up(int32_t *sums, int count, int32_t before) {
    if (threadIdx.x == 0) sums[0] = before;
    for (int n = 1 + threadIdx.x; n - (int)threadIdx.x <= count; n += warp) {
        int32_t sum = n <= count ? sums[n] : 0;
        for (int step = 1; step < warp; step *= 2) {
            const int32_t lower = __shfl_up_sync(all_lanes, sum, step);
            if (threadIdx.x >= step) sum += lower;
        }
        if (n <= count) sums[n] = before + sum;
        before += __shfl_sync(all_lanes, sum, warp - 1);
    }
}

/* The whole block calls it. The result says whether the tile stages any ghost. */
__device__ bool find_runs(const md_tile_args &k, const tile &t, runs &r) {
    const int count = 2 * t.width * t.width, reach = k.grid.reach;
    const int below = max(md_cut_height(t.begin, MD_BUNDLE - 1) - MD_CELLS_IN_RANGE, 0);
    const int above = min(md_cut_height(t.end, 0) + MD_CELLS_IN_RANGE, k.grid.size[2]);
    bool border = false;
    for (int run = threadIdx.x; run < count; run += blockDim.x) {
        const int dx = run / 2 / t.width, dy = run / 2 % t.width;
        const int cx = t.first[0] + dx, cy = t.first[1] + dy;
        r.slot[run] = r.place[run + 1] = r.own_place[run] = r.own_before[run + 1] = 0;
        if (cx >= k.grid.size[0] || cy >= k.grid.size[1]) continue;
        const int32_t *first =
            (run % 2 ? k.grid.ghosts : k.grid.owned).data + md_column_cell(&k.grid, cx, cy);
        r.slot[run] = first[below];
        r.place[run + 1] = first[above] - r.slot[run];
        border |= run % 2 && r.place[run + 1] > 0;
        if (run % 2 || min(dx, dy) < reach || max(dx, dy) >= t.width - reach) continue;
        const int column = (dx - reach) * MD_TILE_SIDE + dy - reach;
        const int own_slot = first[md_cut_height(t.begin, column)];
        r.own_place[run] = own_slot - r.slot[run];
        r.own_before[run + 1] = first[md_cut_height(t.end, column)] - own_slot;
    }
    border = __syncthreads_or(border);
    if (threadIdx.x < warp) {
        add_up(r.place, count, banks);
        add_up(r.own_before, count, 0);
    }
    __syncthreads();
    return border;
}

/* An atom whose list is being made. */
struct seeker {
    int place, slot, home; /* the last is its run */
};

__device__ __forceinline__ seeker seeker_of(const tile &t, const runs &r, int n) {
    int home = 0;
    for (int step = MD_TILE_RUNS / 2; step > 0; step /= 2)
        if (home + step < 2 * t.width * t.width && r.own_before[home + step] <= n) home += step;
    const int in_run = r.own_place[home] + n - r.own_before[home];
    return {r.place[home] + in_run, r.slot[home] + in_run, home};
}

/* How far a coordinate is from the ends of its cell, in widths of an even cell. No cell is thinner.
 */
struct clearance {
    float below, above;

    __device__ __forceinline__ clearance(const md_grid &grid, int axis, int place, double x) {
        const bool even = !grid.edges.data;
        const double begin =
            even ? grid.origin[axis] + place * grid.width[axis] : qn_at(grid.edges, axis, place);
        const double end = even ? begin + grid.width[axis] : qn_at(grid.edges, axis, place + 1);
        below = (float)((x - begin) * grid.per_width[axis]);
        above = (float)((end - x) * grid.per_width[axis]);
    }

    /* At most the square of the distance to the cell so many places on. */
    __device__ __forceinline__ float gap2(int offset) const {
        const float gap =
            offset == 0 ? 0 : fmaxf((offset < 0 ? below : above) + (abs(offset) - 1), 0);
        return gap * gap;
    }
};

/* Finds the groups of eight places that may hold an atom's neighbours, as spans whose first place
 * and end are the halves of a word. No group comes twice, and the atom's own does not come at all.
 * The result is the number of groups. */
__device__ __forceinline__ int find_spans(const md_tile_args &k, const tile &t, const runs &r,
                                          bool border, const seeker &atom, unsigned *spans) {
    const md_grid &grid = k.grid;
    const double at[3] = {__ldg(k.x[0] + atom.slot), __ldg(k.x[1] + atom.slot),
                          __ldg(k.x[2] + atom.slot)};
    const int home_x = atom.home / 2 / t.width, home_y = atom.home / 2 % t.width;
    const int reach = grid.reach, cell = md_place(&grid, 2, at[2], 0);
    const clearance x(grid, 0, t.first[0] + home_x, at[0]);
    const clearance y(grid, 1, t.first[1] + home_y, at[1]), z(grid, 2, cell, at[2]);
    const float range = (float)(grid.range * grid.per_width[0]) * (1 + 0x1p-16f);
    const float cells_a_column = (float)(grid.width[0] * grid.per_width[2]);
    const int own_group = atom.place & -banks;
    int passed = 0, places = 0;
    const auto add = [&](int from, int to) {
        if (from >= to) return;
        *spans++ = from | to << 16;
        places += to - from;
    };
    const auto add_run = [&](int run, int from_slot, int to_slot) {
        const int begin = r.place[run], shift = begin - r.slot[run];
        int from = max(from_slot + shift, max(begin, passed));
        const int to = min(to_slot + shift, r.place[run + 1]);
        if (from >= to) return;
        from &= -banks;
        passed = (to + banks - 1) & -banks;
        if (from <= own_group && own_group < passed) {
            add(from, own_group);
            from = own_group + banks;
        }
        add(from, passed);
    };
    for (int dx = -reach; dx <= reach; dx++) {
        const float left2 = range * range - x.gap2(dx);
        const int row = 2 * ((home_x + dx) * t.width + home_y);
        const int column = md_column_cell(&grid, t.first[0] + home_x + dx, t.first[1] + home_y);

        /* The loads of three columns are in flight together. */
        for (int dy = -reach; dy <= reach; dy += 3) {
            int from[3][2], to[3][2];
#pragma unroll
            for (int n = 0; n < 3; n++) {
                const float chord2 = dy + n <= reach ? left2 - y.gap2(dy + n) : 0;
                const float chord = chord2 * rsqrtf(chord2) * cells_a_column;
                const int lowest = column + (dy + n) * (grid.size[2] + 1);
                const int below =
                    lowest + max(cell - __float2int_ru(fmaxf(chord - fmaxf(z.below, 0), 0)), 0);
                const int above =
                    lowest + min(cell + 1 + __float2int_ru(fmaxf(chord - fmaxf(z.above, 0), 0)),
                                 grid.size[2]);
#pragma unroll
                for (int ghosts = 0; ghosts < 2; ghosts++) {
                    const int32_t *first = (ghosts ? grid.ghosts : grid.owned).data;
                    const bool near = chord2 > FLT_MIN && ghosts <= border;
                    from[n][ghosts] = near ? __ldg(first + below) : 0;
                    to[n][ghosts] = near ? __ldg(first + above) : 0;
                }
            }
#pragma unroll
            for (int n = 0; n < 6; n++)
                if (from[n / 2][n % 2] < to[n / 2][n % 2])
                    add_run(row + 2 * dy + n, from[n / 2][n % 2], to[n / 2][n % 2]);
        }
    }
    return places / banks;
}

} // namespace

#endif
