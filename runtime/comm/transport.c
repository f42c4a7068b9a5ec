/* Choosing a transport, and saying which are in use. */
#include <quern/transport.h>

#include <stdio.h>

#include "core/executor.h"
#include "exchange.h"

const char *qn_transport_name(qn_transport transport) {
    static const char *const names[] = {"auto", "mpi", "staged", "gpu-aware", "direct"};
    return (unsigned)transport < QN_TRANSPORTS ? names[transport] : "unknown";
}

qn_transport qn_comm_transport(const qn_comm *comm) {
    return comm->transport;
}

qn_status qn_require_gpu_aware(const qn_comm *comm) {
    if (comm->library_takes_gpu_memory) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED,
                   "GPU-aware MPI was asked for, but %s does not report support for CUDA memory; "
                   "load an MPI that has it, or leave the choice of transport to Quern",
                   qn_comm_library());
}

static qn_status check_offered(const qn_comm *comm, const qn_exec *exec, qn_transport transport) {
    const bool suits[QN_TRANSPORTS] = {[QN_TRANSPORT_AUTO] = true,
                                       [QN_TRANSPORT_MPI] = qn_exec_is_host(exec),
                                       [QN_TRANSPORT_STAGED] = !qn_exec_is_host(exec),
                                       [QN_TRANSPORT_GPU_AWARE] = exec->backend == QN_BACKEND_CUDA,
                                       [QN_TRANSPORT_DIRECT] = true};
    if ((unsigned)transport >= QN_TRANSPORTS || !suits[transport])
        return qn_fail(QN_BAD_INPUT,
                       "the %s back end has no %s transport; choose auto, %s or direct",
                       qn_backend_name(exec->backend), qn_transport_name(transport),
                       qn_exec_is_host(exec)              ? "mpi"
                       : exec->backend == QN_BACKEND_CUDA ? "staged, gpu-aware"
                                                          : "staged");
    if (transport == QN_TRANSPORT_GPU_AWARE ||
        (exec->backend == QN_BACKEND_CUDA && comm->size > 1 && comm->gpu_aware))
        QN_TRY(qn_require_gpu_aware(comm));
    if (transport != QN_TRANSPORT_DIRECT || comm->size == 1) return QN_OK;
    if (comm->node_count > 1)
        return qn_fail(QN_BAD_INPUT,
                       "the direct transport stays within a node, and the job has %d; auto uses it "
                       "wherever it can",
                       comm->node_count);
    if (comm->seats) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED,
                   "the ranks cannot share memory, so there is no direct transport; choose auto");
}

/* Links with the node's other ranks, to see what they get. Any two GPUs may lack peer access, but
 * among CPU ranks, which are many, the next ones stand for all. */
static qn_status try_links(qn_exchange *x) {
    qn_comm *comm = x->comm;
    const int size = comm->node_size;
    for (int step = 1; step < size; step++) {
        if (x->exec->backend != QN_BACKEND_CUDA && step != 1 && step != size - 1) continue;
        int64_t offset;
        for (int way = 0; way < QN_WAYS; way++)
            QN_TRY(qn_exchange_add(x, comm->node_ranks[(comm->node_rank + step) % size], way,
                                   sizeof(double), &offset));
    }
    QN_TRY(qn_exchange_link(x));
    if (x->direct_count < x->count || comm->node_count > 1)
        comm->transports_in_use |= 1 << qn_mpi_transport(comm, x->exec);
    return QN_OK;
}

qn_status qn_comm_set_transport(qn_comm *comm, qn_exec *exec, qn_transport transport) {
    qn_node_show_gpu(comm, exec);
    QN_TRY(qn_comm_agree(comm, check_offered(comm, exec, transport)));
    const qn_transport before = comm->transport;
    const unsigned in_use = comm->transports_in_use;
    comm->transport = transport;
    comm->transports_in_use = 0;
    qn_spoil_graphs(exec);
    qn_exchange trial = {.comm = comm, .exec = exec};
    const qn_status status = qn_comm_agree(comm, try_links(&trial));
    qn_exchange_free(&trial);
    if (status != QN_OK) comm->transport = before, comm->transports_in_use = in_use;
    return status;
}

const char *qn_comm_transports_in_use(qn_comm *comm) {
    uint8_t used[QN_TRANSPORTS];
    for (int t = 0; t < QN_TRANSPORTS; t++) used[t] = comm->transports_in_use >> t & 1;
    qn_comm_reduce(comm, QN_OP_MAX, QN_U8, used, QN_TRANSPORTS);
    size_t length = 0;
    for (int t = 0; t < QN_TRANSPORTS; t++)
        if (used[t])
            length += (size_t)snprintf(comm->transport_names + length,
                                       sizeof comm->transport_names - length, "%s%s",
                                       length ? ", " : "", qn_transport_name((qn_transport)t));
    return length ? comm->transport_names : "none";
}
