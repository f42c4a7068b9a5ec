/* Beginning and ending files, and what keeps a failed write from doing harm. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <quern/exec.h>

#include "../comm/group.h"
#include "hdf5_file.h"

/* A kill during a flush can spoil the newest frames, so flushes get one part in this of the time.
 */
enum { FLUSH_RARITY = 200 };

qn_status qn_file_new(const char *path, qn_file **file) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    *file = calloc(1, sizeof **file);
    if (!*file) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the file %s", path);
    (*file)->id = (*file)->with_parents = (*file)->together = H5I_INVALID_HID;
    (void)snprintf((*file)->path, sizeof(*file)->path, "%s", path);
    return QN_OK;
}

qn_status qn_file_status(const qn_file *file) {
    return file->status == QN_OK ? QN_OK : qn_fail(file->status, "%s", file->message);
}

qn_status qn_file_agree(qn_file *file, qn_status status) {
    QN_TRY(qn_file_status(file));
    file->status = qn_comm_agree(file->comm, status);
    if (file->status != QN_OK)
        (void)snprintf(file->message, sizeof file->message, "%s", qn_error_message());
    return file->status;
}

qn_status qn_file_check_writable(qn_comm *comm, const char *path) {
    qn_replacement trial = {0};
    const qn_status status = comm->rank == 0 ? qn_replacement_begin(&trial, path) : QN_OK;
    qn_replacement_abandon(&trial);
    return qn_comm_agree(comm, status);
}

static qn_status begin_temporary(qn_file *file) {
    qn_replacement *replacement = &file->replacement;
    qn_status status = QN_OK;
    if (file->comm->rank == 0) status = qn_replacement_begin(replacement, file->path);
    QN_TRY(qn_file_agree(file, status));
    qn_comm_broadcast(file->comm, 0, replacement->temporary, sizeof replacement->temporary);

    /* Creating the HDF5 file empties it, so this claim only shows that there is room to begin. */
    QN_TRY(qn_file_reserve(file, 0));
    file->reserved = 0;
    return QN_OK;
}

static qn_status create_hdf5(qn_file *file) {
    const hid_t access = qn_hdf5_access_to_write(file->comm);
    /* In this form of the format, the file's structure has checksums of HDF5's own. */
    if (file->checked) H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    file->id = H5Fcreate(file->replacement.temporary,
                         file->comm->size > 1 ? H5F_ACC_EXCL : H5F_ACC_TRUNC, H5P_DEFAULT, access);
    qn_status status = QN_OK;
    if (file->id < 0)
        status = qn_fail(QN_SYSTEM_FAILED, "cannot write %s: %s; can all nodes reach its folder?",
                         file->path, qn_hdf5_cause());
    qn_hdf5_release(access);
    return status;
}

static qn_status begin_hdf5(qn_file *file) {
    file->with_parents = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(file->with_parents, 1);
    file->together = H5Pcreate(H5P_DATASET_XFER);
    if (qn_io_is_collective(file->comm)) H5Pset_dxpl_mpio(file->together, H5FD_MPIO_COLLECTIVE);

    /* A file's stripes are settled when it is made, so MPI must be the one to make it. */
    const bool remakes = file->comm->size > 1 && file->comm->rank == 0;
    QN_TRY(qn_file_agree(file, remakes ? qn_replacement_vacate(&file->replacement) : QN_OK));
    QN_TRY(qn_file_agree(file, create_hdf5(file)));
    QN_TRY(qn_file_agree(file, remakes ? qn_replacement_adopt(&file->replacement) : QN_OK));
    return qn_file_reserve(file, 0);
}

static qn_status create(qn_comm *comm, const char *path, bool checked, qn_file **file) {
    qn_status status = qn_comm_agree(comm, qn_file_new(path, file));
    if (status == QN_OK && *file) {
        (*file)->comm = comm;
        (*file)->checked = checked;
        status = begin_temporary(*file);
        if (status == QN_OK) status = begin_hdf5(*file);
    }
    if (status == QN_OK) return QN_OK;
    qn_file_close(*file);
    *file = NULL;
    return status;
}

qn_status qn_file_create(qn_comm *comm, const char *path, qn_file **file) {
    return create(comm, path, false, file);
}

qn_status qn_file_create_checked(qn_comm *comm, const char *path, qn_file **file) {
    return create(comm, path, true, file);
}

/* Gives back the disk that was claimed ahead. Only a closed file tells where its contents end,
 * since HDF5's MPI driver does not. */
static qn_status return_spare_disk(const qn_file *file) {
    if (file->comm->rank != 0) return QN_OK;
    const hid_t access = qn_hdf5_access_alone();
    const hid_t closed = H5Fopen(file->replacement.temporary, H5F_ACC_RDONLY, access);
    const ssize_t bytes = closed < 0 ? -1 : H5Fget_file_image(closed, NULL, 0);
    const qn_status status = qn_hdf5_wrote(file, "/", bytes);
    qn_hdf5_release(closed);
    qn_hdf5_release(access);
    if (status != QN_OK || ftruncate(file->replacement.descriptor, bytes) == 0) return status;
    return qn_cannot_write(file->path, errno);
}

qn_status qn_file_flush(qn_file *file) {
    QN_TRY(qn_file_reserve(file, 0));
    const double start = qn_seconds();
    QN_TRY(qn_file_agree(file, qn_hdf5_wrote(file, "/", H5Fflush(file->id, H5F_SCOPE_LOCAL))));
    file->flushed = file->writes;
    file->next_flush = start + FLUSH_RARITY * (qn_seconds() - start);
    return qn_file_claim_again(file);
}

qn_status qn_file_flush_now_and_then(qn_file *file) {
    QN_TRY(qn_file_status(file));
    const bool due = file->flushed == file->beginning || qn_seconds() >= file->next_flush;
    return qn_comm_any(file->comm, due) ? qn_file_flush(file) : QN_OK;
}

qn_status qn_file_seal(qn_file *file) {
    if (!file->comm) return qn_file_reserve(file, 0);
    qn_status status = qn_hdf5_wrote(file, "/", H5Fflush(file->id, H5F_SCOPE_LOCAL));
    status = qn_file_agree(file, status);
    const herr_t closed = H5Fclose(file->id);
    file->id = H5I_INVALID_HID;
    QN_TRY(qn_file_agree(file, status == QN_OK ? qn_hdf5_wrote(file, "/", closed) : status));
    return qn_file_agree(file, return_spare_disk(file));
}

qn_status qn_file_commit(qn_file *file) {
    if (file->checked) qn_file_add_checksums(file);
    qn_status status = qn_file_seal(file);
    if (status == QN_OK)
        status = qn_file_agree(
            file, file->replacement.begun ? qn_replacement_commit(&file->replacement) : QN_OK);
    qn_file_close(file);
    return status;
}

void qn_file_close(qn_file *file) {
    if (!file) return;
    /* Closing a shared file is collective, so HDF5 is left to do it when MPI ends. */
    if (file->comm ? file->comm->size == 1 : !file->opened_together) qn_hdf5_release(file->id);
    qn_hdf5_release(file->with_parents);
    qn_hdf5_release(file->together);
    /* Any rank may be the only one to get here before the job is aborted. */
    if (file->id >= 0 && file->comm && !file->replacement.begun)
        (void)unlink(file->replacement.temporary);
    qn_replacement_abandon(&file->replacement);
    free(file);
}

const char *qn_file_path(const qn_file *file) {
    return file->path;
}
