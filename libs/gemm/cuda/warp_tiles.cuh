/* Products in shared memory on the FP64 tensor cores, with a tile of C to each warp. */
#ifndef GEMM_CUDA_WARP_TILES_CUH
#define GEMM_CUDA_WARP_TILES_CUH

#include "tensor_cores.cuh"
#include "whole_matrices.cuh"

namespace quern::gemm {

/* Which of 16 rows of A, or columns of B, the two halves of a block stand for. Any order gives the
 * same product. Shared memory serves four values of g and all of t at once, from 16 banks, and
 * these orders keep them apart for every length of line that is no multiple of eight. */
struct block_order {
    unsigned places; /* of the first half, in a hexadecimal digit for each g */
    int second_half; /* how much further on the second half lies */

    block_order(int stride, int depth_stride) {
        const int line = QN_MAX(stride, depth_stride) / (int)sizeof(double);
        if (line % 4 == 0)
            places = 0x76543210, second_half = 8;
        else if (line % 2 == 1)
            places = 0xd951c840, second_half = 2;
        else if (stride > depth_stride)
            places = 0x75316420, second_half = 8;
        else
            places = 0xba329810, second_half = 4;
    }

    __device__ int place(int g) const { return kept_whole(places >> 4 * g & 15); }
    __device__ int start(int half) const { return half / 2 * 16 + half % 2 * second_half; }
};

template <int Columns>
struct warp_tiles {
    using number = double;
    static constexpr const char *label = "gemm_tensor_cores";
    static constexpr int rows = 16, columns = Columns, threads = warp_lanes,
                         padding = 4 * sizeof(double);
    static constexpr int across = Columns / 8, least_blocks = Columns == 16 ? 4 : 3;

    /* As thread_tiles counts it. */
    static int64_t cost(int64_t k) {
        return 6 * Columns + qn_round_up(k, 4) * (rows + Columns) / 6;
    }

    static bool must_pad(const operand &of) {
        return of.strides.row % 16 == 0 && of.lines * of.length > 512;
    }
    static bool must_pad_a(const operands &of) { return must_pad(of.a); }
    static bool must_pad_b(const operands &of) { return must_pad(of.b); }

    block_order row_order, column_order;
    bool staggers; /* odd rows update their pairs of columns backwards, to use the other banks */

    explicit warp_tiles(const group_plan &plan)
        : row_order(plan.panels[0].row, plan.panels[0].column),
          column_order(plan.panels[1].column, plan.panels[1].row),
          staggers(plan.panels[2].row % (4 * sizeof(double)) == 0) {}

    __device__ auto multiplier(const group_plan &plan) const {
        const int g = threadIdx.x % warp_lanes / 4, t = threadIdx.x % 4, backwards = g & staggers;
        const int a_place = row_order.place(g), b_place = column_order.place(g);
        const int c_place[2] = {column_order.place(2 * t + backwards),
                                column_order.place(2 * t + 1 - backwards)};
        return [=, &plan](tile_place at) {
            const panel &a = plan.panels[0], &b = plan.panels[1];
            const int top = at.i * rows, left = at.j * Columns;

            /* Rows and columns beyond the matrix repeat its last. */
            int row[2], a_start[2], b_start[across];
#pragma unroll
            for (int r = 0; r < 2; r++) {
                row[r] = top + row_order.start(r) + a_place;
                a_start[r] = kept_whole(at.a + t * a.column + min(row[r], plan.m - 1) * a.row);
            }
#pragma unroll
            for (int s = 0; s < across; s++) {
                const int j = left + column_order.start(s) + b_place;
                b_start[s] = kept_whole(at.b + t * b.row + min(j, plan.n - 1) * b.column);
            }

            double sum[2][2 * across] = {};
            int a_offset = 0, b_offset = 0;
            const auto add_four_steps = [&](bool inside) {
                double a_entry[2];
#pragma unroll
                for (int r = 0; r < 2; r++)
                    a_entry[r] = inside ? shared_at<double>(a_start[r] + a_offset) : 0;
#pragma unroll
                for (int s = 0; s < across; s++)
                    add_block_product(sum[0] + 2 * s, sum[1] + 2 * s, a_entry,
                                      inside ? shared_at<double>(b_start[s] + b_offset) : 0);
                a_offset = kept_whole(a_offset + 4 * a.column);
                b_offset = kept_whole(b_offset + 4 * b.row);
            };
            const int whole = plan.k & ~3;
#pragma unroll 2
            for (int l = 0; l < whole; l += 4) add_four_steps(true);
            if (whole < plan.k) add_four_steps(whole + t < plan.k);

            int column[2 * across];
            double ordered[2][2 * across];
#pragma unroll
            for (int s = 0; s < 2 * across; s++) {
                column[s] = left + column_order.start(s / 2) + c_place[s % 2];
#pragma unroll
                for (int r = 0; r < 2; r++) ordered[r][s] = backwards ? sum[r][s ^ 1] : sum[r][s];
            }
            update_c<1>(plan, at, ordered, row, column);
        };
    }
};

} // namespace quern::gemm

#endif
