/* Atomics for kernels, on device or scratch memory. Each takes a pointer to an int32_t, int64_t,
 * uint32_t, uint64_t, float or double, and gives the value that it held before.
 *
 *     qn_atomic_add, _min, _max, _exchange (p, value)
 *     qn_atomic_and, _or, _xor (p, value)                  integers only
 *     qn_atomic_compare_exchange(p, expected, value)       stores if the old bits equal `expected`
 *     qn_atomic_load(p), qn_atomic_store(p, value)
 *
 * They order nothing else. To hand data to another thread, write it, call qn_memory_fence() and set
 * a flag; the reader sees the flag, calls qn_memory_fence() and reads. Floating-point additions
 * arrive in any order, so their sum is not repeatable. */
#ifndef QUERN_ATOMIC_H
#define QUERN_ATOMIC_H

#include <quern/portable.h>

#if QN_PASS_CUDA
#include <quern/detail/atomic_cuda.cuh>
#else
#include <quern/detail/atomic_host.h>
#endif

#define qn_atomic_load(p) QN_ATOMIC(qn_atomic_load_of, p)(p)
#define qn_atomic_store(p, value) QN_ATOMIC(qn_atomic_store_of, p)(p, value)
#define qn_atomic_add(p, value) QN_ATOMIC(qn_atomic_add_of, p)(p, value)
#define qn_atomic_min(p, value) QN_ATOMIC(qn_atomic_min_of, p)(p, value)
#define qn_atomic_max(p, value) QN_ATOMIC(qn_atomic_max_of, p)(p, value)
#define qn_atomic_exchange(p, value) QN_ATOMIC(qn_atomic_exchange_of, p)(p, value)
#define qn_atomic_compare_exchange(p, expected, value)                                             \
    QN_ATOMIC(qn_atomic_compare_exchange_of, p)(p, expected, value)
#define qn_atomic_and(p, value) QN_INTEGER_ATOMIC(qn_atomic_and_of, p)(p, value)
#define qn_atomic_or(p, value) QN_INTEGER_ATOMIC(qn_atomic_or_of, p)(p, value)
#define qn_atomic_xor(p, value) QN_INTEGER_ATOMIC(qn_atomic_xor_of, p)(p, value)

#endif
