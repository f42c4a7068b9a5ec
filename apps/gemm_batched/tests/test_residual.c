/* The program's check must pass a right product, and fail a wrong entry wherever it is. */
#include "../../../libs/gemm/tests/trial.h"
#include "../residual.h"

typedef struct {
    trial trial;
    qn_f64_3d old_c;
} checked;

static checked multiply(qn_exec *exec, qn_gemm gemm, arrangement layout) {
    checked made = {trial_create(exec, gemm, (placement[]){{layout}, {layout}, {layout}}, REALS)};
    assert_ok(qn_view_create(exec, &made.old_c, "old C", QN_PINNED, gemm.batch, gemm.m, gemm.n));
    for (int64_t p = 0; p < gemm.batch; p++)
        for (int64_t i = 0; i < gemm.m; i++)
            for (int64_t j = 0; j < gemm.n; j++)
                qn_at(made.old_c, p, i, j) = *trial_c(&made.trial, p, i, j);
    assert_ok(qn_gemm_batched(exec, &made.trial.gemm, QN_GEMM_TUNED));
    trial_fetch_c(&made.trial);
    return made;
}

static void release(checked *of) {
    qn_view_free(of->trial.exec, &of->old_c);
    trial_free(&of->trial);
}

static bool passes(const checked *of) {
    double residual = 0;
    trial_send_c(&of->trial);
    assert_ok(gemm_largest_residual(of->trial.exec, &of->trial.gemm, of->old_c.data, &residual));
    return residual <= gemm_residual_limit(&of->trial.gemm, true);
}

static bool passes_with_error(const checked *of, int64_t p, int64_t i, int64_t j, double error) {
    double *entry = trial_c(&of->trial, p, i, j);
    const double right = *entry;
    *entry += error;
    const bool passed = passes(of);
    *entry = right;
    return passed;
}

static void any_wrong_entry_fails(void **state) {
    for (int form = 0; form < 6; form++) {
        const qn_gemm gemm = {.precision = form % 2,
                              .batch = 35,
                              .m = 2,
                              .n = 3,
                              .k = 6,
                              .alpha = 0.3,
                              .beta = form < 2 ? 0 : -1.7};
        const double error = gemm.precision == QN_GEMM_SINGLE ? 2e-5 : 1e-13;
        checked c = multiply(*state, gemm, form / 2);
        assert_true(passes(&c));
        for (int64_t p = 0; p < gemm.batch; p++)
            assert_false(passes_with_error(&c, p, p % gemm.m, p % gemm.n, error));
        assert_false(passes_with_error(&c, 7, 1, 2, NAN));
        assert_false(passes_with_error(&c, 7, 1, 2, INFINITY));
        release(&c);
    }
}

static void a_double_product_of_single_accuracy_fails(void **state) {
    const qn_gemm gemm = {.batch = 4, .m = 8, .n = 8, .k = 8, .alpha = 1, .beta = 1};
    checked c = multiply(*state, gemm, RIGHT);
    for (int64_t i = 0; i < c.trial.c.size; i++) c.trial.c.host[i] = (float)c.trial.c.host[i];
    assert_false(passes(&c));
    release(&c);
}

/* The worst-case bound alone would accept any answer here. The last matrix is also beyond the first
 * part of the batch that is checked. */
static void a_long_sum_in_single_precision_can_still_fail(void **state) {
    const qn_gemm gemm = {
        .precision = QN_GEMM_SINGLE, .batch = 11, .m = 1, .n = 1, .k = 100000, .alpha = 1};
    checked c = multiply(*state, gemm, RIGHT);
    assert_true(passes(&c));
    assert_false(passes_with_error(&c, 10, 0, 0, -*trial_c(&c.trial, 10, 0, 0)));
    release(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_wrong_entry_fails),
        cmocka_unit_test(a_double_product_of_single_accuracy_fails),
        cmocka_unit_test(a_long_sum_in_single_precision_can_still_fail)};
    return qn_test_each_backend(tests);
}
