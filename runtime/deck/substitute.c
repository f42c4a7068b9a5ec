/* $x, ${name}, $(formula) and $(formula:format). */
#include "interpreter.h"

#include <string.h>

static qn_status paste_formula(qn_deck *deck, char *formula, qn_buffer *to) {
    char *colon = strchr(formula, ':');
    if (colon) *colon = '\0';
    double value = 0;
    char number[1024];
    QN_TRY(qn_deck_evaluate(deck, formula, &value));
    QN_TRY(qn_format_number(number, sizeof number, colon ? colon + 1 : "%.20g", value));
    qn_buffer_add(to, number, strlen(number));
    return QN_OK;
}

static const char *closing_bracket(const char *open) {
    if (*open == '{') return strchr(open, '}');
    int depth = 0;
    for (const char *at = open; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0) return at;
    }
    return NULL;
}

/* Pastes what the $ at *at stands for, and moves past it. */
static qn_status expand(qn_deck *deck, const char **at, qn_buffer *to) {
    const char *first = *at + 1;
    if (*first != '{' && *first != '(') {
        if (qn_name_length(first) == 0)
            return qn_fail(QN_BAD_INPUT, "a name must follow $; write $x, ${name} or $(formula)");
        const char name[] = {*first, '\0'};
        *at = first + 1;
        return qn_variable_paste(deck, name, to);
    }
    const char *close = closing_bracket(first);
    if (!close) return qn_fail(QN_BAD_INPUT, "'%.80s' lacks its closing bracket", *at);
    *at = close + 1;
    qn_buffer inside = {0};
    qn_buffer_add(&inside, first + 1, (size_t)(close - first - 1));
    qn_status status = qn_buffer_status(&inside);
    if (status == QN_OK)
        status = *first == '{' ? qn_variable_paste(deck, inside.bytes, to)
                               : paste_formula(deck, inside.bytes, to);
    qn_buffer_free(&inside);
    return status;
}

qn_status qn_substitute(qn_deck *deck, const char *text, bool quotes, qn_buffer *to) {
    qn_buffer_cut(to, 0);
    for (const char *at = text; *at;) {
        if (*at == '$') {
            QN_TRY(expand(deck, &at, to));
        } else {
            const size_t quoted = quotes ? qn_quoted_length(text, at) : 0;
            const size_t length = quoted ? quoted : 1 + strcspn(at + 1, "$\"'");
            qn_buffer_add(to, at, length);
            at += length;
        }
        if (to->length > QN_LINE_LIMIT)
            return qn_fail(QN_BAD_INPUT,
                           "with its variables, the line is longer than the limit of %d bytes",
                           QN_LINE_LIMIT);
    }
    return qn_buffer_status(to);
}

qn_status qn_deck_substitute(qn_deck *deck, const char *text, char *to, size_t size) {
    qn_buffer plain = {0};
    qn_status status = qn_substitute(deck, text, false, &plain);
    if (status == QN_OK && plain.length >= size)
        status = qn_fail(QN_BAD_INPUT, "'%.80s' is longer than %zu characters", text, size - 1);
    snprintf(to, size, "%s", status == QN_OK ? qn_buffer_text(&plain) : "");
    qn_buffer_free(&plain);
    return status;
}
