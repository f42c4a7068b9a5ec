/* Untyped views, as the core's files share them. */
#ifndef QUERN_CORE_ANY_VIEW_H
#define QUERN_CORE_ANY_VIEW_H

#include <quern/view.h>

qn_any_view qn_any_load(qn_view_slot slot);

static inline qn_space qn_space_of(const qn_any_view *view) {
    return (qn_space)(view->origin.flags & QN_SPACE_MASK);
}

static inline const char *qn_label_of(const qn_view_origin *origin) {
    return origin->label ? origin->label : "unnamed";
}

/* Every typed view is a pointer, `rank` extents, `rank` strides and an origin. */
static inline size_t qn_extent_offset(void) {
    return offsetof(qn_const_u8_1d, extent);
}
static inline size_t qn_stride_offset(int rank) {
    return qn_extent_offset() + (size_t)rank * sizeof(int64_t);
}
static inline size_t qn_origin_offset(int rank) {
    return qn_stride_offset(rank) + (size_t)rank * sizeof(int64_t);
}

#endif
