/* Quern::gemm against the definition. Entries are small integers, so every answer must be exact. */
#include "trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const placement all_right[3] = {{RIGHT}, {RIGHT}, {RIGHT}};

static qn_gemm sized(int precision, int64_t batch, int64_t m, int64_t n, int64_t k) {
    return (qn_gemm){
        .precision = precision, .batch = batch, .m = m, .n = n, .k = k, .alpha = 2, .beta = -3};
}

static bool cublas_takes(const qn_exec *exec, const placement where[3]) {
    for (int i = 0; i < 3; i++)
        if (where[i].arrangement != RIGHT && where[i].arrangement != SHARED) return false;
    return qn_exec_backend(exec) == QN_BACKEND_CUDA;
}

/* Compares all of C's array, so that a write between or beyond its entries shows. */
static void check_variants(qn_exec *exec, qn_gemm gemm, const placement where[3]) {
    trial t = trial_create(exec, gemm, where, SMALL_INTEGERS);
    const size_t bytes = t.c.size * sizeof(double);
    double *before = memcpy(malloc(bytes), t.c.host, bytes);
    trial_multiply_on_host(&t);
    double *expected = memcpy(malloc(bytes), t.c.host, bytes);
    const int last = cublas_takes(exec, where) ? QN_GEMM_CUBLAS : QN_GEMM_PORTABLE;
    const int first = qn_exec_backend(exec) == QN_BACKEND_CHECK ? QN_GEMM_PORTABLE : QN_GEMM_TUNED;
    for (int variant = first; variant <= last; variant++) {
        memcpy(t.c.host, before, bytes);
        trial_send_c(&t);
        assert_ok(qn_gemm_batched(exec, &t.gemm, variant));
        trial_fetch_c(&t);
        for (int64_t i = 0; i < t.c.size; i++)
            if (t.c.host[i] != expected[i] && !(isnan(t.c.host[i]) && isnan(expected[i])))
                fail_msg("variant %d, precision %d, %" PRId64 " of %" PRId64 " x %" PRId64
                         " x %" PRId64 ", arrangements %d %d %d: element %" PRId64 " is %g, not %g",
                         variant, gemm.precision, gemm.batch, gemm.m, gemm.n, gemm.k,
                         where[0].arrangement, where[1].arrangement, where[2].arrangement, i,
                         t.c.host[i], expected[i]);
    }
    free(before);
    free(expected);
    trial_free(&t);
}

static void check_layouts(qn_exec *exec, qn_gemm gemm) {
    for (arrangement layout = RIGHT; layout <= INTERLEAVED; layout++)
        check_variants(exec, gemm, (placement[]){{layout}, {layout}, {layout}});
}

/* Each pair of factors takes a branch of its own in every kernel. */
static qn_gemm with_factors(qn_gemm gemm, int64_t choice) {
    static const double factors[][2] = {{1, 1}, {2, -3}, {1, 0}, {-2, 0}, {1, 2}};
    gemm.alpha = factors[choice % QN_COUNT_OF(factors)][0];
    gemm.beta = factors[choice % QN_COUNT_OF(factors)][1];
    return gemm;
}

static void every_small_square_is_right(void **state) {
    const placement packed[3] = {{INTERLEAVED}, {INTERLEAVED}, {INTERLEAVED}};
    const placement shared[3] = {{RIGHT, .shift = 1}, {SHARED}, {RIGHT, .shift = 3}};
    for (int precision = 0; precision < 2; precision++)
        for (int64_t n = 1; n <= 41; n++) {
            const qn_gemm many = sized(precision, 3 + 1500 / (n * n), n, n, n);
            check_variants(*state, with_factors(many, n + precision), all_right);
            if (n > 21) continue;
            const int64_t pack = QN_VECTOR_BYTES / qn_gemm_element_bytes(precision);
            for (int choice = 0; choice < 3; choice++)
                check_variants(*state, with_factors(sized(precision, 3, n, n, n), choice), shared);
            for (int choice = 0; choice < 2; choice++)
                check_variants(
                    *state,
                    with_factors(sized(precision, (n < 9 ? 3 : 1) * pack + n % 3, n, n, n),
                                 choice * (1 + n % 4)),
                    packed);
        }
}

static void every_register_tile_is_right(void **state) {
    for (int precision = 0; precision < 2; precision++)
        for (int64_t m = 1; m <= 8; m++)
            for (int64_t width = 1; width <= 5; width++) {
                const int64_t lanes = QN_VECTOR_BYTES / qn_gemm_element_bytes(precision);
                const int64_t n = width * lanes;
                check_variants(*state, sized(precision, 2, m, n - 1 - m % (lanes - 1), 3),
                               all_right);
                check_variants(*state, with_factors(sized(precision, 2, m, n, 3), 0), all_right);
                check_layouts(*state, with_factors(sized(precision, 35, m, width, 2), m + width));
            }
}

static void random_problems_are_right(void **state) {
    static const double factors[] = {0, 1, 1, -1, 0.5, 3};
    for (uint64_t id = 0; id < 400; id++) {
        qn_random random = qn_random_start(qn_random_key_for(2, 0, 0), id);
        const uint32_t most = id % 8 == 0 ? 40 : 11;
        qn_gemm gemm = {.precision = qn_random_below(&random, 2)};
        gemm.batch = qn_random_below(&random, id % 8 == 0 ? 12 : 70);
        gemm.m = qn_random_below(&random, most);
        gemm.n = qn_random_below(&random, most);
        gemm.k = qn_random_below(&random, id % 5 == 0 ? 140 : most);
        gemm.alpha = factors[qn_random_below(&random, QN_COUNT_OF(factors))];
        gemm.beta = factors[qn_random_below(&random, QN_COUNT_OF(factors))];
        const arrangement common = qn_random_below(&random, SHARED);
        placement where[3];
        for (int i = 0; i < 3; i++) {
            const arrangement own = qn_random_below(&random, i == 2 ? SHARED : ARRANGEMENTS);
            where[i].arrangement = qn_random_below(&random, 4) == 0 ? own : common;
            where[i].transposed = qn_random_below(&random, 3) == 0;
            where[i].padding = qn_random_below(&random, 3) == 0 ? qn_random_below(&random, 5) : 0;
            where[i].shift = qn_random_below(&random, 3) == 0 ? qn_random_below(&random, 4) : 0;
        }
        check_variants(*state, gemm, where);
    }
}

static void large_matrices_are_right(void **state) {
    const placement padded[3] = {{RIGHT, false, 2}, {SHARED, false, 4}, {RIGHT, false, 6}};
    const placement transposed[3] = {{RIGHT, true}, {RIGHT, true, 3}, {RIGHT}};
    check_variants(*state, sized(QN_GEMM_DOUBLE, 1, 203, 267, 130), all_right);
    check_variants(*state, sized(QN_GEMM_SINGLE, 1, 131, 135, 129), transposed);
    check_variants(*state, sized(QN_GEMM_DOUBLE, 2, 1, 1, 20000), all_right);
    for (int precision = 0; precision < 2; precision++) {
        check_variants(*state, sized(precision, 3, 48, 48, 48), all_right);
        check_variants(*state, sized(precision, 3, 64, 64, 64), all_right);
        check_variants(*state, sized(precision, 2, 50, 61, 43), transposed);
        check_variants(*state, sized(precision, 2, 75, 98, 70), all_right);
        check_variants(*state, sized(precision, 3, 41, 46, 54), padded);
    }
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 9, 23, 37, 131));
    check_layouts(*state, sized(QN_GEMM_SINGLE, 17, 200, 2, 3));
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 9, 383, 7, 1)); /* the most stacks of tiles */
}

/* Beyond the caches the CPU prefetches, and a batch of 2^k has a path of its own. */
static void long_batches_are_right(void **state) {
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 2003, 7, 13, 5));
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 1001, 12, 12, 12));
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 16384, 3, 3, 3));
    check_layouts(*state, sized(QN_GEMM_SINGLE, 4096, 8, 8, 8));
    check_layouts(*state, sized(QN_GEMM_DOUBLE, 4096, 6, 7, 5)); /* left: its runs alias */
}

/* Threads share the columns of a short batch in the left layout. */
static void short_runs_are_right(void **state) {
    const placement left[3] = {{LEFT}, {LEFT, true}, {LEFT}};
    check_variants(*state, sized(QN_GEMM_DOUBLE, 21, 6, 31, 130), left);
    check_variants(*state, sized(QN_GEMM_DOUBLE, 16, 3, 17, 4), left);
    check_variants(*state, sized(QN_GEMM_SINGLE, 9, 7, 23, 2), left);
}

static void bits_depend_on_neither_layout_nor_batch_size(void **state) {
    if (!qn_exec_is_host(*state)) return;
    static const int64_t shapes[][3] = {{3, 3, 3},    {4, 4, 4},  {5, 5, 5},
                                        {10, 10, 10}, {7, 13, 5}, {9, 20, 150}};
    for (int s = 0; s < 2 * QN_COUNT_OF(shapes); s++) {
        qn_gemm gemm = sized(s % 2, 21, shapes[s / 2][0], shapes[s / 2][1], shapes[s / 2][2]);
        gemm.alpha = s % 3 == 0 ? 1 : 0.3, gemm.beta = s % 3 == 0 ? 1 : 0.7;
        trial plain = trial_create(*state, gemm, all_right, REALS);
        assert_ok(qn_gemm_batched(*state, &plain.gemm, QN_GEMM_TUNED));
        trial_fetch_c(&plain);
        for (int other = 0; other < 3 * SHARED; other++) {
            const arrangement layout = other / 3;
            gemm.batch = (int64_t[]){1, 2, 21}[other % 3];
            trial t =
                trial_create(*state, gemm, (placement[]){{layout}, {layout}, {layout}}, REALS);
            assert_ok(qn_gemm_batched(*state, &t.gemm, QN_GEMM_TUNED));
            trial_fetch_c(&t);
            for (int64_t e = 0; e < gemm.batch * gemm.m * gemm.n; e++)
                assert_true(*trial_c(&t, e / gemm.n / gemm.m, e / gemm.n % gemm.m, e % gemm.n) ==
                            plain.c.host[e]);
            trial_free(&t);
        }
        trial_free(&plain);
    }
}

static void operands_that_are_not_read_may_be_null(void **state) {
    trial t = trial_create(*state, sized(QN_GEMM_DOUBLE, 2, 3, 4, 5), all_right, SMALL_INTEGERS);
    const double before = *trial_c(&t, 1, 2, 3);
    qn_gemm gemm = t.gemm;
    gemm.a = gemm.b = NULL;
    gemm.alpha = 0;
    assert_ok(qn_gemm_batched(*state, &gemm, QN_GEMM_TUNED));
    gemm.alpha = INFINITY, gemm.k = 0;
    assert_ok(qn_gemm_batched(*state, &gemm, QN_GEMM_TUNED));
    trial_fetch_c(&t);
    assert_true(before != 0 && *trial_c(&t, 1, 2, 3) == 9 * before);
    assert_ok(
        qn_gemm_batched(*state, &(qn_gemm){.m = 3, .n = 3, .k = 3, .alpha = 1}, QN_GEMM_TUNED));
    trial_free(&t);
}

#define assert_refused(change, text)                                                               \
    do {                                                                                           \
        qn_gemm gemm = t.gemm;                                                                     \
        gemm.change;                                                                               \
        assert_fails(qn_gemm_batched(*state, &gemm, QN_GEMM_TUNED), QN_BAD_INPUT, text);           \
    } while (0)

static void bad_arguments_are_named(void **state) {
    trial t = trial_create(*state, sized(QN_GEMM_DOUBLE, 2, 3, 4, 5), all_right, SMALL_INTEGERS);
    assert_refused(k = -1, "a size is negative");
    assert_refused(precision = 7, "no precision 7");
    assert_refused(b = NULL, "B is NULL");
    assert_refused(a_strides.row = -5, "A needs strides of 0 or more");
    assert_refused(c_strides.pack = 0, "a pack of 1 or more");
    assert_refused(c_strides.batch = 0, "entries overlap");
    assert_refused(batch = INT64_MAX, "spans more than");
    assert_fails(qn_gemm_batched(*state, &t.gemm, 9), QN_BAD_INPUT, "no variant 9");
    t.gemm.a_strides = qn_gemm_left(2, 3);
    assert_fails(qn_gemm_batched(*state, &t.gemm, QN_GEMM_CUBLAS), QN_BAD_INPUT, "cublas variant");
    trial_free(&t);
}

static void offsets_are_64_bit(QN_UNUSED void **state) {
    const int64_t batch = INT64_C(1) << 31;
    assert_int_equal(qn_gemm_span(qn_gemm_right(3, 5), batch, 3, 5), 15 * batch);
    assert_int_equal(qn_gemm_span(qn_gemm_left(batch, 3), batch, 3, 5), 15 * batch);
    assert_int_equal(qn_gemm_offset(qn_gemm_interleaved(8, 3, 5), batch + 1, 2, 4),
                     15 * batch + 113);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_square_is_right),
        cmocka_unit_test(every_register_tile_is_right),
        cmocka_unit_test(random_problems_are_right),
        cmocka_unit_test(large_matrices_are_right),
        cmocka_unit_test(long_batches_are_right),
        cmocka_unit_test(short_runs_are_right),
        cmocka_unit_test(bits_depend_on_neither_layout_nor_batch_size),
        cmocka_unit_test(operands_that_are_not_read_may_be_null),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(offsets_are_64_bit)};
    return qn_test_each_backend(tests);
}
