#include "rows.h"

QN_INLINE char *row_at(const qn_rows *rows, int64_t row) {
    return rows->data + (rows->index ? rows->index[row] : row) * rows->item_stride;
}

/* Elements of one word are the common case, and are spared the loops. */
#define DEFINE_MOVE(name, word)                                                                    \
    QN_KERNEL(name, k, row) {                                                                      \
        char *to = row_at(&k->to, row);                                                            \
        const char *from = row_at(&k->from, row);                                                  \
        const int64_t words = k->element_bytes / (int64_t)sizeof(word);                            \
        if (words == 1 && k->components == 1) {                                                    \
            *(word *)to = *(const word *)from;                                                     \
            return;                                                                                \
        }                                                                                          \
        for (int64_t w = 0; w < words; w++)                                                        \
            for (int64_t c = 0; c < k->components; c++)                                            \
                ((word *)(to + c * k->to.component_stride))[w] =                                   \
                    ((const word *)(from + c * k->from.component_stride))[w];                      \
    }

DEFINE_MOVE(qn_move_rows_u8, uint8_t)
DEFINE_MOVE(qn_move_rows_u32, uint32_t)
DEFINE_MOVE(qn_move_rows_u64, uint64_t)

QN_INLINE double *component_at(const qn_rows *rows, char *row, int64_t component) {
    return (double *)(row + component * rows->component_stride);
}

QN_KERNEL(qn_shift_rows, k, row) {
    char *to = row_at(&k->to, row), *from = row_at(&k->from, row);
    if (k->components == 3 && k->shift.extent[1] == 3) {
        /* Positions: with all loads before the stores, a GPU waits for memory once. */
        double moved[3];
        for (int c = 0; c < 3; c++)
            moved[c] = *component_at(&k->from, from, c) + qn_at(k->shift, row, c);
        for (int c = 0; c < 3; c++) *component_at(&k->to, to, c) = moved[c];
        return;
    }
    for (int64_t c = 0; c < k->components; c++) {
        const double value = *component_at(&k->from, from, c);
        *component_at(&k->to, to, c) =
            c < k->shift.extent[1] ? value + qn_at(k->shift, row, c) : value;
    }
}

QN_INLINE void add_row(const qn_row_move *move, int64_t row) {
    char *to = row_at(&move->to, row), *from = row_at(&move->from, row);
    for (int64_t c = 0; c < move->components; c++)
        *component_at(&move->to, to, c) += *component_at(&move->from, from, c);
}

QN_KERNEL(qn_add_rows, k, first) {
    const uint32_t item = qn_at(k->items, first);
    if (first > 0 && qn_at(k->items, first - 1) == item) return;
    for (int64_t s = first; s < k->count && qn_at(k->items, s) == item; s++)
        add_row(&k->move, qn_at(k->rows, s));
}

QN_KERNEL(qn_add_rows_in_turn, k, only) {
    (void)only;
    const qn_row_move move = k->move;
    for (int64_t row = 0; row < k->count; row++) add_row(&move, row);
}
