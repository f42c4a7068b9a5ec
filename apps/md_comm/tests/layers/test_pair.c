/* Every engine, against the textbook's formulas summed over all pairs. */
#include "pair/forces.h"
#include "tests/layers/crystal.h"

typedef double energy_function(const double *coeffs, double r);

static double lennard_jones(const double *c, double r) {
    return 4 * c[0] * (pow(c[1] / r, 12) - pow(c[1] / r, 6));
}

static double morse(const double *c, double r) {
    return c[0] * (exp(-2 * c[1] * (r - c[2])) - 2 * exp(-c[1] * (r - c[2])));
}

static md_coeffs coeffs_of(int type_sum, bool mixed) {
    const double extra = mixed ? 0.05 * type_sum : 0;
    return (md_coeffs){{1 + extra, 0.9 + extra, 1.3 - extra}, 2.5 - extra};
}

/* Gives the atom's share of the energy. Its force is the energy's slope, by differences. */
static double sum_pairs(energy_function *energy, bool mixed, int64_t id, double f[3]) {
    const md_atom a = atom_of(id);
    double share = 0, d[3];
    for (int other = 1; other <= ATOMS; other++) {
        const md_atom b = atom_of(other);
        const md_coeffs c = coeffs_of(a.type + b.type, mixed);
        const double r = sqrt(offset_of(&a, &b, d)), h = 1e-6;
        if (other == id || r >= c.cutoff) continue;
        share += energy(c.of, r) / 2;
        const double slope = (energy(c.of, r + h) - energy(c.of, r - h)) / (2 * h);
        for (int axis = 0; axis < 3; axis++) f[axis] -= slope * d[axis] / r;
    }
    return share;
}

static void check_engine(qn_app *app, md_pair_style style, energy_function *energy, bool tuned,
                         bool mixed) {
    void *made = app;
    grow_crystal(&made);
    md_system *sys = &((crystal *)made)->sys;
    md_ghosts ghosts;
    md_neighbor lists;
    md_pair pair;
    assert_ok(md_ghosts_create(sys, &ghosts));
    assert_ok(md_neighbor_create(&ghosts, &lists));
    assert_ok(md_pair_create(&lists, tuned, &pair));
    lists.rules = (md_list_rules){.skin = 0.3, .every = 1};
    pair.potential.style = style;
    pair.potential.cutoff = 2.5;
    for (int i = 1; i <= 2; i++)
        for (int j = i; j <= 2; j++) assert_ok(md_set_coeffs(&pair, i, j, coeffs_of(i + j, mixed)));
    assert_ok(md_prepare_forces(&pair));
    assert_ok(md_reneighbor(&lists));
    md_tally tally;
    assert_ok(md_find_forces(&pair, &tally));

    const md_atom *atoms;
    double excess = tally.energy;
    for (int64_t n = owned_atoms(sys, &atoms); n-- > 0;) {
        double f[3] = {0};
        excess -= sum_pairs(energy, mixed, atoms[n].id, f);
        for (int axis = 0; axis < 3; axis++) assert_near(atoms[n].f[axis], f[axis], 1e-6);
    }
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, &excess, 1);
    assert_near(excess, 0, 1e-10);
    md_potential_free(&pair);
    qn_halo_destroy(ghosts.halo);
    free_crystal(&made);
}

static void lj_cut_is_lennard_jones(void **state) {
    for (int n = 0; n < 4; n++) check_engine(*state, MD_STYLE_lj_cut, lennard_jones, n & 1, n & 2);
}

static void morse_is_morse(void **state) {
    for (int n = 0; n < 4; n++) check_engine(*state, MD_STYLE_morse, morse, n & 1, n & 2);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lj_cut_is_lennard_jones),
                                       cmocka_unit_test(morse_is_morse)};
    return qn_test_each_app(tests);
}
