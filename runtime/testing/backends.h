/* cmocka for code that runs on an executor. */
#ifndef QUERN_TESTING_BACKENDS_H
#define QUERN_TESTING_BACKENDS_H

#include <quern/quern.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A main function's result: runs an array of tests on each back end, with the executor in *state.
 */
#define qn_test_each_backend(tests) qn_run_on_backends(tests, QN_COUNT_OF(tests))
int qn_run_on_backends(const struct CMUnitTest *tests, int count);

/* Those that this machine can run; or those that QUERN_TEST_BACKENDS lists, which then must work.
 */
int qn_test_backends(qn_backend backends[4]);

#define assert_ok(call) qn_assert_status(call, QN_OK, "", __FILE__, __LINE__)

/* The call fails with this status, and its message holds `text`. */
#define assert_fails(call, status, text) qn_assert_status(call, status, text, __FILE__, __LINE__)

void qn_report_status(qn_status status, qn_status expected, const char *text, const char *file,
                      int line);

static inline void qn_assert_status(qn_status status, qn_status expected, const char *text,
                                    const char *file, int line) {
    qn_report_status(status, expected, text, file, line);
    if (status != expected) __builtin_trap(); /* not reached, which the analyser cannot see */
}

#endif
