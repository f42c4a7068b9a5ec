/* Atomics on the CPU: a function for each type, chosen by _Generic or by overloading. Not public.
 */
#ifndef QUERN_DETAIL_ATOMIC_HOST_H
#define QUERN_DETAIL_ATOMIC_HOST_H

#ifdef __cplusplus
#define QN_TYPED(function, suffix) function
#define QN_ATOMIC(function, p) function
#define QN_INTEGER_ATOMIC(function, p) function
#else
#define QN_TYPED(function, suffix) function##_##suffix
/* clang-format off */
#define QN_INTEGER_CASES(f) int32_t: f##_i32, int64_t: f##_i64, uint32_t: f##_u32, uint64_t: f##_u64
#define QN_ATOMIC(f, p) _Generic(*(p), QN_INTEGER_CASES(f), float: f##_f32, double: f##_f64)
#define QN_INTEGER_ATOMIC(f, p) _Generic(*(p), QN_INTEGER_CASES(f))
/* clang-format on */
#endif

QN_INLINE void qn_memory_fence(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define QN_SWAP_IF(p, old, value)                                                                  \
    __atomic_compare_exchange(p, old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

#define QN_ATOMIC_EXTREME(function, suffix, type, beats)                                           \
    QN_INLINE type QN_TYPED(function, suffix)(type * p, type value) {                              \
        type old = QN_TYPED(qn_atomic_load_of, suffix)(p);                                         \
        while (value beats old && !QN_SWAP_IF(p, &old, &value)) continue;                          \
        return old;                                                                                \
    }

#define QN_COMMON_ATOMICS(suffix, type)                                                            \
    QN_INLINE type QN_TYPED(qn_atomic_load_of, suffix)(const type *p) {                            \
        type value;                                                                                \
        __atomic_load((type *)p, &value, __ATOMIC_RELAXED);                                        \
        return value;                                                                              \
    }                                                                                              \
    QN_INLINE void QN_TYPED(qn_atomic_store_of, suffix)(type * p, type value) {                    \
        __atomic_store(p, &value, __ATOMIC_RELAXED);                                               \
    }                                                                                              \
    QN_INLINE type QN_TYPED(qn_atomic_exchange_of, suffix)(type * p, type value) {                 \
        type old;                                                                                  \
        __atomic_exchange(p, &value, &old, __ATOMIC_RELAXED);                                      \
        return old;                                                                                \
    }                                                                                              \
    QN_INLINE type QN_TYPED(qn_atomic_compare_exchange_of, suffix)(type * p, type old,             \
                                                                   type value) {                   \
        QN_SWAP_IF(p, &old, &value);                                                               \
        return old;                                                                                \
    }                                                                                              \
    QN_ATOMIC_EXTREME(qn_atomic_min_of, suffix, type, <)                                           \
    QN_ATOMIC_EXTREME(qn_atomic_max_of, suffix, type, >)

#define QN_BUILTIN_ATOMIC(function, suffix, type, builtin)                                         \
    QN_INLINE type QN_TYPED(function, suffix)(type * p, type value) {                              \
        return builtin(p, value, __ATOMIC_RELAXED);                                                \
    }

#define QN_INTEGER_ATOMICS(suffix, type)                                                           \
    QN_COMMON_ATOMICS(suffix, type)                                                                \
    QN_BUILTIN_ATOMIC(qn_atomic_add_of, suffix, type, __atomic_fetch_add)                          \
    QN_BUILTIN_ATOMIC(qn_atomic_and_of, suffix, type, __atomic_fetch_and)                          \
    QN_BUILTIN_ATOMIC(qn_atomic_or_of, suffix, type, __atomic_fetch_or)                            \
    QN_BUILTIN_ATOMIC(qn_atomic_xor_of, suffix, type, __atomic_fetch_xor)                          \
    struct qn_atomics_##suffix

#define QN_FLOAT_ATOMICS(suffix, type)                                                             \
    QN_COMMON_ATOMICS(suffix, type)                                                                \
    QN_INLINE type QN_TYPED(qn_atomic_add_of, suffix)(type * p, type value) {                      \
        type old = QN_TYPED(qn_atomic_load_of, suffix)(p), sum = old + value;                      \
        while (!QN_SWAP_IF(p, &old, &sum)) sum = old + value;                                      \
        return old;                                                                                \
    }                                                                                              \
    struct qn_atomics_##suffix
/* NOLINTEND(bugprone-macro-parentheses) */

QN_INTEGER_ATOMICS(i32, int32_t);
QN_INTEGER_ATOMICS(i64, int64_t);
QN_INTEGER_ATOMICS(u32, uint32_t);
QN_INTEGER_ATOMICS(u64, uint64_t);
QN_FLOAT_ATOMICS(f32, float);
QN_FLOAT_ATOMICS(f64, double);

#endif
