/* Creating, borrowing and resizing views. */
#include "any_view.h"
#include "executor.h"

#include <inttypes.h>
#include <string.h>

/* A column at least this long is zeroed on its own, so that each thread first touches its rows. */
enum { LONG_COLUMN_BYTES = 1 << 20, SPARE_ROWS = 16 };

qn_any_view qn_any_from_parts(const void *data, int rank, size_t element_bytes,
                              const int64_t *extent, const int64_t *stride, qn_view_origin origin) {
    qn_any_view view = {.data = (char *)data,
                        .rank = rank,
                        .element_bytes = (int64_t)element_bytes,
                        .origin = origin};
    memcpy(view.extent, extent, (size_t)rank * sizeof *extent);
    memcpy(view.stride, stride, (size_t)rank * sizeof *stride);
    return view;
}

qn_any_view qn_any_load(qn_view_slot slot) {
    const char *typed = slot.view;
    qn_any_view view = {.rank = slot.rank, .element_bytes = slot.element_bytes};
    memcpy(&view.data, typed, sizeof view.data);
    memcpy(view.extent, typed + qn_extent_offset(), (size_t)slot.rank * sizeof(int64_t));
    memcpy(view.stride, typed + qn_stride_offset(slot.rank), (size_t)slot.rank * sizeof(int64_t));
    memcpy(&view.origin, typed + qn_origin_offset(slot.rank), sizeof view.origin);
    return view;
}

static void store(qn_view_slot slot, const qn_any_view *view) {
    char *typed = slot.view;
    memcpy(typed, &view->data, sizeof view->data);
    memcpy(typed + qn_extent_offset(), view->extent, (size_t)slot.rank * sizeof(int64_t));
    memcpy(typed + qn_stride_offset(slot.rank), view->stride, (size_t)slot.rank * sizeof(int64_t));
    memcpy(typed + qn_origin_offset(slot.rank), &view->origin, sizeof view->origin);
}

static void clear(qn_view_slot slot) {
    store(slot, &(qn_any_view){0});
}

static int resolve_layout(const qn_exec *exec, int flags) {
    if (!(flags & QN_LAYOUT_NATIVE)) return flags;
    const bool on_gpu = !qn_exec_is_host(exec) && (flags & QN_SPACE_MASK) == QN_DEVICE;
    return (flags & ~QN_LAYOUT_LEFT) | (on_gpu ? QN_LAYOUT_LEFT : QN_LAYOUT_RIGHT);
}

/* A dense view without memory. */
static qn_status lay_out(const qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                         const int64_t *extent, qn_any_view *view) {
    *view = (qn_any_view){.rank = slot.rank,
                          .element_bytes = slot.element_bytes,
                          .origin = {label, resolve_layout(exec, flags), false}};
    int64_t span_bytes = slot.element_bytes;
    for (int step = 0; step < slot.rank; step++) {
        const int axis = view->origin.flags & QN_LAYOUT_LEFT ? step : slot.rank - 1 - step;
        if (extent[axis] < 0)
            return qn_fail(QN_BAD_INPUT, "view '%s' cannot have the extent %" PRId64, label,
                           extent[axis]);
        view->extent[axis] = extent[axis];
        view->stride[axis] = span_bytes / slot.element_bytes;
        if (__builtin_mul_overflow(span_bytes, QN_MAX(extent[axis], 1), &span_bytes))
            return qn_fail(QN_BAD_INPUT, "view '%s' would have over 2^63 bytes", label);
    }
    return QN_OK;
}

static qn_status zero_new(qn_exec *exec, const qn_any_view *view, int64_t bytes) {
    const int64_t column = view->extent[0] * view->element_bytes;
    const bool by_columns = qn_exec_is_host(exec) && (view->origin.flags & QN_LAYOUT_LEFT) &&
                            column >= LONG_COLUMN_BYTES;
    const int64_t piece = by_columns ? column : bytes;
    for (int64_t done = 0; done < bytes; done += piece)
        QN_TRY(qn_zero_bytes(exec, view->data + done, qn_space_of(view), piece));
    return QN_OK;
}

static qn_status allocate(qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                          const int64_t *extent, qn_any_view *view) {
    QN_TRY(lay_out(exec, slot, label, flags, extent, view));
    const int64_t bytes = qn_extent_product(view->extent, view->rank) * view->element_bytes;
    void *block;
    QN_TRY(qn_alloc(exec, label, qn_space_of(view), bytes, &block));
    view->data = block;
    view->origin.label = qn_find_block(exec, block)->label;
    view->origin.owns = true;
    const qn_status status = flags & QN_UNINITIALIZED ? QN_OK : zero_new(exec, view, bytes);
    if (status != QN_OK) qn_free(exec, block);
    return status;
}

qn_status qn_any_create(qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                        qn_extents extents) {
    qn_any_view view;
    clear(slot);
    QN_TRY(allocate(exec, slot, label, flags, extents.of, &view));
    store(slot, &view);
    return QN_OK;
}

void qn_any_free(qn_exec *exec, qn_view_slot slot) {
    const qn_any_view view = qn_any_load(slot);
    if (view.origin.owns) qn_free(exec, view.data);
    clear(slot);
}

qn_status qn_any_wrap(qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                      const void *data, qn_extents extents) {
    qn_any_view view;
    clear(slot);
    QN_TRY(lay_out(exec, slot, label, flags, extents.of, &view));
    view.data = (char *)data;
    store(slot, &view);
    return QN_OK;
}

static qn_status check_contiguity(qn_view_slot slot, qn_any_view *view) {
    if (!slot.unit_stride) return QN_OK;
    if (view->extent[0] > 1 && view->stride[0] != 1)
        return qn_fail(QN_BAD_INPUT,
                       "this part of '%s' is not contiguous; use a _strided view for it",
                       qn_label_of(&view->origin));
    view->stride[0] = 1;
    return QN_OK;
}

static qn_status check_rank(qn_view_slot slot, const qn_any_view *view) {
    if (view->rank == slot.rank) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a view of rank %d cannot hold %d axes of '%s'", slot.rank,
                   view->rank, qn_label_of(&view->origin));
}

qn_status qn_any_subview(qn_view_slot slot, qn_any_view whole, qn_slices slices) {
    qn_any_view part = {.element_bytes = whole.element_bytes, .origin = whole.origin};
    int64_t offset = 0;
    for (int axis = 0; axis < whole.rank; axis++) {
        qn_slice slice = slices.of[axis];
        if (slice.end == QN_TO_THE_END) slice.end = whole.extent[axis];
        if (slice.begin < 0 || slice.end < slice.begin || slice.end > whole.extent[axis] ||
            (slice.step < 1 && slice.step != QN_DROP_AXIS))
            return qn_fail(QN_BAD_INPUT,
                           "[%" PRId64 ", %" PRId64 ") is not a forward slice of axis %d of '%s', "
                           "whose extent is %" PRId64,
                           slice.begin, slice.end, axis, qn_label_of(&whole.origin),
                           whole.extent[axis]);
        offset += slice.begin * whole.stride[axis];
        if (slice.step == QN_DROP_AXIS) continue;
        const int64_t extent = qn_ceil_div(slice.end - slice.begin, slice.step);
        part.extent[part.rank] = extent;
        part.stride[part.rank++] = whole.stride[axis] * (extent > 1 ? slice.step : 1);
    }
    QN_TRY(check_rank(slot, &part));
    QN_TRY(check_contiguity(slot, &part));
    part.data = whole.data ? whole.data + offset * whole.element_bytes : NULL;
    part.origin.owns = false;
    store(slot, &part);
    return QN_OK;
}

qn_status qn_any_mirror(qn_exec *exec, qn_view_slot slot, qn_any_view view, qn_space space,
                        bool copy) {
    QN_TRY(check_rank(slot, &view));
    const qn_space from = qn_space_of(&view);
    const bool usable = qn_exec_is_host(exec) || from == space || from == QN_PINNED;
    clear(slot);
    if (usable && (!slot.unit_stride || view.stride[0] == 1)) {
        view.origin.owns = false;
        store(slot, &view);
        return copy && space != QN_DEVICE ? exec->ops->fence(exec) : QN_OK;
    }

    qn_any_view mirror;
    const int layout = view.origin.flags & (QN_LAYOUT_LEFT | QN_LAYOUT_NATIVE);
    const int flags = (int)space | layout | QN_UNINITIALIZED;
    QN_TRY(allocate(exec, slot, qn_label_of(&view.origin), flags, view.extent, &mirror));
    const qn_status status = copy ? qn_any_copy(exec, mirror, view) : QN_OK;
    if (status == QN_OK)
        store(slot, &mirror);
    else
        qn_free(exec, mirror.data);
    return status;
}

qn_status qn_any_resize(qn_exec *exec, qn_view_slot slot, qn_extents extents) {
    qn_any_view old = qn_any_load(slot), resized;
    const char *label = qn_label_of(&old.origin);
    if (old.data && !old.origin.owns)
        return qn_fail(QN_BAD_INPUT, "view '%s' is borrowed, so it cannot be resized", label);
    if (old.data && memcmp(old.extent, extents.of, (size_t)slot.rank * sizeof(int64_t)) == 0)
        return QN_OK;
    QN_TRY(allocate(exec, slot, label, old.origin.flags, extents.of, &resized));

    qn_any_view kept = resized;
    for (int axis = 0; axis < slot.rank; axis++)
        kept.extent[axis] = old.extent[axis] = QN_MIN(old.extent[axis], resized.extent[axis]);
    const qn_status status = qn_any_copy(exec, kept, old);
    qn_free(exec, status == QN_OK ? old.data : resized.data);
    if (status == QN_OK) store(slot, &resized);
    return status;
}

qn_status qn_any_reserve(qn_exec *exec, qn_view_slot slot, int64_t count) {
    const qn_any_view view = qn_any_load(slot);
    if (count <= view.extent[0]) return QN_OK;
    qn_extents extents;
    memcpy(extents.of, view.extent, sizeof extents.of);
    extents.of[0] = count < INT64_MAX / 2 ? qn_round_up(count + count / 4, SPARE_ROWS) : count;
    return qn_any_resize(exec, slot, extents);
}
