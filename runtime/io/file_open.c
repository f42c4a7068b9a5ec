/* Opening files for reading, alone or with all ranks. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hdf5_file.h"

static qn_status require_readable(const char *path) {
    if (access(path, R_OK) == 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
}

static qn_status open_with(qn_file *file, hid_t access) {
    file->id = H5Fopen(file->path, H5F_ACC_RDONLY, access);
    qn_status status = QN_OK;
    if (file->id < 0)
        status =
            qn_fail(QN_BAD_INPUT, "%s is truncated or damaged (%s)", file->path, qn_hdf5_cause());
    qn_hdf5_release(access);
    return status;
}

static qn_status open_alone(qn_file *file) {
    struct stat facts;
    QN_TRY(require_readable(file->path));
    if (stat(file->path, &facts) != 0 || !S_ISREG(facts.st_mode) || H5Fis_hdf5(file->path) == 0)
        return qn_fail(QN_BAD_INPUT, "%s is not an HDF5 file", file->path);
    return open_with(file, qn_hdf5_access_alone());
}

static qn_status keep_if_open(qn_status status, qn_file **file) {
    if (status == QN_OK) return QN_OK;
    qn_file_close(*file);
    *file = NULL;
    return status;
}

qn_status qn_file_open(const char *path, qn_file **file) {
    QN_TRY(qn_file_new(path, file));
    return keep_if_open(open_alone(*file), file);
}

/* ---- Together ---- */

static herr_t pass_attribute(QN_UNUSED hid_t object, QN_UNUSED const char *name,
                             QN_UNUSED const H5A_info_t *facts, QN_UNUSED void *context) {
    return 0;
}

static herr_t pass_object(hid_t group, const char *path, const H5L_info_t *facts, void *access) {
    if (facts->type != H5L_TYPE_HARD) return 0;
    return H5Aiterate_by_name(group, path, H5_INDEX_NAME, H5_ITER_INC, NULL, pass_attribute, NULL,
                              *(hid_t *)access);
}

/* Brings the groups, datasets and attributes into HDF5's cache, where later reads find them. If
 * that is done together, rank 0 reads each and broadcasts it. */
static qn_status load_structure(const qn_file *file) {
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_all_coll_metadata_ops(access, file->opened_together);
    qn_status status = QN_OK;
    if (H5Lvisit_by_name(file->id, "/", H5_INDEX_NAME, H5_ITER_INC, pass_object, &access, access) <
        0)
        status = qn_fail(QN_BAD_INPUT, "%s is damaged (%s)", file->path, qn_hdf5_cause());
    qn_hdf5_release(access);
    return status;
}

/* A fault inside a collective read can leave ranks waiting, so faults are looked for beforehand. */
static qn_status inspect(const qn_comm *comm, qn_file *file) {
    if (qn_comm_rank(comm) > 0)
        return qn_comm_node_rank(comm) == 0 ? require_readable(file->path) : QN_OK;
    QN_TRY(open_alone(file));
    const qn_status status = load_structure(file);
    qn_hdf5_release(file->id);
    file->id = H5I_INVALID_HID;
    return status;
}

static qn_status open_together(qn_comm *comm, qn_file *file) {
    if (!qn_io_is_collective(comm)) return open_alone(file);
    QN_TRY(qn_comm_agree(comm, inspect(comm, file)));
    /* The file is sound, but some MPI libraries refuse a name with a colon. */
    if (open_with(file, qn_hdf5_access_to_read(comm)) != QN_OK) return open_alone(file);
    file->opened_together = true;
    return load_structure(file);
}

qn_status qn_file_open_together(qn_comm *comm, const char *path, qn_file **file) {
    qn_status status = qn_comm_agree(comm, qn_file_new(path, file));
    if (status == QN_OK && *file) status = qn_comm_agree(comm, open_together(comm, *file));
    return keep_if_open(status, file);
}

void qn_file_close_together(qn_file *file) {
    if (file) file->opened_together = false;
    qn_file_close(file);
}
