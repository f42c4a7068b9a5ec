/* The projection of one or two columns on a basis whose rows fit a lane's registers. */
#include "warps.cuh"

namespace {

constexpr int narrow_basis = 32, narrow_x = 2;
constexpr int block_warps = 4, block_threads = block_warps * warp_lanes;

/* The rows of c for the basis, padded with zeros, and those for x. */
struct weights {
    double basis[narrow_basis][narrow_x], x[narrow_x][narrow_x];
};

/* A lane takes enough rows at once to keep about this many loads in flight. */
__host__ __device__ constexpr int lane_rows(int known) {
    return 32 / known;
}

/* The lanes' sums become the block's partial sums. */
template <int Known, int Width>
__device__ __forceinline__ void store_sums(const double (&sums)[Known + Width][Width], int known,
                                           qn_f64_2d partials) {
    __shared__ double shown[Known + Width][block_threads + depth];
#pragma unroll
    for (int j = 0; j < Width; j++) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < Known + Width; i++) shown[i][threadIdx.x] = sums[i][j];
        __syncthreads();
        for (int first = 0; first < known + Width; first += block_threads / depth) {
            const int entry = first + threadIdx.x / depth;
            const int i = min(entry < known ? entry : entry - known + Known, Known + Width - 1);
            double sum = 0;
#pragma unroll
            for (int t = 0; t < block_threads; t += depth) sum += shown[i][t + place_in_quad()];
            for (int bit = 1; bit < depth; bit *= 2) sum += __shfl_xor_sync(all_lanes, sum, bit);
            if (entry < known + Width && place_in_quad() == 0)
                qn_at(partials, entry * Width + j, blockIdx.x) = sum;
        }
    }
}

template <int Known, int Width>
__global__ void __launch_bounds__(block_threads)
    project(const qr_projection pass, const weights c, const qn_f64_2d partials) {
    constexpr int Rows = lane_rows(Known), tile_rows = Rows * block_threads;
    const int known = (int)pass.basis.extent[1];
    const int64_t rows = pass.x.extent[0];
    double sums[Known + Width][Width] = {};
    for (int64_t tile = blockIdx.x; tile * tile_rows < rows; tile += gridDim.x) {
        const int64_t first = tile * tile_rows + threadIdx.x;
        double v[Rows][Known + Width];
#pragma unroll
        for (int r = 0; r < Rows; r++) {
            const int64_t row = first + r * block_threads;
            const int cols = row < rows ? known : 0;
#pragma unroll
            for (int j = 0; j < Width; j++)
                v[r][Known + j] = row < rows ? pass.x.data[row + j * pass.x.stride[1]] : 0;
#pragma unroll
            for (int i = 0; i < Known; i++)
                v[r][i] = i < cols ? __ldg(pass.basis.data + row + i * pass.basis.stride[1]) : 0;
        }
#pragma unroll
        for (int r = 0; r < Rows; r++) {
            const int64_t row = first + r * block_threads;
            double *x = v[r] + Known;
#pragma unroll
            for (int j = 0; j < Width; j++) {
                if (pass.updates) {
#pragma unroll
                    for (int i = 0; i < Known + j; i++)
                        x[j] = fma(i < Known ? c.basis[i][j] : c.x[i - Known][j], v[r][i], x[j]);
                    x[j] *= c.x[j][j];
                    if (row < rows) pass.x.data[row + j * pass.x.stride[1]] = x[j];
                }
#pragma unroll
                for (int i = 0; i <= Known + j; i++) sums[i][j] = fma(v[r][i], x[j], sums[i][j]);
            }
        }
    }
    if (pass.sums) store_sums<Known, Width>(sums, known, partials);
}

template <int Known>
qn_status launch(qn_qr *qr, const qr_projection *pass) {
    const int64_t known = pass->basis.extent[1], width = pass->x.extent[1];
    const auto kernel = width == 1 ? project<Known, 1> : project<Known, 2>;
    weights c = {};
    for (int64_t i = 0; i < known + width && pass->updates; i++)
        memcpy(i < known ? c.basis[i] : c.x[i - known], qr->staged + i * width,
               width * sizeof(double));
    int resident;
    qn_f64_2d partials;
    QN_TRY(count_resident(kernel, block_threads, 0, &resident));
    const unsigned grid =
        grid_for(qr, resident, block_warps, qr->rows, lane_rows(Known) * warp_lanes);
    QN_TRY(qr_reserve_partials(qr, pass->sums ? (known + width) * width : 0, grid, &partials));
    QN_TRY(qn_cuda_launch(qr->exec, "qr_project_rows", kernel, grid, block_threads, 0, *pass, c,
                          partials));
    return pass->sums ? qr_add_up(qr, partials, 0, 0) : QN_OK;
}

} // namespace

qn_status qr_cuda_project(qn_qr *qr, const qr_projection *pass) {
    const int64_t known = pass->basis.extent[1];
    const auto run = known > narrow_basis || pass->x.extent[1] > narrow_x ? qr_cuda_project_tiles
                     : known <= 4                                         ? launch<4>
                     : known <= 8                                         ? launch<8>
                     : known <= 16                                        ? launch<16>
                     : known <= 24                                        ? launch<24>
                                                                          : launch<narrow_basis>;
    QN_TRY(run(qr, pass));
    return pass->sums ? qn_fence(qr->exec) : QN_OK;
}
