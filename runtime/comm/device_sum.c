/* Sums of device values over the ranks: by links where one node has them all, else on the host. */
#include <stdlib.h>

#include <quern/sum.h>

#include "core/executor.h"
#include "pack_launch.h"
#include "sum_kernels.h"

enum { HOST_BATCH = 8192, LINK_BATCH = 1 << 18, WARP = 32 };

/* A group's exchange for the sums in one kind of memory. It has only links, and so outlives the
 * executors that use it. */
struct qn_node_sums {
    qn_node_sums *next;
    qn_backend backend;
    int device;
    int64_t queue_number; /* of the latest sum */
    qn_exchange exchange;
    int64_t linked_bytes; /* all ranks have links for so many */
    bool refused;         /* on some rank */
};

void qn_node_sums_free(qn_comm *comm) {
    for (qn_node_sums *sums; (sums = comm->sums); free(sums)) {
        comm->sums = sums->next;
        free(sums->exchange.partners);
    }
}

/* Even GPU-aware libraries reduce on the host, and not all of them accept device memory. */
static qn_status sum_on_host(qn_comm *comm, qn_exec *exec, qn_f64_1d values) {
    const qn_space space = (qn_space)(values.origin.flags & QN_SPACE_MASK);
    double staged[HOST_BATCH];
    for (int64_t first = 0; first < values.extent[0]; first += HOST_BATCH) {
        const int64_t batch = QN_MIN(values.extent[0] - first, HOST_BATCH);
        const int64_t bytes = batch * (int64_t)sizeof(double);
        QN_TRY(qn_copy_bytes(exec, staged, QN_HOST, values.data + first, space, bytes));
        qn_comm_reduce(comm, QN_OP_SUM, QN_F64, staged, batch);
        QN_TRY(qn_copy_bytes(exec, values.data + first, space, staged, QN_HOST, bytes));
    }
    return QN_OK;
}

static qn_status find_sums(qn_comm *comm, qn_exec *exec, qn_node_sums **found) {
    qn_node_sums *sums = comm->sums;
    while (sums && (sums->backend != exec->backend || sums->device != exec->device))
        sums = sums->next;
    if (!sums) {
        if (!(sums = malloc(sizeof *sums)))
            return qn_fail(QN_SYSTEM_FAILED, "out of memory for a sum");
        *sums = (qn_node_sums){comm->sums, exec->backend, exec->device, .exchange.comm = comm};
        comm->sums = sums;
    }
    /* Sums share their links, so one must end before that of another queue begins. */
    const qn_heap *heap = sums->exchange.heap;
    if (heap && sums->queue_number != exec->queue->number) {
        exec->host_turns++;
        heap->ops->settle(heap->device);
    }
    sums->queue_number = exec->queue->number;
    sums->exchange.exec = exec;
    *found = sums;
    return QN_OK;
}

static qn_status link_with_all(qn_node_sums *sums, int64_t bytes) {
    qn_exchange *x = &sums->exchange;
    int64_t offset;
    qn_exchange_clear(x);
    for (int rank = 0; rank < x->comm->size; rank++)
        for (int way = 0; way < QN_WAYS && rank != x->comm->rank; way++)
            QN_TRY(qn_exchange_add(x, rank, way, bytes, &offset));
    QN_TRY(qn_exchange_link(x));
    if (bytes <= sums->linked_bytes) return QN_OK;
    x->exec->host_turns++;
    sums->refused = qn_comm_any(x->comm, x->direct_count < x->count);
    sums->linked_bytes = bytes;
    return QN_OK;
}

/* Sends the values as one field, and waits by unpacking nothing. */
static qn_status give_to_all(qn_exchange *x, double *values, int64_t count) {
    const qn_packed_field field = {(char *)values, sizeof(double), 0, 1, sizeof(double)};
    qn_pack_launch launch;
    qn_pack_launch_start(&launch, x, QN_PACKING, &field, 1, (qn_item_list){0}, count * x->count);
    QN_EACH_PARTNER(partner, x)
    QN_TRY(qn_pack_launch_add_part(&launch, partner->rank, 0, (qn_span){0, count}));
    QN_TRY(qn_pack_launch_finish(&launch));
    qn_pack_launch_start(&launch, x, QN_UNPACKING, &field, 1, (qn_item_list){0}, 0);
    QN_EACH_PARTNER(partner, x)
    QN_TRY(qn_pack_launch_add_part(&launch, partner->rank, 0, (qn_span){0, 0}));
    return qn_pack_launch_finish(&launch);
}

static qn_status sum_by_links(qn_exchange *x, double *values, int64_t count) {
    qn_comm *comm = x->comm;
    qn_sum_over_node_args args = {values,
                                  (int32_t)count,
                                  comm->rank,
                                  comm->size,
                                  qn_sum_leaves(comm->size),
                                  qn_exchange_watch(x)};
    QN_EACH_PARTNER(partner, x) {
        args.in[partner->rank] = qn_exchange_port(x, partner, QN_IN);
    }
    qn_count_work(x->exec, &comm->traffic.collectives, 1);
    if (count > QN_MOST_STAMPED) {
        QN_TRY(give_to_all(x, values, count));
        return qn_launch_with(x->exec, qn_add_arrived, count, args);
    }
    const int64_t threads = qn_round_up(count * comm->size, WARP);
    const int team_size = x->exec->backend == QN_BACKEND_CUDA ? (int)threads : 0;
    return qn_launch_with(x->exec, qn_sum_over_node,
                          qn_league(1, team_size, 1, qn_scratch_bytes(double, count * comm->size)),
                          args);
}

qn_status qn_comm_sum_device(qn_comm *comm, qn_exec *exec, qn_f64_1d values) {
    const int64_t count = values.extent[0];
    if (comm->size == 1) return QN_OK;
    if (qn_exec_is_host(exec)) {
        qn_comm_reduce(comm, QN_OP_SUM, QN_F64, values.data, count);
        return QN_OK;
    }
    if (comm->node_count > 1 || !comm->seats || comm->size > QN_MOST_SUMMING_RANKS ||
        (comm->transport != QN_TRANSPORT_AUTO && comm->transport != QN_TRANSPORT_DIRECT) ||
        (values.origin.flags & QN_SPACE_MASK) == QN_HOST)
        return sum_on_host(comm, exec, values);
    qn_node_sums *sums = NULL;
    QN_TRY(find_sums(comm, exec, &sums));
    for (int64_t first = 0; first < count; first += LINK_BATCH) {
        const int64_t batch = QN_MIN(count - first, LINK_BATCH);
        if (!sums->refused) QN_TRY(link_with_all(sums, batch * (int64_t)sizeof(double)));
        QN_TRY(sums->refused ? sum_on_host(comm, exec, qn_view_range(values, first, first + batch))
                             : sum_by_links(&sums->exchange, values.data + first, batch));
    }
    return QN_OK;
}
