/* Choosing where to cut a branch by weight. That takes its profile, the weight of each plane of its
 * box, which grows with the box. So the branch's first few ranks each hold a stretch of it. */
#ifndef QUERN_COMM_BISECTION_H
#define QUERN_COMM_BISECTION_H

#include "cut_levels.h"

typedef struct {
    qn_box box;
    const int64_t *weights; /* NULL weighs each cell as 1 */
} qn_weighted_cells;

/* Local. Writes the terms that some cells add to a branch's profile, one for each of their planes
 * in the branch, and gives their number. With NULL it only counts them. */
int64_t qn_profile_terms(qn_weighted_cells cells, qn_branch branch, qn_owned_term *terms);

/* Collective among a branch's ranks, each with its sums of those terms. The first rank alone gets
 * the cut that parts the lower half of the ranks from the rest, as qn_cut_code gives it. */
int64_t qn_choose_cut(qn_comm *comm, qn_branch branch, const qn_owned_term *sums, int64_t count);

#endif
