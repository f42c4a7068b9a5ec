/* A set of items whose fields are functions of their ids, so any mix-up shows in a record. */
#include <quern/columns.h>

#include <stdio.h>

#include "testing/apps.h"
#include "testing/arrays.h"

typedef struct {
    int64_t id;
    double x[3];
    uint8_t kind;
    int32_t extra[2];
} record;

typedef struct {
    qn_columns set;
    qn_i64_1d id;
    qn_f64_2d x;
    qn_u8_1d kind;
    qn_i32_2d extra;
} items;

enum { KEPT = QN_MIGRATES | QN_STORED, MOST = 1031 };
static const int sizes[] = {0, 1, 65, MOST};

static record record_of(int64_t id) {
    const double x = (double)id;
    return (record){id, {x, 3 * x, x / 8}, (uint8_t)(id % 251), {(int32_t)id * 3, (int32_t)-id}};
}

static void add_extra(items *it) {
    assert_ok(qn_columns_add(&it->set, QN_FIELD(&it->extra), "extra", 2, KEPT | QN_OPTIONAL));
}

static void create(qn_app *app, bool double_buffered, bool extra, items *it) {
    *it = (items){0};
    const qn_columns_options options = {.headroom = 0.125, .double_buffered = double_buffered};
    assert_ok(qn_columns_create(app, options, &it->set));
    assert_ok(qn_columns_add(&it->set, QN_FIELD(&it->id), "id", 1, KEPT));
    assert_ok(qn_columns_add(&it->set, QN_FIELD(&it->x), "x", 3, KEPT));
    assert_ok(qn_columns_add(&it->set, QN_FIELD(&it->kind), "kind", 1, KEPT));
    if (!double_buffered) assert_ok(qn_columns_keep_scratch(&it->set, 8));
    if (extra) add_extra(it);
}

/* One at a time at first, so that the set has to grow with items in it. */
static void append(items *it, int64_t first_id, int count) {
    static record records[MOST];
    for (int n = 0; n < count; n++) records[n] = record_of(first_id + n);
    const int early = QN_MIN(count, 3);
    for (int n = 0; n < early; n++)
        assert_ok(qn_columns_append(&it->set, &records[n], 1, sizeof(record)));
    assert_ok(qn_columns_append(&it->set, records + early, count - early, sizeof(record)));
}

/* Gives the ids in the order of the slots, until the next call. */
static const int64_t *assert_whole(items *it) {
    static int64_t ids[8 * MOST];
    qn_records records;
    assert_int_equal(it->set.record_bytes, sizeof(record));
    assert_ok(qn_columns_mirror(&it->set, (qn_span){0, it->set.count}, &records));
    for (int64_t n = 0; n < it->set.count; n++) {
        const record *found = qn_record(records, n), wanted = record_of(found->id);
        assert_same(found->x, wanted.x, 3);
        assert_same(found->extra, wanted.extra, 2);
        assert_int_equal(found->kind, wanted.kind);
        ids[n] = found->id;
    }
    qn_view_free(it->set.app->exec, &records);
    return ids;
}

static int64_t sum_of_ids(items *it) {
    const int64_t *ids = assert_whole(it);
    int64_t sum = 0;
    for (int64_t n = 0; n < it->set.count; n++) sum += ids[n];
    return qn_comm_reduce_i64(it->set.app->comm, QN_OP_SUM, sum);
}

static void permuting_moves_every_field(void **state) {
    qn_app *app = *state;
    qn_random random = seeded(1);
    for (int trial = 0; trial < 2 * QN_COUNT_OF(sizes); trial++) {
        const int count = sizes[trial / 2], kept = count - count / 5;
        items it;
        create(app, trial % 2, true, &it);
        append(&it, 1, count);
        int32_t from[MOST];
        for (int n = 0; n < kept; n++)
            from[n] = (int)(qn_random_uniform(&random) * (count + 1)) - 1;
        qn_i32_1d order;
        upload(app->exec, &order, from, kept);
        assert_ok(qn_columns_permute(&it.set, order.ro));
        assert_int_equal(it.set.count, kept);
        const int64_t *ids = assert_whole(&it);
        for (int n = 0; n < kept; n++) assert_int_equal(ids[n], from[n] + 1);
        qn_view_free(app->exec, &order);
        qn_columns_destroy(&it.set);
    }
}

static void migrating_loses_nothing(void **state) {
    qn_app *app = *state;
    for (int trial = 0; trial < 2 * QN_COUNT_OF(sizes); trial++) {
        const int count = app->rank == 1 ? 0 : sizes[trial / 2], first_id = 1 + app->rank * MOST;
        items it;
        create(app, true, true, &it);
        append(&it, first_id, count);
        const int64_t sum = sum_of_ids(&it);
        int32_t slots[MOST], targets[MOST], listed = 0;
        for (int n = 0; n < count; n++) {
            slots[listed] = n;
            targets[listed] = (first_id + n) % app->ranks;
            listed += trial % 2 == 0 || targets[listed] != app->rank;
        }
        qn_i32_1d leaving, destination;
        upload(app->exec, &leaving, slots, listed);
        upload(app->exec, &destination, targets, listed);
        assert_ok(trial % 2 ? qn_columns_migrate_listed(&it.set, leaving.ro, destination.ro)
                            : qn_columns_migrate(&it.set, destination.ro));
        assert_int_equal(sum_of_ids(&it), sum);
        const int64_t *ids = assert_whole(&it);
        for (int n = 0; n < it.set.count; n++) assert_int_equal(ids[n] % app->ranks, app->rank);
        qn_view_free(app->exec, &leaving);
        qn_view_free(app->exec, &destination);
        qn_columns_destroy(&it.set);
    }
}

static void a_late_field_is_zero_and_counts_in_the_budget(void **state) {
    qn_app *app = *state;
    items it;
    create(app, false, true, &it);
    append(&it, 1, 65);
    const double bytes = qn_columns_item_bytes(&it.set);
    qn_f64_1d late = {0};
    assert_ok(qn_columns_add(&it.set, QN_FIELD(&late), "late", 1, KEPT | QN_OPTIONAL));
    assert_true(qn_columns_item_bytes(&it.set) == bytes + 8);
    append(&it, 66, MOST - 65);
    static double values[MOST], zeros[MOST];
    download(app->exec, values, qn_view_range(late, 0, MOST));
    assert_same(values, zeros, MOST);
    qn_columns_remove(&it.set, &late);
    assert_null(qn_columns_find(&it.set, "late"));
    assert_whole(&it);
    assert_fails(qn_columns_require_room(&it.set, "beads", 1e9, 1e6, 0), QN_SYSTEM_FAILED, "beads");
    qn_columns_destroy(&it.set);
}

static void scratch_has_one_borrower(void **state) {
    qn_app *app = *state;
    items it;
    create(app, false, true, &it);
    append(&it, 1, 65);
    qn_f64_1d first = {0}, second = {0};
    assert_ok(qn_columns_borrow(&it.set, QN_FIELD(&first), "weights", 1, 0));
    assert_ok(qn_view_fill(app->exec, first, 1));
    assert_int_not_equal(qn_columns_borrow(&it.set, QN_FIELD(&second), "keys", 1, 0), QN_OK);
    assert_non_null(strstr(qn_error_message(), "weights"));
    qn_columns_return(&it.set, &first);
    assert_null(first.data);
    assert_ok(qn_columns_borrow(&it.set, QN_FIELD(&second), "keys", 1, 0));
    double left;
    download(app->exec, &left, qn_view_range(second, 0, 1));
    if (qn_exec_backend(app->exec) == QN_BACKEND_CHECK) assert_true(isnan(left));
    qn_columns_destroy(&it.set);
}

static const char *refuse_id(void *id, void *item) {
    return ((record *)item)->id == *(int64_t *)id ? "bead" : NULL;
}

static void a_file_keeps_a_field_until_its_owner_comes(void **state) {
    qn_app *app = *state;
    char path[64];
    qn_test_path("columns", path, sizeof path);
    items it;
    create(app, true, true, &it);
    append(&it, 1 + (app->ranks - 1 - app->rank) * MOST, app->rank == 1 ? 0 : 65);
    const int64_t sum = sum_of_ids(&it);
    qn_file *file;
    assert_ok(qn_file_create(app->comm, path, &file));
    assert_ok(qn_columns_write(&it.set, file, "/beads"));
    assert_ok(qn_file_commit(file));
    qn_columns_destroy(&it.set);

    assert_ok(qn_file_open(path, &file));
    create(app, true, false, &it);
    int64_t refused = 0;
    assert_ok(qn_columns_read(&it.set, file, "/beads", refuse_id, &refused));
    add_extra(&it);
    qn_columns_drop_unowned(&it.set);
    assert_int_equal(sum_of_ids(&it), sum);
    refused = 7 + (app->ranks - 1) * MOST;
    assert_fails(qn_columns_read(&it.set, file, "/beads", refuse_id, &refused), QN_BAD_INPUT,
                 "bead");
    qn_file_close(file);
    qn_columns_destroy(&it.set);
    if (app->rank == 0) remove(path);
}

static void a_field_changes_its_width_and_fills_short_records(void **state) {
    items it;
    create(*state, true, true, &it);
    append(&it, 1, 65);
    const double bytes = qn_columns_item_bytes(&it.set);
    assert_fails(qn_columns_set_width(&it.set, &it.id, 2), QN_BAD_INPUT, "rank 2");
    assert_ok(qn_columns_set_width(&it.set, &it.x, 4));
    assert_near(qn_columns_item_bytes(&it.set), bytes + 2 * sizeof(double), 0);
    qn_columns_set_initial(&it.set, &it.x, 0.5);
    assert_ok(qn_columns_append(&it.set, &(int64_t){66}, 1, sizeof(int64_t)));

    qn_records records;
    const qn_field *x = qn_columns_find(&it.set, "x");
    assert_ok(qn_columns_mirror(&it.set, (qn_span){64, 66}, &records));
    assert_near(qn_field_value(x, qn_record(records, 0), 3), 0, 0);
    assert_near(qn_field_value(x, qn_record(records, 1), 3), 0.5, 0);
    qn_view_free(it.set.app->exec, &records);
    it.set.count = 65;
    assert_ok(qn_columns_set_width(&it.set, &it.x, 3));
    assert_whole(&it);
    qn_columns_destroy(&it.set);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permuting_moves_every_field),
        cmocka_unit_test(migrating_loses_nothing),
        cmocka_unit_test(a_late_field_is_zero_and_counts_in_the_budget),
        cmocka_unit_test(a_field_changes_its_width_and_fills_short_records),
        cmocka_unit_test(scratch_has_one_borrower),
        cmocka_unit_test(a_file_keeps_a_field_until_its_owner_comes)};
    return qn_test_each_app(tests);
}
