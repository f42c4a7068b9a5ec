/* The transports that go through MPI: on host memory, on GPU memory, or staged through pinned
 * memory. A device's messages can be posted only once they are packed. The host waits for that when
 * it comes to receive, so that work launched in between keeps the device busy while they travel. */
#include "exchange.h"

#include <stdlib.h>

#include "core/executor.h"

enum {
    ALIGNMENT = 256,
    MOST_UNCOPIED = 128 << 10, /* up to here, kernels reach pinned memory sooner than copies do */
    GPU_PAGE = 2 << 20,        /* MPI maps whole ones, so a buffer that it sees has its own */
    LEAST_CHUNK = 1 << 20,
    MOST_CHUNKS = 8,
    PACKED = 0, /* the events: this, and then one for each copy to the host */
    FIRST_COPY = 1
};

static bool gives_mpi_gpu_memory(const qn_comm *comm) {
    return comm->transport == QN_TRANSPORT_GPU_AWARE ||
           (comm->gpu_aware && comm->transport != QN_TRANSPORT_STAGED);
}

qn_transport qn_mpi_transport(const qn_comm *comm, const qn_exec *exec) {
    if (qn_exec_is_host(exec)) return QN_TRANSPORT_MPI;
    return exec->backend == QN_BACKEND_CUDA && gives_mpi_gpu_memory(comm) ? QN_TRANSPORT_GPU_AWARE
                                                                          : QN_TRANSPORT_STAGED;
}

/* ---- Buffers ---- */

static qn_status reserve(qn_exec *exec, qn_space space, char **block, int64_t *room, int64_t bytes,
                         int64_t unit) {
    if (*block && bytes <= *room) return QN_OK;
    qn_free(exec, *block);
    *room = qn_round_up(bytes + bytes / 4 + 1, unit);
    return qn_alloc(exec, space == QN_PINNED ? "staged messages" : "messages", space, *room,
                    (void **)block);
}

static qn_status open_buffer(qn_exec *exec, qn_message_buffer *buffer, bool staged) {
    const bool on_device = !staged || buffer->bytes > MOST_UNCOPIED;
    if (on_device)
        QN_TRY(reserve(exec, QN_DEVICE, &buffer->device, &buffer->device_room, buffer->bytes,
                       staged || qn_exec_is_host(exec) ? ALIGNMENT : GPU_PAGE));
    if (staged)
        QN_TRY(reserve(exec, QN_PINNED, &buffer->pinned, &buffer->pinned_room, buffer->bytes,
                       ALIGNMENT));
    buffer->for_kernels = on_device ? buffer->device : buffer->pinned;
    buffer->for_mpi = staged ? buffer->pinned : buffer->device;
    return QN_OK;
}

qn_status qn_mpi_open(qn_exchange *x) {
    x->mpi_count = 0;
    x->buffer[QN_OUT].bytes = x->buffer[QN_IN].bytes = 0;
    QN_EACH_PARTNER(partner, x) {
        if (partner->direct || !qn_partner_is_active(partner)) continue;
        x->mpi_count++;
        for (int way = 0; way < QN_WAYS; way++) {
            partner->offset[way] = qn_round_up(x->buffer[way].bytes, ALIGNMENT);
            x->buffer[way].bytes = partner->offset[way] + partner->bytes[way];
        }
    }
    if (x->mpi_count == 0) return QN_OK;
    const qn_transport transport = qn_mpi_transport(x->comm, x->exec);
    if (transport == QN_TRANSPORT_GPU_AWARE) QN_TRY(qn_require_gpu_aware(x->comm));
    x->comm->transports_in_use |= 1 << transport;
    for (int way = 0; way < QN_WAYS; way++) {
        x->messages[way].comm = x->comm;
        x->messages[way].tag = QN_TAG_NEIGHBOUR;
        QN_TRY(open_buffer(x->exec, &x->buffer[way], transport == QN_TRANSPORT_STAGED));
    }
    return QN_OK;
}

static bool is_copied(const qn_message_buffer *buffer) {
    return buffer->for_kernels != buffer->for_mpi;
}

/* ---- Chunks. A long message travels in several, so that copies and MPI work side by side. ---- */

typedef struct {
    const qn_partner *partner;
    int64_t begin, end; /* in the buffer */
} chunk;

/* A GPU-aware library pipelines by itself, and pays much for each message. Both sides must agree,
 * so this goes by the group's settings and not by the executor. */
static int64_t most_chunks(const qn_comm *comm) {
    return gives_mpi_gpu_memory(comm) ? 1 : MOST_CHUNKS;
}

/* Start with all zeros. */
static bool next_chunk(const qn_exchange *x, qn_way way, chunk *at) {
    for (at->partner = at->partner ? at->partner : x->partners; at->partner != qn_partners_end(x);
         at->partner++) {
        const int64_t first = at->partner->offset[way], bytes = at->partner->bytes[way];
        if (at->partner->direct || bytes == 0 || at->end == first + bytes) continue;
        const int64_t chunks = QN_MAX(QN_MIN(bytes / LEAST_CHUNK, most_chunks(x->comm)), 1);
        const int64_t each = qn_round_up(qn_ceil_div(bytes, chunks), ALIGNMENT);
        at->begin = QN_MAX(at->end, first);
        at->end = QN_MIN(at->begin + QN_MIN(each, x->comm->piece_bytes), first + bytes);
        return true;
    }
    return false;
}

/* Where the copy ends that starts at a chunk: short messages share one. */
static int64_t end_of_copy(const qn_exchange *x, qn_way way, chunk at) {
    const int64_t begin = at.begin;
    while (at.end - begin < LEAST_CHUNK && next_chunk(x, way, &at)) {
    }
    return at.end;
}

static qn_status record(qn_exchange *x, int number) {
    if (number == x->event_count) {
        qn_queue_event **grown = realloc((void *)x->events, (size_t)(number + 1) * sizeof(void *));
        if (!grown) return qn_fail(QN_SYSTEM_FAILED, "out of memory for an event");
        x->events = grown;
        QN_TRY(qn_queue_event_create(x->exec, &x->events[number]));
        x->event_count++;
    }
    return qn_queue_record(x->exec, x->events[number]);
}

static qn_status on_copy_queue(qn_exchange *x, qn_status (*work)(qn_exchange *x)) {
    if (!x->copies) QN_TRY(qn_queue_create(x->exec, &x->copies));
    qn_queue *before = qn_queue_select(x->exec, x->copies);
    const qn_status status = work(x);
    qn_queue_select(x->exec, before);
    return status;
}

/* ---- Sending ---- */

static qn_status queue_copies_out(qn_exchange *x) {
    const qn_message_buffer *out = &x->buffer[QN_OUT];
    QN_TRY(qn_queue_wait(x->exec, x->events[PACKED]));
    int64_t copied = 0;
    int event = FIRST_COPY;
    for (chunk at = {0}; next_chunk(x, QN_OUT, &at);) {
        if (at.end <= copied) continue;
        copied = end_of_copy(x, QN_OUT, at);
        QN_TRY(qn_queue_copy_bytes(x->exec, out->pinned + at.begin, QN_PINNED,
                                   out->device + at.begin, QN_DEVICE, copied - at.begin));
        QN_TRY(record(x, event++));
    }
    return QN_OK;
}

static qn_status post(qn_exchange *x) {
    const qn_message_buffer *out = &x->buffer[QN_OUT], *in = &x->buffer[QN_IN];
    /* This also frees the buffer that the last exchange may still have been unpacking. */
    if (!qn_exec_is_host(x->exec)) QN_TRY(qn_queue_event_await(x->exec, x->events[PACKED]));
    for (chunk at = {0}; next_chunk(x, QN_IN, &at);)
        QN_TRY(qn_post_receive(&x->messages[QN_IN], at.partner->rank, in->for_mpi + at.begin,
                               at.end - at.begin));
    int64_t copied = 0;
    int event = FIRST_COPY;
    for (chunk at = {0}; next_chunk(x, QN_OUT, &at);) {
        if (is_copied(out) && at.end > copied) {
            copied = end_of_copy(x, QN_OUT, at);
            QN_TRY(qn_queue_event_await(x->exec, x->events[event++]));
        }
        QN_TRY(qn_post_send(&x->messages[QN_OUT], at.partner->rank, out->for_mpi + at.begin,
                            at.end - at.begin));
    }
    return QN_OK;
}

/* Messages pair up in the order of posting, which is that in which the exchanges began. */
static qn_status post_all(qn_comm *comm) {
    for (qn_exchange *x; (x = comm->unposted);) {
        comm->unposted = x->next_unposted;
        QN_TRY(post(x));
    }
    return QN_OK;
}

qn_status qn_mpi_send(qn_exchange *x) {
    if (x->mpi_count == 0) return QN_OK;
    if (!qn_exec_is_host(x->exec)) QN_TRY(record(x, PACKED));
    if (is_copied(&x->buffer[QN_OUT])) QN_TRY(on_copy_queue(x, queue_copies_out));
    qn_exchange **last = &x->comm->unposted;
    while (*last) last = &(*last)->next_unposted;
    *last = x;
    x->next_unposted = NULL;
    return qn_exec_is_host(x->exec) ? post_all(x->comm) : QN_OK;
}

/* ---- Receiving ---- */

static qn_status copy_in_as_they_come(qn_exchange *x) {
    const qn_message_buffer *in = &x->buffer[QN_IN];
    int64_t first = 0, end = 0;
    int received = 0;
    for (chunk at = {0}; next_chunk(x, QN_IN, &at);) {
        if (at.end > end) first = at.begin, end = end_of_copy(x, QN_IN, at);
        qn_messages_wait_for(&x->messages[QN_IN], received++);
        if (at.end == end)
            QN_TRY(qn_queue_copy_bytes(x->exec, in->device + first, QN_DEVICE, in->pinned + first,
                                       QN_PINNED, end - first));
    }
    return record(x, PACKED);
}

qn_status qn_mpi_receive(qn_exchange *x) {
    if (x->mpi_count == 0) return QN_OK;
    QN_TRY(post_all(x->comm));
    if (is_copied(&x->buffer[QN_IN])) {
        QN_TRY(on_copy_queue(x, copy_in_as_they_come));
        QN_TRY(qn_queue_wait(x->exec, x->events[PACKED]));
    }
    qn_messages_wait(&x->messages[QN_IN]);
    qn_messages_wait(&x->messages[QN_OUT]);
    return QN_OK;
}

void qn_mpi_free(qn_exchange *x) {
    for (qn_exchange **link = &x->comm->unposted; *link; link = &(*link)->next_unposted) {
        if (*link != x) continue;
        *link = x->next_unposted;
        break;
    }
    for (int way = 0; way < QN_WAYS; way++) {
        qn_messages_free(&x->messages[way]);
        /* MPI may yet use the buffers of an exchange that did not end; the executor frees them. */
        if (x->in_flight) continue;
        qn_free(x->exec, x->buffer[way].device);
        qn_free(x->exec, x->buffer[way].pinned);
    }
    qn_queue_destroy(x->exec, x->copies);
    for (int e = 0; e < x->event_count; e++) qn_queue_event_destroy(x->exec, x->events[e]);
    free((void *)x->events);
}
