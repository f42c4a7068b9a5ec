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

__extension__ typedef __int128 wide;

/* A fixed sum whose digits are each in two halves, which no number of ranks can overflow. */
typedef struct {
    int64_t upper[3], lower[3], spilt, refused;
} halved_sum;

static halved_sum halve(const qn_fixed_sum *sum) {
    const int64_t digits[] = {sum->high, sum->middle, sum->low};
    const int64_t refused = sum->refused & (QN_FIXED_SPILL - 1);
    halved_sum halved = {.spilt = (sum->refused - refused) / QN_FIXED_SPILL, .refused = refused};
    for (int d = 0; d < 3; d++) {
        halved.upper[d] = digits[d] >> 32;
        halved.lower[d] = digits[d] & UINT32_MAX;
    }
    return halved;
}

/* Digits carry only if one overflows, so that any other sum is the same as on one rank. */
static qn_fixed_sum rejoin(const halved_sum *halved) {
    const int64_t base = INT64_C(1) << FIXED_DIGIT_BITS;
    wide digits[3] = {(wide)halved->spilt * QN_FIXED_SPILL_UNIT}, spilt = 0;
    bool overflows = false;
    for (int d = 0; d < 3; d++) {
        digits[d] += (wide)halved->upper[d] * (INT64_C(1) << 32) + halved->lower[d];
        overflows |= digits[d] > INT64_MAX || digits[d] < INT64_MIN;
    }
    if (overflows) {
        for (int d = 2; d > 0; d--) {
            digits[d - 1] += digits[d] / base;
            digits[d] %= base;
        }
        spilt = digits[0] / QN_FIXED_SPILL_UNIT;
        digits[0] %= QN_FIXED_SPILL_UNIT;
    }
    const int64_t refused = QN_MIN(halved->refused, QN_FIXED_SPILL / 2);
    return (qn_fixed_sum){(int64_t)digits[0], (int64_t)digits[1], (int64_t)digits[2],
                          (int64_t)spilt * QN_FIXED_SPILL + refused};
}

void qn_comm_sum_fixed(qn_comm *comm, qn_fixed_sum *sums, int64_t count) {
    enum { BATCH = 256, WORDS = sizeof(halved_sum) / sizeof(int64_t) };
    for (int64_t first = 0; qn_comm_size(comm) > 1 && first < count; first += BATCH) {
        const int64_t batch = QN_MIN(count - first, BATCH);
        halved_sum halved[BATCH];
        for (int64_t s = 0; s < batch; s++) halved[s] = halve(&sums[first + s]);
        qn_comm_reduce(comm, QN_OP_SUM, QN_I64, halved, batch * WORDS);
        for (int64_t s = 0; s < batch; s++) sums[first + s] = rejoin(&halved[s]);
    }
}
