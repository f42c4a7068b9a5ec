/* Each thing that the check back end is there to catch, done on purpose. */
#include "faulty_kernels.h"
#include "testing/backends.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100 };

static qn_i32_1d device_array(qn_exec *exec) {
    qn_i32_1d x;
    assert_ok(qn_view_create(exec, &x, "numbers", QN_DEVICE, N));
    return x;
}

static void the_host_cannot_read_device_memory(void **state) {
    const qn_i32_1d x = device_array(*state);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        _exit(*(volatile int32_t *)x.data);
    }
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGSEGV);
}

static void a_kernel_cannot_touch_host_memory(void **state) {
    qn_i32_1d x;
    assert_ok(qn_view_create(*state, &x, "mine", QN_HOST, N));
    assert_fails(qn_launch(*state, write_checked, N, .x = x), QN_CHECK_FAILED, "'mine' is in host");
    assert_int_equal(qn_at(x, 0), 0);
}

static void indices_are_checked(void **state) {
    const qn_i32_1d x = device_array(*state);
    assert_fails(qn_launch(*state, write_checked, N + 1, .x = x), QN_CHECK_FAILED,
                 "index 100 is outside axis 0 of 'numbers'");
    assert_fails(qn_launch(*state, write_checked, qn_range(-1, 0), .x = x), QN_CHECK_FAILED,
                 "faulty_kernels.c:");
    assert_ok(qn_launch(*state, write_checked, N, .x = x));
}

static void guards_catch_raw_pointers(void **state) {
    const qn_i32_1d x = device_array(*state);
    assert_fails(qn_launch(*state, write_raw, N + 1, .x = x), QN_CHECK_FAILED, "outside 'numbers'");
    assert_fails(qn_launch(*state, write_raw, qn_range(-1, 0), .x = x), QN_CHECK_FAILED, "outside");
    assert_ok(qn_launch(*state, write_raw, N, .x = x));
}

static void spaces_of_copies_and_results_are_checked(void **state) {
    const qn_i32_1d x = device_array(*state);
    int32_t host[N + 1];
    int64_t result;
    assert_fails(qn_copy_bytes(*state, host, QN_HOST, x.data, QN_HOST, 4), QN_CHECK_FAILED,
                 "source is in device memory");
    assert_fails(qn_copy_bytes(*state, host, QN_HOST, x.data, QN_DEVICE, sizeof host),
                 QN_CHECK_FAILED, "not within a block");
    assert_fails(qn_reduce_device(*state, skip_barrier, qn_league(1, 0, 1, 16), &result, .x = x),
                 QN_CHECK_FAILED, "its result");
}

static void fresh_memory_is_poisoned(void **state) {
    qn_f64_1d x, seen;
    int64_t poisoned;
    assert_ok(qn_view_create(*state, &x, "fresh", QN_UNINITIALIZED, N));
    assert_ok(qn_view_mirror_copy(*state, &seen, x, QN_HOST));
    assert_true(isnan(qn_at(seen, 0)) && isnan(qn_at(seen, N - 1)));
    assert_ok(qn_reduce(*state, read_fresh_scratch, qn_league(5, 3, 1, 32), &poisoned, .x = {{0}}));
    assert_int_equal(poisoned, 5 * 3);
}

static void run_in_order_of(uint64_t seed, int32_t *values) {
    qn_exec *exec;
    assert_ok(qn_exec_create(&(qn_exec_options){QN_BACKEND_CHECK, 1, 0, seed}, &exec));
    const qn_i32_1d x = device_array(exec);
    assert_ok(qn_launch(exec, rely_on_order, N, .x = x));
    assert_ok(qn_copy_bytes(exec, values, QN_HOST, x.data, QN_DEVICE, N * sizeof *values));
    qn_exec_destroy(exec);
}

static void the_order_is_shuffled_by_the_seed(QN_UNUSED void **state) {
    int32_t first[N], again[N], other[N];
    run_in_order_of(1, first);
    run_in_order_of(1, again);
    run_in_order_of(2, other);
    assert_true(first[N - 1] != N && other[N - 1] != N);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

static void teams_are_real_threads(void **state) {
    int64_t early;
    assert_ok(qn_reduce(*state, skip_barrier, qn_league(4, 0, 1, 16), &early, .x = {{0}}));
    assert_true(early >= 4);
    assert_fails(qn_launch(*state, leave_early, qn_league(4, 0, 1, 0), .x = {{0}}), QN_CHECK_FAILED,
                 "barrier");
}

static void scratch_has_limits(void **state) {
    const qn_shape league = qn_league(2, 3, 1, 16);
    assert_fails(qn_launch(*state, take_scratch, league, .x = {{0}}), QN_CHECK_FAILED, "32 bytes");
    assert_fails(qn_launch(*state, write_past_scratch, league, .x = {{0}}), QN_CHECK_FAILED,
                 "past the end of its scratch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_cannot_read_device_memory),
        cmocka_unit_test(a_kernel_cannot_touch_host_memory),
        cmocka_unit_test(indices_are_checked),
        cmocka_unit_test(guards_catch_raw_pointers),
        cmocka_unit_test(spaces_of_copies_and_results_are_checked),
        cmocka_unit_test(fresh_memory_is_poisoned),
        cmocka_unit_test(the_order_is_shuffled_by_the_seed),
        cmocka_unit_test(teams_are_real_threads),
        cmocka_unit_test(scratch_has_limits),
    };
    setenv("QUERN_TEST_BACKENDS", "check", true);
    return qn_test_each_backend(tests);
}
