/* Argon at rest in a box of mirrors with 5 x 4 x 3 cells of 1 mm, and ten particles to a cell. */
#ifndef SPARTA_SCAN_TESTS_LAYERS_ARGON_H
#define SPARTA_SCAN_TESTS_LAYERS_ARGON_H

#include "particles/particles.h"
#include "testing/apps.h"
#include "testing/arrays.h"

enum { CELLS = 60, PARTICLES = 600 };
#define ARGON_MASS 6.634e-26
#define TEMPERATURE 300.0
#define DENSITY 1e21

typedef struct {
    qn_script script;
    sp_gas_description gas;
    sp_surface surface;
    sp_grid_domain domain;
    sp_particle_store particles;
} argon;

static inline int fill_box(void **state) {
    static const qn_script_dialect dialect = {.language = QN_DIALECT_SPARTA, .step_limit = 1000};
    static argon a;
    qn_app *app = *state;
    memset(&a, 0, sizeof a);
    qn_script_create(app, &dialect, NULL, &a.script);
    a.script.box = (qn_script_box){.exists = true,
                                   .dimension = 3,
                                   .hi = {5e-3, 4e-3, 3e-3},
                                   .boundary = {'r', 'r', 'r', 'r', 'r', 'r'}};
    a.script.clock.dt = 1e-6;
    sp_gas_init(&a.gas);
    assert_ok(sp_gas_add_species(&a.gas, "Ar", &(sp_species_data){.mass = ARGON_MASS}));
    a.gas.global.nrho = DENSITY;
    a.gas.global.temp = TEMPERATURE;
    a.gas.fnum = DENSITY * 1e-9 / 10;
    assert_ok(sp_surface_create(app, &a.surface));
    assert_ok(sp_domain_create(app, &a.surface, &a.domain));
    assert_ok(sp_particles_create(&a.script.clock, &a.gas, &a.domain, &a.particles));
    assert_ok(sp_domain_create_grid(&a.domain, &a.script.box, (int64_t[]){5, 4, 3}));
    assert_ok(sp_particles_match_gas(&a.particles));
    a.particles.seed = 5;
    a.particles.tuned = true;
    int64_t created;
    assert_ok(sp_fill_region(&a.particles, SP_MIXTURE_ALL, NULL, PARTICLES, &created));
    assert_int_equal(created, PARTICLES);
    *state = &a;
    return 0;
}

static inline int empty_box(void **state) {
    argon *a = *state;
    qn_script_destroy(&a->script);
    sp_particles_destroy(&a->particles);
    sp_domain_destroy(&a->domain);
    sp_surface_destroy(&a->surface);
    qn_view_free(a->script.app->exec, &a->gas.device);
    return 0;
}

#define ARGON_TEST(name) cmocka_unit_test_setup_teardown(name, fill_box, empty_box)

/* This rank's particles, in the order of their slots. */
static inline int64_t copy_particles(argon *a, sp_particle_record copies[PARTICLES]) {
    qn_columns *set = &a->particles.set;
    qn_records records;
    assert_in_range(set->count, 0, PARTICLES);
    assert_ok(qn_columns_mirror(set, (qn_span){0, set->count}, &records));
    for (int64_t n = 0; n < set->count; n++)
        copies[n] = *(sp_particle_record *)qn_record(records, n);
    qn_view_free(set->app->exec, &records);
    return set->count;
}

/* All ranks' positions and velocities, by id from 1. */
static inline void gather_particles(argon *a, double all[PARTICLES][6]) {
    static sp_particle_record mine[PARTICLES];
    memset(all, 0, sizeof(double[PARTICLES][6]));
    for (int64_t n = copy_particles(a, mine); n-- > 0;) {
        assert_in_range(mine[n].id, 1, PARTICLES);
        memcpy(all[mine[n].id - 1], mine[n].x, sizeof mine->x);
        memcpy(all[mine[n].id - 1] + 3, mine[n].v, sizeof mine->v);
    }
    qn_comm_reduce(a->particles.comm, QN_OP_SUM, QN_F64, all, PARTICLES * 6);
}

/* A run whose steps are not the audited ones. */
static inline void begin_run(argon *a) {
    const double momentum = qn_fixed_sum_scale(1e-20), energy = qn_fixed_sum_scale(1e-17);
    a->script.run = (qn_run){.first = -1, .last = 1000, .active = true};
    sp_events_begin_run(&a->particles,
                        (sp_conserved_scales){{momentum, momentum, momentum, energy}}, false);
}

#endif
