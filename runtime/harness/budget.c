/* Refusing a problem that will not fit, before any of it is allocated. */
#include "harness.h"

#include "backends/host/host.h"

#include <stdlib.h>
#include <string.h>

/* The pieces that a rank's files are written in, and HDF5's and MPI's buffers for them. */
static double file_buffer_bytes(const qn_app *app) {
    return app->ranks > 1 ? 40e6 : 12e6;
}

typedef struct {
    double device_bytes, host_bytes;
    char gpu[64]; /* tells the node's GPUs apart */
} demand;

static const char *in_units(double bytes, char text[32]) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; unit + 1 < QN_COUNT_OF(units) && bytes >= 999.5; unit++) bytes /= 1000;
    snprintf(text, 32, "%.3g %s", bytes, units[unit]);
    return text;
}

static qn_status compare(const char *what, const char *memory, const char *sharers, double needed,
                         int64_t available) {
    if (needed <= (double)available) return QN_OK;
    char first[32], second[32];
    return qn_fail(QN_SYSTEM_FAILED,
                   "%s needs %s of %s memory, and %s is available; make the problem smaller, or "
                   "spread it over more %s",
                   what, in_units(needed, first), memory, in_units((double)available, second),
                   sharers);
}

void qn_keep_memory_for_saving(qn_app *app, double device_bytes, double host_bytes) {
    qn_harness_of(app)->saving_device_bytes = device_bytes;
    qn_harness_of(app)->saving_host_bytes = host_bytes;
}

qn_status qn_require_memory(qn_app *app, const char *what, double device_bytes, double host_bytes) {
    const bool on_gpu = qn_exec_backend(app->exec) == QN_BACKEND_CUDA;
    device_bytes += qn_harness_of(app)->saving_device_bytes;
    host_bytes += qn_harness_of(app)->saving_host_bytes + file_buffer_bytes(app);
    demand mine = {on_gpu ? device_bytes : 0, on_gpu ? host_bytes : host_bytes + device_bytes, ""};
    snprintf(mine.gpu, sizeof mine.gpu, "%s", qn_exec_device_id(app->exec));
    const int neighbours = qn_comm_node_size(app->comm);
    demand *all = calloc((size_t)neighbours, sizeof *all);
    if (!all) return qn_fail_no_memory();
    qn_comm_node_gather(app->comm, &mine, sizeof mine, all);
    double on_node = 0, on_device = 0;
    for (int r = 0; r < neighbours; r++) {
        on_node += all[r].host_bytes;
        if (strcmp(all[r].gpu, mine.gpu) == 0) on_device += all[r].device_bytes;
    }
    free(all);

    qn_status status = QN_OK;
    if (on_gpu)
        status = compare(what, "GPU", "GPUs", on_device, qn_memory_available(app->exec, QN_DEVICE));
    if (status == QN_OK)
        status = compare(what, "host", "nodes", on_node, qn_node_bytes_available());
    if (status == QN_OK)
        status = compare(what, "host", "ranks, since ulimit holds each to that", mine.host_bytes,
                         qn_process_bytes_available());
    return qn_comm_agree(app->comm, status);
}
