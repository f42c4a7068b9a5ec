#include "collide/collider.h"
#include "tests/layers/argon.h"

static void a_deflection_turns_by_its_angle(QN_UNUSED void **state) {
    qn_random random = seeded(6);
    for (int trial = 0; trial < 1000; trial++) {
        const double flat = trial % 2 ? 0 : qn_random_normal(&random);
        const sp_vec3 g = {flat, flat * flat, qn_random_normal(&random)};
        const double cosine = 2 * qn_random_uniform(&random) - 1, square = sp_norm_squared(g);
        const qn_direction azimuth = qn_direction_of_turns(qn_random_uniform(&random));
        const sp_vec3 turned = sp_add_scaled(g, 1, sp_deflection(cosine, azimuth, g, 4 * square));
        assert_near(sp_norm_squared(turned) / square, 4, 1e-13);
        assert_near((turned.x * g.x + turned.y * g.y + turned.z * g.z) / square, 2 * cosine, 1e-13);
    }
}

/* For Maxwell molecules (omega = 1) every pair in a cell collides at the same known rate. */
static void collisions_keep_the_totals_and_come_at_their_rate(void **state) {
    enum { STEPS = 100 };
    argon *a = *state;
    sp_particle_store *p = &a->particles;
    sp_vss_row row = {.diameter = 4e-10, .omega = 1, .tref = 273, .alpha = 1};
    static sp_gas_collider model;
    model = (sp_gas_collider){.particles = p,
                              .run = &a->script.run,
                              .species_count = 1,
                              .rows = &row,
                              .keeps_remainders = true};
    a->gas.collides = true;
    assert_ok(sp_collider_upload(&model));
    assert_ok(sp_collider_set_up(&model, false));
    begin_run(a);
    static double before[PARTICLES][6], after[PARTICLES][6];
    gather_particles(a, before);
    for (int step = 0; step < STEPS; step++) {
        qn_clock_tick(p->clock);
        sp_events_begin_step(p);
        assert_ok(sp_lists_sort(p));
        assert_ok(sp_collide_particles(&model));
    }
    gather_particles(a, after);
    double momentum = 0, energy = 0, pairs = 0, in_cell[CELLS] = {0};
    for (int n = 0; n < PARTICLES; n++) {
        momentum += after[n][4] - before[n][4];
        for (int v = 3; v < 6; v++) energy += pow(after[n][v], 2) - pow(before[n][v], 2);
        const double *x = before[n];
        pairs += in_cell[(int)(x[0] * 1e3) + 5 * ((int)(x[1] * 1e3) + 4 * (int)(x[2] * 1e3))]++;
    }
    assert_near(momentum, 0, 1e-9);
    assert_near(energy, 0, 1e-6);
    const double sigma_g = SP_PI * 16e-20 * sqrt(4 * SP_BOLTZMANN * 273 / ARGON_MASS) / tgamma(1.5);
    const double expected = pairs * sigma_g * a->gas.fnum / 1e-9 * STEPS * p->clock->dt;
    assert_ok(sp_events_share(p));
    assert_near((double)p->events.global.run[SP_COUNT_COLLISIONS], expected, 5 * sqrt(expected));
    qn_view_free(p->exec, &model.pairs);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deflection_turns_by_its_angle),
        ARGON_TEST(collisions_keep_the_totals_and_come_at_their_rate)};
    return qn_test_each_app(tests);
}
