/* Building a partition by cutting the whole in two, again and again. Every partitioner builds a
 * pruned partition, in which a branch that it does not cut stays a leaf. A table of all the boxes
 * is made from one that has lost no branch. */
#ifndef QUERN_COMM_CUT_TREE_H
#define QUERN_COMM_CUT_TREE_H

#include <quern/boxes.h>

/* The reach of a tree that keeps every branch. */
#define QN_UNPRUNED INT64_MAX

#define QN_SAME_REACH(reach) ((const int64_t[3]){reach, reach, reach})

/* Consecutive ranks, and the box that they share. */
typedef struct {
    int first, ranks;
    qn_box box;
    int parent; /* the cut that made it, or -1 */
    bool is_above;
} qn_branch;

/* Makes a tree without cuts, whose `mine` is the whole, and gives the branch of all ranks. The
 * partitioner narrows `mine` down. */
qn_status qn_cut_tree_begin(qn_box whole, int ranks, int rank, const int64_t reach[3],
                            qn_pruned_partition *tree, qn_branch *root) QN_MUST_CHECK;

static inline bool qn_branch_has(qn_branch branch, int rank) {
    return rank >= branch.first && rank < branch.first + branch.ranks;
}

/* Whether a branch has the tree's own rank, or a cell within its reach of `mine`. */
bool qn_cut_tree_keeps(const qn_pruned_partition *tree, qn_branch branch);

/* Gives the cells under plane `at` to the first `ranks_below` ranks, and the rest to the others. */
qn_status qn_cut_branch(qn_pruned_partition *tree, qn_branch branch, int ranks_below, int axis,
                        int64_t at, qn_branch *below, qn_branch *above) QN_MUST_CHECK;

/* Takes over an unpruned tree, whose building ended with the status `built`, and makes its table.
 * After any failure both are empty. */
qn_status qn_cut_tree_tabulate(qn_pruned_partition *tree, qn_status built,
                               qn_partition *partition) QN_MUST_CHECK;

/* Ties go to x, then y. */
int qn_longest_axis(qn_box box);

/* The plane floor(length part / parts) cells along an axis. */
int64_t qn_plane_at(qn_box box, int axis, int part, int parts);

#endif
