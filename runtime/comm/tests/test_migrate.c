#include <quern/migrate.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { ITEMS = 5003, ROUNDS = 8, AXES = 3 };

typedef struct {
    qn_i64_1d id;
    qn_f64_2d x;
    int64_t count;
} items;

/* Any rank can work out where an item goes. Some rounds crowd all onto one rank, or drop a few. */
static int destination_of(int64_t id, int round) {
    qn_random random = qn_random_start(qn_random_key_for(1, 0, (uint64_t)round), (uint64_t)id);
    if (round == 2) return ranks - 1;
    if (round % 3 == 1 && qn_random_below(&random, 10) == 0) return QN_NO_RANK;
    return (int)qn_random_below(&random, (uint32_t)ranks);
}

/* Rank 0 starts with all, so that the others' columns must grow from nothing. */
static items make_items(qn_exec *exec) {
    static int64_t id[ITEMS];
    static double x[ITEMS][AXES];
    items made = {.count = my_rank == 0 ? ITEMS : 0};
    for (int64_t i = 0; i < made.count; i++) {
        id[i] = i;
        for (int axis = 0; axis < AXES; axis++) x[i][axis] = (double)i + 0.25 * axis;
    }
    qn_f64_2d rows;
    upload(exec, &made.id, id, made.count);
    assert_ok(qn_view_wrap(exec, &rows, "rows", QN_HOST, x[0], made.count, AXES));
    assert_ok(qn_view_create(exec, &made.x, "x", QN_LAYOUT_NATIVE, made.count, AXES));
    assert_ok(qn_view_copy(exec, made.x, rows));
    return made;
}

static void migrate(qn_exec *exec, qn_migration *migration, items *mine, int round) {
    static int64_t id[ITEMS];
    static int32_t to[ITEMS], leaving[ITEMS];
    const bool listed = round % 2;
    download(exec, id, qn_view_range(mine->id, 0, mine->count));
    int64_t length = 0;
    for (int64_t n = 0; n < mine->count; n++) {
        const int64_t i = listed ? mine->count - 1 - n : n;
        to[length] = destination_of(id[i], round);
        leaving[length] = (int32_t)i;
        length += !listed || to[length] != my_rank;
    }
    qn_i32_1d to_view, leaving_view;
    upload(exec, &to_view, to, length);
    upload(exec, &leaving_view, leaving, length);
    const qn_view_slot columns[] = {QN_COLUMN(&mine->id), QN_COLUMN(&mine->x)};
    const int64_t before = mine->count;
    assert_ok(listed ? qn_migrate_listed(migration, columns, 2, &mine->count, leaving_view.ro,
                                         to_view.ro, QN_FILL_HOLES)
                     : qn_migrate(migration, columns, 2, &mine->count, to_view.ro));
    const qn_migration_counts last = qn_migration_last(migration);
    assert_int_equal(mine->count, before - last.sent - last.dropped + last.received);
    qn_view_free(exec, &to_view);
    qn_view_free(exec, &leaving_view);
}

static void assert_holds(qn_exec *exec, const items *mine, const bool dropped[ITEMS], int round) {
    qn_i64_1d id;
    qn_f64_2d x;
    bool here[ITEMS] = {false};
    assert_ok(qn_view_mirror_copy(exec, &id, mine->id, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &x, mine->x, QN_HOST));
    for (int64_t i = 0; i < mine->count; i++) {
        assert_in_range(qn_at(id, i), 0, ITEMS - 1);
        assert_false(here[qn_at(id, i)]);
        here[qn_at(id, i)] = true;
        for (int axis = 0; axis < AXES; axis++)
            assert_true(qn_at(x, i, axis) == (double)qn_at(id, i) + 0.25 * axis);
    }
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(here[i], !dropped[i] && destination_of(i, round) == my_rank);
    qn_view_free(exec, &id);
    qn_view_free(exec, &x);
}

static void items_arrive_once_and_whole(void **state) {
    qn_exec *exec = *state;
    qn_migration *migration;
    assert_ok(qn_migration_create(world, exec, &migration));
    items mine = make_items(exec);
    bool dropped[ITEMS] = {false};
    for (int round = 0; round < ROUNDS; round++) {
        migrate(exec, migration, &mine, round);
        for (int i = 0; i < ITEMS; i++) dropped[i] |= destination_of(i, round) == QN_NO_RANK;
        assert_holds(exec, &mine, dropped, round);
    }
    qn_migration_destroy(migration);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_arrive_once_and_whole)};
    return qn_test_each_backend(tests);
}
