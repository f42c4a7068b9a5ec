/* Defining variables and stepping through their values: `variable`, `next` and -var. */
#include "interpreter.h"
#include "root.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_word(qn_variable *variable, const char *word) {
    qn_buffer_add(&variable->words, word, strlen(word) + 1);
}

static qn_status check_name(const char *name) {
    if (name[0] == '\0' || name[qn_name_length(name)] != '\0')
        return qn_fail(QN_BAD_INPUT,
                       "the variable name '%.80s' may hold only letters, digits and underscores",
                       name);
    if (strlen(name) >= QN_VARIABLE_NAME_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a variable's name is longer than the limit of %d bytes",
                       QN_VARIABLE_NAME_LIMIT - 1);
    return QN_OK;
}

static bool is_list(const qn_variable *variable) {
    return variable->style == QN_VARIABLE_INDEX || variable->style == QN_VARIABLE_LOOP;
}

/* Gives `name` the definition, and leaves the words it had before in `definition`. */
static qn_status define(qn_deck *deck, const char *name, qn_variable *definition) {
    QN_TRY(qn_buffer_status(&definition->words));
    const qn_variable *present = qn_variable_find(deck, name);
    if (present && is_list(definition)) return QN_OK; /* which is how -var wins */
    if (present && present->style != definition->style)
        return qn_fail(QN_BAD_INPUT,
                       present->from_flag
                           ? "-var cannot set %s, which is no index variable; make it one"
                           : "variable %s already has another style; delete it first",
                       name);

    int count = 0;
    qn_variable **link = &deck->variables;
    for (; *link && strcmp((*link)->name, name) != 0; link = &(*link)->next) count++;
    if (count >= QN_VARIABLE_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there are more variables than the limit of %d",
                       QN_VARIABLE_LIMIT);
    if (!*link) *link = calloc(1, sizeof **link);
    if (!*link) return qn_fail_no_memory();

    const qn_variable before = **link;
    **link = *definition;
    snprintf((*link)->name, sizeof(*link)->name, "%s", name);
    (*link)->next = before.next;
    (*link)->used = before.used;
    definition->words = before.words;
    return QN_OK;
}

qn_status qn_deck_define(qn_deck *deck, const char *name, const char *const *values, int count) {
    QN_TRY(check_name(name));
    if (count < 1) return qn_fail(QN_BAD_INPUT, "variable %s has no value; give it one", name);
    if (qn_variable_find(deck, name))
        qn_console_warn(deck->console, "-var %s is given twice; the first counts", name);
    qn_variable definition = {.style = QN_VARIABLE_INDEX, .from_flag = true};
    for (int i = 0; i < count; i++) add_word(&definition, values[i]);
    const qn_status status = define(deck, name, &definition);
    qn_buffer_free(&definition.words);
    return status;
}

/* ---- The styles ---- */

static qn_status read_index(QN_UNUSED qn_deck *deck, qn_args *args, qn_variable *variable) {
    do add_word(variable, qn_arg_word(args, "a value"));
    while (qn_args_left(args));
    return QN_OK;
}

static qn_status read_loop(QN_UNUSED qn_deck *deck, qn_args *args, qn_variable *variable) {
    const bool has_first = qn_args_left(args) > 1 && strcmp(qn_arg_peek(args, 1), "pad") != 0;
    variable->at = has_first ? qn_arg_int(args, "the loop's first value", 0, INT64_MAX) : 1;
    variable->last = qn_arg_int(args, "the loop's last value", variable->at, INT64_MAX);
    if (qn_arg_is(args, "pad")) variable->digits = snprintf(NULL, 0, "%" PRId64, variable->last);
    qn_buffer_print(&variable->words, "loop %" PRId64 " %" PRId64, variable->at, variable->last);
    return QN_OK;
}

static qn_status add_first_words(void *context, qn_text *text) {
    qn_variable *variable = context;
    while (qn_text_more(text)) {
        add_word(variable, qn_arg_word(qn_text_row(text), "a value"));
        if (variable->words.length > QN_DECK_BYTES)
            return qn_text_fail(text, "the values pass the limit of %d MiB", QN_DECK_BYTES >> 20);
    }
    return variable->words.length ? QN_OK : qn_text_fail(text, "the file has no values");
}

static qn_status read_file(qn_deck *deck, qn_args *args, qn_variable *variable) {
    const char *name = qn_arg_word(args, "the file");
    QN_TRY(qn_args_end(args));
    deck->input_role = QN_ROLE_INCLUDED;
    return qn_deck_read(deck, name, add_first_words, variable);
}

static qn_status read_equal(QN_UNUSED qn_deck *deck, qn_args *args, qn_variable *variable) {
    add_word(variable, qn_arg_word(args, "the formula"));
    if (qn_args_left(args) == 0) return QN_OK;
    return qn_args_fail(args, "variable: a formula with blanks must stand in quotes");
}

static qn_status read_string(qn_deck *deck, qn_args *args, qn_variable *variable) {
    return qn_substitute(deck, qn_arg_word(args, "the text"), false, &variable->words);
}

static qn_status read_getenv(qn_deck *deck, qn_args *args, qn_variable *variable) {
    const char *setting = getenv(qn_arg_word(args, "the environment variable"));
    char value[QN_PATH_LIMIT + 1] = "";
    if (setting) snprintf(value, sizeof value, "%s", setting);
    qn_share_bytes(deck->comm, value, sizeof value); /* other nodes may have another environment */
    if (strlen(value) == QN_PATH_LIMIT)
        return qn_args_fail(args, "variable: the value is longer than the limit of %d bytes",
                            QN_PATH_LIMIT - 1);
    add_word(variable, value);
    return QN_OK;
}

static qn_status read_format(QN_UNUSED qn_deck *deck, qn_args *args, qn_variable *variable) {
    const char *source = qn_arg_word(args, "the variable to format");
    const char *format = qn_arg_word(args, "the format");
    char trial[1024];
    QN_TRY(qn_args_end(args));
    QN_TRY(check_name(source));
    qn_buffer_print(&variable->words, "v_");
    add_word(variable, source);
    add_word(variable, format);
    return qn_format_number(trial, sizeof trial, format, 0);
}

/* With one partition, world, universe and uloop variables are index and loop variables. */
static const struct {
    const char *name;
    qn_variable_style style;
    qn_status (*read)(qn_deck *deck, qn_args *args, qn_variable *variable);
} styles[] = {
    {"index", QN_VARIABLE_INDEX, read_index},    {"loop", QN_VARIABLE_LOOP, read_loop},
    {"equal", QN_VARIABLE_EQUAL, read_equal},    {"string", QN_VARIABLE_STRING, read_string},
    {"format", QN_VARIABLE_FORMAT, read_format}, {"getenv", QN_VARIABLE_STRING, read_getenv},
    {"file", QN_VARIABLE_INDEX, read_file},      {"world", QN_VARIABLE_INDEX, read_index},
    {"universe", QN_VARIABLE_INDEX, read_index}, {"uloop", QN_VARIABLE_LOOP, read_loop},
};

#define REFUSED_STYLES "atom|atomfile|vector|particle|grid|surf|python|internal|timer"

qn_status qn_command_variable(void *context, qn_args *args) {
    qn_deck *deck = context;
    const char *name = qn_arg_word(args, "the name");
    QN_TRY(qn_args_status(args));
    QN_TRY(check_name(name));
    for (int s = 0; s < QN_COUNT_OF(styles); s++) {
        if (!qn_arg_is(args, styles[s].name)) continue;
        qn_variable definition = {.style = styles[s].style};
        qn_status status = styles[s].read(deck, args, &definition);
        if (status == QN_OK) status = qn_args_end(args);
        if (status == QN_OK) status = define(deck, name, &definition);
        qn_buffer_free(&definition.words);
        return status;
    }
    if (qn_arg_is(args, "delete")) {
        qn_variable *variable = qn_variable_find(deck, name);
        if (variable) variable->deleted = true;
    } else if (qn_find_choice(qn_arg_peek(args, 0), REFUSED_STYLES) >= 0) {
        return qn_args_fail(args, "variable: the style %s is not supported", qn_arg_peek(args, 0));
    } else {
        qn_arg_unknown(args, "style");
    }
    return qn_args_end(args);
}

/* False if there is no further value. */
static bool advance(qn_variable *variable) {
    if (variable->style == QN_VARIABLE_LOOP) {
        if (variable->at == variable->last) return false;
        variable->at++;
        return true;
    }
    variable->at += (int64_t)strlen(variable->words.bytes + variable->at) + 1;
    return (size_t)variable->at < variable->words.length;
}

qn_status qn_command_next(void *context, qn_args *args) {
    qn_deck *deck = context;
    do {
        const char *name = qn_arg_word(args, "a variable");
        QN_TRY(qn_args_status(args));
        qn_variable *variable = qn_variable_find(deck, name);
        if (!variable || !is_list(variable))
            return qn_args_fail(args, "next: '%.80s' is not an index, loop or file variable", name);
        variable->used = true;
        if (!advance(variable)) variable->deleted = deck->skip_jump = true;
    } while (qn_args_left(args));
    return QN_OK;
}
