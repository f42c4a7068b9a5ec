#include "cover.h"

#include "tile.h"

#define L1_GROUP_BYTES KNOB(group, 16384)
#define AHEAD_BYTES KNOB(ahead, 4096)

/* A column of tiles has at most three heights. */
enum { MOST_STACKS = 3 * (MOST_PLAIN_COLUMNS / LANES / ROW_TILE_WIDTH + MOST_PACKED_COLUMNS) };

typedef struct {
    tile_stack stack[MOST_STACKS];
    int stacks;
    int64_t tiles;
} cover;

/* The next piece of `left`. The last two are made equal, as a thin tile wastes time. */
static int64_t next_piece(int64_t left, int64_t most) {
    if (left <= most) return left;
    return left < 2 * most ? (left + 1) / 2 : most;
}

static void add_column(cover *tiling, const products *all, int64_t j, int64_t width) {
    const int64_t most = all->packed ? BATCH_TILE_HEIGHT
                         : width * MOST_TILE_HEIGHT <= ROW_TILE_SUMS ? MOST_TILE_HEIGHT
                                                                     : ROW_TILE_SUMS / ROW_TILE_WIDTH;
    for (int64_t i = 0, height = 0, previous = 0; i < all->m; i += height, previous = height) {
        height = next_piece(all->m - i, most);
        if (height != previous)
            tiling->stack[tiling->stacks++] = (tile_stack){
                .multiply = all->packed ? TYPED(qn_gemm_batch_tiles)[height][width]
                                        : TYPED(qn_gemm_row_tiles)[height][width],
                .last_lanes = QN_MIN(all->n - j - (width - 1) * LANES, LANES),
                .corner = {i * all->a.strides.row, j * all->b.strides.column,
                           i * all->c.strides.row + j * all->c.strides.column}};
        tiling->stack[tiling->stacks - 1].tiles++;
        tiling->tiles++;
    }
}

static void make_cover(cover *tiling, const products *all) {
    const int64_t lanes = all->packed ? 1 : LANES;
    const int64_t whole = all->packed ? all->n : qn_ceil_div(all->n, LANES);
    tiling->stacks = 0;
    tiling->tiles = 0;
    for (int64_t done = 0, width = 0; done < whole; done += width) {
        width = next_piece(whole - done, all->packed ? BATCH_TILE_WIDTH : ROW_TILE_WIDTH);
        add_column(tiling, all, done * lanes, width);
    }
}

/* The bytes to prefetch for each matrix: none if it is not one compact piece of memory. */
static int64_t streamed_bytes(const operand *of, int64_t entries) {
    return of->source.stride <= 2 * entries * (int64_t)sizeof(real) ? of->source.stride : 0;
}

/* Paces the prefetches so that one matrix's tiles cover one later matrix. */
static void pace_along_rows(tile_work *work, const products *all, int64_t tiles) {
    const per_operand bytes = {streamed_bytes(&all->a, all->m * all->k),
                               streamed_bytes(&all->b, all->k * all->n),
                               streamed_bytes(&all->c, all->m * all->n)};
    const int64_t lines = qn_ceil_div(QN_MAX(QN_MAX(bytes.a, bytes.b), bytes.c), CACHE_LINE * tiles);
    if (lines == 0) return;
    work->prefetching_depth = QN_MIN(lines, all->k);
    const int64_t steps = tiles * work->prefetching_depth;
    work->step = (per_operand){qn_ceil_div(bytes.a, steps), qn_ceil_div(bytes.b, steps),
                               qn_ceil_div(bytes.c, steps)};
}

/* A pack's entries are `step` bytes apart, over `reach` bytes. */
static int64_t pace_entries(const operand *of, int64_t rows, int64_t columns, int64_t *step,
                            int64_t *reach) {
    const qn_gemm_strides strides = of->strides;
    const int64_t nearest = QN_MIN(strides.row, strides.column) * (int64_t)sizeof(real);
    *step = QN_MAX(nearest, CACHE_LINE);
    *reach = ((rows - 1) * strides.row + (columns - 1) * strides.column) * (int64_t)sizeof(real);
    if (strides.batch == 0 || *reach / *step > 2 * rows * columns) *reach = -1;
    return *reach / *step + 1;
}

/* The same for packs, which are prefetched one at a time. */
static per_operand pace_across_batch(tile_work *work, const products *all, int64_t tiles) {
    per_operand reach;
    const int64_t a = pace_entries(&all->a, all->m, all->k, &work->step.a, &reach.a);
    const int64_t b = pace_entries(&all->b, all->k, all->n, &work->step.b, &reach.b);
    const int64_t c = pace_entries(&all->c, all->m, all->n, &work->step.c, &reach.c);
    const int64_t lines = qn_ceil_div(QN_MAX(QN_MAX(QN_MAX(a, b), c), 1), tiles);
    work->prefetches = qn_ceil_div(lines, all->k);
    work->prefetching_depth = qn_ceil_div(lines, work->prefetches);
    return reach;
}

static int64_t address_of(stream source, int64_t product) {
    return source.address + product * source.stride;
}

void TYPED(qn_gemm_cover)(const products *all) {
    cover tiling;
    make_cover(&tiling, all);
    const operand *a = &all->a, *b = &all->b, *c = &all->c;
    tile_work work = {.product = {a->strides.batch, b->strides.batch, c->strides.batch},
                      .row = {a->strides.row, b->strides.row, c->strides.row},
                      .column = {a->strides.column, b->strides.column, c->strides.column},
                      .k = all->k,
                      .alpha = all->alpha,
                      .beta = all->beta,
                      .scales = all->alpha != 1,
                      .adds = all->beta != 0};

    /* Each stack passes over a whole group, which stays in L1 meanwhile. */
    const int64_t entries = all->m * all->k + all->k * all->n + all->m * all->n;
    const int64_t bytes = entries * (int64_t)(all->packed ? sizeof(vector) : sizeof(real));
    int64_t group = QN_MAX((tiling.stacks == 1 ? 8 : 1) * L1_GROUP_BYTES / bytes, 1);
    int64_t lead = AHEAD_BYTES / bytes + (tiling.stacks == 1 ? 1 : group);
    per_operand reach = {0};
    int64_t run = 1;
    if (all->streams && all->packed) {
        reach = pace_across_batch(&work, all, tiling.tiles);
        group = 1;
        if (c->strides.batch == LANES) run = QN_MAX(QN_MIN(KNOB(phase, 262144) / bytes, KNOB(run, 2048) / CACHE_LINE), 1);
        work.run_bytes = run * CACHE_LINE;
        lead = c->strides.batch == LANES ? run + KNOB(w, 0) : AHEAD_BYTES / bytes + 1;
    } else if (all->streams) {
        pace_along_rows(&work, all, tiling.tiles);
    }

    for (int64_t first = 0, until_reset = 0; first < all->count; first += group) {
        work.count = QN_MIN(group, all->count - first);
        work.a = a->data + first * work.product.a;
        work.b = b->data + first * work.product.b;
        work.c = c->data + first * work.product.c;
        if (until_reset-- == 0) {
 until_reset = run - 1; work.along_run = 0;
        work.ahead = (per_operand){address_of(a->source, first + lead), address_of(b->source, first + lead),
                                   address_of(c->source, first + lead)};
        work.last = (per_operand){work.ahead.a + reach.a, work.ahead.b + reach.b, work.ahead.c + reach.c};
}
        for (int i = 0; i < tiling.stacks; i++) tiling.stack[i].multiply(&work, &tiling.stack[i]);
    }
}
