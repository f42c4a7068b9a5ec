/* Recursive bisection by all ranks together, a depth at a time. A rank follows only the branches
 * that hold something which it weighs, and those that its tree keeps. Until the last depth its own
 * box is known only to lie within its own branch, so it keeps what is within reach of that. */
#ifndef QUERN_COMM_CUT_LEVELS_H
#define QUERN_COMM_CUT_LEVELS_H

#include "cut_tree.h"
#include "sparse.h"

/* The branches of one depth that this rank follows, in the order of their ranks. */
typedef struct {
    qn_comm *comm;
    qn_pruned_partition *tree; /* cut down to them */
    qn_branch *branches;
    int64_t count;
    void *weighed;
} qn_level;

typedef struct {
    /* Collective. Gives the answers of the branches' first ranks (sparse.h), which the caller
     * frees. Each parts the lower half of the ranks from the rest, as qn_cut_code says. */
    qn_status (*learn_cuts)(qn_level *level, qn_owned_term **cuts, int64_t *count);

    /* Local. Marks the branches that hold something which this rank weighs. */
    void (*mark_weighed)(const qn_level *level, bool *marked);
} qn_cutter;

static inline int64_t qn_cut_code(qn_branch branch, int axis, int64_t at) {
    return axis + 3 * (at - branch.box.lo[axis]);
}

/* Local. The number of the followed branch that has a rank, or -1. */
int64_t qn_branch_with(const qn_level *level, int rank);

/* Collective. After a failure the tree is empty. */
qn_status qn_cut_levels(qn_comm *comm, qn_box whole, const int64_t reach[3], qn_cutter cutter,
                        void *weighed, qn_pruned_partition *tree) QN_MUST_CHECK;

qn_status qn_fail_balancing_memory(void);

#endif
