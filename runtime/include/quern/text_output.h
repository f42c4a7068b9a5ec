/* A text file that all ranks write, in rank order: dumps and data files. Each rank prints to its
 * own buffer and writes it at its offset, on one node or a parallel file system. Pipes and other
 * files are written by rank 0, a piece at a time. For rows sorted by id, see items.h.
 * A file whose name ends in .gz is compressed. */
#ifndef QUERN_TEXT_OUTPUT_H
#define QUERN_TEXT_OUTPUT_H

#include <quern/comm.h>

QN_BEGIN_C

typedef struct qn_text_output qn_text_output;

typedef enum {
    QN_TEXT_REPLACE, /* under a temporary name, until qn_text_output_commit */
    QN_TEXT_STREAM,  /* emptied at once, and readable as it grows */
    QN_TEXT_APPEND   /* the same, after what the file holds */
} qn_text_mode;

/* Collective. The caller owns *output. */
qn_status qn_text_output_open(qn_comm *comm, const char *path, qn_text_mode mode,
                              qn_text_output **output) QN_MUST_CHECK;

/* Local. If memory runs out, the next flush says so. */
void qn_text_output_print(qn_text_output *output, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* Collective. Writes what rank 0 has printed since the last flush, then rank 1's, and so on. */
qn_status qn_text_output_flush(qn_text_output *output) QN_MUST_CHECK;

/* Collective. Flushes and finishes the file, and frees `output` even if that fails. */
qn_status qn_text_output_commit(qn_text_output *output) QN_MUST_CHECK;

/* Local. Frees `output` without flushing; a stream keeps what was flushed, and a replacement is
 * removed. Accepts NULL. */
void qn_text_output_close(qn_text_output *output);

/* Local. Puts the step, in at least `digits` digits, in place of a * in a dump's or restart's name.
 */
qn_status qn_path_at_step(const char *name, int64_t step, int digits, char *path,
                          size_t size) QN_MUST_CHECK;

QN_END_C

#endif
