/* The table of boxes and its tree of cuts, which every partitioner fills. */
#include "cut_tree.h"

#include <stdlib.h>

qn_status qn_cut_tree_begin(qn_box whole, int ranks, qn_partition *partition, qn_branch *root) {
    *partition = (qn_partition){0};
    if (ranks < 1) return qn_fail(QN_BAD_INPUT, "cannot divide a box among %d ranks", ranks);
    whole = qn_box_intersection(whole, whole);
    *partition = (qn_partition){.ranks = ranks,
                                .whole = whole,
                                .box = calloc((size_t)ranks, sizeof(qn_box)),
                                .cuts = calloc((size_t)ranks, sizeof(qn_cut))};
    if (!partition->box || !partition->cuts) {
        qn_partition_free(partition);
        return qn_fail(QN_SYSTEM_FAILED, "out of memory for the boxes of %d ranks", ranks);
    }
    partition->box[0] = whole;
    *root = (qn_branch){.ranks = ranks, .box = whole};
    return QN_OK;
}

static int32_t child_for(qn_partition *partition, const qn_branch *branch) {
    if (branch->ranks > 1) return branch->node;
    partition->box[branch->first] = branch->box;
    return -1 - branch->first;
}

void qn_cut_branch(qn_partition *partition, qn_branch branch, int ranks_below, int axis, int64_t at,
                   qn_branch *below, qn_branch *above) {
    /* Nodes are in preorder, and n ranks take n - 1 of them. */
    *below = (qn_branch){branch.first, ranks_below, branch.node + 1, branch.box};
    *above = (qn_branch){branch.first + ranks_below, branch.ranks - ranks_below,
                         branch.node + ranks_below, branch.box};
    below->box.hi[axis] = above->box.lo[axis] = at;
    partition->cuts[branch.node] =
        (qn_cut){at, axis, child_for(partition, below), child_for(partition, above)};
}

int qn_longest_axis(qn_box box) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (qn_box_length(box, axis) > qn_box_length(box, longest)) longest = axis;
    return longest;
}

int64_t qn_plane_at(qn_box box, int axis, int part, int parts) {
    const int64_t length = qn_box_length(box, axis);
    return box.lo[axis] + length / parts * part + length % parts * part / parts;
}

void qn_partition_free(qn_partition *partition) {
    free(partition->box);
    free(partition->cuts);
    *partition = (qn_partition){0};
}

int qn_partition_owner(const qn_partition *partition, int64_t i, int64_t j, int64_t k) {
    int node = partition->ranks > 1 ? 0 : -1;
    while (node >= 0) node = qn_cut_child(partition->cuts[node], i, j, k);
    return -1 - node;
}

qn_status qn_partition_cuts(qn_exec *exec, const qn_partition *partition, qn_cut_1d *cuts) {
    const int64_t count = partition->ranks - 1;
    QN_TRY(qn_view_create(exec, cuts, "cuts", QN_DEVICE | QN_UNINITIALIZED, count));
    return qn_copy_bytes(exec, cuts->data, QN_DEVICE, partition->cuts, QN_HOST,
                         count * (int64_t)sizeof(qn_cut));
}
