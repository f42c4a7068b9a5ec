#include <quern/scatter.h>

#include "testing/arrays.h"

enum { ITEMS = 30011, TARGETS = 997 };

static int32_t target[ITEMS];
static double value[ITEMS];

/* Low targets are crowded, some are empty, and a few items miss. */
static void draw_items(int64_t n, bool whole_numbers) {
    qn_random random = seeded((uint64_t)n);
    for (int64_t i = 0; i < n; i++) {
        target[i] = (int32_t)(pow(qn_random_uniform(&random), 6) * (TARGETS + 9)) - (i % 50 == 0);
        value[i] = 100 * qn_random_normal(&random);
        if (whole_numbers) value[i] = round(value[i]);
    }
}

/* Adds the items twice, onto sums that start at zero. */
static void scatter_twice(qn_exec *exec, int64_t n, double sums[TARGETS]) {
    qn_i32_1d targets;
    qn_f64_1d values, totals;
    qn_f64_strided from, to;
    qn_scatter_plan plan;
    upload(exec, &targets, target, n);
    upload(exec, &values, value, n);
    assert_ok(qn_view_create(exec, &totals, "sums", QN_DEVICE, TARGETS));
    assert_ok(qn_subview(&from, values, QN_ALL));
    assert_ok(qn_subview(&to, totals, QN_ALL));
    assert_ok(qn_scatter_plan_create(exec, &plan, "plan", targets.ro, TARGETS));
    qn_view_free(exec, &targets);
    for (int pass = 0; pass < 2; pass++) assert_ok(qn_scatter_add_f64(exec, plan, from.ro, to));
    download(exec, sums, totals);
    qn_scatter_plan_free(exec, &plan);
}

static void every_value_reaches_its_target(void **state) {
    const int64_t sizes[] = {0, 1, 255, 256, 257, 1500, ITEMS};
    for (int s = 0; s < QN_COUNT_OF(sizes); s++) {
        double found[TARGETS], expected[TARGETS] = {0};
        draw_items(sizes[s], true);
        for (int64_t i = 0; i < sizes[s]; i++)
            if (target[i] >= 0 && target[i] < TARGETS) expected[target[i]] += 2 * value[i];
        scatter_twice(*state, sizes[s], found);
        assert_same(found, expected, TARGETS);
    }
}

static void sums_have_the_bits_of_the_serial_back_end(void **state) {
    double found[TARGETS], expected[TARGETS];
    qn_exec *serial;
    assert_ok(qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_SERIAL}, &serial));
    draw_items(ITEMS, false);
    scatter_twice(serial, ITEMS, expected);
    scatter_twice(*state, ITEMS, found);
    qn_exec_destroy(serial);
    assert_same(found, expected, TARGETS);
}

static void floats_are_added_in_double_precision_into_a_column(void **state) {
    qn_exec *exec = *state;
    const int32_t given_targets[] = {1, 1, 1, 0};
    const float given_values[] = {1e8F, 1, -1e8F, 5}, expected[] = {0, 5, 0, 1};
    float found[4];
    qn_i32_1d targets;
    qn_f32_1d values, table;
    qn_f32_strided from, column;
    qn_scatter_plan plan;
    upload(exec, &targets, given_targets, 4);
    upload(exec, &values, given_values, 4);
    assert_ok(qn_view_create(exec, &table, "table", QN_DEVICE, 4));
    assert_ok(qn_subview(&from, values, QN_ALL));
    assert_ok(qn_subview(&column, table, QN_STEP(1, 4, 2)));
    assert_ok(qn_scatter_plan_create(exec, &plan, "plan", targets.ro, 2));
    assert_ok(qn_scatter_add_f32(exec, plan, from.ro, column));
    download(exec, found, table);
    assert_same(found, expected, 4);
    assert_fails(qn_scatter_add_f32(exec, plan, column.ro, from), QN_BAD_INPUT, "`values` has 2");
    assert_fails(qn_scatter_plan_create(exec, &plan, "plan", targets.ro, -1), QN_BAD_INPUT, "-1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_reaches_its_target),
        cmocka_unit_test(sums_have_the_bits_of_the_serial_back_end),
        cmocka_unit_test(floats_are_added_in_double_precision_into_a_column)};
    return qn_test_each_backend(tests);
}
