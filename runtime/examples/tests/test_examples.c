#include "examples/examples.h"
#include "testing/backends.h"

static void assert_right(qn_exec *exec, example *run) {
    const int64_t sizes[] = {0, 1, 700, 8193, 300007};
    const int64_t before = qn_memory_used(exec, QN_DEVICE).in_use;
    for (int i = 0; i < QN_COUNT_OF(sizes); i++) {
        example_result result = {.errors = -1};
        assert_ok(run(exec, sizes[i], &result));
        assert_int_equal(result.errors, 0);
        assert_true(result.items > 0 || sizes[i] == 0);
    }
    assert_int_equal(qn_memory_used(exec, QN_DEVICE).in_use, before);
}

static void no_two_holders_share_a_chunk(void **state) {
    assert_right(*state, pool_example);
}

static void as_many_workers_succeed_as_there_are_free_bits(void **state) {
    assert_right(*state, bitset_example);
}

static void a_team_counts_itself_in_scratch_memory(void **state) {
    assert_right(*state, scratch_atomics_example);
}

static void three_levels_count_equal_rows(void **state) {
    assert_right(*state, three_levels_example);
}

static void gathers_find_their_values(void **state) {
    assert_right(*state, gather_example);
}

static void a_view_reads_back_what_was_written(void **state) {
    assert_right(*state, views_example);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_holders_share_a_chunk),
        cmocka_unit_test(as_many_workers_succeed_as_there_are_free_bits),
        cmocka_unit_test(a_team_counts_itself_in_scratch_memory),
        cmocka_unit_test(three_levels_count_equal_rows),
        cmocka_unit_test(gathers_find_their_values),
        cmocka_unit_test(a_view_reads_back_what_was_written)};
    return qn_test_each_backend(tests);
}
