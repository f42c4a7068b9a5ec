/* The command language that LAMMPS and SPARTA share (docs/decks.md).
 *
 * The deck itself runs variable, print, if, include, label, next, jump, echo, log and quit. An app
 * adds its commands through a qn_language. Every rank runs every command. */
#ifndef QUERN_DECK_H
#define QUERN_DECK_H

#include <quern/text.h>

QN_BEGIN_C

typedef struct qn_deck qn_deck;

/* `run` gets the app's state and the words after the name. It fails with qn_fail or through `args`;
 * the deck adds "file:line: ", and refuses words that were left unread. */
typedef struct {
    const char *name;
    const char *usage; /* the arguments, as "N [upto]" */
    const char *help;  /* one short line for --help */
    qn_status (*run)(void *state, qn_args *args);
} qn_command;

typedef enum {
    QN_DIALECT_LAMMPS, /* a real given for an integer is refused */
    QN_DIALECT_SPARTA  /* it is truncated, with a warning */
} qn_dialect;

/* A word of a command that names a file; words count from 1, after the command's name. Before the
 * first run, the deck refuses an output that cannot be written, or that the job also uses in
 * another role. A * in an output's name stands for any step. */
typedef struct {
    const char *command;
    int word;
    enum {
        QN_READS,
        QN_WRITES,
        QN_WRITES_SERIES /* as the last word and without a *, it gets ".*" added */
    } use;
    const char *role; /* as "restart file" */
} qn_file_word;

#define QN_DUMP_ROLE "dump"

/* A word of a command that names a style, which is checked before the first run too. */
typedef struct {
    const char *command;
    int word;
    const char *what;    /* as "pair style" */
    const char *styles;  /* as "lj/cut|eam" */
    const char *refused; /* the peer's others, each up to its first /, as "lj|eam|morse" */
} qn_style_word;

/* Functions whose arguments are words, of which the first names a group. */
#define QN_GROUP_FUNCTIONS "count|mass|gyration|xcm|vcm|fcm"

typedef struct {
    qn_dialect dialect;
    const qn_command *commands; /* ends with {0} */
    const char *refused; /* a peer's commands that this app lacks, as "minimize|fix_modify" */

    /* Optional. The value in a formula of what only a simulation knows: "temp", "c_ID",
     * "xcm(all,x)", or "f_ID[2]" and "ramp(1,2)" with their numbers already evaluated. It is called
     * on every rank, so it may be collective. For a name it does not know it returns
     * qn_fail_unknown(...). */
    qn_status (*keyword)(void *state, const char *name, double *value);

    /* Both are optional, and end with {0}. */
    const qn_file_word *files;
    const qn_style_word *styles;
} qn_language;

/* ---- For commands. All but qn_deck_has_variable are collective. ---- */

bool qn_deck_has_variable(qn_deck *deck, const char *name);

/* The value of v_name now; `name` is without the prefix. */
qn_status qn_deck_variable(qn_deck *deck, const char *name, double *value) QN_MUST_CHECK;

/* Copies `text` with each $ replaced, as `print` does. A command that calls it on a quoted word, as
 * in "${input}", can be given a path with blanks or a #. */
qn_status qn_deck_substitute(qn_deck *deck, const char *text, char *to, size_t size) QN_MUST_CHECK;

/* Whether there is such a file in the working directory, or else beside the deck. */
bool qn_deck_locate(qn_deck *deck, const char *name, char path[QN_PATH_LIMIT]);

/* qn_deck_locate for a file to read. It refuses one that is missing, or that the job writes in
 * another role. */
qn_status qn_deck_find(qn_deck *deck, const char *name, char path[QN_PATH_LIMIT]) QN_MUST_CHECK;

/* Finds and opens a data file, hands it to `reader`, and closes it. A fault that stuck to the text
 * is reported even if `reader` returns QN_OK. */
qn_status qn_deck_read(qn_deck *deck, const char *name,
                       qn_status (*reader)(void *context, qn_text *text),
                       void *context) QN_MUST_CHECK;

/* Refuses an output, other than a qn_file_word, that the job uses in another role. `role` must
 * outlive the deck. */
qn_status qn_deck_claim_output(qn_deck *deck, const char *path, const char *role) QN_MUST_CHECK;

/* Runs a deck from text that messages call `name`. */
qn_status qn_deck_run_string(qn_deck *deck, const char *name, const char *commands) QN_MUST_CHECK;

/* ---- For the harness, and for tests that need no harness ---- */

typedef struct qn_console qn_console;

/* Borrows its arguments. With a NULL `comm` this process runs alone. The caller owns *deck. */
qn_status qn_deck_create(const qn_language *language, void *state, qn_comm *comm,
                         qn_console *console, qn_deck **deck) QN_MUST_CHECK;
void qn_deck_destroy(qn_deck *deck);

/* Defines an index variable, as -var does. The texts are copied. */
qn_status qn_deck_define(qn_deck *deck, const char *name, const char *const *values,
                         int count) QN_MUST_CHECK;

QN_END_C

#endif
