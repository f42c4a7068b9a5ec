/* cmocka inside a job of the harness, for code that needs a qn_app. */
#ifndef QUERN_TESTING_APPS_H
#define QUERN_TESTING_APPS_H

#include <quern/app.h>

#include "testing/ranks.h"

/* What run_tests_on_ranks gives: runs an array of tests in a job on each back end, with the app in
 * *state. */
#define qn_test_each_app(tests) qn_run_in_apps(tests, QN_COUNT_OF(tests))
int qn_run_in_apps(const struct CMUnitTest *tests, int count);

/* The words of a command, as its function gets them. They last until the next call. */
qn_args *qn_test_args(const char *words);

/* Makes the state of a program, gives it lines of the program's own commands, and frees it. One
 * program is started at a time, and it is borrowed until it is finished. */
void *qn_test_start(const qn_program *program, qn_app *app);
qn_status qn_test_commands(void *state, const char *lines);
void qn_test_finish(void *state);

/* A name for a file that is the same on all ranks, and that no other job or call uses. */
void qn_test_path(const char *stem, char *path, size_t size);

#endif
