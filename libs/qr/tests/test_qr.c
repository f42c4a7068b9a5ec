#include <string.h>

#include "../passes.h"
#include "testing/arrays.h"
#include "testing/ranks.h"
#include "trial.h"

#define EACH_METHOD(m) for (qn_qr_method m = QN_QR_AUTO; (m) <= QN_QR_TSQR; (m)++)

static bool takes_any_matrix(qn_qr_method method) {
    return method == QN_QR_AUTO || method == QN_QR_TSQR;
}

static void every_method_gives_the_same_factors_at_awkward_sizes(void **state) {
    static const int64_t sizes[][2] = {{1, 1},    {5, 5},     {1100, 6}, {9001, 3},  {193, 8},
                                       {767, 31}, {1153, 32}, {130, 33}, {3100, 17}, {1200, 67}};
    for (int s = 0; s < (is_slow(*state) ? 3 : QN_COUNT_OF(sizes)); s++) {
        trial first = trial_begin(*state, world, sizes[s][0], sizes[s][1], QN_QR_PORTABLE);
        assert_ok(trial_factor(&first, QN_QR_TSQR));
        assert_factors(&first, full_accuracy);
        EACH_VARIANT(variant) {
            trial t = trial_begin(*state, world, sizes[s][0], sizes[s][1], variant);
            EACH_METHOD(method) {
                if (method == QN_QR_TSQR) continue;
                assert_ok(trial_factor(&t, method));
                for (int64_t i = 0; i < t.rows * t.cols; i++)
                    assert_true(fabs(t.q.data[i] - first.q.data[i]) < full_accuracy);
                for (int64_t i = 0; i < t.cols * t.cols; i++)
                    assert_true(fabs(t.r.data[i] - first.r.data[i]) < full_accuracy * t.r.data[0]);
            }
            trial_end(&t);
        }
        trial_end(&first);
    }
}

static void only_mgs_loses_orthogonality_with_the_condition_number(void **state) {
    EACH_VARIANT(variant) {
        trial t = trial_begin(*state, world, 700, 5, variant);
        trial_lean_columns(&t, 1e-6);
        EACH_METHOD(method) {
            assert_ok(trial_factor(&t, method));
            assert_factors(&t, method == QN_QR_MGS ? 1e-8 : full_accuracy);
            if (method == QN_QR_MGS) assert_true(trial_loss(&t) > 1e-13);
        }
        trial_end(&t);
    }
}

static void auto_shifts_where_cholqr2_breaks_down(void **state) {
    EACH_VARIANT(variant) {
        trial t = trial_begin(*state, world, 700, 6, variant);
        trial_lean_columns(&t, 1e-11);
        assert_fails(trial_factor(&t, QN_QR_CHOLQR2), QN_CHECK_FAILED,
                     "cholqr2 cannot go on: column");
        assert_ok(trial_factor(&t, QN_QR_SCHOLQR3));
        assert_factors(&t, full_accuracy);
        assert_ok(trial_factor(&t, QN_QR_AUTO));
        assert_factors(&t, full_accuracy);
        assert_int_equal(t.report.method, QN_QR_SCHOLQR3);
        trial_end(&t);
    }
}

static void auto_needs_one_whole_round_after_a_fair_sample(void **state) {
    static const int64_t sizes[][2] = {{17003, 4}, {36001, 35}};
    for (int s = 0; s < (is_slow(*state) ? 1 : QN_COUNT_OF(sizes)); s++) {
        EACH_VARIANT(variant) {
            trial t = trial_begin(*state, world, sizes[s][0], sizes[s][1], variant);
            trial_lean_columns(&t, 1e-11);
            assert_ok(trial_factor(&t, QN_QR_AUTO));
            assert_factors(&t, full_accuracy);
            assert_true(t.report.sampled_rounds > 1);
            assert_int_equal(t.report.rounds, t.report.sampled_rounds + 1);
            trial_end(&t);
        }
    }
}

static void auto_solves_only_once_for_a_well_conditioned_matrix(void **state) {
    trial t = trial_begin(*state, world, 17003, 4, QN_QR_TUNED);
    assert_ok(trial_factor(&t, QN_QR_AUTO));
    assert_factors(&t, full_accuracy);
    assert_true(t.report.sampled_rounds == 1 && t.report.rounds == 2);
    assert_true(t.report.flops < 2.5 * 17003 * 4 * 4);
    trial_end(&t);
}

/* How often each row of a matrix whose entries are its rows' numbers, from 1, is in the sample. */
static void count_sampled_rows(qn_exec *exec, qn_comm *comm, int64_t rows, int64_t step,
                               int32_t *times) {
    trial t = trial_begin(exec, comm, rows, 1, QN_QR_PORTABLE);
    for (int64_t i = 0; i < rows; i++) t.a.data[i] = (double)(i + 1), times[i] = 0;
    trial_upload(&t);
    qn_f64_2d sample;
    assert_ok(qr_take_sample(t.qr, t.part.ro, step, &sample));
    assert_in_range(sample.extent[0], 0, t.part.extent[0] / step + 16);
    download(exec, t.q.data, sample);
    for (int64_t i = 0; i < sample.extent[0]; i++)
        if (t.q.data[i] != 0) times[(int64_t)t.q.data[i] - 1]++;
    if (comm) qn_comm_reduce(comm, QN_OP_SUM, QN_I32, times, rows);
    trial_end(&t);
}

/* With the larger steps a rank has less than one run's worth of rows, as on hundreds of ranks. */
static void the_sample_has_the_same_rows_on_any_ranks(void **state) {
    enum { ROWS = 1003 };
    int32_t alone[ROWS], together[ROWS];
    for (int64_t step = 1; step <= ROWS / 8; step += 31) {
        count_sampled_rows(*state, NULL, ROWS, step, alone);
        count_sampled_rows(*state, world, ROWS, step, together);
        assert_same(together, alone, ROWS);
        int64_t count = 0;
        for (int i = 0; i < ROWS; i++) count += together[i];
        assert_int_equal(count, ROWS / 8 / step * 8);
    }
}

/* A few rows carry nearly all the weight, and the others lean. */
static void auto_is_not_misled_by_an_unfair_sample(void **state) {
    const double weights[] = {1e-3, 1, 1e9};
    trial t = trial_begin(*state, world, 17003, 4, QN_QR_TUNED);
    trial_lean_columns(&t, 1e-9);
    for (int w = 0; w < QN_COUNT_OF(weights); w++) {
        for (int64_t j = 0; j < t.cols; j++) qn_at(t.a, 5003, j) = weights[w] * (double)(j * j - 2);
        assert_ok(trial_factor(&t, QN_QR_AUTO));
        assert_factors(&t, full_accuracy);
        assert_true(t.report.sampled_rounds > 0 && t.report.rounds > t.report.sampled_rounds + 1);
    }
    trial_end(&t);
}

static void zero_repeated_and_dependent_columns_are_survived_or_named(void **state) {
    const double weights[][2] = {{0, 0}, {1, 0}, {0.3, -1.7}};
    for (int w = 0; w < QN_COUNT_OF(weights); w++) {
        EACH_VARIANT(variant) {
            trial t = trial_begin(*state, world, w == 0 ? 5 : 600, 5, variant);
            trial_set_column(&t, 3, weights[w][0], 1, weights[w][1]);
            EACH_METHOD(method) {
                if (!takes_any_matrix(method)) {
                    assert_fails(trial_factor(&t, method), QN_CHECK_FAILED, "column 3 ");
                    continue;
                }
                qn_qr_summary summary;
                assert_ok(trial_factor(&t, method));
                assert_factors(&t, full_accuracy);
                assert_ok(qn_qr_summarize(t.qr, method, t.r.ro, &summary));
                assert_int_equal(summary.rank, 4);
            }
            trial_end(&t);
        }
    }
}

static void constant_matrices_of_any_size_get_an_orthonormal_q(void **state) {
    const double entries[] = {0, 0.1, 1e-290, -1e290};
    trial t = trial_begin(*state, world, 700, is_slow(*state) ? 4 : 27, QN_QR_TUNED);
    for (int e = 0; e < QN_COUNT_OF(entries); e++) {
        qn_qr_summary summary;
        assert_ok(qn_view_fill(t.exec, t.a, entries[e]));
        assert_ok(trial_factor(&t, QN_QR_AUTO));
        assert_factors(&t, full_accuracy);
        assert_ok(qn_qr_summarize(t.qr, QN_QR_AUTO, t.r.ro, &summary));
        assert_int_equal(summary.rank, entries[e] != 0);
    }
    trial_end(&t);
}

static void entries_that_cannot_be_squared_are_survived_or_named(void **state) {
    const double scales[] = {1e-200, 1e200, NAN};
    for (int s = 0; s < QN_COUNT_OF(scales); s++) {
        trial t = trial_begin(*state, world, 50, 4, QN_QR_TUNED);
        trial_set_column(&t, 2, scales[s], 2, 0);
        EACH_METHOD(method) {
            if (takes_any_matrix(method) && !isnan(scales[s])) {
                assert_ok(trial_factor(&t, method));
                assert_factors(&t, full_accuracy);
            } else {
                assert_fails(trial_factor(&t, method), QN_CHECK_FAILED, "column 2 ");
            }
        }
        trial_end(&t);
    }
}

static void a_plan_takes_fewer_columns(void **state) {
    static const int64_t widths[] = {1, 35, 3, 32};
    EACH_VARIANT(variant) {
        trial wide = trial_begin(*state, world, 450, 35, variant);
        for (int w = 0; w < (is_slow(*state) ? 1 : QN_COUNT_OF(widths)); w++) {
            trial t = trial_begin(*state, world, 450, widths[w], variant);
            qn_qr *own = t.qr;
            qn_qr_summary summary;
            double loss, residual;
            t.qr = wide.qr;
            EACH_METHOD(method) {
                assert_ok(trial_factor(&t, method));
                assert_factors(&t, full_accuracy);
            }
            assert_ok(qn_qr_loss(t.qr, t.part.ro, &loss));
            assert_ok(qn_qr_summarize(t.qr, QN_QR_TSQR, t.r.ro, &summary));
            assert_true(loss < full_accuracy && summary.rank == t.cols);

            assert_ok(qn_view_fill(t.exec, t.r, 0)); /* Q is Q times the identity, not twice that */
            for (int64_t j = 0; j < t.cols; j++) qn_at(t.r, j, j) = 2;
            assert_ok(qn_qr_residual(t.qr, t.part.ro, t.part.ro, t.r.ro, &residual));
            assert_true(fabs(residual - 1) < full_accuracy);
            if (t.cols < wide.cols)
                assert_fails(qn_qr_factor(own, QN_QR_AUTO, wide.part, wide.r, NULL), QN_BAD_INPUT,
                             "A has 35 columns, but the plan takes 1 to");
            t.qr = own;
            trial_end(&t);
        }
        trial_end(&wide);
    }
}

static void the_judges_see_one_wrong_entry(void **state) {
    trial t = trial_begin(*state, world, 1100, 5, QN_QR_TUNED);
    qn_qr_summary summary;
    qn_f64_2d a;
    double loss, residual, squares = 0;
    for (int64_t i = 0; i < t.rows * t.cols; i++) squares += t.a.data[i] * t.a.data[i];
    trial_upload(&t);
    assert_ok(qn_qr_matrix_create(t.exec, "a", t.part.extent[0], t.cols, &a));
    assert_ok(qn_view_copy(t.exec, a, t.part));
    assert_ok(trial_factor(&t, QN_QR_AUTO));
    assert_ok(qn_qr_summarize(t.qr, QN_QR_AUTO, t.r.ro, &summary));

    qn_at(t.r, 1, 4) += 1e-9;
    assert_ok(qn_qr_residual(t.qr, a.ro, t.part.ro, t.r.ro, &residual));
    assert_true(fabs(residual * sqrt(squares) / 1e-9 - 1) < 1e-3);
    assert_true(residual > summary.residual_limit);

    assert_ok(qn_view_copy(t.exec, t.a, t.q));
    trial_set_column(&t, 4, 1, 4, 1e-11);
    trial_upload(&t);
    assert_ok(qn_qr_loss(t.qr, t.part.ro, &loss));
    assert_true(fabs(loss / 1e-11 - 1) < 1e-3 && loss > summary.loss_limit);

    qn_at(t.a, t.rows - 1, 2) = NAN;
    trial_upload(&t);
    assert_ok(qn_qr_loss(t.qr, t.part.ro, &loss));
    assert_ok(qn_qr_residual(t.qr, a.ro, t.part.ro, t.r.ro, &residual));
    assert_true(isnan(loss) && isnan(residual));
    qn_view_free(t.exec, &a);
    trial_end(&t);
}

static void the_thread_count_changes_no_bit(void **state) {
    if (qn_exec_backend(*state) != QN_BACKEND_SERIAL) return;
    qn_exec *threaded;
    assert_ok(qn_exec_create(&(qn_exec_options){QN_BACKEND_OPENMP, .threads = 3}, &threaded));
    EACH_VARIANT(variant) {
        trial one = trial_begin(*state, NULL, 17003, 6, variant);
        trial three = trial_begin(threaded, NULL, 17003, 6, variant);
        EACH_METHOD(method) {
            assert_ok(trial_factor(&one, method));
            assert_ok(trial_factor(&three, method));
            assert_same(one.q.data, three.q.data, 17003 * 6);
        }
        trial_end(&one);
        trial_end(&three);
    }
    qn_exec_destroy(threaded);
}

static void bad_arguments_are_refused(void **state) {
    qn_exec *exec = *state;
    qn_qr *qr;
    qn_f64_2d by_rows, a, r;
    const int64_t before = qn_memory_used(exec, QN_DEVICE).in_use;
    assert_fails(qn_qr_create(exec, NULL, 3, 4, QN_QR_TUNED, &qr), QN_BAD_INPUT, "as many rows");
    assert_fails(qn_qr_create(exec, NULL, 3, 0, QN_QR_TUNED, &qr), QN_BAD_INPUT, "1 to 4096");
    assert_fails(qn_qr_create(exec, NULL, -1, 1, QN_QR_TUNED, &qr), QN_BAD_INPUT, "-1 rows");
    assert_fails(qn_qr_create(exec, NULL, INT64_C(1) << 31, 1,
                              qn_exec_is_host(exec) ? QN_QR_CUSOLVER : QN_QR_LAPACK, &qr),
                 QN_BAD_INPUT, "runs only on");
    assert_null(qr);

    assert_ok(qn_qr_create(exec, NULL, 9, 4, QN_QR_TUNED, &qr));
    assert_ok(qn_view_create(exec, &by_rows, "by_rows", QN_DEVICE, 9, 4));
    assert_ok(qn_view_create(exec, &r, "r", QN_HOST, 4, 4));
    assert_ok(qn_qr_matrix_create(exec, "a", 9, 4, &a));
    assert_fails(qn_qr_factor(qr, QN_QR_AUTO, by_rows, r, NULL), QN_BAD_INPUT, "contiguous");
    assert_fails(qn_qr_factor(qr, QN_QR_AUTO, r, r, NULL), QN_BAD_INPUT, "needs 9 x 4");
    assert_fails(qn_qr_factor(qr, QN_QR_AUTO, a, a, NULL), QN_BAD_INPUT, "R must be 4 x 4");
    assert_fails(qn_qr_factor(qr, (qn_qr_method)7, a, r, NULL), QN_BAD_INPUT, "no QR method");
    qn_view_free(exec, &by_rows);
    qn_view_free(exec, &a);
    qn_view_free(exec, &r);
    qn_qr_destroy(qr);
    assert_int_equal(qn_memory_used(exec, QN_DEVICE).in_use, before);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_gives_the_same_factors_at_awkward_sizes),
        cmocka_unit_test(only_mgs_loses_orthogonality_with_the_condition_number),
        cmocka_unit_test(auto_shifts_where_cholqr2_breaks_down),
        cmocka_unit_test(auto_needs_one_whole_round_after_a_fair_sample),
        cmocka_unit_test(auto_solves_only_once_for_a_well_conditioned_matrix),
        cmocka_unit_test(the_sample_has_the_same_rows_on_any_ranks),
        cmocka_unit_test(auto_is_not_misled_by_an_unfair_sample),
        cmocka_unit_test(zero_repeated_and_dependent_columns_are_survived_or_named),
        cmocka_unit_test(constant_matrices_of_any_size_get_an_orthonormal_q),
        cmocka_unit_test(entries_that_cannot_be_squared_are_survived_or_named),
        cmocka_unit_test(a_plan_takes_fewer_columns),
        cmocka_unit_test(the_judges_see_one_wrong_entry),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(bad_arguments_are_refused)};
    return qn_test_each_backend(tests);
}
