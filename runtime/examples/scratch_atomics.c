/* Atomics on scratch memory: the threads of one team count themselves. */
#include "examples.h"

typedef struct {
    qn_i32_1d counted; /* one element */
} count_threads_args;
QN_DECLARE_KERNEL(count_threads);

QN_TEAM_KERNEL(count_threads, k, team) {
    int32_t *count = qn_team_scratch(team, int32_t, 1);
    QN_ONCE_PER_TEAM(team) {
        *count = 0;
    }
    qn_team_barrier(team);
    QN_ONCE_PER_THREAD(team) {
        qn_atomic_add(count, 1);
    }
    qn_team_barrier(team);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->counted, 0) = *count;
    }
}

#if QN_PASS_HOST
qn_status scratch_atomics_example(qn_exec *exec, QN_UNUSED int64_t n, example_result *result) {
    const int team_size = qn_team_size(exec, 1);
    const qn_shape one_team = qn_league(1, team_size, 1, qn_scratch_bytes(int32_t, 1));
    qn_i32_1d counted; /* pinned, so that both the kernel and the host can use it */
    QN_TRY(qn_view_create(exec, &counted, "counted", QN_PINNED, 1));

    QN_TRY(start_clock(exec, result));
    QN_TRY(qn_launch(exec, count_threads, one_team, .counted = counted));
    QN_TRY(stop_clock(exec, result));

    result->items = team_size;
    result->errors = qn_at(counted, 0) != team_size;
    qn_view_free(exec, &counted);
    return QN_OK;
}
#endif
