/* Teams on the CPU. In the host pass a thread has one lane and takes consecutive indices; in the
 * check pass lanes are real threads too, and indices interleave as on a GPU. Not public. */
#ifndef QUERN_DETAIL_TEAM_HOST_H
#define QUERN_DETAIL_TEAM_HOST_H

#include <string.h>

QN_BEGIN_C

/* Real threads that wait for each other: a whole team, or one thread's lanes. */
typedef struct qn_group qn_group;

void qn_group_barrier(qn_group *group);

/* Shows `mine` to the group and gives what each member showed, until their next barrier. A member
 * that has left the kernel shows NULL. */
const void *const *qn_group_share(qn_group *group, int member, const void *mine);

/* Waits for the rest of the team to leave the body, after which its scratch memory is free. */
void qn_team_finish(const qn_team *team);

/* Records the fault, and gives memory that the kernel can finish with. */
void *qn_scratch_overrun(const qn_team *team, int64_t bytes);

QN_END_C

#if QN_PASS_CHECK
#define QN_LANE(team) ((team)->lane)
#define QN_LANES(team) ((team)->lanes)
#define QN_SIMD_SUM(...)
#define QN_THREAD_LOOP(team, i, begin, end)                                                        \
    for (int64_t i = (begin) + (team)->rank; (i) < (end); (i) += (team)->size)
#define QN_ALL_LANES_LOOP(team, i, begin, end)                                                     \
    for (int64_t i = (begin) + QN_MEMBER(team); (i) < (end); (i) += (team)->size * (team)->lanes)
#else
#define QN_LANE(team) 0
#define QN_LANES(team) 1
#define QN_SIMD_SUM(...) QN_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#define QN_THREAD_LOOP(team, i, begin, end)                                                        \
    for (int64_t i = qn_share_start(begin, end, (team)->rank, (team)->size),                       \
                 i##_stop = qn_share_start(begin, end, (team)->rank + 1, (team)->size);            \
         (i) < i##_stop; (i)++)
#define QN_ALL_LANES_LOOP(team, i, begin, end) QN_THREAD_LOOP(team, i, begin, end)
#endif

#define QN_MEMBER(team) ((team)->rank * QN_LANES(team) + QN_LANE(team))
#define QN_MEMBERS(team) ((team)->size * QN_LANES(team))

QN_INLINE int64_t qn_share_start(int64_t begin, int64_t end, int part, int parts) {
    if (part == 0 || end <= begin) return begin;
    return part == parts ? end : begin + qn_even_share(end - begin, part, parts).begin;
}

QN_INLINE void qn_team_barrier(const qn_team *team) {
    if (QN_MEMBERS(team) > 1) qn_group_barrier(team->team_group);
}
QN_INLINE void qn_vector_barrier(const qn_team *team) {
    if (QN_LANES(team) > 1) qn_group_barrier(team->lane_group);
}

/* Members show a copy, so that the caller's variable can stay in a register. Of the `members` in
 * `group`, every `step`-th holds a value of its own. */
#define QN_GROUP_PREFIX(group, member, members, step, reducer, value, carry)                       \
    __extension__({                                                                                \
        const reducer qn_mine = *(value);                                                          \
        if ((members) == 1) {                                                                      \
            *(value) = *(carry);                                                                   \
            reducer##_join(carry, &qn_mine);                                                       \
        } else {                                                                                   \
            const reducer qn_shown = qn_mine;                                                      \
            const void *const *qn_all = qn_group_share(group, member, &qn_shown);                  \
            for (int qn_other = 0; qn_other < (members); qn_other += (step)) {                     \
                if (qn_other <= (member)) *(value) = *(carry);                                     \
                if (qn_all[qn_other]) reducer##_join(carry, (const reducer *)qn_all[qn_other]);    \
            }                                                                                      \
            qn_group_barrier(group);                                                               \
        }                                                                                          \
        (void)0;                                                                                   \
    })

#define QN_GROUP_REDUCE(prefix, team, members, reducer, value)                                     \
    __extension__({                                                                                \
        if ((members) > 1) {                                                                       \
            reducer qn_total;                                                                      \
            reducer##_init(&qn_total);                                                             \
            prefix(team, reducer, value, &qn_total);                                               \
            *(value) = qn_total;                                                                   \
        }                                                                                          \
        (void)0;                                                                                   \
    })

#define QN_GROUP_BROADCAST(group, member, members, value, source)                                  \
    __extension__({                                                                                \
        if ((members) > 1) {                                                                       \
            const __typeof__(*(value)) qn_shown = *(value);                                        \
            const void *qn_offered = qn_group_share(group, member, &qn_shown)[source];             \
            if (qn_offered) memcpy(value, qn_offered, sizeof qn_shown);                            \
            qn_group_barrier(group);                                                               \
        }                                                                                          \
        (void)0;                                                                                   \
    })

#define QN_TEAM_PREFIX(team, reducer, value, carry)                                                \
    QN_GROUP_PREFIX((team)->team_group, QN_MEMBER(team), QN_MEMBERS(team), QN_LANES(team),         \
                    reducer, value, carry)
#define QN_TEAM_REDUCE(team, reducer, value)                                                       \
    QN_GROUP_REDUCE(QN_TEAM_PREFIX, team, QN_MEMBERS(team), reducer, value)
#define QN_TEAM_BROADCAST(team, value, source)                                                     \
    QN_GROUP_BROADCAST((team)->team_group, QN_MEMBER(team), QN_MEMBERS(team), value,               \
                       (int64_t)(source)*QN_LANES(team))

#define QN_VECTOR_PREFIX(team, reducer, value, carry)                                              \
    QN_GROUP_PREFIX((team)->lane_group, QN_LANE(team), QN_LANES(team), 1, reducer, value, carry)
#define QN_VECTOR_REDUCE(team, reducer, value)                                                     \
    QN_GROUP_REDUCE(QN_VECTOR_PREFIX, team, QN_LANES(team), reducer, value)
#define QN_VECTOR_BROADCAST(team, value, source)                                                   \
    QN_GROUP_BROADCAST((team)->lane_group, QN_LANE(team), QN_LANES(team), value, source)

#endif
