/* Teams: three levels of parallelism inside a QN_TEAM_KERNEL.
 *
 * A league is a set of teams, which cannot wait for each other. A team is a set of threads with a
 * barrier and scratch memory. A thread is a set of vector lanes. Every lane runs the whole body, so
 * a side effect belongs in a vector loop or a run-once block.
 *
 * Every lane of every thread must reach a qn_team_ call, and a thread's lanes must pass it the same
 * value. Every lane of a thread must reach a qn_vector_ call. */
#ifndef QUERN_TEAM_H
#define QUERN_TEAM_H

#include <quern/atomic.h>
#include <quern/reducer.h>

typedef struct qn_team {
    int64_t league_rank, league_size;
    int rank, size;  /* this thread in its team */
    int lane, lanes; /* this lane in its thread */

    /* Private. */
    char *scratch;
    int64_t scratch_taken, scratch_bytes;
    struct qn_group *team_group, *lane_group;
} qn_team;

enum { QN_SCRATCH_ALIGNMENT = 16 };

#if QN_PASS_CUDA
#include <quern/detail/team_cuda.cuh>
#else
#include <quern/detail/team_host.h>
#endif

/* ---- Nested loops over [begin, end); none ends with a barrier. Bounds may be evaluated often.
 * ---- */

/* Shared among the team's threads. */
#define QN_TEAM_FOR(team, i, begin, end) QN_THREAD_LOOP(team, i, begin, end)

/* Shared among all lanes of all threads. */
#define QN_TEAM_VECTOR_FOR(team, i, begin, end) QN_ALL_LANES_LOOP(team, i, begin, end)

/* Shared among this thread's lanes. The SIMD form is for independent iterations, and the SUM form
 * for those that also add to the listed variables, which a qn_vector_reduce must then complete. */
#define QN_VECTOR_FOR(team, i, begin, end)                                                         \
    for (int64_t i = (begin) + QN_LANE(team); (i) < (end); (i) += QN_LANES(team))
#define QN_VECTOR_SIMD_FOR(team, i, begin, end) QN_SIMD QN_VECTOR_FOR(team, i, begin, end)
#define QN_VECTOR_SUM_FOR(team, i, begin, end, ...)                                                \
    QN_SIMD_SUM(__VA_ARGS__) QN_VECTOR_FOR(team, i, begin, end)

/* Loops in which all threads, or all lanes, take the same number of turns at consecutive indices,
 * so that they may hold a barrier or a prefix. In the last turn i may be `end` or more:
 *
 *     int64_t total = 0;
 *     QN_TEAM_TILES(team, i, 0, n) {
 *         int64_t value = i < n ? count[i] : 0;
 *         qn_team_prefix(team, qn_sum_i64, &value, &total);
 *         if (i < n) offset[i] = value;
 *     } */
#define QN_TEAM_TILES(team, i, begin, end) QN_TILES(i, begin, end, (team)->rank, (team)->size)
#define QN_VECTOR_TILES(team, i, begin, end) QN_TILES(i, begin, end, QN_LANE(team), QN_LANES(team))
#define QN_TILES(i, begin, end, place, width)                                                      \
    for (int64_t i = (begin) + (place); (i) - (place) < (end); (i) += (width))

/* ---- Collectives ---- */

/* qn_team_barrier(team) and qn_vector_barrier(team): writes before it are seen by all after it. */

/* *value becomes the join of everyone's. */
#define qn_team_reduce(team, reducer, value) QN_TEAM_REDUCE(team, reducer, value)
#define qn_vector_reduce(team, reducer, value) QN_VECTOR_REDUCE(team, reducer, value)

/* Exclusive scan: *value becomes *carry joined with the values of lower threads (or lanes), and
 * then *carry, which must be the same for all, takes in everyone's. */
#define qn_team_prefix(team, reducer, value, carry) QN_TEAM_PREFIX(team, reducer, value, carry)
#define qn_vector_prefix(team, reducer, value, carry) QN_VECTOR_PREFIX(team, reducer, value, carry)

/* *value, of any type, becomes that of thread (or lane) `source`. */
#define qn_team_broadcast(team, value, source) QN_TEAM_BROADCAST(team, value, source)
#define qn_vector_broadcast(team, value, source) QN_VECTOR_BROADCAST(team, value, source)

/* ---- Run-once blocks. Do not leave one by break or return. ---- */

#define QN_ONCE(name, chosen, afterwards)                                                          \
    for (bool name = true; name; name = false, afterwards)                                         \
        for (bool name##_here = (chosen); name##_here; name##_here = false)

/* The first lane of the first thread runs the block. There is no barrier. */
#define QN_ONCE_PER_TEAM(team)                                                                     \
    QN_ONCE(qn_team_once, (team)->rank == 0 && QN_LANE(team) == 0, (void)0)

/* The same, after which the whole team has the block's value of `variable`. */
#define QN_ONCE_PER_TEAM_BROADCAST(team, variable)                                                 \
    QN_ONCE(qn_team_once, (team)->rank == 0 && QN_LANE(team) == 0,                                 \
            qn_team_broadcast(team, &(variable), 0))

/* Each thread's first lane runs the block, while its other lanes wait. */
#define QN_ONCE_PER_THREAD(team)                                                                   \
    QN_ONCE(qn_thread_once, QN_LANE(team) == 0, qn_vector_barrier(team))
#define QN_ONCE_PER_THREAD_BROADCAST(team, variable)                                               \
    QN_ONCE(qn_thread_once, QN_LANE(team) == 0, qn_vector_broadcast(team, &(variable), 0))

/* The sum of `count` over lower threads. With a `counter`, the team's total is also added to it in
 * one atomic step and its old value to every result, so teams get disjoint ranges, in no fixed
 * order. */
QN_KERNEL_INLINE int64_t qn_team_scan(const qn_team *team, int64_t count, int64_t *counter) {
    int64_t total = 0, start = 0;
    qn_team_prefix(team, qn_sum_i64, &count, &total);
    if (counter != NULL) {
        QN_ONCE_PER_TEAM_BROADCAST(team, start) {
            start = qn_atomic_add(counter, total);
        }
    }
    return start + count;
}

/* ---- Scratch memory: a team's own, uninitialised, and gone when the team ends ---- */

/* What `count` elements add to a league's scratch_bytes. */
#define qn_scratch_bytes(type, count)                                                              \
    qn_round_up((int64_t)sizeof(type) * (count), QN_SCRATCH_ALIGNMENT)

/* A pointer to the next `count` elements. All of a team must ask for the same arrays in order. */
#define qn_team_scratch(team, type, count)                                                         \
    ((type *)qn_take_scratch(team, qn_scratch_bytes(type, count)))

QN_KERNEL_INLINE void *qn_take_scratch(qn_team *team, int64_t bytes) {
    char *start = team->scratch + team->scratch_taken;
    team->scratch_taken += bytes;
#if QN_PASS_CHECK
    if (team->scratch_taken > team->scratch_bytes) return qn_scratch_overrun(team, bytes);
#endif
    return start;
}

#endif
