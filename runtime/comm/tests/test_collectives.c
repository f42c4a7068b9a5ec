/* Collectives, messages, agreement on errors, and the sums that ignore order. */
#include <float.h>
#include <stdlib.h>

#include <mpi.h>

#include <quern/sum.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { MOST_RANKS = 32, TERMS = 3000 };

static void reductions_follow_their_closed_forms(QN_UNUSED void **state) {
    assert_int_equal(qn_comm_reduce_i64(world, QN_OP_SUM, (int64_t)my_rank << 33),
                     (int64_t)ranks * (ranks - 1) << 32);
    assert_int_equal(qn_comm_reduce_i64(world, QN_OP_MIN, -my_rank), 1 - ranks);
    assert_true(qn_comm_reduce_f64(world, QN_OP_MAX, 0.5 * my_rank) == 0.5 * (ranks - 1));
    assert_true(qn_comm_any(world, my_rank == ranks - 1));
    assert_false(qn_comm_any(world, false));

    int64_t total;
    assert_int_equal(qn_comm_offset(world, my_rank, &total), my_rank * (my_rank - 1) / 2);
    assert_int_equal(total, ranks * (ranks - 1) / 2);
}

static void a_nan_on_any_rank_wins(QN_UNUSED void **state) {
    for (int spoiled = 0; spoiled < ranks; spoiled++)
        for (qn_op op = QN_OP_SUM; op <= QN_OP_MAX; op++)
            assert_true(isnan(qn_comm_reduce_f64(world, op, my_rank == spoiled ? NAN : 1.0)));
}

static void all_ranks_get_the_lowest_failure(QN_UNUSED void **state) {
    assert_ok(qn_comm_agree(world, QN_OK));
    const int first = ranks / 2;
    const qn_status mine = my_rank < first    ? QN_OK
                           : my_rank == first ? qn_fail(QN_BAD_INPUT, "the first")
                                              : qn_fail(QN_SYSTEM_FAILED, "a later one");
    assert_fails(qn_comm_agree(world, mine), QN_BAD_INPUT, "the first");
}

static void blocks_of_any_size_arrive_in_rank_order(QN_UNUSED void **state) {
    char mine[MOST_RANKS], *all;
    int64_t bytes, at = 0;
    memset(mine, my_rank, sizeof mine);
    assert_ok(qn_comm_gather_blocks(world, mine, my_rank, (void **)&all, &bytes));
    for (int rank = 0; rank < ranks; rank++)
        for (int i = 0; i < rank; i++) assert_int_equal(all[at++], rank);
    assert_int_equal(bytes, at);
    free(all);

    char text[] = "from the last", *block = my_rank == ranks - 1 ? text : NULL;
    bytes = block ? (int64_t)strlen(text) : 0;
    assert_ok(qn_comm_broadcast_block(world, ranks - 1, &block, &bytes));
    assert_string_equal(block, text);
    if (block != text) free(block);
}

static int64_t items_between(int from, int to) {
    return (from + 2 * to) % 3;
}

static void an_exchange_delivers_each_pairs_items(QN_UNUSED void **state) {
    int64_t send_counts[MOST_RANKS], receive_counts[MOST_RANKS];
    int32_t send[2 * MOST_RANKS], receive[2 * MOST_RANKS];
    int at = 0;
    for (int to = 0; to < ranks; to++) {
        send_counts[to] = items_between(my_rank, to);
        for (int i = 0; i < send_counts[to]; i++) send[at++] = 1000 * my_rank + 10 * to + i;
    }
    qn_comm_exchange_counts(world, send_counts, receive_counts);
    qn_comm_exchange(world, sizeof *send, send, send_counts, receive, receive_counts);
    at = 0;
    for (int from = 0; from < ranks; from++) {
        assert_int_equal(receive_counts[from], items_between(from, my_rank));
        for (int i = 0; i < receive_counts[from]; i++)
            assert_int_equal(receive[at++], 1000 * from + 10 * my_rank + i);
    }
}

static void a_split_keeps_the_order_of_ranks(QN_UNUSED void **state) {
    qn_comm *half;
    assert_ok(qn_comm_split(world, my_rank % 2, &half));
    assert_int_equal(qn_comm_rank(half), my_rank / 2);
    assert_int_equal(qn_comm_reduce_i64(half, QN_OP_SUM, 1), (ranks + 1 - my_rank % 2) / 2);
    qn_comm_finish(half);
}

static void a_callers_communicator_becomes_a_group(QN_UNUSED void **state) {
    qn_comm *own;
    assert_ok(qn_comm_from_mpi(MPI_Comm_c2f(MPI_COMM_SELF), &own));
    assert_int_equal(qn_comm_size(own), 1);
    qn_comm_finish(own);
    assert_int_equal(qn_comm_reduce_i64(world, QN_OP_SUM, 1), ranks); /* MPI has not ended */
}

/* Deals the terms to the ranks in turn. */
static double exact_sum_of(const double *terms, int count) {
    qn_exact_sum sum = {0};
    for (int i = my_rank; i < count; i += ranks) qn_exact_sum_add(&sum, terms[i]);
    qn_comm_sum_exact(world, &sum, 1);
    return qn_exact_sum_value(&sum);
}
#define EXACT_SUM(...) exact_sum_of((double[]){__VA_ARGS__}, QN_COUNT_OF(((double[]){__VA_ARGS__})))

static void the_exact_sum_rounds_once(QN_UNUSED void **state) {
    const double half_ulp = DBL_EPSILON / 2;
    assert_true(EXACT_SUM(1, half_ulp) == 1);
    assert_true(EXACT_SUM(1, half_ulp, DBL_TRUE_MIN) == 1 + DBL_EPSILON);
    assert_true(EXACT_SUM(-1 - DBL_EPSILON, -half_ulp) == -1 - 2 * DBL_EPSILON);
    assert_true(EXACT_SUM(DBL_MAX, DBL_MAX, DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX) == DBL_TRUE_MIN);
    assert_true(EXACT_SUM(DBL_MAX, DBL_MAX) == INFINITY);
    assert_true(EXACT_SUM(1, -INFINITY) == -INFINITY);
    assert_true(isnan(EXACT_SUM(INFINITY, -INFINITY)));
    assert_true(isnan(EXACT_SUM(1, NAN, 2)));
}

static void terms_of_every_size_cancel_exactly(QN_UNUSED void **state) {
    static double terms[2 * TERMS + 1];
    qn_random random = seeded(1);
    for (int i = 0; i < TERMS; i++) {
        terms[i] = ldexp(qn_random_normal(&random), (int)qn_random_below(&random, 2000) - 1000);
        terms[2 * TERMS - i] = -terms[i];
    }
    terms[TERMS] = 0.1;
    assert_true(exact_sum_of(terms, QN_COUNT_OF(terms)) == 0.1);
}

static void the_fixed_sum_ignores_the_split_and_refuses_large_terms(QN_UNUSED void **state) {
    static double terms[TERMS];
    qn_random random = seeded(2);
    const double scale = qn_fixed_sum_scale(1000);
    qn_fixed_sum alone = {0}, shared = {0};
    for (int i = 0; i < TERMS; i++) {
        terms[i] = qn_random_normal(&random);
        qn_fixed_sum_add(&alone, terms[i], scale);
        if (i % ranks == my_rank) qn_fixed_sum_add(&shared, terms[i], scale);
    }
    qn_comm_sum_fixed(world, &shared, 1);
    assert_memory_equal(&alone, &shared, sizeof alone);
    const double exact = exact_sum_of(terms, TERMS);
    assert_true(fabs(qn_fixed_sum_value(&shared, scale) - exact) <= DBL_EPSILON * fabs(exact));
    qn_fixed_sum_add(&shared, 1e6, scale);
    assert_true(isnan(qn_fixed_sum_value(&shared, scale)));
}

static void device_values_are_summed_in_place(void **state) {
    qn_exec *exec = *state;
    double values[] = {1, my_rank};
    qn_f64_1d view;
    upload(exec, &view, values, 2);
    assert_ok(qn_comm_sum_device(world, exec, view));
    download(exec, values, view);
    assert_true(values[0] == ranks && values[1] == ranks * (ranks - 1) / 2.0);
    qn_view_free(exec, &view);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest on_host[] = {
        cmocka_unit_test(reductions_follow_their_closed_forms),
        cmocka_unit_test(a_nan_on_any_rank_wins),
        cmocka_unit_test(all_ranks_get_the_lowest_failure),
        cmocka_unit_test(blocks_of_any_size_arrive_in_rank_order),
        cmocka_unit_test(an_exchange_delivers_each_pairs_items),
        cmocka_unit_test(a_split_keeps_the_order_of_ranks),
        cmocka_unit_test(a_callers_communicator_becomes_a_group),
        cmocka_unit_test(the_exact_sum_rounds_once),
        cmocka_unit_test(terms_of_every_size_cancel_exactly),
        cmocka_unit_test(the_fixed_sum_ignores_the_split_and_refuses_large_terms)};
    const struct CMUnitTest on_device[] = {cmocka_unit_test(device_values_are_summed_in_place)};
    return cmocka_run_group_tests(on_host, NULL, NULL) + qn_test_each_backend(on_device);
}
