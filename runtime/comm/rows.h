/* Moving the items of untyped fields: the step that packs, unpacks and copies for halos and
 * migration. */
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

typedef struct {
    qn_rows to, from;
    int64_t components, element_bytes;
    qn_const_f64_2d shift; /* if not empty, shift(r, c) is added to the doubles of row r */
} qn_row_move;

/* Queued like a kernel. */
qn_status qn_move_rows(qn_exec *exec, int64_t count, qn_row_move move) QN_MUST_CHECK;

QN_END_C

typedef qn_row_move qn_move_rows_u8_args, qn_move_rows_u32_args, qn_move_rows_u64_args,
    qn_shift_rows_args;
QN_DECLARE_KERNEL(qn_move_rows_u8);
QN_DECLARE_KERNEL(qn_move_rows_u32);
QN_DECLARE_KERNEL(qn_move_rows_u64);
QN_DECLARE_KERNEL(qn_shift_rows);

/* Adds rows of doubles. With `items`, which is sorted, row rows(s) of `from` goes onto item
 * items(s) of `to`. Without, the launch is of one iteration that adds `count` rows in turn. */
typedef struct {
    qn_row_move move;
    qn_const_u32_1d items;
    qn_const_i32_1d rows;
    int64_t count;
} qn_add_rows_args;
typedef qn_add_rows_args qn_add_rows_in_turn_args;
QN_DECLARE_KERNEL(qn_add_rows);
QN_DECLARE_KERNEL(qn_add_rows_in_turn);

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
