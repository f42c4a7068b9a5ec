/* Fixes and computes need no more than their context. */
#include "fixes/styles.h"
#include "tests/layers/argon.h"

static qn_source *define(argon *a, qn_named **list, const qn_style *style, const char *words) {
    static qn_scope cells;
    static qn_context context;
    cells = (qn_scope){.noun = "cell", .set = &a->domain.set};
    context = (qn_context){
        .script = &a->script, .particles = &a->particles, .domain = &a->domain, .cells = &cells};
    a->script.context = &context;
    assert_ok(qn_source_create(&a->script, list, "it", 0, style, qn_test_args(words)));
    return qn_named_find(*list, "it");
}

static void compute_grid_counts_and_averages_each_cell(void **state) {
    argon *a = *state;
    qn_source *compute = define(a, &a->script.computes, &sp_compute_grid, "all all n w");
    assert_ok(qn_compute_update(compute));
    double found[2][CELLS], count[CELLS] = {0}, sum[CELLS] = {0};
    for (int n = 0; n < 2; n++)
        download(a->particles.exec, found[n], sp_field_column(&a->domain, compute->values, n));
    static sp_particle_record mine[PARTICLES];
    for (int64_t n = copy_particles(a, mine); n-- > 0;) {
        const int32_t cell = sp_grid_cell_at(&a->domain.grid, mine[n].x);
        count[cell]++;
        sum[cell] += mine[n].v[2];
    }
    for (int32_t cell = 0; cell < a->domain.set.count; cell++) {
        assert_near(found[0][cell], count[cell], 0);
        assert_near(found[1][cell] * count[cell], sum[cell], 1e-10);
    }
}

static void fix_emit_face_lets_in_the_flux_of_a_gas_at_rest(void **state) {
    enum { STEPS = 50 };
    argon *a = *state;
    a->script.box.boundary[0] = a->script.box.boundary[1] = 'o';
    define(a, &a->script.fixes, &sp_fix_emit_face, "all xlo");
    begin_run(a);
    assert_ok(qn_run_stage(a->script.fixes, SP_STAGE_BOUND));
    assert_ok(qn_run_stage(a->script.fixes, SP_STAGE_SETUP));
    for (int step = 0; step < STEPS; step++) {
        qn_clock_tick(&a->script.clock);
        assert_ok(qn_run_stage(a->script.fixes, SP_STAGE_START_OF_STEP));
    }
    const double flux = DENSITY * sqrt(SP_BOLTZMANN * TEMPERATURE / (2 * SP_PI * ARGON_MASS));
    const double expected = flux * 12e-6 * STEPS * a->script.clock.dt / a->gas.fnum;
    const int64_t all = qn_comm_reduce_i64(world, QN_OP_SUM, a->particles.set.count);
    assert_near((double)(all - PARTICLES), expected, 5 * sqrt(12 * STEPS / 4.0));
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {ARGON_TEST(compute_grid_counts_and_averages_each_cell),
                                       ARGON_TEST(fix_emit_face_lets_in_the_flux_of_a_gas_at_rest)};
    return qn_test_each_app(tests);
}
