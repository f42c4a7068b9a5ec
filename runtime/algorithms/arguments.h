/* What the algorithms ask of their arguments. */
#ifndef QUERN_ALGORITHMS_ARGUMENTS_H
#define QUERN_ALGORITHMS_ARGUMENTS_H

#include <inttypes.h>

#include <quern/view.h>

/* Refuses a rank-1 view that kernels cannot touch, or that has fewer than `least` elements. */
#define QN_REQUIRE_VIEW(exec, view, least)                                                         \
    QN_TRY(qn_require_view(exec, __func__, #view, (view).origin, (view).extent[0], least))

/* Refuses a rank-1 view whose indices do not fit int32_t. */
#define QN_REQUIRE_32_BIT(view) QN_TRY(qn_require_32_bit(__func__, #view, (view).extent[0]))

/* Calls the function of this name for the executor's kind of hardware. */
#if QN_HAVE_CUDA
#define QN_ON_HARDWARE(exec, name, ...)                                                            \
    (qn_exec_backend(exec) == QN_BACKEND_CUDA ? qn_cuda_##name(exec, __VA_ARGS__)                  \
                                              : qn_host_##name(exec, __VA_ARGS__))
#else
#define QN_ON_HARDWARE(exec, name, ...) qn_host_##name(exec, __VA_ARGS__)
#endif

static inline qn_status qn_require_view(const qn_exec *exec, const char *function, const char *name,
                                        qn_view_origin origin, int64_t extent, int64_t least) {
    if (extent < least) {
        return qn_fail(QN_BAD_INPUT, "%s: `%s` has %" PRId64 " elements, but needs %" PRId64,
                       function, name, extent, least);
    }
    if (extent > 0 && (origin.flags & QN_SPACE_MASK) == QN_HOST && !qn_exec_is_host(exec)) {
        return qn_fail(QN_BAD_INPUT, "%s: `%s` is in host memory; copy it to the device first",
                       function, name);
    }
    return QN_OK;
}

static inline qn_status qn_require_32_bit(const char *function, const char *name, int64_t extent) {
    if (extent <= INT32_MAX) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s: `%s` has %" PRId64 " elements, and the limit is %d", function,
                   name, extent, INT32_MAX);
}

#endif
