/* The machinery behind kernel.h that all passes share. Nothing here is public. */
#ifndef QUERN_DETAIL_KERNEL_H
#define QUERN_DETAIL_KERNEL_H

#include <quern/detail/form.h>
#include <quern/reducer.h>
#include <quern/team.h>

/* ---- Launchers ---- */

#ifdef __cplusplus
#define QN_EXTERN extern "C"
#define QN_EXPORT extern "C"
static inline qn_shape qn_to_shape(qn_shape shape) {
    return shape;
}
static inline qn_shape qn_to_shape(int64_t count) {
    return qn_range(0, count);
}
#define QN_SHAPE(shape) qn_to_shape(shape)
#define QN_ARGS(name, ...) (__extension__ name##_args{__VA_ARGS__})
#else
#define QN_EXTERN extern
#define QN_EXPORT
static inline qn_shape qn_same_shape(qn_shape shape) {
    return shape;
}
static inline qn_shape qn_count_shape(int64_t count) {
    return qn_range(0, count);
}
#define QN_SHAPE(shape) _Generic((shape), qn_shape : qn_same_shape, default : qn_count_shape)(shape)
#define QN_ARGS(name, ...) ((name##_args){__VA_ARGS__})
#endif

#ifdef QN_HOST_ONLY
#define QN_CHECK_FORM_OF(name) NULL
#else
#define QN_CHECK_FORM_OF(name) &qn_check_form_##name
#endif
#if QN_HAVE_CUDA && !defined(QN_HOST_ONLY)
#define QN_CUDA_FORM_OF(name) &qn_cuda_form_##name
#else
#define QN_CUDA_FORM_OF(name) NULL
#endif

#define QN_DECLARE_FORMS(symbol)                                                                   \
    QN_EXTERN const qn_kernel_form qn_host_form_##symbol;                                          \
    QN_EXTERN const qn_kernel_form qn_check_form_##symbol;                                         \
    QN_EXTERN const qn_kernel_form qn_cuda_form_##symbol

#define QN_DISPATCH(symbol, result, space, value_bytes)                                            \
    const qn_kernel_forms forms = {&qn_host_form_##symbol, QN_CHECK_FORM_OF(symbol),               \
                                   QN_CUDA_FORM_OF(symbol), sizeof args, value_bytes};             \
    return qn_dispatch(exec, &forms, &shape, &args, result, space)

/* A sum and a maximum of doubles have one C type, so a kernel's kind is spelled out: its pattern
 * and its reducer's name. The declaration and the definition both make this typedef, which the
 * compiler compares. Between files the linker does so, since the kind ends the forms' symbols. */
#define QN_KIND(name, kind) typedef struct qn_kernel##kind qn_kind_of_##name

#define QN_DECLARE_FOR_LAUNCHER(name)                                                              \
    QN_DECLARE_FORMS(name);                                                                        \
    static inline QN_UNUSED QN_MUST_CHECK qn_status qn_launch_##name(                              \
        qn_exec *exec, qn_shape shape, name##_args args) {                                         \
        QN_DISPATCH(name, NULL, QN_DEVICE, 0);                                                     \
    }                                                                                              \
    QN_KIND(name, _for)

#define QN_DECLARE_VALUE_LAUNCHER(name, pattern, reducer)                                          \
    QN_DECLARE_FORMS(name##pattern##reducer);                                                      \
    static inline QN_UNUSED QN_MUST_CHECK qn_status qn_reduce_##name(                              \
        qn_exec *exec, qn_shape shape, name##_args args, reducer *result, qn_space space) {        \
        QN_DISPATCH(name##pattern##reducer, result, space, sizeof(reducer));                       \
    }                                                                                              \
    QN_STATIC_ASSERT(sizeof(reducer) <= QN_MAX_VALUE_BYTES, "the reducer is too large");           \
    QN_KIND(name, pattern##reducer)

/* ---- Definitions: declare the body, wrap this pass's loop around it, then open the body ---- */

#define QN_BODY(name, k, ...)                                                                      \
    QN_KERNEL_INLINE void name##_body(QN_UNUSED const name##_args *k, __VA_ARGS__)

#define QN_DEFINE_KERNEL(name, k, kind, wrapper, ...)                                              \
    QN_KIND(name, kind);                                                                           \
    QN_BODY(name, k, __VA_ARGS__);                                                                 \
    wrapper;                                                                                       \
    QN_BODY(name, k, __VA_ARGS__)

#define QN_DEFINE_FOR(name, k, rank, width, ...)                                                   \
    QN_DEFINE_KERNEL(name, k, _for, QN_WRAP_FOR(name, rank, width), __VA_ARGS__)
#define QN_DEFINE_REDUCE(name, k, rank, width, reducer, value, ...)                                \
    QN_DEFINE_KERNEL(name, k, _reduce_by_##reducer, QN_WRAP_REDUCE(name, rank, width, reducer),    \
                     __VA_ARGS__, reducer *value)
#define QN_DEFINE_SCAN(name, k, reducer, ...)                                                      \
    QN_DEFINE_KERNEL(name, k, _scan_by_##reducer, QN_WRAP_SCAN(name, reducer), __VA_ARGS__)
#define QN_DEFINE_TEAM(name, k, team)                                                              \
    QN_DEFINE_KERNEL(name, k, _for, QN_WRAP_TEAM(name), qn_team *team)
#define QN_DEFINE_TEAM_REDUCE(name, k, team, reducer, value)                                       \
    QN_DEFINE_KERNEL(name, k, _reduce_by_##reducer, QN_WRAP_TEAM_REDUCE(name, reducer),            \
                     qn_team *team, reducer *value)

#define QN_VECTORISED_SCALAR false
#define QN_VECTORISED_VECTOR true

/* The body's indices, from the leading ones in an array and the last on its own. */
#define QN_INDICES_1(leading, last) last
#define QN_INDICES_2(leading, last) (leading)[0], last
#define QN_INDICES_3(leading, last) (leading)[0], (leading)[1], last
#define QN_INDICES_4(leading, last) (leading)[0], (leading)[1], (leading)[2], last

#if QN_PASS_CUDA
#include <quern/detail/kernel_cuda.cuh>
#else
#include <quern/detail/kernel_host.h>
#endif

#endif
