/* Keeping a file that will not be committed, beside the path that it was meant for. */
#ifndef QUERN_IO_UNFINISHED_H
#define QUERN_IO_UNFINISHED_H

#include <quern/file.h>

#include <limits.h>

/* Local. The name that the file has while it is written. The file owns it. */
const char *qn_file_temporary(const qn_file *file);

/* Both local. What has been written up to the mark is not worth keeping by itself. */
void qn_file_mark_beginning(qn_file *file);
bool qn_file_has_grown(const qn_file *file);

/* On all ranks or none. Lets writes be tried again after one has failed. */
void qn_file_resume(qn_file *file);

/* Collective. Closes and frees the file. If it has grown it gets a name of its own with `label` in
 * it, which rank 0 gets in `name`; if not it is removed. */
void qn_file_keep(qn_file *file, const char *label, char name[PATH_MAX]);

/* Local. The same for what was last flushed, by the one rank that is about to abort the job. */
void qn_file_keep_as_flushed(qn_file *file, const char *label, char name[PATH_MAX]);

#endif
