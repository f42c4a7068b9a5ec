#include "sum_kernels.h"

QN_KERNEL_INLINE double term(const qn_add_arrived_args *k, int rank, int64_t half, int64_t i) {
    return rank == k->rank ? k->values[i] : ((const double *)(k->in[rank].data + half))[i];
}

/* The loops have fixed lengths, so that a GPU keeps the leaves in registers. */
QN_KERNEL_INLINE void add_terms(const qn_add_arrived_args *k, int64_t i) {
    const qn_port *any = &k->in[k->rank == 0]; /* the links keep in step */
    const int64_t half = qn_port_incoming(any) - any->data;
    const int pairs = k->ranks - k->leaves;
    double leaf[QN_MOST_SUMMING_RANKS] = {0};
    QN_UNROLL(16)
    for (int j = 0; j < QN_MOST_SUMMING_RANKS; j++) {
        if (j < QN_MOST_SUMMING_RANKS / 2 && j < pairs)
            leaf[j] = term(k, 2 * j, half, i) + term(k, 2 * j + 1, half, i);
        else if (j < k->leaves)
            leaf[j] = term(k, j + pairs, half, i);
    }
    QN_UNROLL(4)
    for (int level = 0; level < 4; level++) {
        QN_UNROLL(8)
        for (int j = 0; j < QN_MOST_SUMMING_RANKS; j += 2 << level)
            if (j + (1 << level) < k->leaves) leaf[j] += leaf[j + (1 << level)];
    }
    k->values[i] = leaf[0];
}

QN_TEAM_KERNEL(qn_sum_over_node, k, team) {
    QN_TEAM_FOR(team, n, 0, k->ranks * k->count) {
        const int rank = (int)n / k->count, i = (int)n % k->count;
        if (rank != k->rank) ((double *)qn_port_outgoing(&k->out[rank]))[i] = k->values[i];
    }
    qn_team_barrier(team);
    QN_TEAM_FOR(team, rank, 0, k->ranks) {
        if (rank != k->rank) qn_port_signal(&k->out[rank], &k->watch);
    }
    qn_team_barrier(team); /* no thread may wait while another of its warp has yet to signal */
    QN_TEAM_FOR(team, rank, 0, k->ranks) {
        if (rank != k->rank) qn_port_await(&k->in[rank], &k->watch);
    }
    qn_team_barrier(team);
    QN_TEAM_FOR(team, i, 0, k->count) add_terms(k, i);
}

QN_KERNEL(qn_add_arrived, k, i) {
    add_terms(k, i);
}
