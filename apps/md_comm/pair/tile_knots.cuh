/* EAM's tables in shared memory. They are kept as the splines' knots, each a value and a slope,
 * which take half the room of the cubics between them.
 *
 * With four copies of each knot side by side, eight lanes never collide: two lanes share a copy,
 * and one of them first reads the even knot of its interval, and the other the odd one. */
#ifndef MD_PAIR_TILE_KNOTS_CUH
#define MD_PAIR_TILE_KNOTS_CUH

#include "neighbor/tile_packs.cuh"
#include "pair/force_field.h"

namespace {

constexpr int most_copies = banks / 2;
constexpr int zero_knots = 4; /* come first in each function, for the pairs beyond the cutoff */

/* The densities' functions, and then perhaps one for each unordered pair of types. */
struct knot_layout {
    int offset; /* into shared memory, in bytes */
    int functions, copies;
    int first, count; /* of each function's knots; the count is even, and includes the zeros */
    int knot_bytes, function_bytes;
    int least_r2; /* the high word of the least squared distance that they serve */
};

__device__ __forceinline__ int unordered_pair(int type_i, int type_j) {
    const int high = max(type_i, type_j);
    return high * (high - 1) / 2 + min(type_i, type_j) - 1;
}

/* Beyond the table, its last knot comes again. */
__device__ __forceinline__ double2 knot_of(const md_splines &splines, int function, int knot) {
    const int interval = min(knot, splines.intervals - 1);
    const double2 *halves = reinterpret_cast<const double2 *>(splines.cubic) +
                            2 * (function * splines.intervals + interval);
    const double2 low = __ldg(halves), high = __ldg(halves + 1);
    const double c[4] = {low.x, low.y, high.x, high.y}, t = knot > interval;
    const md_spline_point point = md_cubic_at(c, t, t);
    return {point.value, point.slope};
}

/* The whole block calls it. */
__device__ __forceinline__ void stage_knots(const md_eam_tables &eam, const knot_layout &layout) {
#pragma unroll 4
    for (int n = threadIdx.y * blockDim.x + threadIdx.x; n < layout.functions * layout.count;
         n += blockDim.x * blockDim.y) {
        const int function = n / layout.count, knot = n % layout.count - zero_knots;
        const int pair = function - eam.density.functions;
        const int high = (int)((sqrtf(8.0f * max(pair, 0) + 2) - 1) / 2);
        const int low = pair - high * (high + 1) / 2;
        const double2 found =
            knot_of(pair < 0 ? eam.density : eam.pair, pair < 0 ? function : high * eam.types + low,
                    layout.first + max(knot, 0));
        double2 *copies = shared_memory + layout.offset / sizeof(double2) + n * layout.copies;
#pragma unroll
        for (int turn = 0; turn < most_copies; turn++)
            copies[(turn + n / 2) & (layout.copies - 1)] = knot < 0 ? double2{0, 0} : found;
    }
    __syncthreads();
}

/* A lane's way to the knots. Adding `magic` to a place, and rounding down, leaves a number in the
 * low word whose odd neighbour stands for the knot that the lane reads first. */
struct knot_reader {
    const md_force_field &field;
    const knot_layout &layout;
    double magic;
    unsigned base;
    int table_end; /* that number, from where the table ends */

    __device__ __forceinline__ knot_reader(const md_force_field &field, const knot_layout &layout)
        : field(field), layout(layout) {
        const int parity = threadIdx.x % 2, copy = threadIdx.x / 2 & (layout.copies - 1);
        const int shift = 1 + parity + zero_knots - layout.first;
        magic = 0x1p52 + shift;
        base = shared_address(layout.offset + copy * sizeof(double2) -
                              (1 + parity) * layout.knot_bytes);
        table_end = field.eam.density.intervals + shift;
    }
};

/* A distance's interval, as seen from the knot that this lane reads first. */
struct knot_interval {
    unsigned near, far, function_bytes;
    double t;

    __device__ __forceinline__ knot_interval(const knot_reader &knots, double r2, double r)
        : function_bytes(knots.layout.function_bytes) {
        const double per_step = knots.field.eam.density.per_step;
        const double sum = __fma_rd(r, per_step, knots.magic);
        const int number =
            md_within(true, r2, knots.field.alike[MD_CUT2]) ? __double2loint(sum) : 2;
        const int odd = number | 1;
        near = knots.base + odd * knots.layout.knot_bytes;
        far = knots.base + (2 * number - odd + 1) * knots.layout.knot_bytes;
        t = fma(r, per_step, knots.magic - __hiloint2double(__double2hiint(sum), odd));
        if (number >= knots.table_end) t = 0;
    }

    /* Seen from its upper knot, the cubic is that of the mirrored interval. */
    __device__ __forceinline__ md_spline_point at(int function) const {
        const double2 a = shared_at<double2>(near + function * function_bytes);
        const double2 b = shared_at<double2>(far + function * function_bytes);
        const double step = b.x - a.x;
        const double rise = __hiloint2double(__double2hiint(step) ^ (__double2hiint(t) & INT32_MIN),
                                             __double2loint(step));
        const double c3 = fma(-2.0, rise, a.y + b.y);
        const double c[4] = {a.x, a.y, rise - (a.y + c3), c3};
        return md_cubic_at(c, fabs(t), t);
    }
};

/* As md_density_at. */
__device__ __forceinline__ double density_from_knots(const knot_reader &knots,
                                                     const md_partners &of, double r2) {
    const md_eam_tables &eam = knots.field.eam;
    const knot_interval interval(knots, r2, r2 * qn_pack_rsqrt(r2));
    return interval.at(md_density_function(&eam, of.type_j, of.type_i)).value;
}

/* As md_pair_at. */
__device__ __forceinline__ md_pair_terms pair_from_knots(const knot_reader &knots, bool mixed,
                                                         const md_partners &of, double r2) {
    const md_eam_tables &eam = knots.field.eam;
    const double per_r = qn_pack_rsqrt(r2);
    const knot_interval interval(knots, r2, r2 * per_r);
    const md_spline_point z =
        interval.at(mixed ? eam.density.functions + unordered_pair(of.type_i, of.type_j) : 1);
    const double from_j = interval.at(md_density_function(&eam, of.type_j, of.type_i)).slope;
    const double from_i =
        mixed ? interval.at(md_density_function(&eam, of.type_i, of.type_j)).slope : from_j;
    return md_eam_pair(&of, md_eam_terms_of(&eam, per_r, z, from_j, from_i), true);
}

} // namespace

#endif
