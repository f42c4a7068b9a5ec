#include "unfinished.h"

#include <stdio.h>
#include <unistd.h>

#include "hdf5_file.h"

const char *qn_file_temporary(const qn_file *file) {
    return file->replacement.temporary;
}

void qn_file_mark_beginning(qn_file *file) {
    file->beginning = file->writes;
}

bool qn_file_has_grown(const qn_file *file) {
    return file->writes > file->beginning;
}

void qn_file_resume(qn_file *file) {
    file->status = QN_OK;
}

/* If it cannot be renamed, the temporary name serves. */
static void give_name(const qn_file *file, const char *label, char name[PATH_MAX]) {
    const char *temporary = file->replacement.temporary;
    if (qn_move_beside(temporary, file->path, label, name) != QN_OK)
        (void)snprintf(name, PATH_MAX, "%s", temporary);
}

void qn_file_keep(qn_file *file, const char *label, char name[PATH_MAX]) {
    qn_file_resume(file);
    (void)qn_file_seal(file);
    if (file->replacement.begun && qn_file_has_grown(file)) {
        (void)fsync(file->replacement.descriptor);
        give_name(file, label, name);
        qn_replacement_release(&file->replacement);
    }
    qn_file_close(file);
}

void qn_file_keep_as_flushed(qn_file *file, const char *label, char name[PATH_MAX]) {
    if (file->flushed > file->beginning)
        give_name(file, label, name);
    else
        (void)unlink(file->replacement.temporary);
}
