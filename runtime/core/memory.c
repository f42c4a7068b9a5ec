/* The executor's list of blocks, and copies between them. */
#include "executor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Far beyond any machine, and low enough that back ends can add padding without overflow. */
static const int64_t max_block_bytes = INT64_C(1) << 56;

static const char *space_name(const qn_exec *exec, qn_space space) {
    if (space == QN_HOST || qn_exec_is_host(exec)) return "host";
    return space == QN_DEVICE ? "device" : "pinned";
}

static int account_of(const qn_exec *exec, qn_space space) {
    return qn_exec_is_host(exec) ? QN_HOST : (int)space;
}

static void announce(qn_exec *exec, qn_event_kind kind, const qn_block *block) {
    qn_event event = {.kind = kind,
                      .label = block->label,
                      .to = {block->space, block->label, block->data},
                      .bytes = block->bytes};
    qn_event_begin(exec, &event);
    qn_event_end(exec, &event);
}

static qn_status out_of_memory(const qn_exec *exec, const char *label, qn_space space,
                               int64_t bytes) {
    return qn_fail(QN_SYSTEM_FAILED,
                   "out of %s memory: '%s' needs %" PRId64 " bytes and %" PRId64
                   " are available; make the problem smaller or use more nodes",
                   space_name(exec, space), label, bytes, qn_memory_available(exec, space));
}

static qn_status allocate(qn_exec *exec, const char *label, qn_space space, int64_t bytes,
                          bool on_page, void **block) {
    *block = NULL;
    exec->host_turns++;
    if (bytes < 0 || (unsigned)space >= QN_SPACES)
        return qn_fail(QN_BAD_INPUT, "'%s' has a negative size or an unknown space", label);
    if (++exec->allocations == exec->failing_allocation)
        return qn_fail(QN_SYSTEM_FAILED, "out of %s memory for '%s', as QUERN_FAIL_ALLOCATION asks",
                       space_name(exec, space), label);

    const size_t label_bytes = strlen(label) + 1;
    qn_block *made = malloc(sizeof *made + label_bytes);
    if (!made) return out_of_memory(exec, label, space, bytes);
    *made =
        (qn_block){.older = exec->newest_block, .bytes = bytes, .space = space, .on_page = on_page};
    memcpy(made->label, label, label_bytes);
    const qn_status status = bytes <= max_block_bytes ? exec->ops->alloc(exec, made) : QN_OK;
    if (status != QN_OK || !made->data) {
        free(made);
        return status != QN_OK ? status : out_of_memory(exec, label, space, bytes);
    }

    exec->newest_block = made;
    qn_memory_use *use = &exec->use[account_of(exec, space)];
    use->in_use += bytes;
    use->peak = QN_MAX(use->peak, use->in_use);
    announce(exec, QN_EVENT_ALLOC, made);
    *block = made->data;
    return QN_OK;
}

qn_status qn_alloc(qn_exec *exec, const char *label, qn_space space, int64_t bytes, void **block) {
    return allocate(exec, label, space, bytes, false, block);
}

qn_status qn_alloc_on_page(qn_exec *exec, const char *label, int64_t bytes, void **block) {
    return allocate(exec, label, QN_DEVICE, bytes, true, block);
}

const qn_block *qn_find_block(const qn_exec *exec, const void *data) {
    const qn_block *block = exec->newest_block;
    while (block && block->data != data) block = block->older;
    return block;
}

void qn_free(qn_exec *exec, void *block) {
    if (!block) return;
    qn_block **link = &exec->newest_block;
    while (*link && (*link)->data != block) link = &(*link)->older;
    qn_block *found = *link;
    if (!found) return;
    exec->host_turns++;
    announce(exec, QN_EVENT_FREE, found);
    exec->use[account_of(exec, found->space)].in_use -= found->bytes;
    exec->ops->free(exec, found);
    *link = found->older;
    free(found);
}

static qn_status transfer(qn_exec *exec, const qn_transfer *what) {
    if (what->bytes < 0) return qn_fail(QN_BAD_INPUT, "a copy has a negative size");
    if (what->bytes == 0) return what->wait ? exec->ops->fence(exec) : QN_OK;
    return exec->ops->copy(exec, what);
}

static qn_event_place place_of(const qn_exec *exec, const void *address, qn_space space) {
    const qn_block *block = qn_find_block(exec, address);
    return (qn_event_place){space, block ? block->label : "bytes", address};
}

static qn_status announced_transfer(qn_exec *exec, const qn_transfer *what) {
    if (exec->listener_count == 0) return transfer(exec, what);
    qn_event event = {.kind = QN_EVENT_COPY,
                      .to = place_of(exec, what->to, what->to_space),
                      .from = place_of(exec, what->from, what->from_space),
                      .bytes = what->bytes};
    event.label = event.to.label;
    qn_event_begin(exec, &event);
    const qn_status status = transfer(exec, what);
    qn_event_end(exec, &event);
    return status;
}

static bool leaves_the_device(qn_space to, qn_space from) {
    return to != QN_DEVICE || from != QN_DEVICE;
}

qn_status qn_move_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                        qn_space from_space, int64_t bytes) {
    const bool wait = leaves_the_device(to_space, from_space);
    return transfer(exec, &(qn_transfer){to, from, to_space, from_space, bytes, wait});
}

qn_status qn_copy_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                        qn_space from_space, int64_t bytes) {
    const bool wait = leaves_the_device(to_space, from_space);
    return announced_transfer(exec, &(qn_transfer){to, from, to_space, from_space, bytes, wait});
}

qn_status qn_queue_copy_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                              qn_space from_space, int64_t bytes) {
    if (!qn_exec_is_host(exec) && (to_space == QN_HOST || from_space == QN_HOST))
        return qn_fail(QN_BAD_INPUT, "only copies of device and pinned memory can be queued");
    return announced_transfer(exec, &(qn_transfer){to, from, to_space, from_space, bytes, false});
}

qn_status qn_zero_bytes(qn_exec *exec, void *block, qn_space space, int64_t bytes) {
    if (bytes < 0) return qn_fail(QN_BAD_INPUT, "cannot zero a negative number of bytes");
    return bytes == 0 ? QN_OK : exec->ops->zero(exec, block, space, bytes);
}

qn_status qn_workspace(qn_exec *exec, int64_t bytes, void **block) {
    qn_queue *queue = exec->queue;
    if (!queue->workspace || bytes > queue->workspace_bytes) {
        const int64_t roomy = bytes < max_block_bytes ? bytes + bytes / 8 : bytes;
        qn_spoil_graphs(exec);
        qn_free(exec, queue->workspace);
        QN_TRY(qn_alloc(exec, "workspace", QN_DEVICE, roomy, &queue->workspace));
        queue->workspace_bytes = roomy;
    }
    *block = queue->workspace;
    return QN_OK;
}

qn_memory_use qn_memory_used(const qn_exec *exec, qn_space space) {
    return exec->use[account_of(exec, space)];
}

int64_t qn_memory_available(const qn_exec *exec, qn_space space) {
    return exec->ops->available(exec, space);
}
