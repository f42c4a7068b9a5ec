#include <quern/scan.h>

#include "testing/arrays.h"

static int32_t narrow[MOST_ITEMS + 2], narrow_found[MOST_ITEMS + 2];
static int64_t wide[MOST_ITEMS + 2], wide_found[MOST_ITEMS + 2], expected[MOST_ITEMS + 2];

static void draw_counts(int64_t n, uint32_t limit) {
    qn_random random = seeded((uint64_t)n);
    for (int64_t i = 0; i < n; i++) {
        wide[i] = narrow[i] = (int32_t)qn_random_below(&random, limit);
        expected[i + 1] = expected[i] + wide[i];
    }
}

static void assert_narrow_offsets(qn_exec *exec, qn_i32_1d offsets) {
    download(exec, narrow_found, offsets);
    for (int64_t i = 0; i < offsets.extent[0]; i++) wide_found[i] = narrow_found[i];
    assert_same(wide_found, expected, offsets.extent[0]);
}

static void narrow_counts_give_running_sums(void **state) {
    qn_exec *exec = *state;
    EACH_SIZE(n) {
        qn_i32_1d counts, offsets;
        int64_t total = -1;
        draw_counts(n, 5000);
        upload(exec, &counts, narrow, n);
        assert_ok(qn_view_create(exec, &offsets, "offsets", QN_UNINITIALIZED, n + 1));
        assert_ok(qn_offset_scan_i32(exec, counts.ro, offsets, &total));
        assert_int_equal(total, expected[n]);
        assert_narrow_offsets(exec, offsets);
        qn_view_free(exec, &counts);
        qn_view_free(exec, &offsets);
    }
}

/* Large enough for the CPU to write past its caches, from an aligned start and from another. */
static void a_long_scan_is_right_at_any_alignment(void **state) {
    qn_exec *exec = *state;
    const int64_t n = (1 << 23) + 77;
    qn_i32_1d counts, offsets, host;
    assert_ok(qn_view_create(exec, &counts, "counts", QN_PINNED | QN_UNINITIALIZED, n));
    assert_ok(qn_view_create(exec, &offsets, "offsets", QN_UNINITIALIZED, n + 2));
    for (int64_t i = 0; i < n; i++) counts.data[i] = (int32_t)(i % 3);
    for (int skipped = 0; skipped < 2; skipped++) {
        const qn_i32_1d part = qn_view_range(offsets, skipped, skipped + n + 1);
        assert_ok(qn_offset_scan_i32(exec, counts.ro, part, NULL));
        assert_ok(qn_view_mirror_copy(exec, &host, part, QN_HOST));
        int64_t wrong = 0;
        for (int64_t i = 0; i <= n; i++) wrong += host.data[i] != i - (i % 3 != 0);
        assert_int_equal(wrong, 0);
        qn_view_free(exec, &host);
    }
    qn_view_free(exec, &counts);
    qn_view_free(exec, &offsets);
}

static void wide_offsets_pass_32_bits(void **state) {
    qn_exec *exec = *state;
    EACH_SIZE(n) {
        qn_i32_1d counts;
        qn_i64_1d in_place, offsets;
        int64_t total = -1;
        draw_counts(n, INT32_MAX);
        upload(exec, &counts, narrow, n);
        upload(exec, &in_place, wide, n + 1);
        assert_ok(qn_view_create(exec, &offsets, "offsets", QN_UNINITIALIZED, n + 1));
        assert_ok(qn_offset_scan_i32_i64(exec, counts.ro, offsets, &total));
        assert_int_equal(total, expected[n]);
        download(exec, wide_found, offsets);
        assert_same(wide_found, expected, n + 1);
        assert_ok(qn_offset_scan_i64(exec, qn_view_range(in_place, 0, n).ro, in_place, NULL));
        download(exec, wide_found, in_place);
        assert_same(wide_found, expected, n + 1);
        qn_view_free(exec, &counts);
        qn_view_free(exec, &in_place);
        qn_view_free(exec, &offsets);
    }
}

static void a_scan_works_in_place_at_any_alignment(void **state) {
    qn_exec *exec = *state;
    EACH_SIZE(n) {
        qn_i32_1d buffer;
        draw_counts(n, 100);
        memmove(narrow + 1, narrow, (size_t)n * sizeof *narrow);
        upload(exec, &buffer, narrow, n + 2);
        const qn_i32_1d offsets = qn_view_range(buffer, 1, n + 2);
        assert_ok(qn_offset_scan_i32(exec, qn_view_range(offsets, 0, n).ro, offsets, NULL));
        assert_narrow_offsets(exec, offsets);
        qn_view_free(exec, &buffer);
    }
}

/* Scans zeros but for three counts, which lie side by side or far apart. Gives the last offset. */
static int64_t scan_three(qn_exec *exec, bool is_wide, int64_t spacing, const int64_t three[3]) {
    const int64_t n = 2 * spacing + 1;
    memset(narrow, 0, sizeof narrow);
    memset(wide, 0, sizeof wide);
    for (int i = 0; i < 3; i++) narrow[i * spacing] = (int32_t)(wide[i * spacing] = three[i]);
    qn_i32_1d small;
    qn_i64_1d large;
    upload(exec, &small, narrow, n + 1);
    upload(exec, &large, wide, n + 1);
    int64_t total = 0;
    const qn_status status =
        is_wide ? qn_offset_scan_i64(exec, qn_view_range(large, 0, n).ro, large, &total)
                : qn_offset_scan_i32(exec, qn_view_range(small, 0, n).ro, small, &total);
    assert_fails(status, total < 0 ? QN_BAD_INPUT : QN_OK, total < 0 ? "does not fit" : "");
    download(exec, narrow_found, small);
    download(exec, wide_found, large);
    assert_int_equal(is_wide ? wide_found[n] : narrow_found[n], total);
    qn_view_free(exec, &small);
    qn_view_free(exec, &large);
    return total;
}

static void overflow_and_negative_counts_are_faults(void **state) {
    const int64_t spacings[] = {1, 4, 300, 70000};
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        const int64_t most = is_wide ? INT64_MAX : INT32_MAX;
        for (int i = 0; i < QN_COUNT_OF(spacings); i++) {
            const int64_t gap = spacings[i];
            assert_int_equal(scan_three(*state, is_wide, gap, (int64_t[]){most - 2, 1, 1}), most);
            assert_int_equal(scan_three(*state, is_wide, gap, (int64_t[]){most - 1, 1, 1}), -1);
            assert_int_equal(scan_three(*state, is_wide, gap, (int64_t[]){most, most, 7}), -1);
            assert_int_equal(scan_three(*state, is_wide, gap, (int64_t[]){5, -1, 5}), -1);
        }
    }
}

static void a_negative_narrow_count_is_not_taken_for_a_large_one(void **state) {
    qn_i32_1d counts;
    qn_i64_1d offsets;
    int64_t total;
    const int32_t given[] = {3, -1, 3};
    upload(*state, &counts, given, 3);
    assert_ok(qn_view_create(*state, &offsets, "offsets", QN_DEVICE, 4));
    assert_fails(qn_offset_scan_i32_i64(*state, counts.ro, offsets, &total), QN_BAD_INPUT,
                 "negative");
}

static void unusable_views_are_refused(void **state) {
    qn_exec *exec = *state;
    qn_i32_1d device, host;
    assert_ok(qn_view_create(exec, &device, "device", QN_DEVICE, 4));
    assert_ok(qn_view_create(exec, &host, "host", QN_HOST, 5));
    assert_fails(qn_offset_scan_i32(exec, device.ro, device, NULL), QN_BAD_INPUT, "needs 5");
    if (!qn_exec_is_host(exec))
        assert_fails(qn_offset_scan_i32(exec, device.ro, host, NULL), QN_BAD_INPUT, "host memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_counts_give_running_sums),
        cmocka_unit_test(wide_offsets_pass_32_bits),
        cmocka_unit_test(a_long_scan_is_right_at_any_alignment),
        cmocka_unit_test(a_scan_works_in_place_at_any_alignment),
        cmocka_unit_test(overflow_and_negative_counts_are_faults),
        cmocka_unit_test(a_negative_narrow_count_is_not_taken_for_a_large_one),
        cmocka_unit_test(unusable_views_are_refused)};
    return qn_test_each_backend(tests);
}
