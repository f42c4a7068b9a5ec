/* MPI's I/O layers can hang or lose the error when a disk fills, so it has to be found first. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "hdf5_file.h"

/* Disk is claimed this far ahead, which also leaves HDF5 the room to close the file. */
enum { SPARE_BYTES = 1 << 17, STAT_BLOCK_BYTES = 512 };

/* For a file system that cannot set room aside: 0 if there is room now for the file to grow to
 * `length`, or else an errno. Writing zeros would double the traffic, and hold nothing where
 * blocks are compressed or copied on write. */
static int look_for_room(const qn_file *file, int64_t length) {
    struct rlimit limit;
    struct stat facts;
    struct statvfs disk;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)length > limit.rlim_cur) return EFBIG;
    if (fstat(file->replacement.descriptor, &facts) != 0 ||
        fstatvfs(file->replacement.descriptor, &disk) != 0)
        return errno;
    const int64_t held = QN_MAX(file->on_disk, (int64_t)facts.st_blocks * STAT_BLOCK_BYTES);
    const bool tells_size = disk.f_blocks > 0;
    return tells_size && (double)(length - held) > (double)disk.f_bavail * (double)disk.f_frsize
               ? ENOSPC
               : 0;
}

/* Gives 0 or an errno. Not posix_fallocate, which falls back on writing every block. */
static int grow_claim(const qn_file *file, int64_t length) {
    while (fallocate(file->replacement.descriptor, 0, file->reserved, length - file->reserved)) {
        if (errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL || errno == EPERM)
            return look_for_room(file, length);
        if (errno != EINTR) return errno;
    }
    return 0;
}

static qn_status claim_disk(qn_file *file, int64_t bytes) {
    if (qn_comm_rank(file->comm) != 0) return QN_OK;
    const int64_t needed = file->needed + bytes;
    if (needed + SPARE_BYTES / 2 > file->reserved) {
        const int error = grow_claim(file, needed + SPARE_BYTES);
        if (error) return qn_cannot_write(file->path, error);
        file->reserved = needed + SPARE_BYTES;
    }
    file->needed = needed;
    return QN_OK;
}

qn_status qn_file_reserve(qn_file *file, int64_t bytes) {
    if (!file->comm) return qn_fail(QN_BAD_INPUT, "%s is open for reading only", file->path);
    QN_TRY(qn_file_status(file));
    file->writes += bytes > 0;
    return qn_file_agree(file, claim_disk(file, bytes));
}

qn_status qn_file_make_room(qn_file *file, int64_t bytes) {
    const int64_t needed = file->needed;
    const qn_status status = claim_disk(file, bytes);
    file->needed = needed;
    return qn_file_agree(file, status);
}

qn_status qn_file_claim_again(qn_file *file) {
    struct stat facts;
    if (qn_comm_rank(file->comm) == 0 && fstat(file->replacement.descriptor, &facts) == 0) {
        file->reserved = QN_MIN(file->reserved, facts.st_size);
        file->on_disk = file->needed = QN_MIN(file->needed, facts.st_size);
    }
    return qn_file_reserve(file, 0);
}
