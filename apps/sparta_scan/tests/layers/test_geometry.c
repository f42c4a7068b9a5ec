/* Wall models, on walls that face any way. */
#include "geometry/wall.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static void random_direction(qn_random *random, double n[3]) {
    for (int axis = 0; axis < 3; axis++) n[axis] = qn_random_normal(random);
    const double length = sp_length(n);
    for (int axis = 0; axis < 3; axis++) n[axis] /= length;
}

/* An atom of unit mass. */
static sp_molecule scatter(const sp_wall_model *wall, const double normal[3], const double v[3],
                           qn_random *random) {
    static const sp_species_data kind = {.mass = 1};
    const sp_gas_model gas = {.species = {.data = &kind, .extent = {1}}};
    return sp_scatter(wall, &gas, normal, (double[3]){0}, (sp_molecule){.v = {v[0], v[1], v[2]}},
                      random);
}

static void a_mirror_reverses_the_normal_velocity_alone(QN_UNUSED void **state) {
    qn_random random = seeded(3);
    const sp_wall_model wall = {.style = SP_WALL_SPECULAR};
    for (int trial = 0; trial < 1000; trial++) {
        double normal[3], v[3] = {1, -2, 3};
        random_direction(&random, normal);
        if (trial % 2) sp_copy(normal, v);
        const sp_wall_frame frame = sp_wall_frame_of(normal, v);
        const sp_molecule after = scatter(&wall, normal, v, &random);
        assert_near(sp_dot(after.v, normal), -sp_dot(v, normal), 1e-14);
        assert_near(sp_dot(frame.tangent[0], frame.tangent[1]), 0, 1e-14);
        for (int t = 0; t < 2; t++) {
            assert_near(sp_length(frame.tangent[t]), 1, 1e-14);
            assert_near(sp_dot(after.v, frame.tangent[t]), sp_dot(v, frame.tangent[t]), 1e-14);
        }
    }
}

/* In units of the thermal speed, such a flux has a mean normal speed of sqrt(pi / 2) and a mean
 * square speed of 4. */
static void a_diffuse_wall_emits_the_flux_of_a_gas_at_its_temperature(QN_UNUSED void **state) {
    enum { DRAWS = 100000 };
    qn_random random = seeded(4);
    double normal[3], v[3];
    random_direction(&random, normal);
    sp_difference((double[]){0.1, 0.2, 0.3}, normal, v);
    const sp_wall_frame frame = sp_wall_frame_of(normal, v);
    const sp_wall_model wall = {
        .style = SP_WALL_DIFFUSE, .temp = 1 / SP_BOLTZMANN, .accommodation = {1}};
    sp_wall_model partial = wall;
    partial.accommodation[0] = 0.3;
    double away = 0, along = 0, square = 0, accommodated = 0;
    for (int n = 0; n < DRAWS; n++) {
        sp_molecule after = scatter(&wall, normal, v, &random);
        assert_true(sp_dot(after.v, normal) > 0);
        away += sp_dot(after.v, normal) / DRAWS;
        along += sp_dot(after.v, frame.tangent[0]) / DRAWS;
        square += sp_dot(after.v, after.v) / DRAWS;
        after = scatter(&partial, normal, v, &random);
        accommodated += fabs(sp_length(after.v) - sp_length(v)) > 1e-14;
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
