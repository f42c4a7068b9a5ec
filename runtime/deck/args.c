#include "console.h"
#include "words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Faults ---- */

qn_status qn_args_stick(qn_args *args, qn_status status) {
    if (args->status == QN_OK && status != QN_OK) {
        args->status = qn_fail_at(status, args->file, args->line);
        qn_buffer_print(&args->fault, "%s", qn_error_message());
    }
    return qn_args_status(args);
}

qn_status qn_args_status(const qn_args *args) {
    if (args->status == QN_OK) return QN_OK;
    return qn_fail(args->status, "%s", qn_buffer_text(&args->fault));
}

qn_status qn_args_fail(qn_args *args, const char *format, ...) {
    char cause[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    (void)qn_args_stick(args, qn_fail(QN_BAD_INPUT, "%s", cause));
    return QN_BAD_INPUT;
}

/* The current error becomes the fault, with the command's name before it. */
static void refuse(qn_args *args) {
    (void)qn_args_fail(args, "%s%s%s", args->command, args->command[0] ? ": " : "",
                       qn_error_message());
}

#define REFUSE(args, ...) ((void)qn_fail(QN_BAD_INPUT, __VA_ARGS__), refuse(args))

qn_status qn_args_end(qn_args *args) {
    if (qn_args_left(args) > 0) {
        if (args->tried.length > 0)
            qn_arg_unknown(args, "keyword");
        else
            REFUSE(args, "unexpected word '%.80s'; remove it", qn_arg_peek(args, 0));
    }
    return qn_args_status(args);
}

/* ---- Words ---- */

const char *qn_args_command(const qn_args *args) {
    return args->command;
}

int qn_args_left(const qn_args *args) {
    return args->status == QN_OK ? args->count - args->next : 0;
}

const char *qn_arg_peek(const qn_args *args, int ahead) {
    return ahead >= 0 && ahead < qn_args_left(args) ? qn_args_at(args, args->next + ahead) : "";
}

/* NULL after a fault. */
static const char *take(qn_args *args, const char *what) {
    if (args->status != QN_OK) return NULL;
    if (args->next == args->count) {
        REFUSE(args, "%s is missing; add it to the line", what);
        return NULL;
    }
    qn_buffer_cut(&args->tried, 0);
    return qn_args_at(args, args->next++);
}

const char *qn_arg_word(qn_args *args, const char *what) {
    const char *word = take(args, what);
    return word ? word : "";
}

void qn_arg_copy(qn_args *args, const char *what, char *to, size_t size) {
    const char *word = qn_arg_word(args, what);
    const bool fits = strlen(word) < size;
    if (!fits) REFUSE(args, "%s '%.80s' is longer than %zu characters", what, word, size - 1);
    snprintf(to, size, "%s", fits ? word : "");
}

void qn_args_skip(qn_args *args, int count) {
    for (int i = 0; i < count && take(args, "a value"); i++) continue;
}

bool qn_arg_is(qn_args *args, const char *keyword) {
    if (qn_args_left(args) > 0 && strcmp(qn_arg_peek(args, 0), keyword) == 0)
        return take(args, keyword) != NULL;
    if (qn_find_choice(keyword, qn_buffer_text(&args->tried)) < 0)
        qn_buffer_print(&args->tried, "%s%s", args->tried.length ? "|" : "", keyword);
    return false;
}

void qn_arg_unknown(qn_args *args, const char *what) {
    if (qn_args_left(args) == 0) {
        (void)take(args, what);
        return;
    }
    (void)qn_fail_unknown(what, qn_arg_peek(args, 0), qn_buffer_text(&args->tried));
    refuse(args);
}

/* ---- Numbers ---- */

static qn_status truncate_real(const qn_args *args, const char *what, const char *word,
                               int64_t *value) {
    double real = 0;
    QN_TRY(qn_parse_real(word, &real));
    if (fabs(real) >= 0x1p63)
        return qn_fail(QN_BAD_INPUT, "'%.80s' is too large for a 64-bit integer", word);
    *value = (int64_t)real;
    const long long prefix = strtoll(word, NULL, 10);
    char difference[64] = "";
    if (prefix != *value) snprintf(difference, sizeof difference, " (SPARTA reads %lld)", prefix);
    qn_console_warn(args->console, "%s:%" PRId64 ": %s: %s %.80s is truncated to %" PRId64 "%s",
                    args->file, args->line, args->command, what, word, *value, difference);
    return QN_OK;
}

int64_t qn_arg_int(qn_args *args, const char *what, int64_t min, int64_t max) {
    const int64_t harmless = QN_MAX(min, QN_MIN(0, max));
    const char *word = take(args, what);
    if (!word) return harmless;
    int64_t value = 0;
    qn_status status = qn_parse_int(word, &value);
    if (status != QN_OK && args->dialect == QN_DIALECT_SPARTA)
        status = truncate_real(args, what, word, &value);
    if (status != QN_OK)
        REFUSE(args, "%s %s", what, qn_error_message());
    else if (value < min)
        REFUSE(args, "%s must be at least %" PRId64 ", not %.80s", what, min, word);
    else if (value > max)
        REFUSE(args, "%s must be at most %" PRId64 ", not %.80s", what, max, word);
    return args->status == QN_OK ? value : harmless;
}

/* The word, or NULL after a fault. */
static const char *take_real(qn_args *args, const char *what, double *value) {
    const char *word = take(args, what);
    if (!word || qn_parse_real(word, value) == QN_OK) return word;
    REFUSE(args, "%s %s", what, qn_error_message());
    return NULL;
}

double qn_arg_real_in(qn_args *args, const char *what, double min, double max) {
    double value = 0;
    const char *word = take_real(args, what, &value);
    if (word && value < min) REFUSE(args, "%s must be at least %g, not %.80s", what, min, word);
    if (word && value > max) REFUSE(args, "%s must be at most %g, not %.80s", what, max, word);
    return args->status == QN_OK ? value : fmax(min, fmin(0, max));
}

double qn_arg_real(qn_args *args, const char *what) {
    return qn_arg_real_in(args, what, -DBL_MAX, DBL_MAX);
}

double qn_arg_nonnegative(qn_args *args, const char *what) {
    return qn_arg_real_in(args, what, 0, DBL_MAX);
}

double qn_arg_positive(qn_args *args, const char *what) {
    double value = 0;
    const char *word = take_real(args, what, &value);
    if (word && value <= 0) REFUSE(args, "%s must be greater than 0, not %.80s", what, word);
    return args->status == QN_OK ? value : 1;
}

/* ---- Choices ---- */

static int choose(qn_args *args, const char *what, const char *word, const char *choices) {
    const int index = qn_find_choice(word, choices);
    if (index >= 0) return index;
    (void)qn_fail_unknown(what, word, choices);
    refuse(args);
    return 0;
}

int qn_arg_choice(qn_args *args, const char *what, const char *choices) {
    const char *word = take(args, what);
    return word ? choose(args, what, word, choices) : 0;
}

int qn_arg_choice_of(qn_args *args, const char *what, const char *const *names, int count) {
    const char *word = take(args, what);
    if (!word) return 0;
    for (int i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0) return i;
    qn_buffer choices = {0};
    for (int i = 0; i < count; i++) qn_buffer_print(&choices, "%s%s", i ? "|" : "", names[i]);
    (void)qn_fail_unknown(what, word, qn_buffer_text(&choices));
    refuse(args);
    qn_buffer_free(&choices);
    return 0;
}

bool qn_arg_yes_no(qn_args *args, const char *what) {
    const char *word = take(args, what);
    if (!word) return false;
    const int index = qn_find_choice(word, "yes|on|true|no|off|false");
    if (index < 0) REFUSE(args, "%s must be yes or no, not '%.80s'", what, word);
    return index >= 0 && index < 3;
}

void qn_plain_style(const char *word, char *plain, size_t size) {
    snprintf(plain, size, "%s", word);
    for (char *slash = strchr(plain, '/'); slash; slash = strchr(slash + 1, '/'))
        if (qn_find_choice(slash + 1, "kk|kk/device|kk/host|omp|opt|gpu|intel") >= 0) {
            *slash = '\0';
            break;
        }
}

void qn_arg_only(qn_args *args, const char *what, bool setting) {
    const char *word = qn_arg_peek(args, 0);
    const bool known = qn_find_choice(word, setting ? "yes|on|true" : "no|off|false") >= 0;
    if (qn_arg_word(args, what) && !known)
        qn_args_fail(args, "`%s %.80s` is not supported; use %s", what, word,
                     setting ? "yes" : "no");
}

int qn_arg_style(qn_args *args, const char *what, const char *choices) {
    const char *word = take(args, what);
    if (!word) return 0;
    char plain[128];
    qn_plain_style(word, plain, sizeof plain);
    return choose(args, what, plain, choices);
}
