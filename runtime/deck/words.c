#include "words.h"

#include <string.h>

static bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\f');
}

/* The quote that opens a word at `at`, or NULL. An apostrophe inside a word opens nothing. */
static const char *opening_quote(const char *line, const char *at) {
    if ((*at != '"' && *at != '\'') || (at > line && !is_blank(at[-1]))) return NULL;
    if (strncmp(at, "\"\"\"", 3) == 0) return "\"\"\"";
    return *at == '"' ? "\"" : "'";
}

size_t qn_quoted_length(const char *line, const char *at) {
    const char *quote = opening_quote(line, at);
    if (!quote) return 0;
    const char *close = strstr(at + strlen(quote), quote);
    return close ? (size_t)(close - at) + strlen(quote) : strlen(at);
}

size_t qn_uncommented_length(const char *line) {
    const char *at = line;
    while (*at && *at != '#') {
        const size_t quoted = qn_quoted_length(line, at);
        at += quoted ? quoted : 1;
    }
    return (size_t)(at - line);
}

static void add_word(qn_args *args, const char *word, size_t length) {
    qn_buffer_add(&args->starts, &args->letters.length, sizeof(size_t));
    qn_buffer_add(&args->letters, word, length);
    qn_buffer_add(&args->letters, "", 1);
    args->count++;
}

static qn_status add_quoted_word(qn_args *args, const char *quote, const char **at,
                                 const char *end) {
    const char *word = *at + strlen(quote);
    const char *close = strstr(word, quote);
    if (!close || close >= end)
        return qn_fail(QN_BAD_INPUT, "the quote %s is never closed; add the closing one", quote);
    *at = close + strlen(quote);
    if (*at < end && !is_blank(**at))
        return qn_fail(QN_BAD_INPUT, "a blank must follow the closing quote %s", quote);
    add_word(args, word, (size_t)(close - word));
    return QN_OK;
}

static qn_status add_words(qn_args *args, const char *line, const char *end, bool quotes) {
    for (const char *at = line; at < end;) {
        const char *quote = quotes ? opening_quote(line, at) : NULL;
        if (quote) {
            QN_TRY(add_quoted_word(args, quote, &at, end));
        } else if (is_blank(*at)) {
            at++;
        } else {
            const char *word = at;
            while (at < end && !is_blank(*at)) at++;
            add_word(args, word, (size_t)(at - word));
        }
    }
    QN_TRY(qn_buffer_status(&args->starts));
    return qn_buffer_status(&args->letters);
}

qn_status qn_args_split(qn_args *args, const char *line, size_t length, bool quotes) {
    qn_buffer_cut(&args->letters, 0);
    qn_buffer_cut(&args->starts, 0);
    qn_buffer_cut(&args->tried, 0);
    args->count = args->next = 0;
    const qn_status status = add_words(args, line, line + length, quotes);
    if (status != QN_OK) args->count = 0;
    return status;
}

const char *qn_args_at(const qn_args *args, int index) {
    size_t start = 0;
    memcpy(&start, args->starts.bytes + (size_t)index * sizeof start, sizeof start);
    return args->letters.bytes + start;
}

void qn_args_free(qn_args *args) {
    qn_buffer_free(&args->letters);
    qn_buffer_free(&args->starts);
    qn_buffer_free(&args->tried);
    qn_buffer_free(&args->fault);
}
