/* The steps of Krylov solvers. */
#include <string.h>

#include "testing/arrays.h"
#include "testing/ranks.h"
#include "trial.h"

/* Q's columns are orthonormal, but for those marked in `zeros`, and QR is A. */
static void assert_basis(const trial *t, uint64_t zeros) {
    for (int64_t j = 0; j < t->cols; j++) {
        const bool zero = j < 64 && (zeros >> j & 1);
        assert_true(zero ? qn_at(t->r, j, j) == 0 : qn_at(t->r, j, j) > 0);
        for (int64_t i = j + 1; i < t->cols; i++) assert_true(qn_at(t->r, i, j) == 0);
        for (int64_t k = 0; k <= j; k++) {
            long double sum = 0;
            for (int64_t i = 0; i < t->rows; i++)
                sum += (long double)qn_at(t->q, i, j) * qn_at(t->q, i, k);
            assert_true(zero ? sum == 0 : fabsl(sum - (j == k)) < full_accuracy);
        }
    }
    assert_true(trial_residual(t) < full_accuracy);
}

static qn_f64_2d first_columns(const trial *t, int64_t count) {
    qn_f64_2d v;
    assert_ok(qn_subview(&v, t->part, QN_ALL, QN_RANGE(0, count)));
    return v;
}

/* Rows 0 to `end` of R's columns from `first` to `end`. */
static qn_f64_2d part_of_r(const trial *t, int64_t first, int64_t end) {
    qn_f64_2d r;
    assert_ok(qn_subview(&r, t->r, QN_RANGE(0, end), QN_RANGE(first, end)));
    return r;
}

/* ---- One column ---- */

static qn_status orthogonalize_column(trial *t, int64_t k, double *h) {
    qn_f64_2d basis;
    qn_f64_1d column;
    assert_ok(qn_subview(&basis, t->part, QN_ALL, QN_RANGE(0, k)));
    assert_ok(qn_subview(&column, t->part, QN_ALL, QN_INDEX(k)));
    return qn_qr_orthogonalize(t->qr, basis.ro, column, h);
}

static void a_basis_grows_one_column_at_a_time_until_one_lies_in_it(void **state) {
    trial t = trial_begin(*state, world, 1300, 7, QN_QR_TUNED);
    trial_lean_columns(&t, 1e-10);
    trial_set_column(&t, 6, 2, 4, 1);
    trial_upload(&t);
    for (int64_t k = 0; k < t.cols; k++) assert_ok(orthogonalize_column(&t, k, &qn_at(t.r, 0, k)));
    trial_download(&t);
    assert_basis(&t, 1 << 6);

    assert_ok(qn_view_fill(t.exec, t.part, INFINITY));
    assert_fails(orthogonalize_column(&t, 2, t.r.data), QN_CHECK_FAILED, "not finite");
    trial_end(&t);
}

static void a_column_of_any_size_is_normalised(void **state) {
    const double scales[] = {1e-170, 1e-300, 1e-130, 1e130, 1e300};
    for (int s = 0; s < QN_COUNT_OF(scales); s++) {
        trial t = trial_begin(*state, world, 300, 3, QN_QR_TUNED);
        double plain[3], scaled[3];
        for (int pass = 0; pass < 2; pass++) {
            for (int64_t i = 0; pass == 1 && i < t.rows; i++) qn_at(t.a, i, 2) *= scales[s];
            trial_upload(&t);
            for (int64_t k = 0; k < 3; k++)
                assert_ok(orthogonalize_column(&t, k, pass == 0 ? plain : scaled));
        }
        trial_download(&t);
        double square = 0;
        for (int64_t i = 0; i < t.rows; i++) square += qn_at(t.q, i, 2) * qn_at(t.q, i, 2);
        assert_true(fabs(square - 1) < full_accuracy);
        for (int k = 0; k < 3; k++)
            assert_true(fabs(scaled[k] / scales[s] - plain[k]) < full_accuracy * plain[2]);
        trial_end(&t);
    }
}

/* ---- Blocks ---- */

/* Factorises A `block` columns at a time. The report is the last step's. */
static qn_status factor_by_blocks(trial *t, int64_t block) {
    trial_upload(t);
    assert_ok(qn_view_fill(t->exec, t->r, 0));
    for (int64_t first = 0; first < t->cols; first += block) {
        const int64_t end = QN_MIN(first + block, t->cols);
        const qn_f64_2d h = part_of_r(t, first, end);
        assert_ok(qn_view_fill(t->exec, h, NAN));
        QN_TRY(qn_qr_orthogonalize_block(t->qr, first_columns(t, end), first, h, &t->report));
    }
    trial_download(t);
    return QN_OK;
}

static void a_block_of_up_to_eight_columns_takes_two_reductions(void **state) {
    static const int64_t sizes[][3] = {{1101, 6, 3},  {5, 5, 2},    {9001, 4, 1}, {2051, 14, 2},
                                       {777, 20, 4},  {513, 15, 5}, {300, 18, 6}, {1290, 21, 7},
                                       {4099, 24, 8}, {130, 70, 8}, {200, 38, 19}};
    for (int s = 0; s < (is_slow(*state) ? 2 : QN_COUNT_OF(sizes)); s++) {
        EACH_VARIANT(variant) {
            trial t = trial_begin(*state, world, sizes[s][0], sizes[s][1], variant);
            assert_ok(factor_by_blocks(&t, sizes[s][2]));
            assert_basis(&t, 0);
            assert_int_equal(t.report.reductions, 2 * qn_ceil_div(sizes[s][2], 8));
            trial_end(&t);
        }
    }
}

static void a_block_may_be_as_ill_conditioned_as_it_likes(void **state) {
    const double gaps[] = {1e-13, 1e-3, 1e-5, 3e-6, 1e-6, 1e-8};
    for (int g = 0; g < (is_slow(*state) ? 1 : QN_COUNT_OF(gaps)); g++) {
        trial t = trial_begin(*state, world, 300, is_slow(*state) ? 6 : 15, QN_QR_TUNED);
        trial_lean_columns(&t, gaps[g]);
        assert_ok(factor_by_blocks(&t, 5));
        assert_basis(&t, 0);
        trial_end(&t);
    }
}

static void a_blocks_dependent_columns_become_zero_at_any_scale(void **state) {
    const double scales[] = {1, 1e-300, 1e-130, 1e130, 1e300};
    for (int s = 0; s < (is_slow(*state) ? 1 : QN_COUNT_OF(scales)); s++) {
        trial t = trial_begin(*state, world, 300, 12, QN_QR_TUNED);
        trial_set_column(&t, 4, scales[s], 4, 0);
        trial_set_column(&t, 2, 0, 1, 0);
        trial_set_column(&t, 5, 0.3 * scales[s], 3, -1.7 * scales[s]); /* in the basis */
        trial_set_column(&t, 7, 3, 4, 0);                              /* in its own block */
        assert_ok(factor_by_blocks(&t, 4));
        assert_basis(&t, 1 << 2 | 1 << 5 | 1 << 7);

        qn_at(t.a, t.rows - 1, 2) = NAN;
        assert_fails(factor_by_blocks(&t, 4), QN_CHECK_FAILED, "not finite");
        trial_end(&t);
    }
}

/* ---- The delayed step ---- */

/* scale (I + coupling N), where N has random entries on its diagonal and on two more that wrap
 * round, so that it is far from symmetric. Only the first `reach` rows and columns are not zero. */
typedef struct {
    double scale, coupling;
    int64_t reach;
} test_operator;

static void apply(test_operator op, int64_t rows, const double *x, double *y) {
    const int64_t n = QN_MIN(op.reach, rows);
    for (int64_t i = 0; i < rows; i++) y[i] = 0;
    for (int64_t i = 0; i < n; i++) {
        const double off = sin((double)(i * i)) * x[i] + cos((double)(3 * i)) * x[(i + 1) % n] +
                           0.7 * x[(i + 5) % n];
        y[i] = op.scale * (x[i] + op.coupling * off);
    }
}

/* Starts from A's first column, and leaves the operator times Q in the others. Gives the number of
 * reductions. */
static int64_t run_delayed_arnoldi(trial *t, test_operator op) {
    const int64_t m = t->rows;
    int64_t reductions = 0;
    assert_ok(qn_view_fill(t->exec, t->r, NAN));
    for (int64_t n = 2; n <= t->cols; n++) {
        apply(op, m, t->a.data + (n - 2) * m, t->a.data + (n - 1) * m);
        trial_upload(t);
        assert_ok(qn_qr_orthogonalize_delayed(t->qr, first_columns(t, n), part_of_r(t, 0, n),
                                              &t->report));
        reductions += t->report.reductions;
        trial_download(t);
        assert_ok(qn_view_copy(t->exec, t->a, t->q));
    }
    trial_upload(t);
    assert_ok(qn_qr_finish_delayed(t->qr, t->part, t->r, &t->report));
    trial_download(t);
    for (int64_t j = 1; j < t->cols; j++) apply(op, m, t->q.data + (j - 1) * m, t->a.data + j * m);
    return reductions + t->report.reductions;
}

static int64_t assert_delayed_arnoldi(trial *t, test_operator op, uint64_t zeros) {
    double start[700];
    memcpy(start, t->a.data, (size_t)t->rows * sizeof *start);
    const int64_t reductions = run_delayed_arnoldi(t, op);
    memcpy(t->a.data, start, (size_t)t->rows * sizeof *start);
    assert_basis(t, zeros);
    return reductions;
}

static void the_delayed_step_takes_one_reduction(void **state) {
    static const struct {
        int64_t rows, cols;
        double scale, coupling;
    } cases[] = {{700, 5, 1, 1},      {3, 1, 1, 1},        {9, 9, 1, 1},      {131, 40, 1, 3},
                 {131, 30, 1e100, 1}, {131, 30, 1e-99, 1}, {131, 12, 1, 1e-9}};
    for (int c = 0; c < (is_slow(*state) ? 2 : QN_COUNT_OF(cases)); c++) {
        EACH_VARIANT(variant) {
            trial t = trial_begin(*state, world, cases[c].rows, cases[c].cols, variant);
            const test_operator op = {cases[c].scale, cases[c].coupling, t.rows};
            assert_int_equal(assert_delayed_arnoldi(&t, op, 0), t.cols);
            trial_end(&t);
        }
    }
}

static void the_delayed_step_survives_any_scale_and_breakdown(void **state) {
    static const struct {
        double start;
        test_operator op;
        uint64_t first_zero;
    } cases[] = {{1, {0.3, 0, 99}, 1},   {0, {1, 1, 99}, 0},      {1, {0, 1, 99}, 1},
                 {1, {1, 1, 2}, 3},      {1, {1, 3e-14, 99}, 6},  {1, {1e-290, 1, 99}, 6},
                 {1, {1e300, 1, 99}, 6}, {1e-250, {1, 1, 99}, 6}, {1e250, {1e-250, 1, 99}, 6},
                 {1, {1e-200, 0, 99}, 1}};
    for (int c = 0; c < (is_slow(*state) ? 1 : QN_COUNT_OF(cases)); c++) {
        trial t = trial_begin(*state, world, 99, 6, QN_QR_TUNED);
        trial_set_column(&t, 0, cases[c].start, 0, 0);
        assert_delayed_arnoldi(&t, cases[c].op, UINT64_MAX << cases[c].first_zero);
        trial_end(&t);
    }
}

/* ---- All of them ---- */

static void the_thread_count_changes_no_bit_of_a_block(void **state) {
    if (qn_exec_backend(*state) != QN_BACKEND_SERIAL) return;
    qn_exec *threaded;
    assert_ok(qn_exec_create(&(qn_exec_options){QN_BACKEND_OPENMP, .threads = 3}, &threaded));
    EACH_VARIANT(variant) {
        trial one = trial_begin(*state, NULL, 37003, 7, variant);
        trial three = trial_begin(threaded, NULL, 37003, 7, variant);
        assert_ok(factor_by_blocks(&one, 3));
        assert_ok(factor_by_blocks(&three, 3));
        assert_same(one.q.data, three.q.data, 37003 * 7);
        trial_end(&one);
        trial_end(&three);
    }
    qn_exec_destroy(threaded);
}

static void bad_steps_are_refused(void **state) {
    trial t = trial_begin(*state, world, 20, 4, QN_QR_TUNED);
    const qn_f64_2d one = first_columns(&t, 1), two = first_columns(&t, 2);
    trial_upload(&t);
    assert_fails(qn_qr_orthogonalize_block(t.qr, t.part, 4, t.r, NULL), QN_BAD_INPUT, "not 4");
    assert_fails(qn_qr_orthogonalize_block(t.qr, t.part, -1, t.r, NULL), QN_BAD_INPUT, "not -1");
    assert_fails(qn_qr_orthogonalize_block(t.qr, t.part, 1, t.r, NULL), QN_BAD_INPUT,
                 "H must be 4 x 3");
    assert_fails(qn_qr_orthogonalize_delayed(t.qr, one, t.r, NULL), QN_BAD_INPUT, "operator");
    assert_fails(qn_qr_orthogonalize_delayed(t.qr, two, t.r, NULL), QN_BAD_INPUT,
                 "R must be 2 x 2");
    assert_fails(qn_qr_finish_delayed(t.qr, first_columns(&t, 0), t.r, NULL), QN_BAD_INPUT,
                 "takes 1 to 4");

    /* The random columns are far longer than 1. */
    assert_fails(orthogonalize_column(&t, 3, t.r.data), QN_CHECK_FAILED, "not orthonormal");

    qn_at(t.a, 19, 1) = INFINITY;
    trial_upload(&t);
    assert_fails(qn_qr_orthogonalize_delayed(t.qr, two, part_of_r(&t, 0, 2), NULL), QN_CHECK_FAILED,
                 "not finite");
    trial_end(&t);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_basis_grows_one_column_at_a_time_until_one_lies_in_it),
        cmocka_unit_test(a_column_of_any_size_is_normalised),
        cmocka_unit_test(a_block_of_up_to_eight_columns_takes_two_reductions),
        cmocka_unit_test(a_block_may_be_as_ill_conditioned_as_it_likes),
        cmocka_unit_test(a_blocks_dependent_columns_become_zero_at_any_scale),
        cmocka_unit_test(the_delayed_step_takes_one_reduction),
        cmocka_unit_test(the_delayed_step_survives_any_scale_and_breakdown),
        cmocka_unit_test(the_thread_count_changes_no_bit_of_a_block),
        cmocka_unit_test(bad_steps_are_refused)};
    return qn_test_each_backend(tests);
}
