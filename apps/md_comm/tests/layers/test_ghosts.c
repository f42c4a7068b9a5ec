#include "ghosts/ghosts.h"
#include "system/division.h"
#include "tests/layers/crystal.h"

static void rebuild(md_ghosts *ghosts, double range, bool half) {
    assert_ok(md_plan_ghosts(ghosts, range, half));
    assert_ok(md_plan_cells(ghosts->sys, &ghosts->cells, range, half ? 4 : 1, 1));
    assert_ok(md_exchange_atoms(ghosts));
    assert_ok(md_sort_atoms(ghosts->sys, &ghosts->cells));
    assert_ok(md_build_borders(ghosts));
}

static void make_ghosts(md_system *sys, double range, md_ghosts *ghosts) {
    assert_ok(md_ghosts_create(sys, ghosts));
    rebuild(ghosts, range, false);
}

static bool is_within(const md_box *box, const double x[3], double margin) {
    bool within = true;
    for (int axis = 0; axis < 3; axis++)
        within &= x[axis] >= md_plane_at(box, axis, box->mine.lo[axis]) - margin &&
                  x[axis] < md_plane_at(box, axis, box->mine.hi[axis]) + margin;
    return within;
}

static void atoms_go_to_their_owners(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    md_ghosts ghosts;
    make_ghosts(sys, 2, &ghosts);
    const md_atom *atoms;
    const int64_t count = owned_atoms(sys, &atoms);
    assert_int_equal(qn_comm_reduce_i64(sys->comm, QN_OP_SUM, count), ATOMS);
    for (int64_t n = 0; n < count; n++) {
        assert_true(is_within(&sys->box, atoms[n].x, 0));
        assert_near(atoms[n].x[0] + atoms[n].image[0] * LENGTH, atom_of(atoms[n].id).x[0], 1e-14);
    }
    qn_halo_destroy(ghosts.halo);
}

/* The range is longer than the box, so ghosts come from several subdomains away. */
static void every_image_in_range_is_a_ghost(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    const double range = 1.1 * LENGTH;
    md_ghosts ghosts;
    make_ghosts(sys, range, &ghosts);
    int64_t images = 0;
    for (int id = 1; id <= ATOMS; id++) {
        const md_atom atom = atom_of(id);
        for (int shift = 0; shift < 125; shift++) {
            double x[3];
            for (int axis = 0, rest = shift; axis < 3; axis++, rest /= 5)
                x[axis] = atom.x[axis] + LENGTH * (rest % 5 - 2);
            images += is_within(&sys->box, x, range);
        }
    }
    assert_int_equal(sys->nlocal + ghosts.received, images);
    qn_halo_destroy(ghosts.halo);
}

/* Tiles around a few of the atoms: some are thin, and with one atom most are empty. */
static void bisect_some(md_system *sys, int trial) {
    qn_point points[ATOMS];
    const int count = sys->app->rank > 0 ? 0 : (const int[]){ATOMS, 9, 1}[trial % 3];
    for (int n = 0; n < count; n++) {
        const md_atom atom = atom_of(1 + (n + 50 * trial) % ATOMS);
        points[n] = md_point_at(&sys->box, atom.x);
        points[n].weight = 1 + n % 5;
    }
    assert_ok(md_bisect_box(sys, (qn_points){points, count}));
}

/* Twice the pairs that lists would have if they reached as far as the ghosts do. */
static int64_t count_half_pairs(md_system *sys, double depth, bool half) {
    qn_f64_2d x;
    assert_ok(qn_view_mirror_copy(sys->exec, &x, sys->atoms.x, QN_HOST));
    int64_t halves = 0;
    for (int64_t i = 0; i < sys->set.count; i++) {
        for (int64_t j = 0; j < sys->set.count + sys->set.ghosts && qn_at(x, i, 0) != MD_FAR; j++) {
            double r2 = 0;
            for (int axis = 0; axis < 3; axis++)
                r2 += (qn_at(x, i, axis) - qn_at(x, j, axis)) *
                      (qn_at(x, i, axis) - qn_at(x, j, axis));
            if (j != i && r2 < depth * depth) halves += half && j >= sys->set.count ? 2 : 1;
        }
    }
    qn_view_free(sys->exec, &x);
    return qn_comm_reduce_i64(sys->comm, QN_OP_SUM, halves);
}

static void any_tiles_have_each_pair_once(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    md_ghosts ghosts;
    assert_ok(md_ghosts_create(sys, &ghosts));
    ghosts.least_depth = 0.45 * LENGTH;
    md_atom atoms[ATOMS];
    int64_t halves = 0;
    for (int i = 0; i < ATOMS; i++) {
        atoms[i] = atom_of(i + 1);
        for (int j = 0; j < i; j++)
            if (sqrt(offset_of(&atoms[i], &atoms[j], (double[3]){0})) < ghosts.least_depth)
                halves += 2;
    }
    for (int trial = 0; trial < 6; trial++) {
        bisect_some(sys, trial);
        rebuild(&ghosts, 1.5, trial % 2);
        assert_int_equal(count_half_pairs(sys, ghosts.least_depth, trial % 2), halves);
    }
    qn_halo_destroy(ghosts.halo);
}

static int32_t fullest_cell(const md_system *sys, const md_grid *grid) {
    qn_i32_1d first;
    assert_ok(qn_view_mirror_copy(sys->exec, &first, grid->owned, QN_HOST));
    int32_t most = 0;
    for (int cell = 0; cell < md_column_cell(grid, grid->size[0], 0); cell++)
        most = QN_MAX(most, first.data[cell + 1] - first.data[cell]);
    qn_view_free(sys->exec, &first);
    return most;
}

/* Two crystals and a few strays, in a box a million times as long, and then all of them elsewhere.
 */
static void cells_follow_the_atoms(void **state) {
    md_system *sys = &((crystal *)*state)->sys;
    const double side = 1e6 * LENGTH;
    md_ghosts ghosts;
    assert_ok(md_ghosts_create(sys, &ghosts));
    assert_ok(md_set_box(sys, 2, (double[3]){0}, (double[]){side, side, side}));
    for (int moved = 0; moved < 2; moved++) {
        md_atom atoms[ATOMS];
        for (int n = 0; n < ATOMS; n++) {
            atoms[n] = atom_of(n + 1);
            const double offset = n % 50 == 0 ? side * n / ATOMS : n < ATOMS / 2 ? 0 : side / 7;
            for (int axis = 0; axis < 3; axis++) atoms[n].x[axis] += offset + 10 + 100 * moved;
        }
        md_clear_atoms(sys);
        assert_ok(md_add_atoms(sys, atoms, sys->app->rank == 0 ? ATOMS : 0, sizeof *atoms));
        if (!moved) rebuild(&ghosts, 1.5, false);
        for (int exchange = 0; exchange < 16; exchange++) assert_ok(md_exchange_atoms(&ghosts));
        assert_ok(md_sort_atoms(sys, &ghosts.cells));
        const md_grid *grid = &ghosts.cells.grid;
        assert_true(md_column_count(grid) * grid->size[2] < 50000);
        assert_true(fullest_cell(sys, grid) <= 6);
        if (sys->nlocal > ATOMS / 2)
            assert_true(fabs(log(ghosts.cells.density * pow(SPACING, 3))) < 1);
    }
    qn_halo_destroy(ghosts.halo);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        CRYSTAL_TEST(atoms_go_to_their_owners), CRYSTAL_TEST(every_image_in_range_is_a_ghost),
        CRYSTAL_TEST(any_tiles_have_each_pair_once), CRYSTAL_TEST(cells_follow_the_atoms)};
    return qn_test_each_app(tests);
}
