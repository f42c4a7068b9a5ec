/* The fused step of modified Gram-Schmidt. */
#include "warps.cuh"

namespace {

constexpr int block_warps = 4, block_threads = block_warps * warp_lanes;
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

} // namespace

qn_status qr_cuda_mgs_step(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials) {
    const decltype(&mgs_step<1>) kernels[QR_MGS_DELAY] = {mgs_step<1>, mgs_step<2>, mgs_step<3>,
                                                          mgs_step<4>};
    const int64_t warps = qn_ceil_div(qr->rows, warp_rows);
    QN_TRY(qr_reserve_partials(qr, step->a.extent[1] - step->pending, warps, partials));
    return qn_cuda_launch(qr->exec, "qr_mgs_step", kernels[step->pending - 1],
                          (unsigned)qn_ceil_div(warps, block_warps), block_threads, 0, *step,
                          *partials);
}
