#include <float.h>

#include "random_kernels.h"
#include "testing/arrays.h"

enum { DRAWS = 100003 };

/* The known answer that Random123 publishes for the digits of pi. */
static void blocks_are_philox_4x32_10(QN_UNUSED void **state) {
    const qn_random_block block =
        qn_philox(0xa4093822, 0x299f31d0, 0x85a308d3243f6a88, 0x13198a2e, 0x03707344);
    assert_int_equal(block.first, 0x94fdccebd16cfe09);
    assert_int_equal(block.second, 0x24126ea15001e420);
}

static void kernels_draw_the_bits_that_the_host_does(void **state) {
    static double found[DRAWS], expected[DRAWS];
    draw_args args = {.key = qn_random_key_for(12345, 1, 2)};
    for (int i = 0; i < DRAWS; i++) expected[i] = draw_mixture(args.key, (uint64_t)i);
    assert_ok(qn_view_create(*state, &args.drawn, "drawn", QN_UNINITIALIZED, DRAWS));
    assert_ok(qn_launch_with(*state, draw, DRAWS, args));
    download(*state, found, args.drawn);
    assert_same(found, expected, DRAWS);
}

static void each_part_of_a_key_matters(QN_UNUSED void **state) {
    const uint64_t high = (uint64_t)1 << 40;
    const double drawn[] = {
        draw_mixture(qn_random_key_for(0, 0, 0), 0), draw_mixture(qn_random_key_for(high, 0, 0), 0),
        draw_mixture(qn_random_key_for(0, 1, 0), 0), draw_mixture(qn_random_key_for(0, 0, high), 0),
        draw_mixture(qn_random_key_for(0, 0, 0), high)};
    for (int i = 0; i < QN_COUNT_OF(drawn); i++)
        for (int j = 0; j < i; j++) assert_true(drawn[i] != drawn[j]);
}

static void assert_mean(double sum, double mean, double variance) {
    assert_true(fabs(sum / DRAWS - mean) < 4 * sqrt(variance / DRAWS));
}

static void draws_have_their_moments(QN_UNUSED void **state) {
    double uniform = 0, square = 0, sixes = 0, normal = 0, second = 0, fourth = 0, product = 0;
    qn_random random = seeded(1);
    for (int i = 0; i < DRAWS; i++) {
        const double u = qn_random_uniform(&random);
        const qn_normal_pair pair = qn_random_normals(&random);
        uniform += u;
        square += u * u;
        sixes += qn_random_below(&random, 6) == 5;
        normal += pair.first;
        second += pair.first * pair.first;
        fourth += pow(pair.second, 4);
        product += pair.first * pair.second;
    }
    assert_mean(uniform, 0.5, 1.0 / 12);
    assert_mean(square, 1.0 / 3, 4.0 / 45);
    assert_mean(sixes, 1.0 / 6, 5.0 / 36);
    assert_mean(normal, 0, 1);
    assert_mean(second, 1, 2);
    assert_mean(fourth, 3, 96);
    assert_mean(product, 0, 1);
}

static void extreme_bits_stay_in_range(QN_UNUSED void **state) {
    assert_true(qn_uniform_of_u64(0) > 0 && qn_uniform_of_u64(UINT64_MAX) < 1);
    assert_true(qn_uniform_of_u32(0) > 0 && qn_uniform_of_u32(UINT32_MAX) < 1);
    assert_int_equal(qn_below_of_u64(UINT64_MAX, UINT32_MAX), UINT32_MAX - 1);
    assert_int_equal(qn_below_of_u32(UINT32_MAX, 7), 6);
}

static long double ulps_off(double found, long double exact) {
    return fabsl(found - exact) / ldexp(DBL_EPSILON, ilogb((double)exact));
}

static void elementary_functions_are_as_accurate_as_stated(QN_UNUSED void **state) {
    const long double turn = 2 * acosl(-1);
    qn_random random = seeded(2);
    for (int i = 0; i < 10000; i++) {
        const double u = 2 * qn_random_uniform(&random) - 1, x = u * (i % 2 ? 708 : 1);
        const double positive = (double)expl(x) * (1 + u / 8);
        assert_true(ulps_off(qn_exp(x), expl(x)) <= 1);
        assert_true(ulps_off(qn_log(positive), logl(positive)) <= 2);
        const qn_direction direction = qn_direction_of_turns(x);
        assert_true(fabsl(direction.cos - cosl(turn * fmod(x, 1))) <= 3e-16);
        assert_true(fabsl(direction.sin - sinl(turn * fmod(x, 1))) <= 3e-16);
    }
    assert_true(qn_log(1) == 0 && qn_exp(0) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_philox_4x32_10),
        cmocka_unit_test(kernels_draw_the_bits_that_the_host_does),
        cmocka_unit_test(each_part_of_a_key_matters),
        cmocka_unit_test(draws_have_their_moments),
        cmocka_unit_test(extreme_bits_stay_in_range),
        cmocka_unit_test(elementary_functions_are_as_accurate_as_stated)};
    return qn_test_each_backend(tests);
}
