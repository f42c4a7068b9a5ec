#include "cover.h"

#include "tile.h"

enum {
    GROUP_BYTES = 16 << 10,  /* of small products, which each tile passes over in turn */
    AHEAD_BYTES = 4 << 10,   /* the least lead of a prefetch, over the three operands */
    L1_ROOM_BYTES = 28 << 10 /* a larger product would push the next one out of L1 */
};

/* Tiles of one shape: one below the other, or across the batch, side by side. A line of tiles has
 * at most two stacks. */
typedef struct {
    tile_function *multiply;
    per_operand corner, step;
    int64_t tiles, entries;
} tile_stack;

enum {
    MOST_STACKS =
        2 * QN_MAX(MOST_PLAIN_COLUMNS / LANES / ROW_TILE_WIDTH, MOST_ROWS / RAGGED_TILE_HEIGHT)
};

typedef struct {
    tile_stack stack[MOST_STACKS];
    int stacks;
    int64_t tiles;
} cover;

static per_operand offset_of(const tile_work *work, int64_t i, int64_t j) {
    return (per_operand){i * work->row.a, j * work->column.b, i * work->row.c + j * work->column.c};
}

static void add_stack(cover *tiling, tile_stack stack) {
    tiling->stack[tiling->stacks++] = stack;
    tiling->tiles += stack.tiles;
}

/* Column by column, so that B's part stays in L1. The wider columns come last, because a row's last
 * vector needs one before it to overlap. */
static void cover_along_rows(cover *tiling, const tile_work *work, const products *all) {
    const int whole = (int)qn_ceil_div(all->n, LANES);
    /* Five vectors would otherwise make two thin columns. */
    const bool one_wide_tile = QN_VECTOR_REGISTERS == 32 && whole == MOST_TILE_WIDTH;
    const even_cut across = cut_evenly(whole, one_wide_tile ? whole : ROW_TILE_WIDTH);
    for (int piece = 0, j = 0; piece < across.pieces; piece++) {
        const int vectors = across.size + (piece >= across.pieces - across.longer);
        const int columns = QN_MIN(vectors * LANES, (int)all->n - j);
        const int width = columns < LANES ? 0 : vectors;
        const even_cut down =
            cut_evenly((int)all->m, QN_MIN(ROW_TILE_SUMS / vectors, MOST_TILE_HEIGHT));
        const int tall = down.size + 1;
        if (down.longer > 0)
            add_stack(tiling,
                      (tile_stack){TYPED(qn_gemm_row_tiles)[tall][width], offset_of(work, 0, j),
                                   offset_of(work, tall, 0), down.longer, columns});
        add_stack(tiling,
                  (tile_stack){TYPED(qn_gemm_row_tiles)[down.size][width],
                               offset_of(work, down.longer * tall, j),
                               offset_of(work, down.size, 0), down.pieces - down.longer, columns});
        j += columns;
    }
}

/* Row by row, so that A and C are read in order. */
static void cover_across_batch(cover *tiling, const tile_work *work, const products *all) {
    const bool ragged = all->lanes < LANES;
    tile_table *tiles = ragged ? &TYPED(qn_gemm_ragged_tiles) : &TYPED(qn_gemm_batch_tiles);
    const even_cut down = cut_evenly((int)all->m, ragged ? RAGGED_TILE_HEIGHT : BATCH_TILE_HEIGHT);
    const even_cut across = cut_evenly((int)all->n, ragged ? RAGGED_TILE_WIDTH : BATCH_TILE_WIDTH);
    const int wide = across.size + 1;
    for (int piece = 0, i = 0; piece < down.pieces; piece++) {
        const int rows = down.size + (piece < down.longer);
        if (across.longer > 0)
            add_stack(tiling, (tile_stack){(*tiles)[rows][wide], offset_of(work, i, 0),
                                           offset_of(work, 0, wide), across.longer, all->lanes});
        add_stack(tiling, (tile_stack){(*tiles)[rows][across.size],
                                       offset_of(work, i, across.longer * wide),
                                       offset_of(work, 0, across.size),
                                       across.pieces - across.longer, all->lanes});
        i += rows;
    }
}

/* The bytes to prefetch for each matrix: none if it is not one compact piece of memory. */
static int64_t streamed_bytes(const operand *of, int64_t entries) {
    return of->source.stride <= 2 * entries * (int64_t)sizeof(real) ? of->source.stride : 0;
}

/* Paces the prefetches so that one matrix's tiles cover one later matrix. */
static void pace_along_rows(tile_work *work, const products *all, int64_t tiles) {
    work->advance = (per_operand){qn_ceil_div(streamed_bytes(&all->a, all->m * all->k), tiles),
                                  qn_ceil_div(streamed_bytes(&all->b, all->k * all->n), tiles),
                                  qn_ceil_div(streamed_bytes(&all->c, all->m * all->n), tiles)};
    const int64_t most = QN_MAX(QN_MAX(work->advance.a, work->advance.b), work->advance.c);
    work->pace = QN_MAX(qn_ceil_div(most, all->k), 1);
}

static per_operand addresses_of(const products *all, int64_t product, int64_t bytes) {
    const stream a = all->a.source, b = all->b.source, c = all->c.source;
    return (per_operand){a.address + product * a.stride + bytes,
                         b.address + product * b.stride + bytes,
                         c.address + product * c.stride + bytes};
}

/* In the left layout a pack may straddle cache lines, and then shares one with the next pack. */
static per_operand packs_ahead(per_operand step, int64_t packs) {
    const int64_t least = INT64_C(2) * CACHE_LINE;
    return (per_operand){QN_MAX(packs * step.a, least), QN_MAX(packs * step.b, least),
                         QN_MAX(packs * step.c, least)};
}

/* Each tile passes over the whole group. A group of one is left to the tiles' own loop, unless they
 * differ in what they prefetch: those at the top and at the left are the first to load B and A. */
QN_INLINE void run_stack(const tile_stack *stack, tile_work *work, const products *all,
                         int64_t first, int64_t count) {
    const per_operand product = product_steps(all);
    const char *a = (char *)all->a.data + first * product.a + stack->corner.a;
    const char *b = (char *)all->b.data + first * product.b + stack->corner.b;
    char *c = (char *)all->c.data + first * product.c + stack->corner.c;
    const bool prefetches = all->packed && all->streams;
    const bool at_once = count == 1 && !prefetches;
    work->step = at_once ? stack->step : product;
    work->entries = stack->entries;
    for (int64_t i = 0; i < (at_once ? 1 : stack->tiles); i++) {
        work->a = a + i * stack->step.a;
        work->b = b + i * stack->step.b;
        work->c = c + i * stack->step.c;
        work->count = at_once ? stack->tiles : count;
        if (all->packed)
            work->prefetches =
                prefetches && (stack->corner.a == 0 || (stack->corner.b == 0 && i == 0));
        stack->multiply(work);
    }
}

/* Plain matrices from memory go one by one, so that it is read in order. In the left layout, a
 * group is a run of each entry, and longer runs are faster. */
static int64_t group_bytes(const products *all, int64_t tiles) {
    if (tiles == 1) return INT64_C(8) * GROUP_BYTES;
    if (!all->packed) return all->streams ? 0 : GROUP_BYTES;
    return all->c.strides.batch == LANES ? 2 * GROUP_BYTES : GROUP_BYTES;
}

void TYPED(qn_gemm_cover)(const products *all) {
    const qn_gemm_strides a = all->a.strides, b = all->b.strides, c = all->c.strides;
    tile_work work = {.k = all->k,
                      .row = in_bytes(a.row, b.row, c.row),
                      .column = in_bytes(a.column, b.column, c.column),
                      .factors = all->factors,
                      .pace = 1};
    cover tiling;
    tiling.stacks = 0;
    tiling.tiles = 0;
    (all->packed ? cover_across_batch : cover_along_rows)(&tiling, &work, all);

    const int64_t entries = all->m * all->k + all->k * all->n + all->m * all->n;
    const int64_t bytes = entries * (int64_t)(all->packed ? sizeof(real_pack) : sizeof(real));
    const int64_t group = QN_MAX(group_bytes(all, tiling.tiles) / bytes, 1);
    const int64_t lead = AHEAD_BYTES / bytes + (tiling.tiles == 1 ? 1 : group);
    const bool gains_in_l2 = !IS_ZEN && group == 1 && bytes <= L1_ROOM_BYTES;
    const bool paced = !all->packed && (all->streams || gains_in_l2);
    if (paced) pace_along_rows(&work, all, QN_MAX(tiling.tiles, 1));
    if (all->packed && all->streams) work.ahead = packs_ahead(product_steps(all), lead);

    for (int64_t first = 0; first < all->count; first += group) {
        work.prefetches = paced && (all->streams || first + lead < all->count);
        if (paced) work.ahead = addresses_of(all, first + lead, work.pace * all->k);
        for (int i = 0; i < tiling.stacks; i++)
            run_stack(&tiling.stack[i], &work, all, first, QN_MIN(group, all->count - first));
    }
}
