/* The file behind a qn_text_output, which takes each rank's bytes in rank order. */
#ifndef QUERN_IO_TEXT_FILE_H
#define QUERN_IO_TEXT_FILE_H

#include <quern/text_output.h>

#include "replacement.h"

enum { QN_TEXT_PIECE_BYTES = 1 << 20 };

typedef struct {
    qn_comm *comm;
    char path[PATH_MAX];
    qn_replacement replacement;
    int descriptor;   /* on rank 0, or on every rank if they write in parallel; otherwise -1 */
    bool in_parallel; /* and not through rank 0 */
    int error;        /* the errno of the first failed write */
} qn_text_file;

/* Collective. The caller closes the file, even after a failure. */
qn_status qn_text_file_open(qn_comm *comm, const char *path, qn_text_mode mode,
                            qn_text_file *file) QN_MUST_CHECK;

/* Collective. `bytes` has room for at least a piece, and rank 0's are overwritten. */
qn_status qn_text_file_write(qn_text_file *file, char *bytes, int64_t length) QN_MUST_CHECK;

/* Collective. Puts a replacement in its place. */
qn_status qn_text_file_commit(qn_text_file *file) QN_MUST_CHECK;

/* Local. */
void qn_text_file_close(qn_text_file *file);

#endif
