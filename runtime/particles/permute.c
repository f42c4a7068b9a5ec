/* Putting a set's items in a new order. */
#include <quern/kernel.h>
#include <quern/view.h>

enum { WIDE = 8, NARROW = 4 };

/* Up to so many components of 8 and of 4 bytes. An item's loads are all in flight together. */
typedef struct {
    qn_const_i32_1d from;
    int wide, narrow;
    const uint64_t *wide_from[WIDE];
    uint64_t *wide_to[WIDE];
    const uint32_t *narrow_from[NARROW];
    uint32_t *narrow_to[NARROW];
} qn_permute_items_args;
QN_DECLARE_KERNEL(qn_permute_items);

QN_KERNEL(qn_permute_items, k, i) {
    const int32_t from = qn_at(k->from, i);
    uint64_t wide[WIDE];
    uint32_t narrow[NARROW];
    QN_STAY_SCALAR();
    QN_UNROLL(8)
    for (int n = 0; n < WIDE; n++) wide[n] = n < k->wide && from >= 0 ? k->wide_from[n][from] : 0;
    QN_UNROLL(4)
    for (int n = 0; n < NARROW; n++)
        narrow[n] = n < k->narrow && from >= 0 ? k->narrow_from[n][from] : 0;
    QN_UNROLL(8)
    for (int n = 0; n < WIDE; n++)
        if (n < k->wide) k->wide_to[n][i] = wide[n];
    QN_UNROLL(4)
    for (int n = 0; n < NARROW; n++)
        if (n < k->narrow) k->narrow_to[n][i] = narrow[n];
}

/* One component. */
typedef struct {
    qn_const_i32_1d from;
    const void *values;
    void *permuted;
} qn_gather_u64_args, qn_gather_u32_args, qn_gather_u8_args;
QN_DECLARE_KERNEL(qn_gather_u64);
QN_DECLARE_KERNEL(qn_gather_u32);
QN_DECLARE_KERNEL(qn_gather_u8);

#define GATHER(type, k, i)                                                                         \
    QN_STAY_SCALAR();                                                                              \
    const int32_t from = qn_at((k)->from, i);                                                      \
    ((type *)(k)->permuted)[i] = from < 0 ? 0 : QN_LOAD_READ_ONLY((const type *)(k)->values + from)

QN_KERNEL(qn_gather_u64, k, i) {
#if !QN_PASS_CUDA
    enum { AHEAD = 96 };
    if (i + AHEAD < k->from.extent[0])
        __builtin_prefetch((const uint64_t *)k->values + qn_at(k->from, i + AHEAD));
#endif
    GATHER(uint64_t, k, i);
}

QN_KERNEL(qn_gather_u32, k, i) {
    GATHER(uint32_t, k, i);
}

QN_KERNEL(qn_gather_u8, k, i) {
    GATHER(uint8_t, k, i);
}

#if QN_PASS_HOST
#include "field.h"

static bool needs_permuting(const qn_field *field) {
    return (field->flags & (QN_MIGRATES | QN_UNIFORM)) == QN_MIGRATES;
}

static qn_status launch_together(qn_exec *exec, qn_permute_items_args *args) {
    if (args->wide + args->narrow == 0) return QN_OK;
    QN_TRY(qn_launch_with(exec, qn_permute_items, args->from.extent[0], *args));
    args->wide = args->narrow = 0;
    return QN_OK;
}

/* Adds a field to the next launch, which writes it to the memory that its twin had. */
static qn_status permute_into_twin(qn_columns *set, qn_field *field, qn_field *twin,
                                   qn_permute_items_args *args) {
    const qn_any_view before = qn_field_any(field);
    qn_field_swap(set, field, twin);
    for (int component = 0; component < field->width; component++) {
        const int64_t first = component * before.stride[1];
        if (before.element_bytes == 8 ? args->wide == WIDE : args->narrow == NARROW)
            QN_TRY(launch_together(set->app->exec, args));
        if (before.element_bytes == 8) {
            args->wide_from[args->wide] = (const uint64_t *)twin->block + first;
            args->wide_to[args->wide++] = (uint64_t *)field->block + first;
        } else {
            args->narrow_from[args->narrow] = (const uint32_t *)twin->block + first;
            args->narrow_to[args->narrow++] = (uint32_t *)field->block + first;
        }
    }
    return QN_OK;
}

/* A field of the scratch's shape takes its place, and any other is copied back. */
static qn_status permute_through(qn_columns *set, qn_field *field, qn_field *scratch,
                                 qn_const_i32_1d from) {
    qn_exec *exec = set->app->exec;
    const qn_any_view view = qn_field_any(field);
    const int64_t count = from.extent[0], bytes = view.element_bytes;
    for (int component = 0; component < field->width; component++) {
        char *values = view.data + component * view.stride[1] * bytes;
        const qn_gather_u64_args args = {
            .from = from, .values = values, .permuted = scratch->block};
        QN_TRY(bytes == 8   ? qn_launch_with(exec, qn_gather_u64, count, args)
               : bytes == 4 ? qn_launch_with(exec, qn_gather_u32, count, args)
                            : qn_launch_with(exec, qn_gather_u8, count, args));
        if (field->width == 1 && bytes == 8 && !(field->flags & QN_GHOST_ROOM))
            qn_field_swap(set, field, scratch);
        else
            QN_TRY(
                qn_copy_bytes(exec, values, QN_DEVICE, scratch->block, QN_DEVICE, count * bytes));
    }
    return QN_OK;
}

/* Allocates scratch for the purpose if none is free. */
static qn_status permute_alone(qn_columns *set, qn_field *field, qn_const_i32_1d from) {
    qn_field *scratch = qn_idle_scratch(set, 8, 0);
    if (scratch) return permute_through(set, field, scratch, from);
    qn_field own = {.name = "scratch", .width = 1, .item_bytes = 8};
    QN_TRY(qn_alloc(set->app->exec, own.name, QN_DEVICE, 8 * set->room, &own.block));
    const qn_status status = permute_through(set, field, &own, from);
    qn_free(set->app->exec, own.block);
    return status;
}

qn_status qn_columns_permute(qn_columns *set, qn_const_i32_1d from) {
    if (from.extent[0] > set->room) return qn_fail(QN_BAD_INPUT, "a permutation needs more room");
    qn_permute_items_args together = {.from = from};

    /* Twins hold the old order until the launch, and count as lent to this view meanwhile. */
    qn_u8_1d holder;
    qn_status status = QN_OK;
    QN_EACH_FIELD(field, set->fields) {
        if (!needs_permuting(field) || status != QN_OK) continue;
        qn_field *twin = set->options.double_buffered && field->item_bytes >= 4 * field->width
                             ? qn_idle_scratch(set, field->item_bytes, field->flags)
                             : NULL;
        status =
            twin ? permute_into_twin(set, field, twin, &together) : permute_alone(set, field, from);
        if (twin) twin->view.slot.view = &holder;
    }
    QN_EACH_FIELD(scratch, set->scratch) {
        if (scratch->view.slot.view == &holder) scratch->view.slot.view = NULL;
    }
    QN_TRY(status);
    set->count = from.extent[0];
    set->ghosts = 0;
    return launch_together(set->app->exec, &together);
}
#endif
