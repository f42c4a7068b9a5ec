/* A warp's 32 rows of a panel, in registers. */
#ifndef QR_CUDA_PANEL_CUH
#define QR_CUDA_PANEL_CUH

#include "warps.cuh"

constexpr int panel = QR_PANEL, sides = panel / side, row_blocks = warp_lanes / side;
constexpr int tile_stride = warp_lanes + column_padding;

using tile_column = double[tile_stride];

/* A lane's part of `side` columns, held as the tensor cores hold sums with dealt columns. */
struct column_block {
    double2 x[row_blocks] = {};

    __device__ __forceinline__ void put(tile_column *tile) const {
#pragma unroll
        for (int r = 0; r < row_blocks; r++) {
            tile[place_in_quad()][r * side + this_quad()] = x[r].x;
            tile[place_in_quad() + depth][r * side + this_quad()] = x[r].y;
        }
    }

    __device__ __forceinline__ void fetch(const tile_column *tile) {
#pragma unroll
        for (int r = 0; r < row_blocks; r++)
            x[r] = {tile[place_in_quad()][r * side + this_quad()],
                    tile[place_in_quad() + depth][r * side + this_quad()]};
    }

    /* Adds `other` times a block of weights, of which the lane has its pair_of_weights. */
    __device__ __forceinline__ void add(const column_block &other, double2 weights) {
#pragma unroll
        for (int r = 0; r < row_blocks; r += 2)
            add_products(x[r], x[r + 1], other.x[r].x, other.x[r + 1].x, weights.x);
#pragma unroll
        for (int r = 0; r < row_blocks; r += 2)
            add_products(x[r], x[r + 1], other.x[r].y, other.x[r + 1].y, weights.y);
    }
};

/* Of the block whose corner is triangle(i, j). */
__device__ __forceinline__ double2 pair_of_weights(qn_const_f64_2d triangle, int i, int j) {
    return {qn_fetch(triangle, i + place_in_quad(), j + dealt_column()),
            qn_fetch(triangle, i + place_in_quad() + depth, j + dealt_column())};
}

/* A lane has one row. Loads in the tensor cores' order would take the cache four times as long. */
template <int Blocks>
struct panel_rows {
    static constexpr int width = Blocks * side;
    double x[width];

    /* The warp's rows from a(first, col). What lies outside the matrix is zero. */
    __device__ __forceinline__ void load(qn_const_f64_2d a, int64_t first, int col) {
        const int cols = first + this_lane() < a.extent[0] ? (int)a.extent[1] - col : 0;
        const double *from = a.data + first + this_lane() + col * a.stride[1];
#pragma unroll
        for (int j = 0; j < width; j++, from += a.stride[1]) x[j] = j < cols ? *from : 0;
    }

    __device__ __forceinline__ void store(qn_f64_2d a, int64_t first, int col) const {
        const int cols = first + this_lane() < a.extent[0] ? (int)a.extent[1] - col : 0;
        double *to = a.data + first + this_lane() + col * a.stride[1];
#pragma unroll
        for (int j = 0; j < width; j++, to += a.stride[1])
            if (j < cols) *to = x[j];
    }

    __device__ __forceinline__ void put(int b, tile_column *tile) const {
#pragma unroll
        for (int j = 0; j < side; j++) tile[j][this_lane()] = x[b * side + j];
        __syncwarp();
    }

    /* Block b gains `sum`, by way of a tile. */
    __device__ __forceinline__ void add(int b, const column_block &sum, tile_column *tile) {
        sum.put(tile);
        __syncwarp();
#pragma unroll
        for (int j = 0; j < side; j++) x[b * side + j] += tile[j][this_lane()];
    }

    /* Substitution. A block loses the earlier ones on the tensor cores, and each lane then solves
     * with the block's own triangle, whose inverse would be unstable. The tile `Keeps` the
     * solution, or else needs only one block's columns.
     *
     * weights(i, j) is the pair_of_weights of a block above the diagonal, and diagonal(b, i, j) is
     * an entry of a block on it. */
    template <bool Keeps, class Weights, class Diagonal>
    __device__ __forceinline__ void solve(tile_column *tile, Weights weights, Diagonal diagonal) {
        column_block solved[Blocks];
#pragma unroll
        for (int b = 0; b < Blocks; b++, tile += Keeps ? side : 0) {
            column_block sum;
#pragma unroll
            for (int earlier = 0; earlier < b; earlier++)
                sum.add(solved[earlier], weights(earlier, b));
            if (b > 0) add(b, sum, tile);
            double *own = x + b * side;
#pragma unroll
            for (int i = 0; i < side; i++) {
                own[i] = __dmul_rn(own[i], diagonal(b, i, i));
#pragma unroll
                for (int j = i + 1; j < side; j++) own[j] = fma(diagonal(b, i, j), own[i], own[j]);
            }
            if (Keeps || b + 1 < Blocks) put(b, tile);
            if (b + 1 < Blocks) solved[b].fetch(tile);
        }
        __syncwarp();
    }
};

#endif
