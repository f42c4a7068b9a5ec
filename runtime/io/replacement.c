#include "replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

qn_status qn_cannot_write(const char *path, int error) {
    const bool bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR ||
                          error == EACCES || error == EPERM || error == EROFS || error == ELOOP ||
                          error == ENAMETOOLONG;
    return qn_fail(bad_path ? QN_BAD_INPUT : QN_SYSTEM_FAILED, "cannot write %s: %s", path,
                   error == ENOENT ? "its folder does not exist" : strerror(error));
}

static qn_status create_temporary(qn_replacement *replacement, const char *path) {
    for (int attempt = 0;; attempt++) {
        if (snprintf(replacement->temporary, PATH_MAX, "%s.%ld-%d.partial", replacement->target,
                     (long)getpid(), attempt) >= PATH_MAX)
            return qn_cannot_write(path, ENAMETOOLONG);
        replacement->descriptor =
            open(replacement->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (replacement->descriptor >= 0) return QN_OK;
        if (errno != EEXIST) return qn_cannot_write(path, errno);
    }
}

qn_status qn_replacement_begin(qn_replacement *replacement, const char *path) {
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    replacement->begun = false;
    if (path[0] == '\0') return qn_fail(QN_BAD_INPUT, "cannot write a file whose name is empty");
    if (exists && !S_ISREG(earlier.st_mode))
        return qn_fail(QN_BAD_INPUT, "cannot write %s: it is %s", path,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "not an ordinary file");
    if (exists && (access(path, W_OK) != 0 || !realpath(path, replacement->target)))
        return qn_cannot_write(path, errno);
    if (!exists && snprintf(replacement->target, PATH_MAX, "%s", path) >= PATH_MAX)
        return qn_cannot_write(path, ENAMETOOLONG);
    QN_TRY(create_temporary(replacement, path));
    if (exists) (void)fchmod(replacement->descriptor, (earlier.st_mode & 0777) | S_IRUSR | S_IWUSR);
    replacement->begun = true;
    return QN_OK;
}

qn_status qn_replacement_vacate(qn_replacement *replacement) {
    struct stat facts;
    if (fstat(replacement->descriptor, &facts) != 0)
        return qn_cannot_write(replacement->target, errno);
    replacement->permissions = facts.st_mode & 0777;
    (void)close(replacement->descriptor);
    replacement->descriptor = -1;
    return unlink(replacement->temporary) == 0 ? QN_OK
                                               : qn_cannot_write(replacement->target, errno);
}

qn_status qn_replacement_adopt(qn_replacement *replacement) {
    replacement->descriptor = open(replacement->temporary, O_RDWR | O_CLOEXEC);
    if (replacement->descriptor < 0) return qn_cannot_write(replacement->target, errno);
    (void)fchmod(replacement->descriptor, replacement->permissions);
    return QN_OK;
}

qn_status qn_replacement_commit(qn_replacement *replacement) {
    if (fsync(replacement->descriptor) != 0 ||
        rename(replacement->temporary, replacement->target) != 0) {
        const qn_status status = qn_cannot_write(replacement->target, errno);
        qn_replacement_abandon(replacement);
        return status;
    }
    qn_replacement_release(replacement);
    return QN_OK;
}

void qn_replacement_release(qn_replacement *replacement) {
    (void)close(replacement->descriptor);
    replacement->begun = false;
}

void qn_replacement_abandon(qn_replacement *replacement) {
    if (!replacement->begun) return;
    if (replacement->descriptor >= 0) (void)close(replacement->descriptor);
    (void)unlink(replacement->temporary);
    replacement->begun = false;
}

qn_status qn_claim_beside(const char *path, const char *label, char name[PATH_MAX]) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.'), *ending = dot && dot > base ? dot : strchr(base, '\0');
    for (int number = 1;; number++) {
        if (snprintf(name, PATH_MAX, "%.*s.%s-%d%s", (int)(ending - path), path, label, number,
                     ending) >= PATH_MAX)
            return qn_cannot_write(path, ENAMETOOLONG);
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) return close(descriptor) == 0 ? QN_OK : qn_cannot_write(name, errno);
        if (errno != EEXIST) return qn_cannot_write(name, errno);
    }
}

qn_status qn_move_beside(const char *from, const char *path, const char *label,
                         char name[PATH_MAX]) {
    QN_TRY(qn_claim_beside(path, label, name));
    if (rename(from, name) == 0) return QN_OK;
    const qn_status status = qn_cannot_write(name, errno);
    (void)unlink(name);
    return status;
}
