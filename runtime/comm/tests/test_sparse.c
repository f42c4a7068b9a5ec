/* The sparse handshake and exchange, against a pattern that every rank can work out alone. */
#include <math.h>
#include <stdlib.h>

#include <quern/random.h>

#include "comm/group.h"
#include "comm/sparse.h"
#include "testing/ranks.h"

enum { LONGEST_BLOCK = 90 };

/* From no pair of ranks to every pair, as `trial` goes round. */
static int64_t items_between(int trial, int from, int to) {
    qn_random random = qn_random_start(qn_random_key_for((uint64_t)trial, 0, 0),
                                       (uint64_t)from * (uint64_t)ranks + (uint64_t)to);
    const bool talks = (int)qn_random_below(&random, 4) < trial % 5;
    return talks ? 1 + qn_random_below(&random, LONGEST_BLOCK) : 0;
}

static int64_t item(int from, int to, int64_t i) {
    return ((int64_t)from * ranks + to) * LONGEST_BLOCK + i;
}

static void exchange_once(int trial) {
    qn_halo_block *send = calloc((size_t)ranks, sizeof *send), *receive;
    int64_t *out = calloc((size_t)ranks * LONGEST_BLOCK, sizeof *out), at = 0;
    int64_t *in = calloc((size_t)ranks * LONGEST_BLOCK, sizeof *in);
    int send_blocks = 0, receive_blocks, block = 0;
    for (int to = 0; to < ranks; to++) {
        const int64_t count = items_between(trial, my_rank, to);
        if (count > 0) send[send_blocks++] = (qn_halo_block){to, count};
        for (int64_t i = 0; i < count; i++) out[at++] = item(my_rank, to, i);
    }
    assert_ok(qn_comm_find_senders(world, send, send_blocks, &receive, &receive_blocks));
    qn_comm_exchange_blocks(world, sizeof *out, out, send, send_blocks, in, receive,
                            receive_blocks);
    at = 0;
    for (int from = 0; from < ranks; from++) {
        const int64_t count = items_between(trial, from, my_rank);
        if (count == 0) continue;
        assert_true(block < receive_blocks);
        assert_int_equal(receive[block].rank, from);
        assert_int_equal(receive[block++].count, count);
        for (int64_t i = 0; i < count; i++) assert_int_equal(in[at++], item(from, my_rank, i));
    }
    assert_int_equal(receive_blocks, block);
    free(send);
    free(receive);
    free(out);
    free(in);
}

static void items_reach_ranks_that_did_not_expect_them(QN_UNUSED void **state) {
    for (int trial = 0; trial < 15; trial++) exchange_once(trial);
}

static void more_pieces_than_the_window_holds_arrive_in_order(QN_UNUSED void **state) {
    const int64_t usual = world->piece_bytes;
    world->piece_bytes = 8;
    for (int trial = 2; trial < 5; trial++) exchange_once(trial);
    world->piece_bytes = usual;
}

static void a_handshake_takes_a_message_for_each_doubling(QN_UNUSED void **state) {
    const qn_halo_block send = {(my_rank + ranks - 1) % ranks, INT64_C(1) << 40};
    const qn_traffic before = qn_comm_traffic(world);
    qn_halo_block *receive;
    int blocks;
    assert_ok(qn_comm_find_senders(world, &send, 1, &receive, &blocks));
    assert_int_equal(qn_comm_traffic(world).messages - before.messages, (int)ceil(log2(ranks)));
    assert_true(blocks == 1 && receive[0].rank == (my_rank + 1) % ranks);
    assert_int_equal(receive[0].count, send.count);
    free(receive);
}

static void a_bad_list_on_one_rank_fails_on_all(QN_UNUSED void **state) {
    enum { REPEATS = 256 }; /* which also fills whole packets */
    qn_halo_block send[REPEATS] = {{ranks, 1}}, *receive;
    const bool last = my_rank == ranks - 1;
    int blocks;
    assert_fails(qn_comm_find_senders(world, send, last, &receive, &blocks), QN_BAD_INPUT,
                 "cannot send 1 items to rank");
    for (int b = 0; b < REPEATS; b++) send[b] = (qn_halo_block){0, 1};
    assert_fails(qn_comm_find_senders(world, send, last ? REPEATS : 0, &receive, &blocks),
                 QN_BAD_INPUT, "twice");
    assert_null(receive);
    exchange_once(4);
}

enum { SUMS = 7 };

static int64_t check_sums(void *calls, const qn_owned_term *sums, int64_t count) {
    int64_t at = 0;
    for (int sum = 0; sum < SUMS; sum++) {
        qn_owned_term expected = {my_rank, sum, 0};
        for (int from = 0; from < ranks; from++)
            expected.value += items_between(sum, from, my_rank);
        if (expected.value > 0) assert_memory_equal(&sums[at++], &expected, sizeof expected);
    }
    assert_int_equal(count, at);
    ++*(int *)calls;
    return 100 + my_rank;
}

static void each_owner_gets_its_sums_and_answers(QN_UNUSED void **state) {
    qn_owned_term *terms = calloc((size_t)ranks * SUMS, sizeof *terms);
    int64_t count = 0;
    int calls = 0;
    for (int sum = 0; sum < SUMS; sum++)
        for (int to = 0; to < ranks; to++)
            if (items_between(sum, my_rank, to) > 0)
                terms[count++] = (qn_owned_term){to, sum, items_between(sum, my_rank, to)};
    assert_ok(qn_comm_ask_owners(world, &terms, &count, check_sums, &calls));
    assert_int_equal(calls, 1);
    for (int to = 0; to < ranks; to++) assert_int_equal(qn_answer_of(terms, count, to), 100 + to);
    free(terms);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_reach_ranks_that_did_not_expect_them),
        cmocka_unit_test(more_pieces_than_the_window_holds_arrive_in_order),
        cmocka_unit_test(a_handshake_takes_a_message_for_each_doubling),
        cmocka_unit_test(each_owner_gets_its_sums_and_answers),
        cmocka_unit_test(a_bad_list_on_one_rank_fails_on_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
