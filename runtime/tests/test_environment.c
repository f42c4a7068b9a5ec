/* MPI's threads read the environment at any time, so the runtime must leave their list intact. */
#include "testing/backends.h"

#include <quern/vendor.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char loading[] = "CUDA_MODULE_LOADING";

static void assert_keeps_the_list_that_is_being_read(void (*action)(void)) {
    unsetenv(loading);
    /* The C library now owns the list, as it does once MPI has started. */
    setenv("QUERN_TEST_WORD", "here", true);
    char **const being_read = environ;
    size_t count = 0;
    while (being_read[count]) count++;
    const size_t bytes = (count + 1) * sizeof *being_read;
    void *before = test_malloc(bytes);
    memcpy(before, (const void *)being_read, bytes);

    action();

    assert_memory_equal(being_read, before, bytes);
    assert_memory_equal(environ, before, count * sizeof *environ);
    test_free(before);
    unsetenv("QUERN_TEST_WORD");
}

static void look_for_a_gpu(void) {
    qn_backend_available(QN_BACKEND_CUDA);
}

static void kernels_load_eagerly_by_default(QN_UNUSED void **state) {
    assert_keeps_the_list_that_is_being_read(look_for_a_gpu);
    if (QN_HAVE_CUDA) assert_string_equal(getenv(loading), "EAGER");
}

static void a_program_can_ask_for_lazy_loading(QN_UNUSED void **state) {
    assert_keeps_the_list_that_is_being_read(qn_load_gpu_kernels_lazily);
    look_for_a_gpu();
    assert_string_equal(getenv(loading), "LAZY");
}

static void the_users_choice_stands(QN_UNUSED void **state) {
    setenv(loading, "EAGER", true);
    char **const list = environ;
    qn_load_gpu_kernels_lazily();
    assert_ptr_equal(environ, list);
    assert_string_equal(getenv(loading), "EAGER");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_load_eagerly_by_default),
        cmocka_unit_test(a_program_can_ask_for_lazy_loading),
        cmocka_unit_test(the_users_choice_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
