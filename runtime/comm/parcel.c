#include "parcel.h"

static bool mpi_reaches_device(const qn_comm *comm, const qn_exec *exec) {
    return qn_exec_is_host(exec) || (qn_exec_backend(exec) == QN_BACKEND_CUDA &&
                                     qn_comm_gpu_aware(comm) && qn_comm_size(comm) > 1);
}

qn_status qn_parcel_reserve(qn_comm *comm, qn_exec *exec, qn_parcel *parcel, int64_t bytes) {
    if (parcel->device && bytes <= parcel->capacity) return QN_OK;
    qn_parcel_free(exec, parcel);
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
    *parcel = (qn_parcel){device, for_mpi, roomy};
    return QN_OK;
}

void qn_parcel_free(qn_exec *exec, qn_parcel *parcel) {
    if (parcel->for_mpi != parcel->device) qn_free(exec, parcel->for_mpi);
    qn_free(exec, parcel->device);
    *parcel = (qn_parcel){0};
}

qn_status qn_parcel_hand_over(qn_exec *exec, const qn_parcel *parcel, int64_t begin, int64_t end) {
    if (parcel->for_mpi == parcel->device || begin == end) return QN_OK;
    return qn_queue_copy_bytes(exec, parcel->for_mpi + begin, QN_PINNED, parcel->device + begin,
                               QN_DEVICE, end - begin);
}

qn_status qn_parcel_take_in(qn_exec *exec, const qn_parcel *parcel, int64_t begin, int64_t end) {
    if (parcel->for_mpi == parcel->device || begin == end) return QN_OK;
    return qn_queue_copy_bytes(exec, parcel->device + begin, QN_DEVICE, parcel->for_mpi + begin,
                               QN_PINNED, end - begin);
}
