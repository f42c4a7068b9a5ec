/* Deep copies and fills of views in any space and layout. */
#include "any_view.h"
#include "executor.h"
#include "strided_kernels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A view's axes, and one more for the words of an element. */
enum { MAX_AXES = QN_MAX_RANK + 1 };

typedef struct {
    int64_t extent, to_stride, from_stride; /* strides in bytes */
} axis;

/* A copy or fill as nested loops over words, the outermost first. */
typedef struct {
    char *to;
    const char *from;
    uint64_t value;
    int64_t word;
    int count;
    axis axes[MAX_AXES];
} loop_nest;

static int by_falling_stride(const void *left, const void *right) {
    const int64_t a = llabs(((const axis *)left)->to_stride);
    const int64_t b = llabs(((const axis *)right)->to_stride);
    return (a < b) - (a > b);
}

/* Orders the loops by the destination, and merges those that run on in both views. */
static void simplify(loop_nest *nest) {
    qsort(nest->axes, (size_t)nest->count, sizeof(axis), by_falling_stride);
    int kept = 0;
    for (int i = 0; i < nest->count; i++) {
        axis inner = nest->axes[i];
        if (inner.extent == 1) continue;
        if (kept > 0 && nest->axes[kept - 1].to_stride == inner.extent * inner.to_stride &&
            nest->axes[kept - 1].from_stride == inner.extent * inner.from_stride)
            inner.extent *= nest->axes[--kept].extent;
        nest->axes[kept++] = inner;
    }
    nest->count = kept;
}

static int64_t widest_word(const qn_any_view *to, const qn_any_view *from) {
    const uintptr_t bits =
        (uintptr_t)to->element_bytes | (uintptr_t)to->data | (from ? (uintptr_t)from->data : 0);
    return bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
}

/* With no `from`, the loops visit the first word of each element. */
static loop_nest loops_over(const qn_any_view *to, const qn_any_view *from) {
    loop_nest nest = {.to = to->data, .word = widest_word(to, from), .count = to->rank};
    for (int i = 0; i < to->rank; i++)
        nest.axes[i] = (axis){to->extent[i], to->stride[i] * to->element_bytes,
                              from ? from->stride[i] * to->element_bytes : 0};
    if (from) {
        nest.from = from->data;
        nest.axes[nest.count++] = (axis){to->element_bytes / nest.word, nest.word, nest.word};
    }
    simplify(&nest);
    return nest;
}

static bool is_one_run(const loop_nest *nest) {
    return nest->count == 0 || (nest->count == 1 && nest->axes[0].to_stride == nest->word &&
                                nest->axes[0].from_stride == nest->word);
}

static int64_t bytes_of(const qn_any_view *view) {
    return qn_extent_product(view->extent, view->rank) * view->element_bytes;
}

static bool is_dense(const qn_any_view *view) {
    const loop_nest nest = loops_over(view, view);
    return is_one_run(&nest);
}

static qn_status launch_move(qn_exec *exec, bool by_host, int64_t word, qn_shape shape,
                             qn_strided_args args) {
    if (by_host && !qn_exec_is_host(exec)) {
        const qn_kernel_form *form = word == 8   ? &qn_host_form_qn_move_u64
                                     : word == 4 ? &qn_host_form_qn_move_u32
                                                 : &qn_host_form_qn_move_u8;
        QN_TRY(exec->ops->fence(exec));
        form->run(&args, &(qn_work){.shape = &shape, .end = qn_extent_product(shape.end, 4)});
        return QN_OK;
    }
    if (word == 8) return qn_launch_with(exec, qn_move_u64, shape, args);
    if (word == 4) return qn_launch_with(exec, qn_move_u32, shape, args);
    return qn_launch_with(exec, qn_move_u8, shape, args);
}

/* A kernel takes the inner four loops. */
static qn_status run_loops(qn_exec *exec, bool by_host, const loop_nest *nest) {
    const axis outer = nest->count == MAX_AXES ? nest->axes[0] : (axis){1, 0, 0};
    qn_shape shape = qn_range_4d(1, 1, 1, 1);
    qn_strided_args args = {.value = nest->value};
    for (int i = nest->count - 1, slot = 3; i >= 0 && slot >= 0; i--, slot--) {
        shape.end[slot] = nest->axes[i].extent;
        args.to_stride[slot] = nest->axes[i].to_stride / nest->word;
        args.from_stride[slot] = nest->axes[i].from_stride / nest->word;
    }
    for (int64_t i = 0; i < outer.extent; i++) {
        args.to = nest->to + i * outer.to_stride;
        args.from = nest->from ? nest->from + i * outer.from_stride : NULL;
        QN_TRY(launch_move(exec, by_host, nest->word, shape, args));
    }
    return QN_OK;
}

/* For views that the host, or else a kernel, can both touch. */
static qn_status copy_directly(qn_exec *exec, const qn_any_view *to, const qn_any_view *from) {
    const qn_space to_space = qn_space_of(to), from_space = qn_space_of(from);
    const loop_nest nest = loops_over(to, from);
    if (is_one_run(&nest))
        return qn_move_bytes(exec, to->data, to_space, from->data, from_space, bytes_of(to));
    QN_TRY(run_loops(exec, to_space != QN_DEVICE && from_space != QN_DEVICE, &nest));
    return to_space == QN_DEVICE && from_space == QN_DEVICE ? QN_OK : exec->ops->fence(exec);
}

static qn_status make_stage(qn_exec *exec, const qn_any_view *like, qn_space space,
                            qn_any_view *stage) {
    const bool keep_strides = is_dense(like);
    *stage = *like;
    stage->origin.flags = (int32_t)space;
    for (int64_t i = like->rank - 1, stride = 1; i >= 0 && !keep_strides; i--) {
        stage->stride[i] = stride;
        stride *= like->extent[i];
    }
    void *block;
    QN_TRY(qn_alloc(exec, "copy stage", space, bytes_of(like), &block));
    stage->data = block;
    return QN_OK;
}

/* Only runs of bytes cross between host and device. A dense host view crosses as it is, and the
 * device rearranges it; any other is packed on the host first. */
static qn_status copy_across(qn_exec *exec, const qn_any_view *to, const qn_any_view *from) {
    const bool upward = qn_space_of(to) == QN_DEVICE;
    const qn_any_view *host = upward ? from : to;
    qn_any_view host_stage = {0}, device_stage = {0};
    const qn_any_view *path[4] = {from};
    int length = 1;

    const bool packed = is_dense(host);
    qn_status status = packed ? QN_OK : make_stage(exec, host, QN_HOST, &host_stage);
    if (status == QN_OK) status = make_stage(exec, host, QN_DEVICE, &device_stage);
    if (upward && !packed) path[length++] = &host_stage;
    path[length++] = &device_stage;
    if (!upward && !packed) path[length++] = &host_stage;
    path[length++] = to;
    for (int i = 1; i < length && status == QN_OK; i++)
        status = copy_directly(exec, path[i], path[i - 1]);
    qn_free(exec, host_stage.data);
    qn_free(exec, device_stage.data);
    return status;
}

static qn_status copy(qn_exec *exec, const qn_any_view *to, const qn_any_view *from) {
    const qn_space to_space = qn_space_of(to), from_space = qn_space_of(from);
    const bool same = to->data == from->data &&
                      memcmp(to->stride, from->stride, (size_t)to->rank * sizeof(int64_t)) == 0;
    if (same || bytes_of(to) == 0) return qn_move_bytes(exec, NULL, to_space, NULL, from_space, 0);
    const bool across = !qn_exec_is_host(exec) && to_space != from_space && to_space != QN_PINNED &&
                        from_space != QN_PINNED;
    const loop_nest nest = loops_over(to, from);
    return across && !is_one_run(&nest) ? copy_across(exec, to, from)
                                        : copy_directly(exec, to, from);
}

qn_status qn_any_copy(qn_exec *exec, qn_any_view to, qn_any_view from) {
    const char *to_label = qn_label_of(&to.origin), *from_label = qn_label_of(&from.origin);
    if (to.rank != from.rank)
        return qn_fail(QN_BAD_INPUT, "cannot copy '%s' of rank %d to '%s' of rank %d", from_label,
                       from.rank, to_label, to.rank);
    for (int i = 0; i < to.rank; i++)
        if (to.extent[i] != from.extent[i])
            return qn_fail(QN_BAD_INPUT,
                           "cannot copy '%s' to '%s': axis %d has the extents %" PRId64
                           " and %" PRId64,
                           from_label, to_label, i, from.extent[i], to.extent[i]);
    qn_event event = {.kind = QN_EVENT_COPY,
                      .label = to_label,
                      .to = {qn_space_of(&to), to_label, to.data},
                      .from = {qn_space_of(&from), from_label, from.data},
                      .bytes = bytes_of(&to)};
    qn_event_begin(exec, &event);
    const qn_status status = copy(exec, &to, &from);
    qn_event_end(exec, &event);
    return status;
}

static uint64_t word_at(const unsigned char *bytes, int64_t word) {
    uint64_t wide;
    uint32_t narrow;
    if (word == 1) return bytes[0];
    memcpy(word == 8 ? (void *)&wide : (void *)&narrow, bytes, (size_t)word);
    return word == 8 ? wide : narrow;
}

qn_status qn_any_fill(qn_exec *exec, qn_any_view view, const void *element) {
    const unsigned char *bytes = element;
    if (bytes_of(&view) == 0) return QN_OK;
    bool zero = true;
    for (int64_t i = 0; i < view.element_bytes; i++) zero &= bytes[i] == 0;
    if (zero && is_dense(&view))
        return qn_zero_bytes(exec, view.data, qn_space_of(&view), bytes_of(&view));

    loop_nest nest = loops_over(&view, NULL);
    for (int64_t offset = 0; offset < view.element_bytes; offset += nest.word) {
        nest.to = view.data + offset;
        nest.value = word_at(bytes + offset, nest.word);
        QN_TRY(run_loops(exec, qn_space_of(&view) != QN_DEVICE, &nest));
    }
    return QN_OK;
}
