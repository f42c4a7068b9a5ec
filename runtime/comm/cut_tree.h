/* Building a partition by cutting the whole in two, again and again. */
#ifndef QUERN_COMM_CUT_TREE_H
#define QUERN_COMM_CUT_TREE_H

#include <quern/boxes.h>

/* Consecutive ranks, the box that they share, and the node of the cut that will part them. */
typedef struct {
    int first, ranks, node;
    qn_box box;
} qn_branch;

/* Allocates the partition, and gives the branch of all ranks. */
qn_status qn_cut_tree_begin(qn_box whole, int ranks, qn_partition *partition,
                            qn_branch *root) QN_MUST_CHECK;

/* Gives the cells under plane `at` to the first `ranks_below` ranks, and the rest to the others. */
void qn_cut_branch(qn_partition *partition, qn_branch branch, int ranks_below, int axis, int64_t at,
                   qn_branch *below, qn_branch *above);

/* Ties go to x, then y. */
int qn_longest_axis(qn_box box);

/* The plane floor(length part / parts) cells along an axis. */
int64_t qn_plane_at(qn_box box, int axis, int part, int parts);

#endif
