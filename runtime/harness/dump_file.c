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

/* The bytes of the frames that stay. */
static off_t find_history(FILE *stream, const char *heading, int64_t step, bool *has_step) {
    reader in = {.stream = stream};
    off_t kept = 0;
    for (int64_t at; next_frame(&in, heading, &at) && at <= step - (kept == 0);) {
        kept = ftello(stream);
        *has_step = at == step;
    }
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

static qn_status set_rest_aside(qn_app *app, FILE *stream, const char *path, off_t kept) {
    char aside[PATH_MAX];
    QN_TRY(qn_claim_beside(path, "superseded", aside));
    QN_TRY(copy_rest(stream, kept, aside));
    if (truncate(path, kept) != 0) return qn_cannot_write(path, errno);
    qn_warn(app, "the frames of %s that this run does not continue are now in %s", path, aside);
    return QN_OK;
}

static qn_status prepare(qn_app *app, const char *path, const char *heading, int64_t step,
                         bool continues, bool *has_step) {
    struct stat facts;
    if (!continues || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        return descriptor >= 0 && close(descriptor) == 0 ? QN_OK : qn_cannot_write(path, errno);
    }
    FILE *stream = fopen(path, "r");
    if (!stream) return qn_cannot_write(path, errno);
    const off_t kept = find_history(stream, heading, step, has_step);
    const qn_status status = kept < facts.st_size ? set_rest_aside(app, stream, path, kept) : QN_OK;
    (void)fclose(stream);
    return status;
}

qn_status qn_dump_file_prepare(qn_app *app, const char *path, const char *heading, int64_t step,
                               bool continues, bool *has_step) {
    *has_step = false;
    QN_TRY(qn_comm_agree(app->comm, app->rank == 0
                                        ? prepare(app, path, heading, step, continues, has_step)
                                        : QN_OK));
    qn_comm_broadcast(app->comm, 0, has_step, sizeof *has_step);
    return QN_OK;
}
