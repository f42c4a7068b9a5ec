/* The steps of a register tile. tile.c makes them into functions for any strides, and square.c
 * into functions in which the strides are constants too. */
#ifndef GEMM_CPU_TILE_STEPS_H
#define GEMM_CPU_TILE_STEPS_H

#include "narrow.h"
#include "products.h"

/* A function of which each shape gets a copy. Under AddressSanitizer nothing is unrolled, so the
 * copies would only compile slowly. */
#ifdef __SANITIZE_ADDRESS__
#define FOR_EACH_SHAPE static __attribute__((noinline))
#else
#define FOR_EACH_SHAPE QN_INLINE
#endif

/* A tile of rows x columns vectors. All but the last two members are compile-time constants. */
typedef struct {
    int rows, columns;
    bool along_rows;
    bool fixed_strides;
    int lanes, last_lanes; /* of a row's vectors and of its last; 0 stands for the mask's */
    int64_t last_offset;   /* along rows, the bytes from a row's start to its last vector */
    real_mask mask;
} tile_shape;

enum { MOST_ROWS_OF_SUMS = 16, MOST_COLUMNS_OF_SUMS = 8 };

typedef real_pack tile_sums[MOST_ROWS_OF_SUMS][MOST_COLUMNS_OF_SUMS];

/* Hides where a value came from. Otherwise the compiler gives every row a pointer of its own, and
 * runs out of registers. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

/* Makes the compiler read what it needs from memory again. Otherwise it holds more across the loop
 * over the depth than there are registers for. */
#define FORGET(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* Evenly spaced places, of which PLACES are one addressing mode away from these registers. */
typedef struct {
    int64_t stride, triple, fivefold;
} spacing;

enum { PLACES = 7, LOWER_ROW = 4 };

QN_INLINE spacing spaced_by(tile_shape tile, int64_t stride, int places) {
    spacing by = {stride, 3 * stride, 5 * stride};
    if (!tile.fixed_strides && places > 5) OPAQUE(by.fivefold);
    return by;
}

QN_INLINE const char *place(tile_shape tile, const char *first, spacing *by, int index) {
    if (tile.fixed_strides || index == 0) return first + index * by->stride;
    if (index == 5) return first + by->fivefold;
    if (index % 3 == 0) {
        OPAQUE(by->triple);
        return first + index / 3 * by->triple;
    }
    OPAQUE(by->stride);
    return first + index * by->stride;
}

QN_INLINE spacing column_spacing(tile_shape tile, int64_t stride) {
    return tile.along_rows ? (spacing){0} : spaced_by(tile, stride, tile.columns);
}

QN_INLINE real *vector_in(tile_shape tile, const char *row, spacing *columns, int column) {
    if (!tile.along_rows) return (real *)place(tile, row, columns, column);
    if (column > 0 && column == tile.columns - 1) return (real *)(row + tile.last_offset);
    return (real *)row + (int64_t)column * tile.lanes;
}

QN_INLINE int lanes_in(tile_shape tile, int column) {
    return column == tile.columns - 1 ? tile.last_lanes : tile.lanes;
}

QN_INLINE real_pack load_lanes(tile_shape tile, const real *from, int lanes) {
    return lanes == 0 ? PACK(load_masked)(from, tile.mask) : load_narrow(from, lanes);
}

QN_INLINE real_pack load_column(tile_shape tile, const char *row, spacing *columns, int column) {
    return load_lanes(tile, vector_in(tile, row, columns, column), lanes_in(tile, column));
}

QN_INLINE void store_column(tile_shape tile, char *row, spacing *columns, int column,
                            real_pack value) {
    real *to = vector_in(tile, row, columns, column);
    const int lanes = lanes_in(tile, column);
    if (lanes == 0)
        PACK(store_masked)(to, tile.mask, value);
    else
        store_narrow(to, value, lanes);
}

/* A tile's place in A and B, as it moves through the depth. */
typedef struct {
    const char *a, *lower_a, *b; /* a tile of over PLACES rows has a second from LOWER_ROW */
    spacing a_rows, b_columns;
    int64_t a_step, b_step;
} cursor;

/* The processor makes a zero for nothing, where a copy of one may take an FMA unit's turn. */
QN_INLINE real_pack fresh_zero(void) {
    real_pack zero = {0};
#if defined(__AVX512F__)
    __asm__ volatile("vpxord %0, %0, %0" : "=v"(zero));
#endif
    return zero;
}

QN_INLINE cursor start_tile(tile_shape tile, tile_sums sum, const per_operand *row,
                            const per_operand *column, const char *a, const char *b) {
    UNROLLED(r, tile.rows)
        UNROLLED(s, tile.columns) sum[r][s] = fresh_zero();
    return (cursor){a,
                    tile.rows > PLACES ? a + LOWER_ROW * row->a : a,
                    b,
                    spaced_by(tile, row->a, tile.rows > PLACES ? LOWER_ROW : tile.rows),
                    column_spacing(tile, column->b),
                    column->a,
                    row->b};
}

QN_INLINE void add_outer_product(tile_shape tile, tile_sums sum, cursor *at) {
    const bool two_parts = tile.rows > PLACES && !tile.fixed_strides;
    OPAQUE(at->a);
    OPAQUE(at->b);
    if (two_parts) OPAQUE(at->lower_a);
    real_pack b_entry[MOST_COLUMNS_OF_SUMS];
    UNROLLED(s, tile.columns) b_entry[s] = in_register(load_column(tile, at->b, &at->b_columns, s));
    UNROLLED(r, tile.rows) {
        const real *from = (const real *)(two_parts && r >= LOWER_ROW
                                              ? place(tile, at->lower_a, &at->a_rows, r - LOWER_ROW)
                                              : place(tile, at->a, &at->a_rows, r));
        /* Half of the rows load A once for each vector, which is as many as the ports allow. */
        if (FOLDS_LOADS && tile.along_rows && tile.fixed_strides && r % 2 == 0) {
            UNROLLED(s, tile.columns)
                sum[r][s] = fma_narrow(from, b_entry[s], sum[r][s], lanes_in(tile, s));
            continue;
        }
        real_pack a_entry = tile.along_rows ? PACK(of)(*from) : load_lanes(tile, from, tile.lanes);
        if (tile.columns > 1) a_entry = in_register(a_entry);
        UNROLLED(s, tile.columns) sum[r][s] = PACK(fma)(a_entry, b_entry[s], sum[r][s]);
    }
    at->a += at->a_step;
    at->b += at->b_step;
    if (two_parts) at->lower_a += at->a_step;
}

/* Without `beta`, it is one. */
QN_INLINE void add_old_c(tile_shape tile, tile_sums sum, const real *beta, const char *c,
                         int64_t row, spacing *columns) {
    UNROLLED(r, tile.rows) {
        if (!tile.fixed_strides) OPAQUE(c);
        UNROLLED(s, tile.columns) {
            sum[r][s] =
                beta ? PACK(fma)(PACK(of)(*beta), load_column(tile, c, columns, s), sum[r][s])
                     : add_narrow(sum[r][s], vector_in(tile, c, columns, s), lanes_in(tile, s));
        }
        c += row;
    }
}

/* All loads come before the first store, because vectors may overlap. */
QN_INLINE void update_c(tile_shape tile, tile_sums sum, const factors *by, char *c, int64_t row,
                        int64_t column) {
    spacing columns = column_spacing(tile, column);
    const bool worth_a_branch = tile.fixed_strides || (tile.along_rows && tile.last_lanes != 0);
    if (worth_a_branch && __builtin_expect(by->are_one, true)) {
        add_old_c(tile, sum, NULL, c, row, &columns);
    } else {
        const real alpha = by->alpha, beta = by->beta;
        if (by->scales)
            UNROLLED(r, tile.rows)
                UNROLLED(s, tile.columns) sum[r][s] *= alpha;
        if (by->adds) add_old_c(tile, sum, &beta, c, row, &columns);
    }
    UNROLLED(r, tile.rows) {
        if (!tile.fixed_strides) OPAQUE(c);
        UNROLLED(s, tile.columns) store_column(tile, c, &columns, s, sum[r][s]);
        c += row;
    }
}

#endif
