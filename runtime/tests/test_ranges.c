#include "range_kernels.h"
#include "testing/backends.h"

#include <float.h>

static const int64_t sizes[] = {0, 1, 2, 15, 16, 17, 255, 257, 1025, 4099, 70001};

static void each_index_is_visited_once(void **state) {
    qn_exec *exec = *state;
    for (int s = 0; s < QN_COUNT_OF(sizes); s++) {
        const int64_t n = sizes[s], first = n / 3;
        qn_i64_1d out;
        assert_ok(qn_view_create(exec, &out, "out", QN_PINNED, n));
        assert_ok(qn_launch(exec, visit, n, .out = out));
        assert_ok(qn_launch(exec, visit, qn_uneven(qn_range(0, n)), .out = out));
        assert_ok(qn_launch(exec, visit_simd, qn_range(first, n), .out = out));
        assert_ok(qn_fence(exec));
        for (int64_t i = 0; i < n; i++)
            assert_int_equal(qn_at(out, i), (i + 1) * (2 + (i >= first)));
        qn_view_free(exec, &out);
    }
}

static void boxes_cover_exactly_their_points(void **state) {
    qn_exec *exec = *state;
    const int64_t begin[] = {1, 0, 2, 3}, end[] = {3, 4, 3, 38};
    qn_i64_4d out;
    assert_ok(qn_view_create(exec, &out, "out", QN_PINNED | QN_LAYOUT_LEFT, 4, 5, 6, 40));
    assert_ok(qn_launch(exec, visit_2d, qn_range_2d(5, 37), .out = out));
    assert_ok(qn_launch(exec, visit_3d, qn_range_3d(3, 6, 1), .out = out));
    assert_ok(qn_launch(exec, visit_3d, qn_range_3d(3, 0, 9), .out = out));
    assert_ok(qn_launch(exec, visit_4d, qn_ranges(4, begin, end), .out = out));
    assert_ok(qn_fence(exec));
    for (int64_t item = 0; item < qn_view_size(out); item++) {
        const int64_t a = item % 4, b = item / 4 % 5, c = item / 20 % 6, d = item / 120;
        const int expected = (a == 1 && b == 1 && c < 5 && d < 37) +
                             10 * (a == 1 && b < 3 && d == 0) +
                             100 * (a >= 1 && a < 3 && b < 4 && c == 2 && d >= 3 && d < 38);
        assert_int_equal(qn_at(out, a, b, c, d), expected);
    }
}

static qn_f64_1d harmonic_terms(qn_exec *exec, int64_t n) {
    qn_f64_1d x;
    assert_ok(qn_view_create(exec, &x, "x", QN_PINNED, n));
    for (int64_t i = 0; i < n; i++) qn_at(x, i) = 1.0 / (double)(1 + (i * 7919) % n);
    return x;
}

static void sums_match_extended_precision(void **state) {
    qn_exec *exec = *state;
    for (int s = 0; s < QN_COUNT_OF(sizes); s++) {
        qn_f64_1d x = harmonic_terms(exec, sizes[s]);
        long double exact = 0;
        for (int64_t i = 0; i < sizes[s]; i++) exact += qn_at(x, i);
        double scalar = -1, vector = -1;
        assert_ok(qn_reduce(exec, add_up, sizes[s], &scalar, .x = x.ro));
        assert_ok(qn_reduce(exec, add_up_simd, sizes[s], &vector, .x = x.ro));
        const double limit = sqrt((double)sizes[s]) * DBL_EPSILON * (double)exact;
        assert_true(fabsl(scalar - exact) <= limit && fabsl(vector - exact) <= limit);
        qn_view_free(exec, &x);
    }
}

static void sums_ignore_threads_seed_and_schedule(void **state) {
    const int64_t n = 100003;
    double sums[4][2];
    for (int run = 0; run < 4; run++) {
        const qn_exec_options options = {qn_exec_backend(*state), 1 + 2 * run, 0, (uint64_t)run};
        const qn_shape shape = run % 2 ? qn_uneven(qn_range(0, n)) : qn_range(0, n);
        qn_exec *exec;
        assert_ok(qn_exec_create(&options, &exec));
        const qn_f64_1d x = harmonic_terms(exec, n);
        assert_ok(qn_reduce(exec, add_up, shape, &sums[run][0], .x = x.ro));
        assert_ok(qn_reduce(exec, add_up_simd, shape, &sums[run][1], .x = x.ro));
        assert_memory_equal(sums[run], sums[0], sizeof sums[0]);
        qn_exec_destroy(exec);
    }
}

static void extremes_keep_the_first_place_and_any_nan(void **state) {
    qn_exec *exec = *state;
    const int64_t n = 5003;
    qn_f64_1d x = harmonic_terms(exec, n);
    qn_minloc_f64 low;
    double high;
    qn_at(x, 4000) = qn_at(x, 77) = qn_at(x, 1500) = -2;
    assert_ok(qn_reduce(exec, smallest_at, n, &low, .x = x.ro));
    assert_true(low.value == -2 && low.at == 77);
    assert_ok(qn_reduce(exec, largest, n, &high, .x = x.ro));
    assert_true(high == 1);
    assert_ok(qn_reduce(exec, smallest_at, 0, &low, .x = x.ro));
    assert_true(low.value == INFINITY && low.at == -1);

    qn_at(x, 2222) = NAN;
    assert_ok(qn_reduce(exec, smallest_at, n, &low, .x = x.ro));
    assert_ok(qn_reduce(exec, largest, n, &high, .x = x.ro));
    assert_true(isnan(high) && isnan(low.value) && low.at == 2222);
}

static void a_struct_reduces_to_device_memory(void **state) {
    qn_exec *exec = *state;
    const int64_t n = 23, items = n * n * n;
    uint8_t parity = 0;
    for (int64_t i = 0; i < items; i++) parity ^= (uint8_t)(i / (n * n) + i / n % n * (i % n));
    void *block;
    tally result;
    assert_ok(qn_alloc(exec, "result", QN_DEVICE, sizeof result, &block));
    assert_ok(qn_reduce_device(exec, tally_box, qn_range_3d(n, n, n), block, .weight = n));
    assert_ok(qn_copy_bytes(exec, &result, QN_HOST, block, QN_DEVICE, sizeof result));
    assert_int_equal(result.count, items);
    assert_int_equal(result.weighted, items * (items - 1) / 2);
    assert_int_equal(result.parity, parity);
}

static void indices_are_64_bit(void **state) {
    const int64_t first = INT32_MAX - 1000, far = INT64_C(1) << 40;
    const int64_t n = qn_exec_backend(*state) == QN_BACKEND_CUDA ? (INT64_C(1) << 31) + 5 : 1 << 21;
    int64_t sum;
    assert_ok(qn_reduce(*state, add_indices, qn_range(first, first + n), &sum, .weight = 1));
    assert_int_equal(sum, first * n + n * (n - 1) / 2);
    assert_ok(qn_reduce(*state, add_indices, qn_range(-far, 3 - far), &sum, .weight = 1));
    assert_int_equal(sum, 3 - 3 * far);
}

static void scans_give_each_item_what_came_before(void **state) {
    qn_exec *exec = *state;
    for (int s = 0; s <= QN_COUNT_OF(sizes); s++) {
        const int64_t n = s < QN_COUNT_OF(sizes) ? sizes[s] : 1100003; /* several tiles a block */
        qn_i64_1d x;
        qn_u8_1d bytes;
        int64_t total = -1, before = 0;
        assert_ok(qn_view_create(exec, &x, "x", QN_PINNED, n));
        assert_ok(qn_view_create(exec, &bytes, "bytes", QN_PINNED, n));
        for (int64_t i = 0; i < n; i++) qn_at(x, i) = i * i % 11;
        assert_ok(qn_scan(exec, scan_bytes, n, NULL, .out = bytes));
        assert_ok(qn_scan(exec, scan_in_place, n, &total, .x = x));
        for (int64_t i = 0; i < n; before += i * i % 11, i++)
            assert_true(qn_at(x, i) == before && qn_at(bytes, i) == (uint8_t)(3 * i));
        assert_int_equal(total, before);
        qn_view_free(exec, &x);
        qn_view_free(exec, &bytes);
    }
}

static void atomics_lose_no_update(void **state) {
    qn_exec *exec = *state;
    const int64_t n = 20001;
    contend_args on = {0}, got = {0};
    assert_ok(qn_view_create(exec, &on.narrow, "narrow", QN_DEVICE, 5));
    assert_ok(qn_view_create(exec, &on.wide, "wide", QN_DEVICE, 4));
    assert_ok(qn_view_create(exec, &on.real, "real", QN_DEVICE, 2));
    assert_ok(qn_view_create(exec, &on.single, "single", QN_DEVICE, 2));
    assert_ok(qn_launch_with(exec, contend, n, on));
    assert_ok(qn_view_mirror_copy(exec, &got.narrow, on.narrow, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &got.wide, on.wide, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &got.real, on.real, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &got.single, on.single, QN_HOST));

    const int32_t narrow[] = {(int32_t)n, -100, (int32_t)n - 101, 7, 1};
    assert_memory_equal(got.narrow.data, narrow, sizeof narrow);
    assert_true(qn_at(got.wide, 0) == UINT64_MAX);
    assert_true(qn_at(got.wide, 1) == (uint64_t)(n - 1) << 32); /* 0 ^ 1 ^ ... ^ 4m is 4m */
    assert_int_equal(qn_at(got.wide, 2) + qn_at(got.wide, 3), n * (n - 1) / 2);
    assert_true(qn_at(got.real, 0) == 0.5 * n && qn_at(got.real, 1) == 1 - n);
    assert_true(qn_at(got.single, 0) == 0.25 * n && qn_at(got.single, 1) == n - 1);
}

static void bad_shapes_are_refused(void **state) {
    qn_exec *exec = *state;
    const qn_shape huge = qn_range_2d(INT64_C(1) << 40, INT64_C(1) << 40);
    assert_fails(qn_launch(exec, visit, -1, .out = {{0}}), QN_BAD_INPUT, "backward range");
    assert_fails(qn_launch(exec, visit_2d, 5, .out = {{0}}), QN_BAD_INPUT, "2 axes");
    assert_fails(qn_launch(exec, visit_2d, huge, .out = {{0}}), QN_BAD_INPUT, "2^63");
    assert_fails(qn_reduce(exec, add_indices, 5, NULL, .weight = 1), QN_BAD_INPUT, "result");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_index_is_visited_once),
        cmocka_unit_test(boxes_cover_exactly_their_points),
        cmocka_unit_test(sums_match_extended_precision),
        cmocka_unit_test(sums_ignore_threads_seed_and_schedule),
        cmocka_unit_test(extremes_keep_the_first_place_and_any_nan),
        cmocka_unit_test(a_struct_reduces_to_device_memory),
        cmocka_unit_test(indices_are_64_bit),
        cmocka_unit_test(scans_give_each_item_what_came_before),
        cmocka_unit_test(atomics_lose_no_update),
        cmocka_unit_test(bad_shapes_are_refused),
    };
    return qn_test_each_backend(tests);
}
