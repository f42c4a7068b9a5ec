#include "tile.h"

/* A tile of rows x columns vectors. Along rows, the last of each row may be partly filled. */
typedef struct {
    int rows, columns;
    bool along_rows;
    real_mask last;
} tile_shape;

typedef real_pack tile_sums[MOST_TILE_HEIGHT][MOST_TILE_WIDTH];

/* Hides where a value came from. Otherwise the compiler gives every row a pointer of its own, and
 * runs out of registers. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

/* Up to eight evenly spaced places, each one addressing mode away from these registers. */
typedef struct {
    int64_t stride, triple;
} spacing;

QN_INLINE spacing spaced_by(int64_t stride) {
    spacing by = {stride, 3 * stride};
    OPAQUE(by.stride);
    OPAQUE(by.triple);
    return by;
}

QN_INLINE real *place(const char *first, spacing by, int index) {
    if (index >= 5) first += by.triple, index -= 3;
    return (real *)(first + (index == 3 ? by.triple : index * by.stride));
}

QN_INLINE real_pack load_column(tile_shape tile, const char *row, spacing columns, int column) {
    if (!tile.along_rows) return PACK(load)(place(row, columns, column));
    const real *from = (const real *)row + (int64_t)column * LANES;
    return column == tile.columns - 1 ? PACK(load_masked)(from, tile.last) : PACK(load)(from);
}

QN_INLINE void store_column(tile_shape tile, char *row, spacing columns, int column,
                            real_pack value) {
    if (!tile.along_rows)
        PACK(store)(place(row, columns, column), value);
    else if (column == tile.columns - 1)
        PACK(store_masked)((real *)row + (int64_t)column * LANES, tile.last, value);
    else
        PACK(store)((real *)row + (int64_t)column * LANES, value);
}

/* A tile's place in A and B, as it moves through the depth. */
typedef struct {
    const char *a, *b;
    spacing a_rows, b_columns;
} cursor;

QN_INLINE void add_outer_product(tile_shape tile, tile_sums sum, const tile_work *work,
                                 cursor *at) {
    OPAQUE(at->a);
    OPAQUE(at->b);
    OPAQUE(at->a_rows.stride);
    if (!tile.along_rows) OPAQUE(at->b_columns.stride);
    real_pack b_entry[MOST_TILE_WIDTH];
    UNROLLED(s, tile.columns) b_entry[s] = load_column(tile, at->b, at->b_columns, s);
    UNROLLED(r, tile.rows) {
        const real *from = place(at->a, at->a_rows, r);
        const real_pack a_entry = tile.along_rows ? PACK(of)(*from) : PACK(load)(from);
        UNROLLED(s, tile.columns) sum[r][s] = PACK(fma)(a_entry, b_entry[s], sum[r][s]);
    }
    at->a += work->column.a;
    at->b += work->row.b;
}

QN_INLINE void prefetch_entries(const char *first, int64_t ahead, spacing by, int count) {
    intptr_t address = (intptr_t)first + ahead;
    UNROLLED(i, count) {
        OPAQUE(address);
        prefetch(address);
        address += by.stride;
    }
}

QN_INLINE void sum_products(tile_shape tile, tile_sums sum, tile_work *work, const char *a,
                            const char *b) {
    cursor at = {a, b, spaced_by(work->row.a)};
    if (!tile.along_rows) at.b_columns = spaced_by(work->column.b);
    UNROLLED(r, tile.rows)
        UNROLLED(s, tile.columns) sum[r][s] = PACK(of)(0);
    if (work->prefetching_depth != 0) {
        per_operand ahead = work->ahead;
        for (int64_t left = work->prefetching_depth; left != 0; left--) {
            if (tile.along_rows) {
                prefetch(ahead.a), ahead.a += work->pace.a;
                prefetch(ahead.b), ahead.b += work->pace.b;
                prefetch(ahead.c), ahead.c += work->pace.c;
            } else {
                prefetch_entries(at.a, ahead.a, at.a_rows, tile.rows);
                prefetch_entries(at.b, ahead.b, at.b_columns, tile.columns);
            }
            add_outer_product(tile, sum, work, &at);
        }
        work->ahead = ahead;
    }
    for (int64_t left = work->k - work->prefetching_depth; left != 0; left--)
        add_outer_product(tile, sum, work, &at);
}

/* All loads come before the first store, because a load that overlaps a recent partial store waits
 * for it. */
QN_INLINE void update_c(tile_shape tile, tile_sums sum, const tile_work *work, char *c) {
    const int64_t c_row = work->row.c;
    const spacing columns = tile.along_rows ? (spacing){0} : spaced_by(work->column.c);
    if (work->scales) {
        const real_pack alpha = PACK(of)(work->alpha);
        UNROLLED(r, tile.rows)
            UNROLLED(s, tile.columns) sum[r][s] *= alpha;
    }
    if (work->adds) {
        const real_pack beta = PACK(of)(work->beta);
        const char *row = c;
        UNROLLED(r, tile.rows) {
            OPAQUE(row);
            UNROLLED(s, tile.columns) {
                sum[r][s] = PACK(fma)(beta, load_column(tile, row, columns, s), sum[r][s]);
            }
            row += c_row;
        }
    }
    if (!tile.along_rows && work->ahead.c != 0)
        for (int r = 0; r < tile.rows; r++)
            prefetch_entries(c + r * c_row, work->ahead.c, columns, tile.columns);
    UNROLLED(r, tile.rows) {
        OPAQUE(c);
        UNROLLED(s, tile.columns) store_column(tile, c, columns, s, sum[r][s]);
        c += c_row;
    }
}

QN_INLINE void multiply_tiles(tile_shape tile, tile_work *work, const char *a, const char *b,
                              char *c) {
    int64_t left = work->count;
    do {
        tile_sums sum;
        sum_products(tile, sum, work, a, b);
        update_c(tile, sum, work, c);
        a += work->product.a;
        b += work->product.b;
        c += work->product.c;
    } while (--left != 0);
}

#define ROW_TILE(rows, columns)                                                                    \
    static void row_tile_##rows##x##columns(tile_work *work, const char *a, const char *b,         \
                                            char *c, int64_t last_lanes) {                         \
        multiply_tiles((tile_shape){rows, columns, true, PACK(first)(last_lanes)}, work, a, b, c); \
    }
#define BATCH_TILE(rows, columns)                                                                  \
    static void batch_tile_##rows##x##columns(tile_work *work, const char *a, const char *b,       \
                                              char *c, QN_UNUSED int64_t last_lanes) {             \
        multiply_tiles((tile_shape){rows, columns, false}, work, a, b, c);                         \
    }
#define ROW_TILE_ENTRY(rows, columns) [rows][columns] = row_tile_##rows##x##columns,
#define BATCH_TILE_ENTRY(rows, columns) [rows][columns] = batch_tile_##rows##x##columns,

#define UP_TO_4(X, columns) X(1, columns) X(2, columns) X(3, columns) X(4, columns)
#define UP_TO_5(X, columns) UP_TO_4(X, columns) X(5, columns)
#define UP_TO_6(X, columns) UP_TO_5(X, columns) X(6, columns)
#define UP_TO_8(X, columns) UP_TO_6(X, columns) X(7, columns) X(8, columns)
#if QN_VECTOR_REGISTERS == 32
#define ROW_TILES(X) UP_TO_8(X, 1) UP_TO_8(X, 2) UP_TO_8(X, 3) UP_TO_6(X, 4)
#define BATCH_TILES(X) UP_TO_5(X, 1) UP_TO_5(X, 2) UP_TO_5(X, 3) UP_TO_5(X, 4) UP_TO_5(X, 5)
#else
#define ROW_TILES(X) UP_TO_8(X, 1) UP_TO_6(X, 2)
#define BATCH_TILES(X) UP_TO_4(X, 1) UP_TO_4(X, 2) UP_TO_4(X, 3)
#endif

ROW_TILES(ROW_TILE)
BATCH_TILES(BATCH_TILE)

tile_function *const TYPED(qn_gemm_row_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1] = {
    ROW_TILES(ROW_TILE_ENTRY)};
tile_function *const TYPED(qn_gemm_batch_tiles)[MOST_TILE_HEIGHT + 1][MOST_TILE_WIDTH + 1] = {
    BATCH_TILES(BATCH_TILE_ENTRY)};
