/* The values of variables, as text and as numbers. */
#include "advice.h"
#include "interpreter.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

qn_variable *qn_variable_find(const qn_deck *deck, const char *name) {
    for (qn_variable *variable = deck->variables; variable; variable = variable->next)
        if (!variable->deleted && strcmp(variable->name, name) == 0) return variable;
    return NULL;
}

static qn_status use(qn_deck *deck, const char *name, qn_variable **found) {
    *found = qn_variable_find(deck, name);
    if (*found) {
        (*found)->used = true;
        return (*found)->unknown ? qn_fail(QN_BAD_INPUT, "%s is not known yet", name) : QN_OK;
    }
    qn_nearest nearest = {.word = name};
    for (const qn_variable *variable = deck->variables; variable; variable = variable->next)
        if (!variable->deleted) qn_nearest_offer(&nearest, variable->name, strlen(variable->name));
    (void)qn_fail_nearest("variable", &nearest,
                          strlen(name) == 1
                              ? "define it or pass -var, and write a longer name as ${name}"
                              : "define it with the variable command, or pass -var");
    return QN_BAD_INPUT;
}

/* The number behind an equal or a format variable. */
static qn_status evaluate(qn_deck *deck, qn_variable *variable, double *value) {
    if (variable->evaluating)
        return qn_fail(QN_BAD_INPUT, "variable %s depends on itself; for its old value write ${%s}",
                       variable->name, variable->name);
    variable->evaluating = true;
    const qn_status status = qn_deck_evaluate(deck, qn_buffer_text(&variable->words), value);
    variable->evaluating = false;
    return status;
}

static qn_status paste(qn_deck *deck, qn_variable *variable, qn_buffer *to) {
    const char *words = qn_buffer_text(&variable->words);
    if (variable->style == QN_VARIABLE_LOOP) {
        qn_buffer_print(to, "%0*" PRId64, variable->digits, variable->at);
    } else if (variable->style == QN_VARIABLE_INDEX || variable->style == QN_VARIABLE_STRING) {
        qn_buffer_print(to, "%s", words + variable->at);
    } else {
        const char *format =
            variable->style == QN_VARIABLE_FORMAT ? words + strlen(words) + 1 : "%.15g";
        double value = 0;
        char number[1024];
        QN_TRY(evaluate(deck, variable, &value));
        QN_TRY(qn_format_number(number, sizeof number, format, value));
        qn_buffer_print(to, "%s", number);
    }
    return qn_buffer_status(to);
}

qn_status qn_variable_paste(qn_deck *deck, const char *name, qn_buffer *to) {
    qn_variable *variable = NULL;
    QN_TRY(use(deck, name, &variable));
    return paste(deck, variable, to);
}

bool qn_deck_has_variable(qn_deck *deck, const char *name) {
    qn_variable *variable = qn_variable_find(deck, name);
    if (variable) variable->used = true;
    return variable != NULL;
}

qn_status qn_deck_variable(qn_deck *deck, const char *name, double *value) {
    qn_variable *variable = NULL;
    QN_TRY(use(deck, name, &variable));
    if (variable->style == QN_VARIABLE_EQUAL) return evaluate(deck, variable, value);
    qn_buffer text = {0};
    qn_status status = paste(deck, variable, &text);
    const char *word = qn_buffer_text(&text);
    if (status == QN_OK && qn_parse_real(word + strspn(word, " "), value) != QN_OK)
        status = qn_fail(QN_BAD_INPUT, "variable %s: %s", name, qn_error_message());
    qn_buffer_free(&text);
    return status;
}

qn_status qn_deck_evaluate(qn_deck *deck, const char *formula, double *value) {
    return qn_formula_value(&deck->scope, formula, value);
}

qn_status qn_variable_look_up(void *context, const char *name, double *value) {
    qn_deck *deck = context;
    if (strncmp(name, "v_", 2) == 0) return qn_deck_variable(deck, name + 2, value);
    const qn_status status =
        deck->language->keyword
            ? deck->language->keyword(deck->state, name, value)
            : qn_fail(QN_BAD_INPUT, "unknown name '%s' in a formula; a variable is written v_name",
                      name);
    if (status == QN_BAD_INPUT && qn_variable_find(deck, name))
        return qn_fail(status, "%s (for the variable, write v_%s)", qn_error_message(), name);
    if (status == QN_OK && !isfinite(*value))
        return qn_fail(QN_CHECK_FAILED, "%s is not finite: the simulation has broken down", name);
    return status;
}

void qn_variable_describe(const qn_variable *variable, qn_buffer *to) {
    const char *words = qn_buffer_text(&variable->words);
    for (size_t at = 0; at < variable->words.length; at += strlen(words + at) + 1)
        qn_buffer_print(to, "%s%s", at ? " " : "", words + at);
}

void qn_variables_warn_unused(const qn_deck *deck) {
    for (const qn_variable *unused = deck->variables; unused; unused = unused->next) {
        if (!unused->from_flag || unused->used) continue;
        qn_nearest nearest = {.word = unused->name};
        for (const qn_variable *other = deck->variables; other; other = other->next)
            if (other->used) qn_nearest_offer(&nearest, other->name, strlen(other->name));
        if (nearest.name)
            qn_console_warn(deck->console, "the deck never used -var %s; did you mean '%s'?",
                            unused->name, nearest.name);
        else
            qn_console_warn(deck->console, "the deck never used -var %s", unused->name);
    }
}

void qn_variables_free(qn_variable *variables) {
    while (variables) {
        qn_variable *next = variables->next;
        qn_buffer_free(&variables->words);
        free(variables);
        variables = next;
    }
}
