#include "stage.h"

#include "../variants.h"

typedef enum { STAGE, OVERWRITE, ADD } direction;

enum { LINES_AHEAD = 64, FEWEST_TO_SHUFFLE = 2 * LANES };

QN_INLINE void move_vector(direction way, real *array, real *buffer, real beta) {
    if (way == STAGE)
        PACK(store)(buffer, PACK(load)(array));
    else
        PACK(store)
    (array, way == ADD ? PACK(fma)(PACK(of)(beta), PACK(load)(array), PACK(load)(buffer))
                       : PACK(load)(buffer));
}

QN_INLINE void move_part(direction way, real *array, real *buffer, real beta, real_mask mask) {
    if (way == STAGE)
        PACK(store)(buffer, PACK(load_masked)(array, mask));
    else
        PACK(store_masked)
    (array, mask,
     way == ADD ? PACK(fma)(PACK(of)(beta), PACK(load_masked)(array, mask), PACK(load)(buffer))
                : PACK(load)(buffer));
}

QN_INLINE void move_entry(direction way, real *array, real *buffer, real beta) {
    if (way == STAGE)
        *buffer = *array;
    else
        *array = way == ADD ? multiply_add_one(beta, *array, *buffer) : *buffer;
}

/* `length` contiguous elements, whose vectors lie `step` apart in the buffer. The run that starts
 * at `later` is prefetched meanwhile. */
QN_INLINE void move_run(direction way, real *array, real *buffer, int64_t step, int64_t length,
                        real beta, intptr_t later) {
    for (; length >= LANES; length -= LANES, array += LANES, buffer += step) {
        prefetch(later);
        later += sizeof(real_pack);
        move_vector(way, array, buffer, beta);
    }
    prefetch(later + length * sizeof(real) - 1);
    if (length > 0) move_part(way, array, buffer, beta, PACK(first)(length));
}

/* The left layout: each entry is one run, far from the others. No hardware prefetcher follows so
 * many, so a second pair of indices walks ahead. */
QN_INLINE void move_batch_runs(direction way, const region *of, real *buffer, real beta) {
    const int64_t row = of->strides.row, column = of->strides.column;
    const int64_t step = staged_strides(true, of->rows, of->columns).batch;
    const int64_t entry = staged_strides(true, of->rows, of->columns).column;
    const int64_t lead = qn_ceil_div(LINES_AHEAD * CACHE_LINE / sizeof(real), of->count);
    real *start = of->corner + qn_gemm_offset(of->strides, of->first, 0, 0);
    int64_t later_i = lead / of->columns, later_j = lead % of->columns;
    for (int64_t i = 0; i < of->rows; i++)
        for (int64_t j = 0; j < of->columns; j++, buffer += entry) {
            real *run = start + i * row + j * column;
            const real *later = later_i < of->rows ? start + later_i * row + later_j * column : run;
            move_run(way, run, buffer, step, of->count, beta, (intptr_t)later);
            if (++later_j == of->columns) later_j = 0, later_i++;
        }
}

QN_INLINE void move_matrices(direction way, const region *of, real *buffer, bool packed,
                             real beta) {
    const qn_gemm_strides own = of->strides, staged = staged_strides(packed, of->rows, of->columns);
    const int64_t rows = of->rows, columns = of->columns;
    for (int64_t p = 0; p < of->count; p++) {
        real *matrix = of->corner + qn_gemm_offset(own, of->first + p, 0, 0);
        real *copy = buffer + (packed ? p / LANES * staged.batch + p % LANES : p * staged.batch);
        for (int64_t i = 0; i < rows; i++, matrix += own.row, copy += staged.row) {
            if (!packed && own.column == 1) {
                move_run(way, matrix, copy, LANES, columns, beta, (intptr_t)(matrix + own.row));
                continue;
            }
            for (int64_t j = 0; j < columns; j++)
                move_entry(way, matrix + j * own.column, copy + j * staged.column, beta);
        }
    }
}

/* Up to LANES contiguous columns of up to LANES entries become whole vectors of the buffer's rows.
 */
QN_INLINE void stage_square(const real *from, int64_t column, real *to, int64_t row, int64_t rows,
                            int64_t columns) {
    const real_mask mask = PACK(first)(rows);
    real_pack square[LANES];
    UNROLLED(j, LANES)
        square[j] = j < columns ? PACK(load_masked)(from + j * column, mask) : PACK(of)(0);
    PACK(transpose)(square);
    UNROLLED(i, LANES) {
        if (i < rows) PACK(store)(to + i * row, square[i]);
    }
}

static void stage_transposed(const region *of, real *buffer) {
    const qn_gemm_strides own = of->strides, staged = staged_strides(false, of->rows, of->columns);
    for (int64_t p = 0; p < of->count; p++, buffer += staged.batch) {
        const real *matrix = of->corner + qn_gemm_offset(own, of->first + p, 0, 0);
        for (int64_t j = 0; j < of->columns; j += LANES)
            for (int64_t i = 0; i < of->rows; i += LANES)
                stage_square(matrix + i + j * own.column, own.column, buffer + i * staged.row + j,
                             staged.row, QN_MIN(of->rows - i, LANES), of->columns - j);
    }
}

static bool batch_is_one_run(const region *of) {
    const int64_t pack = of->strides.pack;
    return pack == 1 ? of->strides.batch == 1 : of->first % pack + of->count <= pack;
}

void TYPED(qn_gemm_stage)(const region *from, real *buffer, bool packed) {
    if (packed && batch_is_one_run(from)) {
        move_batch_runs(STAGE, from, buffer, 0);
        return;
    }
    if (!packed && from->strides.row == 1 && from->strides.column != 1 &&
        from->rows * from->columns >= FEWEST_TO_SHUFFLE) {
        stage_transposed(from, buffer);
        return;
    }
    move_matrices(STAGE, from, buffer, packed, 0);
}

void TYPED(qn_gemm_merge)(const region *to, const real *buffer, bool packed, real beta) {
    const direction way = beta == 0 ? OVERWRITE : ADD;
    if (packed && batch_is_one_run(to))
        move_batch_runs(way, to, (real *)buffer, beta);
    else
        move_matrices(way, to, (real *)buffer, packed, beta);
}
