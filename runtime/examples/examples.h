/* Worked examples. Each is one kernel file: its kernels, then the host code that runs them.
 *
 * An example does work in proportion to `n`, which may be 0, and checks its answer. If it fails,
 * the views that it made stay with the executor, which frees them in the end. */
#ifndef QUERN_EXAMPLES_EXAMPLES_H
#define QUERN_EXAMPLES_EXAMPLES_H

#include <quern/quern.h>

QN_BEGIN_C

typedef struct {
    int64_t errors; /* 0 for the right answer */
    int64_t items;  /* of work */
    double seconds; /* without set-up */
} example_result;

typedef qn_status example(qn_exec *exec, int64_t n, example_result *result);

example pool_example, bitset_example, scratch_atomics_example, three_levels_example, gather_example,
    views_example;

QN_END_C

/* Work may be queued, so both ends of a timing wait for it. */
static inline qn_status start_clock(qn_exec *exec, example_result *result) {
    QN_TRY(qn_fence(exec));
    result->seconds = qn_seconds();
    return QN_OK;
}

static inline qn_status stop_clock(qn_exec *exec, example_result *result) {
    QN_TRY(qn_fence(exec));
    result->seconds = qn_seconds() - result->seconds;
    return QN_OK;
}

/* Made-up data that a check can compute again. */
QN_INLINE uint32_t scramble(int64_t i) {
    const uint64_t product = ((uint64_t)i + 1) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((product ^ product >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

#endif
