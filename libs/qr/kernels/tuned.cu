/* The tuned GPU kernels. A thread owns whole rows, so substitution needs no communication, and
 * Gram matrices go through the tensor cores. Warps work alone, so that one's loads overlap
 * another's arithmetic. */
#include <quern/native.h>

#include "variants.h"

namespace {

constexpr int warp_lanes = 32, block_warps = 4, block_threads = block_warps * warp_lanes;
constexpr unsigned all_lanes = 0xFFFFFFFF;
constexpr int panel = QR_PANEL, side = 8, sides = panel / side;

__device__ __forceinline__ int this_lane() {
    return threadIdx.x % warp_lanes;
}
__device__ __forceinline__ int64_t this_warp() {
    return (int64_t)blockIdx.x * block_warps + threadIdx.x / warp_lanes;
}

/* ---- Modified Gram-Schmidt ---- */

constexpr int lane_rows = 8, warp_rows = lane_rows * warp_lanes;

/* A lane's part of a column: rows a warp apart, of which those from `left` on are outside. */
struct column_part {
    double x[lane_rows];

    __device__ __forceinline__ void load(const double *column, int left) {
#pragma unroll
        for (int r = 0; r < lane_rows; r++)
            x[r] = r * warp_lanes < left ? column[r * warp_lanes] : 0;
    }

    __device__ __forceinline__ void store(double *column, int left) const {
#pragma unroll
        for (int r = 0; r < lane_rows; r++)
            if (r * warp_lanes < left) column[r * warp_lanes] = x[r];
    }

    __device__ __forceinline__ void scale(double weight) {
#pragma unroll
        for (int r = 0; r < lane_rows; r++) x[r] *= weight;
    }

    __device__ __forceinline__ void add(double weight, const column_part &other) {
#pragma unroll
        for (int r = 0; r < lane_rows; r++) x[r] = fma(weight, other.x[r], x[r]);
    }

    /* Over the whole warp. */
    __device__ __forceinline__ double dot(const column_part &other) const {
        double sum = 0;
#pragma unroll
        for (int r = 0; r < lane_rows; r++) sum = fma(x[r], other.x[r], sum);
        for (int bit = warp_lanes / 2; bit > 0; bit /= 2)
            sum += __shfl_xor_sync(all_lanes, sum, bit);
        return sum;
    }
};

template <int Pending>
__global__ void __launch_bounds__(block_threads) mgs_step(qr_mgs_step step, qn_f64_2d partials) {
    if (this_warp() >= partials.extent[1]) return;
    const int64_t first = this_warp() * warp_rows + this_lane(), stride = step.a.stride[1];
    const int left = (int)QN_MIN(step.a.extent[0] - first, (int64_t)warp_rows);
    const int cols = (int)step.a.extent[1];
    double *a = step.a.data + first;
    column_part q[Pending], arriving, next = {};
#pragma unroll
    for (int p = 0; p < Pending; p++) q[p].load(a + p * stride, left);
    arriving.load(a + Pending * stride, left);
    q[Pending - 1].scale(step.c[(Pending - 1) * (cols + 1)]);
    q[Pending - 1].store(a + (Pending - 1) * stride, left);
#pragma unroll 1
    for (int k = Pending; k < cols; k++) {
        column_part y = arriving;
        if (k + 1 < cols) arriving.load(a + (k + 1) * stride, left);
#pragma unroll
        for (int p = 0; p < Pending; p++) y.add(__ldg(step.c + p * cols + k), q[p]);
        if (k == Pending) next = y;
        if (k == Pending || step.stores_all) y.store(a + k * stride, left);
        const double sum = y.dot(next);
        if (this_lane() == 0) qn_at(partials, k - Pending, this_warp()) = sum;
    }
}

/* ---- A panel of 32 columns in registers: a lane has one row ---- */

struct panel_row {
    double x[panel];

    /* `left` counts the matrix's rows from this lane's. What lies outside is zero. */
    __device__ __forceinline__ void load(const double *a, int64_t stride, int64_t left, int cols) {
#pragma unroll
        for (int j = 0; j < panel; j++, a += stride) x[j] = j < cols && left > 0 ? *a : 0;
    }

    __device__ __forceinline__ void store(double *a, int64_t stride, int64_t left, int cols) const {
#pragma unroll
        for (int j = 0; j < panel; j++, a += stride)
            if (j < cols && left > 0) *a = x[j];
    }

    /* The packed triangle is read in pairs: shared memory limits this sooner than arithmetic. */
    __device__ __forceinline__ void solve(const double2 *triangle, int cols) {
#pragma unroll
        for (int first = 0; first < panel; first += side) {
            if (first >= cols) break;
#pragma unroll
            for (int k = 0; k < first + side; k++)
#pragma unroll
                for (int j = first; j < first + side; j += 2) {
                    if (j + 1 < k) continue;
                    const double2 pair = triangle[(k * panel + j) / 2];
                    substitute(k, j, pair.x);
                    substitute(k, j + 1, pair.y);
                }
        }
    }

    __device__ __forceinline__ void substitute(int k, int j, double entry) {
        if (j == k) x[j] = __dmul_rn(x[j], entry);
        if (j > k) x[j] = fma(entry, x[k], x[j]);
    }
};

/* ---- The product of two panels, as 8 x 8 blocks on the tensor cores ---- */

/* A lane gives row lane % 4 and column lane / 4 of two 4 x 8 matrices, and holds entries
 * (lane / 4, 2 (lane % 4)) and the next of the first's transpose times the second. */
__device__ __forceinline__ void add_product(double2 &sum, double left, double right) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum.x), "+d"(sum.y)
                 : "d"(left), "d"(right));
#else
    for (int k = 0; k < 4; k++) {
        const double factor = __shfl_sync(all_lanes, left, k, 4);
        sum.x = fma(factor, __shfl_sync(all_lanes, right, this_lane() % 4 * 8 + k), sum.x);
        sum.y = fma(factor, __shfl_sync(all_lanes, right, this_lane() % 4 * 8 + 4 + k), sum.y);
    }
#endif
}

struct panel_product {
    double2 sum[sides][sides] = {};

    /* Visits the blocks, or only those that reach the upper triangle. */
    template <class Visit>
    static __device__ __forceinline__ void each_block(bool upper, Visit visit) {
#pragma unroll
        for (int i = 0; i < sides; i++)
#pragma unroll
            for (int j = 0; j < sides; j++)
                if (!upper || i <= j) visit(i, j);
    }

    template <class Take>
    __device__ __forceinline__ void each_entry(bool upper, Take take) const {
        each_block(upper, [&](int i, int j) {
            const int row = i * side + this_lane() / 4, col = j * side + this_lane() % 4 * 2;
            take(row, col, sum[i][j].x);
            take(row, col + 1, sum[i][j].y);
        });
    }
};

/* ---- The fused sweep, for one panel ---- */

/* With this stride, the lanes that fetch a 4 x 8 matrix hit different banks. */
constexpr int tile_stride = warp_lanes + 4, triangle_pairs = panel * panel / 2;

__device__ __forceinline__ void share_triangles(const qr_sweep &sweep, double2 *triangles) {
    const double2 *from = reinterpret_cast<const double2 *>(sweep.triangles.data);
    for (int i = threadIdx.x; i < sweep.solves * triangle_pairs; i += block_threads)
        triangles[i] = from[i];
    __syncthreads();
}

/* The blocks that share a multiprocessor. */
constexpr int store_blocks = 4, gram_blocks = 3;

__global__ void __launch_bounds__(block_threads, store_blocks) store_sweep(qr_sweep sweep) {
    __shared__ double2 triangles[2 * triangle_pairs];
    const qn_f64_2d a = sweep.a;
    const int cols = (int)a.extent[1];
    const int64_t first = this_warp() * warp_lanes + this_lane();
    panel_row rows;
    rows.load(a.data + first, a.stride[1], a.extent[0] - first, cols);
    share_triangles(sweep, triangles);
#pragma unroll 1
    for (int which = 0; which < sweep.solves; which++)
        rows.solve(triangles + which * triangle_pairs, cols);
    rows.store(a.data + first, a.stride[1], a.extent[0] - first, cols);
}

__global__ void __launch_bounds__(block_threads, gram_blocks)
    gram_sweep(qr_sweep sweep, qn_f64_2d partials) {
    __shared__ double2 triangle[triangle_pairs];
    __shared__ double tiles[block_warps][panel][tile_stride];
    double(*tile)[tile_stride] = tiles[threadIdx.x / warp_lanes];
    const qn_f64_2d a = sweep.a;
    const int cols = (int)a.extent[1], lane = this_lane();
    const int64_t step = (int64_t)gridDim.x * block_threads;
    share_triangles(sweep, triangle);

    panel_product gram;
    panel_row rows;
    int64_t first = this_warp() * warp_lanes + lane;
    rows.load(a.data + first, a.stride[1], a.extent[0] - first, cols);
    while (first - lane < a.extent[0]) {
        if (sweep.solves > 0) rows.solve(triangle, cols);
        if (sweep.store) rows.store(a.data + first, a.stride[1], a.extent[0] - first, cols);
        first += step;
#pragma unroll
        for (int j = 0; j < panel; j++) tile[j][lane] = rows.x[j];
        __syncwarp();
        /* The registers are free, so the next rows can arrive during the products. */
        rows.load(a.data + first, a.stride[1], a.extent[0] - first, cols);
#pragma unroll 2
        for (int row = 0; row < warp_lanes; row += 4) {
            double part[sides];
#pragma unroll
            for (int i = 0; i < sides; i++) part[i] = tile[i * side + lane / 4][row + lane % 4];
            gram.each_block(true, [&](int i, int j) {
                if (j * side < cols) add_product(gram.sum[i][j], part[i], part[j]);
            });
        }
        __syncwarp();
    }

    gram.each_entry(true, [&](int i, int j, double value) { tile[i][j] = value; });
    __syncthreads();
    for (int i = threadIdx.x / warp_lanes; i <= lane && lane < cols; i += block_warps) {
        double sum = 0;
        for (int warp = 0; warp < block_warps; warp++) sum += tiles[warp][i][lane];
        qn_at(partials, i * cols + lane, blockIdx.x) = sum;
    }
}

/* ---- Wider matrices, a panel at a time ---- */

__global__ void __launch_bounds__(block_threads, 4)
    solve_panels(qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle) {
    __shared__ double2 block[triangle_pairs];
    const int64_t row = (int64_t)blockIdx.x * block_threads + threadIdx.x,
                  left = to.extent[0] - row;
    panel_row rows;
    for (int first = 0; first < to.extent[1]; first += panel) {
        const int cols = (int)to.extent[1] - first;
        rows.load(from.data + row + first * from.stride[1], from.stride[1], left, cols);
        for (int known = 0; known <= first; known += panel) {
            __syncthreads();
            for (int i = threadIdx.x; i < triangle_pairs; i += block_threads)
                block[i] = reinterpret_cast<const double2 *>(
                    &qn_at(triangle, known + i / (panel / 2), first))[i % (panel / 2)];
            __syncthreads();
            if (known == first) break;
#pragma unroll 8
            for (int k = 0; k < panel; k++) {
                const double solved = left > 0 ? to.data[row + (known + k) * to.stride[1]] : 0;
#pragma unroll
                for (int j = 0; j < panel; j += 2) {
                    const double2 pair = block[(k * panel + j) / 2];
                    rows.x[j] = fma(pair.x, solved, rows.x[j]);
                    rows.x[j + 1] = fma(pair.y, solved, rows.x[j + 1]);
                }
            }
        }
        rows.solve(block, cols);
        rows.store(to.data + row + first * to.stride[1], to.stride[1], left, cols);
    }
}

/* A warp takes one pair of panels over one chunk of rows. */
__global__ void __launch_bounds__(block_threads)
    gram_panels(qn_const_f64_2d a, int64_t chunk_rows, int pairs, qn_f64_2d partials) {
    const int64_t chunk = this_warp() / pairs, cols = a.extent[1];
    if (chunk >= partials.extent[1]) return;
    int left = (int)(this_warp() % pairs), right = 0;
    while (left > right) left -= ++right;
    const int64_t end = QN_MIN(a.extent[0], (chunk + 1) * chunk_rows);
    const auto fetch = [&](int64_t row, int which, int i) {
        const int col = which * panel + i * side + this_lane() / 4;
        return row < end && col < cols ? __ldg(a.data + row + col * a.stride[1]) : 0;
    };

    constexpr int depth = 4; /* products whose loads are in flight together */
    panel_product product;
    for (int64_t first = chunk * chunk_rows; first < end; first += 4 * depth) {
        double x[depth][sides], y[depth][sides];
#pragma unroll
        for (int i = 0; i < sides; i++)
#pragma unroll
            for (int d = 0; d < depth; d++) {
                x[d][i] = fetch(first + 4 * d + this_lane() % 4, left, i);
                y[d][i] = fetch(first + 4 * d + this_lane() % 4, right, i);
            }
#pragma unroll
        for (int d = 0; d < depth; d++)
            product.each_block(
                false, [&](int i, int j) { add_product(product.sum[i][j], x[d][i], y[d][j]); });
    }
    product.each_entry(false, [&](int i, int j, double value) {
        const int64_t row = left * panel + i, col = right * panel + j;
        if (row <= col && col < cols) qn_at(partials, row * cols + col, chunk) = value;
    });
}

unsigned blocks_for(int64_t warps) {
    return (unsigned)qn_ceil_div(warps, block_warps);
}

qn_status launch_store(qn_qr *qr, const qr_sweep *sweep) {
    return qn_cuda_launch(qr->exec, "qr_store_sweep", store_sweep,
                          blocks_for(qn_ceil_div(sweep->a.extent[0], warp_lanes)), block_threads, 0,
                          *sweep);
}

/* Whole waves of blocks, and enough of them to keep each warp's chain of additions short. */
qn_status launch_gram(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    constexpr int most_warp_rows = 4096;
    const int64_t rows = sweep->a.extent[0], wave = gram_blocks * qn_cuda_multiprocessors(qr->exec);
    const int64_t waves = qn_round_up(blocks_for(qn_ceil_div(rows, most_warp_rows)), wave);
    const int64_t blocks = QN_MIN(waves, qn_ceil_div(rows, block_threads));
    QN_TRY(qr_reserve_partials(qr, qr->cols * qr->cols, blocks, partials));
    return qn_cuda_launch(qr->exec, "qr_gram_sweep", gram_sweep, (unsigned)blocks, block_threads, 0,
                          *sweep, *partials);
}

} // namespace

qn_status qr_cuda_mgs_step(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials) {
    const decltype(&mgs_step<1>) kernels[QR_MGS_DELAY] = {mgs_step<1>, mgs_step<2>, mgs_step<3>,
                                                          mgs_step<4>};
    const int64_t warps = qn_ceil_div(qr->rows, warp_rows);
    QN_TRY(qr_reserve_partials(qr, step->a.extent[1] - step->pending, warps, partials));
    return qn_cuda_launch(qr->exec, "qr_mgs_step", kernels[step->pending - 1], blocks_for(warps),
                          block_threads, 0, *step, *partials);
}

qn_status qr_cuda_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    return sweep->gram ? launch_gram(qr, sweep, partials) : launch_store(qr, sweep);
}

qn_status qr_cuda_solve(qn_qr *qr, qn_f64_2d to, qn_const_f64_2d from, qn_const_f64_2d triangle) {
    return qn_cuda_launch(qr->exec, "qr_solve_panels", solve_panels,
                          (unsigned)qn_ceil_div(to.extent[0], block_threads), block_threads, 0, to,
                          from, triangle);
}

qn_status qr_cuda_gram(qn_qr *qr, qn_const_f64_2d a, qn_f64_2d *partials) {
    const int panels = (int)qn_ceil_div(qr->cols, panel), pairs = panels * (panels + 1) / 2;
    /* A slab is short, and is cut finer to fill the GPU. */
    const int64_t chunk_rows =
        qr_chunk_rows(qr->cols) / (a.extent[0] * (QR_SPARE_SHARE / 2) < qr->rows ? 8 : 1);
    const int64_t chunks = qn_ceil_div(a.extent[0], chunk_rows);
    QN_TRY(qr_reserve_partials(qr, qr->cols * qr->cols, chunks, partials));
    return qn_cuda_launch(qr->exec, "qr_gram_panels", gram_panels, blocks_for(chunks * pairs),
                          block_threads, 0, a, chunk_rows, pairs, *partials);
}
