/* One operand of a group of matrices: where it lies in shared memory, and how it gets there. */
#ifndef GEMM_CUDA_PANEL_CUH
#define GEMM_CUDA_PANEL_CUH

#include "bulk_copy.cuh"
#include "operand.cuh"

namespace quern::gemm {

enum class copied_as { one_run, chunks, elements };

/* A line's pieces are its chunks or its elements. All distances are in bytes. */
struct panel {
    char *data;
    copied_as load, store;
    divisor lines, pieces;
    struct {
        int64_t group, line, piece;
        int64_t gap; /* what the step between a group's matrices has beyond their lines */
    } global;
    int start, matrix, line, gap, row, column; /* in shared memory */
    int span;                                  /* of one matrix there */

    __device__ char *global_start() const { return data + blockIdx.x * global.group; }

    /* A run starts as far into a cache line in shared memory as it does in global memory. */
    __device__ int shared_start() const {
        const unsigned phase = (unsigned)(uintptr_t)data + blockIdx.x * (unsigned)global.group;
        return shared_base() + start + (load == copied_as::one_run ? phase % cache_line_bytes : 0);
    }
};

template <bool In, class Piece>
__device__ void move(int shared, char *global) {
    if (In)
        __pipeline_memcpy_async(&shared_at<Piece>(shared), global, sizeof(Piece));
    else
        *(Piece *)global = shared_at<Piece>(shared);
}

/* Whole chunks, which ignore where lines and matrices end, and the loose elements around them. */
template <bool In, class T>
__device__ void move_run(const panel &of, int matrices) {
    const int thread = threadIdx.x;
    if (bulk::available && thread >= warp_lanes) return;
    const int shared = of.shared_start(), bytes = (matrices - 1) * of.matrix + of.span;
    char *global = of.global_start();
    const int head = min(bytes, -shared & (chunk_bytes - 1)), body = (bytes - head) & -chunk_bytes;
    const int place = thread * sizeof(T), loose = place < head ? place : place + body;
    if (loose < bytes) move<In, T>(shared + loose, global + loose);
    if (!bulk::available) {
#pragma unroll 2
        for (int i = thread * chunk_bytes; i < body; i += blockDim.x * chunk_bytes)
            move<In, int4>(shared + head + i, global + head + i);
    } else if (thread == 0 && body > 0) {
        if (In)
            bulk::load(shared + head, global + head, body);
        else
            bulk::store(shared + head, global + head, body);
    }
}

/* A thread keeps its place in the line, and goes down the lines. */
template <bool In, class Piece>
__device__ void move_lines(const panel &of, int matrices) {
    const int pieces = of.pieces.value, lines = (of.matrix == 0 ? 1 : matrices) * of.lines.value;
    const int first = of.pieces.quotient(threadIdx.x),
              step = max(of.pieces.quotient(blockDim.x), 1);
    if (first >= step) return;
    const int shared_step = step * of.line;
    const int64_t global_step = step * of.global.line, gap = of.global.gap;
#pragma unroll 1
    for (int piece = threadIdx.x - first * pieces; piece < pieces; piece += blockDim.x) {
        int shared = of.shared_start() + first * of.line + piece * sizeof(Piece), line = first;
        char *global = of.global_start() + first * of.global.line + piece * of.global.piece;
#pragma unroll 1
        for (; gap == 0 && line + 3 * step < lines; line += 4 * step)
#pragma unroll
            for (int i = 0; i < 4; i++, shared += shared_step, global += global_step)
                move<In, Piece>(shared, global);
#pragma unroll 1
        for (; line < lines; line += step, shared += shared_step, global += global_step) {
            const unsigned matrix = of.lines.quotient(line);
            move<In, Piece>(shared + matrix * of.gap, global + matrix * gap);
        }
    }
}

/* Loads or stores the first `count` panels. Runs go first, as they cost least to start. */
template <bool In, class T>
__device__ void move_panels(const panel *of, int count, int matrices) {
    const auto copy = [of](int i) { return In ? of[i].load : of[i].store; };
    bool all_runs = true;
#pragma unroll
    for (int i = 0; i < (In ? 3 : 1); i++) {
        if (i == count) break;
        if (copy(i) == copied_as::one_run)
            move_run<In, T>(of[i], matrices);
        else
            all_runs = false;
    }
    if (all_runs) return;
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        if (copy(i) == copied_as::chunks) move_lines<In, int4>(of[i], matrices);
        if (copy(i) == copied_as::elements) move_lines<In, T>(of[i], matrices);
    }
}

/* Places an operand at *end in shared memory, and moves *end past it. Lines of a multiple of eight
 * elements get `padding` bytes against bank conflicts. That forgoes the copy as one run, so a dense
 * operand gets them only if its conflicts are `severe`. */
inline panel plan_panel(const operand &from, int matrices, int padding, bool severe, int *end) {
    const int size = from.element_bytes;
    const qn_gemm_strides strides = from.strides;
    const bool shared = strides.batch == 0, in_chunks = from.is_in_chunks();
    const bool one_run = from.is_nearly_dense() && !severe;
    const copied_as by_lines = in_chunks ? copied_as::chunks : copied_as::elements;
    const int held = shared ? 1 : matrices;
    panel of = {};
    of.data = (char *)from.data;
    of.load = one_run ? copied_as::one_run : by_lines;
    of.store = from.is_dense() ? of.load : by_lines;
    of.lines = divisor(from.lines);
    of.pieces = divisor(in_chunks ? from.length * size / chunk_bytes : from.length);
    of.global.group = matrices * strides.batch * size;
    of.global.line = strides.row * size;
    of.global.piece = in_chunks ? chunk_bytes : strides.column * size;
    of.global.gap = held == 1 ? 0 : (strides.batch - from.lines * strides.row) * size;
    of.start = *end;
    of.line =
        one_run ? (int)of.global.line : from.length * size + (from.length % 8 == 0 ? padding : 0);
    of.gap = one_run ? (int)of.global.gap : 0;
    of.matrix = shared ? 0 : from.lines * of.line + of.gap;
    of.span = (from.lines - 1) * of.line + from.length * size;
    of.row = from.by_columns ? size : of.line;
    of.column = from.by_columns ? of.line : size;
    *end += (int)qn_round_up((held - 1) * of.matrix + of.span, cache_line_bytes) + cache_line_bytes;
    return of;
}

} // namespace quern::gemm

#endif
