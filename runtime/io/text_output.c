/* Each rank's text, gathered and perhaps compressed on its way to the file. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "text_file.h"

struct qn_text_output {
    qn_text_file file;
    char *text; /* at least a piece long */
    int64_t length, capacity;
    bool out_of_memory;
    bool compresses, has_member; /* of gzip's */
};

static qn_status out_of_memory(const char *path) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", path);
}

qn_status qn_text_output_open(qn_comm *comm, const char *path, qn_text_mode mode,
                              qn_text_output **output) {
    const char *dot = strrchr(path, '.');
    qn_text_output *made = malloc(sizeof *made);
    if (made)
        *made = (qn_text_output){.file = {.descriptor = -1},
                                 .text = malloc(QN_TEXT_PIECE_BYTES),
                                 .capacity = QN_TEXT_PIECE_BYTES,
                                 .compresses = dot && strcmp(dot, ".gz") == 0};
    qn_status status = qn_comm_agree(comm, made && made->text ? QN_OK : out_of_memory(path));
    if (status == QN_OK) status = qn_text_file_open(comm, path, mode, &made->file);
    if (status != QN_OK) qn_text_output_close(made);
    *output = status == QN_OK ? made : NULL;
    return status;
}

void qn_text_output_print(qn_text_output *output, const char *format, ...) {
    while (!output->out_of_memory) {
        const int64_t room = output->capacity - output->length;
        va_list arguments;
        va_start(arguments, format);
        const int length =
            vsnprintf(output->text + output->length, (size_t)room, format, arguments);
        va_end(arguments);
        if (length >= 0 && length < room) {
            output->length += length;
            return;
        }
        const int64_t capacity = 2 * output->capacity + length;
        char *grown = length < 0 ? NULL : realloc(output->text, (size_t)capacity);
        output->out_of_memory = !grown;
        if (grown) output->text = grown, output->capacity = capacity;
    }
}

/* Replaces the text by a whole gzip member for each piece. Members may follow each other in a file,
 * so each rank compresses its own, and the file can be unpacked after any flush. */
static bool compress_text(qn_text_output *output) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, USUAL_MEMORY = 8 };
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, USUAL_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    const int64_t pieces = QN_MAX(qn_ceil_div(output->length, QN_TEXT_PIECE_BYTES), 1);
    const int64_t room = (int64_t)deflateBound(&stream, QN_TEXT_PIECE_BYTES);
    char *packed = malloc((size_t)(pieces * room));
    bool whole = packed != NULL;
    stream.next_in = (Bytef *)output->text;
    stream.next_out = (Bytef *)packed;
    for (int64_t n = 0; whole && n < pieces; n++) {
        stream.avail_in =
            (uInt)QN_MIN(output->length - n * QN_TEXT_PIECE_BYTES, QN_TEXT_PIECE_BYTES);
        stream.avail_out = (uInt)room;
        whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && deflateReset(&stream) == Z_OK;
    }
    free(whole ? output->text : packed);
    if (whole) {
        output->text = packed;
        output->length = (char *)stream.next_out - packed;
        output->capacity = pieces * room;
        output->has_member = true;
    }
    (void)deflateEnd(&stream);
    return whole;
}

qn_status qn_text_output_flush(qn_text_output *output) {
    qn_comm *comm = output->file.comm;
    /* Even a gzip file of no text needs a member. */
    const bool due = output->length > 0 || (qn_comm_rank(comm) == 0 && !output->has_member);
    if (output->compresses && due && !output->out_of_memory)
        output->out_of_memory = !compress_text(output);
    if (qn_comm_any(comm, output->out_of_memory)) return out_of_memory(output->file.path);
    const int64_t length = output->length;
    output->length = 0;
    return qn_text_file_write(&output->file, output->text, length);
}

qn_status qn_text_output_commit(qn_text_output *output) {
    qn_status status = qn_text_output_flush(output);
    if (status == QN_OK) status = qn_text_file_commit(&output->file);
    qn_text_output_close(output);
    return status;
}

void qn_text_output_close(qn_text_output *output) {
    if (!output) return;
    qn_text_file_close(&output->file);
    free(output->text);
    free(output);
}

qn_status qn_path_at_step(const char *name, int64_t step, int digits, char *path, size_t size) {
    const char *star = strchr(name, '*');
    const int length = star ? snprintf(path, size, "%.*s%0*" PRId64 "%s", (int)(star - name), name,
                                       digits, step, star + 1)
                            : snprintf(path, size, "%s", name);
    if ((size_t)length < size) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a file's name must be under %zu bytes", size);
}
