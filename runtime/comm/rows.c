#include "rows.h"

static uint64_t alignment_bits(const qn_rows *rows) {
    return (uintptr_t)rows->data | (uint64_t)rows->item_stride | (uint64_t)rows->component_stride;
}

qn_status qn_move_rows(qn_exec *exec, int64_t count, qn_row_move move) {
    if (count <= 0) return QN_OK;
    if (move.shift.data) return qn_launch_with(exec, qn_shift_rows, count, move);
    const uint64_t bits =
        alignment_bits(&move.to) | alignment_bits(&move.from) | (uint64_t)move.element_bytes;
    if (bits % 8 == 0) return qn_launch_with(exec, qn_move_rows_u64, count, move);
    if (bits % 4 == 0) return qn_launch_with(exec, qn_move_rows_u32, count, move);
    return qn_launch_with(exec, qn_move_rows_u8, count, move);
}
