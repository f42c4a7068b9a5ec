/* The commands that every program has. */
#include "../io/replacement.h"
#include "interpreter.h"
#include "root.h"

#include <errno.h>
#include <string.h>

/* ---- Output ---- */

static qn_status write_line(const char *path, const char *mode, const char *line) {
    FILE *file = fopen(path, mode);
    bool written = file && fprintf(file, "%s\n", line) >= 0;
    if (file && fclose(file) != 0) written = false;
    return written ? QN_OK : qn_cannot_write(path, errno);
}

static qn_status command_print(void *context, qn_args *args) {
    qn_deck *deck = context;
    const char *text = qn_arg_word(args, "the text"), *path = NULL, *mode = "w";
    bool to_screen = true;
    while (qn_args_left(args)) {
        const bool append = qn_arg_is(args, "append");
        if (append || qn_arg_is(args, "file")) {
            path = qn_arg_word(args, "the file");
            mode = append ? "a" : "w";
        } else if (qn_arg_is(args, "screen")) {
            to_screen = qn_arg_yes_no(args, "screen");
        } else if (qn_arg_is(args, "universe")) {
            (void)qn_arg_yes_no(args, "universe");
        } else {
            qn_arg_unknown(args, "keyword (text with blanks needs quotes)");
        }
    }
    QN_TRY(qn_args_end(args));
    const qn_file_use use = mode[0] == 'a' ? QN_FILE_EXTENDED : QN_FILE_REPLACED;
    if (path) QN_TRY(qn_deck_use_file(deck, path, QN_ROLE_PRINTED, use, false));

    qn_buffer line = {0};
    qn_status status = qn_substitute(deck, text, false, &line);
    if (status == QN_OK && to_screen)
        qn_console_print(deck->console, QN_TO_BOTH, "%s\n", qn_buffer_text(&line));
    if (status == QN_OK && path) {
        if (qn_is_root(deck->comm)) status = write_line(path, mode, qn_buffer_text(&line));
        status = qn_share_status(deck->comm, status);
    }
    qn_buffer_free(&line);
    return status;
}

static qn_status command_echo(void *context, qn_args *args) {
    const qn_deck *deck = context;
    const int echo = qn_arg_choice(args, "setting", QN_ECHO_CHOICES);
    if (deck->console) deck->console->echo = (qn_outlets)echo;
    return qn_args_end(args);
}

static qn_status command_log(void *context, qn_args *args) {
    qn_deck *deck = context;
    const char *path = qn_arg_word(args, "the file");
    const bool append = qn_arg_is(args, "append");
    QN_TRY(qn_args_end(args));
    if (!deck->console) return QN_OK;
    if (strcmp(path, "none") != 0)
        QN_TRY(qn_deck_use_file(deck, path, QN_ROLE_LOG, QN_FILE_REPLACED, false));
    return qn_console_redirect(deck->console, &deck->console->log, path, append);
}

/* ---- if ---- */

static qn_status test_condition(qn_deck *deck, const char *condition, bool *holds) {
    qn_buffer plain = {0};
    qn_status status = qn_substitute(deck, condition, false, &plain);
    if (status == QN_OK) status = qn_formula_condition(&deck->scope, qn_buffer_text(&plain), holds);
    qn_buffer_free(&plain);
    return status;
}

/* Takes the commands up to the next elif or else. */
static qn_span take_branch(qn_args *args) {
    const int first = args->next;
    while (qn_args_left(args) && qn_find_choice(qn_arg_peek(args, 0), "elif|else") < 0)
        qn_args_skip(args, 1);
    if (args->next == first) (void)qn_args_fail(args, "if: a branch has no command; add one");
    return (qn_span){first, args->next};
}

static qn_status choose_branch(qn_deck *deck, qn_args *args, qn_span *chosen) {
    bool found = false, first = true;
    do {
        const char *condition = qn_arg_word(args, "the condition");
        if (!qn_arg_is(args, "then") && first)
            return qn_args_fail(args, "if: 'then' must follow the condition, which needs quotes if "
                                      "it has blanks");
        first = false;
        const qn_span branch = take_branch(args);
        QN_TRY(qn_args_status(args));
        if (found) continue;
        QN_TRY(test_condition(deck, condition, &found));
        if (found) *chosen = branch;
    } while (qn_arg_is(args, "elif"));
    if (qn_arg_is(args, "else")) {
        const qn_span branch = take_branch(args);
        if (!found) *chosen = branch;
    }
    if (qn_args_left(args)) return qn_args_fail(args, "if: else must be the last branch");
    return qn_args_status(args);
}

static qn_status command_if(void *context, qn_args *args) {
    qn_deck *deck = context;
    if (deck->if_depth == QN_IF_DEPTH)
        return qn_args_fail(args, "if commands nest deeper than the limit of %d", QN_IF_DEPTH);
    qn_span branch = {0, 0};
    qn_status status = choose_branch(deck, args, &branch);
    deck->if_depth++;
    for (int64_t i = branch.begin; i < branch.end && status == QN_OK; i++)
        if (!deck->jumped && !deck->quit)
            status = qn_deck_run_command(deck, qn_args_at(args, (int)i));
    deck->if_depth--;
    return status;
}

/* ---- Going elsewhere ---- */

static qn_status load(qn_deck *deck, const char *name, const qn_deck_file **script) {
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_deck_find_as(deck, name, QN_ROLE_INCLUDED, path));
    return qn_deck_file_load(deck, path, script);
}

static qn_status command_include(void *context, qn_args *args) {
    const char *name = qn_arg_word(args, "the file");
    const qn_deck_file *script = NULL;
    QN_TRY(qn_args_end(args));
    QN_TRY(load(context, name, &script));
    return qn_deck_run_script(context, script);
}

static qn_status command_label(QN_UNUSED void *context, qn_args *args) {
    (void)qn_arg_word(args, "the name");
    return qn_args_end(args);
}

static qn_status find_label(qn_position *position, const char *label) {
    qn_args words = {0};
    qn_status status = QN_OK;
    bool found = false;
    while (status == QN_OK && !found && !qn_deck_file_ended(position)) {
        status = qn_deck_file_next_words(position, &words);
        found = strcmp(qn_arg_peek(&words, 0), "label") == 0 &&
                strcmp(qn_arg_peek(&words, 1), label) == 0;
    }
    qn_args_free(&words);
    if (status != QN_OK || found) return status;
    return qn_fail(QN_BAD_INPUT, "jump: %s has no line 'label %.80s'", position->script->name,
                   label);
}

static qn_status command_jump(void *context, qn_args *args) {
    qn_deck *deck = context;
    const char *name = qn_arg_word(args, "the file, or SELF,");
    const char *label = qn_args_left(args) ? qn_arg_word(args, "the label") : NULL;
    QN_TRY(qn_args_end(args));
    if (deck->skip_jump) {
        deck->skip_jump = false;
        return QN_OK;
    }
    qn_position *here = &deck->open[deck->depth - 1];
    qn_position target = {.script = here->script};
    if (strcmp(name, "SELF") != 0) QN_TRY(load(deck, name, &target.script));
    if (label) QN_TRY(find_label(&target, label));
    *here = target;
    deck->jumped = true;
    return QN_OK;
}

static qn_status command_quit(void *context, qn_args *args) {
    qn_deck *deck = context;
    const int64_t code = qn_args_left(args) ? qn_arg_int(args, "the status", 0, 255) : 0;
    QN_TRY(qn_args_end(args));
    deck->quit = true;
    return code == 0 ? QN_OK : qn_args_fail(args, "the deck gave up, with quit %d", (int)code);
}

const qn_command qn_builtin_commands[] = {
    {"variable", "NAME STYLE VALUE...",
     "define one: index, loop, equal, string, format, getenv, file", qn_command_variable},
    {"print", "TEXT [file F] [append F] [screen yes|no]", "print text with its variables",
     command_print},
    {"if", "COND then CMD... [elif COND CMD...] [else CMD...]", "run quoted commands if it holds",
     command_if},
    {"include", "FILE", "run another deck, and come back", command_include},
    {"label", "NAME", "mark a place to jump to", command_label},
    {"next", "NAME...", "take the next value; after the last, skip one jump", qn_command_next},
    {"jump", "FILE|SELF [LABEL]", "go on from there", command_jump},
    {"echo", QN_ECHO_CHOICES, "where commands are repeated", command_echo},
    {"log", "FILE|none [append]", "change the log file", command_log},
    {"quit", "[STATUS]", "end the deck here", command_quit},
    {0},
};
