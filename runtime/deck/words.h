/* A line cut into words, and the cursor over them that args.h reads through. */
#ifndef QUERN_DECK_WORDS_H
#define QUERN_DECK_WORDS_H

#include "buffer.h"

#include <quern/deck.h>

#define QN_BLANKS " \t\n\f\v"

struct qn_args {
    const char *file; /* borrowed */
    int64_t line;
    const char *command;
    qn_dialect dialect;
    qn_console *console; /* for warnings; may be NULL */

    qn_buffer letters; /* the words, each followed by a zero byte */
    qn_buffer starts;  /* the size_t offset of each in `letters` */
    int count, next;

    qn_buffer tried; /* the keywords that qn_arg_is has tried on the next word, between bars */
    qn_status status;
    qn_buffer fault;
};

/* The length of the quoted word that starts at `at` within `line`, with its quotes: 0 if none
 * starts there, and the rest of the line if it is never closed. */
size_t qn_quoted_length(const char *line, const char *at);

/* The length of a deck's line without its comment. */
size_t qn_uncommented_length(const char *line);

/* Replaces the words with those of line[0, length). With `quotes`, quoted text is one word. */
qn_status qn_args_split(qn_args *args, const char *line, size_t length, bool quotes) QN_MUST_CHECK;

/* Makes the current error the cursor's fault, unless it has one, and returns that fault. */
qn_status qn_args_stick(qn_args *args, qn_status status);

/* Copies the name of a style without its accelerator suffix. */
void qn_plain_style(const char *word, char *plain, size_t size);

const char *qn_args_at(const qn_args *args, int index);
void qn_args_free(qn_args *args);

#endif
