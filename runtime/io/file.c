/* Beginning and ending files, and what keeps a failed write from doing harm. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <quern/exec.h>

#include "../comm/group.h"
#include "hdf5_file.h"

/* Disk is claimed this far ahead, which also leaves HDF5 the room to close the file. */
enum { SPARE_BYTES = 1 << 17 };

/* A kill during a flush can spoil the newest frames, so flushes get one part in this of the time.
 */
enum { FLUSH_RARITY = 200 };

static qn_status new_file(const char *path, qn_file **file) {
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

/* MPI's I/O layers can hang or lose the error when a disk fills, so it has to be found first. */
static qn_status claim_disk(qn_file *file, int64_t bytes) {
    const int64_t needed = file->needed + bytes;
    if (needed + SPARE_BYTES / 2 > file->reserved) {
        const int64_t more = needed + SPARE_BYTES - file->reserved;
        /* Not posix_fallocate, which writes every block where the file system has no such call. */
        if (fallocate(file->replacement.descriptor, 0, file->reserved, more) != 0 &&
            (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
            return qn_cannot_write(file->path, errno);
        file->reserved += more;
    }
    file->needed = needed;
    return QN_OK;
}

qn_status qn_file_reserve(qn_file *file, int64_t bytes) {
    if (!file->comm) return qn_fail(QN_BAD_INPUT, "%s is open for reading only", file->path);
    QN_TRY(qn_file_status(file));
    file->writes += bytes > 0;
    return qn_file_agree(file, file->comm->rank == 0 ? claim_disk(file, bytes) : QN_OK);
}

qn_status qn_file_make_room(qn_file *file, int64_t bytes) {
    const int64_t needed = file->needed;
    const qn_status status = file->comm->rank == 0 ? claim_disk(file, bytes) : QN_OK;
    file->needed = needed;
    return qn_file_agree(file, status);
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

/* Many parallel file systems have none. */
static hid_t access_without_locks(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

/* The file's structure on the disk then changes only at a flush, and so is whole in between. */
static void hold_structure_in_memory(hid_t access) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.evictions_enabled = false;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(access, &cache);
}

static qn_status begin_hdf5(qn_file *file) {
    const char *independent = getenv("QUERN_INDEPENDENT_IO");
    file->with_parents = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(file->with_parents, 1);
    file->together = H5Pcreate(H5P_DATASET_XFER);
    const bool shared = file->comm->size > 1;
    if (shared && (!independent || strcmp(independent, "1") != 0))
        H5Pset_dxpl_mpio(file->together, H5FD_MPIO_COLLECTIVE);

    const hid_t access = access_without_locks();
    hold_structure_in_memory(access);
    /* In this form of the format, the file's structure has checksums of HDF5's own. */
    if (file->checked) H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    if (shared) H5Pset_fapl_mpio(access, file->comm->all, MPI_INFO_NULL);
    file->id = H5Fcreate(file->replacement.temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    qn_status status = QN_OK;
    if (file->id < 0)
        status = qn_fail(QN_SYSTEM_FAILED, "cannot write %s: %s; can all nodes reach its folder?",
                         file->path, qn_hdf5_cause());
    qn_hdf5_release(access);
    QN_TRY(qn_file_agree(file, status));
    return qn_file_reserve(file, 0);
}

static qn_status create(qn_comm *comm, const char *path, bool checked, qn_file **file) {
    qn_status status = qn_comm_agree(comm, new_file(path, file));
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
    const hid_t access = access_without_locks();
    const hid_t closed = H5Fopen(file->replacement.temporary, H5F_ACC_RDONLY, access);
    const ssize_t bytes = closed < 0 ? -1 : H5Fget_file_image(closed, NULL, 0);
    const qn_status status = qn_hdf5_wrote(file, "/", bytes);
    qn_hdf5_release(closed);
    qn_hdf5_release(access);
    if (status != QN_OK || ftruncate(file->replacement.descriptor, bytes) == 0) return status;
    return qn_cannot_write(file->path, errno);
}

/* HDF5 has cut the file to its true length, and with that given back the disk claimed ahead. */
static qn_status claim_disk_again(qn_file *file) {
    struct stat facts;
    if (file->comm->rank == 0 && fstat(file->replacement.descriptor, &facts) == 0) {
        file->reserved = QN_MIN(file->reserved, facts.st_size);
        file->needed = QN_MIN(file->needed, facts.st_size);
    }
    return qn_file_reserve(file, 0);
}

qn_status qn_file_flush(qn_file *file) {
    QN_TRY(qn_file_reserve(file, 0));
    const double start = qn_seconds();
    QN_TRY(qn_file_agree(file, qn_hdf5_wrote(file, "/", H5Fflush(file->id, H5F_SCOPE_LOCAL))));
    file->flushed = file->writes;
    file->next_flush = start + FLUSH_RARITY * (qn_seconds() - start);
    return claim_disk_again(file);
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
    if (!file->comm || file->comm->size == 1) qn_hdf5_release(file->id);
    qn_hdf5_release(file->with_parents);
    qn_hdf5_release(file->together);
    /* Any rank may be the only one to get here before the job is aborted. */
    if (file->id >= 0 && file->comm && !file->replacement.begun)
        (void)unlink(file->replacement.temporary);
    qn_replacement_abandon(&file->replacement);
    free(file);
}

static qn_status open_hdf5(qn_file *file) {
    struct stat facts;
    if (stat(file->path, &facts) != 0 || access(file->path, R_OK) != 0)
        return qn_fail(QN_BAD_INPUT, "cannot open %s: %s", file->path, strerror(errno));
    if (!S_ISREG(facts.st_mode) || H5Fis_hdf5(file->path) == 0)
        return qn_fail(QN_BAD_INPUT, "%s is not an HDF5 file", file->path);
    const hid_t properties = access_without_locks();
    file->id = H5Fopen(file->path, H5F_ACC_RDONLY, properties);
    qn_status status = QN_OK;
    if (file->id < 0)
        status =
            qn_fail(QN_BAD_INPUT, "%s is truncated or damaged (%s)", file->path, qn_hdf5_cause());
    qn_hdf5_release(properties);
    return status;
}

qn_status qn_file_open(const char *path, qn_file **file) {
    QN_TRY(new_file(path, file));
    const qn_status status = open_hdf5(*file);
    if (status == QN_OK) return QN_OK;
    qn_file_close(*file);
    *file = NULL;
    return status;
}

const char *qn_file_path(const qn_file *file) {
    return file->path;
}
