/* What error messages say about a word that was not understood. */
#ifndef QUERN_DECK_ADVICE_H
#define QUERN_DECK_ADVICE_H

#include <quern/args.h>

/* The closest of the names offered so far, if any is close enough to be a slip for `word`. */
typedef struct {
    const char *word;
    const char *name; /* NULL if none is; not zero-terminated */
    int length, distance;
} qn_nearest;

void qn_nearest_offer(qn_nearest *nearest, const char *name, size_t length);
void qn_nearest_offer_choices(qn_nearest *nearest, const char *choices);

/* Fails with "unknown WHAT 'word'; " and the best advice there is, or else `otherwise`. */
qn_status qn_fail_nearest(const char *what, const qn_nearest *nearest, const char *otherwise);

/* Fails for a word that a peer knows, and lists the `choices` that there are here. */
qn_status qn_fail_unsupported(const char *what, const char *word, const char *choices);

/* Names a character in `text` that a word processor put in for a plain one, or gives NULL. */
const char *qn_odd_character(const char *text);

#endif
