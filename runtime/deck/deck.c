/* Runs scripts, a command at a time. */
#include "advice.h"
#include "interpreter.h"

#include <stdlib.h>
#include <string.h>

/* What LAMMPS's and SPARTA's own interpreters offer, and this one does not. */
#define REFUSED_EVERYWHERE "shell|python|partition"

qn_status qn_deck_create(const qn_language *language, void *state, qn_comm *comm,
                         qn_console *console, qn_deck **deck) {
    *deck = malloc(sizeof **deck);
    if (!*deck) return qn_fail_no_memory();
    **deck = (qn_deck){.language = language,
                       .state = state,
                       .comm = comm,
                       .console = console,
                       .scope = {.look_up = qn_variable_look_up, .context = *deck},
                       .roles = &(*deck)->own_roles,
                       .input_role = QN_ROLE_INPUT};
    return QN_OK;
}

void qn_deck_destroy(qn_deck *deck) {
    if (!deck) return;
    qn_deck_files_free(deck->scripts);
    qn_variables_free(deck->variables);
    qn_roles_free(&deck->own_roles);
    free(deck);
}

/* ---- One command ---- */

static const qn_command *find_in(const qn_command *commands, const char *name) {
    for (; commands && commands->name; commands++)
        if (strcmp(commands->name, name) == 0) return commands;
    return NULL;
}

static void offer(qn_nearest *nearest, const qn_command *commands) {
    for (; commands && commands->name; commands++)
        qn_nearest_offer(nearest, commands->name, strlen(commands->name));
}

qn_status qn_deck_find_command(qn_deck *deck, const char *name, const qn_command **command,
                               void **state) {
    const qn_command *own = find_in(deck->language->commands, name);
    *command = own ? own : find_in(qn_builtin_commands, name);
    *state = own ? deck->state : deck;
    if (*command) return QN_OK;
    if (qn_find_choice(name, deck->language->refused) >= 0 ||
        qn_find_choice(name, REFUSED_EVERYWHERE) >= 0)
        return qn_fail(QN_BAD_INPUT,
                       "the command '%s' is not supported; --help lists those that are", name);
    qn_nearest nearest = {.word = name};
    offer(&nearest, deck->language->commands);
    offer(&nearest, qn_builtin_commands);
    (void)qn_fail_nearest("command", &nearest, "--help lists the commands");
    return QN_BAD_INPUT;
}

static void echo(const qn_deck *deck, const char *line) {
    if (deck->console) qn_console_print(deck->console, deck->console->echo, "%s\n", line);
}

static qn_status split_command(qn_deck *deck, const char *command, qn_args *args) {
    qn_buffer bare = {0}, plain = {0};
    qn_buffer_add(&bare, command, qn_uncommented_length(command));
    qn_status status = qn_buffer_status(&bare);
    if (status == QN_OK) status = qn_substitute(deck, qn_buffer_text(&bare), true, &plain);
    if (status == QN_OK) {
        const char *line = qn_buffer_text(&plain);
        if (strcmp(line, qn_buffer_text(&bare)) != 0) echo(deck, line);
        status = qn_args_split(args, line, plain.length, true);
    }
    qn_buffer_free(&bare);
    qn_buffer_free(&plain);
    return status;
}

static void preview(qn_deck *deck, const char *line, qn_args *args) {
    const bool expanded = split_command(deck, line, args) == QN_OK;
    if (!expanded && qn_args_split(args, line, qn_uncommented_length(line), true) != QN_OK) return;
    if (args->count == 0) return;
    args->command = qn_arg_word(args, "the command");
    qn_preview_command(deck, args, expanded);
}

static qn_status dispatch(qn_deck *deck, const char *line, qn_args *args) {
    echo(deck, line);
    QN_TRY(split_command(deck, line, args));
    if (args->count == 0) return QN_OK;
    if (deck->watch) QN_TRY(deck->watch(deck->watch_context));
    args->command = qn_arg_word(args, "the command");
    const qn_command *command = NULL;
    void *state = NULL;
    QN_TRY(qn_deck_find_command(deck, args->command, &command, &state));
    QN_TRY(qn_check_styles(deck, args));
    QN_TRY(qn_claim_outputs(deck, args));
    const qn_file_word *input = qn_input_word(deck, args);
    deck->input_role = input ? input->role : QN_ROLE_INPUT;
    const qn_status status = command->run(state, args);
    /* A fault in the words came first, and may be what made the command fail. */
    return status == QN_OK || args->status != QN_OK ? qn_args_end(args) : status;
}

qn_status qn_deck_run_command(qn_deck *deck, const char *command) {
    const qn_position *here = &deck->open[deck->depth - 1];
    qn_args args = {.file = here->script->name,
                    .line = here->line,
                    .command = "",
                    .dialect = deck->language->dialect,
                    .console = deck->console};
    qn_status status = QN_OK;
    if (deck->preview)
        preview(deck, command, &args);
    else
        status = dispatch(deck, command, &args);
    qn_args_free(&args);
    return qn_fail_at(status, args.file, args.line);
}

/* ---- Whole scripts ---- */

/* A preview reads the deck's files anew, so the same one may be held twice. */
static bool is_open(const qn_deck *deck, const qn_deck_file *script) {
    for (int d = 0; d < deck->depth; d++)
        if (qn_same_deck_file(deck->open[d].script, script)) return true;
    return false;
}

qn_status qn_deck_run_script(qn_deck *deck, const qn_deck_file *script) {
    if (is_open(deck, script))
        return qn_fail(QN_BAD_INPUT, "%s includes itself; a loop is written with label and jump",
                       script->name);
    if (deck->depth == QN_INCLUDE_DEPTH)
        return qn_fail(QN_BAD_INPUT, "included files nest deeper than the limit of %d",
                       QN_INCLUDE_DEPTH);
    qn_position *here = &deck->open[deck->depth++];
    *here = (qn_position){.script = script};
    qn_buffer command = {0};
    qn_status status = QN_OK;
    while (status == QN_OK && !deck->quit && !qn_deck_file_ended(here)) {
        status = qn_deck_file_next(here, &command);
        if (status == QN_OK) status = qn_deck_run_command(deck, qn_buffer_text(&command));
        deck->jumped = false;
    }
    qn_buffer_free(&command);
    deck->depth--;
    return status;
}

qn_status qn_deck_run_string(qn_deck *deck, const char *name, const char *commands) {
    qn_text *text = NULL;
    const qn_deck_file *script = NULL;
    QN_TRY(qn_text_open_memory(name, commands, strlen(commands), &text));
    const qn_status status = qn_deck_file_read(deck, text, &script);
    qn_text_close(text);
    return status == QN_OK ? qn_deck_run_script(deck, script) : status;
}
