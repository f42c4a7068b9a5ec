#include "buffer.h"

static bool mpi_reaches_device(const qn_comm *comm, const qn_exec *exec) {
    return qn_exec_is_host(exec) || (qn_exec_backend(exec) == QN_BACKEND_CUDA &&
                                     qn_comm_gpu_aware(comm) && qn_comm_size(comm) > 1);
}

qn_status qn_message_buffer_reserve(qn_comm *comm, qn_exec *exec, qn_message_buffer *buffer,
                                    int64_t bytes) {
    if (buffer->device && bytes <= buffer->capacity) return QN_OK;
    qn_message_buffer_free(exec, buffer);
    const int64_t roomy = bytes + bytes / 4;
    void *device, *for_mpi;
    QN_TRY(qn_alloc(exec, "messages", QN_DEVICE, roomy, &device));
    for_mpi = device;
    if (!mpi_reaches_device(comm, exec)) {
        const qn_status status = qn_alloc(exec, "staged messages", QN_PINNED, roomy, &for_mpi);
        if (status != QN_OK) {
            qn_free(exec, device);
            return status;
        }
    }
    *buffer = (qn_message_buffer){device, for_mpi, roomy};
    return QN_OK;
}

void qn_message_buffer_free(qn_exec *exec, qn_message_buffer *buffer) {
    if (buffer->for_mpi != buffer->device) qn_free(exec, buffer->for_mpi);
    qn_free(exec, buffer->device);
    *buffer = (qn_message_buffer){0};
}

qn_status qn_message_buffer_to_mpi(qn_exec *exec, const qn_message_buffer *buffer, int64_t begin,
                                   int64_t end) {
    if (buffer->for_mpi == buffer->device || begin == end) return QN_OK;
    return qn_queue_copy_bytes(exec, buffer->for_mpi + begin, QN_PINNED, buffer->device + begin,
                               QN_DEVICE, end - begin);
}

qn_status qn_message_buffer_from_mpi(qn_exec *exec, const qn_message_buffer *buffer, int64_t begin,
                                     int64_t end) {
    if (buffer->for_mpi == buffer->device || begin == end) return QN_OK;
    return qn_queue_copy_bytes(exec, buffer->device + begin, QN_DEVICE, buffer->for_mpi + begin,
                               QN_PINNED, end - begin);
}
