/* Copies between host and device, and messages between ranks. */
#include "streams.h"

enum { MOST_COPIED = 1 << 23, MESSAGE_ITEMS = 1 << 19 };

/* ---- Pinned b goes to a, and c comes back to b ---- */

static qn_status prepare_copies(trial *t) {
    return create_streams(t, QN_MIN(t->n, MOST_COPIED), QN_PINNED);
}

static qn_status run_to_device(trial *t) {
    return qn_view_copy(t->exec, t->a, t->b);
}

static qn_status verify_to_device(trial *t, int64_t *errors) {
    return verify_streams(t, 1, 0, 0, errors);
}

static qn_status run_from_device(trial *t) {
    return qn_view_copy(t->exec, t->b, t->c);
}

static qn_status verify_from_device(trial *t, int64_t *errors) {
    for (int64_t i = 0; i < t->b.extent[0]; i++) *errors += qn_at(t->b, i) != stream_c(i);
    return QN_OK;
}

/* ---- Messages go from b to a, between ranks half the job apart: across nodes, if it has several
 */

static int rank_after(const trial *t, int halves) {
    const int ranks = qn_comm_size(t->comm);
    return (qn_comm_rank(t->comm) + halves * (ranks / 2) + ranks) % ranks;
}

static double message_value(int sender, int64_t i) {
    return stream_b(i) + sender;
}

static qn_status prepare_messages(trial *t) {
    t->items = MESSAGE_ITEMS;
    QN_TRY(qn_view_create(t->exec, &t->a, "received", QN_HOST, MESSAGE_ITEMS));
    QN_TRY(qn_view_create(t->exec, &t->b, "sent", QN_HOST, MESSAGE_ITEMS));
    for (int64_t i = 0; i < MESSAGE_ITEMS; i++)
        qn_at(t->b, i) = message_value(qn_comm_rank(t->comm), i);
    return QN_OK;
}

static qn_status pass_on(trial *t, int64_t items) {
    const int64_t bytes = items * (int64_t)sizeof(double);
    qn_comm_send_receive(t->comm, rank_after(t, 1), t->b.data, bytes, rank_after(t, -1), t->a.data,
                         bytes);
    return QN_OK;
}

static qn_status verify_passed(const trial *t, int64_t items, int64_t *errors) {
    const int sender = rank_after(t, -1);
    for (int64_t i = 0; i < items; i++) *errors += qn_at(t->a, i) != message_value(sender, i);
    return QN_OK;
}

/* A rank cannot send its next message until it has received one, so each takes a one-way trip. */
static qn_status run_latency(trial *t) {
    return pass_on(t, 1);
}

static qn_status verify_latency(trial *t, int64_t *errors) {
    return verify_passed(t, 1, errors);
}

static qn_status run_bandwidth(trial *t) {
    return pass_on(t, MESSAGE_ITEMS);
}

static qn_status verify_bandwidth(trial *t, int64_t *errors) {
    return verify_passed(t, MESSAGE_ITEMS, errors);
}

static qn_status run_allreduce(trial *t) {
    t->sum = qn_comm_reduce_f64(t->comm, QN_OP_SUM, qn_at(t->b, 0));
    return QN_OK;
}

static qn_status verify_allreduce(trial *t, int64_t *errors) {
    double expected = 0;
    for (int rank = 0; rank < qn_comm_size(t->comm); rank++) expected += message_value(rank, 0);
    *errors = t->sum != expected;
    return QN_OK;
}

#define COPY                                                                                       \
    .figure = GIGABYTES, .bytes = 8, .needs = SEPARATE_MEMORY, .any_variant = true,                \
    .prepare = prepare_copies, .reset = reset_streams
#define MESSAGE                                                                                    \
    .needs = SEVERAL_RANKS, .any_variant = true, .prepare = prepare_messages, .reset = reset_streams

const measurement link_measurements[] = {
    {"to_device", COPY, .run = run_to_device, .verify = verify_to_device},
    {"from_device", COPY, .run = run_from_device, .verify = verify_from_device},
    {"mpi_latency", SECONDS, MESSAGE, .run = run_latency, .verify = verify_latency},
    {"mpi_bandwidth", GIGABYTES, MESSAGE, .bytes = 8, .run = run_bandwidth,
     .verify = verify_bandwidth},
    {"mpi_allreduce", SECONDS, MESSAGE, .run = run_allreduce, .verify = verify_allreduce},
    {0}};
