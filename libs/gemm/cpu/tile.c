#include "tile.h"

#include "tile_steps.h"

/* The offset that paces the prefetches also counts the steps. */
QN_INLINE void sum_and_prefetch_rows(tile_shape tile, tile_sums sum, tile_work *work, cursor *at) {
    const per_operand ahead = work->ahead;
    const int64_t pace = work->pace;
    int64_t offset = -work->k * pace;
    do {
        OPAQUE(offset);
        prefetch_near(ahead.a + offset);
        prefetch_near(ahead.b + offset);
        prefetch_near(ahead.c + offset);
        add_outer_product(tile, sum, at);
    } while ((offset += pace) != 0);
    work->ahead = (per_operand){ahead.a + work->advance.a, ahead.b + work->advance.b,
                                ahead.c + work->advance.c};
}

QN_INLINE void prefetch_entries(const char *first, int64_t ahead, int64_t stride, int count) {
    intptr_t address = (intptr_t)first + ahead;
    UNROLLED(i, count) {
        OPAQUE(address);
        prefetch(address);
        address += stride;
    }
}

QN_INLINE void sum_and_prefetch_packs(tile_shape tile, tile_sums sum, const tile_work *work,
                                      cursor *at) {
    int64_t left = work->k;
    do {
        prefetch_entries(at->a, work->ahead.a, at->a_rows.stride, tile.rows);
        prefetch_entries(at->b, work->ahead.b, at->b_columns.stride, tile.columns);
        add_outer_product(tile, sum, at);
    } while (--left != 0);
}

QN_INLINE void sum_products(tile_shape tile, tile_sums sum, tile_work *work, const char *a,
                            const char *b, const char *c) {
    const bool whole_packs = !tile.along_rows && tile.lanes == LANES;
    cursor at = start_tile(tile, sum, &work->row, &work->column, a, b);
    if (tile.along_rows && work->prefetches) {
        sum_and_prefetch_rows(tile, sum, work, &at);
    } else if (whole_packs && work->prefetches) {
        sum_and_prefetch_packs(tile, sum, work, &at);
    } else {
        int64_t left = work->k;
        do add_outer_product(tile, sum, &at);
        while (--left != 0);
    }
    FORGET(work);
    if (whole_packs && work->ahead.c != 0)
        for (int r = 0; r < tile.rows; r++)
            prefetch_entries(c + r * work->row.c, work->ahead.c, work->column.c, tile.columns);
}

FOR_EACH_SHAPE void multiply_tiles(tile_shape tile, tile_work *work) {
    const char *a = work->a, *b = work->b;
    char *c = work->c;
    for (int64_t left = work->count;; a += work->step.a, b += work->step.b, c += work->step.c) {
        tile_sums sum;
        sum_products(tile, sum, work, a, b, c);
        update_c(tile, sum, &work->factors, c, work->row.c, work->column.c);
        if (--left == 0) return;
        FORGET(work);
    }
}

QN_INLINE void row_tiles(int rows, int width, tile_work *work) {
    multiply_tiles((tile_shape){.rows = rows,
                                .columns = QN_MAX(width, 1),
                                .along_rows = true,
                                .lanes = LANES,
                                .last_lanes = width == 0 ? 0 : LANES,
                                .last_offset = (work->entries - LANES) * (int64_t)sizeof(real),
                                .mask = PACK(first)(work->entries)},
                   work);
}

QN_INLINE void batch_tiles(int rows, int width, tile_work *work) {
    multiply_tiles((tile_shape){rows, width, .lanes = LANES, .last_lanes = LANES}, work);
}

QN_INLINE void ragged_tiles(int rows, int width, tile_work *work) {
    multiply_tiles((tile_shape){rows, width, .mask = PACK(first)(work->entries)}, work);
}

#define FUNCTION(kind, rows, width)                                                                \
    static void kind##_##rows##x##width(tile_work *work) {                                         \
        kind(rows, width, work);                                                                   \
    }
#define ENTRY(kind, rows, width) [rows][width] = kind##_##rows##x##width,

#define UP_TO_2(X, kind, width) X(kind, 1, width) X(kind, 2, width)
#define UP_TO_4(X, kind, width) UP_TO_2(X, kind, width) X(kind, 3, width) X(kind, 4, width)
#define UP_TO_5(X, kind, width) UP_TO_4(X, kind, width) X(kind, 5, width)
#define UP_TO_6(X, kind, width) UP_TO_5(X, kind, width) X(kind, 6, width)
#define UP_TO_8(X, kind, width) UP_TO_6(X, kind, width) X(kind, 7, width) X(kind, 8, width)
#define TWO_WIDTHS(HEIGHTS, X, kind) HEIGHTS(X, kind, 1) HEIGHTS(X, kind, 2)
#define THREE_WIDTHS(HEIGHTS, X, kind) TWO_WIDTHS(HEIGHTS, X, kind) HEIGHTS(X, kind, 3)
#define FIVE_WIDTHS(HEIGHTS, X, kind)                                                              \
    THREE_WIDTHS(HEIGHTS, X, kind) HEIGHTS(X, kind, 4) HEIGHTS(X, kind, 5)

#if QN_VECTOR_REGISTERS == 32
#define ROW_TILES(X)                                                                               \
    UP_TO_8(X, row_tiles, 0)                                                                       \
    THREE_WIDTHS(UP_TO_8, X, row_tiles) UP_TO_6(X, row_tiles, 4) UP_TO_5(X, row_tiles, 5)
#define BATCH_TILES(X) FIVE_WIDTHS(UP_TO_5, X, batch_tiles)
#else
#define ROW_TILES(X) UP_TO_8(X, row_tiles, 0) UP_TO_8(X, row_tiles, 1) UP_TO_6(X, row_tiles, 2)
#define BATCH_TILES(X) THREE_WIDTHS(UP_TO_4, X, batch_tiles)
#endif
#if defined(__AVX512F__)
#define RAGGED_TILES(X) FIVE_WIDTHS(UP_TO_4, X, ragged_tiles)
#else
#define RAGGED_TILES(X) TWO_WIDTHS(UP_TO_2, X, ragged_tiles)
#endif

ROW_TILES(FUNCTION)
BATCH_TILES(FUNCTION)
RAGGED_TILES(FUNCTION)

tile_table TYPED(qn_gemm_row_tiles) = {ROW_TILES(ENTRY)};
tile_table TYPED(qn_gemm_batch_tiles) = {BATCH_TILES(ENTRY)};
tile_table TYPED(qn_gemm_ragged_tiles) = {RAGGED_TILES(ENTRY)};
