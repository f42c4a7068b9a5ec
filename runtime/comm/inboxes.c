#include "inboxes.h"

#include <stdlib.h>
#include <string.h>

#include "core/executor.h"
#include "group.h"
#include "link.h"

/* Mapping a segment is slow, so small inboxes share one. */
enum { LEAST_SEGMENT = 4 << 20, PAGE = 4096 };

struct qn_segment {
    qn_segment *next;
    qn_shared memory;
    int64_t used;
};

static qn_segment *add_segment(const qn_heap *heap, qn_segment **list, qn_shared memory,
                               bool (*map)(int device, qn_shared *memory)) {
    qn_segment *segment = malloc(sizeof *segment);
    if (!segment || !map(heap->device, &memory)) {
        free(segment);
        return NULL;
    }
    *segment = (qn_segment){.next = *list, .memory = memory};
    return *list = segment;
}

qn_inbox *qn_inbox_take(qn_heap *heap, int64_t bytes) {
    bytes = qn_round_up(bytes, PAGE);
    qn_inbox *best = NULL;
    for (qn_inbox *inbox = heap->inboxes; inbox; inbox = inbox->next)
        if (!inbox->in_use && inbox->bytes >= bytes && (!best || inbox->bytes < best->bytes))
            best = inbox;
    if (best) {
        best->in_use = true;
        return best;
    }
    qn_segment *segment = heap->segments;
    while (segment && segment->used + bytes > segment->memory.bytes) segment = segment->next;
    if (!segment) {
        const qn_shared wanted = {.bytes = qn_round_up(bytes, LEAST_SEGMENT)};
        segment = add_segment(heap, &heap->segments, wanted, heap->ops->create);
    }
    qn_inbox *inbox = segment ? malloc(sizeof *inbox) : NULL;
    if (!inbox) return NULL;
    *inbox = (qn_inbox){heap->inboxes, segment, segment->memory.data + segment->used, bytes, true};
    segment->used += bytes;
    return heap->inboxes = inbox;
}

void qn_inbox_give_back(const qn_heap *heap, qn_inbox *inbox) {
    if (inbox) inbox->in_use = !heap->ops->zero(heap->device, inbox->data, inbox->bytes);
}

qn_inbox_place qn_inbox_address(const qn_inbox *inbox) {
    const qn_shared *memory = &inbox->segment->memory;
    return (qn_inbox_place){memory->name, memory->bytes, inbox->data - memory->data};
}

char *qn_inbox_open(qn_heap *heap, const qn_inbox_place *address) {
    const qn_segment *segment = heap->opened;
    while (segment && memcmp(&segment->memory.name, &address->name, sizeof address->name) != 0)
        segment = segment->next;
    if (!segment) {
        const qn_shared wanted = {.bytes = address->segment_bytes, .name = address->name};
        segment = add_segment(heap, &heap->opened, wanted, heap->ops->open);
    }
    return segment ? segment->memory.data + address->offset : NULL;
}

static const qn_shared_ops *ops_of(QN_UNUSED const qn_exec *exec) {
#if QN_HAVE_CUDA
    if (exec->backend == QN_BACKEND_CUDA) return &qn_cuda_shared_ops;
#endif
    return &qn_host_shared_ops;
}

qn_heap *qn_heap_of(qn_comm *comm, const qn_exec *exec) {
    qn_heap *heap = comm->heaps;
    while (heap && (heap->ops != ops_of(exec) || heap->device != exec->device)) heap = heap->next;
    if (!heap && comm->seats && (heap = malloc(sizeof *heap))) {
        *heap = (qn_heap){.next = comm->heaps, .ops = ops_of(exec), .device = exec->device};
        heap->seats = heap->ops->attach(heap->device, comm->seats, comm->board.bytes);
        comm->heaps = heap;
    }
    if (heap && heap->seats && !heap->waits) {
        const qn_inbox *inbox = qn_inbox_take(heap, sizeof *heap->waits);
        if (inbox) heap->waits = (qn_waits *)inbox->data;
    }
    return heap && heap->waits ? heap : NULL;
}

double qn_heaps_seconds_waited(const qn_comm *comm) {
    uint64_t all = 0, one;
    for (const qn_heap *heap = comm->heaps; heap; heap = heap->next)
        if (heap->waits &&
            heap->ops->read(heap->device, &one, &heap->waits->nanoseconds, sizeof one))
            all += one;
    return 1e-9 * (double)all;
}

void qn_heaps_settle(const qn_comm *comm) {
    for (const qn_heap *heap = comm->heaps; heap; heap = heap->next)
        heap->ops->settle(heap->device);
}

static void drop_segments(const qn_heap *heap, qn_segment **list,
                          void (*unmap)(int device, const qn_shared *memory)) {
    for (qn_segment *segment; (segment = *list); free(segment)) {
        *list = segment->next;
        unmap(heap->device, &segment->memory);
    }
}

void qn_heaps_close(qn_comm *comm) {
    for (qn_heap *heap = comm->heaps; heap; heap = heap->next)
        drop_segments(heap, &heap->opened, heap->ops->close);
}

void qn_heaps_destroy(qn_comm *comm) {
    for (qn_heap *heap; (heap = comm->heaps); free(heap)) {
        comm->heaps = heap->next;
        for (qn_inbox *inbox; (inbox = heap->inboxes); free(inbox)) heap->inboxes = inbox->next;
        drop_segments(heap, &heap->segments, heap->ops->destroy);
        if (heap->seats) heap->ops->detach(heap->device, comm->seats);
    }
}
