#include "move/move.h"
#include "tests/layers/argon.h"

/* Between mirrors, a coordinate is a straight flight folded into the box. */
static void flights_between_mirrors_fold(void **state) {
    enum { STEPS = 20 };
    argon *a = *state;
    sp_particle_store *p = &a->particles;
    static double before[PARTICLES][6], after[PARTICLES][6];
    gather_particles(a, before);
    sp_particle_mover mover;
    assert_ok(sp_mover_create(p, &a->script.run, &mover));
    assert_ok(sp_box_faces(&a->script.box, &(sp_box_walls){0}, mover.face));
    begin_run(a);
    for (int step = 0; step < STEPS; step++) {
        qn_clock_tick(p->clock);
        sp_events_begin_step(p);
        p->tuned = step % 2;
        assert_ok(sp_move_particles(&mover, p->set.count, p->next_id));
        assert_ok(sp_migrate_particles(&mover));
    }
    gather_particles(a, after);
    int64_t bounces = 0;
    for (int n = 0; n < PARTICLES; n++) {
        for (int axis = 0; axis < 3; axis++) {
            const double length = a->script.box.hi[axis], v = before[n][3 + axis];
            const double straight = before[n][axis] + v * STEPS * p->clock->dt;
            const double folded = remainder(straight, 2 * length);
            assert_near(after[n][axis], fabs(folded), 1e-16);
            assert_true(after[n][3 + axis] == (folded < 0 ? -v : v));
            bounces += (int64_t)fabs(floor(straight / length));
        }
    }
    assert_ok(sp_events_share(p));
    assert_int_equal(p->events.global.run[SP_COUNT_BOUNCES], bounces);
    qn_view_free(p->exec, &mover.cursors);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {ARGON_TEST(flights_between_mirrors_fold)};
    return qn_test_each_app(tests);
}
