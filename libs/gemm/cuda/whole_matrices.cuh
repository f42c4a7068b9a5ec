/* Small matrices that lie one after another. A block copies a group of them to shared memory, in
 * 16-byte chunks that ignore where rows and matrices end, multiplies there, and copies C back.
 * Many blocks share a multiprocessor, so some are always loading while others compute. */
#ifndef GEMM_CUDA_WHOLE_MATRICES_CUH
#define GEMM_CUDA_WHOLE_MATRICES_CUH

#include "common.cuh"

namespace quern::gemm {

constexpr int chunk_bytes = 16, most_group_threads = 256;

/* One operand of a group. A line is a row or a column, whichever is closer to contiguous. */
struct panel {
    void *data;
    qn_gemm_strides global; /* `row` steps from line to line */
    divisor lines, length;
    bool dense;              /* the group is one run of global memory */
    divisor chunks_per_skip; /* shared memory skips a chunk after so many, against bank conflicts */
    int start, matrix, line; /* in shared memory, in elements */
    int row, column;
};

struct group_plan {
    panel operand[3];
    int64_t batch;
    int matrices, m, n, k;
    divisor tile_rows, tile_columns;
    double alpha, beta;
    int threads, shared_bytes;
};

/* A dense run starts as far into a chunk in shared memory as it does in global memory. */
template <class T>
__device__ int shared_start(const panel &of, int64_t first) {
    const uintptr_t address = (uintptr_t)((T *)of.data + first * of.global.batch);
    return of.start + (of.dense ? (int)(address % chunk_bytes / sizeof(T)) : 0);
}

template <bool In, class Unit>
__device__ void move(Unit *shared, Unit *global) {
    if (In)
        __pipeline_memcpy_async(shared, global, sizeof(Unit));
    else
        *global = *shared;
}

template <bool In, class T>
__device__ void move_run(const panel &of, T *shared, T *global, int elements) {
    constexpr int chunk = chunk_bytes / sizeof(T);
    const int thread = threadIdx.x;
    const int head = min(elements, (int)(-(uintptr_t)global % chunk_bytes / sizeof(T)));
    const int chunks = (elements - head) / chunk, tail = head + chunks * chunk;
    int4 *shared_chunks = (int4 *)(shared + head), *global_chunks = (int4 *)(global + head);
#pragma unroll 2
    for (int i = thread; i < chunks; i += blockDim.x)
        move<In>(shared_chunks + i + of.chunks_per_skip.quotient(i), global_chunks + i);
    const int loose = thread < head ? thread : tail + thread - head;
    if (loose < elements) move<In>(shared + loose, global + loose);
}

template <bool In, class T>
__device__ void move_panel(const panel &of, int64_t first, int matrices) {
    T *shared = shared_memory<T>() + shared_start<T>(of, first);
    T *global = (T *)of.data + first * of.global.batch;
    const int elements = (of.matrix == 0 ? 1 : matrices) * of.lines.value * of.length.value;
    if (of.dense) return move_run<In>(of, shared, global, elements);
#pragma unroll 1
    for (int i = threadIdx.x; i < elements; i += blockDim.x) {
        const int lines = of.length.quotient(i), place = i - lines * of.length.value;
        const int matrix = of.lines.quotient(lines), line = lines - matrix * of.lines.value;
        move<In>(shared + lines * of.line + place, global + matrix * of.global.batch +
                                                       line * of.global.row +
                                                       place * of.global.column);
    }
}

/* A tile's rows, and its columns, are spread over the matrix, so that neighbouring threads use
 * neighbouring banks. Those beyond the matrix repeat the first, and are not stored. */
template <class T, int Size>
__device__ void multiply_group(const group_plan &plan, int64_t first, int matrices) {
    const panel &a = plan.operand[0], &b = plan.operand[1], &c = plan.operand[2];
    T *shared = shared_memory<T>();
    const int a_start = shared_start<T>(a, first), b_start = shared_start<T>(b, first);
    const int c_start = shared_start<T>(c, first);
    const int down = plan.tile_rows.value, across = plan.tile_columns.value;
#pragma unroll 1
    for (int item = threadIdx.x; item < matrices * down * across; item += blockDim.x) {
        const int strip = plan.tile_columns.quotient(item), j = item - strip * across;
        const int matrix = plan.tile_rows.quotient(strip), i = strip - matrix * down;
        const T *a_row[Size], *b_column[Size];
        int rows = 0, columns = 0;
#pragma unroll
        for (int t = 0; t < Size; t++) {
            const bool has_row = t == 0 || i + t * down < plan.m;
            const bool has_column = t == 0 || j + t * across < plan.n;
            a_row[t] = shared + a_start + matrix * a.matrix + (has_row ? i + t * down : i) * a.row;
            b_column[t] =
                shared + b_start + matrix * b.matrix + (has_column ? j + t * across : j) * b.column;
            rows += has_row;
            columns += has_column;
        }
        tile<T, Size, Size> product;
#pragma unroll 4
        for (int l = 0; l < plan.k; l++) {
            T a_entry[Size], b_entry[Size];
#pragma unroll
            for (int t = 0; t < Size; t++) {
                a_entry[t] = a_row[t][l * a.column];
                b_entry[t] = b_column[t][l * b.row];
            }
            product.add_outer_product(a_entry, b_entry);
        }
        product.update(shared + c_start + matrix * c.matrix + i * c.row + j, down * c.row, across,
                       rows, columns, (T)plan.alpha, (T)plan.beta);
    }
}

template <class T, int Size>
__global__ void __launch_bounds__(most_group_threads)
    multiply_whole_matrices(const __grid_constant__ group_plan plan) {
    const int64_t first = (int64_t)blockIdx.x * plan.matrices;
    const int matrices = (int)min((int64_t)plan.matrices, plan.batch - first);
#pragma unroll 1
    for (int i = 0; i < (plan.beta == 0 ? 2 : 3); i++)
        move_panel<true, T>(plan.operand[i], first, matrices);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    multiply_group<T, Size>(plan, first, matrices);
    __syncthreads();
    move_panel<false, T>(plan.operand[2], first, matrices);
}

/* Places an operand at *end in shared memory, and moves *end past it. */
template <class T>
panel plan_panel(const void *data, qn_gemm_strides strides, int64_t rows, int64_t columns,
                 bool by_columns, int matrices, int *end) {
    constexpr int chunk = chunk_bytes / sizeof(T);
    const int lines = (int)(by_columns ? columns : rows),
              length = (int)(by_columns ? rows : columns);
    const bool shared = strides.batch == 0;
    const bool skips = length % (2 * chunk) == 0 && length >= 4 * chunk;
    panel of = {};
    of.data = const_cast<void *>(data);
    of.global = by_columns ? qn_gemm_transposed(strides) : strides;
    of.lines = divisor(lines);
    of.length = divisor(length);
    of.dense = of.global.column == 1 && of.global.row == length &&
               (shared || strides.batch == lines * length) &&
               (!skips || (uintptr_t)data % chunk_bytes == 0);
    if (skips) of.chunks_per_skip = divisor(length / chunk);
    of.start = *end;
    of.line = length + (skips ? chunk : 0);
    of.matrix = shared ? 0 : lines * of.line;
    of.row = by_columns ? 1 : of.line;
    of.column = by_columns ? of.line : 1;
    *end += (int)qn_round_up((shared ? 1 : matrices) * lines * of.line, chunk) + chunk;
    return of;
}

inline bool lies_by_columns(qn_gemm_strides strides) {
    return strides.row < strides.column;
}

template <class T>
group_plan plan_groups(const qn_gemm &gemm, int tile_size, int matrices, int threads) {
    group_plan plan = {};
    int end = 0;
    plan.operand[0] = plan_panel<T>(gemm.a, gemm.a_strides, gemm.m, gemm.k,
                                    lies_by_columns(gemm.a_strides), matrices, &end);
    plan.operand[1] = plan_panel<T>(gemm.b, gemm.b_strides, gemm.k, gemm.n,
                                    lies_by_columns(gemm.b_strides), matrices, &end);
    plan.operand[2] = plan_panel<T>(gemm.c, gemm.c_strides, gemm.m, gemm.n, false, matrices, &end);
    plan.batch = gemm.batch;
    plan.matrices = matrices;
    plan.m = (int)gemm.m;
    plan.n = (int)gemm.n;
    plan.k = (int)gemm.k;
    plan.tile_rows = divisor(qn_ceil_div(gemm.m, tile_size));
    plan.tile_columns = divisor(qn_ceil_div(gemm.n, tile_size));
    plan.alpha = gemm.alpha;
    plan.beta = gemm.beta;
    plan.threads = threads;
    plan.shared_bytes = end * (int)sizeof(T);
    return plan;
}

template <class T, int Size>
qn_status launch_whole_matrices(qn_exec *exec, const qn_gemm &gemm, int matrices, int threads) {
    const group_plan plan = plan_groups<T>(gemm, Size, matrices, threads);
    return qn_cuda_launch(exec, "gemm_whole_matrices", multiply_whole_matrices<T, Size>,
                          (unsigned)qn_ceil_div(gemm.batch, matrices), threads, plan.shared_bytes,
                          plan);
}

} // namespace quern::gemm

#endif
