/* Refusing a problem that will not fit, before any of it is allocated. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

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

static qn_status compare(const char *what, const char *memory, double needed, double available) {
    if (needed <= available) return QN_OK;
    char first[32], second[32];
    return qn_fail(QN_SYSTEM_FAILED,
                   "%s needs %s of %s memory, and %s is available; make the problem smaller, or "
                   "spread it over more %ss",
                   what, in_units(needed, first), memory, in_units(available, second),
                   strcmp(memory, "GPU") == 0 ? "GPU" : "node");
}

qn_status qn_require_memory(qn_app *app, const char *what, double device_bytes, double host_bytes) {
    const bool on_gpu = qn_exec_backend(app->exec) == QN_BACKEND_CUDA;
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
        status = compare(what, "GPU", on_device, (double)qn_memory_available(app->exec, QN_DEVICE));
    if (status == QN_OK)
        status = compare(what, "host", on_node, (double)qn_memory_available(app->exec, QN_HOST));
    return qn_comm_agree(app->comm, status);
}
