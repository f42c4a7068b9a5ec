#include "executor.h"

#include "backends/host/host.h"

#include <quern/profilers.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const backend_names[] = {"auto", "serial", "openmp", "cuda", "check"};

const char *qn_backend_name(qn_backend backend) {
    return (unsigned)backend < QN_COUNT_OF(backend_names) ? backend_names[backend] : "unknown";
}

qn_status qn_backend_from_name(const char *name, qn_backend *backend) {
    for (int i = 0; i < QN_COUNT_OF(backend_names); i++) {
        if (strcmp(name, backend_names[i]) == 0) {
            *backend = (qn_backend)i;
            return QN_OK;
        }
    }
    return qn_fail(QN_BAD_INPUT, "unknown back end '%s'; use auto, serial, openmp, cuda or check",
                   name);
}

static const qn_backend_ops *ops_of(qn_backend backend) {
    switch (backend) {
    case QN_BACKEND_SERIAL: return &qn_serial_ops;
    case QN_BACKEND_OPENMP: return &qn_openmp_ops;
    case QN_BACKEND_CHECK: return &qn_check_ops;
#if QN_HAVE_CUDA
    case QN_BACKEND_CUDA: return &qn_cuda_ops;
#endif
    default: return NULL;
    }
}

bool qn_backend_available(qn_backend backend) {
#if QN_HAVE_CUDA
    if (backend == QN_BACKEND_CUDA) return qn_cuda_present();
#endif
    return backend == QN_BACKEND_AUTO || ops_of(backend) != NULL;
}

void qn_choose_gpu_early(QN_UNUSED int device) {
#if QN_HAVE_CUDA
    qn_cuda_choose_early(device);
#endif
}

qn_status qn_exec_create(const qn_exec_options *options, qn_exec **exec) {
    qn_exec_options chosen = options ? *options : (qn_exec_options){0};
    *exec = NULL;
    QN_TRY(qn_require_sve_bits(QN_SVE_BITS));
    if (chosen.threads < 0 || chosen.device < 0)
        return qn_fail(QN_BAD_INPUT, "an executor's threads and device cannot be negative");
    if (chosen.backend == QN_BACKEND_AUTO)
        chosen.backend =
            qn_backend_available(QN_BACKEND_CUDA) ? QN_BACKEND_CUDA : QN_BACKEND_OPENMP;
    if (!ops_of(chosen.backend))
        return qn_fail(QN_SYSTEM_FAILED,
                       "this build has no %s back end; use openmp, or build with the CUDA Toolkit",
                       qn_backend_name(chosen.backend));

    qn_exec *made = calloc(1, sizeof *made);
    if (!made) return qn_fail(QN_SYSTEM_FAILED, "out of memory for an executor");
    made->backend = chosen.backend;
    made->ops = ops_of(chosen.backend);
    made->queue = &made->main_queue;
    made->queue->number = qn_next_queue_number();
    made->alarm = &made->host_alarm;
    const char *failing = getenv("QUERN_FAIL_ALLOCATION");
    made->failing_allocation = failing ? strtoll(failing, NULL, 10) : 0;

    qn_status status = made->ops->start(made, &chosen);
    if (status == QN_OK) status = qn_attach_requested_profilers(made);
    if (status != QN_OK) {
        qn_exec_destroy(made);
        return status;
    }
    *exec = made;
    return QN_OK;
}

void qn_exec_destroy(qn_exec *exec) {
    if (!exec) return;
    while (exec->region_depth > 0) qn_region_pop(exec);
    while (exec->newest_possession) qn_dispossess(exec, exec->newest_possession);
    while (exec->newest_block) qn_free(exec, exec->newest_block->data);
    for (int i = exec->listener_count - 1; i >= 0; i--)
        if (exec->listeners[i].release) exec->listeners[i].release(exec->listeners[i].context);
    exec->ops->stop(exec);
    free(exec->partials.data);
    free(exec->crews.data);
    free(exec);
}

qn_status qn_heed_alarm(const qn_exec *exec) {
    if (__atomic_load_n(exec->alarm, __ATOMIC_RELAXED) == 0) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "another rank of this node has died or failed, and its "
                                     "message will never come");
}

qn_status qn_fence(qn_exec *exec) {
    if (exec->listener_count == 0) return exec->ops->fence(exec);
    qn_event event = {.kind = QN_EVENT_FENCE, .label = "fence"};
    qn_event_begin(exec, &event);
    const qn_status status = exec->ops->fence(exec);
    qn_event_end(exec, &event);
    return status;
}

qn_backend qn_exec_backend(const qn_exec *exec) {
    return exec->backend;
}

int qn_exec_threads(const qn_exec *exec) {
    return exec->threads;
}

bool qn_exec_is_host(const qn_exec *exec) {
    return exec->backend == QN_BACKEND_SERIAL || exec->backend == QN_BACKEND_OPENMP;
}

const char *qn_exec_device_name(const qn_exec *exec) {
    return exec->device_name;
}

const char *qn_exec_device_id(const qn_exec *exec) {
    return exec->device_id;
}

double qn_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
