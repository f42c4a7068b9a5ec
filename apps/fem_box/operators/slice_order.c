/* Which slices of a matrix are multiplied while the ghosts travel, and which afterwards. */
#include <quern/kernel.h>
#include <quern/select.h>

#include "operators/operator.h"

typedef struct {
    qn_box used, interior;
    int64_t first; /* the used box's row */
    bool early;
    qn_u8_1d flags;
} flag_slices_args;
QN_DECLARE_KERNEL(flag_slices);

QN_KERNEL_INLINE int64_t interior_number(const flag_slices_args *k, int64_t row) {
    if (row < k->first || row >= k->first + qn_box_volume(k->used)) return -FEM_SLICE_ROWS;
    int64_t at[3];
    qn_box_cell(k->used, row - k->first, at);
    return qn_box_contains(k->interior, at[0], at[1], at[2])
               ? qn_box_number(k->interior, at[0], at[1], at[2])
               : -FEM_SLICE_ROWS;
}

/* A slice lies in the interior if its ends do, and the interior skips no row between them. */
QN_KERNEL(flag_slices, k, slice) {
    const int64_t top = interior_number(k, slice * FEM_SLICE_ROWS);
    const int64_t bottom = interior_number(k, (slice + 1) * FEM_SLICE_ROWS - 1);
    qn_at(k->flags, slice) = (top >= 0 && bottom - top == FEM_SLICE_ROWS - 1) == k->early;
}

#if QN_PASS_HOST

static qn_status list_slices(const fem_node_space *space, bool early, qn_u8_1d flags,
                             fem_slice_set *set) {
    qn_exec *exec = space->exec;
    QN_TRY(qn_launch(exec, flag_slices, flags.extent[0], .used = space->lattice.used,
                     .interior = space->interior, .first = space->nodes.begin, .early = early,
                     .flags = flags));
    QN_TRY(qn_view_create(exec, &set->list, "slice order", QN_DEVICE, flags.extent[0]));
    return qn_select_flagged(exec, flags.ro, set->list, &set->count, QN_HOST);
}

qn_status fem_order_slices(fem_operator *op) {
    qn_u8_1d flags;
    QN_TRY(qn_view_create(op->space->exec, &flags, "slice flags", QN_DEVICE | QN_UNINITIALIZED,
                          op->slices.count));
    qn_status status = list_slices(op->space, true, flags, &op->early);
    if (status == QN_OK) status = list_slices(op->space, false, flags, &op->late);
    qn_view_free(op->space->exec, &flags);
    return status;
}

#endif
