/* The fused sweep on a CPU. A thread takes a tile of rows at a time through its solves and its Gram
 * matrix, in blocks that fill the vector registers. Arithmetic and memory take about equally long,
 * so the inner loops also prefetch the next tile, at an even pace. */
#include <quern/native.h>
#include <quern/pack.h>

#include "variants.h"

enum {
    SOLVE_VECTORS = 3,
    SOLVE_ROWS = SOLVE_VECTORS * QN_PACK,
    SOLVE_COLS = QN_VECTOR_REGISTERS / 4,
    GRAM_LEFT = 4,
    GRAM_RIGHT = QN_VECTOR_REGISTERS / 8,
    GRAM_BLOCK = GRAM_LEFT * GRAM_RIGHT,
    TILE_ROWS = 15 * QR_LINE /* an odd number of lines spreads a tile's row over the cache sets */
};

/* ---- Prefetching ---- */

/* In bytes. It goes down each column of a tile in turn, and may run off the matrix. */
typedef struct {
    uintptr_t at, column_end, step, stride;
    int64_t extra_steps; /* for each block, if a narrow matrix's loops take too few */
} prefetcher;

QN_INLINE void prefetch_step(prefetcher *next) {
    __builtin_prefetch((const void *)next->at, 0, 2); // NOLINT(performance-no-int-to-ptr)
    next->at += next->step;
    if (__builtin_expect(next->at >= next->column_end, 0)) {
        next->column_end += next->stride;
        next->at = next->column_end - TILE_ROWS * sizeof(double);
    }
}

QN_INLINE void prefetch_extra(prefetcher *next) {
    for (int64_t i = 0; i < next->extra_steps; i++) prefetch_step(next);
}

/* ---- Solving ---- */

/* One block of rows and the columns from j, given the solution's earlier columns in `tile`. It is
 * read from `from`, or else from the tile. It goes to the tile, and to `to` unless that is NULL. */
QN_INLINE void solve_block(const double *triangle, int64_t padded, int64_t j, double *tile,
                           const double *from, double *to, int64_t stride, prefetcher *next) {
    qn_pack x[SOLVE_COLS][SOLVE_VECTORS];
    const double *column = from ? from : tile + j * TILE_ROWS;
    const int64_t column_stride = from ? stride : TILE_ROWS;
    QN_UNROLL(8)
    for (int c = 0; c < SOLVE_COLS; c++, column += column_stride) {
        QN_UNROLL(3)
        for (int64_t v = 0; v < SOLVE_VECTORS; v++) x[c][v] = qn_pack_load(column + v * QN_PACK);
        if (!from) continue;
        QN_UNROLL(3) /* the next block comes on from the second cache to the first */
        for (int i = 0; i < SOLVE_ROWS; i += QR_LINE)
            __builtin_prefetch(column + SOLVE_ROWS + i, 0, 3);
    }
    const double *row = triangle + j;
    for (int64_t k = 0; k < j; k++, row += padded, tile += TILE_ROWS) {
        prefetch_step(next);
        QN_UNROLL(8)
        for (int c = 0; c < SOLVE_COLS; c++) {
            QN_UNROLL(3)
            for (int64_t v = 0; v < SOLVE_VECTORS; v++)
                x[c][v] += row[c] * qn_pack_load(tile + v * QN_PACK);
        }
    }
    QN_UNROLL(8)
    for (int64_t k = 0; k < SOLVE_COLS; k++, row += padded) {
        if (k % 2 == 0) prefetch_step(next);
        QN_UNROLL(3)
        for (int64_t v = 0; v < SOLVE_VECTORS; v++) {
            x[k][v] *= row[k];
            qn_pack_store(tile + k * TILE_ROWS + v * QN_PACK, x[k][v]);
        }
        QN_UNROLL(8)
        for (int64_t c = k + 1; c < SOLVE_COLS; c++) {
            QN_UNROLL(3)
            for (int v = 0; v < SOLVE_VECTORS; v++) x[c][v] += row[c] * x[k][v];
        }
    }
    if (!to) return;
    QN_UNROLL(8)
    for (int c = 0; c < SOLVE_COLS; c++, to += stride) {
        QN_UNROLL(3)
        for (int64_t v = 0; v < SOLVE_VECTORS; v++) qn_pack_store(to + v * QN_PACK, x[c][v]);
    }
}

/* The first `direct` columns are read from `a`, and written there; the rest only use the tile.
 * Being compiled once, it rounds alike in every sweep. */
static __attribute__((noinline)) void solve_tile(const qr_sweep *sweep, double *a, int64_t direct,
                                                 double *tile, prefetcher *shared) {
    const int64_t n = sweep->a.extent[1], stride = sweep->a.stride[1];
    const int64_t padded = sweep->triangles.extent[1], solves = sweep->solves;
    /* If nothing reads the tile afterwards, all blocks use the same few lines of it. */
    const int64_t advance = sweep->gram || direct < n ? SOLVE_ROWS : 0;
    prefetcher next = *shared;
    for (int i = 0; i < TILE_ROWS; i += SOLVE_ROWS, tile += advance) {
        for (int64_t which = 0; which < solves; which++) {
            const double *triangle = sweep->triangles.data + which * padded * padded;
            const bool stores = sweep->store && which + 1 == solves;
            for (int64_t j = 0; j < n; j += SOLVE_COLS) {
                double *own = j < direct ? a + j * stride + i : NULL;
                prefetch_extra(&next);
                solve_block(triangle, padded, j, tile, which == 0 ? own : NULL, stores ? own : NULL,
                            stride, &next);
            }
        }
    }
    *shared = next;
}

/* ---- The Gram matrix, kept as the blocks that reach the upper triangle, in the order visited ----
 */

#define EACH_GRAM_BLOCK(i, j, n)                                                                   \
    for (int64_t i = 0; (i) < (n); (i) += GRAM_LEFT)                                               \
        for (int64_t j = (i); (j) < (n); (j) += GRAM_RIGHT)

static int64_t count_gram_blocks(int64_t n) {
    int64_t count = 0;
    EACH_GRAM_BLOCK(i, j, n) count++;
    return count;
}

QN_INLINE void gram_block(const double *left, const double *right, int64_t stride, bool diagonal,
                          double *block, prefetcher *next) {
    qn_pack sums[GRAM_BLOCK] = {{0}};
    QN_UNROLL(1)
    for (int row = 0; row < TILE_ROWS; row += QN_PACK) {
        prefetch_step(next);
        QN_UNROLL(4)
        for (int64_t l = 0; l < GRAM_LEFT; l++) {
            const qn_pack x = qn_pack_load(left + l * stride + row);
            QN_UNROLL(4)
            for (int64_t r = diagonal ? l : 0; r < GRAM_RIGHT; r++)
                sums[l * GRAM_RIGHT + r] += x * qn_pack_load(right + r * stride + row);
        }
    }
    QN_UNROLL(8)
    for (int e = 0; e < GRAM_BLOCK; e += QN_PACK)
        qn_pack_store(block + e, qn_pack_load(block + e) + qn_pack_sums(sums + e));
}

QN_INLINE void gram_tile(int64_t n, const double *tile, int64_t stride, double *blocks,
                         prefetcher next) {
    EACH_GRAM_BLOCK(i, j, n) {
        const double *left = tile + i * stride;
        prefetch_extra(&next);
        if (i == j)
            gram_block(left, left, stride, true, blocks, &next);
        else
            gram_block(left, tile + j * stride, stride, false, blocks, &next);
        blocks += GRAM_BLOCK;
    }
}

/* Moves the blocks to a chunk's partial sums, and clears them. */
static void flush_gram(int64_t n, double *blocks, qn_f64_2d partials, int64_t chunk) {
    EACH_GRAM_BLOCK(i, j, n) {
        for (int e = 0; e < GRAM_BLOCK; e++) {
            const int64_t row = i + e / GRAM_RIGHT, col = j + e % GRAM_RIGHT;
            if (row <= col && col < n) qn_at(partials, row * n + col, chunk) = blocks[e];
            blocks[e] = 0;
        }
        blocks += GRAM_BLOCK;
    }
}

/* ---- The sweep ---- */

typedef struct {
    const qr_sweep *sweep;
    int64_t chunk_rows, tile_numbers, thread_numbers;
    prefetcher pace;
    double *workspace; /* for each thread a tile, and then its Gram blocks */
    qn_f64_2d partials;
} job;

static void sweep_tile(const job *work, int64_t first, double *tile) {
    const qr_sweep *sweep = work->sweep;
    const int64_t n = sweep->a.extent[1], stride = sweep->a.stride[1];
    const int64_t rows = QN_MIN(sweep->a.extent[0] - first, TILE_ROWS);
    const int64_t direct = rows == TILE_ROWS && sweep->solves > 0 ? n - n % SOLVE_COLS : 0;
    double *a = sweep->a.data + first, *blocks = tile + work->tile_numbers;
    prefetcher next = work->pace;
    next.at = (uintptr_t)(a + rows);
    next.column_end = next.at + TILE_ROWS * sizeof *a;
    if (sweep->solves == 0 && rows == TILE_ROWS && n % GRAM_LEFT == 0) {
        gram_tile(n, a, stride, blocks, next);
        return;
    }

    if (rows < TILE_ROWS) memset(tile, 0, (size_t)work->tile_numbers * sizeof *tile);
    for (int64_t j = direct; j < n; j++)
        memcpy(tile + j * TILE_ROWS, a + j * stride, (size_t)rows * sizeof *a);
    solve_tile(sweep, a, direct, tile, &next);
    for (int64_t j = direct; j < n && sweep->store; j++)
        memcpy(a + j * stride, tile + j * TILE_ROWS, (size_t)rows * sizeof *a);
    if (sweep->gram) gram_tile(n, tile, TILE_ROWS, blocks, next);
}

static void run_chunks(void *context, qn_team *team) {
    const job *work = context;
    const int64_t rows = work->sweep->a.extent[0];
    const qn_span chunks =
        qn_even_share(qn_ceil_div(rows, work->chunk_rows), team->rank, team->size);
    if (chunks.begin == chunks.end) return;
    double *tile = work->workspace + team->rank * work->thread_numbers;
    memset(tile, 0, (size_t)work->thread_numbers * sizeof *tile);
    for (int64_t chunk = chunks.begin; chunk < chunks.end; chunk++) {
        const int64_t end = QN_MIN(rows, (chunk + 1) * work->chunk_rows);
        for (int64_t first = chunk * work->chunk_rows; first < end; first += TILE_ROWS)
            sweep_tile(work, first, tile);
        if (work->sweep->gram)
            flush_gram(work->sweep->a.extent[1], tile + work->tile_numbers, work->partials, chunk);
    }
}

/* The pace at which the work on one tile gets through the next. */
static prefetcher pace_for(const qr_sweep *sweep, int64_t gram_blocks) {
    const int64_t n = sweep->a.extent[1], across = qn_ceil_div(n, SOLVE_COLS);
    const int64_t solve_blocks = sweep->solves * across * (TILE_ROWS / SOLVE_ROWS);
    const int64_t steps =
        solve_blocks * across * (SOLVE_COLS / 2) + gram_blocks * (TILE_ROWS / QN_PACK);
    const int64_t lines = n * (TILE_ROWS / QR_LINE), line_bytes = QR_LINE * sizeof(double);
    return (prefetcher){
        .step = (uintptr_t)QN_MIN(qn_ceil_div(lines * line_bytes, steps), line_bytes),
        .stride = (uintptr_t)sweep->a.stride[1] * sizeof(double),
        .extra_steps = qn_ceil_div(QN_MAX(lines - steps, 0), solve_blocks + gram_blocks)};
}

qn_status qr_cpu_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const int64_t n = qr->cols, gram_blocks = sweep->gram ? count_gram_blocks(n) : 0;
    job work = {.sweep = sweep,
                .chunk_rows = qn_round_up(3 * qr_chunk_rows(n), TILE_ROWS),
                .tile_numbers = qn_round_up(n, SOLVE_COLS) * TILE_ROWS,
                .pace = pace_for(sweep, gram_blocks)};
    work.thread_numbers = qn_round_up(work.tile_numbers + gram_blocks * GRAM_BLOCK, QR_LINE);

    /* The first threads get the chunks when there are too few to go round. */
    const int64_t chunks = qn_ceil_div(sweep->a.extent[0], work.chunk_rows);
    const int64_t threads = QN_MIN(chunks, qn_exec_threads(qr->exec));
    QN_TRY(qr_reserve(qr, &qr->spare, "qr_spare", threads * work.thread_numbers));
    work.workspace = qr->spare.data;
    if (sweep->gram) {
        QN_TRY(qr_reserve_partials(qr, n * n, chunks, partials));
        work.partials = *partials;
    }
    return qn_host_threads(qr->exec, "qr_sweep", run_chunks, &work);
}
