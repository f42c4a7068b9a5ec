#include "backends.h"

#include <stdlib.h>
#include <string.h>

/* An odd count shows uneven shares, on any machine. */
enum { TEST_THREADS = 3 };

static qn_backend current;

int qn_test_backends(qn_backend backends[4]) {
    const char *listed = getenv("QUERN_TEST_BACKENDS");
    int count = 0;
    for (qn_backend backend = QN_BACKEND_SERIAL; backend <= QN_BACKEND_CHECK; backend++)
        if (listed && *listed ? strstr(listed, qn_backend_name(backend)) != NULL
                              : qn_backend_available(backend))
            backends[count++] = backend;
    return count;
}

static int create_executor(void **state) {
    const qn_exec_options options = {.backend = current, .threads = TEST_THREADS};
    qn_exec *exec;
    if (qn_exec_create(&options, &exec) != QN_OK) {
        print_error("%s\n", qn_error_message());
        return -1;
    }
    *state = exec;
    return 0;
}

static int destroy_executor(void **state) {
    qn_exec_destroy(*state);
    return 0;
}

int qn_run_on_backends(const struct CMUnitTest *tests, int count) {
    qn_backend backends[4];
    const int backend_count = qn_test_backends(backends);
    bool failed = backend_count == 0;
    for (int i = 0; i < backend_count; i++) {
        current = backends[i];
        print_message("back end %s\n", qn_backend_name(current));
        failed |= _cmocka_run_group_tests(qn_backend_name(current), tests, (size_t)count,
                                          create_executor, destroy_executor) != 0;
    }
    return failed;
}

void qn_report_status(qn_status status, qn_status expected, const char *text, const char *file,
                      int line) {
    const char *message = status == QN_OK ? "" : qn_error_message();
    if (status == expected && strstr(message, text)) return;
    print_error("expected status %d with \"%s\", but got %d: %s\n", expected, text, status,
                message);
    _fail(file, line);
}
