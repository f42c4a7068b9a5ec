#include "cover.h"

#include "tile.h"

enum { GROUP_BYTES = 16 << 10, AHEAD_BYTES = 4 << 10 };

/* A column of tiles has at most three heights. */
enum { MOST_STACKS = 3 * (MOST_PLAIN_COLUMNS / LANES / ROW_TILE_WIDTH + MOST_PACKED_COLUMNS) };

/* Tiles of one shape, one below the other. */
typedef struct {
    tile_function *multiply;
    int64_t top, left, height, tiles, last_lanes;
} tile_stack;

typedef struct {
    tile_stack stack[MOST_STACKS];
    int stacks;
    int64_t tiles;
} cover;

static int64_t entry_bytes(const products *all) {
    return all->packed ? sizeof(real_pack) : sizeof(real);
}

/* The next piece of `left`. The last two are made equal, as a thin tile wastes time. */
static int64_t next_piece(int64_t left, int64_t most) {
    if (left <= most) return left;
    return left < 2 * most ? (left + 1) / 2 : most;
}

static void add_column(cover *tiling, const products *all, int64_t j, int64_t width) {
    const int64_t most = all->packed ? BATCH_TILE_HEIGHT
                         : width * MOST_TILE_HEIGHT <= ROW_TILE_SUMS
                             ? MOST_TILE_HEIGHT
                             : ROW_TILE_SUMS / ROW_TILE_WIDTH;
    for (int64_t i = 0, height = 0, previous = 0; i < all->m; i += height, previous = height) {
        height = next_piece(all->m - i, most);
        if (i == 0 || height != previous)
            tiling->stack[tiling->stacks++] =
                (tile_stack){.multiply = all->packed ? TYPED(qn_gemm_batch_tiles)[height][width]
                                                     : TYPED(qn_gemm_row_tiles)[height][width],
                             .last_lanes = QN_MIN(all->n - j - (width - 1) * LANES, LANES),
                             .top = i,
                             .left = j,
                             .height = height};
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
    const int64_t lines =
        qn_ceil_div(QN_MAX(QN_MAX(bytes.a, bytes.b), bytes.c), CACHE_LINE * tiles);
    if (lines == 0) return;
    work->prefetching_depth = QN_MIN(lines, all->k);
    const int64_t steps = tiles * work->prefetching_depth;
    work->pace = (per_operand){qn_ceil_div(bytes.a, steps), qn_ceil_div(bytes.b, steps),
                               qn_ceil_div(bytes.c, steps)};
}

/* In the left layout a pack may straddle cache lines, and then shares one with the next pack. */
static per_operand packs_ahead(const tile_work *work, int64_t packs) {
    const int64_t least = INT64_C(2) * CACHE_LINE;
    return (per_operand){QN_MAX(packs * work->product.a, least),
                         QN_MAX(packs * work->product.b, least),
                         QN_MAX(packs * work->product.c, least)};
}

static per_operand addresses_of(const products *all, int64_t product) {
    const stream a = all->a.source, b = all->b.source, c = all->c.source;
    return (per_operand){a.address + product * a.stride, b.address + product * b.stride,
                         c.address + product * c.stride};
}

static per_operand in_bytes(int64_t a, int64_t b, int64_t c) {
    const int64_t size = sizeof(real);
    return (per_operand){a * size, b * size, c * size};
}

static tile_work describe_work(const products *all) {
    const qn_gemm_strides a = all->a.strides, b = all->b.strides, c = all->c.strides;
    return (tile_work){.k = all->k,
                       .product = in_bytes(a.batch, b.batch, c.batch),
                       .row = in_bytes(a.row, b.row, c.row),
                       .column = in_bytes(a.column, b.column, c.column),
                       .alpha = all->alpha,
                       .beta = all->beta,
                       .scales = all->alpha != 1,
                       .adds = all->beta != 0};
}

QN_INLINE void run_stack(const tile_stack *stack, tile_work *work, const products *all,
                         int64_t first) {
    const char *a = (char *)all->a.data + first * work->product.a + stack->top * work->row.a;
    const char *b = (char *)all->b.data + first * work->product.b + stack->left * work->column.b;
    char *c = (char *)all->c.data + first * work->product.c + stack->top * work->row.c +
              stack->left * work->column.c;
    for (int64_t down = 0; down < stack->tiles * stack->height; down += stack->height) {
        /* The tiles at the top and at the left are the first to load their parts of B and A. */
        if (all->packed && all->streams)
            work->prefetching_depth = stack->left == 0 || stack->top + down == 0 ? all->k : 0;
        stack->multiply(work, a + down * work->row.a, b, c + down * work->row.c, stack->last_lanes);
    }
}

void TYPED(qn_gemm_cover)(const products *all) {
    cover tiling;
    make_cover(&tiling, all);
    tile_work work = describe_work(all);

    /* Each tile passes over a whole group of products, which stays in L1 meanwhile. Plain matrices
     * from memory go one by one, so that it is read in order. */
    const int64_t bytes = (all->m * all->k + all->k * all->n + all->m * all->n) * entry_bytes(all);
    const int64_t group_bytes = tiling.tiles == 1              ? 8 * GROUP_BYTES
                                : all->streams && !all->packed ? 0
                                                               : GROUP_BYTES;
    const int64_t group = QN_MAX(group_bytes / bytes, 1);
    const int64_t lead = AHEAD_BYTES / bytes + (tiling.tiles == 1 ? 1 : group);
    if (all->streams && all->packed)
        work.ahead = packs_ahead(&work, lead);
    else if (all->streams)
        pace_along_rows(&work, all, QN_MAX(tiling.tiles, 1));

    for (int64_t first = 0; first < all->count; first += group) {
        work.count = QN_MIN(group, all->count - first);
        if (!all->packed) work.ahead = addresses_of(all, first + lead);
        for (int i = 0; i < tiling.stacks; i++) run_stack(&tiling.stack[i], &work, all, first);
    }
}
