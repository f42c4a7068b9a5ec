#include <quern/select.h>

#include "testing/arrays.h"

enum { UNTOUCHED = -7 };

static uint8_t flags[MOST_ITEMS + 1];
static double values[2 * MOST_ITEMS];
static int32_t found[MOST_ITEMS + 1], expected[MOST_ITEMS + 1];

static const double shares[] = {0, 0.1, 0.9, 1};

static qn_i32_1d fresh_list(qn_exec *exec, int64_t capacity) {
    qn_i32_1d list;
    assert_ok(qn_view_create(exec, &list, "list", QN_UNINITIALIZED, capacity + 1));
    assert_ok(qn_view_fill(exec, list, UNTOUCHED));
    return list;
}

/* The list holds the first `listed` expected indices, and nothing after them. */
static void assert_list(qn_exec *exec, qn_i32_1d *list, int64_t listed) {
    for (int64_t i = listed; i < list->extent[0]; i++) expected[i] = UNTOUCHED;
    download(exec, found, *list);
    assert_same(found, expected, list->extent[0]);
    qn_view_free(exec, list);
}

/* The items start `skip` bytes into their array, and the list has room for a part of the hits. */
static void select_flags(qn_exec *exec, int64_t n, double share, int64_t skip, double room) {
    qn_random random = seeded((uint64_t)n);
    int64_t hits = 0, count = -1;
    for (int64_t i = 0; i < n; i++) {
        flags[skip + i] = qn_random_uniform(&random) < share ? 1 << i % 8 : 0;
        if (flags[skip + i]) expected[hits++] = (int32_t)i;
    }
    const int64_t capacity = QN_MIN((int64_t)(room * (double)hits), n);
    qn_u8_1d all;
    upload(exec, &all, flags, skip + n);
    qn_i32_1d list = fresh_list(exec, capacity);
    assert_ok(qn_select_flagged(exec, qn_view_range(all, skip, skip + n).ro,
                                qn_view_range(list, 0, capacity), &count, QN_HOST));
    assert_int_equal(count, hits);
    assert_list(exec, &list, QN_MIN(hits, capacity));
    qn_view_free(exec, &all);
}

static void flagged_items_are_listed_in_order(void **state) {
    EACH_SIZE(n) {
        for (int i = 0; i < QN_COUNT_OF(shares); i++) select_flags(*state, n, shares[i], i % 2, 2);
    }
}

static void a_short_list_gets_the_first_hits_and_the_whole_count(void **state) {
    EACH_SIZE(n) {
        select_flags(*state, n, 0.5, 0, 0.6);
    }
    select_flags(*state, MOST_ITEMS, 0.5, 0, 0);
}

static void select_values(qn_exec *exec, int64_t n, double hi, int64_t stride) {
    const double special[] = {NAN, 0, hi, -INFINITY, INFINITY, nextafter(hi, 2), -0.0};
    qn_random random = seeded((uint64_t)n);
    int64_t hits = 0;
    for (int64_t i = 0; i < n * stride; i++) {
        values[i] = i % 11 == 3 ? special[i % QN_COUNT_OF(special)] : qn_random_uniform(&random);
        if (i % stride == 0 && values[i] >= 0 && values[i] <= hi)
            expected[hits++] = (int32_t)(i / stride);
    }
    qn_f64_1d all;
    qn_f64_strided x;
    qn_i64_1d count;
    upload(exec, &all, values, n * stride);
    assert_ok(qn_subview(&x, all, QN_STEP(0, n * stride, stride)));
    assert_ok(qn_view_create(exec, &count, "count", QN_UNINITIALIZED, 1));
    qn_i32_1d list = fresh_list(exec, n);
    assert_ok(qn_select_between(exec, x.ro, 0, hi, list, count.data, QN_DEVICE));
    int64_t counted = -1;
    download(exec, &counted, count);
    assert_int_equal(counted, hits);
    assert_list(exec, &list, hits);
    qn_view_free(exec, &all);
    qn_view_free(exec, &count);
}

static void an_interval_takes_its_ends_and_no_nan(void **state) {
    EACH_SIZE(n) {
        for (int i = 0; i < QN_COUNT_OF(shares); i++) select_values(*state, n, shares[i], 1);
        select_values(*state, n, 0.3, 2);
    }
}

static void more_items_than_32_bits_can_index_are_refused(void **state) {
    qn_u8_1d too_many;
    int64_t count;
    assert_ok(qn_view_wrap(*state, &too_many, "flags", QN_DEVICE, flags, (int64_t)1 << 31));
    assert_fails(qn_select_flagged(*state, too_many.ro, (qn_i32_1d){0}, &count, QN_HOST),
                 QN_BAD_INPUT, "the limit is 2147483647");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flagged_items_are_listed_in_order),
        cmocka_unit_test(a_short_list_gets_the_first_hits_and_the_whole_count),
        cmocka_unit_test(an_interval_takes_its_ends_and_no_nan),
        cmocka_unit_test(more_items_than_32_bits_can_index_are_refused)};
    return qn_test_each_backend(tests);
}
