/* A concurrent bitset: half as many workers again as there are bits compete for them. */
#include <quern/bitset.h>

#include "examples.h"

enum { WAITING = -1, RETIRED = -2 };

typedef struct {
    qn_bitset bits;
    qn_i64_1d held; /* each worker's bit, or one of the above */
} worker_args;
typedef worker_args acquire_bits_args, release_every_third_args;
QN_DECLARE_REDUCE(acquire_bits, qn_sum_i64);
QN_DECLARE_REDUCE(release_every_third, qn_sum_i64);

QN_REDUCE_KERNEL(acquire_bits, k, worker, successes, qn_sum_i64) {
    if (qn_at(k->held, worker) != WAITING) return;
    const qn_acquired acquired = qn_bitset_acquire(k->bits, scramble(worker));
    if (acquired.bit == QN_BITSET_FULL) return;
    qn_at(k->held, worker) = acquired.bit;
    *successes += 1;
}

QN_REDUCE_KERNEL(release_every_third, k, worker, releases, qn_sum_i64) {
    const int64_t bit = qn_at(k->held, worker);
    if (bit < 0 || bit % 3 != 0) return;
    *releases += qn_bitset_release(k->bits, bit) != QN_BITSET_NOT_HELD;
    qn_at(k->held, worker) = RETIRED;
}

#if QN_PASS_HOST
qn_status bitset_example(qn_exec *exec, int64_t n, example_result *result) {
    const int64_t size = qn_ceil_div(n, 256), workers = size + qn_ceil_div(size, 2);
    qn_bitset bits;
    qn_i64_1d held;
    QN_TRY(qn_bitset_create(exec, &bits, "bits", size));
    QN_TRY(qn_view_create(exec, &held, "held", QN_DEVICE | QN_UNINITIALIZED, workers));
    QN_TRY(qn_view_fill(exec, held, WAITING));

    int64_t first, released, second, in_the_end;
    QN_TRY(start_clock(exec, result));
    QN_TRY(qn_reduce(exec, acquire_bits, workers, &first, .bits = bits, .held = held));
    QN_TRY(qn_reduce(exec, release_every_third, workers, &released, .bits = bits, .held = held));
    QN_TRY(qn_reduce(exec, acquire_bits, workers, &second, .bits = bits, .held = held));
    QN_TRY(stop_clock(exec, result));

    QN_TRY(qn_bitset_count(exec, bits, &in_the_end));
    result->items = first + released + second;
    result->errors = (first != size) + (released != qn_ceil_div(size, 3)) + (second != released) +
                     (in_the_end != size);
    qn_view_free(exec, &held);
    qn_bitset_free(exec, &bits);
    return QN_OK;
}
#endif
