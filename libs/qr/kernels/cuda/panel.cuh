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

/* Of the block (i, j) of the matrix whose entries `entry` gives. */
template <class Entry>
__device__ __forceinline__ double2 pair_of_weights(int i, int j, Entry entry) {
    const int row = i * side + place_in_quad(), col = j * side + dealt_column();
    return {entry(row, col), entry(row + depth, col)};
}

/* Entry (i, j) of a packed triangle, with its column divided by the diagonal: in a substitution,
 * each column then waits for the one before through a single operation. */
__host__ __device__ __forceinline__ double scaled_entry(const double *triangle, int64_t stride,
                                                        int i, int j) {
    return triangle[i * stride + j] * (i == j ? 1 : triangle[j * stride + j]);
}

/* A lane has one row. Loads in the tensor cores' order would take the cache four times as long. */
template <int Blocks>
struct panel_rows {
    static constexpr int width = Blocks * side;
    double x[width];

    /* From `from`, with zeros after `cols` columns, of which there are at least `Whole`. */
    template <int Whole>
    __device__ __forceinline__ void load(const double *from, int64_t stride, int cols) {
#pragma unroll
        for (int j = 0; j < width; j++, from += stride) x[j] = j < Whole || j < cols ? *from : 0;
    }

    template <int Whole>
    __device__ __forceinline__ void store(double *to, int64_t stride, int cols) const {
#pragma unroll
        for (int j = 0; j < width; j++, to += stride)
            if (j < Whole || j < cols) *to = x[j];
    }

    __device__ __forceinline__ void put(int b, tile_column *tile) const {
#pragma unroll
        for (int j = 0; j < side; j++) tile[j][this_lane()] = x[b * side + j];
        __syncwarp();
    }

    /* Substitution. A block loses the earlier ones on the tensor cores, and each lane then solves
     * with the block's own triangle, whose inverse would be unstable. The tile `Keeps` the
     * solution, or else needs only one block's columns.
     *
     * weights(i, j) is the pair_of_weights of a block above the diagonal, and diagonal(b, i, j) is
     * an entry of a block on it. Both give scaled entries. */
    template <bool Keeps, class Weights, class Diagonal>
    __device__ __forceinline__ void solve(tile_column *tile, Weights weights, Diagonal diagonal) {
        column_block solved[Blocks];
#pragma unroll
        for (int b = 0; b < Blocks; b++, tile += Keeps ? side : 0) {
            column_block sum;
#pragma unroll
            for (int earlier = 0; earlier < b; earlier++)
                sum.add(solved[earlier], weights(earlier, b));
            if (b > 0) sum.put(tile), __syncwarp();
            double *own = x + b * side;
#pragma unroll
            for (int j = 0; j < side; j++)
                own[j] = b > 0 ? fma(own[j], diagonal(b, j, j), tile[j][this_lane()])
                               : __dmul_rn(own[j], diagonal(b, j, j));
#pragma unroll
            for (int i = 0; i < side; i++)
#pragma unroll
                for (int j = i + 1; j < side; j++) own[j] = fma(diagonal(b, i, j), own[i], own[j]);
            if (Keeps || b + 1 < Blocks) put(b, tile);
            if (b + 1 < Blocks) solved[b].fetch(tile);
        }
        __syncwarp();
    }
};

#endif
