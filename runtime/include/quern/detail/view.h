/* The machinery behind view.h: typed macros reduce a view to a qn_any_view for untyped functions.
 * Nothing here is public. */
#ifndef QUERN_DETAIL_VIEW_H
#define QUERN_DETAIL_VIEW_H

#include <quern/memory.h>

QN_BEGIN_C

enum { QN_MAX_RANK = 4, QN_SPACE_MASK = 3, QN_UNIT_STRIDE = 1, QN_ANY_STRIDE = 2 };

typedef struct {
    const char *label;
    int32_t flags; /* those it was made with, and QN_LAYOUT_LEFT where native means that */
    int32_t owns;
} qn_view_origin;

/* `stride_kind` is never read: the size of what it points to carries one bit of the type. */
#define QN_VIEW_FIELDS(type, rank, kind)                                                           \
    type *data;                                                                                    \
    int64_t extent[rank];                                                                          \
    int64_t stride[rank];                                                                          \
    union {                                                                                        \
        qn_view_origin origin;                                                                     \
        char (*stride_kind)[kind];                                                                 \
    }

#define QN_VIEW_PAIR(name, const_name, type, rank, kind)                                           \
    typedef struct {                                                                               \
        QN_VIEW_FIELDS(const type, rank, kind);                                                    \
    } const_name;                                                                                  \
    typedef union {                                                                                \
        __extension__ struct { QN_VIEW_FIELDS(type, rank, kind); };                                \
        const_name ro;                                                                             \
    } name

#define QN_HAS_UNIT_STRIDE(view) (sizeof(*(view).stride_kind) == QN_UNIT_STRIDE)
#define QN_FIRST_STRIDE(view) (QN_HAS_UNIT_STRIDE(view) ? 1 : (view).stride[0])

/* ---- Compile-time checks, as expressions ---- */

#define QN_REQUIRE(condition) ((void)sizeof(char[(condition) ? 1 : -1]))
#define QN_WRITABLE(view) ((void)sizeof(*(view).data = *(view).data))
#define QN_SAME_ELEMENTS(to, from) ((void)sizeof((to) - (from)))

#define QN_FIFTH(a, b, c, d, fifth, ...) fifth
#define QN_BY_RANK(stem, ...) QN_FIFTH(__VA_ARGS__, stem##4, stem##3, stem##2, stem##1, none)
#define QN_COUNT_ARGUMENTS(...) QN_FIFTH(__VA_ARGS__, 4, 3, 2, 1, 0)
#define QN_FIRST_FOUR(a, b, c, d, ...) a, b, c, d
#define QN_ONE_FOR_EACH_AXIS(view, ...)                                                            \
    QN_REQUIRE(QN_COUNT_OF((view).extent) == QN_COUNT_ARGUMENTS(__VA_ARGS__))

/* ---- Indexing ---- */

/* In a check kernel: the element's address, or a harmless one after recording a fault. */
void *qn_checked_address(const void *view, int rank, size_t element_bytes, int64_t i, int64_t j,
                         int64_t k, int64_t l, const char *file, int line);

#if QN_PASS_CHECK
#define QN_ELEMENT(v, rank, offset, i, j, k, l)                                                    \
    (*(QN_REQUIRE(QN_COUNT_OF((v).extent) == (rank)),                                              \
       (__typeof__((v).data))qn_checked_address(&(v), rank, sizeof(*(v).data), i, j, k, l,         \
                                                __FILE__, __LINE__)))
#else
#define QN_ELEMENT(v, rank, offset, i, j, k, l)                                                    \
    (v).data[(QN_REQUIRE(QN_COUNT_OF((v).extent) == (rank)), offset)]
#endif

#define QN_AT_1(v, i) QN_ELEMENT(v, 1, (i)*QN_FIRST_STRIDE(v), i, 0, 0, 0)
#define QN_AT_2(v, i, j) QN_ELEMENT(v, 2, (i) * (v).stride[0] + (j) * (v).stride[1], i, j, 0, 0)
#define QN_AT_3(v, i, j, k)                                                                        \
    QN_ELEMENT(v, 3, (i) * (v).stride[0] + (j) * (v).stride[1] + (k) * (v).stride[2], i, j, k, 0)
#define QN_AT_4(v, i, j, k, l)                                                                     \
    QN_ELEMENT(v, 4,                                                                               \
               (i) * (v).stride[0] + (j) * (v).stride[1] + (k) * (v).stride[2] +                   \
                   (l) * (v).stride[3],                                                            \
               i, j, k, l)

#ifdef __CUDA_ARCH__
#define QN_LOAD_READ_ONLY(address) __ldg(address)
#else
#define QN_LOAD_READ_ONLY(address) (*(address))
#endif

QN_INLINE int64_t qn_extent_product(const int64_t *extent, int rank) {
    int64_t product = 1;
    for (int axis = 0; axis < rank; axis++) product *= extent[axis];
    return product;
}

#ifdef __cplusplus
#define QN_AUTO auto
#else
#define QN_AUTO __auto_type
#endif

#define QN_VIEW_RANGE(view, begin, end)                                                            \
    __extension__({                                                                                \
        QN_AUTO qn_part = (view);                                                                  \
        const int64_t qn_first = (begin);                                                          \
        QN_REQUIRE(QN_COUNT_OF(qn_part.extent) == 1);                                              \
        if (qn_first != 0) qn_part.data += qn_first * QN_FIRST_STRIDE(qn_part);                    \
        qn_part.extent[0] = (end)-qn_first;                                                        \
        qn_part.origin.owns = 0;                                                                   \
        qn_part;                                                                                   \
    })

/* ---- Untyped views ---- */

typedef struct {
    char *data;
    int rank;
    int64_t element_bytes;
    int64_t extent[QN_MAX_RANK], stride[QN_MAX_RANK];
    qn_view_origin origin;
} qn_any_view;

/* Where a typed view is stored, and what its type says. */
typedef struct {
    void *view;
    int rank;
    int64_t element_bytes;
    bool unit_stride;
} qn_view_slot;

typedef struct {
    int64_t of[QN_MAX_RANK];
} qn_extents;

typedef struct {
    int64_t begin, end, step;
} qn_slice;

typedef struct {
    qn_slice of[QN_MAX_RANK];
} qn_slices;

#define QN_TO_THE_END INT64_MIN
#define QN_DROP_AXIS INT64_MIN

static inline qn_view_slot qn_make_slot(void *view, int rank, size_t element_bytes, bool unit) {
    const qn_view_slot slot = {view, rank, (int64_t)element_bytes, unit};
    return slot;
}
static inline qn_extents qn_make_extents(int64_t a, int64_t b, int64_t c, int64_t d) {
    const qn_extents extents = {{a, b, c, d}};
    return extents;
}
static inline qn_slice qn_make_slice(int64_t begin, int64_t end, int64_t step) {
    const qn_slice slice = {begin, end, step};
    return slice;
}
static inline qn_slices qn_make_slices(qn_slice a, qn_slice b, qn_slice c, qn_slice d) {
    const qn_slices slices = {{a, b, c, d}};
    return slices;
}

qn_any_view qn_any_from_parts(const void *data, int rank, size_t element_bytes,
                              const int64_t *extent, const int64_t *stride, qn_view_origin origin);

#define QN_VIEW_ANY(v)                                                                             \
    qn_any_from_parts((v).data, QN_COUNT_OF((v).extent), sizeof(*(v).data), (v).extent,            \
                      (v).stride, (v).origin)
#define QN_VIEW_SLOT(v)                                                                            \
    qn_make_slot(v, QN_COUNT_OF((v)->extent), sizeof(*(v)->data), QN_HAS_UNIT_STRIDE(*(v)))
#define QN_EXTENTS(v, ...)                                                                         \
    (QN_ONE_FOR_EACH_AXIS(*(v), __VA_ARGS__),                                                      \
     qn_make_extents(QN_FIRST_FOUR(__VA_ARGS__, 1, 1, 1, 1)))
#define QN_SLICES(v, ...)                                                                          \
    (QN_ONE_FOR_EACH_AXIS(v, __VA_ARGS__),                                                         \
     qn_make_slices(QN_FIRST_FOUR(__VA_ARGS__, QN_ALL, QN_ALL, QN_ALL, QN_ALL)))
#define QN_VIEW_MIRROR(exec, mirror, v, space, copy)                                               \
    (QN_SAME_ELEMENTS((mirror)->data, (v).data),                                                   \
     qn_any_mirror(exec, QN_VIEW_SLOT(mirror), QN_VIEW_ANY(v), space, copy))
#define QN_VIEW_FILL(exec, v, value)                                                               \
    __extension__({                                                                                \
        QN_WRITABLE(v);                                                                            \
        const __typeof__(*(v).data) qn_filler = (value);                                           \
        qn_any_fill(exec, QN_VIEW_ANY(v), &qn_filler);                                             \
    })

qn_status qn_any_create(qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                        qn_extents extents) QN_MUST_CHECK;
void qn_any_free(qn_exec *exec, qn_view_slot slot);
qn_status qn_any_wrap(qn_exec *exec, qn_view_slot slot, const char *label, int flags,
                      const void *data, qn_extents extents) QN_MUST_CHECK;
qn_status qn_any_subview(qn_view_slot slot, qn_any_view whole, qn_slices slices) QN_MUST_CHECK;
qn_status qn_any_mirror(qn_exec *exec, qn_view_slot slot, qn_any_view view, qn_space space,
                        bool copy) QN_MUST_CHECK;
qn_status qn_any_copy(qn_exec *exec, qn_any_view to, qn_any_view from) QN_MUST_CHECK;
qn_status qn_any_fill(qn_exec *exec, qn_any_view view, const void *element) QN_MUST_CHECK;
qn_status qn_any_resize(qn_exec *exec, qn_view_slot slot, qn_extents extents) QN_MUST_CHECK;
qn_status qn_any_reserve(qn_exec *exec, qn_view_slot slot, int64_t count) QN_MUST_CHECK;

QN_END_C

#endif
