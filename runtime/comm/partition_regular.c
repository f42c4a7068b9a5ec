/* Partitioners that look only at the box: slabs, the fixture's recursion, and bricks. */
#include <math.h>

#include "cut_tree.h"

static qn_status cut_slabs(qn_pruned_partition *tree, qn_branch branch, int axis) {
    if (branch.ranks == 1) return QN_OK;
    const int half = branch.ranks / 2;
    const qn_span share =
        qn_even_share(qn_box_length(tree->whole, axis), branch.first + half, tree->ranks);
    qn_branch below, above;
    QN_TRY(qn_cut_branch(tree, branch, half, axis, tree->whole.lo[axis] + share.begin, &below,
                         &above));
    QN_TRY(cut_slabs(tree, below, axis));
    return cut_slabs(tree, above, axis);
}

qn_status qn_partition_slabs(qn_box whole, int ranks, int axis, qn_partition *partition) {
    *partition = (qn_partition){0};
    if (axis < 0 || axis > 2) return qn_fail(QN_BAD_INPUT, "a box has no axis %d", axis);
    qn_pruned_partition tree;
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, ranks, 0, QN_SAME_REACH(QN_UNPRUNED), &tree, &root));
    return qn_cut_tree_tabulate(&tree, cut_slabs(&tree, root, axis), partition);
}

int qn_divide_group(qn_rank_group group, qn_rank_group subgroups[QN_MOST_SUBGROUPS]) {
    const int count = group.ranks % 5 == 0 ? 5 : group.ranks % 3 == 0 ? 3 : 2;
    const int each = group.ranks / count, axis = qn_longest_axis(group.box);
    for (int s = 0; s < count; s++) {
        const int begin = s * each, end = s + 1 < count ? begin + each : group.ranks;
        subgroups[s] = (qn_rank_group){group.first + begin, end - begin, group.box};
        subgroups[s].box.lo[axis] = qn_plane_at(group.box, axis, begin, group.ranks);
        subgroups[s].box.hi[axis] = qn_plane_at(group.box, axis, end, group.ranks);
    }
    return count;
}

static qn_box box_in_group(qn_rank_group group, int rank) {
    while (group.ranks > 1) {
        qn_rank_group subgroups[QN_MOST_SUBGROUPS];
        int s = qn_divide_group(group, subgroups) - 1;
        while (s > 0 && subgroups[s].first > rank) s--;
        group = subgroups[s];
    }
    return group.box;
}

static qn_status cut_recursively(qn_pruned_partition *tree, qn_branch branch) {
    if (branch.ranks == 1 || !qn_cut_tree_keeps(tree, branch)) return QN_OK;
    qn_rank_group subgroups[QN_MOST_SUBGROUPS];
    const int count =
        qn_divide_group((qn_rank_group){branch.first, branch.ranks, branch.box}, subgroups);
    const int axis = qn_longest_axis(branch.box);
    qn_branch group, rest = branch;
    for (int s = 0; s + 1 < count; s++) {
        QN_TRY(qn_cut_branch(tree, rest, subgroups[s].ranks, axis, subgroups[s].box.hi[axis],
                             &group, &rest));
        QN_TRY(cut_recursively(tree, group));
    }
    return cut_recursively(tree, rest);
}

qn_status qn_pruned_recursive(qn_box whole, int ranks, int rank, int64_t reach,
                              qn_pruned_partition *partition) {
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, ranks, rank, QN_SAME_REACH(reach), partition, &root));
    partition->mine = box_in_group((qn_rank_group){0, ranks, root.box}, rank);
    const qn_status status = cut_recursively(partition, root);
    if (status != QN_OK) qn_pruned_free(partition);
    return status;
}

qn_status qn_partition_recursive(qn_box whole, int ranks, qn_partition *partition) {
    qn_pruned_partition tree;
    const qn_status built = qn_pruned_recursive(whole, ranks, 0, QN_UNPRUNED, &tree);
    return qn_cut_tree_tabulate(&tree, built, partition);
}

/* Without `planes` the bricks are as even as can be. */
static qn_status cut_bricks(qn_pruned_partition *tree, qn_branch branch, const int grid[3],
                            const int64_t *const planes[3]) {
    if (branch.ranks == 1 || !qn_cut_tree_keeps(tree, branch)) return QN_OK;
    const int ranks_in_layer[3] = {grid[1] * grid[2], grid[2], 1};
    int axis = 0;
    while (axis < 2 && branch.ranks <= ranks_in_layer[axis]) axis++;
    const int half = branch.ranks / ranks_in_layer[axis] / 2 * ranks_in_layer[axis];
    const int brick = (branch.first + half) / ranks_in_layer[axis] % grid[axis];
    const int64_t at =
        planes ? planes[axis][brick] : qn_plane_at(tree->whole, axis, brick, grid[axis]);
    qn_branch below, above;
    QN_TRY(qn_cut_branch(tree, branch, half, axis, at, &below, &above));
    QN_TRY(cut_bricks(tree, below, grid, planes));
    return cut_bricks(tree, above, grid, planes);
}

static qn_status require_grid(const int grid[3]) {
    if (grid[0] < 1 || grid[1] < 1 || grid[2] < 1 ||
        (double)grid[0] * grid[1] * grid[2] > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "%d x %d x %d is no grid of ranks", grid[0], grid[1], grid[2]);
    return QN_OK;
}

qn_status qn_partition_bricks(qn_box whole, const int grid[3], qn_partition *partition) {
    *partition = (qn_partition){0};
    QN_TRY(require_grid(grid));
    qn_pruned_partition tree;
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, grid[0] * grid[1] * grid[2], 0, QN_SAME_REACH(QN_UNPRUNED),
                             &tree, &root));
    return qn_cut_tree_tabulate(&tree, cut_bricks(&tree, root, grid, NULL), partition);
}

qn_status qn_pruned_bricks(const int grid[3], const int64_t *const planes[3], int rank,
                           const int64_t reach[3], qn_pruned_partition *partition) {
    *partition = (qn_pruned_partition){0};
    QN_TRY(require_grid(grid));
    qn_box whole;
    for (int axis = 0; axis < 3; axis++) {
        for (int brick = 0; brick < grid[axis]; brick++)
            if (planes[axis][brick] > planes[axis][brick + 1])
                return qn_fail(QN_BAD_INPUT, "the planes between bricks must not fall");
        whole.lo[axis] = planes[axis][0];
        whole.hi[axis] = planes[axis][grid[axis]];
    }
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, grid[0] * grid[1] * grid[2], rank, reach, partition, &root));
    for (int axis = 2, rest = rank; axis >= 0; rest /= grid[axis--]) {
        partition->mine.lo[axis] = planes[axis][rest % grid[axis]];
        partition->mine.hi[axis] = planes[axis][rest % grid[axis] + 1];
    }
    const qn_status status = cut_bricks(partition, root, grid, planes);
    if (status != QN_OK) qn_pruned_free(partition);
    return status;
}

static bool allows(int wanted, int factor) {
    return wanted == 0 || wanted == factor;
}

qn_status qn_brick_grid(int ranks, const double length[3], int grid[3]) {
    const double xy = length[0] * length[1], xz = length[0] * length[2], yz = length[1] * length[2];
    int best[3] = {0};
    double least = INFINITY;
    for (int x = 1; x <= ranks; x++) {
        if (ranks % x != 0 || !allows(grid[0], x)) continue;
        for (int y = 1; y <= ranks / x; y++) {
            const int z = ranks / x / y;
            if (x * y * z != ranks || !allows(grid[1], y) || !allows(grid[2], z)) continue;
            const double surface = xy / x / y + xz / x / z + yz / y / z;
            if (best[0] != 0 && !(surface < least)) continue;
            least = surface;
            best[0] = x, best[1] = y, best[2] = z;
        }
    }
    if (best[0] == 0)
        return qn_fail(QN_BAD_INPUT,
                       "%d ranks cannot form a grid of %d x %d x %d (0 is any number)", ranks,
                       grid[0], grid[1], grid[2]);
    for (int axis = 0; axis < 3; axis++) grid[axis] = best[axis];
    return QN_OK;
}
