/* The native variant on a GPU: the kernels that one would write without Quern. */
#include <quern/native.h>

#include "bench/measurements/streams.h"

namespace {

constexpr int threads = 256, warp_threads = 32, dot_blocks_per_multiprocessor = 8;

__device__ int64_t my_index() {
    return (int64_t)blockIdx.x * threads + threadIdx.x;
}

__global__ void copy_kernel(double *__restrict__ a, const double *__restrict__ b, int64_t n) {
    const int64_t i = my_index();
    if (i < n) a[i] = b[i];
}

__global__ void triad_kernel(double *__restrict__ a, const double *__restrict__ b,
                             const double *__restrict__ c, int64_t n) {
    const int64_t i = my_index();
    if (i < n) a[i] = b[i] + STREAM_SCALE * c[i];
}

__global__ void axpy_kernel(double *__restrict__ a, const double *__restrict__ b, int64_t n) {
    const int64_t i = my_index();
    if (i < n) a[i] += STREAM_SCALE * b[i];
}

__global__ void dot_kernel(double *block_sums, const double *__restrict__ b,
                           const double *__restrict__ c, int64_t n) {
    __shared__ double warp_sums[threads / warp_threads];
    double sum = 0;
#pragma unroll 4
    for (int64_t i = my_index(); i < n; i += (int64_t)gridDim.x * threads) sum += b[i] * c[i];
    for (int half = warp_threads / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
    if (threadIdx.x % warp_threads == 0) warp_sums[threadIdx.x / warp_threads] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < threads / warp_threads; warp++) sum += warp_sums[warp];
    block_sums[blockIdx.x] = sum;
}

__global__ void empty_kernel() {}

__global__ void gather_kernel(double *__restrict__ dest, const double *__restrict__ source,
                              const int32_t *__restrict__ index, int64_t rows, int64_t columns) {
    const int64_t i = my_index();
    if (i >= rows) return;
    const double weight = 0.5 * (double)(rows - columns);
    double sum = 0;
    for (int64_t j = 0; j < columns; j++) {
        const double v = source[index[j * rows + i]];
        sum += v * v + weight * v;
    }
    dest[i] += sum;
}

__global__ void row_gather_kernel(double *__restrict__ out, const double *__restrict__ table,
                                  const int32_t *__restrict__ ids, int64_t n, unsigned columns) {
    const int64_t at = my_index();
    if (at < n)
        out[at] = table[(int64_t)ids[(unsigned)at / columns] * columns + (unsigned)at % columns];
}

template <class... Parameters, class... Arguments>
qn_status launch(trial *t, void (*kernel)(Parameters...), int64_t items, Arguments... arguments) {
    if (items == 0) return QN_OK;
    kernel<<<qn_ceil_div(items, threads), threads, 0, qn_cuda_stream(t->exec)>>>(arguments...);
    return qn_cuda_status(cudaGetLastError(), "a native kernel");
}

qn_status copy(trial *t) {
    return launch(t, copy_kernel, t->n, t->a.data, t->b.data, t->n);
}

qn_status triad(trial *t) {
    return launch(t, triad_kernel, t->n, t->a.data, t->b.data, t->c.data, t->n);
}

qn_status axpy(trial *t) {
    return launch(t, axpy_kernel, t->n, t->a.data, t->b.data, t->n);
}

/* The host adds up the blocks' sums, in order. */
qn_status dot(trial *t) {
    const int64_t n = t->b.extent[0];
    const int64_t most = (int64_t)dot_blocks_per_multiprocessor * qn_cuda_multiprocessors(t->exec);
    const int64_t blocks = QN_MIN(qn_ceil_div(n, threads), most);
    if (!t->block_sums.data)
        QN_TRY(qn_view_create(t->exec, &t->block_sums, "sums", QN_PINNED, most));
    QN_TRY(launch(t, dot_kernel, blocks * threads, t->block_sums.data, t->b.data, t->c.data, n));
    QN_TRY(qn_cuda_status(cudaStreamSynchronize(qn_cuda_stream(t->exec)), "a native kernel"));
    double sum = 0;
    for (int64_t block = 0; block < blocks; block++) sum += t->block_sums.data[block];
    t->sum = sum;
    return QN_OK;
}

qn_status empty(trial *t) {
    return launch(t, empty_kernel, t->a.extent[0]);
}

qn_status gather(trial *t) {
    const gather_problem &p = t->gather;
    return launch(t, gather_kernel, p.index.extent[0], p.dest.data, p.source.data, p.index.data,
                  p.index.extent[0], p.index.extent[1]);
}

qn_status row_gather(trial *t) {
    const row_gather_problem &p = t->row_gather;
    return launch(t, row_gather_kernel, qn_view_size(p.out), p.out.data, p.table.data, p.ids.data,
                  qn_view_size(p.out), (unsigned)p.out.extent[1]);
}

} // namespace

const form cuda_forms[] = {{"copy", copy},
                           {"triad", triad},
                           {"axpy", axpy},
                           {"dot", dot},
                           {"launch", empty},
                           {"reduce_latency", dot},
                           {"gather", gather},
                           {"gather_read_only", gather},
                           {"row_gather", row_gather},
                           {}};
