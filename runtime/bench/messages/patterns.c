#include "patterns.h"

#include <math.h>

#include <quern/kernel.h>
#include <quern/sum.h>

typedef struct {
    qn_i32_1d index;
} count_up_args;
QN_DECLARE_KERNEL(count_up);

QN_SIMD_KERNEL(count_up, k, i) {
    qn_at(k->index, i) = (int32_t)i;
}

/* Whole numbers, whose sums are exact in any order. */
typedef struct {
    qn_f64_1d values;
    double first, slope;
} ramp_args;
typedef ramp_args fill_ramp_args, check_ramp_args;
QN_DECLARE_KERNEL(fill_ramp);
QN_DECLARE_REDUCE(check_ramp, qn_sum_i64);

QN_SIMD_KERNEL(fill_ramp, k, i) {
    qn_at(k->values, i) = k->first + k->slope * (double)i;
}

QN_SIMD_REDUCE_KERNEL(check_ramp, k, i, errors, qn_sum_i64) {
    *errors += qn_at(k->values, i) != k->first + k->slope * (double)i;
}

#if QN_PASS_HOST
enum { RANK_SPACING = 1021 };

qn_status exchange_create(exchange *e, qn_comm *comm, qn_exec *exec, pattern kind,
                          int64_t most_bytes) {
    const int64_t most = QN_MAX(most_bytes / (int64_t)sizeof(double), NEIGHBOURS);
    *e = (exchange){.kind = kind, .comm = comm, .exec = exec};
    QN_TRY(qn_view_create(exec, &e->field, "messages", QN_DEVICE,
                          kind == ALLREDUCE ? most : 2 * most));
    if (kind == ALLREDUCE) return QN_OK;
    QN_TRY(qn_view_create(exec, &e->index, "sent items", QN_DEVICE | QN_UNINITIALIZED, most));
    QN_TRY(qn_launch(exec, count_up, most, .index = e->index));
    QN_TRY(qn_halo_create(comm, exec, &e->out));
    return kind == LATENCY ? qn_halo_create(comm, exec, &e->back) : QN_OK;
}

void exchange_free(exchange *e) {
    qn_halo_destroy(e->out);
    qn_halo_destroy(e->back);
    qn_view_free(e->exec, &e->field);
    qn_view_free(e->exec, &e->index);
}

static qn_status set_plan(const exchange *e, qn_halo *plan, const qn_halo_block *send, int sends,
                          const qn_halo_block *receive, int receives) {
    return qn_halo_set(plan, &(qn_halo_lists){.send = send,
                                              .receive = receive,
                                              .send_blocks = sends,
                                              .receive_blocks = receives,
                                              .send_index = e->index.ro,
                                              .first_received = e->items});
}

/* Ranks half the job apart pair up, so across nodes if it has several. An odd one out has itself.
 */
static qn_status plan_pairs(exchange *e) {
    const int rank = qn_comm_rank(e->comm), half = qn_comm_size(e->comm) / 2;
    const int partner = rank < half ? rank + half : rank < 2 * half ? rank - half : rank;
    const bool asks = rank <= partner, answers = rank >= partner;
    const qn_halo_block *block = e->sources;
    e->sources[0] = (qn_halo_block){partner, e->items};
    e->source_count = answers || e->back;
    QN_TRY(set_plan(e, e->out, block, asks, block, answers));
    return e->back ? set_plan(e, e->back, block, answers, block, asks) : QN_OK;
}

/* The items are shared as a cube's surface is among its corners, edges and faces. */
static qn_status plan_neighbours(exchange *e) {
    int grid[3] = {0, 0, 0};
    QN_TRY(qn_brick_grid(qn_comm_size(e->comm), (double[]){1, 1, 1}, grid));
    const int rank = qn_comm_rank(e->comm);
    const int x = rank / (grid[1] * grid[2]), y = rank / grid[2] % grid[1], z = rank % grid[2];

    e->items = QN_MAX(e->items, NEIGHBOURS);
    const int64_t edge = (int64_t)sqrt((double)(e->items - 2) / 6) - 1;
    int64_t on_faces = e->items - 8 - 12 * edge;
    int faces = 6;
    qn_halo_block targets[NEIGHBOURS];
    e->source_count = 0;
    for (int way = 0; way < 27; way++) {
        const int dx = way / 9 - 1, dy = way / 3 % 3 - 1, dz = way % 3 - 1;
        const int axes = dx * dx + dy * dy + dz * dz;
        if (axes == 0) continue;
        const int64_t count = axes == 3 ? 1 : axes == 2 ? edge : on_faces / faces--;
        if (axes == 1) on_faces -= count;
        targets[e->source_count] =
            (qn_halo_block){qn_brick_rank(grid, x + dx, y + dy, z + dz), count};
        e->sources[e->source_count++] =
            (qn_halo_block){qn_brick_rank(grid, x - dx, y - dy, z - dz), count};
    }
    return set_plan(e, e->out, targets, NEIGHBOURS, e->sources, NEIGHBOURS);
}

static qn_f64_1d own_items(const exchange *e) {
    return qn_view_range(e->field, 0, e->items);
}

qn_status exchange_prepare(exchange *e, int64_t bytes) {
    e->items = bytes / (int64_t)sizeof(double);
    if (e->kind == ALLREDUCE) return qn_view_fill(e->exec, own_items(e), 0);
    return e->kind == HALO ? plan_neighbours(e) : plan_pairs(e);
}

qn_status exchange_run(exchange *e) {
    if (e->kind == ALLREDUCE) return qn_comm_sum_device(e->comm, e->exec, own_items(e));
    QN_TRY(qn_halo_forward(e->out, e->field));
    return e->back ? qn_halo_forward(e->back, e->field) : QN_OK;
}

static qn_status count_wrong(const exchange *e, qn_f64_1d values, double first, double slope,
                             int64_t *errors) {
    int64_t wrong = 0;
    QN_TRY(qn_reduce(e->exec, check_ramp, values.extent[0], &wrong, .values = values,
                     .first = first, .slope = slope));
    *errors += wrong;
    return QN_OK;
}

static double first_value(const exchange *e, double rank) {
    return (double)e->fills + RANK_SPACING * rank;
}

qn_status exchange_verify(exchange *e, int64_t *errors) {
    const double ranks = qn_comm_size(e->comm);
    e->fills++;
    QN_TRY(qn_launch(e->exec, fill_ramp, e->items, .values = own_items(e),
                     .first = first_value(e, qn_comm_rank(e->comm)), .slope = 1));
    QN_TRY(exchange_run(e));
    if (e->kind == ALLREDUCE)
        return count_wrong(e, own_items(e), ranks * first_value(e, (ranks - 1) / 2), ranks, errors);
    int64_t done = 0;
    for (int s = 0; s < e->source_count; done += e->sources[s++].count) {
        const int64_t begin = e->items + done;
        QN_TRY(count_wrong(e, qn_view_range(e->field, begin, begin + e->sources[s].count),
                           first_value(e, e->sources[s].rank) + (double)done, 1, errors));
    }
    return QN_OK;
}
#endif
