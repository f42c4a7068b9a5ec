/* A file written under a temporary name, which takes the place of its path only when it is whole.
 */
#ifndef QUERN_IO_REPLACEMENT_H
#define QUERN_IO_REPLACEMENT_H

#include <limits.h>
#include <sys/types.h>

#include <quern/status.h>

/* All zeros is none. */
typedef struct {
    bool begun;
    int descriptor;
    mode_t permissions; /* while it is vacated */
    char target[PATH_MAX], temporary[PATH_MAX];
} qn_replacement;

/* Creates an empty temporary file, open for writing. A symbolic link is written through. */
qn_status qn_replacement_begin(qn_replacement *replacement, const char *path) QN_MUST_CHECK;

/* For a file that another library must create: the first removes the empty file, and the second
 * takes over the one that now has its name, and gives it the same permissions. */
qn_status qn_replacement_vacate(qn_replacement *replacement) QN_MUST_CHECK;
qn_status qn_replacement_adopt(qn_replacement *replacement) QN_MUST_CHECK;

/* Puts the file on the disk and renames it, or else removes it. */
qn_status qn_replacement_commit(qn_replacement *replacement) QN_MUST_CHECK;

/* Removes the file unless it was committed. */
void qn_replacement_abandon(qn_replacement *replacement);

/* Leaves the file to the caller, who has moved it. */
void qn_replacement_release(qn_replacement *replacement);

/* Makes an empty file that no other job has: for out.h5, out.LABEL-1.h5 or the first such name that
 * is free. The ending stays last, since readers go by it. */
qn_status qn_claim_beside(const char *path, const char *label, char name[PATH_MAX]) QN_MUST_CHECK;

/* Renames the file `from` to such a name. */
qn_status qn_move_beside(const char *from, const char *path, const char *label,
                         char name[PATH_MAX]) QN_MUST_CHECK;

/* The failure for an errno: the disk's fault or the path's. */
qn_status qn_cannot_write(const char *path, int error);

#endif
