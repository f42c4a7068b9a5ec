#include "roles.h"

#include "buffer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 16 };

typedef struct qn_role_entry {
    struct qn_role_entry *next;
    const char *role;
    qn_file_use use;
    bool by_step;
    char *path; /* absolute, and without links */
} entry;

/* The file need not exist yet, and may be named by a link that leads to where it will be. */
static void resolve(const char *path, int links, char resolved[PATH_MAX]) {
    if (realpath(path, resolved)) return;
    const char *slash = strrchr(path, '/');
    const int folder = slash ? (int)(slash - path) + 1 : 0;
    char link[PATH_MAX] = "", other[2 * PATH_MAX];
    if (links < MOST_LINKS && readlink(path, link, sizeof link - 1) > 0) {
        snprintf(other, sizeof other, "%.*s%s", link[0] == '/' ? 0 : folder, path, link);
        resolve(other, links + 1, resolved);
        return;
    }
    snprintf(other, sizeof other, "%.*s.", folder, path);
    const size_t length = realpath(other, resolved) ? strlen(resolved) : 0;
    snprintf(resolved + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "",
             length ? path + folder : path);
}

/* Whether the path is the pattern with numbers in place of some of its `marks`. */
static bool fits(const char *pattern, const char *marks, const char *path) {
    for (; *pattern && *pattern == *path; pattern++) path++;
    if (!*pattern) return !*path;
    for (; strchr(marks, *pattern) && *path >= '0' && *path <= '9'; path++)
        if (fits(pattern + 1, marks, path + 1)) return true;
    return false;
}

static bool is_in_series(const entry *series, const char *path) {
    return series->by_step &&
           fits(series->path, strcmp(series->role, QN_DUMP_ROLE) == 0 ? "*%" : "*", path);
}

static bool is_name_of(const char *path, const struct stat *file) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool has_role(const entry *file, const char *role) {
    return strcmp(file->role, role) == 0;
}

/* A deck may print its own input, and begin or add remarks to its log and its dumps. */
static bool may_share(const entry *a, const entry *b, bool printed_first) {
    if (has_role(a, b->role) || (a->use == QN_FILE_READ && b->use == QN_FILE_READ)) return true;
    if (!has_role(a, QN_ROLE_PRINTED)) return false;
    if (has_role(b, QN_ROLE_LOG) || has_role(b, QN_DUMP_ROLE))
        return printed_first || a->use == QN_FILE_EXTENDED;
    return b->use == QN_FILE_READ &&
           (printed_first || a->use == QN_FILE_EXTENDED || has_role(b, QN_ROLE_INCLUDED));
}

static bool is_printed(const qn_roles *roles, const char *resolved) {
    for (const entry *file = roles->entries; file; file = file->next)
        if (has_role(file, QN_ROLE_PRINTED) && strcmp(file->path, resolved) == 0) return true;
    return false;
}

bool qn_roles_is_printed(const qn_roles *roles, const char *path) {
    char resolved[PATH_MAX];
    resolve(path, 0, resolved);
    return is_printed(roles, resolved);
}

static qn_status refuse(const char *path, const entry *fresh, const entry *known) {
    const bool replaces = fresh->use != QN_FILE_READ;
    return qn_fail(QN_BAD_INPUT, "the %s would write over the %s %s; name another file",
                   (replaces ? fresh : known)->role, (replaces ? known : fresh)->role, path);
}

qn_status qn_roles_add(qn_roles *roles, const char *path, const char *role, qn_file_use use,
                       bool by_step) {
    struct stat facts = {0};
    const bool exists = stat(path, &facts) == 0;
    /* Terminals and pipes hold nothing that could be lost. */
    if ((exists && !S_ISREG(facts.st_mode)) ||
        (use != QN_FILE_READ && strncmp(path, "/dev/std", 8) == 0))
        return QN_OK;
    char resolved[PATH_MAX];
    resolve(path, 0, resolved);
    entry fresh = {roles->entries, role, use, by_step, resolved};
    const bool printed_first = is_printed(roles, resolved);
    bool noted = false;
    for (const entry *known = roles->entries; known; known = known->next) {
        const bool same_name = strcmp(known->path, resolved) == 0;
        noted |= same_name && known->use == use && has_role(known, role);
        if (may_share(&fresh, known, printed_first) || may_share(known, &fresh, printed_first))
            continue;
        if (same_name || is_in_series(known, resolved) || is_in_series(&fresh, known->path) ||
            (facts.st_nlink > 1 && is_name_of(known->path, &facts))) {
            roles->contested = true;
            return refuse(is_in_series(&fresh, known->path) ? known->path : path, &fresh, known);
        }
    }
    if (noted) return QN_OK;
    entry *added = malloc(sizeof *added + strlen(resolved) + 1);
    if (!added) return qn_fail_no_memory();
    fresh.path = memcpy(added + 1, resolved, strlen(resolved) + 1);
    *added = fresh;
    roles->entries = added;
    return QN_OK;
}

void qn_roles_free(qn_roles *roles) {
    while (roles->entries) {
        entry *next = roles->entries->next;
        free(roles->entries);
        roles->entries = next;
    }
}
