/* The slices of a matrix, from its pattern alone. */
#include <quern/kernel.h>
#include <quern/scan.h>

#include "operators/sparse.h"

typedef struct {
    fem_sparse_matrix csr, sliced;
    bool plain;
} measure_slices_args, list_shared_columns_args, list_own_columns_args;
QN_DECLARE_KERNEL(measure_slices);
QN_DECLARE_KERNEL(list_shared_columns);
QN_DECLARE_KERNEL(list_own_columns);

enum { UNSHARED = -1, ENDED = INT32_MAX };

/* Merges the rows' columns, each less its row's place in the slice, and counts them. `merged` may
 * be NULL. It gives up after `most`, or if a row would then read outside the vector. */
QN_KERNEL_INLINE int64_t merge_rows(const fem_sparse_matrix *csr, int64_t slice, int64_t most,
                                    int32_t *merged) {
    const int64_t top = slice * FEM_SLICE_ROWS, last = csr->offsets.extent[0] - 1 - FEM_SLICE_ROWS;
    int64_t next[FEM_SLICE_ROWS], least = UNSHARED;
    int32_t head[FEM_SLICE_ROWS];
    for (int place = 0; place < FEM_SLICE_ROWS; place++) {
        next[place] = qn_at(csr->offsets, top + place);
        head[place] = UNSHARED;
    }
    for (int64_t count = 0;; count++) {
        int32_t following = ENDED;
        for (int place = 0; place < FEM_SLICE_ROWS; place++) {
            if (head[place] == least)
                head[place] = next[place] < qn_at(csr->offsets, top + place + 1)
                                  ? qn_at(csr->columns, next[place]++) - place
                                  : (int32_t)ENDED;
            following = QN_MIN(following, head[place]);
        }
        if (following == ENDED) return count;
        if (following < 0 || following > last || count == most) return UNSHARED;
        least = following;
        if (merged) merged[count] = following;
    }
}

/* Leaves the slice's counts of values and of columns in its offsets. */
QN_KERNEL(measure_slices, k, slice) {
    int64_t longest = 0;
    for (int64_t row = slice * FEM_SLICE_ROWS; row < (slice + 1) * FEM_SLICE_ROWS; row++)
        longest = QN_MAX(longest, qn_at(k->csr.offsets, row + 1) - qn_at(k->csr.offsets, row));
    const int64_t own_bytes = FEM_SLICE_ROWS * (sizeof(double) + sizeof(int32_t));
    const int64_t shared_bytes = FEM_SLICE_ROWS * sizeof(double) + sizeof(int32_t);
    const int64_t shared =
        k->plain ? (int64_t)UNSHARED
                 : merge_rows(&k->csr, slice, longest * own_bytes / shared_bytes, NULL);
    qn_at(k->sliced.offsets, slice) = FEM_SLICE_ROWS * (shared == UNSHARED ? longest : shared);
    qn_at(k->sliced.column_offsets, slice) = shared == UNSHARED ? FEM_SLICE_ROWS * longest : shared;
}

QN_KERNEL(list_shared_columns, k, slice) {
    const fem_sparse_row to = fem_sliced_row(&k->sliced, slice, 0);
    if (to.column_step == 1 && to.entries > 0)
        merge_rows(&k->csr, slice, to.entries, &qn_at(k->sliced.columns, to.column));
}

QN_KERNEL_2D(list_own_columns, k, slice, place) {
    const fem_sparse_row to = fem_sliced_row(&k->sliced, slice, (int)place);
    if (to.column_step == 1) return;
    const int64_t row = slice * FEM_SLICE_ROWS + place;
    const fem_sparse_row from = fem_sparse_row_of(&k->csr, row);
    int32_t column = (int32_t)row;
    for (int64_t entry = 0; entry < to.entries; entry++) {
        if (entry < from.entries)
            column = qn_at(k->csr.columns, from.column + entry);
        else if (k->plain)
            column = -1;
        qn_at(k->sliced.columns, to.column + entry * FEM_SLICE_ROWS) = column;
    }
}

#if QN_PASS_HOST

void fem_sparse_free(qn_exec *exec, fem_sparse_matrix *matrix) {
    qn_view_free(exec, &matrix->offsets);
    qn_view_free(exec, &matrix->column_offsets);
    qn_view_free(exec, &matrix->columns);
    qn_view_free(exec, &matrix->values);
}

static qn_status find_slices(qn_exec *exec, int64_t slices, measure_slices_args *work,
                             int64_t *values) {
    enum { UNSET = QN_DEVICE | QN_UNINITIALIZED };
    fem_sparse_matrix *sliced = &work->sliced;
    int64_t columns = 0;
    QN_TRY(qn_view_create(exec, &sliced->offsets, "slice offsets", UNSET, slices + 1));
    QN_TRY(qn_view_create(exec, &sliced->column_offsets, "column offsets", UNSET, slices + 1));
    QN_TRY(qn_launch_with(exec, measure_slices, slices, *work));
    QN_TRY(qn_offset_scan_i64(exec, qn_view_range(sliced->offsets, 0, slices).ro, sliced->offsets,
                              values));
    QN_TRY(qn_offset_scan_i64(exec, qn_view_range(sliced->column_offsets, 0, slices).ro,
                              sliced->column_offsets, &columns));
    QN_TRY(qn_view_create(exec, &sliced->columns, "slice columns", UNSET, columns));
    QN_TRY(qn_launch_with(exec, list_shared_columns, slices, *work));
    return qn_launch_with(exec, list_own_columns, qn_range_2d(slices, FEM_SLICE_ROWS), *work);
}

qn_status fem_sparse_slice(qn_exec *exec, int64_t slices, bool plain, fem_sparse_matrix *matrix,
                           int64_t *values) {
    measure_slices_args work = {.csr = *matrix, .plain = plain};
    const qn_status status = find_slices(exec, slices, &work, values);
    fem_sparse_free(exec, matrix);
    *matrix = work.sliced;
    return status;
}

#endif
