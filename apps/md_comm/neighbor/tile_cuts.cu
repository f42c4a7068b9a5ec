/* Cuts each bundle of columns into tiles, so that nearly every tile fills a block of threads. */
#include <quern/native.h>

#include "neighbor/tiles.h"

namespace {

constexpr int cut_threads = 512;

/* The first slots of the cells of a bundle's columns; null where the grid cuts the bundle off. */
struct bundle {
    const int32_t *first[MD_BUNDLE];

    __device__ __forceinline__ bundle(const md_grid &grid, int number, int along_y) {
#pragma unroll
        for (int column = 0; column < MD_BUNDLE; column++) {
            const int cx = grid.reach + number / along_y * MD_TILE_SIDE + column / MD_TILE_SIDE;
            const int cy = grid.reach + number % along_y * MD_TILE_SIDE + column % MD_TILE_SIDE;
            const bool there = cx < grid.size[0] && cy < grid.size[1];
            first[column] = there ? grid.owned.data + md_column_cell(&grid, cx, cy) : nullptr;
        }
    }

    /* Its difference between two cuts is the number of atoms between them. */
    __device__ __forceinline__ unsigned mark(int cut) const {
        unsigned sum = 0;
#pragma unroll
        for (int column = 0; column < MD_BUNDLE; column++)
            if (first[column]) sum += __ldg(first[column] + md_cut_height(cut, column));
        return sum;
    }
};

__global__ void __launch_bounds__(cut_threads) cut_tiles(const __grid_constant__ md_tile_args k) {
    const md_tile_list &list = k.list;
    const bundle cells(k.grid, blockIdx.x, list.bundles[1]);
    const int top = k.grid.size[2] * MD_BUNDLE;
    __shared__ unsigned marks[cut_threads];

    /* The threads hold the marks of a window of cuts, which serves for several tiles. */
    int parts = 0, begin = 0;
    unsigned before = cells.mark(0);
    for (int passed = 0; passed < top; passed += cut_threads - 1) {
        const int cut = passed + threadIdx.x;
        const unsigned mark = marks[threadIdx.x] = cells.mark(min(cut, top));
        while (begin < top) {
            const int highest =
                min(max(begin, MD_CELLS_IN_RANGE * MD_BUNDLE) + list.tallest * MD_BUNDLE, top);

            /* A cell that is too full is a tile. */
            const bool fits = cut <= begin + 1 || (cut <= highest && mark - before <= list.atoms);
            const int end = passed + __syncthreads_count(fits) - 1;
            if (end == passed + cut_threads - 1 && end < top) break;
            const unsigned after = marks[end - passed];
            if (threadIdx.x == 0 && after != before && parts < list.room.parts) {
                qn_at(list.cuts, blockIdx.x, parts, 0) = begin;
                qn_at(list.cuts, blockIdx.x, parts, 1) = end;
            }
            parts += after != before;
            begin = end, before = after;
        }
        __syncthreads();
    }
    if (threadIdx.x > 0) return;
    for (int part = parts; part < list.room.parts; part++)
        qn_at(list.cuts, blockIdx.x, part, 1) = 0;
    qn_atomic_max(&list.found.data[MD_MOST_PARTS], (int64_t)parts);
}

} // namespace

qn_status md_launch_tile_cuts(qn_exec *exec, const md_tile_args *args) {
    return qn_cuda_launch(exec, "md_cut_tiles", cut_tiles,
                          dim3((unsigned)args->list.cuts.extent[0]), dim3(cut_threads), 0, *args);
}
