#ifndef TEAM_KERNELS_H
#define TEAM_KERNELS_H

#include <quern/quern.h>

/* Each of these counts the values that differ from their closed form. */
typedef struct {
    int64_t n;
} team_collectives_args;
typedef team_collectives_args vector_collectives_args, scratch_exchange_args;
QN_DECLARE_REDUCE(team_collectives, qn_sum_i64);
QN_DECLARE_REDUCE(vector_collectives, qn_sum_i64);
QN_DECLARE_REDUCE(scratch_exchange, qn_sum_i64);

/* counts is (team, 4): turns of a team loop, of a loop over all lanes, and run-once blocks. */
typedef struct {
    int64_t n;
    qn_i64_2d counts;
} count_turns_args;
QN_DECLARE_KERNEL(count_turns);

/* Thread t of each team claims (t + 1) % 3 places, and marks them. */
typedef struct {
    qn_i64_1d counter;
    qn_i32_1d marks;
} claim_places_args;
QN_DECLARE_KERNEL(claim_places);

#endif
