/* A file written under a temporary name, which takes the place of its path only when it is whole.
 */
#ifndef QUERN_IO_REPLACEMENT_H
#define QUERN_IO_REPLACEMENT_H

#include <limits.h>

#include <quern/status.h>

/* All zeros is none. */
typedef struct {
    bool begun;
    int descriptor;
    char target[PATH_MAX], temporary[PATH_MAX];
} qn_replacement;

/* Creates an empty temporary file, open for writing. A symbolic link is written through. */
qn_status qn_replacement_begin(qn_replacement *replacement, const char *path) QN_MUST_CHECK;

/* Puts the file on the disk and renames it, or else removes it. */
qn_status qn_replacement_commit(qn_replacement *replacement) QN_MUST_CHECK;

/* Removes the file unless it was committed. */
void qn_replacement_abandon(qn_replacement *replacement);

/* The failure for an errno: the disk's fault or the path's. */
qn_status qn_cannot_write(const char *path, int error);

#endif
