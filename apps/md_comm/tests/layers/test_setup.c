/* Making a system: each rank does its share, and ends with the atoms of its own subdomain. */
#include <stdio.h>

#include "commands/commands.h"
#include "commands/draws.h"
#include "testing/apps.h"
#include "testing/arrays.h"

static md_state *start(qn_app *app, const char *commands) {
    static qn_program program;
    program = md_program();
    md_state *md = qn_test_start(&program, app);
    assert_ok(qn_test_commands(md, commands));
    return md;
}

#define CUBE(side)                                                                                 \
    "lattice sc 1 origin 0.3 0.3 0.3\n region box block 0 " #side " 0 " #side " 0 " #side          \
    "\n create_box 1 box\n mass 1 1\n"

/* The IDs are 1 to `atoms`, and every atom is with its owner. */
static void assert_at_home(md_system *sys, int64_t atoms) {
    qn_records own;
    assert_ok(md_mirror_atoms(sys, &own));
    int64_t sums[3] = {own.extent[0], 0, 0};
    for (int64_t n = 0; n < own.extent[0]; n++) {
        const md_atom *atom = md_atom_at(own, n);
        sums[1] += atom->id;
        sums[2] += atom->id * atom->id;
        for (int axis = 0; axis < 3; axis++) {
            assert_true(atom->x[axis] >= md_plane_at(&sys->box, axis, sys->box.mine.lo[axis]));
            assert_true(atom->x[axis] < md_plane_at(&sys->box, axis, sys->box.mine.hi[axis]));
        }
    }
    assert_int_equal(sys->nlocal, own.extent[0]);
    assert_int_equal(sys->natoms, atoms);
    qn_view_free(sys->exec, &own);
    qn_comm_reduce(world, QN_OP_SUM, QN_I64, sums, 3);
    assert_int_equal(sums[0], atoms);
    assert_int_equal(sums[1], atoms * (atoms + 1) / 2);
    assert_int_equal(sums[2], atoms * (atoms + 1) * (2 * atoms + 1) / 6);
}

static void atoms_from_any_source_start_with_their_owners(void **state) {
    char path[64], commands[256];
    qn_test_path("cube", path, sizeof path);
    md_state *md = start(*state, CUBE(7) "create_atoms 1 box");
    assert_at_home(&md->sys, 343);
    for (int data = 0; data < 2; data++) {
        const char *kind = data ? "data" : "restart";
        snprintf(commands, sizeof commands, "write_%s %s\n clear\n read_%s %s", kind, path, kind,
                 path);
        assert_ok(qn_test_commands(md, commands));
        assert_at_home(&md->sys, 343);
    }
    qn_test_finish(md);
    remove(path);
}

/* One rank has all the old atoms. Whoever made more than its share would send more than that. */
static void ranks_share_the_making_of_copies(void **state) {
    md_state *md = start(*state, CUBE(10) "region corner block 0 1 0 1 0 1\n"
                                          "create_atoms 1 region corner");
    assert_ok(qn_test_commands(md, "replicate 1 1 1\n replicate 2 1 1"));
    assert_at_home(&md->sys, 2);
    const bool large = qn_exec_backend(md->sys.exec) == QN_BACKEND_SERIAL && ranks < 3;
    const int64_t before = qn_comm_traffic(md->sys.comm).bytes,
                  atoms = large ? 2 * 33 * 32 * 32 : 2310;
    assert_ok(qn_test_commands(md, large ? "replicate 33 32 32" : "replicate 15 7 11"));
    assert_at_home(&md->sys, atoms);
    const double sent = (double)(qn_comm_traffic(md->sys.comm).bytes - before);
    const double share = (double)(atoms * md->sys.set.record_bytes) / ranks;
    assert_true(sent <= 1.4 * share * ceil(log2(ranks)));
    assert_true(sent >= 0.8 * share * floor(log2(ranks)));
    qn_test_finish(md);
}

static void the_generator_skips_ahead(QN_UNUSED void **state) {
    assert_int_equal(md_park_miller_ahead(1, 10000), 1043618065); /* Park and Miller's check */
    assert_int_equal(md_park_miller_ahead(7, 0), 7);
    assert_int_equal(md_park_miller_ahead(7, INT64_C(3000000) * (INT32_MAX - 1)), 7);
}

/* All of the stream, drawn in turn. */
static void draw_plainly(md_drawing drawing, int count, double *numbers) {
    int64_t state = drawing.seed;
    for (int n = 0; drawing.loop == MD_LOOP_LOCAL && n < 100; n++) md_park_miller(&state);
    for (int n = 0; n < count;) {
        const double a = md_park_miller(&state) - 0.5, b = md_park_miller(&state) - 0.5;
        const double w = 4 * (a * a + b * b);
        if (drawing.gaussian && w >= 1) continue;
        numbers[n++] = drawing.gaussian ? 2 * b * sqrt(-2 * log(w) / w) : a;
        numbers[n++] = drawing.gaussian ? 2 * a * sqrt(-2 * log(w) / w) : b;
    }
}

static void each_id_gets_its_numbers_wherever_it_is(void **state) {
    enum { MOST = 301 };
    static double numbers[3 * MOST + 1];
    static md_atom atoms[MOST];
    md_state *md = start(*state, CUBE(1));
    for (int trial = 0; trial < 28; trial++) {
        const md_drawing drawing = {1 + 7919 * trial, trial % 4 / 2, trial % 2};
        md->sys.natoms = (const int[]){1, 2, 3, 5, 16, 100, MOST}[trial / 4];
        draw_plainly(drawing, 3 * (int)md->sys.natoms, numbers);
        qn_random random = seeded((uint64_t)trial);
        int64_t count = 0;
        for (int64_t id = md->sys.natoms; id > 0; id--)
            if ((int)(qn_random_uniform(&random) * ranks) == my_rank) atoms[count++].id = id;
        qn_records own;
        assert_ok(qn_view_wrap(md->sys.exec, &own, "atoms", QN_HOST, (uint8_t *)atoms, count,
                               sizeof *atoms));
        assert_ok(md_draw_for_atoms(&md->sys, drawing, own));
        for (int64_t n = 0; n < 3 * count; n++)
            assert_near(atoms[n / 3].v[n % 3], numbers[3 * (atoms[n / 3].id - 1) + n % 3], 1e-10);
    }

    /* Drawing all lower IDs' numbers would never end. The period is 2^31 - 2. */
    const md_drawing uniform = {.seed = 5, .loop = MD_LOOP_ALL};
    qn_records one;
    assert_ok(
        qn_view_wrap(md->sys.exec, &one, "atom", QN_HOST, (uint8_t *)atoms, 1, sizeof *atoms));
    atoms[0].id = 2 + INT64_C(1000000) * (INT32_MAX - 1);
    draw_plainly(uniform, 6, numbers);
    assert_ok(md_draw_for_atoms(&md->sys, uniform, one));
    assert_near(atoms[0].v[2], numbers[5], 1e-15);
    qn_test_finish(md);
}

static void the_fault_in_a_data_file_is_that_of_the_lowest_id(void **state) {
    const char *const causes[] = {"Atoms of", "has atom 9 twice", "velocity for atom 101,",
                                  "atom 9 of"};
    for (int kind = 0; kind < QN_COUNT_OF(causes); kind++) {
        char path[64], command[80];
        qn_test_path("faulty", path, sizeof path);
        FILE *file = my_rank == 0 ? fopen(path, "w") : NULL;
        if (file) {
            fprintf(file, "title\n40 atoms\n1 atom types\nAtoms\n");
            for (int id = 40; id > 0; id--)
                fprintf(file, "%d 1 0 0 %g\n", kind == 0 && id == 40 ? 39 : id, id > 8 ? 1e20 : 0);
            fprintf(file, "Velocities\n");
            for (int id = 40; id > 0; id--) {
                const int paired = id > 8 ? id - 1 + id % 2 : id;
                fprintf(file, "%d 0 0 0\n", kind < 2 ? paired : kind == 2 ? 100 + id : id);
            }
            fclose(file);
        }
        md_state *md = start(*state, "units lj");
        snprintf(command, sizeof command, "read_data %s", path);
        assert_fails(qn_test_commands(md, command), QN_BAD_INPUT, causes[kind]);
        qn_test_finish(md);
        if (my_rank == 0) remove(path);
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_from_any_source_start_with_their_owners),
        cmocka_unit_test(ranks_share_the_making_of_copies),
        cmocka_unit_test(the_generator_skips_ahead),
        cmocka_unit_test(each_id_gets_its_numbers_wherever_it_is),
        cmocka_unit_test(the_fault_in_a_data_file_is_that_of_the_lowest_id)};
    return qn_test_each_app(tests);
}
