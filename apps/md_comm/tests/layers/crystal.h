/* A shaken cubic crystal of two types, whose every atom all ranks know. Rank 0 starts with them. */
#ifndef MD_TESTS_LAYERS_CRYSTAL_H
#define MD_TESTS_LAYERS_CRYSTAL_H

#include "system/system.h"
#include "testing/apps.h"
#include "testing/arrays.h"

enum { SIDE = 6, ATOMS = SIDE * SIDE * SIDE };
#define SPACING 1.2
#define LENGTH (SIDE * SPACING)

typedef struct {
    qn_script script;
    md_system sys;
} crystal;

static inline md_atom atom_of(int64_t id) {
    qn_random random = seeded((uint64_t)id);
    md_atom atom = {.id = id, .type = 1 + (int32_t)(id % 3 == 0)};
    for (int64_t axis = 0, rest = id - 1; axis < 3; axis++, rest /= SIDE) {
        atom.x[axis] = SPACING * ((double)(rest % SIDE) + 0.2 * qn_random_uniform(&random) - 0.1);
        atom.v[axis] = qn_random_normal(&random);
    }
    return atom;
}

/* The offset of an atom from the nearest image of another, and its square. */
static inline double offset_of(const md_atom *a, const md_atom *b, double d[3]) {
    for (int axis = 0; axis < 3; axis++) d[axis] = remainder(a->x[axis] - b->x[axis], LENGTH);
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

static inline int grow_crystal(void **state) {
    static const qn_script_dialect dialect = {.language = QN_DIALECT_LAMMPS};
    static crystal c;
    static md_atom atoms[ATOMS];
    qn_app *app = *state;
    qn_script_create(app, &dialect, NULL, &c.script);
    assert_ok(md_system_create(&c.script, &c.sys));
    c.sys.units = (md_units){.boltzmann = 1, .mvv2e = 1};
    assert_ok(md_set_box(&c.sys, 2, (double[3]){0}, (double[]){LENGTH, LENGTH, LENGTH}));
    c.sys.mass[1] = 1, c.sys.mass[2] = 2;
    assert_ok(md_prepare_masses(&c.sys));
    for (int n = 0; n < ATOMS; n++) atoms[n] = atom_of(n + 1);
    assert_ok(md_add_atoms(&c.sys, atoms, app->rank == 0 ? ATOMS : 0, sizeof *atoms));
    *state = &c;
    return 0;
}

static inline int free_crystal(void **state) {
    crystal *c = *state;
    qn_script_destroy(&c->script);
    md_system_destroy(&c->sys);
    return 0;
}

#define CRYSTAL_TEST(name) cmocka_unit_test_setup_teardown(name, grow_crystal, free_crystal)

/* This rank's atoms, until the next call. */
static inline int64_t owned_atoms(md_system *sys, const md_atom **atoms) {
    static md_atom copies[ATOMS];
    qn_records records;
    assert_ok(md_mirror_atoms(sys, &records));
    const int64_t count = records.extent[0];
    assert_in_range(count, 0, ATOMS);
    for (int64_t n = 0; n < count; n++) copies[n] = *md_atom_at(records, n);
    qn_view_free(sys->exec, &records);
    *atoms = copies;
    return count;
}

#endif
