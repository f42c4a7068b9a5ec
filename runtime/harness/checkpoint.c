#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <quern/checkpoint.h>
#include <quern/text_output.h>

#include "harness.h"
#include "io/replacement.h"

/* With its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* ---- The schedule ---- */

qn_status qn_checkpoints_read(qn_app *app, qn_checkpoints *schedule, qn_args *args) {
    qn_checkpoints read = {.every = qn_arg_int(args, "restart interval", 0, INT64_C(1) << 52)};
    for (int n = 0; n < 2 && (qn_args_left(args) || (n == 0 && read.every > 0)); n++)
        qn_arg_copy(args, "restart file", read.name[n], QN_PATH_LIMIT - 2);
    QN_TRY(qn_args_end(args));
    if (read.every > 0 && !read.name[1][0] && !strchr(read.name[0], '*'))
        memcpy(strchr(read.name[0], '\0'), ".*", 3);
    for (int n = 0; n < 2; n++)
        if (read.name[n][0]) QN_TRY(qn_deck_claim_output(app->deck, read.name[n], QN_RESTART_ROLE));
    *schedule = read;
    return QN_OK;
}

static qn_status write_next(qn_checkpoints *schedule, int64_t step, qn_restart_writer *write,
                            void *state, char path[QN_PATH_LIMIT]) {
    QN_TRY(qn_path_at_step(schedule->name[schedule->turn], step, 0, path, QN_PATH_LIMIT));
    if (schedule->name[1][0]) schedule->turn = !schedule->turn;
    return write(state, path);
}

qn_status qn_checkpoint_write(qn_checkpoints *schedule, int64_t step, qn_restart_writer *write,
                              void *state) {
    char path[QN_PATH_LIMIT];
    return write_next(schedule, step, write, state, path);
}

/* ---- A stop ---- */

/* Whether nothing has that name but the very file that this job continues. */
static bool is_free_or_resumed(const qn_harness *h, const char *path) {
    struct stat now;
    if (lstat(path, &now) != 0) return errno == ENOENT;
    const struct stat *then = &h->resumed;
    return now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* A scheduler stops jobs at the same moment, so the look and the renaming are under a lock. */
static void take_usual_name(qn_harness *h, const char *usual, char path[QN_PATH_LIMIT]) {
    char lock[QN_PATH_LIMIT + 8];
    snprintf(lock, sizeof lock, "%s.lock", usual);
    const int descriptor = open(lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return;
    if (is_free_or_resumed(h, usual) &&
        qn_roles_add(h->app.deck->roles, usual, QN_RESTART_ROLE, QN_FILE_REPLACED, false) ==
            QN_OK &&
        rename(path, usual) == 0)
        snprintf(path, QN_PATH_LIMIT, "%s", usual);
    (void)close(descriptor);
    (void)unlink(lock);
}

enum { FOLDERS = 5 };

/* The usual name in the n-th folder to try. False if there is no such folder. */
static bool usual_name(const qn_harness *h, int n, char usual[QN_PATH_LIMIT]) {
    const char *const places[FOLDERS] = {"", h->options.output, h->console.log.path, getenv("HOME"),
                                         getenv("TMPDIR")};
    const bool is_folder = n >= 3;
    if (!places[n] || (is_folder && !places[n][0])) return false;
    const int length = is_folder ? (int)strlen(places[n]) : folder_length(places[n]);
    return snprintf(usual, QN_PATH_LIMIT, "%.*s%s%s.restart", length, places[n],
                    is_folder ? "/" : "", h->program->name) < QN_PATH_LIMIT;
}

/* Under a name that no other job has, at first. */
static qn_status write_as(qn_harness *h, const char *usual, qn_restart_writer *write, void *state,
                          char path[QN_PATH_LIMIT]) {
    const bool root = h->app.rank == 0;
    QN_TRY(qn_comm_agree(h->app.comm, root ? qn_claim_beside(usual, "stopped", path) : QN_OK));
    qn_comm_broadcast(h->app.comm, 0, path, QN_PATH_LIMIT);
    const qn_status status = write(state, path);
    if (root && status != QN_OK) (void)unlink(path);
    if (root && status == QN_OK) take_usual_name(h, usual, path);
    qn_comm_broadcast(h->app.comm, 0, path, QN_PATH_LIMIT);
    return status;
}

qn_status qn_checkpoint_at_stop(qn_app *app, qn_checkpoints *schedule, int64_t step,
                                qn_restart_writer *write, void *state, char path[QN_PATH_LIMIT]) {
    qn_harness *h = qn_harness_of(app);
    memset(path, 0, QN_PATH_LIMIT);
    if (schedule->name[0][0]) {
        if (write_next(schedule, step, write, state, path) == QN_OK) return QN_OK;
        qn_warn(app, "%s; trying elsewhere", qn_error_message());
    }
    qn_status status = QN_SYSTEM_FAILED;
    for (int n = 0; n < FOLDERS && status != QN_OK; n++) {
        char usual[QN_PATH_LIMIT] = "";
        if (qn_comm_any(app->comm, app->rank == 0 && usual_name(h, n, usual)))
            status = write_as(h, usual, write, state, path);
    }
    if (status == QN_OK) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED,
                   "stopped by a signal at step %" PRId64 ", and no folder took a restart file: %s",
                   step, qn_error_message());
}

/* ---- Continuing ---- */

/* Leaves `newest` as it is if no file in the folder fits the pattern. */
static void find_newest(const char *folder, const char *pattern, char newest[QN_PATH_LIMIT]) {
    const char *base = pattern + folder_length(pattern), *star = strchr(base, '*');
    DIR *listing = star ? opendir(folder) : NULL;
    if (!listing) return;
    const size_t before = (size_t)(star - base), after = strlen(star + 1);
    int64_t largest = -1;
    for (const struct dirent *file; (file = readdir(listing));) {
        const size_t length = strlen(file->d_name);
        if (length <= before + after || strncmp(file->d_name, base, before) != 0 ||
            strcmp(file->d_name + length - after, star + 1) != 0)
            continue;
        char digits[sizeof file->d_name];
        int64_t step = 0;
        snprintf(digits, sizeof digits, "%.*s", (int)(length - before - after),
                 file->d_name + before);
        if (digits[strspn(digits, "0123456789")] || qn_parse_int(digits, &step) != QN_OK ||
            step <= largest)
            continue;
        largest = step;
        snprintf(newest, QN_PATH_LIMIT, "%.*s%s", folder_length(pattern), pattern, file->d_name);
    }
    (void)closedir(listing);
}

qn_status qn_checkpoint_open(qn_app *app, const char *name, int newest_version, qn_file **file) {
    qn_harness *h = qn_harness_of(app);
    char chosen[QN_PATH_LIMIT] = "", path[QN_PATH_LIMIT];
    snprintf(path, sizeof path, "%.*s.", folder_length(name), name);
    snprintf(chosen, sizeof chosen, "%s", name);
    if (app->rank == 0) find_newest(path, name, chosen);
    qn_comm_broadcast(app->comm, 0, chosen, sizeof chosen);
    QN_TRY(qn_deck_find_as(app->deck, chosen, QN_RESTART_ROLE, path));
    qn_print(app, "Reading restart file %s ...\n", path);
    (void)stat(path, &h->resumed);
    return qn_restart_open_together(app->comm, path, h->program->name, newest_version, NULL, file);
}
