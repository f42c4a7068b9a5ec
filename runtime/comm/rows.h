/* Moving the items of untyped fields: gathering, scattering and adding them. */
#ifndef QUERN_COMM_ROWS_H
#define QUERN_COMM_ROWS_H

#include <quern/kernel.h>
#include <quern/view.h>

QN_BEGIN_C

/* Items in device memory. Row r is item index(r), or item r if there is no index. */
typedef struct {
    char *data;
    int64_t item_stride, component_stride; /* in bytes */
    const int32_t *index;
} qn_rows;

QN_INLINE char *qn_row_at(const qn_rows *rows, int64_t row) {
    return rows->data + (rows->index ? rows->index[row] : row) * rows->item_stride;
}

typedef struct {
    qn_rows to, from;
    int64_t components, element_bytes;
    qn_const_f64_2d shift; /* if not empty, shift(r, c) is added to the doubles of row r */
} qn_row_move;

QN_INLINE double *qn_component_at(const qn_rows *rows, char *row, int64_t component) {
    return (double *)(row + component * rows->component_stride);
}

QN_INLINE void qn_shift_row(const qn_row_move *move, int64_t row) {
    char *to = qn_row_at(&move->to, row), *from = qn_row_at(&move->from, row);
    if (move->components == 3 && move->shift.extent[1] == 3) {
        /* Positions: with all loads before the stores, a GPU waits for memory once. */
        double moved[3];
        for (int c = 0; c < 3; c++)
            moved[c] = *qn_component_at(&move->from, from, c) + qn_at(move->shift, row, c);
        for (int c = 0; c < 3; c++) *qn_component_at(&move->to, to, c) = moved[c];
        return;
    }
    for (int64_t c = 0; c < move->components; c++) {
        const double value = *qn_component_at(&move->from, from, c);
        *qn_component_at(&move->to, to, c) =
            c < move->shift.extent[1] ? value + qn_at(move->shift, row, c) : value;
    }
}

/* The shifts from entry `first` on. */
QN_INLINE qn_const_f64_2d qn_shifts_from(qn_const_f64_2d shift, int64_t first) {
    if (!shift.data) return shift;
    shift.data += first * shift.stride[0];
    shift.extent[0] -= first;
    return shift;
}

/* Queued like a kernel. */
qn_status qn_move_rows(qn_exec *exec, int64_t count, qn_row_move move) QN_MUST_CHECK;

QN_END_C

typedef qn_row_move qn_move_rows_u8_args, qn_move_rows_u32_args, qn_move_rows_u64_args,
    qn_shift_rows_args;
QN_DECLARE_KERNEL(qn_move_rows_u8);
QN_DECLARE_KERNEL(qn_move_rows_u32);
QN_DECLARE_KERNEL(qn_move_rows_u64);
QN_DECLARE_KERNEL(qn_shift_rows);

/* Adds row rows(s) of `from`, of doubles, onto that of `to`, which is item items(s). `items` is
 * sorted. */
typedef struct {
    qn_row_move move;
    qn_const_u32_1d items;
    qn_const_i32_1d rows;
    int64_t count;
} qn_add_rows_args;
QN_DECLARE_KERNEL(qn_add_rows);

static inline int64_t qn_components_of(const qn_any_view *field) {
    return field->rank > 1 ? field->extent[1] : 1;
}

/* Rows from item `first` on, or those that `index` lists from its entry `first` on. */
static inline qn_rows qn_rows_of(const qn_any_view *field, const int32_t *index, int64_t first) {
    const int64_t item_stride = field->stride[0] * field->element_bytes;
    const qn_rows rows = {index || first == 0 ? field->data : field->data + first * item_stride,
                          item_stride,
                          field->rank > 1 ? field->stride[1] * field->element_bytes : 0,
                          index ? index + first : NULL};
    return rows;
}

/* The fewest bits, and at least one, that hold every index under `count`. */
static inline int qn_index_bits(int64_t count) {
    int bits = 1;
    while ((int64_t)1 << bits < count) bits++;
    return bits;
}

#endif
