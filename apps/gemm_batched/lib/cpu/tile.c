#include "tile.h"

/* A tile of rows x columns vectors. Along rows, the last of each row may be partly filled. */
typedef struct {
    int rows, columns;
    bool along_rows;
    lane_mask last;
} tile_shape;

typedef vector tile_sums[MOST_TILE_HEIGHT][MOST_TILE_WIDTH];

/* Keeps a pointer that walks down rows a single register, which the compiler would otherwise trade
 * for a table of offsets on the stack. */
QN_INLINE real *next_row(real *row, int64_t stride) {
    row += stride;
    __asm__("" : "+r"(row));
    return row;
}

QN_INLINE vector load_column(tile_shape tile, const real *row, int column, int64_t stride) {
    if (!tile.along_rows) return load(row + column * stride);
    const real *from = row + (int64_t)column * LANES;
    return column == tile.columns - 1 ? load_part(from, tile.last) : load(from);
}

QN_INLINE void store_column(tile_shape tile, real *row, int column, int64_t stride, vector value) {
    if (!tile.along_rows)
        store(row + column * stride, value);
    else if (column == tile.columns - 1)
        store_part(row + (int64_t)column * LANES, tile.last, value);
    else
        store(row + (int64_t)column * LANES, value);
}

QN_INLINE void add_outer_product(tile_shape tile, tile_sums sum, const real *a, int64_t a_row,
                                 const real *b, int64_t b_column) {
    vector b_entry[MOST_TILE_WIDTH];
    UNROLLED(s, tile.columns)
    b_entry[s] = load_column(tile, b, s, b_column);
    UNROLLED(r, tile.rows) {
        const vector a_entry = tile.along_rows ? splat(a[r * a_row]) : load(a + r * a_row);
        UNROLLED(s, tile.columns) sum[r][s] = multiply_add(a_entry, b_entry[s], sum[r][s]);
    }
}

/* All loads come before the first store, because a load that overlaps a recent partial store waits
 * for it. */
QN_INLINE void update_c(tile_shape tile, tile_sums sum, const tile_work *work, real *c) {
    const int64_t c_row = work->row.c, c_column = work->column.c;
    if (work->scales) {
        const vector alpha = splat(work->alpha);
        UNROLLED(r, tile.rows) UNROLLED(s, tile.columns) sum[r][s] *= alpha;
    }
    if (work->adds) {
        const vector beta = splat(work->beta);
        real *row = c;
        UNROLLED(r, tile.rows) {
            UNROLLED(s, tile.columns)
            sum[r][s] = multiply_add(beta, load_column(tile, row, s, c_column), sum[r][s]);
            row = next_row(row, c_row);
        }
    }
    __asm__ volatile("" : "+r"(c));
    UNROLLED(r, tile.rows) {
        UNROLLED(s, tile.columns) store_column(tile, c, s, c_column, sum[r][s]);
        c = next_row(c, c_row);
    }
}

QN_INLINE void advance(per_operand *ahead, const per_operand *step) {
    ahead->a += step->a;
    ahead->b += step->b;
    ahead->c += step->c;
}

QN_INLINE void prefetch_lines(per_operand *ahead, const tile_work *work) {
    prefetch(ahead->a);
    prefetch(ahead->b);
    prefetch(ahead->c);
    advance(ahead, &work->step);
}

QN_INLINE void prefetch_runs(per_operand *ahead, tile_work *work) {
    int64_t left = work->prefetches;
    do {
        const int64_t along = work->along_run;
        if (ahead->a <= work->last.a) prefetch(ahead->a + along);
        if (ahead->b <= work->last.b) prefetch(ahead->b + along);
        if (ahead->c <= work->last.c) prefetch(ahead->c + along);
        work->along_run = along + CACHE_LINE;
        if (work->along_run == work->run_bytes) {
            work->along_run = 0;
            advance(ahead, &work->step);
        }
    } while (--left != 0);
}

QN_INLINE void multiply_tile(tile_shape tile, tile_work *work, const real *a, const real *b,
                             real *c, per_operand *ahead) {
    const int64_t a_row = work->row.a, a_column = work->column.a;
    const int64_t b_row = work->row.b, b_column = work->column.b;
    tile_sums sum;
    UNROLLED(r, tile.rows) UNROLLED(s, tile.columns) sum[r][s] = splat(0);
    for (int64_t l = work->prefetching_depth; l != 0; l--, a += a_column, b += b_row) {
        if (tile.along_rows)
            prefetch_lines(ahead, work);
        else
            prefetch_runs(ahead, work);
        add_outer_product(tile, sum, a, a_row, b, b_column);
    }
    for (int64_t l = work->k - work->prefetching_depth; l != 0; l--, a += a_column, b += b_row)
        add_outer_product(tile, sum, a, a_row, b, b_column);
    update_c(tile, sum, work, c);
}

QN_INLINE void multiply_stack(tile_shape tile, tile_work *work, const tile_stack *stack) {
    const real *a_top = work->a + stack->corner.a, *b = work->b + stack->corner.b;
    real *c_top = work->c + stack->corner.c;
    per_operand ahead = work->ahead;
    int64_t left = work->count;
    do {
        const real *a = a_top;
        real *c = c_top;
        int64_t tiles = stack->tiles;
        do {
            multiply_tile(tile, work, a, b, c, &ahead);
            a += tile.rows * work->row.a;
            c += tile.rows * work->row.c;
        } while (--tiles != 0);
        a_top += work->product.a;
        b += work->product.b;
        c_top += work->product.c;
    } while (--left != 0);
    work->ahead = ahead;
}

#define ROW_TILE(rows, columns)                                                                    \
    static void row_tile_##rows##x##columns(tile_work *work, const tile_stack *stack) {            \
        multiply_stack((tile_shape){rows, columns, true, first_lanes(stack->last_lanes)}, work, stack); \
    }
#define BATCH_TILE(height, width)                                                                  \
    static void batch_tile_##height##x##width(tile_work *work, const tile_stack *stack) {          \
        multiply_stack((tile_shape){.rows = (height), .columns = (width)}, work, stack);           \
    }
#define ROW_TILE_ENTRY(rows, columns) [rows][columns] = row_tile_##rows##x##columns,
#define BATCH_TILE_ENTRY(rows, columns) [rows][columns] = batch_tile_##rows##x##columns,

#define UP_TO_4(X, columns) X(1, columns) X(2, columns) X(3, columns) X(4, columns)
#define UP_TO_5(X, columns) UP_TO_4(X, columns) X(5, columns)
#define UP_TO_6(X, columns) UP_TO_5(X, columns) X(6, columns)
#define UP_TO_8(X, columns) UP_TO_6(X, columns) X(7, columns) X(8, columns)
#if VECTOR_REGISTERS == 32
#define ROW_TILES(X) UP_TO_8(X, 1) UP_TO_8(X, 2) UP_TO_8(X, 3) UP_TO_6(X, 4)
#define BATCH_TILES(X) UP_TO_5(X, 1) UP_TO_5(X, 2) UP_TO_5(X, 3) UP_TO_5(X, 4) UP_TO_5(X, 5)
#else
#define ROW_TILES(X) UP_TO_8(X, 1) UP_TO_6(X, 2)
#define BATCH_TILES(X) UP_TO_4(X, 1) UP_TO_4(X, 2) UP_TO_4(X, 3)
#endif

ROW_TILES(ROW_TILE)
BATCH_TILES(BATCH_TILE)

tile_function *const TYPED(qn_gemm_row_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1] = {ROW_TILES(ROW_TILE_ENTRY)};
tile_function *const TYPED(qn_gemm_batch_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1] = {BATCH_TILES(BATCH_TILE_ENTRY)};
