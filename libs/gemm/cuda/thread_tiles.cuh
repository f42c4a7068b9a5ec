/* Products in shared memory by fused multiply-adds, with a tile of C to each thread. */
#ifndef GEMM_CUDA_THREAD_TILES_CUH
#define GEMM_CUDA_THREAD_TILES_CUH

#include "whole_matrices.cuh"

namespace quern::gemm {

/* A thread's rows of A, or its columns of B, which it reads Width entries at a time: along the
 * depth if they are contiguous that way, or else across it. They are spread over the matrix, so
 * that neighbouring threads use neighbouring banks, and those beyond it repeat its last. */
template <class T, int Count, int Width, bool AlongDepth>
struct strands {
    struct alignas(Width * sizeof(T)) vector {
        T at[Width];
    };
    static constexpr int abreast = AlongDepth ? 1 : Width;
    int index[Count], start[Count / abreast];

    __device__ strands(int matrix, int stride, int tile, int tiles, int extent) {
#pragma unroll
        for (int r = 0; r < Count; r++)
            index[r] = (tile + r / abreast * tiles) * abreast + r % abreast;
#pragma unroll
        for (int r = 0; r < Count; r += abreast)
            start[r / abreast] = kept_whole(matrix + min(index[r], extent - abreast) * stride);
    }

    /* Reads Width steps of the depth from `offset` on, and returns the offset of the next. */
    __device__ int read(T (&entry)[Width][Count], int offset, int depth_stride) const {
#pragma unroll
        for (int l = 0; l < abreast; l++)
#pragma unroll
            for (int r = 0; r < Count; r += abreast) {
                const vector loaded =
                    shared_at<vector>(start[r / abreast] + offset + l * depth_stride);
#pragma unroll
                for (int e = 0; e < Width; e++)
                    (AlongDepth ? entry[e][r] : entry[l][r + e]) = loaded.at[e];
            }
        return Width > 1 && AlongDepth ? offset + sizeof(vector)
                                       : kept_whole(offset + Width * depth_stride);
    }
};

/* A Width above 1 must divide the depth. It also needs all three operands in chunks, and to know
 * which way A and B lie. */
template <class T, int Rows, int Columns, int Width = 1, bool AByColumns = false,
          bool BByColumns = false>
struct thread_tiles {
    using number = T;
    static constexpr const char *label = "gemm_whole_matrices";
    static constexpr int rows = Rows, columns = Columns, threads = 1, padding = chunk_bytes;
    static constexpr int sum_bytes = Rows * Columns * sizeof(T);
    static constexpr int least_blocks = sum_bytes > 100 ? 2 : sum_bytes > 40 ? 3 : 4;

    /* A warp's time, in multiply-adds. Reads from shared memory cost half as much in vectors. */
    static int64_t cost(int64_t k) {
        constexpr int reads = (Rows + Columns) * sizeof(T) / (Width > 1 ? 4 : 2);
        return 60 + 8 * Rows * Columns + k * (Rows * Columns + reads);
    }

    /* A warp's lanes read many columns of B at once, and many rows of A if C is narrow. */
    static bool must_pad_a(const operands &of) {
        return !of.a.by_columns && of.a.strides.row * sizeof(T) % cache_line_bytes == 0 &&
               (Width == 1 || of.c.length < 8 * Columns);
    }
    static bool must_pad_b(const operands &of) {
        return of.b.by_columns && of.b.strides.row * sizeof(T) % (cache_line_bytes / 2) == 0;
    }

    explicit thread_tiles(const group_plan &) {}

    static __device__ auto multiplier(const group_plan &plan) {
        return [&plan](tile_place at) {
            const panel &a = plan.panels[0], &b = plan.panels[1];
            const strands<T, Rows, Width, !AByColumns> of_a(at.a, a.row, at.i,
                                                            plan.tiles_down.value, plan.m);
            const strands<T, Columns, Width, BByColumns> of_b(at.b, b.column, at.j,
                                                              plan.tiles_across.value, plan.n);
            tile<T, Rows, Columns> product;
#pragma unroll(4 / Width)
            for (int l = 0, a_offset = 0, b_offset = 0; l < plan.k; l += Width) {
                T a_entry[Width][Rows], b_entry[Width][Columns];
                a_offset = of_a.read(a_entry, a_offset, a.column);
                b_offset = of_b.read(b_entry, b_offset, b.row);
#pragma unroll
                for (int e = 0; e < Width; e++) product.add_outer_product(a_entry[e], b_entry[e]);
            }
            constexpr int abreast = decltype(of_b)::abreast;
            int column[Columns / abreast];
#pragma unroll
            for (int s = 0; s < Columns; s += abreast) column[s / abreast] = of_b.index[s];
            update_c<abreast>(plan, at, product.sum, of_a.index, column);
        };
    }
};

} // namespace quern::gemm

#endif
