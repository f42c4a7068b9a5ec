/* The fused sweep on a CPU. A thread takes a tile of rows at a time through its solves and its Gram
 * matrix, in blocks that fill the vector registers. Arithmetic and memory take about equally long,
 * so every block also prefetches its share of the next tile. */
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
    TILE_ROWS = 192,
    TILE_STRIDE = TILE_ROWS + QR_LINE
};

/* ---- Prefetching ---- */

typedef struct {
    const double *column;
    int64_t stride, cols_left;
    int line, lines_per_block;
} prefetcher;

QN_INLINE void prefetch_share(prefetcher *next) {
    for (int i = 0; i < next->lines_per_block && next->cols_left > 0; i++) {
        __builtin_prefetch(next->column + next->line, 0, 2);
        next->line += QR_LINE;
        if (next->line == TILE_ROWS) {
            next->line = 0;
            next->column += next->stride;
            next->cols_left--;
        }
    }
}

/* ---- Solving ---- */

/* One block of rows and the columns from j, given the solution's earlier columns in `tile`. It is
 * read from `from`, and goes to the tile, and to `to` unless that is NULL. Being compiled once, it
 * rounds alike in every sweep. */
static __attribute__((noinline)) void solve_block(const double *triangle, int64_t padded, int64_t j,
                                                  double *tile, const double *from,
                                                  int64_t from_stride, double *to,
                                                  int64_t to_stride) {
    qn_pack x[SOLVE_COLS][SOLVE_VECTORS];
    QN_UNROLL(8)
    for (int c = 0; c < SOLVE_COLS; c++) {
        QN_UNROLL(3)
        for (int64_t v = 0; v < SOLVE_VECTORS; v++)
            x[c][v] = qn_pack_load(from + c * from_stride + v * QN_PACK);
    }
    const double *row = triangle + j;
    for (int64_t k = 0; k < j; k++, row += padded, tile += TILE_STRIDE) {
        QN_UNROLL(8)
        for (int c = 0; c < SOLVE_COLS; c++) {
            QN_UNROLL(3)
            for (int64_t v = 0; v < SOLVE_VECTORS; v++)
                x[c][v] += row[c] * qn_pack_load(tile + v * QN_PACK);
        }
    }
    QN_UNROLL(8)
    for (int k = 0; k < SOLVE_COLS; k++, row += padded) {
        QN_UNROLL(3)
        for (int v = 0; v < SOLVE_VECTORS; v++) x[k][v] *= row[k];
        QN_UNROLL(8)
        for (int c = k + 1; c < SOLVE_COLS; c++) {
            QN_UNROLL(3)
            for (int v = 0; v < SOLVE_VECTORS; v++) x[c][v] += row[c] * x[k][v];
        }
    }
    QN_UNROLL(8)
    for (int64_t c = 0; c < SOLVE_COLS; c++) {
        QN_UNROLL(3)
        for (int64_t v = 0; v < SOLVE_VECTORS; v++) {
            qn_pack_store(tile + c * TILE_STRIDE + v * QN_PACK, x[c][v]);
            if (to) qn_pack_store(to + c * to_stride + v * QN_PACK, x[c][v]);
        }
    }
}

/* The first `direct` columns are read from `a`, and written there; the rest only use the tile. */
static void solve_tile(const qr_sweep *sweep, double *a, int64_t direct, double *tile,
                       prefetcher *next) {
    const int64_t n = sweep->a.extent[1], stride = sweep->a.stride[1];
    const int64_t padded = sweep->triangles.extent[1];
    for (int i = 0; i < TILE_ROWS; i += SOLVE_ROWS) {
        for (int which = 0; which < sweep->solves; which++) {
            const double *triangle = sweep->triangles.data + which * padded * padded;
            const bool stores = sweep->store && which + 1 == sweep->solves;
            for (int64_t j = 0; j < n; j += SOLVE_COLS) {
                double *own = j < direct ? a + j * stride + i : NULL;
                const bool fresh = own && which == 0;
                prefetch_share(next);
                solve_block(triangle, padded, j, tile + i, fresh ? own : tile + j * TILE_STRIDE + i,
                            fresh ? stride : TILE_STRIDE, stores ? own : NULL, stride);
            }
        }
    }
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

QN_INLINE void gram_block(const double *left, const double *right, double *block) {
    qn_pack sums[GRAM_BLOCK] = {{0}};
    for (int row = 0; row < TILE_ROWS; row += QN_PACK) {
        QN_UNROLL(4)
        for (int64_t l = 0; l < GRAM_LEFT; l++) {
            const qn_pack x = qn_pack_load(left + l * TILE_STRIDE + row);
            QN_UNROLL(4)
            for (int64_t r = 0; r < GRAM_RIGHT; r++)
                sums[l * GRAM_RIGHT + r] += x * qn_pack_load(right + r * TILE_STRIDE + row);
        }
    }
    QN_UNROLL(8)
    for (int e = 0; e < GRAM_BLOCK; e += QN_PACK)
        qn_pack_store(block + e, qn_pack_load(block + e) + qn_pack_sums(sums + e));
}

static void gram_tile(int64_t n, const double *tile, double *blocks, prefetcher *next) {
    EACH_GRAM_BLOCK(i, j, n) {
        prefetch_share(next);
        gram_block(tile + i * TILE_STRIDE, tile + j * TILE_STRIDE, blocks);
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
    int lines_per_block;
    double *workspace; /* for each thread a tile, and then its Gram blocks */
    qn_f64_2d partials;
} job;

static void sweep_tile(const job *work, int64_t first, double *tile) {
    const qr_sweep *sweep = work->sweep;
    const int64_t n = sweep->a.extent[1], stride = sweep->a.stride[1];
    const int64_t left = sweep->a.extent[0] - first, rows = QN_MIN(left, TILE_ROWS);
    const int64_t direct = rows == TILE_ROWS && sweep->solves > 0 ? n - n % SOLVE_COLS : 0;
    double *a = sweep->a.data + first;
    prefetcher next = {a + rows, stride, left - rows >= TILE_ROWS ? n : 0, 0,
                       work->lines_per_block};

    if (rows < TILE_ROWS) memset(tile, 0, (size_t)work->tile_numbers * sizeof *tile);
    for (int64_t j = direct; j < n; j++)
        memcpy(tile + j * TILE_STRIDE, a + j * stride, (size_t)rows * sizeof *a);
    solve_tile(sweep, a, direct, tile, &next);
    for (int64_t j = direct; j < n && sweep->store; j++)
        memcpy(a + j * stride, tile + j * TILE_STRIDE, (size_t)rows * sizeof *a);
    if (sweep->gram) gram_tile(n, tile, tile + work->tile_numbers, &next);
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

qn_status qr_cpu_sweep(qn_qr *qr, const qr_sweep *sweep, qn_f64_2d *partials) {
    const int64_t n = qr->cols, gram_blocks = sweep->gram ? count_gram_blocks(n) : 0;
    const int64_t solve_blocks = qn_ceil_div(n, SOLVE_COLS) * (TILE_ROWS / SOLVE_ROWS);
    job work = {.sweep = sweep,
                .chunk_rows = qn_round_up(3 * qr_chunk_rows(n), TILE_ROWS),
                .tile_numbers = qn_round_up(n, SOLVE_COLS) * TILE_STRIDE,
                .lines_per_block = (int)qn_ceil_div(n * (TILE_ROWS / QR_LINE),
                                                    sweep->solves * solve_blocks + gram_blocks)};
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
