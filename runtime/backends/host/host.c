/* The serial and openmp back ends, where every space is ordinary memory and nothing is queued. */
#include "host.h"
#include "backends/check/check.h"

#include <quern/native.h>

#include <omp.h>

enum { MAX_SCRATCH_BYTES = 64 << 20 };

static qn_status start(qn_exec *exec, const qn_exec_options *options) {
    exec->threads = exec->backend == QN_BACKEND_SERIAL ? 1
                    : options->threads > 0             ? options->threads
                                                       : omp_get_max_threads();
    exec->scratch_bytes_max = MAX_SCRATCH_BYTES;
    qn_cpu_name(exec->device_name, sizeof exec->device_name);
    return QN_OK;
}

static void stop(QN_UNUSED qn_exec *exec) {}

static qn_status fence(QN_UNUSED qn_exec *exec) {
    return QN_OK;
}

static qn_status copy(qn_exec *exec, const qn_transfer *transfer) {
    qn_host_copy(exec, transfer->to, transfer->from, transfer->bytes);
    return QN_OK;
}

static qn_status zero(qn_exec *exec, void *first, QN_UNUSED qn_space space, int64_t bytes) {
    qn_host_set(exec, first, 0, bytes);
    return QN_OK;
}

static int64_t available(QN_UNUSED const qn_exec *exec, QN_UNUSED qn_space space) {
    return qn_host_bytes_available();
}

static int serial_team_size(QN_UNUSED int lanes, QN_UNUSED bool largest) {
    return 1;
}

static int openmp_team_size(QN_UNUSED int lanes, bool largest) {
    return largest ? QN_MAX_CPU_TEAM : 1;
}

static qn_status run(qn_exec *exec, const qn_job *job) {
    return job->form->rank == QN_TEAM_RANK ? qn_run_league(exec, job, NULL)
                                           : qn_run_range(exec, job, NULL);
}

const qn_backend_ops qn_serial_ops = {start, stop, fence,     qn_host_alloc,    qn_host_free,
                                      copy,  zero, available, serial_team_size, run};
const qn_backend_ops qn_openmp_ops = {start, stop, fence,     qn_host_alloc,    qn_host_free,
                                      copy,  zero, available, openmp_team_size, run};

qn_status qn_host_threads(qn_exec *exec, const char *label,
                          void (*work)(void *context, qn_team *team), void *context) {
    if (exec->backend == QN_BACKEND_CUDA)
        return qn_fail(QN_BAD_INPUT, "%s is a CPU kernel, and cannot run on cuda", label);
    qn_event event = {.kind = QN_EVENT_FOR, .label = label};
    qn_event_begin(exec, &event);
    const qn_status status = exec->backend == QN_BACKEND_CHECK
                                 ? qn_check_threads(exec, label, work, context)
                                 : qn_run_threads(exec, work, context);
    qn_event_end(exec, &event);
    return status;
}
