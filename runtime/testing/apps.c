#include "apps.h"

#include <quern/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const struct CMUnitTest *tests;
    int count, failures;
    qn_app *app;
    qn_text *words;
    const qn_program *started;
} job;

qn_args *qn_test_args(const char *words) {
    static char text[1024];
    qn_text_close(job.words);
    snprintf(text, sizeof text, "test %s\n", words); /* a row cannot be empty */
    assert_ok(qn_text_open_memory("test", text, strlen(text), &job.words));
    qn_args *args = qn_text_row(job.words);
    qn_args_skip(args, 1);
    return args;
}

void *qn_test_start(const qn_program *program, qn_app *app) {
    void *state = calloc(1, program->state_bytes);
    job.started = program;
    assert_ok(program->start(state, app));
    return state;
}

qn_status qn_test_commands(void *state, const char *lines) {
    for (qn_args *args = qn_test_args(lines);; args = qn_text_row(job.words)) {
        const char *name = qn_arg_word(args, "command");
        const qn_command *command = job.started->language.commands;
        while (command->name && strcmp(command->name, name) != 0) command++;
        if (!command->name) return qn_args_fail(args, "unknown command %s", name);
        QN_TRY(command->run(state, args));
        QN_TRY(qn_args_end(args));
        if (!qn_text_more(job.words)) return QN_OK;
    }
}

void qn_test_finish(void *state) {
    job.started->destroy(state);
    free(state);
    qn_comm_barrier(world);
}

void qn_test_path(const char *stem, char *path, size_t size) {
    static int calls;
    snprintf(path, size, "%s_%d_%d", stem, (int)qn_comm_reduce_i64(world, QN_OP_MAX, getpid()),
             calls++);
}

static int lend_app(void **state) {
    *state = job.app;
    return 0;
}

static qn_status start(QN_UNUSED void *state, qn_app *app) {
    job.app = app;
    return QN_OK;
}

static qn_status run_group(QN_UNUSED void *state, const char *name) {
    job.failures += _cmocka_run_group_tests(name, job.tests, (size_t)job.count, lend_app, NULL);
    return QN_OK;
}

int qn_run_in_apps(const struct CMUnitTest *tests, int count) {
    static const qn_flag flags[] = {{"--group", "NAME", "run the tests", run_group, true}, {0}};
    static const qn_command no_commands[] = {{0}};
    const qn_program program = {.name = "test",
                                .summary = "",
                                .variants = "tuned",
                                .language = {.commands = no_commands},
                                .flags = flags,
                                .state_bytes = 1,
                                .start = start};
    job.tests = tests;
    job.count = count;
    qn_backend backends[4];
    const int backend_count = qn_test_backends(backends);
    for (int n = 0; n < backend_count; n++) {
        char *name = (char *)qn_backend_name(backends[n]);
        char *words[] = {"test", "--backend", name, "--group", name, NULL};
        job.failures += qn_app_main(&program, QN_COUNT_OF(words) - 1, words);
    }
    return job.failures + (backend_count == 0);
}
