/* Sums over all ranks: of values left on the device, and in forms that ignore the order of terms.
 *
 * qn_exact_sum and qn_fixed_sum are reducers. They hold integers, so the same terms give the same
 * bits on any back end and any number of ranks and threads:
 *
 *     QN_REDUCE_KERNEL(energy, k, i, sum, qn_exact_sum) { qn_exact_sum_add(sum, qn_at(k->e, i)); }
 *     ...
 *     qn_comm_sum_exact(comm, &sum, 1);
 *     const double energy = qn_exact_sum_value(&sum); */
#ifndef QUERN_SUM_H
#define QUERN_SUM_H

#include <math.h>
#include <string.h>

#include <quern/comm.h>
#include <quern/elementary.h>
#include <quern/view.h>

QN_BEGIN_C

/* Collective. Sums device values over the ranks, in place; later kernels see the result. The bits
 * are those of qn_comm_reduce. The host does not wait for the device if there is one rank, or up to
 * 16 on one node with the direct transport. */
qn_status qn_comm_sum_device(qn_comm *comm, qn_exec *exec, qn_f64_1d values) QN_MUST_CHECK;

/* ---- The exact sum of any doubles. At 576 bytes it is slow on a GPU; see qn_fixed_sum. ---- */

enum { QN_EXACT_DIGITS = 68, QN_EXACT_DIGIT_BITS = 32, QN_EXACT_MOST_PENDING = 1 << 29 };

/* All zeros is the empty sum. */
typedef struct {
    int64_t digit[QN_EXACT_DIGITS]; /* digit d counts units of 2^(32 d - 1074) */
    int64_t pending;                /* terms since the digits last carried */
    int64_t nans, positive_infinities, negative_infinities;
} qn_exact_sum;

QN_INLINE void qn_exact_sum_init(qn_exact_sum *sum) {
    for (int d = 0; d < QN_EXACT_DIGITS; d++) sum->digit[d] = 0;
    sum->pending = sum->nans = sum->positive_infinities = sum->negative_infinities = 0;
}

/* Brings all digits but the last into [0, 2^32), which keeps the value. */
QN_INLINE void qn_exact_sum_carry(qn_exact_sum *sum) {
    for (int d = 0; d + 1 < QN_EXACT_DIGITS; d++) {
        sum->digit[d + 1] += sum->digit[d] >> QN_EXACT_DIGIT_BITS;
        sum->digit[d] &= UINT32_MAX;
    }
    sum->pending = 1;
}

QN_INLINE void qn_exact_sum_add(qn_exact_sum *sum, double term) {
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    const int exponent = (int)(bits >> 52 & 0x7ff);
    const uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    const int64_t sign = bits >> 63 ? -1 : 1;
    if (exponent == 0x7ff) {
        sum->nans += fraction != 0;
        sum->positive_infinities += fraction == 0 && sign > 0;
        sum->negative_infinities += fraction == 0 && sign < 0;
        return;
    }
    const uint64_t mantissa = exponent ? fraction | UINT64_C(1) << 52 : fraction;
    const int place = exponent ? exponent - 1 : 0;
    const int first = place / QN_EXACT_DIGIT_BITS, shift = place % QN_EXACT_DIGIT_BITS;
    const uint64_t upper = mantissa >> (QN_EXACT_DIGIT_BITS - shift);
    sum->digit[first] += sign * (int64_t)(mantissa << shift & UINT32_MAX);
    sum->digit[first + 1] += sign * (int64_t)(upper & UINT32_MAX);
    sum->digit[first + 2] += sign * (int64_t)(upper >> QN_EXACT_DIGIT_BITS);
    if (++sum->pending > QN_EXACT_MOST_PENDING) qn_exact_sum_carry(sum);
}

QN_INLINE void qn_exact_sum_join(qn_exact_sum *sum, const qn_exact_sum *other) {
    for (int d = 0; d < QN_EXACT_DIGITS; d++) sum->digit[d] += other->digit[d];
    sum->nans += other->nans;
    sum->positive_infinities += other->positive_infinities;
    sum->negative_infinities += other->negative_infinities;
    sum->pending += other->pending;
    if (sum->pending > QN_EXACT_MOST_PENDING) qn_exact_sum_carry(sum);
}

/* On the host: the double nearest to the sum, with ties to even. */
double qn_exact_sum_value(const qn_exact_sum *sum);

/* Collective. Joins each of `count` host sums over the ranks, in place. */
void qn_comm_sum_exact(qn_comm *comm, qn_exact_sum *sums, int64_t count);

/* ---- The fast form, for terms under a known bound: 2^37 on a rank, and 2^58 on all ----
 * Each term is cut off at 2^-77 of the bound, so a bound a million times too large still keeps
 * double precision. A term that is not finite, or too large for the scale, makes the value NaN. */

#define QN_FIXED_DIGIT 67108864.0 /* 2^26 */

/* The first 40 bits of `refused` count the terms that did not fit. Where a sum over ranks outgrows
 * `high`, the bits above those hold its multiples of 2^62, which keeps the reducer four words. */
#define QN_FIXED_SPILL (INT64_C(1) << 40)
#define QN_FIXED_SPILL_UNIT (INT64_C(1) << 62)

/* All zeros is the empty sum. */
typedef struct {
    int64_t high, middle, low, refused;
} qn_fixed_sum;

/* On the host: the power of two to pass as `scale` for terms no larger than `bound` in size. */
double qn_fixed_sum_scale(double bound);

QN_INLINE void qn_fixed_sum_init(qn_fixed_sum *sum) {
    sum->high = sum->middle = sum->low = sum->refused = 0;
}

QN_INLINE void qn_fixed_sum_add(qn_fixed_sum *sum, double term, double scale) {
    const bool fits = fabs(term * scale) <= QN_FIXED_DIGIT;
    /* GCC would turn a choice into two paths through the rest, and not vectorise them. */
    const double scaled = qn_f64_of_bits(qn_bits_of_f64(term * scale) & (0 - (uint64_t)fits));
    const int32_t high = (int32_t)scaled;
    const double rest = (scaled - high) * QN_FIXED_DIGIT;
    const int32_t middle = (int32_t)rest;
    sum->high += high;
    sum->middle += middle;
    sum->low += (int32_t)((rest - middle) * QN_FIXED_DIGIT);
    sum->refused += !fits;
}

QN_INLINE void qn_fixed_sum_join(qn_fixed_sum *sum, const qn_fixed_sum *other) {
    sum->high += other->high;
    sum->middle += other->middle;
    sum->low += other->low;
    sum->refused += other->refused;
}

QN_INLINE double qn_fixed_sum_value(const qn_fixed_sum *sum, double scale) {
    if (sum->refused % QN_FIXED_SPILL) return NAN;
    const double spilt = (double)sum->refused / QN_FIXED_SPILL * QN_FIXED_SPILL_UNIT;
    const double rest = (double)sum->middle + (double)sum->low / QN_FIXED_DIGIT;
    return (spilt + (double)sum->high + rest / QN_FIXED_DIGIT) / scale;
}

/* Collective. Joins each of `count` host sums over the ranks, in place. */
void qn_comm_sum_fixed(qn_comm *comm, qn_fixed_sum *sums, int64_t count);

QN_END_C

#endif
