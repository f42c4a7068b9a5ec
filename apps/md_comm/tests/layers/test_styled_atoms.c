/* Bonded atoms and spheres: the width of their rows, and all that is refused. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static md_state *start(qn_app *app) {
    static qn_program program;
    program = md_program();
    return qn_test_start(&program, app);
}

#define BONDED "atom_style bond\n"
#define SPHERES "atom_style sphere\n"
#define LINE(keywords)                                                                             \
    "lattice sc 1\n region box block 0 7 0 1 0 1\n create_box 1 box " keywords                     \
    "\n create_atoms 1 box\n"
#define BEADS BONDED LINE("bond/types 2") "mass 1 1\n"
#define PAIRS "pair_style lj/cut 1.2\n pair_coeff * * 1 0.9\n"
#define CHAIN BEADS PAIRS "create_bonds many all all 1 0 1.1\n"

static void rows_are_as_wide_as_they_must_be(void **state) {
    md_state *md = start(*state);
    const md_bond_arrays *bonds = &md->sys.bonds.arrays;
    assert_ok(qn_test_commands(md, BONDED LINE("bond/types 1 extra/bond/per/atom 9")));
    assert_ok(qn_test_commands(md, "create_bonds single/bond 1 1 2"));
    assert_ok(md_find_far_partners(&md->sys, 3));
    assert_int_equal(bonds->partner.extent[1], 1);
    assert_null(bonds->far_partner.data);
    assert_ok(qn_test_commands(md,
                               "create_bonds single/bond 1 3 2\n create_bonds single/bond 1 3 4\n"
                               "create_bonds single/bond 1 5 4 special no"));
    assert_int_equal(bonds->partner.extent[1], 2);
    assert_ok(md_find_far_partners(&md->sys, 3));
    assert_int_equal(bonds->far_partner.extent[1], 2);
    const int64_t version = md->script.clock.version;
    assert_ok(md_find_far_partners(&md->sys, 3));
    assert_int_equal(md->script.clock.version, version);
    assert_ok(md_find_far_partners(&md->sys, 1));
    assert_null(bonds->far_partner.data);
    qn_test_finish(md);
}

static void bad_commands_are_named(void **state) {
    static const char *const cases[][2] = {
        {LINE("bond/types 1"), "needs `atom_style bond`"},
        {BONDED LINE("angle/types 1"), "angle/types"},
        {BONDED LINE("") "create_bonds single/bond 1 1 2", "bond types from"},
        {BEADS "create_bonds single/angle 1 1 2 3", "single/angle"},
        {BEADS "create_bonds single/bond 3 1 2", "bond type"},
        {BEADS "create_bonds single/bond 1 2 2", "bonded to itself"},
        {BEADS "create_bonds single/bond 1 2 8", "atom 8, but there is no such atom"},
        {BEADS "create_bonds many all all 1 0 1", "put pair_style first"},
        {BEADS PAIRS "create_bonds many all all 1 1 0.5", "greatest distance"},
        {BEADS PAIRS "create_bonds many all all 1 0 1.6", "only to 1.5"},
        {BEADS PAIRS "special_bonds lj 1 1 1\n create_bonds many all all 1 0 1", "weights of 0"},
        {BEADS PAIRS "replicate 1 7 7\n neighbor 1.6 bin\n create_bonds many all all 1 0 2.7",
         "atom 1 more than the limit of 64"},
        {LINE("") "replicate 2 1 1 bond/periodic", "needs `atom_style bond`"},
        {BEADS "dump 1 all custom 1 never radius", "radius"},
        {SPHERES LINE("") "dump 1 all custom 1 never mol", "mol"},
        {"dimension 2\n region box block 0 9 0 9 -1 1\n create_box 1 box\n replicate 1 1 2",
         "1 copy along z"}};
    md_state *md = start(*state);
    for (int n = 0; n < QN_COUNT_OF(cases); n++) {
        assert_fails(qn_test_commands(md, cases[n][0]), QN_BAD_INPUT, cases[n][1]);
        assert_ok(qn_test_commands(md, "clear"));
    }
    qn_test_finish(md);
}

#define HEADER(lines) "title\n2 atoms\n1 atom types\n" lines
#define ONE_BOND HEADER("1 bonds\n1 bond types\n")
#define TWO_BEADS "Atoms\n1 1 1 0 0 0\n2 1 1 0.2 0 0\n"
#define A_SPHERE "Atoms\n1 1 1 1 0 0 0\n"

static void bad_data_files_are_named(void **state) {
    static const char *const cases[][3] = {
        {"", ONE_BOND, "put `atom_style bond`"},
        {"", HEADER("Atoms # sphere\n"), "put `atom_style sphere`"},
        {"", HEADER("Atoms # molecular\n"), "reads the same rows"},
        {"", HEADER("Bonds\n"), "needs `atom_style bond`"},
        {BONDED, HEADER("Atoms # charge\n"), "charge is not supported"},
        {BONDED, HEADER("3 angles\n"), "angles are not supported"},
        {BONDED, HEADER("Angle Coeffs\n"), "'Angle Coeffs' is not supported"},
        {BONDED, HEADER("1 bonds\n"), "no `N bond types`"},
        {BONDED, HEADER("1001 bond types\n"), "at most 1000"},
        {BONDED, HEADER("65 bonds\n1 bond types\n"), "at most 64"},
        {BONDED, HEADER("Atoms\n1 1 0 0 0\n"), "id molecule type"},
        {BONDED, HEADER("Atoms\n1 -1 1 0 0 0\n"), "molecule ID"},
        {BONDED, ONE_BOND TWO_BEADS, "no Bonds section"},
        {BONDED, ONE_BOND "Bonds\n" TWO_BEADS, "Bonds ends after 0 of the 1"},
        {BONDED, ONE_BOND TWO_BEADS "Bonds\n1 1 2 2\n", "atom 2 is bonded to itself"},
        {BONDED, ONE_BOND TWO_BEADS "Bonds\n1 1 2 3\n", "atom 3, but there is no such atom"},
        {BONDED, ONE_BOND TWO_BEADS "Bonds\n1 2 1 2\n", "bond type"},
        {BONDED, ONE_BOND TWO_BEADS "Bonds\n1 CC 1 2\n", "no bond type has the label 'CC'"},
        {BONDED, HEADER("2 bond types\nBond Type Labels\n1 a\n1 b\n"), "has a type twice"},
        {BONDED, HEADER("1 bond types\nBond Coeffs # fene\n1 30 1.5 1 1\n") TWO_BEADS,
         "put `bond_style fene`"},
        {BONDED "pair_style eam\n", HEADER("Pair Coeffs\n1 1 1\n") TWO_BEADS, "cannot take"},
        {SPHERES, HEADER("Masses\n1 1\n"), "their own masses"},
        {SPHERES, HEADER(A_SPHERE "2 1 -1 1 0 0 0\n"), "diameter"},
        {SPHERES, HEADER(A_SPHERE "2 1 1 0 0 0 0\n"), "density"},
        {SPHERES, HEADER(A_SPHERE "2 1 1e200 1 0 0 0\n"), "a mass of inf"},
        {SPHERES, HEADER(A_SPHERE "2 1 1 1 0 0 0\nVelocities\n1 0 0 0\n"), "angular velocity"},
        {SPHERES "boundary p f p\n", HEADER(A_SPHERE "2 1 1 1 0 0.5 0\n"), "outside a face"},
        {SPHERES "dimension 2\n", HEADER(A_SPHERE "2 1 1 1 0 0 1e-9\n"), "off the plane"},
        {SPHERES "dimension 2\n", HEADER(A_SPHERE "2 1 1 1 0 0 0 0 0 1\n"), "off the plane"}};
    qn_app *app = *state;
    md_state *md = start(app);
    char path[64], commands[256];
    qn_test_path("data", path, sizeof path);
    for (int n = 0; n < QN_COUNT_OF(cases); n++) {
        if (app->rank == 0) {
            FILE *file = fopen(path, "w");
            assert_non_null(file);
            fputs(cases[n][1], file);
            fclose(file);
        }
        qn_comm_barrier(app->comm);
        snprintf(commands, sizeof commands, "clear\n%sread_data %s", cases[n][0], path);
        assert_fails(qn_test_commands(md, commands), QN_BAD_INPUT, cases[n][2]);
        qn_comm_barrier(app->comm);
    }
    qn_test_finish(md);
    if (app->rank == 0) remove(path);
}

/* A checksum cannot tell what was wrong before it was written. */
static void assert_restart_refused(md_state *md, const char *cause) {
    char path[64], commands[256];
    qn_test_path("restart", path, sizeof path);
    snprintf(commands, sizeof commands, "write_restart %s\n clear", path);
    assert_ok(qn_test_commands(md, commands));
    snprintf(commands, sizeof commands, "read_restart %s", path);
    assert_fails(qn_test_commands(md, commands), QN_BAD_INPUT, cause);
    assert_ok(qn_test_commands(md, "clear"));
    qn_comm_barrier(md->sys.comm);
    if (md->sys.app->rank == 0) remove(path);
}

static void spoil_first_atom(md_system *sys, const char *name, double value) {
    qn_records atoms;
    assert_ok(md_mirror_atoms(sys, &atoms));
    const qn_type type = qn_columns_find(&sys->set, name)->view.type;
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        if (md_atom_at(atoms, n)->id != 1) continue;
        void *field = md_field_in(sys, qn_record(atoms, n), name);
        if (type == QN_F64) *(double *)field = value;
        if (type == QN_I64) *(int64_t *)field = (int64_t)value;
        if (type == QN_I32) *(int32_t *)field = (int32_t)value;
    }
    md_clear_atoms(sys);
    assert_ok(md_add_atoms(sys, atoms.data, atoms.extent[0], atoms.extent[1]));
    qn_view_free(sys->exec, &atoms);
}

static void impossible_restart_files_are_named(void **state) {
    static const struct {
        const char *system, *field;
        double value;
        const char *cause;
    } cases[] = {{CHAIN, "molecule", -1, "molecule ID"},
                 {CHAIN, "bond_partner", 0, "impossible bond"},
                 {CHAIN, "bond_partner", 1, "impossible bond"},
                 {CHAIN, "bond_partner", 4, "only one of its atoms"},
                 {CHAIN, "bond_type", 2, "only one of its atoms"},
                 {CHAIN, "bond_type", 3, "impossible bond"},
                 {SPHERES LINE(""), "radius", -1, "radius"},
                 {SPHERES LINE(""), "mass", 0, "mass"},
                 {SPHERES LINE(""), "omega", NAN, "spin"}};
    md_state *md = start(*state);
    for (int n = 0; n < QN_COUNT_OF(cases); n++) {
        assert_ok(qn_test_commands(md, cases[n].system));
        spoil_first_atom(&md->sys, cases[n].field, cases[n].value);
        assert_restart_refused(md, cases[n].cause);
    }

    md_bond_potential *potential = &md->pair.bonds.potential;
    double *const values[] = {&potential->weight[1], &potential->coeffs[1].of[1],
                              &md->ghosts.least_depth};
    static const char *const causes[] = {"special_lj", "bond coefficients", "ghost_cutoff"};
    for (int n = 0; n < QN_COUNT_OF(values); n++) {
        assert_ok(qn_test_commands(md, BEADS "bond_style harmonic\n bond_coeff * 1 1"));
        *values[n] = -1;
        assert_restart_refused(md, causes[n]);
    }
    qn_test_finish(md);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_are_as_wide_as_they_must_be),
                                       cmocka_unit_test(bad_commands_are_named),
                                       cmocka_unit_test(bad_data_files_are_named),
                                       cmocka_unit_test(impossible_restart_files_are_named)};
    return qn_test_each_app(tests);
}
