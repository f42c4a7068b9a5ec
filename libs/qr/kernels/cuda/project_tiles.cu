/* The projection of a block of columns, or on a wide basis. A warp copies a tile of rows to shared
 * memory, and takes it through the update and the sums, so that both together read the basis once.
 * The tensor cores do either for eight columns in less time than the copy takes. */
#include "copies.cuh"

namespace {

constexpr int block_warps = 2, block_threads = block_warps * warp_lanes;
constexpr int row_blocks = warp_lanes / side;
static_assert(QR_BLOCK_COLS <= side, "x must fit one block of sums");

/* A tile's columns must leave room for several warps on a multiprocessor, and their weights must
 * fit a kernel's parameters. A wider basis goes in slices. */
constexpr int most_columns = 96, most_weights = 448;

struct slice {
    qr_projection pass;
    int tile_rows;
    qn_f64_2d partials;
    double c[most_weights];
};

/* The columns of the basis and then those of x, in shared memory. */
struct tile {
    double *data;
    int stride, known, width;

    __device__ __forceinline__ double &at(int row, int col) const {
        return data[col * stride + row];
    }

    /* x gains the basis times c, in 32 rows. */
    __device__ __forceinline__ void add_basis(int first, const double *c) const {
        const int row = first + this_quad(), place = place_in_quad();
        double2 sum[row_blocks] = {};
#pragma unroll 2
        for (int l = place; l - place < known; l += depth) {
            const double weight =
                l < known && dealt_column() < width ? c[l * width + dealt_column()] : 0;
            double part[row_blocks];
#pragma unroll
            for (int r = 0; r < row_blocks; r++) part[r] = l < known ? at(row + r * side, l) : 0;
#pragma unroll
            for (int r = 0; r < row_blocks; r += 2)
                add_products(sum[r], sum[r + 1], part[r], part[r + 1], weight);
        }
#pragma unroll
        for (int r = 0; r < row_blocks; r++) {
            if (place < width) at(row + r * side, known + place) += sum[r].x;
            if (place + depth < width) at(row + r * side, known + place + depth) += sum[r].y;
        }
    }

    /* Substitution among the columns of x, in one row, which is also stored unless `to` is NULL. */
    __device__ __forceinline__ void substitute(int row, const double *c, double *to,
                                               int64_t to_stride) const {
        double x[side];
#pragma unroll
        for (int j = 0; j < side; j++) {
            if (j >= width) return;
            x[j] = at(row, known + j);
#pragma unroll
            for (int i = 0; i < j; i++) x[j] = fma(c[i * width + j], x[i], x[j]);
            at(row, known + j) = x[j] *= c[j * width + j];
            if (to) to[j * to_stride] = x[j];
        }
    }

    /* Adds [basis x]'x over 32 rows. A block that overhangs the tile repeats its last column. */
    template <int Blocks>
    __device__ __forceinline__ void add_sums(int first, double2 (&sum)[Blocks]) const {
        constexpr int steps = warp_lanes / depth;
        const int row = first + place_in_quad(), last = known + width - 1;
        double x[steps];
#pragma unroll
        for (int s = 0; s < steps; s++) x[s] = at(row + s * depth, min(known + this_quad(), last));
#pragma unroll
        for (int b = 0; b < Blocks; b += 2) {
            const double *left = &at(row, min(b * side + this_quad(), last));
            const double *next = &at(row, min((b + 1) * side + this_quad(), last));
            if ((b + 1) * side <= last) {
#pragma unroll
                for (int s = 0; s < steps; s++)
                    add_products(sum[b], sum[b + 1], left[s * depth], next[s * depth], x[s]);
            } else if (b * side <= last) {
#pragma unroll
                for (int s = 0; s < steps; s++) add_product(sum[b], left[s * depth], x[s]);
            }
        }
    }
};

__host__ __device__ int tile_numbers(const slice &work) {
    return (int)(work.pass.basis.extent[1] + work.pass.x.extent[1]) *
           (work.tile_rows + column_padding);
}

__global__ void __launch_bounds__(block_threads, 6) project(const __grid_constant__ slice work) {
    extern __shared__ __align__(16) double shared[];
    const qr_projection &pass = work.pass;
    const int known = (int)pass.basis.extent[1], width = (int)pass.x.extent[1];
    const int entries = (known + width) * width, numbers = tile_numbers(work);
    const tile mine = {shared + warp_in_block() * numbers, work.tile_rows + column_padding, known,
                       width};
    double *c = shared + block_warps * numbers;
    for (int e = threadIdx.x; e < entries && pass.updates; e += block_threads) c[e] = work.c[e];
    __syncthreads();

    double2 sum[most_columns / side] = {};
    const int64_t rows = pass.x.extent[0], step = grid_warps() * work.tile_rows;
    for (int64_t first = this_warp() * work.tile_rows; first < rows; first += step) {
        request_rows(mine.data, mine.stride, pass.basis, first, work.tile_rows, 0, known);
        request_rows(&mine.at(0, known), mine.stride, pass.x.ro, first, work.tile_rows, 0, width);
        await_rows();
        for (int row = 0; row < work.tile_rows; row += warp_lanes) {
            if (pass.updates) {
                const int64_t own = first + row + this_lane();
                mine.add_basis(row, c);
                __syncwarp();
                mine.substitute(row + this_lane(), c + known * width,
                                own < rows ? pass.x.data + own : nullptr, pass.x.stride[1]);
                __syncwarp();
            }
            if (pass.sums) mine.add_sums(row, sum);
        }
        __syncwarp();
    }
    if (!pass.sums) return;

#pragma unroll
    for (int b = 0; b < most_columns / side; b++) {
        const int i = b * side + this_quad(), j = 2 * place_in_quad();
        if (i < known + width && j < width) mine.data[i * width + j] = sum[b].x;
        if (i < known + width && j + 1 < width) mine.data[i * width + j + 1] = sum[b].y;
    }
    __syncthreads();
    for (int e = threadIdx.x; e < work.partials.extent[0]; e += block_threads) {
        double total = 0;
        for (int warp = 0; warp < block_warps; warp++) total += shared[warp * numbers + e];
        qn_at(work.partials, e, blockIdx.x) = total;
    }
}

/* Runs the basis's columns in `span`. Only the last slice mixes the columns of x, and sums x'x. */
qn_status run_slice(qn_qr *qr, const qr_projection *pass, qn_span span, bool updates, bool sums) {
    constexpr int tile_columns = 40; /* of 32 rows: fewer get more rows */
    const int64_t known = span.end - span.begin, width = pass->x.extent[1];
    const bool last = span.end == pass->basis.extent[1];
    slice work = {*pass, warp_lanes * (int)QN_MAX(tile_columns / (known + width), 1)};
    work.pass.basis.data += span.begin * pass->basis.stride[1];
    work.pass.basis.extent[1] = known;
    work.pass.updates = updates;
    work.pass.sums = sums;
    if (updates) {
        memcpy(work.c, qr->staged + span.begin * width,
               (size_t)((last ? known + width : known) * width) * sizeof(double));
        for (int64_t j = 0; j < width && !last; j++) work.c[(known + j) * width + j] = 1;
    }

    const int64_t bytes =
        (block_warps * tile_numbers(work) + (known + width) * width) * sizeof(double);
    int resident;
    QN_TRY(count_resident(project, block_threads, bytes, &resident));
    const unsigned grid = grid_for(qr, resident, block_warps, qr->rows, work.tile_rows);
    if (sums)
        QN_TRY(
            qr_reserve_partials(qr, (last ? known + width : known) * width, grid, &work.partials));
    QN_TRY(qn_cuda_launch(qr->exec, "qr_project_tiles", project, grid, block_threads, bytes, work));
    return sums ? qr_add_up(qr, work.partials, 0, span.begin * width) : QN_OK;
}

} // namespace

qn_status qr_cuda_project_tiles(qn_qr *qr, const qr_projection *pass) {
    const int64_t known = pass->basis.extent[1], width = pass->x.extent[1];
    const int64_t most = QN_MIN(most_columns, most_weights / width) - width;
    const int64_t slices = QN_MAX(qn_ceil_div(known, most), 1);
    for (int64_t s = 0; s + 1 < slices && pass->updates; s++)
        QN_TRY(run_slice(qr, pass, qn_even_share(known, s, slices), true, false));
    QN_TRY(
        run_slice(qr, pass, qn_even_share(known, slices - 1, slices), pass->updates, pass->sums));
    for (int64_t s = 0; s + 1 < slices && pass->sums; s++)
        QN_TRY(run_slice(qr, pass, qn_even_share(known, s, slices), false, true));
    return QN_OK;
}
