#include "faulty_kernels.h"

QN_KERNEL(write_checked, k, i) {
    qn_at(k->x, i) = 1;
}

QN_KERNEL(write_raw, k, i) {
    k->x.data[i] = 1;
}

QN_KERNEL(rely_on_order, k, i) {
    qn_at(k->x, i) = i == 0 ? 1 : qn_at(k->x, i - 1) + 1;
}

QN_TEAM_KERNEL(leave_early, k, team) {
    if (team->rank == 1) return;
    qn_team_barrier(team);
}

QN_TEAM_KERNEL(take_scratch, k, team) {
    int64_t *values = qn_team_scratch(team, int64_t, 4);
    values[team->rank] = 0;
}

QN_TEAM_KERNEL(write_past_scratch, k, team) {
    int64_t *values = qn_team_scratch(team, int64_t, 2);
    values[team->rank] = 0;
}

/* Counts the threads that read their neighbour's value before it was there. */
QN_TEAM_REDUCE_KERNEL(skip_barrier, k, team, early, qn_sum_i64) {
    int32_t *values = qn_team_scratch(team, int32_t, team->size);
    *early += qn_atomic_load(&values[(team->rank + 1) % team->size]) != 1;
    qn_atomic_store(&values[team->rank], 1);
}

QN_TEAM_REDUCE_KERNEL(read_fresh_scratch, k, team, poisoned, qn_sum_i64) {
    double *values = qn_team_scratch(team, double, team->size);
    *poisoned += isnan(values[team->rank]) != 0;
    values[team->rank] = 0;
}
