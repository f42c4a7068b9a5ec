/* The words of a command that its language declares to be styles or files. */
#include "../io/replacement.h"
#include "advice.h"
#include "interpreter.h"
#include "root.h"

#include <string.h>

static bool names(const qn_args *args, const char *command, int word) {
    return strcmp(qn_args_at(args, 0), command) == 0 && word < args->count;
}

/* ---- Styles ---- */

static qn_status check_style(const qn_style_word *row, const char *word) {
    char plain[128], family[128];
    qn_plain_style(word, plain, sizeof plain);
    if (qn_find_choice(plain, row->styles) >= 0) return QN_OK;
    snprintf(family, sizeof family, "%.*s", (int)strcspn(plain, "/"), plain);
    qn_nearest nearest = {.word = plain};
    qn_nearest_offer_choices(&nearest, row->styles);
    const bool slip = nearest.name && nearest.distance <= 1 && strchr(plain, '/') &&
                      qn_find_choice(plain, row->refused) < 0;
    if (slip || qn_find_choice(family, row->refused) < 0)
        return qn_fail_unknown(row->what, plain, row->styles);
    return qn_fail_unsupported(row->what, word, row->styles);
}

qn_status qn_check_styles(const qn_deck *deck, const qn_args *args) {
    for (const qn_style_word *row = deck->language->styles; row && row->command; row++)
        if (names(args, row->command, row->word) && !strchr(qn_args_at(args, row->word), '$'))
            QN_TRY(check_style(row, qn_args_at(args, row->word)));
    return QN_OK;
}

/* ---- Files ---- */

qn_status qn_deck_use_file(qn_deck *deck, const char *path, const char *role, qn_file_use use,
                           bool by_step) {
    const bool root = qn_is_root(deck->comm);
    return qn_share_status(deck->comm,
                           root ? qn_roles_add(deck->roles, path, role, use, by_step) : QN_OK);
}

qn_status qn_deck_claim_output(qn_deck *deck, const char *path, const char *role) {
    return qn_deck_use_file(deck, path, role, QN_FILE_REPLACED, true);
}

const qn_file_word *qn_input_word(const qn_deck *deck, const qn_args *args) {
    for (const qn_file_word *row = deck->language->files; row && row->command; row++)
        if (row->use == QN_READS && names(args, row->command, row->word)) return row;
    return NULL;
}

/* A folder that is named by the step, or by a dump's file number, may exist for some only. */
static qn_status try_writing(const char *name, const char *role) {
    const char *mark = strpbrk(name, strcmp(role, QN_DUMP_ROLE) == 0 ? "*%" : "*");
    if (mark && strchr(mark, '/')) return QN_OK;
    qn_replacement trial = {0};
    const qn_status status = qn_replacement_begin(&trial, name);
    qn_replacement_abandon(&trial);
    return status;
}

qn_status qn_claim_outputs(qn_deck *deck, const qn_args *args) {
    for (const qn_file_word *row = deck->language->files; row && row->command; row++) {
        if (row->use == QN_READS || !names(args, row->command, row->word)) continue;
        const char *word = qn_args_at(args, row->word);
        if (deck->preview && strchr(word, '$')) continue;
        const bool numbered =
            row->use == QN_WRITES_SERIES && row->word + 1 == args->count && !strchr(word, '*');
        char name[QN_PATH_LIMIT];
        snprintf(name, sizeof name, "%s%s", word, numbered ? ".*" : "");
        QN_TRY(qn_deck_claim_output(deck, name, row->role));
        if (deck->preview) QN_TRY(try_writing(name, row->role));
    }
    return QN_OK;
}
