/* The kernels against plain loops, on small whole numbers, so that any order of sums is exact. */
#include "../passes.h"
#include "../projection.h"
#include "testing/backends.h"
#include "testing/ranks.h"
#include "trial.h"

static trial whole_numbers(qn_exec *exec, int64_t rows, int64_t cols, qn_qr_variant variant) {
    trial t = trial_begin(exec, world, rows, cols, variant);
    for (int64_t i = 0; i < rows * cols; i++) t.a.data[i] = round(3 * t.a.data[i]);
    return t;
}

/* Entry (i, j) of a matrix of weights, with powers of two on the diagonal. */
static double weight(int64_t i, int64_t j, bool diagonal) {
    return diagonal ? (double)(1 << j % 3) : (double)((i * i + 3 * j + i * j / 5) % 5 - 2);
}

static double product(const trial *t, int64_t i, int64_t j) {
    double sum = 0;
    for (int64_t row = 0; row < t->rows; row++) sum += qn_at(t->a, row, i) * qn_at(t->a, row, j);
    return sum;
}

static void assert_device_has_a(trial *t) {
    trial_download(t);
    for (int64_t i = 0; i < t->rows * t->cols; i++) assert_true(t->q.data[i] == t->a.data[i]);
}

static void check_projection(trial *t, int64_t k, int64_t w, int steps) {
    trial_upload(t);
    for (int64_t j = 0; j < w && steps & QR_UPDATE; j++) {
        for (int64_t i = 0; i <= k + j; i++) t->qr->staged[i * w + j] = weight(i, j, i == k + j);
        for (int64_t row = 0; row < t->rows; row++) {
            double *x = &qn_at(t->a, row, k + j);
            for (int64_t i = 0; i < k + j; i++) *x += weight(i, j, false) * qn_at(t->a, row, i);
            *x *= weight(k + j, j, true);
        }
    }
    assert_ok(qr_project(t->qr, qr_columns(t->part, 0, k).ro, qr_columns(t->part, k, w), steps));
    for (int64_t j = 0; j < w && steps & QR_SUM; j++)
        for (int64_t i = 0; i <= k + j; i++)
            assert_true(t->qr->sums.data[i * w + j] == product(t, i, k + j));
    assert_device_has_a(t);
}

/* An odd row count leaves the columns unaligned. */
static void a_projection_is_exact_at_every_change_of_kernel(void **state) {
    static const int64_t sizes[][3] = {
        {531, 5, 1},  {70, 5, 2},    {33, 17, 3},  {531, 0, 1},  {770, 5, 2},  {531, 9, 8},
        {2051, 4, 1}, {1100, 4, 2},  {1100, 8, 1}, {531, 16, 2}, {531, 17, 1}, {300, 24, 2},
        {531, 32, 1}, {300, 32, 2},  {531, 33, 1}, {770, 0, 8},  {300, 48, 8}, {261, 49, 8},
        {300, 95, 1}, {261, 200, 2}, {300, 96, 5}};
    for (int s = 0; s < (is_slow(*state) ? 3 : QN_COUNT_OF(sizes)); s++) {
        EACH_VARIANT(variant) {
            for (int steps = QR_UPDATE; steps <= (QR_UPDATE | QR_SUM); steps++) {
                /* A column beyond x shows a store that goes too far. */
                trial t =
                    whole_numbers(*state, sizes[s][0], sizes[s][1] + sizes[s][2] + 1, variant);
                check_projection(&t, sizes[s][1], sizes[s][2], steps);
                trial_end(&t);
            }
        }
    }
}

static void multiply_by_triangle(qn_f64_2d a, const double *r) {
    const int64_t n = a.extent[1];
    for (int64_t j = n - 1; j >= 0; j--)
        for (int64_t i = j; i >= 0; i--)
            for (int64_t row = 0; row < a.extent[0]; row++)
                qn_at(a, row, j) = (i < j) * qn_at(a, row, j) + r[i * n + j] * qn_at(a, row, i);
}

/* The sweep is given X times the triangles, and must find X again. */
static void check_sweep(trial *t, int solves, int results) {
    const int64_t n = t->cols;
    double *first = t->qr->r, *second = t->qr->correction;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = i; j < n; j++) {
            first[i * n + j] = weight(i, j, i == j);
            second[i * n + j] = weight(i + 1, j + 2, i == j);
        }
    }
    assert_ok(qn_view_copy(t->exec, t->q, t->a));
    if (solves > 1) multiply_by_triangle(t->a, second);
    if (solves > 0) multiply_by_triangle(t->a, first);
    trial_upload(t);
    assert_ok(qn_view_copy(t->exec, t->a, t->q));

    assert_ok(qr_run_sweep(t->qr, t->part, solves > 0 ? first : NULL, solves > 1 ? second : NULL,
                           results));
    for (int64_t j = 0; j < n && results & QR_GRAM; j++)
        for (int64_t i = 0; i <= j; i++)
            assert_true(t->qr->sums.data[i * n + j] == product(t, i, j));
    if (results & QR_STORE) assert_device_has_a(t);
}

static void a_sweep_is_exact_at_every_change_of_kernel(void **state) {
    static const int64_t sizes[][2] = {{131, 9},  {37, 35},  {300, 1},  {259, 8},
                                       {300, 16}, {259, 17}, {300, 25}, {531, 32},
                                       {259, 33}, {300, 64}, {131, 100}};
    for (int s = 0; s < (is_slow(*state) ? 2 : QN_COUNT_OF(sizes)); s++) {
        EACH_VARIANT(variant) {
            trial t = whole_numbers(*state, sizes[s][0], sizes[s][1], variant);
            check_sweep(&t, 0, QR_GRAM);
            check_sweep(&t, 1, QR_GRAM);
            check_sweep(&t, 1, QR_GRAM | QR_STORE);
            check_sweep(&t, 1, QR_STORE);
            check_sweep(&t, 2, QR_STORE);
            trial_end(&t);
        }
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_projection_is_exact_at_every_change_of_kernel),
        cmocka_unit_test(a_sweep_is_exact_at_every_change_of_kernel)};
    return qn_test_each_backend(tests);
}
