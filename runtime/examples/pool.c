/* A memory pool: each thread takes a chunk for its lanes, and no two ever hold the same one. */
#include <quern/pool.h>

#include "examples.h"

enum { LANES = 8, CHUNK_VALUES = 32, ROUNDS = 16 };

typedef struct {
    qn_pool pool;
    qn_i64_1d served; /* one element: the number of threads that had a chunk */
} use_chunk_args;
QN_DECLARE_REDUCE(use_chunk, qn_sum_i64);

QN_TEAM_REDUCE_KERNEL(use_chunk, k, team, errors, qn_sum_i64) {
    const int64_t me = team->league_rank * team->size + team->rank;
    int64_t *chunk = NULL;
    QN_ONCE_PER_THREAD_BROADCAST(team, chunk) {
        chunk = (int64_t *)qn_pool_wait(k->pool, (uint64_t)me); /* retries while none is free */
    }

    /* Chunks start as zeros, and the last round restores them. A second holder would show. */
    int64_t written = 0;
    for (int round = ROUNDS - 1; round >= 0; round--) {
        const int64_t mark = round > 0 ? me * ROUNDS + round : 0;
        QN_VECTOR_FOR(team, i, 0, CHUNK_VALUES) {
            *errors += qn_atomic_load(&chunk[i]) != written;
            qn_atomic_store(&chunk[i], mark);
        }
        written = mark;
    }

    qn_vector_barrier(team);
    QN_ONCE_PER_THREAD(team) {
        *errors += !qn_pool_release(k->pool, chunk);
    }
    QN_ONCE_PER_TEAM(team) {
        qn_atomic_add(&qn_at(k->served, 0), team->size);
    }
}

#if QN_PASS_HOST
#include <quern/token.h>

qn_status pool_example(qn_exec *exec, int64_t n, example_result *result) {
    const int team_size = qn_team_size(exec, LANES);
    const int64_t teams = qn_ceil_div(n, (int64_t)team_size * CHUNK_VALUES * ROUNDS);
    const int64_t chunks =
        qn_ceil_div(qn_concurrency(exec), 2 * LANES); /* so that some must wait */
    use_chunk_args args;
    QN_TRY(qn_pool_create(exec, &args.pool, "pool", chunks, CHUNK_VALUES * sizeof(int64_t)));
    QN_TRY(qn_view_create(exec, &args.served, "served", QN_DEVICE, 1));

    QN_TRY(start_clock(exec, result));
    QN_TRY(qn_reduce_with(exec, use_chunk, qn_league(teams, team_size, LANES, 0), &result->errors,
                          QN_HOST, args));
    QN_TRY(stop_clock(exec, result));

    int64_t served;
    QN_TRY(qn_copy_bytes(exec, &served, QN_HOST, args.served.data, QN_DEVICE, sizeof served));
    result->items = teams * team_size;
    result->errors += served != result->items;
    qn_view_free(exec, &args.served);
    qn_pool_free(exec, &args.pool);
    return QN_OK;
}
#endif
