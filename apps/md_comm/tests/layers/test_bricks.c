/* The bricks' lists, against every image of every pair. */
#include "neighbor/brick_stage.h"
#include "tests/layers/crystal.h"

static int64_t half_pairs_within(double range) {
    static md_atom atoms[ATOMS];
    for (int n = 0; n < ATOMS; n++) atoms[n] = atom_of(n + 1);
    const int reach = (int)(range / LENGTH + 0.5), side = 2 * reach + 1;
    int64_t count = -ATOMS;
    for (int pair = 0; pair < ATOMS * ATOMS; pair++) {
        double d[3];
        offset_of(&atoms[pair / ATOMS], &atoms[pair % ATOMS], d);
        for (int image = 0; image < side * side * side; image++) {
            double r2 = 0;
            for (int axis = 0, rest = image; axis < 3; axis++, rest /= side) {
                const double along = d[axis] + (rest % side - reach) * LENGTH;
                r2 += along * along;
            }
            count += r2 <= range * range;
        }
    }
    return count;
}

typedef struct {
    int64_t residents, entries, in_own_bank;
} census;

/* Asserts that a list in host memory has only others in range, each once, and far points. */
static void read_list(const md_brick_list *list, qn_f64_2d x, double range, int64_t brick, int n,
                      census *found) {
    const int64_t row = md_brick_row(list, brick, n);
    const md_resident self = qn_at(list->residents, row);
    const int places = qn_at(list->sizes, brick).places;
    static bool seen[UINT16_MAX];
    memset(seen, 0, (size_t)places);
    seen[self.place] = true;
    assert_int_equal(qn_at(list->slots, brick, self.place), self.slot);
    int count = 0;
    for (int e = 0; e < qn_round_up(self.neighbors, MD_OCTET); e++) {
        const int place =
            (int)md_place_of(&qn_at(list->neighbors, row, e / MD_OCTET), e % MD_OCTET);
        assert_in_range(place, 0, places + MD_BANKS - 1);
        if (place >= places) continue;
        double r2 = 0;
        for (int axis = 0; axis < 3; axis++)
            r2 += pow(qn_at(x, self.slot, axis) - qn_at(x, qn_at(list->slots, brick, place), axis),
                      2);
        assert_true(r2 <= range * range && !seen[place]);
        seen[place] = true;
        count++;
        found->in_own_bank += (place - n - e) % MD_BANKS == 0;
    }
    assert_int_equal(count, self.neighbors);
    found->residents++;
    found->entries += count;
}

static census read_lists(const md_neighbor *lists, double range) {
    qn_exec *exec = lists->sys->exec;
    md_brick_list list = lists->bricks;
    qn_f64_2d x;
    assert_ok(qn_view_mirror_copy(exec, &x, lists->sys->atoms.x, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &list.sizes, lists->bricks.sizes, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &list.slots, lists->bricks.slots, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &list.residents, lists->bricks.residents, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &list.neighbors, lists->bricks.neighbors, QN_HOST));
    census found = {0};
    for (int64_t brick = 0; brick < md_brick_count(&list); brick++)
        for (int n = 0; n < qn_at(list.sizes, brick).residents; n++)
            read_list(&list, x, range, brick, n, &found);
    return found;
}

/* Gives an empty census if the list of atoms stood in. */
static census check_range(void *state, double range) {
    md_system *sys = &((crystal *)state)->sys;
    md_ghosts ghosts;
    md_neighbor lists;
    assert_ok(md_ghosts_create(sys, &ghosts));
    assert_ok(md_neighbor_create(&ghosts, &lists));
    lists.rules = (md_list_rules){.every = 1};
    assert_ok(md_neighbor_plan(&lists, &md_brick_form,
                               (md_list_request){.cutoff = range, .list2 = range * range}));
    assert_ok(md_reneighbor(&lists));
    int64_t halves;
    assert_ok(lists.form->count_half_pairs(&lists, &halves));
    assert_int_equal(qn_comm_reduce_i64(sys->comm, QN_OP_SUM, halves), half_pairs_within(range));
    census found = {0};
    if (lists.bricks.in_use) {
        found = read_lists(&lists, range);
        assert_int_equal(found.residents, sys->nlocal);
        assert_int_equal(found.entries, halves);
    }
    qn_columns_remove(&sys->set, &lists.built_x);
    qn_halo_destroy(ghosts.halo);
    return found;
}

static void lists_from_empty_to_long_hold_the_pairs_in_range(void **state) {
    const double ranges[] = {0.5, 1.2, 2.4, 4.4, 5.3};
    for (int n = 0; n < QN_COUNT_OF(ranges); n++) {
        const census found = check_range(*state, ranges[n]);
        assert_int_equal(found.residents, ((crystal *)*state)->sys.nlocal);
    }
}

static void most_entries_are_in_their_own_bank_where_that_counts(void **state) {
    const census found = check_range(*state, 3.2);
    if (!qn_exec_is_host(((crystal *)*state)->sys.exec))
        assert_true(10 * found.in_own_bank >= 7 * found.entries);
}

static void the_list_of_atoms_stands_in_where_scratch_memory_is_short(void **state) {
    const md_system *sys = &((crystal *)*state)->sys;
    const census found = check_range(*state, 10.5);
    assert_int_equal(found.residents, qn_exec_is_host(sys->exec) ? sys->nlocal : 0);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        CRYSTAL_TEST(lists_from_empty_to_long_hold_the_pairs_in_range),
        CRYSTAL_TEST(most_entries_are_in_their_own_bank_where_that_counts),
        CRYSTAL_TEST(the_list_of_atoms_stands_in_where_scratch_memory_is_short)};
    return qn_test_each_app(tests);
}
