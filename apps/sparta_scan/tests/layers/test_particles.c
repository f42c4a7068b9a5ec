#include "tests/layers/argon.h"

static void sorted_lists_hold_each_cells_particles_in_order_of_id(void **state) {
    argon *a = *state;
    static sp_particle_record mine[PARTICLES];
    int32_t offsets[CELLS + 1], order[PARTICLES];
    assert_ok(sp_lists_sort(&a->particles));
    const int64_t count = copy_particles(a, mine), cells = a->domain.set.count;
    const sp_cell_lists lists = sp_lists_sorted(&a->particles);
    download(a->particles.exec, offsets, qn_view_range(lists.offsets, 0, cells + 1));
    download(a->particles.exec, order, qn_view_range(lists.order, 0, count));
    assert_int_equal(offsets[cells], count);
    for (int32_t cell = 0; cell < cells; cell++) {
        for (int32_t n = offsets[cell]; n < offsets[cell + 1]; n++) {
            assert_int_equal(sp_grid_cell_at(&a->domain.grid, mine[order[n]].x), cell);
            assert_true(n == offsets[cell] || mine[order[n - 1]].id < mine[order[n]].id);
        }
    }
}

static void balancing_changes_no_particle(void **state) {
    argon *a = *state;
    static double before[PARTICLES][6], after[PARTICLES][6];
    gather_particles(a, before);
    int64_t weights[CELLS], moved, misplaced;
    for (int32_t cell = 0; cell < a->domain.set.count; cell++) weights[cell] = 1 + 50 * my_rank;
    assert_ok(sp_domain_rebalance(&a->domain, weights, &moved));
    assert_ok(sp_particles_redistribute(&a->particles));
    assert_ok(sp_count_misplaced(&a->particles, &misplaced));
    assert_int_equal(misplaced, 0);
    gather_particles(a, after);
    assert_memory_equal(before, after, sizeof before);

    double temp, squares = 0;
    for (int n = 0; n < PARTICLES * 3; n++) squares += pow(before[n / 3][3 + n % 3], 2);
    assert_ok(sp_total_temperature(&a->particles, false, &temp));
    assert_near(temp, ARGON_MASS * squares / (3 * PARTICLES * SP_BOLTZMANN), 1e-10);
    assert_near(temp, TEMPERATURE, 5 * TEMPERATURE * sqrt(2.0 / (3 * PARTICLES)));
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        ARGON_TEST(sorted_lists_hold_each_cells_particles_in_order_of_id),
        ARGON_TEST(balancing_changes_no_particle)};
    return qn_test_each_app(tests);
}
