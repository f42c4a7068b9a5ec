/* The arrays of the streaming kernels, which other measurements borrow. */
#ifndef QUERN_BENCH_STREAMS_H
#define QUERN_BENCH_STREAMS_H

#include "bench/measurement.h"

#define STREAM_SCALE 3.0

/* Small integers, so that every answer is exact in any order of summation. */
QN_INLINE double stream_b(int64_t i) {
    return (double)(1 + (i & 7));
}
QN_INLINE double stream_c(int64_t i) {
    return (double)(1 + (i >> 3 & 31));
}

QN_BEGIN_C

/* Creates a, b and c with n elements, in device memory but for b, and fills b and c. */
qn_status create_streams(trial *t, int64_t n, qn_space b_space);

/* Zeroes a and the sum. */
qn_status reset_streams(trial *t);

/* Counts the elements of a that are not of_b * b + of_c * c + constant. */
qn_status verify_streams(trial *t, double of_b, double of_c, double constant, int64_t *errors);

qn_status run_dot(trial *t);
qn_status verify_dot(trial *t, int64_t *errors);

QN_END_C

#endif
