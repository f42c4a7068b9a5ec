/* Broadcasts, reductions and gathers of host memory. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "group.h"

int64_t qn_type_bytes(qn_type type) {
    static const int64_t bytes[] = {
        [QN_F64] = 8, [QN_F32] = 4, [QN_I64] = 8, [QN_I32] = 4, [QN_I16] = 2,
        [QN_I8] = 1,  [QN_U64] = 8, [QN_U32] = 4, [QN_U16] = 2, [QN_U8] = 1};
    return bytes[type];
}

void qn_comm_barrier(qn_comm *comm) {
    if (comm->size == 1) return;
    const double start = MPI_Wtime();
    MPI_Barrier(comm->all);
    qn_count_collective(comm, start);
}

void qn_comm_broadcast(qn_comm *comm, int root, void *data, int64_t bytes) {
    if (comm->size == 1) return;
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += comm->piece_bytes)
        MPI_Bcast((char *)data + done, qn_piece(comm, bytes, done), MPI_BYTE, root, comm->all);
    qn_count_collective(comm, start);
}

/* Collective. Room for `bytes` and a zero byte on the ranks that want it, or on none. */
static qn_status allocate_together(qn_comm *comm, bool wanted, int64_t bytes, char **block) {
    char *room = wanted ? malloc((size_t)bytes + 1) : NULL;
    if (qn_comm_any(comm, wanted && !room)) {
        free(room);
        return qn_fail(QN_SYSTEM_FAILED, "out of memory for a message of %" PRId64 " bytes", bytes);
    }
    if (room) {
        room[bytes] = '\0';
        *block = room;
    }
    return QN_OK;
}

qn_status qn_comm_broadcast_block(qn_comm *comm, int root, char **block, int64_t *bytes) {
    if (comm->rank != root) *block = NULL;
    qn_comm_broadcast(comm, root, bytes, sizeof *bytes);
    QN_TRY(allocate_together(comm, comm->rank != root, *bytes, block));
    qn_comm_broadcast(comm, root, *block, *bytes);
    return QN_OK;
}

static void reduce_in_pieces(qn_comm *comm, qn_op op, qn_type type, void *values, int64_t count) {
    MPI_Datatype types[] = {
        [QN_F64] = MPI_DOUBLE,   [QN_F32] = MPI_FLOAT,    [QN_I64] = MPI_INT64_T,
        [QN_I32] = MPI_INT32_T,  [QN_I16] = MPI_INT16_T,  [QN_I8] = MPI_INT8_T,
        [QN_U64] = MPI_UINT64_T, [QN_U32] = MPI_UINT32_T, [QN_U16] = MPI_UINT16_T,
        [QN_U8] = MPI_UINT8_T};
    MPI_Op ops[] = {[QN_OP_SUM] = MPI_SUM, [QN_OP_MIN] = MPI_MIN, [QN_OP_MAX] = MPI_MAX};
    const int64_t each = qn_type_bytes(type), bytes = count * each;
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += comm->piece_bytes)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done,
                      (int)(qn_piece(comm, bytes, done) / each), types[type], ops[op], comm->all);
    qn_count_collective(comm, start);
}

/* MPI's minimum and maximum may drop a NaN, so reals are compared as integers that order as they
 * do. The mapping is its own inverse. */
static int64_t ordered_bits(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static void reduce_real_extremes(qn_comm *comm, qn_op op, qn_type type, void *values,
                                 int64_t count) {
    enum { BATCH = 512 };
    const int64_t nan_key = op == QN_OP_MAX ? INT64_MAX : INT64_MIN;
    double *doubles = values;
    float *floats = values;
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t batch = QN_MIN(count - first, BATCH);
        int64_t keys[BATCH];
        for (int64_t i = 0; i < batch; i++) {
            const double value = type == QN_F64 ? doubles[first + i] : floats[first + i];
            memcpy(&keys[i], &value, sizeof value);
            keys[i] = isnan(value) ? nan_key : ordered_bits(keys[i]);
        }
        reduce_in_pieces(comm, op, QN_I64, keys, batch);
        for (int64_t i = 0; i < batch; i++) {
            const int64_t bits = ordered_bits(keys[i]);
            double value = NAN;
            if (keys[i] != nan_key) memcpy(&value, &bits, sizeof value);
            if (type == QN_F64)
                doubles[first + i] = value;
            else
                floats[first + i] = (float)value;
        }
    }
}

void qn_comm_reduce(qn_comm *comm, qn_op op, qn_type type, void *values, int64_t count) {
    if (comm->size == 1) return;
    if (type != QN_F64 && type != QN_F32)
        reduce_in_pieces(comm, op, type, values, count);
    else if (op == QN_OP_SUM)
        qn_tree_sum(comm, type, values, count);
    else
        reduce_real_extremes(comm, op, type, values, count);
}

double qn_comm_reduce_f64(qn_comm *comm, qn_op op, double value) {
    qn_comm_reduce(comm, op, QN_F64, &value, 1);
    return value;
}

int64_t qn_comm_reduce_i64(qn_comm *comm, qn_op op, int64_t value) {
    qn_comm_reduce(comm, op, QN_I64, &value, 1);
    return value;
}

bool qn_comm_any(qn_comm *comm, bool condition) {
    return qn_comm_reduce_i64(comm, QN_OP_MAX, condition) != 0;
}

int64_t qn_comm_offset(qn_comm *comm, int64_t count, int64_t *total) {
    int64_t through_mine = count;
    if (comm->size > 1) {
        const double start = MPI_Wtime();
        MPI_Scan(&count, &through_mine, 1, MPI_INT64_T, MPI_SUM, comm->all);
        qn_count_collective(comm, start);
    }
    int64_t sum = through_mine;
    qn_comm_broadcast(comm, comm->size - 1, &sum, sizeof sum);
    if (total) *total = sum;
    return through_mine - count;
}

static void gather_over(qn_comm *comm, MPI_Comm group, int size, const void *mine, int64_t bytes,
                        void *all) {
    if (bytes == 0 || !all) return;
    if (size == 1) {
        memmove(all, mine, (size_t)bytes);
        return;
    }
    const double start = MPI_Wtime();
    MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, group);
    qn_count_collective(comm, start);
}

void qn_comm_gather(qn_comm *comm, const void *mine, int64_t bytes, void *all) {
    gather_over(comm, comm->all, comm->size, mine, bytes, all);
}

void qn_comm_node_gather(qn_comm *comm, const void *mine, int64_t bytes, void *all) {
    gather_over(comm, comm->node, comm->node_size, mine, bytes, all);
}

qn_status qn_comm_gather_blocks(qn_comm *comm, const void *mine, int64_t bytes, void **all,
                                int64_t *all_bytes) {
    *all = NULL;
    *all_bytes = qn_comm_reduce_i64(comm, QN_OP_SUM, bytes);
    if (*all_bytes > INT_MAX)
        return qn_fail(QN_BAD_INPUT, "cannot gather %" PRId64 " bytes: the limit is 2 GiB",
                       *all_bytes);
    char *room = NULL;
    QN_TRY(allocate_together(comm, true, *all_bytes, &room));
    *all = room;
    if (comm->size == 1) {
        qn_comm_gather(comm, mine, bytes, room);
        return QN_OK;
    }
    const int count = (int)bytes;
    char *table = NULL;
    const qn_status status =
        allocate_together(comm, true, 2 * (int64_t)sizeof(int) * comm->size, &table);
    if (status != QN_OK || !table) {
        free(room);
        *all = NULL;
        return status;
    }
    int *counts = (int *)table, *starts = counts + comm->size;
    qn_comm_gather(comm, &count, sizeof count, counts);
    for (int rank = 0; rank < comm->size; rank++)
        starts[rank] = rank ? starts[rank - 1] + counts[rank - 1] : 0;
    const double start = MPI_Wtime();
    MPI_Allgatherv(mine, count, MPI_BYTE, room, counts, starts, MPI_BYTE, comm->all);
    qn_count_collective(comm, start);
    free(table);
    return QN_OK;
}
