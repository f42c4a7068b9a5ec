/* The inside of a qn_text, for text.c and shared_rows.c. */
#ifndef QUERN_DECK_READER_H
#define QUERN_DECK_READER_H

#include "words.h"

#include <zlib.h>

enum { QN_TEXT_BLOCK_BYTES = 1 << 18 };

struct qn_text {
    qn_comm *comm;
    gzFile file; /* rank 0's; zlib passes on a file that is not compressed as it is */

    /* Gives the next block, which is short only at the end. NULL on ranks that are sent it. */
    qn_status (*fill)(qn_text *text, int64_t *bytes);
    char *name;
    bool is_named;        /* the name is a path */
    char *block;          /* NULL for text in memory */
    const char *at, *end; /* what is left of the block */
    int64_t offset;       /* of `end`, in the file */
    bool last_block;
    bool after_return; /* a line feed that comes next belongs to the line before */

    qn_buffer line;
    qn_buffer comment;
    qn_args row;  /* also holds the line number and the first fault */
    bool pending; /* the row has been split, and is still to be handed out */
};

/* Whether `at` has a byte, after reading the next block if need be. */
bool qn_text_has_bytes(qn_text *text);

/* Passes the line feed of a CRLF, so that `at` is the start of a line. */
void qn_text_finish_line(qn_text *text);

/* The two halves of qn_text_more: reading up to a line that has words, and splitting that. */
bool qn_text_find_row(qn_text *text);
void qn_text_split_row(qn_text *text);

/* Makes the current error the text's fault, as it is worded, unless it has one. */
void qn_text_keep_fault(qn_text *text, qn_status status);

/* All that the text holds but its name and its file. */
void qn_text_free_buffers(qn_text *text);

#endif
