/* The state of a running deck, shared by the files of this folder and by the harness.
 *
 * A line passes through script.c (joined), substitute.c ($), words.c (split) and deck.c (run). */
#ifndef QUERN_DECK_INTERPRETER_H
#define QUERN_DECK_INTERPRETER_H

#include "console.h"
#include "formula.h"
#include "roles.h"
#include "words.h"

enum {
    QN_DECK_BYTES = 16 << 20,
    QN_INCLUDE_DEPTH = 16,
    QN_IF_DEPTH = 32,
    QN_VARIABLE_LIMIT = 10000
};

/* A deck file, whole, so that `jump` works on standard input too. Lines end with \n. */
typedef struct qn_deck_file {
    struct qn_deck_file *next; /* in order of first use */
    char *name;
    qn_buffer text;
} qn_deck_file;

typedef struct {
    const qn_deck_file *script;
    size_t offset;
    int64_t lines_read;
    int64_t line; /* where the latest command began */
} qn_position;

typedef enum {
    QN_VARIABLE_INDEX,
    QN_VARIABLE_LOOP,
    QN_VARIABLE_EQUAL,
    QN_VARIABLE_STRING,
    QN_VARIABLE_FORMAT
} qn_variable_style;

typedef struct qn_variable {
    struct qn_variable *next; /* in order of first definition */
    char name[QN_VARIABLE_NAME_LIMIT];
    qn_variable_style style;
    qn_buffer words;  /* the values, or the formula, or a name and a format; zero-separated */
    int64_t at, last; /* a loop's counter and end; an index's offset in `words` */
    int digits;       /* that a loop pads to */
    bool deleted;     /* it stays in the list, for the run record */
    bool from_flag, used, evaluating;
    bool unknown; /* in a preview: its value depends on a result */
} qn_variable;

typedef struct qn_preview qn_preview;

struct qn_deck {
    const qn_language *language;
    void *state;
    qn_comm *comm;
    qn_console *console;

    /* Optional. Called before each command; a failure ends the deck. */
    qn_status (*watch)(void *context);
    void *watch_context;

    qn_deck_file *scripts;
    qn_position open[QN_INCLUDE_DEPTH]; /* the deck and the files it is including */
    int depth, if_depth;
    bool skip_jump; /* `next` has exhausted a variable */
    bool jumped, quit;

    qn_variable *variables;
    qn_formula_scope scope;

    qn_roles *roles, own_roles; /* a preview borrows those of the deck that will run */
    const char *input_role;     /* of the files that the present command reads */
    qn_preview *preview;        /* NULL unless this deck is one */
};

/* ---- script.c ---- */

/* Collective. The deck owns *script. A NULL path is standard input. */
qn_status qn_deck_file_load(qn_deck *deck, const char *path,
                            const qn_deck_file **script) QN_MUST_CHECK;
qn_status qn_deck_file_read(qn_deck *deck, qn_text *text,
                            const qn_deck_file **script) QN_MUST_CHECK;
void qn_deck_files_free(qn_deck_file *scripts);

/* Collective. qn_deck_find, for a file of this role. */
qn_status qn_deck_find_as(qn_deck *deck, const char *name, const char *role,
                          char path[QN_PATH_LIMIT]) QN_MUST_CHECK;

bool qn_deck_file_ended(const qn_position *position);
bool qn_same_deck_file(const qn_deck_file *a, const qn_deck_file *b);

/* The next command's text, with continued lines joined. */
qn_status qn_deck_file_next(qn_position *position, qn_buffer *command) QN_MUST_CHECK;

/* The words of the next command, before any substitution; none if they cannot be told apart. */
qn_status qn_deck_file_next_words(qn_position *position, qn_args *words) QN_MUST_CHECK;

/* ---- variables.c ---- */

/* NULL if it is not defined now. */
qn_variable *qn_variable_find(const qn_deck *deck, const char *name);

/* Adds the text that ${name} stands for. */
qn_status qn_variable_paste(qn_deck *deck, const char *name, qn_buffer *to) QN_MUST_CHECK;

/* What formulas look names up with; `context` is the qn_deck. */
qn_status qn_variable_look_up(void *context, const char *name, double *value);

/* Adds its values or formula as they were given. */
void qn_variable_describe(const qn_variable *variable, qn_buffer *to);

void qn_variables_warn_unused(const qn_deck *deck);
void qn_variables_free(qn_variable *variables);

/* ---- variable_commands.c ---- */

qn_status qn_command_variable(void *context, qn_args *args);
qn_status qn_command_next(void *context, qn_args *args);

/* ---- substitute.c ---- */

/* Replaces `to` by `text` with every $ expanded, outside quotes only if `quotes`. */
qn_status qn_substitute(qn_deck *deck, const char *text, bool quotes, qn_buffer *to) QN_MUST_CHECK;

/* ---- builtins.c: their state is the deck ---- */

extern const qn_command qn_builtin_commands[];

/* ---- declared_words.c ---- */

qn_status qn_check_styles(const qn_deck *deck, const qn_args *args) QN_MUST_CHECK;

/* NULL if the command reads no file. */
const qn_file_word *qn_input_word(const qn_deck *deck, const qn_args *args);

/* Collective. qn_roles_add, for the command's outputs or for any file. */
qn_status qn_claim_outputs(qn_deck *deck, const qn_args *args) QN_MUST_CHECK;
qn_status qn_deck_use_file(qn_deck *deck, const char *path, const char *role, qn_file_use use,
                           bool by_step) QN_MUST_CHECK;

/* ---- preview.c ---- */

/* Collective. Refuses what is sure to fail later, such as a misspelt command after a long run. */
qn_status qn_deck_preview(qn_deck *deck, const qn_deck_file *script) QN_MUST_CHECK;

/* Takes the place of running a command. Unless `expanded`, its words still have their $. */
void qn_preview_command(qn_deck *deck, qn_args *args, bool expanded);

/* ---- deck.c ---- */

/* *state gets what the command works on. */
qn_status qn_deck_find_command(qn_deck *deck, const char *name, const qn_command **command,
                               void **state) QN_MUST_CHECK;

qn_status qn_deck_run_script(qn_deck *deck, const qn_deck_file *script) QN_MUST_CHECK;

/* Runs one command as part of the innermost open script. */
qn_status qn_deck_run_command(qn_deck *deck, const char *command) QN_MUST_CHECK;

qn_status qn_deck_evaluate(qn_deck *deck, const char *formula, double *value) QN_MUST_CHECK;

#endif
