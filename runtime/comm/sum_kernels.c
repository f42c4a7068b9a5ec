#include "sum_kernels.h"

#include <string.h>

/* Where the ranks' terms of one value are: `own` for this rank, and for the others either in
 * `gathered` or, if that is NULL, `offset` bytes into their messages. */
typedef struct {
    double own;
    const double *gathered;
    int64_t offset;
} terms;

QN_KERNEL_INLINE double term(const qn_add_arrived_args *k, terms of, int rank) {
    if (rank == k->rank) return of.own;
    return of.gathered ? of.gathered[rank] : *(const double *)(k->in[rank].data + of.offset);
}

/* The loops have fixed lengths, so that a GPU keeps the leaves in registers. */
QN_KERNEL_INLINE double sum_of(const qn_add_arrived_args *k, terms of) {
    const int pairs = k->ranks - k->leaves;
    double leaf[QN_MOST_SUMMING_RANKS] = {0};
    QN_UNROLL(16)
    for (int j = 0; j < QN_MOST_SUMMING_RANKS; j++) {
        if (j < QN_MOST_SUMMING_RANKS / 2 && j < pairs)
            leaf[j] = term(k, of, 2 * j) + term(k, of, 2 * j + 1);
        else if (j < k->leaves)
            leaf[j] = term(k, of, j + pairs);
    }
    QN_UNROLL(4)
    for (int level = 0; level < 4; level++) {
        QN_UNROLL(8)
        for (int j = 0; j < QN_MOST_SUMMING_RANKS; j += 2 << level)
            if (j + (1 << level) < k->leaves) leaf[j] += leaf[j + (1 << level)];
    }
    return leaf[0];
}

/* The links keep in step, so any tells the turn. */
QN_KERNEL_INLINE const qn_port *any_port(const qn_add_arrived_args *k) {
    return &k->in[k->rank == 0];
}

QN_KERNEL(qn_add_arrived, k, i) {
    const int64_t half = qn_port_incoming(any_port(k)) - any_port(k)->data;
    const terms of = {k->values[i], NULL, half + i * (int64_t)sizeof(double)};
    k->values[i] = sum_of(k, of);
}

QN_KERNEL_INLINE void send_stamped(const qn_port *port, uint32_t stamp, int i, double value) {
    uint64_t bits, *words = port->theirs->stamped[stamp % 2][i];
    memcpy(&bits, &value, sizeof bits);
    qn_poke(&words[0], bits << 32 | stamp);
    qn_poke(&words[1], bits >> 32 << 32 | stamp);
}

QN_KERNEL_INLINE double receive_stamped(const qn_port *port, const qn_watch *watch, uint32_t stamp,
                                        int i) {
    const uint64_t *words = port->mine->stamped[stamp % 2][i];
    bool forsaken = false;
    for (uint32_t looks = 1;; looks++) {
        const uint64_t low = qn_peek(&words[0]), high = qn_peek(&words[1]);
        const uint64_t bits = high >> 32 << 32 | low >> 32;
        double value;
        memcpy(&value, &bits, sizeof value);
        if ((uint32_t)low == stamp && (uint32_t)high == stamp) return value;
        if (forsaken) {
            qn_give_up(watch);
            return value;
        }
        forsaken = looks % QN_LOOKS_BETWEEN_CHECKS == 0 && qn_port_is_forsaken(port, watch);
        qn_give_way();
    }
}

QN_TEAM_KERNEL(qn_sum_over_node, k, team) {
    const int count = k->count * k->ranks;
    double *gathered = qn_team_scratch(team, double, count);
    const uint32_t stamp = any_port(k)->mine->sent + 1, broken = k->watch.waits->broken;
    QN_TEAM_FOR(team, n, 0, count) {
        const int i = (int)n / k->ranks, rank = (int)n % k->ranks;
        const double value = gathered[n] = k->values[i];
        if (rank != k->rank && !broken) send_stamped(&k->in[rank], stamp, i, value);
    }
    qn_team_barrier(team); /* no thread may wait while another of its warp has yet to send */
    const uint64_t start = qn_nanoseconds();
    QN_TEAM_FOR(team, n, 0, count) {
        const int i = (int)n / k->ranks, rank = (int)n % k->ranks;
        if (rank == k->rank) continue;
        gathered[n] = receive_stamped(&k->in[rank], &k->watch, stamp, i);
        if (i == 0) k->in[rank].mine->sent = stamp;
    }
    qn_team_barrier(team);
    QN_TEAM_FOR(team, i, 0, k->count) {
        const terms of = {gathered[i * k->ranks + k->rank], gathered + i * k->ranks, 0};
        k->values[i] = sum_of(k, of);
    }
    /* No other thread of this kernel counts, so the kernel need not stay for an atomic's answer. */
    QN_ONCE_PER_TEAM(team) qn_atomic_add(&k->watch.waits->nanoseconds, qn_nanoseconds() - start);
}
