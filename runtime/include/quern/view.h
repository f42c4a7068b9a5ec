/* Views: labelled, typed arrays of rank 1 to 4.
 *
 *     qn_f64_2d x;
 *     QN_TRY(qn_view_create(exec, &x, "x", QN_DEVICE | QN_LAYOUT_LEFT, n, 3));
 *     qn_at(x, i, 2) = 0.5;        in a kernel
 *     qn_view_free(exec, &x);
 *
 * A view is a small struct with public `data`, `extent[]` and `stride[]` (in elements). Copying the
 * struct borrows the array: nothing is counted, and the creator frees it once. `x.ro` is the same
 * array as a read-only view. An all-zero struct is a valid empty view.
 *
 * The types are qn_T_1d to qn_T_4d and qn_const_T_1d to qn_const_T_4d, for T in f32, f64, i8, u8,
 * i16, u16, i32, u32, i64 and u64. A _1d view is contiguous, so that its loops vectorise;
 * qn_T_strided is rank 1 with any stride. The macros below may evaluate a view argument more than
 * once. */
#ifndef QUERN_VIEW_H
#define QUERN_VIEW_H

#include <quern/detail/view.h>

/* Declares the view types prefix_name_1d ... prefix_const_name_4d of an element type. */
#define QN_DECLARE_VIEWS(prefix, name, type)                                                       \
    QN_VIEW_PAIR(prefix##_##name##_1d, prefix##_const_##name##_1d, type, 1, QN_UNIT_STRIDE);       \
    QN_VIEW_PAIR(prefix##_##name##_strided, prefix##_const_##name##_strided, type, 1,              \
                 QN_ANY_STRIDE);                                                                   \
    QN_VIEW_PAIR(prefix##_##name##_2d, prefix##_const_##name##_2d, type, 2, QN_ANY_STRIDE);        \
    QN_VIEW_PAIR(prefix##_##name##_3d, prefix##_const_##name##_3d, type, 3, QN_ANY_STRIDE);        \
    QN_VIEW_PAIR(prefix##_##name##_4d, prefix##_const_##name##_4d, type, 4, QN_ANY_STRIDE)

QN_DECLARE_VIEWS(qn, f32, float);
QN_DECLARE_VIEWS(qn, f64, double);
QN_DECLARE_VIEWS(qn, i8, int8_t);
QN_DECLARE_VIEWS(qn, u8, uint8_t);
QN_DECLARE_VIEWS(qn, i16, int16_t);
QN_DECLARE_VIEWS(qn, u16, uint16_t);
QN_DECLARE_VIEWS(qn, i32, int32_t);
QN_DECLARE_VIEWS(qn, u32, uint32_t);
QN_DECLARE_VIEWS(qn, i64, int64_t);
QN_DECLARE_VIEWS(qn, u64, uint64_t);

/* Flags, combined with a qn_space by `|`. The defaults are QN_DEVICE, QN_LAYOUT_RIGHT and zeroed.
 * A native view that the host can read is in C's order on every back end, as files take it. */
enum {
    QN_LAYOUT_RIGHT = 0,   /* the last index is contiguous, as in C */
    QN_LAYOUT_LEFT = 4,    /* the first index is contiguous, as in Fortran */
    QN_LAYOUT_NATIVE = 8,  /* left in the device memory of cuda and check, and otherwise right */
    QN_UNINITIALIZED = 16, /* not zeroed */
};

/* ---- In kernels, and on the host for memory that it may touch ---- */

/* qn_at(view, i, ...): the element, as an lvalue. The check back end tests indices and space. */
#define qn_at(view, ...) QN_BY_RANK(QN_AT_, __VA_ARGS__)(view, __VA_ARGS__)

/* The value of an element that no thread writes during the kernel. On a GPU it takes the read-only
 * path, which suits random access. For arithmetic element types. */
#define qn_fetch(view, ...) QN_LOAD_READ_ONLY(&qn_at(view, __VA_ARGS__))

#define qn_view_rank(view) QN_COUNT_OF((view).extent)
#define qn_view_size(view) qn_extent_product((view).extent, qn_view_rank(view))

/* ---- On the host. Each gives a qn_status unless it says otherwise. ---- */

/* qn_view_create(exec, &view, label, flags, extent...): allocates. The caller owns the view.
 * The threads that will work on a large array are the first to touch it. */
#define qn_view_create(exec, view, label, flags, ...)                                              \
    qn_any_create(exec, QN_VIEW_SLOT(view), label, flags, QN_EXTENTS(view, __VA_ARGS__))

/* Frees the array if this view came from create, resize, reserve or an allocating mirror, and
 * leaves an empty view. Gives nothing. */
#define qn_view_free(exec, view) qn_any_free(exec, QN_VIEW_SLOT(view))

/* qn_view_wrap(exec, &view, label, flags, pointer, extent...): borrows the caller's memory, which
 * is in the flags' space and layout, and the label. Set `stride[]` afterwards for any other layout.
 */
#define qn_view_wrap(exec, view, label, flags, pointer, ...)                                       \
    qn_any_wrap(exec, QN_VIEW_SLOT(view), label, flags, 1 ? (pointer) : (view)->data,              \
                QN_EXTENTS(view, __VA_ARGS__))

/* qn_subview(&part, whole, slice...): borrows part of a view, with one slice for each of its axes:
 * QN_ALL, QN_RANGE(begin, end), QN_STEP(begin, end, step), or QN_INDEX(i), which drops the axis. */
#define qn_subview(part, whole, ...)                                                               \
    (QN_SAME_ELEMENTS((part)->data, (whole).data),                                                 \
     qn_any_subview(QN_VIEW_SLOT(part), QN_VIEW_ANY(whole), QN_SLICES(whole, __VA_ARGS__)))
#define QN_ALL qn_make_slice(0, QN_TO_THE_END, 1)
#define QN_RANGE(begin, end) qn_make_slice(begin, end, 1)
#define QN_STEP(begin, end, step) qn_make_slice(begin, end, step)
#define QN_INDEX(i) qn_make_slice(i, (int64_t)(i) + 1, QN_DROP_AXIS)

/* Elements [begin, end) of a rank-1 view, as a borrowing view of the same type. Gives the view, in
 * kernels too, and does not check the range. */
#define qn_view_range(view, begin, end) QN_VIEW_RANGE(view, begin, end)

/* qn_view_mirror(exec, &mirror, view, space): a view of the same shape and layout that can be used
 * in `space`, with nothing copied. It borrows `view` where that is possible, and is allocated
 * otherwise; either way, free it. The mirror of a native view is native to its own space.
 * qn_view_mirror_copy also copies the contents. */
#define qn_view_mirror(exec, mirror, view, space) QN_VIEW_MIRROR(exec, mirror, view, space, false)
#define qn_view_mirror_copy(exec, mirror, view, space)                                             \
    QN_VIEW_MIRROR(exec, mirror, view, space, true)

/* Deep copy between views of equal extents, in any spaces and layouts. They must not overlap unless
 * they are the same view. It waits as qn_copy_bytes does. */
#define qn_view_copy(exec, to, from)                                                               \
    (QN_SAME_ELEMENTS((to).data, (from).data), QN_WRITABLE(to),                                    \
     qn_any_copy(exec, QN_VIEW_ANY(to), QN_VIEW_ANY(from)))

/* Sets every element. It waits as qn_zero_bytes does. */
#define qn_view_fill(exec, view, value) QN_VIEW_FILL(exec, view, value)

/* qn_view_resize(exec, &view, extent...): moves an owning view to a new array, keeping the elements
 * that both shapes have; new ones follow the flags it was created with. Views that borrowed the old
 * array dangle. On failure the view is unchanged. */
#define qn_view_resize(exec, view, ...)                                                            \
    qn_any_resize(exec, QN_VIEW_SLOT(view), QN_EXTENTS(view, __VA_ARGS__))

/* For growing buffers: if an owning view's first extent is under `count`, resizes it to that and
 * some room to spare. */
#define qn_view_reserve(exec, view, count) qn_any_reserve(exec, QN_VIEW_SLOT(view), count)

#endif
