/* Any bytes as a deck. Every file that it reads is the input's second half, and what it writes goes
 * to memory. */
#include "no_files.h"

#include "deck/interpreter.h"
#include "testing/fuzz.h"

#include <errno.h>
#include <string.h>

enum { COMMAND_BUDGET = 300 };

static const char *other_file;
static size_t other_size;

FILE *qn_fuzz_fopen(const char *path, const char *mode) {
    if (qn_fuzz_access(path, F_OK) != 0) return NULL;
    return mode[0] == 'r' ? fmemopen((void *)other_file, other_size, "r")
                          : fmemopen(NULL, 256, "w");
}

gzFile qn_fuzz_gzopen(QN_UNUSED const char *path, const char *mode) {
    FILE *nameless = tmpfile();
    QN_FUZZ_REQUIRE(nameless && fwrite(other_file, 1, other_size, nameless) == other_size);
    const int descriptor = dup(fileno(nameless));
    QN_FUZZ_REQUIRE(fclose(nameless) == 0 && lseek(descriptor, 0, SEEK_SET) == 0);
    return gzdopen(descriptor, mode);
}

int qn_fuzz_access(const char *path, QN_UNUSED int mode) {
    errno = EACCES;
    return path[0] == 'x' ? -1 : 0;
}

static qn_status command_read(QN_UNUSED void *state, qn_args *args) {
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "int"))
            QN_FUZZ_REQUIRE(qn_arg_int(args, "int", 1, 99) >= 1);
        else if (qn_arg_is(args, "real"))
            QN_FUZZ_REQUIRE(qn_arg_positive(args, "real") > 0);
        else if (qn_arg_is(args, "style"))
            QN_FUZZ_REQUIRE(qn_arg_style(args, "style", "a|b/c") < 2);
        else
            qn_arg_unknown(args, "keyword");
    }
    return qn_args_end(args);
}

/* A deck may loop for ever. */
static qn_status spend_command(void *context) {
    int *commands = context;
    return ++*commands < COMMAND_BUDGET ? QN_OK : qn_fail(QN_STOPPED, "enough");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const qn_command commands[] = {{"read", "", "", command_read}, {0}};
    const qn_language language = {size % 2 ? QN_DIALECT_SPARTA : QN_DIALECT_LAMMPS, commands};
    other_file = (const char *)data + size / 2;
    other_size = size - size / 2;
    qn_console console = {.echo = QN_TO_LOG};
    qn_deck *deck = NULL;
    qn_text *text = qn_fuzz_text(data, size);
    const qn_deck_file *script = NULL;
    int spent = 0;
    QN_FUZZ_REQUIRE(qn_deck_create(&language, NULL, NULL, &console, &deck) == QN_OK);
    deck->watch = spend_command;
    deck->watch_context = &spent;
    if (qn_deck_file_read(deck, text, &script) == QN_OK) {
        /* The preview may refuse only what would fail anyway. */
        const qn_status preview = qn_deck_preview(deck, script);
        const qn_status status = qn_deck_run_script(deck, script);
        if (status != QN_OK)
            QN_FUZZ_REQUIRE(strchr(qn_error_message(), ':'));
        else
            QN_FUZZ_REQUIRE(preview == QN_OK || deck->roles->contested);
    }
    qn_deck_destroy(deck);
    qn_text_close(text);
    qn_console_close(&console);
    return 0;
}
