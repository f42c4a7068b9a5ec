/* The one reader of text files: decks and data files of any size.
 *
 * Rank 0 reads a block at a time and broadcasts it, so every call that reads is collective, and all
 * ranks see every line, except in qn_text_share_rows. CRLF, a byte-order mark, a missing last
 * newline and compression by gzip make no difference; UTF-16 and binary files are refused.
 *
 *     while (qn_text_more(text)) {
 *         qn_args *row = qn_text_row(text);
 *         mass = qn_arg_positive(row, "mass");
 *         QN_TRY(qn_args_end(row));
 *     }
 *
 * Faults stick to the text as they do to arguments (args.h), and name the file and line. */
#ifndef QUERN_TEXT_H
#define QUERN_TEXT_H

#include <quern/args.h>

QN_BEGIN_C

typedef struct qn_comm qn_comm;
typedef struct qn_text qn_text;

enum {
    QN_LINE_LIMIT = 65536, /* bytes in a line, also once joined and substituted */
    QN_PATH_LIMIT = 4096
};

/* Collective over `comm`; with NULL this process reads alone. A NULL path is standard input. The
 * caller owns *text. Apps use qn_deck_read, which also looks beside the deck. */
qn_status qn_text_open(qn_comm *comm, const char *path, qn_text **text) QN_MUST_CHECK;

/* Reads `size` bytes, which are borrowed, as a file called `name`. Not collective. */
qn_status qn_text_open_memory(const char *name, const char *bytes, size_t size,
                              qn_text **text) QN_MUST_CHECK;

/* Not collective. Accepts NULL. */
void qn_text_close(qn_text *text);

/* Passes over blank lines and # comments, and says whether a row follows. False after a fault. */
bool qn_text_more(qn_text *text);

/* The words of the next line that has any before a #. The end of the file is a fault. The text owns
 * the row, which is the same object every time. */
qn_args *qn_text_row(qn_text *text);

/* Makes the next qn_text_row give the latest row again, from its first word. */
void qn_text_unread(qn_text *text);

/* What followed # on the latest row, without surrounding blanks; "" if nothing did. */
const char *qn_text_comment(const qn_text *text);

/* The next line as it stands, even if blank: for titles. NULL at the end or after a fault. It lasts
 * until the next read. */
const char *qn_text_line(qn_text *text);

/* `count` reals laid out freely over the rows that follow. Words after them on the last row are
 * ignored. */
qn_status qn_text_reals(qn_text *text, const char *what, int64_t count,
                        double *values) QN_MUST_CHECK;

/* Takes a row, the `number`-th from 0. It may use nothing of the text but `row`. */
typedef qn_status qn_row_reader(void *context, int64_t number, qn_args *row);

/* Gives each of the next `rows` rows to `reader` on one rank only; *found is less if the file ends
 * first. All ranks get the fault that comes first in the file. Each rank reads only its share of a
 * large, plain file that all can open. Any other still passes from rank 0 to all. */
qn_status qn_text_share_rows(qn_text *text, int64_t rows, qn_row_reader *reader, void *context,
                             int64_t *found) QN_MUST_CHECK;

/* Records a fault of the caller's at the latest line, and returns QN_BAD_INPUT. */
qn_status qn_text_fail(qn_text *text, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* The first fault, in reading or in any row. */
qn_status qn_text_status(const qn_text *text) QN_MUST_CHECK;

const char *qn_text_name(const qn_text *text);
int64_t qn_text_line_number(const qn_text *text);

QN_END_C

#endif
