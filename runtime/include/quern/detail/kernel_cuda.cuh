/* The grids that the CUDA pass puts around a kernel's body. Nothing here is public. */
#ifndef QUERN_DETAIL_KERNEL_CUDA_CUH
#define QUERN_DETAIL_KERNEL_CUDA_CUH

#include <quern/detail/block.cuh>

namespace quern {

constexpr int range_warps = QN_CUDA_BLOCK / warp_size, team_warps = 1024 / warp_size;

template <int Rank>
struct point {
    int64_t index[Rank];

    __device__ __forceinline__ point(const qn_cuda_grid &grid, int64_t item) {
#pragma unroll
        for (int axis = Rank - 1; axis > 0; axis--) {
            const int64_t extent = grid.extent[axis];
            const int64_t outer = grid.reciprocal[axis] != 0
                                      ? (int64_t)__umul64hi((uint32_t)item, grid.reciprocal[axis])
                                  : extent == 1 ? item
                                                : item / extent;
            index[axis] = grid.begin[axis] + (item - outer * extent);
            item = outer;
        }
        index[0] = grid.begin[0] + item;
    }
};

__device__ __forceinline__ int64_t first_item() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* Stores the block's partial value, and tells the last block to do so that all are there. */
template <class T>
__device__ __forceinline__ bool stored_last(const qn_cuda_grid &grid, const T &partial) {
    bool last = false;
    if (flat_thread() == 0) {
        static_cast<T *>(grid.partials)[blockIdx.x] = partial;
        __threadfence();
        last = atomicInc(grid.finished, gridDim.x - 1) == gridDim.x - 1;
        if (last) __threadfence();
    }
    return __syncthreads_or(last);
}

/* Whichever block is last joins the partial values in the same order. */
template <class R, int MaxWarps, class T>
__device__ __forceinline__ void finish_reduce(const qn_cuda_grid &grid, T value) {
    value = block_reduce<R, MaxWarps>(value, 1);
    if (gridDim.x > 1) {
        if (!stored_last(grid, value)) return;
        value = R::identity();
        for (int block = flat_thread(); block < (int)gridDim.x; block += block_threads())
            value = R::join(value, static_cast<const T *>(grid.partials)[block]);
        value = block_reduce<R, MaxWarps>(value, 1);
    }
    if (flat_thread() == 0) *static_cast<T *>(grid.result) = value;
}

template <class R, int Rank, bool Independent, class Body>
__device__ __forceinline__ void reduce_range(const qn_cuda_grid &grid, Body body) {
    auto value = R::identity();
    const int64_t step = (int64_t)gridDim.x * blockDim.x;
    int64_t item = first_item();
    if constexpr (Independent && Rank == 1) { /* several loads in flight for each thread */
        constexpr int ways = 4;
        for (; item + (ways - 1) * step < grid.count; item += ways * step) {
#pragma unroll
            for (int way = 0; way < ways; way++) body(point<Rank>(grid, item + way * step), &value);
        }
    }
#pragma unroll 1
    for (; item < grid.count; item += step) body(point<Rank>(grid, item), &value);
    finish_reduce<R, range_warps>(grid, value);
}

/* Turns the blocks' partial values into the join of those before each. */
template <class R, class T = typename R::value>
__device__ __forceinline__ void scan_partials(const qn_cuda_grid &grid) {
    T *partials = static_cast<T *>(grid.partials);
    T carry = R::identity();
    for (unsigned first = 0; first < gridDim.x; first += blockDim.x) {
        const unsigned block = first + threadIdx.x;
        T value = block < gridDim.x ? partials[block] : R::identity();
        block_prefix<R, range_warps>(value, carry, 1);
        if (block < gridDim.x) partials[block] = value;
    }
    if (threadIdx.x == 0 && grid.result != nullptr) *static_cast<T *>(grid.result) = carry;
}

/* Launched twice. Each block owns consecutive tiles: first it adds them up, then it scans them. */
template <class R, class Body, class T = typename R::value>
__device__ __forceinline__ void scan_range(const qn_cuda_grid &grid, Body body) {
    const qn_span tiles = qn_even_share(qn_ceil_div(grid.count, blockDim.x), blockIdx.x, gridDim.x);
    T carry = grid.final ? static_cast<const T *>(grid.partials)[blockIdx.x] : R::identity();
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        const int64_t item = tile * blockDim.x + threadIdx.x;
        T value = R::identity();
        if (item < grid.count) body(grid.begin[0] + item, &value, false);
        if (grid.final) {
            block_prefix<R, range_warps>(value, carry, 1);
            if (item < grid.count) body(grid.begin[0] + item, &value, true);
        } else {
            carry = R::join(carry, value);
        }
    }
    if (!grid.final && stored_last(grid, block_reduce<R, range_warps>(carry, 1)))
        scan_partials<R>(grid);
}

__device__ __forceinline__ qn_team team_of(const qn_cuda_grid &grid, int64_t league_rank) {
    extern __shared__ __align__(QN_SCRATCH_ALIGNMENT) char qn_scratch[];
    qn_team team = {};
    team.league_rank = league_rank;
    team.league_size = grid.count;
    team.rank = threadIdx.y;
    team.size = blockDim.y;
    team.lane = threadIdx.x;
    team.lanes = blockDim.x;
    team.scratch = qn_scratch;
    return team;
}

template <class R, class Body>
__device__ __forceinline__ void reduce_league(const qn_cuda_grid &grid, Body body) {
    auto value = R::identity();
    for (int64_t league_rank = blockIdx.x; league_rank < grid.count; league_rank += gridDim.x) {
        qn_team team = team_of(grid, league_rank);
        body(&team, &value);
        __syncthreads(); /* the next team reuses the scratch memory */
    }
    finish_reduce<R, team_warps>(grid, value);
}

} // namespace quern

#define QN_GLOBAL(name, bounds)                                                                    \
    static __global__ void bounds name##_kernel(const __grid_constant__ name##_args args,          \
                                                const __grid_constant__ qn_cuda_grid grid)
#define QN_RANGE_GLOBAL(name) QN_GLOBAL(name, __launch_bounds__(QN_CUDA_BLOCK))

/* A kernel file may define QN_LARGEST_TEAM, in threads times lanes, before it includes anything.
 * Its team kernels then use few enough registers for a team of that size. */
#ifdef QN_LARGEST_TEAM
#define QN_TEAM_GLOBAL(name) QN_GLOBAL(name, __launch_bounds__(QN_LARGEST_TEAM))
#else
#define QN_TEAM_GLOBAL(name) QN_GLOBAL(name, )
#endif

#define QN_CUDA_FORM(name, symbol, pattern, rank, vectorised, value_bytes)                         \
    QN_EXPORT const qn_kernel_form qn_cuda_form_##symbol = {#name,                                 \
                                                            pattern,                               \
                                                            rank,                                  \
                                                            vectorised,                            \
                                                            value_bytes,                           \
                                                            nullptr,                               \
                                                            nullptr,                               \
                                                            nullptr,                               \
                                                            (const void *)name##_kernel,           \
                                                            sizeof(name##_args)}

#define QN_WRAP_FOR(name, rank, width)                                                             \
    QN_RANGE_GLOBAL(name) {                                                                        \
        if (quern::first_item() >= grid.count) return;                                             \
        const quern::point<rank> at(grid, quern::first_item());                                    \
        name##_body(&args, QN_INDICES_##rank(at.index, at.index[rank - 1]));                       \
    }                                                                                              \
    QN_CUDA_FORM(name, name, QN_PATTERN_FOR, rank, QN_VECTORISED_##width, 0)

#define QN_WRAP_REDUCE(name, rank, width, reducer)                                                 \
    QN_RANGE_GLOBAL(name) {                                                                        \
        quern::reduce_range<QN_CUDA_REDUCER(reducer), rank, QN_VECTORISED_##width>(                \
            grid, [&](const quern::point<rank> &at, reducer *value) {                              \
                name##_body(&args, QN_INDICES_##rank(at.index, at.index[rank - 1]), value);        \
            });                                                                                    \
    }                                                                                              \
    QN_CUDA_FORM(name, name##_reduce_by_##reducer, QN_PATTERN_REDUCE, rank, QN_VECTORISED_##width, \
                 sizeof(reducer))

#define QN_WRAP_SCAN(name, reducer)                                                                \
    QN_RANGE_GLOBAL(name) {                                                                        \
        quern::scan_range<QN_CUDA_REDUCER(reducer)>(                                               \
            grid,                                                                                  \
            [&](int64_t i, reducer *value, bool last) { name##_body(&args, i, value, last); });    \
    }                                                                                              \
    QN_CUDA_FORM(name, name##_scan_by_##reducer, QN_PATTERN_SCAN, 1, false, sizeof(reducer))

#define QN_WRAP_TEAM(name)                                                                         \
    QN_TEAM_GLOBAL(name) {                                                                         \
        qn_team team = quern::team_of(grid, blockIdx.x);                                           \
        name##_body(&args, &team);                                                                 \
    }                                                                                              \
    QN_CUDA_FORM(name, name, QN_PATTERN_FOR, QN_TEAM_RANK, false, 0)

#define QN_WRAP_TEAM_REDUCE(name, reducer)                                                         \
    QN_TEAM_GLOBAL(name) {                                                                         \
        quern::reduce_league<QN_CUDA_REDUCER(reducer)>(                                            \
            grid, [&](qn_team *team, reducer *value) { name##_body(&args, team, value); });        \
    }                                                                                              \
    QN_CUDA_FORM(name, name##_reduce_by_##reducer, QN_PATTERN_REDUCE, QN_TEAM_RANK, false,         \
                 sizeof(reducer))

#endif
