/* Kernels: written once, compiled for every back end, and launched by name.
 *
 *     triad.h    typedef struct { qn_f64_1d a; qn_const_f64_1d b, c; double s; } triad_args;
 *                QN_DECLARE_KERNEL(triad);
 *
 *     triad.c    QN_SIMD_KERNEL(triad, k, i) {
 *                    qn_at(k->a, i) = qn_at(k->b, i) + k->s * qn_at(k->c, i);
 *                }
 *
 *     any file   QN_TRY(qn_launch(exec, triad, n, .a = a, .b = b.ro, .c = c.ro, .s = 3));
 *
 * CMake's quern_add_kernels() compiles triad.c for each back end; with -DQN_HOST_ONLY, which
 * pkg-config gives, it is one plain C file for serial and openmp. A body is an ordinary function,
 * triad_body, in which `k` points to the arguments and the indices are int64_t. Kernel names are
 * global to a program, and are the labels that profilers show. */
#ifndef QUERN_KERNEL_H
#define QUERN_KERNEL_H

#include <quern/detail/kernel.h>

/* ---- Declaring: after the typedef of name_args ----
 *
 * The definition must have the same pattern and the same reducer, or the program does not build. */

#define QN_DECLARE_KERNEL(name) QN_DECLARE_FOR_LAUNCHER(name)
#define QN_DECLARE_REDUCE(name, reducer) QN_DECLARE_VALUE_LAUNCHER(name, _reduce_by_, reducer)
#define QN_DECLARE_SCAN(name, reducer) QN_DECLARE_VALUE_LAUNCHER(name, _scan_by_, reducer)

/* ---- Defining ----
 *
 * Iterations run in any order and at the same time. The SIMD forms also promise that an iteration
 * uses no atomics and nothing that another writes, and are vectorised on the CPU. */

#define QN_KERNEL(name, k, i) QN_DEFINE_FOR(name, k, 1, SCALAR, int64_t i)
#define QN_KERNEL_2D(name, k, i, j) QN_DEFINE_FOR(name, k, 2, SCALAR, int64_t i, int64_t j)
#define QN_KERNEL_3D(name, k, i, j, l)                                                             \
    QN_DEFINE_FOR(name, k, 3, SCALAR, int64_t i, int64_t j, int64_t l)
#define QN_KERNEL_4D(name, k, i, j, l, m)                                                          \
    QN_DEFINE_FOR(name, k, 4, SCALAR, int64_t i, int64_t j, int64_t l, int64_t m)

#define QN_SIMD_KERNEL(name, k, i) QN_DEFINE_FOR(name, k, 1, VECTOR, int64_t i)
#define QN_SIMD_KERNEL_2D(name, k, i, j) QN_DEFINE_FOR(name, k, 2, VECTOR, int64_t i, int64_t j)
#define QN_SIMD_KERNEL_3D(name, k, i, j, l)                                                        \
    QN_DEFINE_FOR(name, k, 3, VECTOR, int64_t i, int64_t j, int64_t l)

/* The body joins its iteration's share into *value. The order of the joins depends on the shape and
 * the back end only, so the result has the same bits on every run and for any number of threads. */
#define QN_REDUCE_KERNEL(name, k, i, value, reducer)                                               \
    QN_DEFINE_REDUCE(name, k, 1, SCALAR, reducer, value, int64_t i)
#define QN_REDUCE_KERNEL_2D(name, k, i, j, value, reducer)                                         \
    QN_DEFINE_REDUCE(name, k, 2, SCALAR, reducer, value, int64_t i, int64_t j)
#define QN_REDUCE_KERNEL_3D(name, k, i, j, l, value, reducer)                                      \
    QN_DEFINE_REDUCE(name, k, 3, SCALAR, reducer, value, int64_t i, int64_t j, int64_t l)

#define QN_SIMD_REDUCE_KERNEL(name, k, i, value, reducer)                                          \
    QN_DEFINE_REDUCE(name, k, 1, VECTOR, reducer, value, int64_t i)
#define QN_SIMD_REDUCE_KERNEL_2D(name, k, i, j, value, reducer)                                    \
    QN_DEFINE_REDUCE(name, k, 2, VECTOR, reducer, value, int64_t i, int64_t j)
#define QN_SIMD_REDUCE_KERNEL_3D(name, k, i, j, l, value, reducer)                                 \
    QN_DEFINE_REDUCE(name, k, 3, VECTOR, reducer, value, int64_t i, int64_t j, int64_t l)

/* The body joins item i into *value, and may be called several times for it. In the last call
 * `final` is true and *value enters as the join of all earlier items; only then may it write. */
#define QN_SCAN_KERNEL(name, k, i, value, final, reducer)                                          \
    QN_DEFINE_SCAN(name, k, reducer, int64_t i, reducer *value, bool final)

/* Every lane of every thread of every team runs the body; see team.h. In the reducing form each
 * lane has a *value of its own, and all of them are joined. */
#define QN_TEAM_KERNEL(name, k, team) QN_DEFINE_TEAM(name, k, team)
#define QN_TEAM_REDUCE_KERNEL(name, k, team, value, reducer)                                       \
    QN_DEFINE_TEAM_REDUCE(name, k, team, reducer, value)

/* ---- Launching ----
 *
 * `shape` is a count or a qn_shape. Then come the fields of name_args as designated initialisers;
 * those left out are zero. The arguments are copied, and each macro gives a qn_status. */

#define qn_launch(exec, name, shape, ...)                                                          \
    qn_launch_with(exec, name, shape, QN_ARGS(name, __VA_ARGS__))

/* Waits, and stores the result at a host address. */
#define qn_reduce(exec, name, shape, result, ...)                                                  \
    qn_reduce_with(exec, name, shape, result, QN_HOST, QN_ARGS(name, __VA_ARGS__))

/* Does not wait, and stores the result at a device or pinned address, for later kernels. */
#define qn_reduce_device(exec, name, shape, result, ...)                                           \
    qn_reduce_with(exec, name, shape, result, QN_DEVICE, QN_ARGS(name, __VA_ARGS__))

/* As the two above, for the join of all items. With a NULL `total` neither waits. */
#define qn_scan(exec, name, shape, total, ...) qn_reduce(exec, name, shape, total, __VA_ARGS__)
#define qn_scan_device(exec, name, shape, total, ...)                                              \
    qn_reduce_device(exec, name, shape, total, __VA_ARGS__)

/* The same with a name_args made beforehand. */
#define qn_launch_with(exec, name, shape, args) qn_launch_##name(exec, QN_SHAPE(shape), args)
#define qn_reduce_with(exec, name, shape, result, space, args)                                     \
    qn_reduce_##name(exec, QN_SHAPE(shape), args, result, space)

#endif
