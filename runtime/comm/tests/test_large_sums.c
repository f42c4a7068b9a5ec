/* Fixed sums of more terms than one of their digits can count. */
#include <float.h>

#include <quern/sum.h>

#include "testing/ranks.h"

enum { DOUBLINGS = 37 };

/* The sum of 2^37 of one term, the most that a rank may have. */
static qn_fixed_sum repeated(double term, double scale) {
    qn_fixed_sum sum = {0};
    qn_fixed_sum_add(&sum, term, scale);
    for (int n = 0; n < DOUBLINGS; n++) {
        const qn_fixed_sum half = sum;
        qn_fixed_sum_join(&sum, &half);
    }
    return sum;
}

static void assert_near(double value, double expected) {
    assert_true(fabs(value - expected) <= 2 * DBL_EPSILON * fabs(expected));
}

static void any_digit_may_overflow_in_either_direction(QN_UNUSED void **state) {
    const double scale = qn_fixed_sum_scale(0.99);
    const double terms[] = {0.987654321, -0.987654321, 0x1.ffp-27, -0x1.ffp-27, 0x1.ffp-53};
    qn_fixed_sum sums[QN_COUNT_OF(terms)];
    for (int n = 0; n < QN_COUNT_OF(terms); n++) sums[n] = repeated(terms[n], scale);
    /* Summing the sums again stands for ever more ranks. */
    double count = ldexp(1, DOUBLINGS);
    for (int again = 0; again < 9; again++) {
        qn_comm_sum_fixed(world, sums, QN_COUNT_OF(terms));
        count *= ranks;
        for (int n = 0; n < QN_COUNT_OF(terms) && count < 0x1p58; n++)
            assert_near(qn_fixed_sum_value(&sums[n], scale), terms[n] * count);
    }
}

static void a_refused_term_still_spoils_a_large_sum(QN_UNUSED void **state) {
    const double scale = qn_fixed_sum_scale(0.99);
    qn_fixed_sum sum = repeated(-0.9, scale);
    if (my_rank == ranks - 1) qn_fixed_sum_add(&sum, 2, scale);
    for (int again = 0; again < 2; again++) {
        qn_comm_sum_fixed(world, &sum, 1);
        assert_true(isnan(qn_fixed_sum_value(&sum, scale)));
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_digit_may_overflow_in_either_direction),
                                       cmocka_unit_test(a_refused_term_still_spoils_a_large_sum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
