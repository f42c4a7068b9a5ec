/* Text from all ranks, written by rank 0. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>

#include <quern/text_output.h>

#include "replacement.h"

enum { PIECE_BYTES = 1 << 20 };

struct qn_text_output {
    qn_comm *comm;
    char path[PATH_MAX];
    qn_replacement replacement;
    int descriptor; /* on rank 0 */
    gzFile packer;  /* on rank 0, if the name ends in .gz */
    char *text;     /* at least a piece long, since rank 0 receives into it */
    int64_t length, capacity;
    bool out_of_memory;
    int error; /* the errno of the first failed write */
};

static qn_status open_on_root(qn_text_output *output, qn_text_mode mode) {
    if (mode == QN_TEXT_REPLACE) {
        QN_TRY(qn_replacement_begin(&output->replacement, output->path));
        output->descriptor = fcntl(output->replacement.descriptor, F_DUPFD_CLOEXEC, 0);
    } else {
        const int earlier_text = mode == QN_TEXT_APPEND ? O_APPEND : O_TRUNC;
        output->descriptor =
            open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC | earlier_text, 0666);
    }
    if (output->descriptor < 0) return qn_cannot_write(output->path, errno);
    const char *dot = strrchr(output->path, '.');
    if (!dot || strcmp(dot, ".gz") != 0) return QN_OK;
    output->packer = gzdopen(fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0), "w1");
    return output->packer ? QN_OK : qn_cannot_write(output->path, errno);
}

static qn_status open_locally(qn_comm *comm, const char *path, qn_text_mode mode,
                              qn_text_output **output) {
    qn_text_output *made = *output = malloc(sizeof *made);
    if (made)
        *made = (qn_text_output){
            .comm = comm, .descriptor = -1, .text = malloc(PIECE_BYTES), .capacity = PIECE_BYTES};
    if (!made || !made->text) return qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", path);
    if (snprintf(made->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return qn_cannot_write(path, ENAMETOOLONG);
    return qn_comm_rank(comm) == 0 ? open_on_root(made, mode) : QN_OK;
}

qn_status qn_text_output_open(qn_comm *comm, const char *path, qn_text_mode mode,
                              qn_text_output **output) {
    const qn_status status = qn_comm_agree(comm, open_locally(comm, path, mode, output));
    if (status == QN_OK) return QN_OK;
    qn_text_output_close(*output);
    *output = NULL;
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

/* Each piece is a whole gzip member, so that the file can be unpacked after any flush. */
static void pack_text(qn_text_output *output, int64_t length) {
    if (length == 0 || output->error) return;
    errno = ENOMEM; /* for which zlib sets none */
    if (gzfwrite(output->text, (size_t)length, 1, output->packer) != 1 ||
        gzflush(output->packer, Z_FINISH) != Z_OK)
        output->error = errno;
}

static void write_text(qn_text_output *output, int64_t length) {
    if (output->packer) {
        pack_text(output, length);
        return;
    }
    for (int64_t done = 0; done < length && !output->error;) {
        const ssize_t wrote =
            write(output->descriptor, output->text + done, (size_t)(length - done));
        if (wrote >= 0)
            done += wrote;
        else if (errno != EINTR)
            output->error = errno;
    }
}

/* Rank 0 calls on each rank in turn, so that it is never flooded. */
static void write_all_ranks(qn_text_output *output) {
    write_text(output, output->length);
    for (int rank = 1; rank < qn_comm_size(output->comm); rank++) {
        int64_t length;
        qn_comm_send_receive(output->comm, rank, "", 1, rank, &length, sizeof length);
        for (; length > 0; length -= PIECE_BYTES) {
            qn_comm_receive(output->comm, rank, output->text, QN_MIN(length, PIECE_BYTES));
            write_text(output, QN_MIN(length, PIECE_BYTES));
        }
    }
}

static void send_to_root(qn_text_output *output) {
    char turn;
    qn_comm_receive(output->comm, 0, &turn, 1);
    qn_comm_send(output->comm, 0, &output->length, sizeof output->length);
    for (int64_t done = 0; done < output->length; done += PIECE_BYTES)
        qn_comm_send(output->comm, 0, output->text + done,
                     QN_MIN(output->length - done, PIECE_BYTES));
}

static qn_status agree_on_writes(const qn_text_output *output) {
    return qn_comm_agree(output->comm,
                         output->error ? qn_cannot_write(output->path, output->error) : QN_OK);
}

qn_status qn_text_output_flush(qn_text_output *output) {
    if (qn_comm_any(output->comm, output->out_of_memory))
        return qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", output->path);
    if (qn_comm_rank(output->comm) == 0)
        write_all_ranks(output);
    else
        send_to_root(output);
    output->length = 0;
    return agree_on_writes(output);
}

qn_status qn_text_output_commit(qn_text_output *output) {
    qn_status status = qn_text_output_flush(output);
    if (status == QN_OK) {
        /* A network file system may report a full disk only now. */
        if (output->packer && gzclose(output->packer) != Z_OK) output->error = errno;
        output->packer = NULL;
        if (output->descriptor >= 0 && close(output->descriptor) != 0) output->error = errno;
        output->descriptor = -1;
        status = agree_on_writes(output);
    }
    if (status == QN_OK) {
        if (output->replacement.begun) status = qn_replacement_commit(&output->replacement);
        status = qn_comm_agree(output->comm, status);
    }
    qn_text_output_close(output);
    return status;
}

void qn_text_output_close(qn_text_output *output) {
    if (!output) return;
    if (output->packer) (void)gzclose(output->packer);
    if (output->descriptor >= 0) (void)close(output->descriptor);
    qn_replacement_abandon(&output->replacement);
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
