#include "testing/backends.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static qn_exec *another(const qn_exec *like) {
    qn_exec *exec;
    assert_ok(qn_exec_create(&(qn_exec_options){.backend = qn_exec_backend(like)}, &exec));
    return exec;
}

static void names_round_trip(void **state) {
    qn_backend backend;
    assert_ok(qn_backend_from_name(qn_backend_name(qn_exec_backend(*state)), &backend));
    assert_int_equal(backend, qn_exec_backend(*state));
    assert_fails(qn_backend_from_name("hip", &backend), QN_BAD_INPUT, "'hip'");
    assert_true(strlen(qn_exec_device_name(*state)) > 0);
    assert_int_equal(strlen(qn_exec_device_id(*state)) > 0, backend == QN_BACKEND_CUDA);
}

static void auto_takes_a_gpu_only_if_there_is_one(QN_UNUSED void **state) {
    const bool gpu = qn_backend_available(QN_BACKEND_CUDA);
    qn_exec *exec;
    assert_ok(qn_exec_create(NULL, &exec));
    assert_int_equal(qn_exec_backend(exec), gpu ? QN_BACKEND_CUDA : QN_BACKEND_OPENMP);
    qn_exec_destroy(exec);
    if (!gpu)
        assert_fails(qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_CUDA}, &exec),
                     QN_SYSTEM_FAILED, "openmp");
}

static void a_message_can_wrap_the_last(QN_UNUSED void **state) {
    qn_fail(QN_BAD_INPUT, "inner");
    assert_fails(qn_fail(QN_STOPPED, "outer: %s", qn_error_message()), QN_STOPPED, "outer: inner");
}

static void too_much_memory_is_refused_with_both_figures(void **state) {
    void *block;
    for (qn_space space = QN_DEVICE; space <= QN_HOST; space++) {
        const int64_t available = qn_memory_available(*state, space);
        assert_true(available > 0);
        assert_fails(qn_alloc(*state, "vast", space, 4 * available, &block), QN_SYSTEM_FAILED,
                     "are available");
        assert_fails(qn_alloc(*state, "vast", space, INT64_MAX, &block), QN_SYSTEM_FAILED,
                     "'vast'");
        assert_ok(qn_alloc(*state, "nothing", space, 0, &block));
        assert_non_null(block);
    }
}

static void the_chosen_allocation_fails(void **state) {
    setenv("QUERN_FAIL_ALLOCATION", "2", true);
    qn_exec *exec = another(*state);
    unsetenv("QUERN_FAIL_ALLOCATION");
    void *block;
    assert_ok(qn_alloc(exec, "first", QN_DEVICE, 8, &block));
    assert_fails(qn_alloc(exec, "second", QN_DEVICE, 8, &block), QN_SYSTEM_FAILED, "'second'");
    assert_ok(qn_alloc(exec, "third", QN_DEVICE, 8, &block));
    qn_exec_destroy(exec);
}

static void the_workspace_is_reused(void **state) {
    void *first, *second;
    assert_ok(qn_workspace(*state, 1000, &first));
    assert_ok(qn_workspace(*state, 10, &second));
    assert_ptr_equal(first, second);
    assert_ok(qn_workspace(*state, 100000, &second));
    assert_ok(qn_zero_bytes(*state, second, QN_DEVICE, 100000));
}

typedef struct {
    char text[256];
} transcript;

static void append(transcript *log, const char *text) {
    const size_t used = strlen(log->text);
    snprintf(log->text + used, sizeof log->text - used, "%s", text);
}

static uint64_t note_begin(void *log, const qn_event *event) {
    append(log, "(");
    append(log, event->label);
    return event->kind;
}

static void note_end(void *log, const qn_event *event, uint64_t token) {
    append(log, token == event->kind ? ")" : "?");
}

static void note_release(void *log) {
    append(log, ".");
}

static void listeners_hear_nested_events(void **state) {
    qn_exec *exec = another(*state);
    transcript log = {""};
    qn_i32_1d a, b;
    assert_ok(qn_listen(exec, &(qn_listener){note_begin, note_end, note_release, &log, true}));
    assert_ok(qn_view_create(exec, &a, "a", QN_DEVICE, 4));
    assert_ok(qn_view_create(exec, &b, "b", QN_HOST, 4));
    qn_region_push(exec, "work");
    assert_ok(qn_view_fill(exec, a, 1));
    assert_ok(qn_view_copy(exec, b, a));
    assert_ok(qn_fence(exec));
    qn_exec_destroy(exec);
    assert_string_equal(log.text, "(a)(b)(work(qn_move_u32)(b)(fence))(b)(a).");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_round_trip),
        cmocka_unit_test(auto_takes_a_gpu_only_if_there_is_one),
        cmocka_unit_test(a_message_can_wrap_the_last),
        cmocka_unit_test(too_much_memory_is_refused_with_both_figures),
        cmocka_unit_test(the_chosen_allocation_fails),
        cmocka_unit_test(the_workspace_is_reused),
        cmocka_unit_test(listeners_hear_nested_events),
    };
    return qn_test_each_backend(tests);
}
