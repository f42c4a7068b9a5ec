#include "reader.h"
#include "root.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Bytes ---- */

static void skip_encoding_mark(qn_text *text) {
    const size_t size = (size_t)(text->end - text->at);
    if (size >= 3 && memcmp(text->at, "\xef\xbb\xbf", 3) == 0)
        text->at += 3;
    else if (size >= 2 && (!memcmp(text->at, "\xff\xfe", 2) || !memcmp(text->at, "\xfe\xff", 2)))
        (void)qn_args_stick(
            &text->row,
            qn_fail(QN_BAD_INPUT, "%s:1: the file is UTF-16; save it as UTF-8", text->name));
}

/* Rank 0 alone. */
static qn_status fill_block(qn_text *text, int64_t *bytes) {
    const int count = gzread(text->file, text->block, QN_TEXT_BLOCK_BYTES), cause = errno;
    int error = Z_OK;
    (void)gzerror(text->file, &error);
    *bytes = error == Z_OK ? count : 0;
    if (error == Z_OK) return QN_OK;
    if (error == Z_MEM_ERROR) return qn_fail_no_memory();
    if (error == Z_ERRNO)
        return qn_fail(cause == EISDIR ? QN_BAD_INPUT : QN_SYSTEM_FAILED, "cannot read %s: %s",
                       text->name, strerror(cause));
    return qn_fail(QN_BAD_INPUT, "cannot read %s: the gzip file is %s; copy or pack it again",
                   text->name, error == Z_BUF_ERROR ? "cut short" : "damaged");
}

static void read_block(qn_text *text) {
    int64_t bytes = 0;
    const qn_status status =
        qn_share_status(text->comm, text->fill ? text->fill(text, &bytes) : QN_OK);
    qn_share_bytes(text->comm, &bytes, sizeof bytes);
    qn_share_bytes(text->comm, text->block, (size_t)bytes);
    text->at = text->block;
    text->end = text->block + bytes;
    text->last_block = bytes < QN_TEXT_BLOCK_BYTES;
    text->offset += bytes;
    qn_text_keep_fault(text, status);
}

bool qn_text_has_bytes(qn_text *text) {
    if (text->at == text->end && !text->last_block) read_block(text);
    return text->at < text->end && text->row.status == QN_OK;
}

/* ---- Lines ---- */

static bool is_text(char c) {
    return (unsigned char)c >= ' ' || c == '\t' || c == '\f' || c == '\v';
}

void qn_text_finish_line(qn_text *text) {
    if (text->after_return && qn_text_has_bytes(text) && *text->at == '\n') text->at++;
    text->after_return = false;
}

static bool read_line(qn_text *text) {
    qn_text_finish_line(text);
    if (!qn_text_has_bytes(text)) return false;
    text->row.line++;
    qn_buffer_cut(&text->line, 0);
    while (qn_text_has_bytes(text)) {
        const char *start = text->at;
        while (text->at < text->end && is_text(*text->at)) text->at++;
        qn_buffer_add(&text->line, start, (size_t)(text->at - start));
        if (text->line.length > QN_LINE_LIMIT)
            (void)qn_text_fail(text, "the line is longer than the limit of %d bytes",
                               QN_LINE_LIMIT);
        if (text->at == text->end) continue;
        const char stop = *text->at++;
        text->after_return = stop == '\r';
        if (stop != '\n' && stop != '\r')
            (void)qn_text_fail(text,
                               "byte 0x%02x is not text: the file is binary, UTF-16, or compressed "
                               "other than by gzip; save it as plain UTF-8",
                               (unsigned)stop);
        break;
    }
    return qn_args_stick(&text->row, qn_buffer_status(&text->line)) == QN_OK;
}

static void keep_comment(qn_text *text, const char *comment) {
    comment += strspn(comment, QN_BLANKS);
    size_t length = strlen(comment);
    while (length > 0 && strchr(QN_BLANKS, comment[length - 1])) length--;
    qn_buffer_cut(&text->comment, 0);
    qn_buffer_add(&text->comment, comment, length);
}

bool qn_text_find_row(qn_text *text) {
    while (read_line(text)) {
        const char *line = qn_buffer_text(&text->line), first = line[strspn(line, QN_BLANKS)];
        if (first != '\0' && first != '#') return true;
    }
    return false;
}

void qn_text_split_row(qn_text *text) {
    const char *line = qn_buffer_text(&text->line);
    const size_t length = strcspn(line, "#");
    keep_comment(text, line + length + (line[length] == '#'));
    (void)qn_args_stick(&text->row, qn_args_split(&text->row, line, length, false));
    text->pending = true;
}

bool qn_text_more(qn_text *text) {
    if (!text->pending && qn_text_find_row(text)) qn_text_split_row(text);
    return text->pending && text->row.status == QN_OK;
}

qn_args *qn_text_row(qn_text *text) {
    if (!qn_text_more(text)) (void)qn_text_fail(text, "the file ends too soon; is it cut short?");
    text->pending = false;
    text->row.next = 0;
    qn_buffer_cut(&text->row.tried, 0);
    return &text->row;
}

void qn_text_unread(qn_text *text) {
    text->pending = text->row.count > 0;
}

const char *qn_text_comment(const qn_text *text) {
    return qn_buffer_text(&text->comment);
}

const char *qn_text_line(qn_text *text) {
    const bool have = text->pending || read_line(text);
    text->pending = false;
    return have && text->row.status == QN_OK ? qn_buffer_text(&text->line) : NULL;
}

qn_status qn_text_reals(qn_text *text, const char *what, int64_t count, double *values) {
    for (int64_t i = 0; i < count;) {
        if (!qn_text_more(text)) {
            (void)qn_text_fail(text,
                               "the file ends after %" PRId64 " of the %" PRId64
                               " values of %s; is it cut short?",
                               i, count, what);
            break;
        }
        qn_args *row = qn_text_row(text);
        while (i < count && qn_args_left(row)) values[i++] = qn_arg_real(row, what);
    }
    return qn_text_status(text);
}

/* ---- Faults and facts ---- */

qn_status qn_text_fail(qn_text *text, const char *format, ...) {
    char cause[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return qn_args_fail(&text->row, "%s", cause);
}

void qn_text_keep_fault(qn_text *text, qn_status status) {
    if (status == QN_OK || text->row.status != QN_OK) return;
    text->row.status = status;
    qn_buffer_print(&text->row.fault, "%s", qn_error_message());
}

qn_status qn_text_status(const qn_text *text) {
    return qn_args_status(&text->row);
}

const char *qn_text_name(const qn_text *text) {
    return text->name;
}

int64_t qn_text_line_number(const qn_text *text) {
    return text->row.line;
}

/* ---- Opening and closing ---- */

static qn_text *create(const char *name) {
    qn_text *text = calloc(1, sizeof *text);
    if (!text) return NULL;
    text->row.file = text->name = strdup(name);
    text->row.command = "";
    if (text->name) return text;
    free(text);
    return NULL;
}

/* gzip's checksum stands at the end, after damage has shown as a puzzling row or a wrong number.
 * So a file is unpacked once for that alone, unless it is a pipe, which cannot be read again. */
static qn_status require_whole(qn_text *text) {
    if (gzrewind(text->file) != 0) return QN_OK;
    int64_t bytes = 0;
    do QN_TRY(fill_block(text, &bytes));
    while (bytes == QN_TEXT_BLOCK_BYTES && !gzdirect(text->file));
    if (gzrewind(text->file) == 0) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "cannot read %s: %s", text->name, strerror(errno));
}

static qn_status open_file(qn_text *text, const char *path) {
    if (!text || !(text->block = malloc(QN_TEXT_BLOCK_BYTES))) return qn_fail_no_memory();
    text->is_named = path != NULL;
    if (!qn_is_root(text->comm)) return QN_OK;
    text->fill = fill_block;
    text->file = path ? gzopen(path, "rbe") : gzdopen(dup(STDIN_FILENO), "rb");
    if (text->file) return require_whole(text);
    return qn_fail(QN_BAD_INPUT, "cannot open %s: %s; check the name and the working directory",
                   text->name, strerror(errno));
}

qn_status qn_text_open(qn_comm *comm, const char *path, qn_text **text) {
    qn_text *opened = create(path ? path : "stdin");
    if (opened) opened->comm = comm;
    qn_status status = qn_share_status(comm, open_file(opened, path));
    if (opened && status == QN_OK) {
        read_block(opened);
        skip_encoding_mark(opened);
        status = qn_text_status(opened);
    }
    *text = status == QN_OK ? opened : NULL;
    if (status != QN_OK) qn_text_close(opened);
    return status;
}

qn_status qn_text_open_memory(const char *name, const char *bytes, size_t size, qn_text **text) {
    *text = create(name);
    if (!*text) return qn_fail_no_memory();
    (*text)->at = size ? bytes : "";
    (*text)->end = (*text)->at + size;
    (*text)->last_block = true;
    skip_encoding_mark(*text);
    return QN_OK;
}

void qn_text_free_buffers(qn_text *text) {
    qn_args_free(&text->row);
    qn_buffer_free(&text->comment);
    qn_buffer_free(&text->line);
    free(text->block);
}

void qn_text_close(qn_text *text) {
    if (!text) return;
    if (text->file) (void)gzclose(text->file);
    qn_text_free_buffers(text);
    free(text->name);
    free(text);
}
