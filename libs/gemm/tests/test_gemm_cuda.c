/* The GPU's own kernels against the portable ones, which test_gemm.c holds to the definition. */
#include "trial.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIDE = 96 };

static void require_gpu(const qn_exec *exec) {
    if (qn_exec_backend(exec) != QN_BACKEND_CUDA) skip();
}

/* Compares all of C's array, so that a write between or beyond its entries shows. */
static void check_tuned(qn_exec *exec, qn_gemm gemm, const placement where[3]) {
    trial t = trial_create(exec, gemm, where, SMALL_INTEGERS);
    double *before = t.c.host, *tuned = malloc(t.c.size * sizeof(double));
    assert_ok(qn_gemm_batched(exec, &t.gemm, QN_GEMM_TUNED));
    t.c.host = tuned;
    trial_fetch_c(&t);
    t.c.host = before;
    trial_send_c(&t);
    assert_ok(qn_gemm_batched(exec, &t.gemm, QN_GEMM_PORTABLE));
    trial_fetch_c(&t);
    for (int64_t i = 0; i < t.c.size; i++)
        if (tuned[i] != t.c.host[i] && !(isnan(tuned[i]) && isnan(t.c.host[i])))
            fail_msg("precision %d, %" PRId64 " of %" PRId64 " x %" PRId64 " x %" PRId64
                     ": element %" PRId64 " is %g, not %g",
                     gemm.precision, gemm.batch, gemm.m, gemm.n, gemm.k, i, tuned[i], t.c.host[i]);
    free(tuned);
    trial_free(&t);
}

static qn_gemm square(int precision, int64_t batch, int64_t n) {
    return (qn_gemm){
        .precision = precision, .batch = batch, .m = n, .n = n, .k = n, .alpha = 2, .beta = -3};
}

static void every_square_is_right_with_every_transpose(void **state) {
    require_gpu(*state);
    for (int64_t n = 1; n <= MOST_SIDE; n++)
        for (int form = 0; form < 8; form++)
            check_tuned(*state, square(form / 4, 3, n),
                        (placement[]){{RIGHT, form & 1}, {RIGHT, form & 2}, {RIGHT}});
}

/* Whether a kernel may read in vectors depends on each side, and on which way the operands lie. */
static void any_side_may_be_the_odd_one(void **state) {
    require_gpu(*state);
    for (int64_t n = 32; n <= 64; n += 32)
        for (int odd = 0; odd < 9; odd++)
            for (int form = 0; form < 8; form++) {
                qn_gemm gemm = square(form / 4, 3, n);
                int64_t *sides[] = {&gemm.m, &gemm.n, &gemm.k};
                *sides[odd / 3] -= 1 + odd % 3;
                check_tuned(*state, gemm,
                            (placement[]){{RIGHT, form & 1}, {RIGHT, form & 2}, {RIGHT}});
            }
}

/* Sides and padding in steps of 4 or 16 reach the vector loads and the padded copies. A batch of
 * thousands gives each block several matrices. */
static void random_placements_are_right(void **state) {
    require_gpu(*state);
    for (uint64_t id = 0; id < 600; id++) {
        qn_random random = qn_random_start(qn_random_key_for(3, 0, 0), id);
        const uint32_t step = (uint32_t[]){1, 1, 4, 16}[id % 4];
        const uint32_t most = qn_random_below(&random, 2) ? MOST_SIDE : 16;
        qn_gemm gemm = square(qn_random_below(&random, 2), 0, 0);
        gemm.m = step * (1 + qn_random_below(&random, most / step));
        gemm.n = step * (1 + qn_random_below(&random, most / step));
        gemm.k = step * (1 + qn_random_below(&random, most / step));
        if (id % 5 == 1) gemm.k -= qn_random_below(&random, step);
        if (id % 25 == 0) gemm.m = 1 + gemm.m % 4, gemm.n = 1 + gemm.n % 4, gemm.k *= 9;
        const int64_t entries = gemm.m * gemm.k + gemm.k * gemm.n + gemm.m * gemm.n;
        gemm.batch = 1 + qn_random_below(&random, (id % 3 == 0 ? 600000 : 40000) / entries);
        if (qn_random_below(&random, 3) == 0) gemm.beta = 0;
        placement where[3];
        for (int i = 0; i < 3; i++) {
            const uint32_t kind = qn_random_below(&random, 10);
            where[i].arrangement = kind == 0 ? SCATTERED : kind == 1 && i < 2 ? SHARED : RIGHT;
            where[i].transposed = qn_random_below(&random, 3) == 0;
            where[i].padding = qn_random_below(&random, 2) * qn_random_below(&random, 5) * step;
            where[i].shift = qn_random_below(&random, 4) == 0 ? qn_random_below(&random, 7) : 0;
        }
        check_tuned(*state, gemm, where);
    }
}

static void large_matrices_are_right_with_the_batch_fastest(void **state) {
    require_gpu(*state);
    for (uint64_t id = 0; id < 60; id++) {
        qn_random random = qn_random_start(qn_random_key_for(4, 0, 0), id);
        qn_gemm gemm = square(QN_GEMM_DOUBLE, 8 + qn_random_below(&random, 40), 0);
        gemm.m = 12 + qn_random_below(&random, 60);
        gemm.n = 12 + qn_random_below(&random, 60);
        gemm.k = 16 + qn_random_below(&random, 30);
        if (id % 4 == 0) gemm.beta = 0;
        const arrangement common = (arrangement[]){LEFT, INTERLEAVED, ODD_PACKS}[id % 3];
        placement where[3];
        for (int i = 0; i < 3; i++) {
            const bool own = i < 2 && qn_random_below(&random, 4) == 0;
            where[i].arrangement = own ? qn_random_below(&random, ARRANGEMENTS) : common;
            where[i].transposed = qn_random_below(&random, 2);
            where[i].padding = qn_random_below(&random, 3);
            where[i].shift = qn_random_below(&random, 2);
        }
        check_tuned(*state, gemm, where);
    }
}

/* Small integers would also survive a format with fewer digits. */
static void no_digits_are_lost(void **state) {
    require_gpu(*state);
    for (int precision = 0; precision < 2; precision++)
        for (int64_t n = 7; n <= MOST_SIDE; n += 19) {
            trial t = trial_create(*state, square(precision, 2, n),
                                   (placement[]){{RIGHT}, {RIGHT}, {RIGHT}}, REALS);
            assert_ok(qn_gemm_batched(*state, &t.gemm, QN_GEMM_TUNED));
            trial_multiply_on_host(&t);
            const size_t bytes = t.c.size * sizeof(double);
            double *expected = memcpy(malloc(bytes), t.c.host, bytes);
            trial_fetch_c(&t);
            const double rounding = precision == QN_GEMM_SINGLE ? FLT_EPSILON : DBL_EPSILON;
            for (int64_t i = 0; i < 2 * n * n; i++)
                assert_true(fabs(t.c.host[i] - expected[i]) <= 4 * (double)n * rounding);
            free(expected);
            trial_free(&t);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_square_is_right_with_every_transpose),
        cmocka_unit_test(any_side_may_be_the_odd_one),
        cmocka_unit_test(random_placements_are_right),
        cmocka_unit_test(large_matrices_are_right_with_the_batch_fastest),
        cmocka_unit_test(no_digits_are_lost)};
    return qn_test_each_backend(tests);
}
