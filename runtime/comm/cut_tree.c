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

typedef struct {
    const qn_partition *partition;
    qn_box box;
    const bool *periodic;
    int *ranks, count; /* with no array yet, they are only counted */
} neighbour_search;

/* Whether the box sought, or an image of it, has a plane of `part` across one axis. */
static bool meets_along(const neighbour_search *search, qn_box part, int axis) {
    const int64_t lo = search->box.lo[axis], hi = search->box.hi[axis];
    if (hi <= lo || part.hi[axis] <= part.lo[axis]) return false;
    if (!search->periodic || !search->periodic[axis])
        return lo < part.hi[axis] && hi > part.lo[axis];
    /* The first image that starts no lower than the part may start in it; the one before may reach
     * it. Remainders and an unsigned length keep any box from overflowing. */
    const int64_t period = qn_box_length(search->partition->whole, axis);
    const int64_t start = ((lo % period - part.lo[axis] % period) % period + period) % period;
    return start < qn_box_length(part, axis) ||
           (uint64_t)hi - (uint64_t)lo > (uint64_t)(period - start);
}

/* Lower ranks lie below every cut, so they are found in order. */
static void find_neighbours(neighbour_search *search, int node, qn_box part) {
    for (int axis = 0; axis < 3; axis++)
        if (!meets_along(search, part, axis)) return;
    if (node < 0) {
        if (search->ranks) search->ranks[search->count] = -1 - node;
        search->count++;
        return;
    }
    const qn_cut cut = search->partition->cuts[node];
    qn_box below = part, above = part;
    below.hi[cut.axis] = above.lo[cut.axis] = cut.at;
    find_neighbours(search, cut.below, below);
    find_neighbours(search, cut.above, above);
}

qn_status qn_partition_neighbours(const qn_partition *partition, qn_box box, const bool periodic[3],
                                  int **ranks, int *count) {
    const int root = partition->ranks > 1 ? 0 : -1;
    neighbour_search search = {.partition = partition, .box = box, .periodic = periodic};
    find_neighbours(&search, root, partition->whole);
    *count = 0;
    *ranks = search.ranks = malloc(((size_t)search.count + 1) * sizeof **ranks);
    if (!*ranks) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a list of neighbours");
    search.count = 0;
    find_neighbours(&search, root, partition->whole);
    *count = search.count;
    return QN_OK;
}

qn_status qn_partition_cuts(qn_exec *exec, const qn_partition *partition, qn_cut_1d *cuts) {
    const int64_t count = partition->ranks - 1;
    QN_TRY(qn_view_create(exec, cuts, "cuts", QN_DEVICE | QN_UNINITIALIZED, count));
    return qn_copy_bytes(exec, cuts->data, QN_DEVICE, partition->cuts, QN_HOST,
                         count * (int64_t)sizeof(qn_cut));
}
