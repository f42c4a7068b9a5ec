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
} qn_row_move;

/* Queued like a kernel. */
qn_status qn_move_rows(qn_exec *exec, int64_t count, qn_row_move move) QN_MUST_CHECK;

QN_END_C

typedef qn_row_move qn_move_rows_u8_args, qn_move_rows_u32_args, qn_move_rows_u64_args;
QN_DECLARE_KERNEL(qn_move_rows_u8);
QN_DECLARE_KERNEL(qn_move_rows_u32);
QN_DECLARE_KERNEL(qn_move_rows_u64);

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
