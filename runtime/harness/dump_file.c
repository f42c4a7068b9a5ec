/* A continued job's dump goes on from the frames that are there. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <quern/dump_file.h>

#include "harness.h"
#include "io/replacement.h"

bool qn_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

typedef struct {
    FILE *stream;
    char *line;
    size_t room;
} reader;

/* False at the end, and for a line that a kill cut short. */
static bool next_line(reader *in) {
    ssize_t length = getline(&in->line, &in->room, in->stream);
    if (length <= 0 || in->line[length - 1] != '\n') return false;
    while (length > 0 && strchr(" \r\n", in->line[length - 1])) length--;
    in->line[length] = '\0';
    return true;
}

static bool next_number(reader *in, const char *label, int64_t *number) {
    return next_line(in) && strncmp(in->line, label, strlen(label)) == 0 && next_line(in) &&
           qn_parse_int(in->line, number) == QN_OK;
}

static bool next_frame(reader *in, const char *heading, int64_t *step) {
    enum { BOX_LINES = 4 };
    int64_t rows = 0;
    if (!next_number(in, "ITEM: TIMESTEP", step) || !next_number(in, "ITEM: NUMBER OF", &rows))
        return false;
    for (int64_t line = -BOX_LINES; line <= rows; line++)
        if (!next_line(in) || (line == 0 && strcmp(in->line, heading) != 0)) return false;
    return true;
}

typedef struct {
    const char *heading;
    int64_t step;
    bool continues;
    bool keeps_step;      /* the frame of that step may stay */
    bool has_step;        /* in all files so far */
    char aside[PATH_MAX]; /* where frames were last moved to */
} continuation;

/* The bytes of the frames that stay. */
static off_t find_history(FILE *stream, continuation *c) {
    reader in = {.stream = stream};
    off_t kept = 0;
    bool has_step = false;
    for (int64_t at;
         next_frame(&in, c->heading, &at) && at <= c->step - (kept == 0 || !c->keeps_step);) {
        kept = ftello(stream);
        has_step = at == c->step;
    }
    c->has_step &= has_step;
    free(in.line);
    return kept;
}

static qn_status copy_rest(FILE *from, off_t first, const char *name) {
    char block[1 << 16];
    FILE *to = fopen(name, "w");
    bool copied = to && fseeko(from, first, SEEK_SET) == 0;
    for (size_t count; copied && (count = fread(block, 1, sizeof block, from)) > 0;)
        copied = fwrite(block, 1, count, to) == count;
    if (to && fclose(to) != 0) copied = false;
    return copied && !ferror(from) ? QN_OK : qn_cannot_write(name, errno);
}

static qn_status set_rest_aside(continuation *c, FILE *stream, const char *path, off_t kept) {
    QN_TRY(qn_claim_beside(path, "superseded", c->aside));
    QN_TRY(copy_rest(stream, kept, c->aside));
    return truncate(path, kept) == 0 ? QN_OK : qn_cannot_write(path, errno);
}

static qn_status prepare(continuation *c, const char *path) {
    struct stat facts;
    if (!c->continues || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        c->has_step = false;
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        return descriptor >= 0 && close(descriptor) == 0 ? QN_OK : qn_cannot_write(path, errno);
    }
    FILE *stream = fopen(path, "r");
    if (!stream) return qn_cannot_write(path, errno);
    const off_t kept = find_history(stream, c);
    const qn_status status = kept < facts.st_size ? set_rest_aside(c, stream, path, kept) : QN_OK;
    (void)fclose(stream);
    return status;
}

qn_status qn_dump_file_prepare(qn_app *app, const char *path, const char *heading, int64_t step,
                               bool continues, bool *has_step) {
    continuation c = {heading, step, continues, .keeps_step = true, .has_step = true};
    *has_step = false;
    QN_TRY(qn_comm_agree(app->comm, app->rank == 0 ? prepare(&c, path) : QN_OK));
    if (c.aside[0])
        qn_warn(app, "the frames of %s that this run does not continue are now in %s", path,
                c.aside);
    *has_step = !qn_comm_any(app->comm, !c.has_step);
    return QN_OK;
}

/* ---- Dumps in several files ---- */

qn_status qn_path_of_file(const char *name, int number, char *path, size_t size) {
    const char *mark = strchr(name, '%');
    const int length =
        mark ? snprintf(path, size, "%.*s%d%s", (int)(mark - name), name, number, mark + 1)
             : snprintf(path, size, "%s", name);
    if ((size_t)length < size) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a file's name must be under %zu bytes", size);
}

/* Prepares file `mine`, and its share of the files that an earlier job had beyond this one's. */
static qn_status prepare_share(continuation *c, const char *name, int files, int mine) {
    for (int number = mine; number >= 0; number += files) {
        char path[PATH_MAX];
        QN_TRY(qn_path_of_file(name, number, path, sizeof path));
        if (number > mine && (!c->continues || access(path, F_OK) != 0)) break;
        QN_TRY(prepare(c, path));
    }
    return QN_OK;
}

qn_status qn_dump_files_prepare(qn_app *app, const char *name, int files, int mine,
                                const char *heading, int64_t step, bool continues, bool *has_step) {
    *has_step = false;
    if (!strchr(name, '%')) return qn_fail(QN_BAD_INPUT, "%s has no %% to number its files", name);
    continuation c = {heading, step, continues, .keeps_step = true, .has_step = true};
    QN_TRY(qn_comm_agree(app->comm, prepare_share(&c, name, files, mine)));
    const bool all_have_step = c.keeps_step = !qn_comm_any(app->comm, !c.has_step);
    if (continues && !all_have_step)
        QN_TRY(qn_comm_agree(app->comm, prepare_share(&c, name, files, mine)));
    if (qn_comm_any(app->comm, c.aside[0]))
        qn_warn(app,
                "the frames of %s that this run does not continue are now beside each file, as "
                "STEM.superseded-N.EXT",
                name);
    *has_step = all_have_step;
    return QN_OK;
}
