/* What marks a file as one program's restart file. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "hdf5_file.h"

qn_status qn_restart_create(qn_comm *comm, const char *path, const char *kind, int version,
                            qn_file **file) {
    QN_TRY(qn_file_create_checked(comm, path, file));
    qn_file_set_text(*file, "/restart", "kind", kind);
    if (qn_file_set_i64(*file, "/restart", "format_version", version) == QN_OK) return QN_OK;
    const qn_status status = qn_file_commit(*file);
    *file = NULL;
    return status;
}

static qn_status check_mark(const qn_file *file, const char *kind, int newest, int *version) {
    const char *path = qn_file_path(file);
    if (!qn_file_has_attribute(file, "/restart", "kind"))
        return qn_fail(QN_BAD_INPUT, "%s is not a restart file of %s", path, kind);
    char *writer;
    QN_TRY(qn_file_get_text(file, "/restart", "kind", &writer));
    qn_status status = QN_OK;
    if (strcmp(writer, kind) != 0)
        status = qn_fail(QN_BAD_INPUT, "%s is a restart file of %s, not of %s", path, writer, kind);
    free(writer);
    QN_TRY(status);

    int64_t stored;
    QN_TRY(qn_file_get_i64(file, "/restart", "format_version", &stored));
    if (stored < 1 || stored > newest)
        return qn_fail(QN_BAD_INPUT,
                       "%s has restart format %" PRId64 ", and this %s reads formats 1 to %d; use "
                       "the release that wrote it, or a later one",
                       path, stored, kind, newest);
    if (version) *version = (int)stored;
    return QN_OK;
}

static qn_status agree(qn_comm *comm, qn_status status) {
    return comm ? qn_comm_agree(comm, status) : status;
}

qn_status qn_restart_open_together(qn_comm *comm, const char *path, const char *kind, int newest,
                                   int *version, qn_file **file) {
    qn_status status = comm ? qn_file_open_together(comm, path, file) : qn_file_open(path, file);
    if (status == QN_OK) status = agree(comm, check_mark(*file, kind, newest, version));
    if (status == QN_OK) status = qn_file_verify(*file, comm);
    if (status == QN_OK) return QN_OK;
    qn_file_close_together(*file);
    *file = NULL;
    return status;
}

qn_status qn_restart_open(const char *path, const char *kind, int newest, int *version,
                          qn_file **file) {
    return qn_restart_open_together(NULL, path, kind, newest, version, file);
}
