#include "rows.h"

/* Elements of one word are the common case, and are spared the loops. */
#define DEFINE_MOVE(name, word)                                                                    \
    QN_KERNEL(name, k, row) {                                                                      \
        char *to = qn_row_at(&k->to, row);                                                         \
        const char *from = qn_row_at(&k->from, row);                                               \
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

QN_KERNEL(qn_shift_rows, k, row) {
    qn_shift_row(k, row);
}

QN_INLINE void add_row(const qn_row_move *move, int64_t row) {
    char *to = qn_row_at(&move->to, row), *from = qn_row_at(&move->from, row);
    for (int64_t c = 0; c < move->components; c++)
        *qn_component_at(&move->to, to, c) += *qn_component_at(&move->from, from, c);
}

QN_KERNEL(qn_add_rows, k, first) {
    const uint32_t item = qn_at(k->items, first);
    if (first > 0 && qn_at(k->items, first - 1) == item) return;
    for (int64_t s = first; s < k->count && qn_at(k->items, s) == item; s++)
        add_row(&k->move, qn_at(k->rows, s));
}
