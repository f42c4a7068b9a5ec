#include "team_kernels.h"

QN_TEAM_REDUCE_KERNEL(team_collectives, k, team, wrong, qn_sum_i64) {
    int64_t sum = 0, total = 0, chosen = team->rank + team->league_rank, once = -1;
    qn_maxloc_i32 best;
    qn_maxloc_i32_init(&best);
    QN_TEAM_FOR(team, i, 0, k->n) {
        sum += i;
        qn_maxloc_i32_add(&best, (int32_t)(i % 7), i);
    }
    qn_team_reduce(team, qn_sum_i64, &sum);
    qn_team_reduce(team, qn_maxloc_i32, &best);
    *wrong += (sum != k->n * (k->n - 1) / 2) + (best.value != 6) + (best.at != 6);

    QN_TEAM_TILES(team, i, 0, k->n) {
        int64_t value = i < k->n ? 2 * i + 1 : 0;
        qn_team_prefix(team, qn_sum_i64, &value, &total);
        *wrong += i < k->n && value != i * i;
    }
    *wrong += total != k->n * k->n;

    qn_team_broadcast(team, &chosen, team->size - 1);
    QN_ONCE_PER_TEAM_BROADCAST(team, once) {
        once = 40 + team->rank + team->lane;
    }
    *wrong += (chosen != team->size - 1 + team->league_rank) + (once != 40);
}

QN_TEAM_REDUCE_KERNEL(vector_collectives, k, team, wrong, qn_sum_i64) {
    QN_TEAM_FOR(team, row, 0, 5) {
        int64_t sum = 0, total = 0, once = -1;
        QN_VECTOR_SUM_FOR(team, i, 0, k->n, sum) sum += i + row;
        qn_vector_reduce(team, qn_sum_i64, &sum);
        *wrong += sum != k->n * (k->n - 1) / 2 + k->n * row;

        QN_VECTOR_TILES(team, i, 0, k->n) {
            int64_t value = i < k->n ? 2 * i + 1 : 0;
            qn_vector_prefix(team, qn_sum_i64, &value, &total);
            *wrong += i < k->n && value != i * i;
        }
        QN_ONCE_PER_THREAD_BROADCAST(team, once) {
            once = row + team->lane;
        }
        *wrong += (total != k->n * k->n) + (once != row);
    }
}

QN_TEAM_REDUCE_KERNEL(scratch_exchange, k, team, wrong, qn_sum_i64) {
    int32_t *arrivals = qn_team_scratch(team, int32_t, 1);
    int64_t *row = qn_team_scratch(team, int64_t, k->n);
    QN_ONCE_PER_TEAM(team) {
        *arrivals = 0;
    }
    QN_TEAM_VECTOR_FOR(team, i, 0, k->n) row[i] = i + team->league_rank;
    qn_team_barrier(team);
    QN_ONCE_PER_THREAD(team) {
        qn_atomic_add(arrivals, 1);
    }
    QN_TEAM_VECTOR_FOR(team, i, 0, k->n) {
        *wrong += row[k->n - 1 - i] != k->n - 1 - i + team->league_rank;
    }
    qn_team_barrier(team);
    *wrong += *arrivals != team->size;
}

QN_TEAM_KERNEL(count_turns, k, team) {
    const int64_t mine = team->league_rank;
    QN_TEAM_FOR(team, i, 2, k->n) {
        QN_VECTOR_FOR(team, j, 1, 4) qn_atomic_add(&qn_at(k->counts, mine, 0), i * j);
    }
    QN_TEAM_VECTOR_FOR(team, i, 2, k->n) qn_atomic_add(&qn_at(k->counts, mine, 1), i);
    QN_ONCE_PER_THREAD(team) {
        qn_atomic_add(&qn_at(k->counts, mine, 2), 1);
    }
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->counts, mine, 3) += team->league_size;
    }
}

QN_TEAM_KERNEL(claim_places, k, team) {
    const int wanted = (team->rank + 1) % 3;
    const int64_t first = qn_team_scan(team, wanted, &qn_at(k->counter, 0));
    QN_VECTOR_FOR(team, i, 0, wanted) qn_atomic_add(&qn_at(k->marks, first + i), 1);
}
