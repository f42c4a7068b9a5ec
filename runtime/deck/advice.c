#include "advice.h"

#include "buffer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_COMPARED = 48 };

const char *qn_odd_character(const char *text) {
    static const struct {
        const char *characters[6], *advice;
    } kinds[] = {
        {{"\u2212", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014"},
         "it has a typographic minus or dash, so type a plain -"},
        {{"\u00a0", "\u202f", "\u2009", "\u3000"},
         "it has a no-break or typographic space, so type a plain blank"},
        {{"\u2018", "\u2019", "\u201c", "\u201d"},
         "it has a typographic quote, so type a plain \" or '"},
        {{"\ufeff", "\u200b", "\u200e"},
         "it has an invisible character, such as a byte-order mark, so type it again"},
    };
    for (int k = 0; k < QN_COUNT_OF(kinds); k++)
        for (int c = 0; c < QN_COUNT_OF(kinds[k].characters) && kinds[k].characters[c]; c++)
            if (strstr(text, kinds[k].characters[c])) return kinds[k].advice;
    return NULL;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, int rows, const char *b, int columns) {
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (int i = 0; i <= rows; i++) cost[i][0] = i;
    for (int j = 0; j <= columns; j++) cost[0][j] = j;
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= columns; j++) {
            int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = QN_MIN(best, QN_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = QN_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

void qn_nearest_offer(qn_nearest *nearest, const char *name, size_t length) {
    const size_t typed = strlen(nearest->word);
    if (typed > LONGEST_COMPARED || length > LONGEST_COMPARED) return;
    const int distance = edit_distance(nearest->word, (int)typed, name, (int)length);
    const int longer = (int)QN_MAX(typed, length);
    if (distance > (longer + 1) / 3 || (nearest->name && distance >= nearest->distance)) return;
    *nearest = (qn_nearest){nearest->word, name, (int)length, distance};
}

void qn_nearest_offer_choices(qn_nearest *nearest, const char *choices) {
    while (*choices) {
        const size_t length = strcspn(choices, "|");
        qn_nearest_offer(nearest, choices, length);
        choices += length + (choices[length] == '|');
    }
}

qn_status qn_fail_nearest(const char *what, const qn_nearest *nearest, const char *otherwise) {
    const char *odd = qn_odd_character(nearest->word);
    if (nearest->name && !odd)
        return qn_fail(QN_BAD_INPUT, "unknown %s '%.80s'; did you mean '%.*s'?", what,
                       nearest->word, nearest->length, nearest->name);
    return qn_fail(QN_BAD_INPUT, "unknown %s '%.80s'; %s", what, nearest->word,
                   odd ? odd : otherwise);
}

int qn_find_choice(const char *word, const char *choices) {
    const size_t typed = strlen(word);
    for (int index = 0; choices && *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (length == typed && memcmp(word, choices, length) == 0) return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static void advise_choices(const char *choices, qn_buffer *to) {
    qn_buffer_print(to, "use ");
    for (const char *c = choices; *c; c++) {
        if (*c == '|')
            qn_buffer_print(to, "%s", strchr(c + 1, '|') ? ", " : " or ");
        else
            qn_buffer_add(to, c, 1);
    }
}

qn_status qn_fail_unknown(const char *what, const char *word, const char *choices) {
    qn_nearest nearest = {.word = word};
    qn_buffer list = {0};
    if (!choices || !*choices) return qn_fail_nearest(what, &nearest, "none is known here");
    qn_nearest_offer_choices(&nearest, choices);
    advise_choices(choices, &list);
    (void)qn_fail_nearest(what, &nearest, qn_buffer_text(&list));
    qn_buffer_free(&list);
    return QN_BAD_INPUT;
}

qn_status qn_fail_unsupported(const char *what, const char *word, const char *choices) {
    qn_buffer list = {0};
    advise_choices(choices, &list);
    (void)qn_fail(QN_BAD_INPUT, "the %s '%.80s' is not supported; %s", what, word,
                  qn_buffer_text(&list));
    qn_buffer_free(&list);
    return QN_BAD_INPUT;
}

/* Whether the message begins "file:12: ". A quote before that belongs to a user's word. */
static bool has_place(const char *message) {
    const char *end = strstr(message, ": ");
    if (!end) return false;
    const char *digits = end;
    while (digits > message && isdigit((unsigned char)digits[-1])) digits--;
    const char *quote = strstr(message, " '");
    return digits < end && digits > message && digits[-1] == ':' && (!quote || quote > end);
}

qn_status qn_fail_at(qn_status status, const char *file, int64_t line) {
    if (status == QN_OK || has_place(qn_error_message())) return status;
    return qn_fail(status, "%s:%" PRId64 ": %s", file, line, qn_error_message());
}
