/* The tuned CPU variant: cuts a batch into jobs that fit the caches, and shares them among threads.
 * The blocking follows Goto and van de Geijn (2008).
 *
 * A job is a block of C in a group of matrices. For each slice of the depth it takes B's block
 * once, and then A and C strip by strip. Every entry is summed in the same order on every path, so
 * the result's bits depend on neither layout, batch size nor thread count. */
#include "../variants.h"
#include "cover.h"
#include "square.h"
#include "stage.h"
#include "tile.h"

#include <quern/native.h>

enum {
    SLICE_DEPTH = 128, /* so that a tile's part of B stays in L1 */
    WIDEST_TILE = ROW_TILE_WIDTH * LANES,
    PACKED_STRIP_ROWS = 2 * BATCH_TILE_HEIGHT,
    ALIASING_BYTES = 32 << 10,
    MOST_ALIASED_RUNS = 96,
    GROUP_BYTES = 8 << 10, /* of plain matrices that are staged together */
    RUN_BYTES = 2 << 10,   /* of a contiguous batch, staged at a time */
    SHORT_RUN_BYTES = 4 << 10,
    FEWEST_OWN_COLUMNS = 4,
    HELD_BYTES = 256 << 10,   /* what L2 keeps while other data streams through it */
    CACHED_BYTES = 1 << 20,   /* a thread's share beyond this is prefetched */
    SERIAL_PRODUCTS = 1 << 14 /* a block with fewer multiplications is not cut up for threads */
};

typedef struct {
    qn_gemm gemm;
    bool packed; /* vectors lie across the batch, not along rows */
    bool stage_a, stage_b, stage_c;
    int64_t unit, units_per_group; /* threads share the batch in units of so many matrices */
    int64_t rows, columns, strip;  /* of a block, and the rows of a strip */
    int64_t blocks_down, blocks_across;
    int64_t a_size, b_size, c_size; /* of a thread's buffers, in elements */
    real *buffers;
    bool streams; /* whole matrices are worth prefetching */
} plan;

static int64_t matrix_bytes(const qn_gemm *gemm) {
    return (gemm->m * gemm->k + gemm->k * gemm->n + gemm->m * gemm->n) * (int64_t)sizeof(real);
}

/* The size of the pieces when `whole` is cut evenly into pieces of at most `most`. */
static int64_t piece(int64_t whole, int64_t most, int64_t multiple) {
    if (whole <= most) return whole;
    return qn_round_up(qn_ceil_div(whole, qn_ceil_div(whole, most)), multiple);
}

static bool is_staged(const plan *p) {
    return p->stage_a || p->stage_b || p->stage_c;
}

static void plan_along_rows(plan *p) {
    const qn_gemm *gemm = &p->gemm;
    p->rows = piece(gemm->m, MOST_ROWS, ROW_TILE_SUMS / ROW_TILE_WIDTH);
    p->columns = piece(gemm->n, MOST_PLAIN_COLUMNS, WIDEST_TILE);
    p->strip = p->rows;
    const bool large = gemm->n > SLICE_DEPTH && gemm->m > SLICE_DEPTH;
    p->stage_a = gemm->a_strides.pack > 1 || large;
    p->stage_b = gemm->b_strides.pack > 1 || gemm->b_strides.column != 1 || large;
    p->stage_c = gemm->c_strides.pack > 1 || gemm->c_strides.column != 1;
    p->unit = 1;
    p->units_per_group = is_staged(p) ? QN_MAX(GROUP_BYTES / matrix_bytes(gemm), 1) : gemm->batch;
}

static bool exceeds_caches(const qn_gemm *gemm, int threads) {
    return gemm->batch / threads > CACHED_BYTES / matrix_bytes(gemm);
}

static bool has_usable_packs(qn_gemm_strides strides, bool runs_are_usable) {
    return strides.pack == LANES || (runs_are_usable && strides.pack == 1 && strides.batch == 1);
}

/* In the left layout each entry of each operand is a run of its own. Runs that lie a large power of
 * two apart compete for the same cache sets, so fewer of them can be streamed at once. */
static bool can_stream_runs(const qn_gemm *gemm) {
    const int64_t runs = matrix_bytes(gemm) / (int64_t)sizeof(real);
    const bool aliased = gemm->c_strides.row * (int64_t)sizeof(real) % ALIASING_BYTES == 0;
    return runs <= (aliased ? MOST_ALIASED_RUNS : MOST_RUNS);
}

static void plan_across_batch(plan *p, int threads) {
    const qn_gemm *gemm = &p->gemm;
    const bool runs_are_usable = can_stream_runs(gemm) || !exceeds_caches(gemm, threads);
    p->rows = piece(gemm->m, MOST_ROWS, 1);
    p->columns = piece(gemm->n, MOST_PACKED_COLUMNS, 1);
    p->stage_a = !has_usable_packs(gemm->a_strides, runs_are_usable);
    p->stage_b = !has_usable_packs(gemm->b_strides, runs_are_usable);
    p->stage_c = !has_usable_packs(gemm->c_strides, runs_are_usable);
    p->unit = LANES;
    if (!is_staged(p)) {
        p->strip = p->rows;
        p->units_per_group = gemm->batch;
        return;
    }
    /* Long runs of the batch are what memory delivers fast, as long as their copies stay in L2. */
    p->strip = piece(p->rows, PACKED_STRIP_ROWS, 1);
    const int64_t depth = QN_MIN(gemm->k, SLICE_DEPTH);
    const int64_t vectors = p->strip * (depth + p->columns) + depth * p->columns;
    p->units_per_group = QN_MAX(QN_MIN(HELD_BYTES / vectors, RUN_BYTES) / QN_VECTOR_BYTES, 1);
}

/* With too few matrices to go round, smaller blocks give every thread some work. */
static void cut_for_threads(plan *p, int threads) {
    const qn_gemm *gemm = &p->gemm;
    const int64_t units = qn_ceil_div(gemm->batch, p->unit);
    for (;;) {
        p->blocks_down = qn_ceil_div(gemm->m, p->rows);
        p->blocks_across = qn_ceil_div(gemm->n, p->columns);
        const int64_t jobs = units * p->blocks_down * p->blocks_across;
        if (jobs % threads == 0 || jobs >= 8 * (int64_t)threads) break;
        if (p->rows * p->columns * gemm->k < SERIAL_PRODUCTS) break;
        if (p->columns > QN_MAX(p->rows, WIDEST_TILE))
            p->columns = qn_round_up(qn_ceil_div(p->columns, 2), LANES);
        else if (p->rows > 1)
            p->rows = qn_ceil_div(p->rows, 2);
        else
            break;
    }
    p->strip = QN_MIN(p->strip, p->rows);
}

static int64_t buffer_size(const plan *p, int64_t rows, int64_t columns) {
    return staged_strides(p->packed, rows, columns).batch * (is_staged(p) ? p->units_per_group : 1);
}

static plan make_plan(const qn_gemm *gemm, int threads) {
    plan p = {.gemm = *gemm};
    p.packed = batch_is_contiguous(gemm->c_strides) && gemm->batch >= LANES / 2;
    if (p.packed)
        plan_across_batch(&p, threads);
    else
        plan_along_rows(&p);
    cut_for_threads(&p, threads);
    if (p.blocks_down * p.blocks_across > 1 || gemm->k > SLICE_DEPTH) {
        if (!is_staged(&p)) p.units_per_group = 1;
    } else {
        const bool staging_prefetches = p.packed ? is_staged(&p) : p.stage_c;
        p.streams = !staging_prefetches && exceeds_caches(gemm, threads);
    }
    const int64_t depth = QN_MIN(gemm->k, SLICE_DEPTH);
    p.a_size = p.stage_a ? buffer_size(&p, p.strip, depth) : 0;
    p.b_size = p.stage_b ? buffer_size(&p, depth, p.columns) : 0;
    p.c_size = p.stage_c ? buffer_size(&p, p.strip, p.columns) : 0;
    return p;
}

/* ---- Running it ---- */

typedef struct {
    int64_t first, count;             /* matrices */
    int64_t top, bottom, left, right; /* the block of C */
} job;

QN_INLINE region region_of(const void *array, qn_gemm_strides strides, const job *now, int64_t i,
                           int64_t j, int64_t rows, int64_t columns) {
    real *corner = (real *)array + i * strides.row + j * strides.column;
    return (region){corner, strides, now->first, now->count, rows, columns};
}

QN_INLINE operand in_place(const plan *p, const region *of) {
    qn_gemm_strides strides = of->strides;
    if (p->packed && strides.pack == 1) strides.batch *= LANES;
    real *data = of->corner + (p->packed ? of->first / LANES : of->first) * strides.batch;
    return (operand){data, strides, {(intptr_t)data, strides.batch * (int64_t)sizeof(real)}};
}

QN_INLINE operand in_buffer(const plan *p, const region *of, real *buffer) {
    return (operand){buffer, staged_strides(p->packed, of->rows, of->columns),
                     in_place(p, of).source};
}

/* An operand that the batch shares is copied once, not once for each matrix. */
QN_INLINE operand input(const plan *p, region of, bool stage, real *buffer) {
    if (!stage) return in_place(p, &of);
    const bool shared = of.strides.batch == 0 && of.strides.pack == 1;
    if (shared) of.count = p->unit;
    TYPED(qn_gemm_stage)(&of, buffer, p->packed);
    operand copy = in_buffer(p, &of, buffer);
    if (shared) copy.strides.batch = 0;
    return copy;
}

static void run_job(const plan *p, const job *now, real *buffers, products *work) {
    const qn_gemm *gemm = &p->gemm;
    real *a_buffer = buffers, *b_buffer = a_buffer + p->a_size, *c_buffer = b_buffer + p->b_size;
    work->lanes = QN_MIN(now->count, LANES);
    work->count = p->packed ? qn_ceil_div(now->count, LANES) : now->count;
    work->n = now->right - now->left;
    for (int64_t l = 0; l < gemm->k; l += SLICE_DEPTH) {
        const real beta = l == 0 ? (real)gemm->beta : 1;
        work->k = QN_MIN(gemm->k - l, SLICE_DEPTH);
        work->factors = factors_of((real)gemm->alpha, p->stage_c ? 0 : beta);
        const region b = region_of(gemm->b, gemm->b_strides, now, l, now->left, work->k, work->n);
        work->b = input(p, b, p->stage_b, b_buffer);
        for (int64_t i = now->top; i < now->bottom; i += p->strip) {
            work->m = QN_MIN(now->bottom - i, p->strip);
            const region a = region_of(gemm->a, gemm->a_strides, now, i, l, work->m, work->k);
            const region c =
                region_of(gemm->c, gemm->c_strides, now, i, now->left, work->m, work->n);
            work->a = input(p, a, p->stage_a, a_buffer);
            work->c = p->stage_c ? in_buffer(p, &c, c_buffer) : in_place(p, &c);
            if (!TYPED(qn_gemm_squares)(work)) TYPED(qn_gemm_cover)(work);
            if (p->stage_c) TYPED(qn_gemm_merge)(&c, c_buffer, p->packed, beta);
        }
    }
}

/* The plan is in another core's cache. Its lines come at once this way, and not one by one. */
static plan own_copy(const void *shared) {
    return *(const plan *)shared;
}

static products start_work(const plan *p) {
    return (products){.packed = p->packed, .streams = p->streams};
}

/* A thread's share is consecutive in (unit, block). It takes whole units a group at a time. */
static void run_share(void *context, qn_team *team) {
    const plan own = own_copy(context), *p = &own;
    const qn_gemm *gemm = &p->gemm;
    const int64_t blocks = p->blocks_down * p->blocks_across;
    const qn_span share =
        qn_even_share(qn_ceil_div(gemm->batch, p->unit) * blocks, team->rank, team->size);
    const int64_t whole_units_end = QN_MIN(share.end / blocks, gemm->batch / p->unit);
    real *buffers = p->buffers + team->rank * (p->a_size + p->b_size + p->c_size);
    products work = start_work(p);

    int64_t block = share.begin % blocks;
    for (int64_t unit = share.begin / blocks; unit * blocks + block < share.end; block = 0) {
        const bool whole = block == 0 && unit < whole_units_end;
        const int64_t units = whole ? QN_MIN(p->units_per_group, whole_units_end - unit) : 1;
        const int64_t last_block = QN_MIN(blocks, share.end - unit * blocks);
        job now = {.first = unit * p->unit};
        now.count = QN_MIN(units * p->unit, gemm->batch - now.first);
        for (; block < last_block; block++) {
            now.top = blocks == 1 ? 0 : block % p->blocks_down * p->rows;
            now.left = blocks == 1 ? 0 : block / p->blocks_down * p->columns;
            now.bottom = QN_MIN(now.top + p->rows, gemm->m);
            now.right = QN_MIN(now.left + p->columns, gemm->n);
            run_job(p, &now, buffers, &work);
        }
        unit += units;
    }
}

/* In the left layout, threads that share the batch meet in every run of C. If the runs are short,
 * the cache lines there pass to and fro for much of the time, and it is better to share columns. */
static bool shares_columns(const plan *p, int threads) {
    const qn_gemm *gemm = &p->gemm;
    const bool in_runs = p->packed && gemm->c_strides.pack == 1 && !is_staged(p);
    const bool one_block = gemm->m <= MOST_ROWS && gemm->n <= MOST_PACKED_COLUMNS;
    return in_runs && one_block && threads > 1 && gemm->n / threads >= FEWEST_OWN_COLUMNS &&
           gemm->batch / threads * (int64_t)sizeof(real) < SHORT_RUN_BYTES &&
           !exceeds_caches(gemm, threads);
}

static void run_columns(void *context, qn_team *team) {
    const plan own = own_copy(context), *p = &own;
    const qn_gemm *gemm = &p->gemm;
    const qn_span share = qn_even_share(gemm->n, team->rank, team->size);
    const int64_t ragged = gemm->batch % LANES, whole = gemm->batch - ragged;
    products work = start_work(p);
    if (whole > 0)
        run_job(p, &(job){0, whole, 0, gemm->m, share.begin, share.end}, p->buffers, &work);
    if (ragged > 0)
        run_job(p, &(job){whole, ragged, 0, gemm->m, share.begin, share.end}, p->buffers, &work);
}

qn_status TYPED(qn_gemm_cpu)(qn_exec *exec, const qn_gemm *gemm) {
    const int threads = qn_exec_threads(exec);
    plan p = make_plan(gemm, threads);
    const int64_t bytes = threads * (p.a_size + p.b_size + p.c_size) * (int64_t)sizeof(real);
    void *buffers = NULL;
    QN_TRY(qn_workspace(exec, bytes, &buffers));
    p.buffers = buffers;
    return qn_host_threads(exec, "gemm_tiles",
                           shares_columns(&p, threads) ? run_columns : run_share, &p);
}
