/* Reducers. A reducer R is a type of at most QN_MAX_VALUE_BYTES with two QN_INLINE functions:
 *
 *     void R_init(R *value);                   the identity
 *     void R_join(R *value, const R *other);   associative and commutative
 *
 * For T in f32, f64, i32 and i64 there are qn_sum_T, qn_min_T and qn_max_T, which are the plain
 * number types, and qn_minloc_T and qn_maxloc_T, which are {value, at}. A NaN wins a min or a max,
 * so that it cannot hide from a check. Equal values give the lowest location, no values -1.
 *
 * A kernel adds to a sum itself, and hands the others a candidate:
 *
 *     qn_max_f64_add(largest, x);        qn_minloc_f64_add(smallest, x, i); */
#ifndef QUERN_REDUCER_H
#define QUERN_REDUCER_H

#include <math.h>

#include <quern/portable.h>

enum { QN_MAX_VALUE_BYTES = 1024 };

#define QN_DEFINE_SUM(name, type)                                                                  \
    typedef type name;                                                                             \
    QN_INLINE void name##_init(name *sum) {                                                        \
        *sum = 0;                                                                                  \
    }                                                                                              \
    QN_INLINE void name##_join(name *sum, const name *other) {                                     \
        *sum += *other;                                                                            \
    }

#define QN_DEFINE_EXTREME(name, type, beats, worst, is_nan)                                        \
    typedef type name;                                                                             \
    QN_INLINE void name##_init(name *best) {                                                       \
        *best = worst;                                                                             \
    }                                                                                              \
    QN_INLINE void name##_add(name *best, type value) {                                            \
        *best = (value beats * best || is_nan(value)) ? value : *best;                             \
    }                                                                                              \
    QN_INLINE void name##_join(name *best, const name *other) {                                    \
        name##_add(best, *other);                                                                  \
    }

#define QN_DEFINE_LOCATED(name, type, beats, worst, is_nan)                                        \
    typedef struct {                                                                               \
        type value;                                                                                \
        int64_t at;                                                                                \
    } name;                                                                                        \
    QN_INLINE void name##_init(name *best) {                                                       \
        best->value = worst;                                                                       \
        best->at = -1;                                                                             \
    }                                                                                              \
    QN_INLINE void name##_add(name *best, type value, int64_t at) {                                \
        const bool tie = value == best->value || (is_nan(value) && is_nan(best->value));           \
        if (tie ? (uint64_t)at < (uint64_t)best->at : value beats best->value || is_nan(value)) {  \
            best->value = value;                                                                   \
            best->at = at;                                                                         \
        }                                                                                          \
    }                                                                                              \
    QN_INLINE void name##_join(name *best, const name *other) {                                    \
        name##_add(best, other->value, other->at);                                                 \
    }

#define QN_DEFINE_REDUCERS(suffix, type, lowest, highest, is_nan)                                  \
    QN_DEFINE_SUM(qn_sum_##suffix, type)                                                           \
    QN_DEFINE_EXTREME(qn_min_##suffix, type, <, highest, is_nan)                                   \
    QN_DEFINE_EXTREME(qn_max_##suffix, type, >, lowest, is_nan)                                    \
    QN_DEFINE_LOCATED(qn_minloc_##suffix, type, <, highest, is_nan)                                \
    QN_DEFINE_LOCATED(qn_maxloc_##suffix, type, >, lowest, is_nan)                                 \
    struct qn_reducers_##suffix

#define QN_FLOAT_IS_NAN(value) ((value) != (value))
#define QN_NEVER_NAN(value) false

QN_DEFINE_REDUCERS(f32, float, -INFINITY, INFINITY, QN_FLOAT_IS_NAN);
QN_DEFINE_REDUCERS(f64, double, -INFINITY, INFINITY, QN_FLOAT_IS_NAN);
QN_DEFINE_REDUCERS(i32, int32_t, INT32_MIN, INT32_MAX, QN_NEVER_NAN);
QN_DEFINE_REDUCERS(i64, int64_t, INT64_MIN, INT64_MAX, QN_NEVER_NAN);

#endif
