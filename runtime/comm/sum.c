/* Sums over ranks, and the value of an exact sum. */
#include <quern/sum.h>

enum { LEAST_EXPONENT = -1074, FIXED_DIGIT_BITS = 26, LARGEST_EXPONENT = 1023 };

/* Of carried digits that are not negative. */
static double nearest_double(const int64_t *digit) {
    int top = QN_EXACT_DIGITS - 1;
    while (top > 0 && digit[top] == 0) top--;
    /* Three digits hold over 64 bits, so one more bit can stand for all that lies below them. */
    const int lowest = QN_MAX(top - 2, 0);
    __extension__ unsigned __int128 leading = 0;
    for (int d = top; d >= lowest; d--)
        leading = leading << QN_EXACT_DIGIT_BITS | (uint64_t)digit[d];
    for (int d = 0; d < lowest; d++) leading |= digit[d] != 0;
    return ldexp((double)leading, lowest * QN_EXACT_DIGIT_BITS + LEAST_EXPONENT);
}

double qn_exact_sum_value(const qn_exact_sum *sum) {
    if (sum->nans || (sum->positive_infinities && sum->negative_infinities)) return NAN;
    if (sum->positive_infinities) return INFINITY;
    if (sum->negative_infinities) return -INFINITY;
    qn_exact_sum size = *sum;
    qn_exact_sum_carry(&size);
    if (size.digit[QN_EXACT_DIGITS - 1] >= 0) return nearest_double(size.digit);
    for (int d = 0; d < QN_EXACT_DIGITS; d++) size.digit[d] = -size.digit[d];
    qn_exact_sum_carry(&size);
    return -nearest_double(size.digit);
}

void qn_comm_sum_exact(qn_comm *comm, qn_exact_sum *sums, int64_t count) {
    for (int64_t s = 0; s < count; s++) qn_exact_sum_carry(&sums[s]);
    qn_comm_reduce(comm, QN_OP_SUM, QN_I64, sums,
                   count * (int64_t)(sizeof *sums / sizeof(int64_t)));
}

double qn_fixed_sum_scale(double bound) {
    if (!isfinite(bound)) return NAN;
    int exponent;
    (void)frexp(bound, &exponent);
    return ldexp(1.0, QN_MIN(FIXED_DIGIT_BITS - exponent, LARGEST_EXPONENT));
}

void qn_comm_sum_fixed(qn_comm *comm, qn_fixed_sum *sums, int64_t count) {
    qn_comm_reduce(comm, QN_OP_SUM, QN_I64, sums,
                   count * (int64_t)(sizeof *sums / sizeof(int64_t)));
}
