#include "claim_kernels.h"
#include "testing/arrays.h"

enum { WORKERS = 3000 };

static void ask_all(qn_exec *exec, ask_args args, request what, int64_t *values, int64_t count) {
    args.what = what;
    upload(exec, &args.values, values, count);
    assert_ok(qn_launch_with(exec, ask, count, args));
    download(exec, values, args.values);
    qn_view_free(exec, &args.values);
}

static int64_t ask_one(qn_exec *exec, ask_args args, request what, int64_t value) {
    ask_all(exec, args, what, &value, 1);
    return value;
}

static int64_t bits_held(qn_exec *exec, qn_bitset bitset) {
    int64_t count = -1;
    assert_ok(qn_bitset_count(exec, bitset, &count));
    return count;
}

static void every_bit_is_given_once_from_any_one_hint(void **state) {
    const int64_t sizes[] = {0, 1, 31, 32, 33, 100, 1999};
    for (int s = 0; s < QN_COUNT_OF(sizes); s++) {
        const int64_t size = sizes[s], hints[] = {0, size / 2, size - 1, size, INT64_MAX};
        ask_args args = {0};
        assert_ok(qn_bitset_create(*state, &args.bitset, "bits", size));
        for (int h = 0; h < QN_COUNT_OF(hints); h++) {
            int64_t bits[WORKERS], holders[WORKERS] = {0};
            for (int i = 0; i < WORKERS; i++) bits[i] = hints[h];
            ask_all(*state, args, ACQUIRE_BIT, bits, WORKERS);
            for (int i = 0; i < WORKERS; i++) {
                assert_true(bits[i] >= QN_BITSET_FULL && bits[i] < size);
                if (bits[i] >= 0) holders[bits[i]]++;
            }
            for (int bit = 0; bit < size; bit++) assert_int_equal(holders[bit], 1);
            assert_int_equal(bits_held(*state, args.bitset), size);
            assert_ok(qn_bitset_clear(*state, args.bitset));
        }
        qn_bitset_free(*state, &args.bitset);
    }
}

static void a_bitset_counts_and_reports_bits_that_are_not_held(void **state) {
    qn_exec *exec = *state;
    ask_args args = {0};
    assert_ok(qn_bitset_create(exec, &args.bitset, "bits", 35));
    assert_int_equal(ask_one(exec, args, ACQUIRE_BIT, 34), 34);
    assert_int_equal(ask_one(exec, args, ACQUIRE_BIT, 34), 0);
    assert_int_equal(ask_one(exec, args, ACQUIRE_AND_COUNT, 7), 3);
    assert_true(ask_one(exec, args, IS_HELD, 7));
    assert_int_equal(ask_one(exec, args, RELEASE_BIT, 7), 2);
    const int64_t not_held[] = {7, 8, -1, 35, INT64_MAX};
    for (int i = 0; i < QN_COUNT_OF(not_held); i++) {
        assert_false(ask_one(exec, args, IS_HELD, not_held[i]));
        assert_int_equal(ask_one(exec, args, RELEASE_BIT, not_held[i]), QN_BITSET_NOT_HELD);
    }
    assert_int_equal(bits_held(exec, args.bitset), 2);
}

static void a_pool_runs_out_and_takes_back_only_its_chunks(void **state) {
    qn_exec *exec = *state;
    ask_args args = {0};
    assert_ok(qn_pool_create(exec, &args.pool, "pool", 3, 100));
    assert_int_equal(args.pool.chunk_bytes, 128);
    const int64_t offsets[] = {256, 0, 128, -1};
    for (int i = 0; i < 4; i++) assert_int_equal(ask_one(exec, args, TAKE_CHUNK, 5), offsets[i]);
    assert_false(ask_one(exec, args, RELEASE_CHUNK, 129));
    assert_false(ask_one(exec, args, RELEASE_CHUNK, 384));
    assert_true(ask_one(exec, args, RELEASE_CHUNK, 128));
    assert_false(ask_one(exec, args, RELEASE_CHUNK, 128));
    assert_int_equal(ask_one(exec, args, TAKE_CHUNK, 0), 128);
    qn_pool_free(exec, &args.pool);
}

static void assert_tallies(qn_exec *exec, qn_i64_1d tallies) {
    qn_i64_1d seen;
    int64_t total = 0;
    assert_ok(qn_view_mirror_copy(exec, &seen, tallies, QN_HOST));
    for (int64_t i = 0; i < seen.extent[0]; i++) total += qn_at(seen, i);
    assert_int_equal(total, WORKERS);
}

static void no_two_workers_hold_one_token(void **state) {
    for (int64_t size = 0; size <= 2; size++) {
        tally_args args = {0};
        assert_ok(qn_tokens_create(*state, &args.tokens, "tokens", size));
        assert_int_equal(args.tokens.size, size > 0 ? size : qn_concurrency(*state));
        assert_ok(qn_view_create(*state, &args.tallies, "tallies", QN_DEVICE, args.tokens.size));
        assert_ok(qn_launch_with(*state, tally_by_token, WORKERS, args));
        assert_tallies(*state, args.tallies);
        const ask_args idle = {.tokens = args.tokens};
        assert_false(ask_one(*state, idle, RELEASE_TOKEN, 0));
        assert_false(ask_one(*state, idle, RELEASE_TOKEN, args.tokens.size));
        qn_tokens_free(*state, &args.tokens);
    }
}

static void a_bit_guards_what_its_holder_writes(void **state) {
    tally_args args = {0};
    assert_ok(qn_bitset_create(*state, &args.bitset, "bits", 2));
    assert_ok(qn_view_create(*state, &args.tallies, "tallies", QN_DEVICE, 2));
    assert_ok(qn_launch_with(*state, tally_by_bit, WORKERS, args));
    assert_tallies(*state, args.tallies);
    assert_int_equal(bits_held(*state, args.bitset), 0);
}

static void impossible_sizes_are_refused(void **state) {
    ask_args a;
    assert_fails(qn_bitset_create(*state, &a.bitset, "bits", -1), QN_BAD_INPUT, "at least 0");
    assert_fails(qn_pool_create(*state, &a.pool, "pool", 0, 8), QN_BAD_INPUT, "at least 1");
    assert_fails(qn_pool_create(*state, &a.pool, "pool", 4, INT64_MAX / 2), QN_BAD_INPUT,
                 "64 bits");
    assert_fails(qn_tokens_create(*state, &a.tokens, "tokens", -1), QN_BAD_INPUT, "at least 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_is_given_once_from_any_one_hint),
        cmocka_unit_test(a_bitset_counts_and_reports_bits_that_are_not_held),
        cmocka_unit_test(a_pool_runs_out_and_takes_back_only_its_chunks),
        cmocka_unit_test(no_two_workers_hold_one_token),
        cmocka_unit_test(a_bit_guards_what_its_holder_writes),
        cmocka_unit_test(impossible_sizes_are_refused)};
    return qn_test_each_backend(tests);
}
