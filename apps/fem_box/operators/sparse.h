/* Matrices with stored indices, for any pattern: compressed rows (CSR), and slices (sliced ELL).
 * Nothing here knows of a mesh.
 *
 * A slice is FEM_SLICE_ROWS consecutive rows. Its values go entry by entry, with the rows side by
 * side, and short rows are filled up with zeros. Its columns are kept in one of two ways:
 *
 *     own       one beside each value
 *     shared    one for each entry: the first row's, and the n-th row has the n-th after that
 *
 * A slice shares its columns where that takes fewer bytes, although it then needs an entry for
 * every diagonal that any of its rows is on. */
#ifndef FEM_OPERATORS_SPARSE_H
#define FEM_OPERATORS_SPARSE_H

#include <quern/view.h>

QN_BEGIN_C

enum { FEM_SLICE_ROWS = 32 };

/* A row's columns ascend. All zeros is an empty matrix. */
typedef struct {
    qn_i64_1d offsets;        /* of each row's values, or each slice's */
    qn_i64_1d column_offsets; /* of each slice's columns; empty for CSR */
    qn_i32_1d columns;
    qn_f64_1d values;
} fem_sparse_matrix;

/* Entries to spare after CSR's last, for loads that overshoot. */
enum { FEM_CSR_SPARE = 16 };

QN_KERNEL_INLINE double fem_csr_row(const fem_sparse_matrix *matrix, const qn_const_f64_1d *in,
                                    int64_t row) {
    double sum = 0;
    const int64_t end = qn_at(matrix->offsets, row + 1);
    for (int64_t entry = qn_at(matrix->offsets, row); entry < end; entry++)
        sum += qn_at(matrix->values, entry) * qn_at(*in, qn_at(matrix->columns, entry));
    return sum;
}

/* Entry e of a row has the value values[value + e value_step], and the column
 * columns[column + e column_step] + shift. */
typedef struct {
    int64_t value, column;
    int entries, value_step, column_step, shift;
} fem_sparse_row;

QN_KERNEL_INLINE fem_sparse_row fem_sliced_row(const fem_sparse_matrix *matrix, int64_t slice,
                                               int place) {
    const int64_t value = qn_fetch(matrix->offsets, slice);
    const int64_t column = qn_fetch(matrix->column_offsets, slice);
    const int entries =
        (int)((uint64_t)(qn_fetch(matrix->offsets, slice + 1) - value) / FEM_SLICE_ROWS);
    const bool shared = qn_fetch(matrix->column_offsets, slice + 1) - column == entries;
    const fem_sparse_row row = {
        value + place,  shared ? column : column + place, entries,
        FEM_SLICE_ROWS, shared ? 1 : FEM_SLICE_ROWS,      shared ? place : 0};
    return row;
}

QN_KERNEL_INLINE fem_sparse_row fem_sparse_row_of(const fem_sparse_matrix *matrix, int64_t number) {
    if (matrix->column_offsets.extent[0] > 0)
        return fem_sliced_row(matrix, number / FEM_SLICE_ROWS, (int)(number % FEM_SLICE_ROWS));
    const int64_t first = qn_at(matrix->offsets, number);
    const fem_sparse_row row = {first, first, (int)(qn_at(matrix->offsets, number + 1) - first),
                                1,     1,     0};
    return row;
}

/* Finds where a row's values are for `count` columns that it has. The
 * bisections go in step, so that their loads overlap. A filler's column is the row's last again, or
 * else negative, which sorts last. */
QN_KERNEL_INLINE void fem_sparse_find(const fem_sparse_matrix *matrix, const fem_sparse_row *row,
                                      int count, const int32_t *columns, int64_t *found) {
    for (int n = 0; n < count; n++) found[n] = row->column;
    for (int left = row->entries; left > 1; left -= left / 2) {
        const int64_t half = (int64_t)(left / 2) * row->column_step;
        QN_UNROLL(8)
        for (int n = 0; n < count; n++) {
            QN_STAY_SCALAR();
            const uint32_t middle = (uint32_t)qn_at(matrix->columns, found[n] + half);
            found[n] += half & -(int64_t)(middle <= (uint32_t)(columns[n] - row->shift));
        }
    }
    const int spread = row->column_step == 1 ? row->value_step : 1;
    for (int n = 0; n < count; n++) found[n] = row->value + (found[n] - row->column) * spread;
}

/* The rest is local. */

void fem_sparse_free(qn_exec *exec, fem_sparse_matrix *matrix);

/* Turns the pattern of a square CSR matrix into that of its first `slices` slices, which must be
 * whole and hold all its entries. It has no values yet, and needs *values of them. `plain` gives
 * sliced ELL as libraries take it: no columns are shared, and a filler's is -1. The caller frees
 * *matrix, even after a failure. */
qn_status fem_sparse_slice(qn_exec *exec, int64_t slices, bool plain, fem_sparse_matrix *matrix,
                           int64_t *values) QN_MUST_CHECK;

/* Slices by their numbers, or the first `count` if there is no list. CSR's rows are taken in slices
 * too. */
typedef struct {
    int64_t count;
    qn_i32_1d list;
} fem_slice_set;

QN_KERNEL_INLINE int64_t fem_slice_of(const fem_slice_set *set, int64_t member) {
    return set->list.extent[0] > 0 ? qn_fetch(set->list, member) : member;
}

/* out = A in for those slices' rows, whose part of the dot product of `in` and `out` goes to
 * `energy`, in device memory. Fillers multiply values of `in`, so all of those must be finite. */
typedef qn_status fem_sparse_product(qn_exec *exec, const fem_sparse_matrix *matrix,
                                     fem_slice_set slices, qn_const_f64_1d in, qn_f64_1d out,
                                     double *energy);
fem_sparse_product fem_csr_product, fem_sliced_product;

QN_END_C

#endif
