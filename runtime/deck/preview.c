/* A dry run of the deck, which finds what is sure to fail before any time is spent.
 *
 * It follows variables, loops and includes, and runs none of the program's commands. Where the
 * deck's course depends on a result, it is no longer sure that a line will run; it then only notes
 * the files that the lines after it would read, so that no output replaces those. */
#include "../io/replacement.h"
#include "interpreter.h"
#include "root.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMMAND_LIMIT = 20000 };

struct qn_preview {
    int64_t commands;
    int open_branches; /* those that may not be taken */
    bool lost;         /* nothing more is sure to run */
    qn_status fault;
    qn_buffer message;
};

static bool is_sure(const qn_preview *preview) {
    return !preview->lost && preview->open_branches == 0;
}

/* Keeps the first fault, and goes on, since a later line may read the file that is to be the log.
 */
static void note_fault(qn_preview *preview, const qn_args *args, qn_status status) {
    if (status == QN_OK) return;
    preview->lost = true;
    if (preview->fault != QN_OK) return;
    preview->fault = qn_fail_at(status, args->file, args->line);
    qn_buffer_print(&preview->message, "%s", qn_error_message());
}

static bool is_command(const qn_args *args, const char *names) {
    return qn_find_choice(args->command, names) >= 0;
}

/* ---- Files ---- */

/* Gives whether what the file holds now is what the deck will read. */
static bool note_input(qn_deck *deck, const qn_args *args, int word, const char *role) {
    char name[QN_PATH_LIMIT], path[QN_PATH_LIMIT];
    struct stat facts;
    if (word >= args->count ||
        qn_deck_substitute(deck, qn_args_at(args, word), name, sizeof name) != QN_OK ||
        !qn_deck_locate(deck, name, path))
        return false;
    note_fault(deck->preview, args, qn_deck_use_file(deck, path, role, QN_FILE_READ, false));
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
           !qn_roles_is_printed(deck->roles, path) && !qn_roles_is_printed(deck->roles, name);
}

static qn_status note_text_output(qn_deck *deck, const char *path, const char *role,
                                  qn_file_use use) {
    if (strchr(path, '$')) return QN_OK;
    QN_TRY(qn_deck_use_file(deck, path, role, use, false));
    if (access(path, W_OK) == 0) return QN_OK;
    if (errno != ENOENT) return qn_cannot_write(path, errno);
    const char *slash = strrchr(path, '/');
    char folder[QN_PATH_LIMIT];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    return access(folder, W_OK) == 0 ? QN_OK : qn_cannot_write(path, errno);
}

static qn_status note_outputs(qn_deck *deck, const qn_args *args) {
    if (is_command(args, "log") && args->count > 1 && strcmp(qn_args_at(args, 1), "none") != 0)
        QN_TRY(note_text_output(deck, qn_args_at(args, 1), QN_ROLE_LOG, QN_FILE_REPLACED));
    for (int word = 2; is_command(args, "print") && word + 1 < args->count; word += 2) {
        const int mode = qn_find_choice(qn_args_at(args, word), "file|append");
        if (mode >= 0)
            QN_TRY(note_text_output(deck, qn_args_at(args, word + 1), QN_ROLE_PRINTED,
                                    mode == 0 ? QN_FILE_REPLACED : QN_FILE_EXTENDED));
    }
    return qn_claim_outputs(deck, args);
}

/* ---- The language's own commands ---- */

static qn_status run_builtin(qn_deck *deck, qn_args *args) {
    const qn_command *command = NULL;
    void *state = NULL;
    QN_TRY(qn_deck_find_command(deck, args->command, &command, &state));
    return state == deck ? command->run(deck, args) : QN_BAD_INPUT;
}

static void preview_variable(qn_deck *deck, qn_args *args, bool expanded) {
    if (args->count < 3) return;
    const char *name = qn_args_at(args, 1), *style = qn_args_at(args, 2);
    const bool readable = strcmp(style, "file") != 0 || note_input(deck, args, 3, QN_ROLE_INCLUDED);
    const qn_variable *present = qn_variable_find(deck, name);
    const bool yields = qn_find_choice(style, "index|loop|file|world|universe|uloop") >= 0;
    if (present && (yields || present->unknown)) return;
    if (expanded && readable && deck->preview->open_branches == 0 &&
        run_builtin(deck, args) == QN_OK)
        return;
    if (!present && qn_deck_define(deck, name, &style, 1) != QN_OK) deck->preview->lost = true;
    qn_variable *variable = qn_variable_find(deck, name);
    if (variable) variable->unknown = true;
}

/* If the conditions wait for a result, the commands of every branch are in doubt. */
static void preview_if(qn_deck *deck, qn_args *args, bool expanded) {
    if (expanded && run_builtin(deck, args) == QN_OK) return;
    if (deck->if_depth == QN_IF_DEPTH) return;
    deck->if_depth++;
    deck->preview->open_branches++;
    for (int word = 3; word < args->count; word++) {
        const int keyword = qn_find_choice(qn_args_at(args, word), "else|elif");
        if (keyword == 1) word++; /* its condition */
        if (keyword < 0)
            deck->preview->lost |= qn_deck_run_command(deck, qn_args_at(args, word)) != QN_OK;
    }
    deck->preview->open_branches--;
    deck->if_depth--;
}

static void preview_include(qn_deck *deck, qn_args *args, bool expanded) {
    qn_preview *preview = deck->preview;
    if (expanded && note_input(deck, args, 1, QN_ROLE_INCLUDED)) {
        const qn_status status = run_builtin(deck, args);
        if (status == QN_OK) return;
        if (is_sure(preview)) note_fault(preview, args, status);
    }
    preview->lost = true;
}

static bool can_follow(qn_deck *deck, const qn_args *args) {
    if (is_command(args, "jump") && args->count > 1 && strcmp(qn_args_at(args, 1), "SELF") != 0 &&
        !note_input(deck, args, 1, QN_ROLE_INCLUDED))
        return false;
    for (int word = 1; is_command(args, "next") && word < args->count; word++) {
        const qn_variable *variable = qn_variable_find(deck, qn_args_at(args, word));
        if (variable && variable->unknown) return false;
    }
    return is_sure(deck->preview);
}

/* ---- Any command ---- */

static qn_status check_command(qn_deck *deck, const qn_args *args) {
    const qn_command *command = NULL;
    void *state = NULL;
    QN_TRY(qn_deck_find_command(deck, args->command, &command, &state));
    QN_TRY(qn_check_styles(deck, args));
    return note_outputs(deck, args);
}

void qn_preview_command(qn_deck *deck, qn_args *args, bool expanded) {
    qn_preview *preview = deck->preview;
    preview->lost |= ++preview->commands > COMMAND_LIMIT || strchr(args->command, '$');
    deck->quit |= preview->commands > 2 * COMMAND_LIMIT;
    for (const qn_file_word *row = deck->language->files; row && row->command; row++)
        if (row->use == QN_READS && is_command(args, row->command))
            note_input(deck, args, row->word, row->role);
    if (is_sure(preview)) note_fault(preview, args, check_command(deck, args));

    if (is_command(args, "variable"))
        preview_variable(deck, args, expanded);
    else if (is_command(args, "if"))
        preview_if(deck, args, expanded);
    else if (is_command(args, "include"))
        preview_include(deck, args, expanded);
    else if (is_command(args, "next|jump|quit"))
        preview->lost |= !expanded || !can_follow(deck, args) || run_builtin(deck, args) != QN_OK;
}

/* ---- The whole deck ---- */

/* Only the command line has defined variables so far. */
static qn_status copy_variables(const qn_deck *from, qn_deck *to) {
    qn_variable **link = &to->variables;
    for (const qn_variable *variable = from->variables; variable; variable = variable->next) {
        qn_variable *copy = *link = malloc(sizeof *copy);
        if (!copy) return qn_fail_no_memory();
        *copy = *variable;
        copy->next = NULL;
        copy->words = (qn_buffer){0};
        qn_buffer_add(&copy->words, variable->words.bytes, variable->words.length);
        QN_TRY(qn_buffer_status(&copy->words));
        link = &copy->next;
    }
    return QN_OK;
}

static qn_status preview_alone(qn_deck *deck, const qn_deck_file *script) {
    qn_language language = *deck->language;
    language.keyword = NULL;
    qn_preview preview = {0};
    qn_deck *dry = NULL;
    QN_TRY(qn_deck_create(&language, NULL, NULL, NULL, &dry));
    dry->roles = deck->roles;
    dry->preview = &preview;
    qn_status status = copy_variables(deck, dry);
    if (status == QN_OK) status = qn_deck_run_script(dry, script);
    if (preview.fault != QN_OK)
        status = qn_fail(preview.fault, "%s", qn_buffer_text(&preview.message));
    else if (status == QN_BAD_INPUT && preview.lost)
        status = QN_OK;
    qn_buffer_free(&preview.message);
    qn_deck_destroy(dry);
    return status;
}

qn_status qn_deck_preview(qn_deck *deck, const qn_deck_file *script) {
    const bool root = qn_is_root(deck->comm);
    return qn_share_status(deck->comm, root ? preview_alone(deck, script) : QN_OK);
}
