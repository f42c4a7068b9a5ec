/* Every rank follows all ranks' items in a plain model of migration, and compares its own. */
#include <quern/migrate.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { ITEMS = 1203, ROOM = 2 * ITEMS, MOST_RANKS = 8, AXES = 3, TAGS = 17, STAYS = -2 };

typedef enum { BY_DESTINATION, SORTED_LIST, SHUFFLED_LIST, UNORDERED, LEAVING_HOLES, FORMS } form;

typedef struct {
    char letters[3];
} label;
QN_DECLARE_VIEWS(test, label, label);

/* More columns than one launch moves, with words of each size and both layouts. */
typedef struct {
    qn_i64_1d id;
    qn_f64_2d x;
    test_label_1d name;
    qn_i32_2d tags[TAGS];
    qn_view_slot columns[3 + TAGS];
    int64_t count;
} items;

typedef struct {
    int64_t id[ROOM], count;
    int32_t to[ROOM]; /* or STAYS */
} rank_model;

static rank_model model[MOST_RANKS];

static double x_of(int64_t id, int axis) {
    return (double)id + 0.25 * axis;
}

static label name_of(int64_t id) {
    return (label){{(char)(id & 127), (char)(id >> 7), 'q'}};
}

static int32_t tag_of(int64_t id, int tag, int part) {
    return (int32_t)(id * 64 + tag * 2 + part);
}

/* Rank 0 starts with all or with its share, so that the others' columns may grow from nothing. */
static void make_items(qn_exec *exec, int64_t total, bool shared, items *made) {
    assert_in_range(ranks, 1, MOST_RANKS);
    for (int rank = 0; rank < ranks; rank++) model[rank].count = 0;
    for (int64_t id = 0; id < total; id++) {
        rank_model *owner = &model[shared ? id % ranks : 0];
        owner->id[owner->count++] = id;
    }
    const int64_t *id = model[my_rank].id, count = made->count = model[my_rank].count;
    static label name[ITEMS];
    static double x[ITEMS][AXES];
    static int32_t tags[ITEMS][2];
    for (int64_t i = 0; i < count; i++) {
        name[i] = name_of(id[i]);
        for (int axis = 0; axis < AXES; axis++) x[i][axis] = x_of(id[i], axis);
    }
    qn_f64_2d rows;
    upload(exec, &made->id, id, count);
    upload(exec, &made->name, name, count);
    assert_ok(qn_view_wrap(exec, &rows, "rows", QN_HOST, x[0], count, AXES));
    assert_ok(qn_view_create(exec, &made->x, "x", QN_LAYOUT_LEFT, count, AXES));
    assert_ok(qn_view_copy(exec, made->x, rows));
    made->columns[0] = QN_COLUMN(&made->id);
    made->columns[1] = QN_COLUMN(&made->name);
    made->columns[2] = QN_COLUMN(&made->x);
    for (int tag = 0; tag < TAGS; tag++) {
        for (int64_t n = 0; n < 2 * count; n++)
            tags[n / 2][n % 2] = tag_of(id[n / 2], tag, (int)(n % 2));
        assert_ok(qn_view_create(exec, &made->tags[tag], "tags", QN_DEVICE, count, 2));
        assert_ok(qn_copy_bytes(exec, made->tags[tag].data, QN_DEVICE, tags, QN_HOST,
                                count * (int64_t)sizeof tags[0]));
        made->columns[3 + tag] = QN_COLUMN(&made->tags[tag]);
    }
}

static void free_items(qn_exec *exec, items *mine) {
    qn_view_free(exec, &mine->id);
    qn_view_free(exec, &mine->name);
    qn_view_free(exec, &mine->x);
    for (int tag = 0; tag < TAGS; tag++) qn_view_free(exec, &mine->tags[tag]);
}

/* ---- The model ---- */

typedef enum {
    NEAR,
    NEAR_OR_DROPPED,
    ONE_FAR,
    ANYWHERE,
    CROWD,
    LAST_ONES,
    NOWHERE,
    ALL_NEAR,
    FLOWS
} flow;

/* Neighbours are the next ranks on a ring. Only a list can send an item to its own rank. */
static void choose_destinations(qn_random *random, flow kind, bool listed) {
    for (int rank = 0; rank < ranks; rank++) {
        rank_model *from = &model[rank];
        const uint32_t rarity = 1 + (kind == ALL_NEAR ? 0 : qn_random_below(random, 8));
        for (int64_t i = 0; i < from->count; i++) {
            const int near = (rank + (qn_random_below(random, 2) ? 1 : ranks - 1)) % ranks;
            int to = qn_random_below(random, rarity) == 0 && near != rank ? near : STAYS;
            if (kind == NEAR_OR_DROPPED && qn_random_below(random, 10) == 0) to = QN_NO_RANK;
            if (kind == ONE_FAR && rank == 0 && i == from->count / 2) to = ranks / 2;
            if (kind == ANYWHERE) to = (int)qn_random_below(random, (uint32_t)ranks);
            if (kind == CROWD) to = rank == ranks - 1 ? STAYS : ranks - 1;
            if (kind == LAST_ONES && rank == ranks - 1)
                to = i == 0 || i > from->count * 2 / 3 ? QN_NO_RANK : STAYS;
            if (kind == NOWHERE || (to == rank && !listed)) to = STAYS;
            from->to[i] = to;
        }
    }
}

static rank_model settled(int rank, qn_holes holes, qn_migration_counts *counts) {
    const rank_model *before = &model[rank];
    rank_model after = *before;
    int64_t hole = 0;
    *counts = (qn_migration_counts){0};
    for (int64_t i = 0; i < before->count; i++) {
        counts->sent += before->to[i] >= 0;
        counts->dropped += before->to[i] == QN_NO_RANK;
        if (before->to[i] != STAYS && holes == QN_FILL_HOLES) after.id[i] = -1;
    }
    for (int source = 0; source < ranks; source++) {
        for (int64_t i = 0; i < model[source].count; i++) {
            if (model[source].to[i] != rank) continue;
            while (hole < after.count && after.id[hole] >= 0) hole++;
            after.count += hole == after.count;
            after.id[hole] = model[source].id[i];
            counts->received++;
        }
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < after.count; i++) kept += after.id[i] >= 0;
    for (int64_t i = kept; i < after.count; i++) {
        if (after.id[i] < 0) continue;
        while (after.id[hole] >= 0) hole++;
        after.id[hole] = after.id[i];
    }
    after.count = kept;
    return after;
}

/* ---- The real thing ---- */

static void migrate(qn_exec *exec, qn_migration *migration, items *mine, form how, int columns) {
    static int32_t to[ROOM], leaving[ROOM];
    const rank_model *expected = &model[my_rank];
    qn_random random = seeded((uint64_t)mine->count);
    int32_t length = 0;
    for (int32_t i = 0; i < mine->count; i++) {
        if (expected->to[i] == STAYS && how != BY_DESTINATION) continue;
        const bool shuffles = how == SHUFFLED_LIST || how == UNORDERED;
        const int32_t at = shuffles ? (int32_t)qn_random_below(&random, length + 1) : length;
        to[length] = to[at];
        leaving[length++] = leaving[at];
        to[at] = expected->to[i] == STAYS ? my_rank : expected->to[i];
        leaving[at] = i;
    }
    qn_i32_1d ranks_of, listed, cursor;
    upload(exec, &ranks_of, to, length + (how == UNORDERED));
    upload(exec, &listed, leaving, length + (how == UNORDERED));
    upload(exec, &cursor, &length, 1);
    if (how == BY_DESTINATION)
        assert_ok(qn_migrate(migration, mine->columns, columns, &mine->count, ranks_of.ro));
    else if (how == UNORDERED)
        assert_ok(qn_migrate_unordered(migration, mine->columns, columns, &mine->count, listed.ro,
                                       ranks_of.ro, cursor.data));
    else
        assert_ok(qn_migrate_listed(migration, mine->columns, columns, &mine->count, listed.ro,
                                    ranks_of.ro,
                                    how == LEAVING_HOLES ? QN_LEAVE_HOLES : QN_FILL_HOLES));
    qn_view_free(exec, &ranks_of);
    qn_view_free(exec, &listed);
    qn_view_free(exec, &cursor);
}

static void assert_whole(qn_exec *exec, const items *mine, const int64_t *id, int columns) {
    static label name[ROOM];
    static int32_t tags[ROOM][2];
    qn_f64_2d x;
    download(exec, name, qn_view_range(mine->name, 0, mine->count));
    assert_ok(qn_view_mirror_copy(exec, &x, mine->x, QN_HOST));
    for (int64_t i = 0; i < mine->count; i++) {
        const label expected = name_of(id[i]);
        assert_memory_equal(&name[i], &expected, sizeof expected);
        for (int axis = 0; axis < AXES; axis++) assert_true(qn_at(x, i, axis) == x_of(id[i], axis));
    }
    qn_view_free(exec, &x);
    for (int tag = 0; tag < columns - 3; tag++) {
        assert_ok(qn_copy_bytes(exec, tags, QN_HOST, mine->tags[tag].data, QN_DEVICE,
                                mine->count * (int64_t)sizeof tags[0]));
        for (int64_t n = 0; n < 2 * mine->count; n++)
            assert_int_equal(tags[n / 2][n % 2], tag_of(id[n / 2], tag, (int)(n % 2)));
    }
}

/* The same items, with those that had no reason to move in their places. */
static void assert_same_but_for_order(const int64_t *id, const rank_model *expected) {
    const rank_model *before = &model[my_rank];
    bool due[ITEMS] = {false};
    for (int64_t i = 0; i < expected->count; i++) due[expected->id[i]] = true;
    for (int64_t i = 0; i < expected->count; i++) {
        assert_in_range(id[i], 0, ITEMS - 1);
        assert_true(due[id[i]]);
        due[id[i]] = false;
        if (i < before->count && before->to[i] == STAYS) assert_int_equal(id[i], before->id[i]);
    }
}

static void migrate_and_compare(qn_exec *exec, qn_migration *migration, items *mine, form how,
                                int columns) {
    static rank_model after[MOST_RANKS];
    static int64_t id[ROOM];
    qn_migration_counts counts[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++)
        after[rank] =
            settled(rank, how == LEAVING_HOLES ? QN_LEAVE_HOLES : QN_FILL_HOLES, &counts[rank]);
    migrate(exec, migration, mine, how, columns);
    const qn_migration_counts last = qn_migration_last(migration);
    assert_int_equal(last.sent, counts[my_rank].sent);
    assert_int_equal(last.received, counts[my_rank].received);
    assert_int_equal(last.dropped, counts[my_rank].dropped);
    assert_int_equal(mine->count, after[my_rank].count);
    download(exec, id, qn_view_range(mine->id, 0, mine->count));
    if (how == UNORDERED) {
        assert_same_but_for_order(id, &after[my_rank]);
        memcpy(after[my_rank].id, id, sizeof id);
        for (int rank = 0; rank < ranks; rank++)
            qn_comm_broadcast(world, rank, after[rank].id, after[rank].count * 8);
    } else {
        assert_same(id, after[my_rank].id, mine->count);
    }
    assert_whole(exec, mine, id, columns);
    memcpy(model, after, sizeof model);
}

static qn_migration *create_on_ring(qn_exec *exec, bool with_neighbours) {
    qn_migration *migration;
    const int ring[] = {(my_rank + 1) % ranks, (my_rank + ranks - 1) % ranks};
    assert_ok(qn_migration_create(world, exec, &migration));
    if (with_neighbours) assert_ok(qn_migration_set_neighbours(migration, ring, 2));
    return migration;
}

/* Every form meets every flow, on one migration whose lists are left from earlier ones. */
static void items_arrive_whole_and_in_order(void **state) {
    static const int64_t totals[] = {ITEMS, 7, 130};
    qn_exec *exec = *state;
    qn_random random = seeded(1);
    for (int trial = 0; trial < 2 * (FORMS - 1); trial++) {
        static items mine;
        const int columns = trial == 2 ? QN_COUNT_OF(mine.columns) : 4;
        qn_migration *migration = create_on_ring(exec, trial < FORMS);
        make_items(exec, totals[trial % 3], trial % 2, &mine);
        for (int round = 0; round <= FLOWS; round++) {
            const form how = round == FLOWS ? LEAVING_HOLES : (trial + round / 3) % (FORMS - 1);
            choose_destinations(&random, round == FLOWS ? trial % FLOWS : round,
                                how != BY_DESTINATION);
            migrate_and_compare(exec, migration, &mine, how, columns);
        }
        free_items(exec, &mine);
        qn_migration_destroy(migration);
    }
}

/* Long lists are shared out among threads in another way. */
static void a_rank_can_send_all_its_items(void **state) {
    qn_exec *exec = *state;
    qn_random random = seeded(4);
    for (form how = 0; how < FORMS; how++) {
        static items mine;
        qn_migration *migration = create_on_ring(exec, true);
        make_items(exec, ITEMS, false, &mine);
        choose_destinations(&random, ranks > 1 ? ALL_NEAR : ANYWHERE, how != BY_DESTINATION);
        migrate_and_compare(exec, migration, &mine, how, 3);
        free_items(exec, &mine);
        qn_migration_destroy(migration);
    }
}

static void among_neighbours_there_is_one_collective_which_carries_a_word(void **state) {
    qn_exec *exec = *state;
    static items mine;
    qn_random random = seeded(2);
    qn_migration *migration = create_on_ring(exec, true);
    make_items(exec, 90, false, &mine);
    for (form how = BY_DESTINATION; how <= SHUFFLED_LIST; how++) {
        const int64_t word = my_rank + 1, before = qn_comm_traffic(world).collectives;
        if (how != SHUFFLED_LIST) qn_migration_carry(migration, &word);
        choose_destinations(&random, NEAR_OR_DROPPED, false);
        migrate_and_compare(exec, migration, &mine, how, 3);
        assert_int_equal(qn_migration_last(migration).carried,
                         how == SHUFFLED_LIST ? 0 : ranks * (ranks + 1) / 2);

        assert_false(qn_migration_last(migration).beyond_neighbours);

        /* The first may also set up a transport. */
        if (how == SORTED_LIST)
            assert_int_equal(qn_comm_traffic(world).collectives - before, ranks > 1);
    }
    free_items(exec, &mine);
    qn_migration_destroy(migration);
}

static void all_ranks_learn_that_one_has_passed_its_neighbours(void **state) {
    qn_exec *exec = *state;
    qn_migration *migration = create_on_ring(exec, true);
    qn_i32_1d to;
    assert_ok(qn_view_create(exec, &to, "destination", QN_DEVICE, 1));
    for (int distance = ranks - 1; distance >= 0; distance--) {
        int64_t count = my_rank == 0;
        assert_ok(qn_view_fill(exec, to, distance));
        assert_ok(qn_migrate(migration, NULL, 0, &count, to.ro));
        assert_int_equal(qn_migration_last(migration).beyond_neighbours,
                         distance > 1 && distance < ranks - 1);
    }
    qn_view_free(exec, &to);
    qn_migration_destroy(migration);
}

static void faulty_lists_are_refused_and_change_nothing(void **state) {
    enum { HELD = 10 };
    const struct {
        int32_t leaving[2], to[2], length;
        form how;
    } faults[] = {{{3, 3}, {0, 0}, 2, SORTED_LIST},     {{3, HELD}, {0, 0}, 2, SORTED_LIST},
                  {{-1, 3}, {0, 0}, 2, SORTED_LIST},    {{1, 3}, {0, ranks}, 2, SORTED_LIST},
                  {{1, 3}, {-2, 0}, 2, SORTED_LIST},    {{3, HELD}, {0, 0}, 2, UNORDERED},
                  {{-1, 3}, {0, 0}, 2, UNORDERED},      {{1, 3}, {0, ranks}, 2, UNORDERED},
                  {{1, 3}, {0, 0}, 3, UNORDERED},       {{1, 3}, {0, 0}, -1, UNORDERED},
                  {{0}, {ranks, 0}, 2, BY_DESTINATION}, {{0}, {-2, 0}, 2, BY_DESTINATION},
                  {{0}, {0, 0}, HELD, BY_DESTINATION}};
    qn_exec *exec = *state;
    static items mine;
    qn_migration *migration = create_on_ring(exec, true);
    make_items(exec, (int64_t)HELD * ranks, true, &mine);
    for (int n = 0; n < QN_COUNT_OF(faults); n++) {
        qn_i32_1d leaving, to, cursor;
        upload(exec, &leaving, faults[n].leaving, 2);
        upload(exec, &to, faults[n].to, 2);
        upload(exec, &cursor, &faults[n].length, 1);
        int64_t count = faults[n].how == BY_DESTINATION ? faults[n].length : HELD;
        const qn_status status =
            faults[n].how == BY_DESTINATION ? qn_migrate(migration, mine.columns, 3, &count, to.ro)
            : faults[n].how == UNORDERED ? qn_migrate_unordered(migration, mine.columns, 3, &count,
                                                                leaving.ro, to.ro, cursor.data)
                                         : qn_migrate_listed(migration, mine.columns, 3, &count,
                                                             leaving.ro, to.ro, QN_FILL_HOLES);
        assert_int_equal(status, QN_BAD_INPUT);
        qn_view_free(exec, &leaving);
        qn_view_free(exec, &to);
        qn_view_free(exec, &cursor);
    }
    assert_int_equal(qn_migration_set_neighbours(migration, &ranks, 1), QN_BAD_INPUT);
    assert_int_equal(qn_migration_set_neighbours(migration, (int[]){-1}, 1), QN_BAD_INPUT);
    assert_int_equal(qn_migration_set_neighbours(migration, NULL, -1), QN_BAD_INPUT);
    qn_random random = seeded(3);
    choose_destinations(&random, NEAR, true);
    migrate_and_compare(exec, migration, &mine, SORTED_LIST, 3);
    free_items(exec, &mine);
    qn_migration_destroy(migration);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_arrive_whole_and_in_order),
        cmocka_unit_test(a_rank_can_send_all_its_items),
        cmocka_unit_test(all_ranks_learn_that_one_has_passed_its_neighbours),
        cmocka_unit_test(among_neighbours_there_is_one_collective_which_carries_a_word),
        cmocka_unit_test(faulty_lists_are_refused_and_change_nothing)};
    return qn_test_each_backend(tests);
}
