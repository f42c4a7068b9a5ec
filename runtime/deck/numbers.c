/* Words to numbers, and numbers to text by a user's format. */
#include "advice.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static bool made_of(const char *word, const char *characters) {
    return word[0] != '\0' && word[strspn(word, characters)] == '\0';
}

static qn_status fail_not_a_number(const char *word) {
    const char *advice = qn_odd_character(word);
    if (!advice && strchr(word, ',') && made_of(word, DIGITS "+-.eE,"))
        advice = "it has a decimal comma or a separator, so write it as 1234.5";
    if (!advice && made_of(word, DIGITS "+-.eE*/^()") && strpbrk(word, "*/^("))
        advice = "a deck's formula goes inside $(...)";
    if (advice) return qn_fail(QN_BAD_INPUT, "'%.80s' is not a number; %s", word, advice);
    return qn_fail(QN_BAD_INPUT, "'%.80s' is not a finite number", word);
}

qn_status qn_parse_real(const char *word, double *value) {
    /* strtod alone would also take hexadecimal, "inf" and "nan". */
    if (!made_of(word, DIGITS "+-.eEdD")) return fail_not_a_number(word);
    char *end = NULL, respelled[128];
    double parsed = strtod(word, &end);

    /* Fortran writes a double's exponent with a D. */
    if ((*end == 'D' || *end == 'd') && strlen(word) < sizeof respelled) {
        snprintf(respelled, sizeof respelled, "%.*se%s", (int)(end - word), word, end + 1);
        parsed = strtod(respelled, &end);
    }
    if (*end != '\0') return fail_not_a_number(word);
    if (!isfinite(parsed))
        return qn_fail(QN_BAD_INPUT, "'%.80s' is too large for a finite number", word);
    *value = parsed;
    return QN_OK;
}

qn_status qn_parse_int(const char *word, int64_t *value) {
    if (!made_of(word + (word[0] == '-' || word[0] == '+'), DIGITS)) {
        double real = 0;
        QN_TRY(qn_parse_real(word, &real));
        return qn_fail(QN_BAD_INPUT, "'%.80s' is not an integer; write it with digits only", word);
    }
    errno = 0;
    const long long parsed = strtoll(word, NULL, 10);
    if (errno == ERANGE)
        return qn_fail(QN_BAD_INPUT, "'%.80s' is too large for a 64-bit integer", word);
    *value = parsed;
    return QN_OK;
}

/* The next % that is not part of a %%. */
static const char *find_conversion(const char *format) {
    const char *at = strchr(format, '%');
    while (at && at[1] == '%') at = strchr(at + 2, '%');
    return at;
}

/* Passes over flags, width and precision; NULL if a field has more than three digits. */
static const char *skip_layout(const char *at) {
    at += strspn(at, "-+ #0");
    size_t digits = strspn(at, DIGITS);
    if (digits <= 3 && at[digits] == '.') {
        at += digits + 1;
        digits = strspn(at, DIGITS);
    }
    return digits <= 3 ? at + digits : NULL;
}

qn_status qn_format_number(char *to, size_t size, const char *format, double value) {
    char safe[256];
    const char *start = strlen(format) + 3 < sizeof safe ? find_conversion(format) : NULL;
    const char *layout_end = start ? skip_layout(start + 1) : NULL;
    const char *letter = layout_end ? layout_end + QN_MIN(strspn(layout_end, "l"), 2U) : NULL;
    if (!letter || !*letter || !strchr("dieEfFgG", *letter) || find_conversion(letter + 1))
        return qn_fail(QN_BAD_INPUT,
                       "'%.80s' is not a format for one number; write one like %%.6g or %%8d",
                       format);

    const bool integer = *letter == 'd' || *letter == 'i';
    const bool fits = fabs(value) < 0x1p63;
    const char real[] = {*letter, '\0'};
    const char *conversion = !integer ? real : fits ? "lld" : "g";
    snprintf(safe, sizeof safe, "%.*s%s%s", (int)(layout_end - format), format, conversion,
             letter + 1);
    const int length = integer && fits ? snprintf(to, size, safe, (long long)value)
                                       : snprintf(to, size, safe, value);
    if (length < 0 || (size_t)length >= size)
        return qn_fail(QN_BAD_INPUT, "the format '%.80s' gives more than %zu characters", format,
                       size - 1);
    return QN_OK;
}
