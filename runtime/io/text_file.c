/* Each rank writes its own bytes at their offset where that is safe. A pipe, or a file that some
 * rank cannot reach, is written by rank 0. */
#include "text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* ---- Opening ---- */

static qn_status open_on_root(qn_text_file *file, qn_text_mode mode) {
    if (mode == QN_TEXT_REPLACE) {
        QN_TRY(qn_replacement_begin(&file->replacement, file->path));
        file->descriptor = fcntl(file->replacement.descriptor, F_DUPFD_CLOEXEC, 0);
    } else {
        const int earlier_text = mode == QN_TEXT_APPEND ? O_APPEND : O_TRUNC;
        file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC | earlier_text, 0666);
    }
    return file->descriptor >= 0 ? QN_OK : qn_cannot_write(file->path, errno);
}

/* Others, NFS among them, may lose bytes when two nodes write parts of one page. */
static bool keeps_nodes_coherent(uint32_t file_system) {
    const uint32_t lustre = 0x0BD00BD0, gpfs = 0x47504653, beegfs = 0x19830326, ceph = 0x00C36400;
    return file_system == lustre || file_system == gpfs || file_system == beegfs ||
           file_system == ceph;
}

/* A name may lead to different files on different nodes. */
typedef struct {
    bool shareable;
    uint64_t inode, volume;
} identity;

static identity identify(const qn_comm *comm, int descriptor) {
    struct stat facts;
    struct statfs volume;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        fstatfs(descriptor, &volume) != 0)
        return (identity){0};
    if (qn_comm_node_count(comm) == 1) return (identity){true, facts.st_ino, facts.st_dev};
    /* Each node numbers its devices itself. */
    const uint32_t kind = (uint32_t)volume.f_type;
    return (identity){keeps_nodes_coherent(kind), facts.st_ino, kind};
}

static void try_sharing(qn_text_file *file, qn_text_mode mode) {
    identity roots = identify(file->comm, file->descriptor);
    qn_comm_broadcast(file->comm, 0, &roots, sizeof roots);
    if (!roots.shareable) return;
    char *name = mode == QN_TEXT_REPLACE ? file->replacement.temporary : file->path;
    if (mode == QN_TEXT_REPLACE) qn_comm_broadcast(file->comm, 0, name, PATH_MAX);

    /* Rank 0 opens it anew too, since O_APPEND would override its offsets. */
    const int own = open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const identity mine = identify(file->comm, own);
    file->in_parallel = !qn_comm_any(file->comm, !mine.shareable || mine.inode != roots.inode ||
                                                     mine.volume != roots.volume);
    const int unused = file->in_parallel ? file->descriptor : own;
    if (unused >= 0) (void)close(unused);
    if (file->in_parallel) file->descriptor = own;
}

qn_status qn_text_file_open(qn_comm *comm, const char *path, qn_text_mode mode,
                            qn_text_file *file) {
    *file = (qn_text_file){.comm = comm, .descriptor = -1};
    qn_status status = QN_OK;
    if (snprintf(file->path, PATH_MAX, "%s", path) >= PATH_MAX)
        status = qn_cannot_write(path, ENAMETOOLONG);
    else if (qn_comm_rank(comm) == 0)
        status = open_on_root(file, mode);
    QN_TRY(qn_comm_agree(comm, status));
    if (qn_comm_size(comm) > 1) try_sharing(file, mode);
    return QN_OK;
}

/* ---- Writing ---- */

/* Only a file that is written in parallel uses `offset`. */
static void put(qn_text_file *file, const char *bytes, int64_t length, int64_t offset) {
    for (int64_t done = 0; done < length && !file->error;) {
        const size_t left = (size_t)(length - done);
        const ssize_t wrote = file->in_parallel
                                  ? pwrite(file->descriptor, bytes + done, left, offset + done)
                                  : write(file->descriptor, bytes + done, left);
        if (wrote >= 0)
            done += wrote;
        else if (errno != EINTR)
            file->error = errno;
    }
}

static qn_status agree_on_writes(const qn_text_file *file) {
    return qn_comm_agree(file->comm,
                         file->error ? qn_cannot_write(file->path, file->error) : QN_OK);
}

static qn_status write_in_parallel(qn_text_file *file, const char *bytes, int64_t length) {
    /* The end is looked up each time, since two outputs may append to one file. */
    const bool root = qn_comm_rank(file->comm) == 0;
    const int64_t end = root ? lseek(file->descriptor, 0, SEEK_END) : 0;
    if (end < 0) file->error = errno;
    QN_TRY(agree_on_writes(file));
    put(file, bytes, length, end + qn_comm_offset(file->comm, end + length, NULL));
    const qn_status status = agree_on_writes(file);
    /* Where a rank failed there would be a gap of zero bytes. */
    if (status != QN_OK && root && ftruncate(file->descriptor, end) != 0) file->error = errno;
    return status;
}

/* Rank 0 calls on each rank in turn, so that it is never flooded. */
static void write_all_ranks(qn_text_file *file, char *bytes, int64_t length) {
    put(file, bytes, length, 0);
    for (int rank = 1; rank < qn_comm_size(file->comm); rank++) {
        qn_comm_send_receive(file->comm, rank, "", 1, rank, &length, sizeof length);
        for (; length > 0; length -= QN_TEXT_PIECE_BYTES) {
            qn_comm_receive(file->comm, rank, bytes, QN_MIN(length, QN_TEXT_PIECE_BYTES));
            put(file, bytes, QN_MIN(length, QN_TEXT_PIECE_BYTES), 0);
        }
    }
}

static void send_to_root(qn_comm *comm, const char *bytes, int64_t length) {
    char turn;
    qn_comm_receive(comm, 0, &turn, 1);
    qn_comm_send(comm, 0, &length, sizeof length);
    for (int64_t done = 0; done < length; done += QN_TEXT_PIECE_BYTES)
        qn_comm_send(comm, 0, bytes + done, QN_MIN(length - done, QN_TEXT_PIECE_BYTES));
}

qn_status qn_text_file_write(qn_text_file *file, char *bytes, int64_t length) {
    if (file->in_parallel) return write_in_parallel(file, bytes, length);
    if (qn_comm_rank(file->comm) == 0)
        write_all_ranks(file, bytes, length);
    else
        send_to_root(file->comm, bytes, length);
    return agree_on_writes(file);
}

/* ---- Ending ---- */

qn_status qn_text_file_commit(qn_text_file *file) {
    /* The replacement's own fsync covers only rank 0's node. */
    const bool elsewhere = file->in_parallel && qn_comm_node_count(file->comm) > 1;
    if (elsewhere && fsync(file->descriptor) != 0) file->error = errno;
    /* A network file system may report a full disk only now. */
    if (file->descriptor >= 0 && close(file->descriptor) != 0) file->error = errno;
    file->descriptor = -1;
    QN_TRY(agree_on_writes(file));
    return qn_comm_agree(
        file->comm, file->replacement.begun ? qn_replacement_commit(&file->replacement) : QN_OK);
}

void qn_text_file_close(qn_text_file *file) {
    if (file->descriptor >= 0) (void)close(file->descriptor);
    file->descriptor = -1;
    qn_replacement_abandon(&file->replacement);
}
