/* Wall models, on walls that face any way. */
#include "geometry/wall.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static sp_wall_frame random_frame(qn_random *random) {
    double n[3];
    for (int axis = 0; axis < 3; axis++) n[axis] = qn_random_normal(random);
    const double length = sqrt(dot(n, n));
    for (int axis = 0; axis < 3; axis++) n[axis] /= length;
    return sp_wall_frame_of(n);
}

static void a_mirror_reverses_the_normal_velocity_alone(QN_UNUSED void **state) {
    qn_random random = seeded(3);
    for (int trial = 0; trial < 1000; trial++) {
        const sp_wall_frame frame = random_frame(&random);
        const double before[3] = {1, -2, 3};
        double v[3] = {1, -2, 3}, gain[3] = {0};
        sp_wall_reflect(&frame, v, gain);
        assert_near(dot(v, frame.normal), -dot(before, frame.normal), 1e-14);
        assert_near(dot(frame.tangent[0], frame.tangent[1]), 0, 1e-14);
        for (int t = 0; t < 2; t++) {
            assert_near(dot(frame.tangent[t], frame.tangent[t]), 1, 1e-14);
            assert_near(dot(v, frame.tangent[t]), dot(before, frame.tangent[t]), 1e-14);
        }
        for (int axis = 0; axis < 3; axis++) assert_near(gain[axis], v[axis] - before[axis], 1e-14);
    }
}

/* In units of the thermal speed, such a flux has a mean normal speed of sqrt(pi / 2) and a mean
 * square speed of 4. */
static void a_diffuse_wall_emits_the_flux_of_a_gas_at_its_temperature(QN_UNUSED void **state) {
    enum { DRAWS = 100000 };
    qn_random random = seeded(4);
    const sp_wall_frame frame = random_frame(&random);
    const sp_wall_model wall = {.diffuse = true, .temp = 1 / SP_BOLTZMANN, .accommodation = 0.3};
    double away = 0, along = 0, square = 0, accommodated = 0;
    for (int n = 0; n < DRAWS; n++) {
        double v[3];
        sp_wall_emit(&wall, &frame, 1, &random, v);
        assert_true(dot(v, frame.normal) > 0);
        away += dot(v, frame.normal) / DRAWS;
        along += dot(v, frame.tangent[1]) / DRAWS;
        square += dot(v, v) / DRAWS;
        accommodated += sp_wall_accommodates(&wall, &random);
    }
    const double five_sigma = 5 / sqrt(DRAWS);
    assert_near(away, sqrt(SP_PI / 2), sqrt(2 - SP_PI / 2) * five_sigma);
    assert_near(along, 0, five_sigma);
    assert_near(square, 4, sqrt(8) * five_sigma);
    assert_near(accommodated / DRAWS, 0.3, sqrt(0.21) * five_sigma);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirror_reverses_the_normal_velocity_alone),
        cmocka_unit_test(a_diffuse_wall_emits_the_flux_of_a_gas_at_its_temperature)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
