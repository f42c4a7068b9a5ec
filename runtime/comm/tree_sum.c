/* Sums of reals over the ranks, in an order that depends on the rank count alone. MPI_SUM's depends
 * on the library's choice of algorithm.
 *
 * The sum is a balanced binary tree over a power of two of leaves. A leaf is a rank, but the first
 * few are pairs of ranks. Recursive doubling gives every rank the root. */
#include "group.h"

enum { BATCH_BYTES = 1 << 16 };

typedef union {
    double f64[BATCH_BYTES / sizeof(double)];
    float f32[BATCH_BYTES / sizeof(float)];
} batch;

int qn_sum_leaves(int ranks) {
    return 1 << (31 - __builtin_clz((unsigned)ranks));
}

/* The lower ranks' term comes first, so that even a NaN has the same bits everywhere. */
static void add(qn_type type, void *sum, const void *lower, const void *upper, int bytes) {
    if (type == QN_F64)
        for (int i = 0; i < bytes / (int)sizeof(double); i++)
            ((double *)sum)[i] = ((const double *)lower)[i] + ((const double *)upper)[i];
    else
        for (int i = 0; i < bytes / (int)sizeof(float); i++)
            ((float *)sum)[i] = ((const float *)lower)[i] + ((const float *)upper)[i];
}

static void sum_batch(const qn_comm *comm, qn_type type, void *values, int bytes) {
    const int rank = comm->rank, leaves = qn_sum_leaves(comm->size), pairs = comm->size - leaves;
    const bool paired = rank < 2 * pairs;
    batch other;
    if (paired && rank % 2) {
        MPI_Send(values, bytes, MPI_BYTE, rank - 1, QN_TAG_SUM, comm->all);
        MPI_Recv(values, bytes, MPI_BYTE, rank - 1, QN_TAG_SUM, comm->all, MPI_STATUS_IGNORE);
        return;
    }
    if (paired) {
        MPI_Recv(&other, bytes, MPI_BYTE, rank + 1, QN_TAG_SUM, comm->all, MPI_STATUS_IGNORE);
        add(type, values, values, &other, bytes);
    }
    const int leaf = paired ? rank / 2 : rank - pairs;
    for (int bit = 1; bit < leaves; bit *= 2) {
        const int sibling = leaf ^ bit, partner = sibling < pairs ? 2 * sibling : sibling + pairs;
        MPI_Sendrecv(values, bytes, MPI_BYTE, partner, QN_TAG_SUM, &other, bytes, MPI_BYTE, partner,
                     QN_TAG_SUM, comm->all, MPI_STATUS_IGNORE);
        add(type, values, leaf & bit ? &other : values, leaf & bit ? values : &other, bytes);
    }
    if (paired) MPI_Send(values, bytes, MPI_BYTE, rank + 1, QN_TAG_SUM, comm->all);
}

void qn_tree_sum(qn_comm *comm, qn_type type, void *values, int64_t count) {
    const int64_t bytes = count * qn_type_bytes(type);
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += BATCH_BYTES)
        sum_batch(comm, type, (char *)values + done, (int)QN_MIN(bytes - done, BATCH_BYTES));
    qn_count_collective(comm, start);
}
