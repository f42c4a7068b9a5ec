#include "move/move.h"
#include "tests/layers/argon.h"

static void begin_flights(argon *a, sp_particle_mover *mover) {
    static const sp_box_walls walls;
    assert_ok(sp_mover_create(&a->particles, &walls, &a->script.run, mover));
    assert_ok(sp_box_faces(&a->script.box, &walls, &a->surface, mover->face));
    begin_run(a);
}

static void fly_and_migrate(sp_particle_mover *mover) {
    sp_particle_store *p = mover->particles;
    qn_clock_tick(p->clock);
    sp_events_begin_step(p);
    assert_ok(sp_move_particles(mover));
    assert_ok(sp_migrate_particles(mover));
}

/* Between mirrors, a coordinate is a straight flight folded into the box. */
static void flights_between_mirrors_fold(void **state) {
    enum { STEPS = 20 };
    argon *a = *state;
    sp_particle_store *p = &a->particles;
    static double before[PARTICLES][6], after[PARTICLES][6];
    gather_particles(a, before);
    sp_particle_mover mover;
    begin_flights(a, &mover);
    for (int step = 0; step < STEPS; step++) {
        p->tuned = step % 2;
        fly_and_migrate(&mover);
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

/* A particle that passed the neighbours would bring a handshake, which is a second collective. */
static void assert_only_neighbours_are_reached(argon *a, char boundary) {
    enum { STEPS = 5 };
    sp_particle_store *p = &a->particles;
    memset(a->script.box.boundary, boundary, 6);
    sp_particle_mover mover;
    begin_flights(a, &mover);
    for (int partition = 0; partition < 2; partition++) {
        fly_and_migrate(&mover);
        const int64_t before = qn_comm_traffic(p->comm).collectives;
        for (int step = 0; step < STEPS; step++) fly_and_migrate(&mover);
        assert_int_equal(qn_comm_traffic(p->comm).collectives - before,
                         p->app->ranks > 1 ? STEPS : 0);

        /* Weights that put most ranks into one corner. */
        int64_t weights[CELLS], moved;
        for (int32_t cell = 0; cell < a->domain.set.count; cell++)
            weights[cell] = sp_grid_global_cell(&a->domain.grid, cell) % 5 == 0 ? 100 : 1;
        assert_ok(sp_domain_rebalance(&a->domain, weights, &moved));
        assert_ok(sp_particles_redistribute(p));
    }
    qn_view_free(p->exec, &mover.cursors);
}

static void neighbours_reach_round_a_periodic_box(void **state) {
    assert_only_neighbours_are_reached(*state, 'p');
}

static void neighbours_follow_a_rebalancing(void **state) {
    assert_only_neighbours_are_reached(*state, 'r');
}

/* Each rank has particles of another speed, so on its own it would choose other steps. */
static void ranks_reorder_in_the_same_steps(void **state) {
    argon *a = *state;
    sp_particle_store *p = &a->particles;
    assert_ok(qn_view_fill(p->exec, p->arrays.v[0], 0));
    assert_ok(qn_view_fill(p->exec, p->arrays.v[1], 0));
    assert_ok(qn_view_fill(p->exec, p->arrays.v[2], 900.0 / (1 + p->app->rank)));
    a->gas.collides = true;
    p->tuned = false;
    sp_particle_mover mover;
    begin_flights(a, &mover);
    int reorderings = 0;
    for (int step = 0; step < 20; step++) {
        fly_and_migrate(&mover);
        assert_ok(sp_lists_finish_step(p));
        const bool reordered = p->lists.steps_since_reordering == 0;
        assert_int_equal(qn_comm_any(p->comm, reordered), reordered);
        reorderings += reordered;
    }
    assert_in_range(reorderings, 2, 4);
    qn_view_free(p->exec, &mover.cursors);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        ARGON_TEST(flights_between_mirrors_fold), ARGON_TEST(neighbours_reach_round_a_periodic_box),
        ARGON_TEST(neighbours_follow_a_rebalancing), ARGON_TEST(ranks_reorder_in_the_same_steps)};
    return qn_test_each_app(tests);
}
