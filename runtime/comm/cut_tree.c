/* The tree of cuts, which every partitioner builds, and what is looked up in it. */
#include "cut_tree.h"

#include <stdlib.h>

/* ---- Boxes ---- */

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

/* Whether a box, or on a periodic axis an image of it, has a plane of `part` across that axis. */
static bool meets_along(qn_box whole, qn_box box, bool periodic, qn_box part, int axis) {
    const int64_t lo = box.lo[axis], hi = box.hi[axis];
    const int64_t period = qn_box_length(whole, axis);
    if (period == 0 || hi <= lo || part.hi[axis] <= part.lo[axis]) return false;
    if (!periodic) return lo < part.hi[axis] && hi > part.lo[axis];
    /* The first image that starts no lower than the part may start in it; the one before may reach
     * it. Remainders and an unsigned length keep any box from overflowing. */
    const int64_t start = ((lo % period - part.lo[axis] % period) % period + period) % period;
    return start < qn_box_length(part, axis) ||
           (uint64_t)hi - (uint64_t)lo > (uint64_t)(period - start);
}

static bool meets(qn_box whole, qn_box box, const bool periodic[3], qn_box part) {
    for (int axis = 0; axis < 3; axis++)
        if (!meets_along(whole, box, periodic && periodic[axis], part, axis)) return false;
    return true;
}

static qn_box side_of(qn_box box, qn_cut cut, bool above) {
    (above ? box.lo : box.hi)[cut.axis] = cut.at;
    return box;
}

static qn_box within_reach(const qn_pruned_partition *tree) {
    qn_box box = tree->mine;
    for (int axis = 0; axis < 3; axis++) /* the volume of a box of fine cells could overflow */
        if (qn_box_length(box, axis) == 0) return box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t reach = QN_MIN(tree->reach[axis], qn_box_length(tree->whole, axis));
        box.lo[axis] -= reach;
        box.hi[axis] += reach;
    }
    return box;
}

/* ---- Building ---- */

/* In cuts, and enough for most pruned trees. It doubles from there, so is always a power of two. */
enum { FIRST_ROOM = 256 };

static qn_status out_of_memory(const qn_pruned_partition *tree) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory for the boxes of %d ranks", tree->ranks);
}

static int root_of(int cut_count) {
    return cut_count > 0 ? 0 : -1;
}

qn_status qn_cut_tree_begin(qn_box whole, int ranks, int rank, const int64_t reach[3],
                            qn_pruned_partition *tree, qn_branch *root) {
    *tree = (qn_pruned_partition){0};
    if (ranks < 1) return qn_fail(QN_BAD_INPUT, "cannot divide a box among %d ranks", ranks);
    if (rank < 0 || rank >= ranks)
        return qn_fail(QN_BAD_INPUT, "a partition among %d ranks has no rank %d", ranks, rank);
    if (reach[0] < 0 || reach[1] < 0 || reach[2] < 0)
        return qn_fail(QN_BAD_INPUT, "a partition's reach cannot be negative");
    whole = qn_box_intersection(whole, whole);
    *tree = (qn_pruned_partition){.ranks = ranks,
                                  .rank = rank,
                                  .reach = {reach[0], reach[1], reach[2]},
                                  .whole = whole,
                                  .mine = whole};
    *root = (qn_branch){.ranks = ranks, .box = whole, .parent = -1};
    return QN_OK;
}

bool qn_cut_tree_keeps(const qn_pruned_partition *tree, qn_branch branch) {
    return tree->reach[0] == QN_UNPRUNED || qn_branch_has(branch, tree->rank) ||
           meets(tree->whole, within_reach(tree), (const bool[]){true, true, true}, branch.box);
}

/* Different ranks take different forwarders, so that none is in the way of all. */
static int32_t leaf_for(const qn_pruned_partition *tree, const qn_branch *branch) {
    return -1 - (branch->first + tree->rank % branch->ranks);
}

qn_status qn_cut_branch(qn_pruned_partition *tree, qn_branch branch, int ranks_below, int axis,
                        int64_t at, qn_branch *below, qn_branch *above) {
    const int node = tree->cut_count;
    if (node % FIRST_ROOM == 0 && (node & (node - 1)) == 0) {
        const size_t room = QN_MAX(2 * (size_t)node, (size_t)FIRST_ROOM);
        qn_cut *grown = realloc(tree->cuts, room * sizeof *grown);
        if (!grown) return out_of_memory(tree);
        tree->cuts = grown;
    }
    qn_cut cut = {.at = at, .axis = axis};
    *below = (qn_branch){branch.first, ranks_below, side_of(branch.box, cut, false), node, false};
    *above = (qn_branch){branch.first + ranks_below, branch.ranks - ranks_below,
                         side_of(branch.box, cut, true), node, true};
    cut.below = leaf_for(tree, below);
    cut.above = leaf_for(tree, above);
    tree->cuts[tree->cut_count++] = cut;
    if (branch.parent < 0) return QN_OK;
    qn_cut *parent = &tree->cuts[branch.parent];
    *(branch.is_above ? &parent->above : &parent->below) = node;
    return QN_OK;
}

static void fill_table(const qn_cut *cuts, int node, qn_box part, qn_box *table) {
    if (node < 0) {
        table[-1 - node] = part;
        return;
    }
    fill_table(cuts, cuts[node].below, side_of(part, cuts[node], false), table);
    fill_table(cuts, cuts[node].above, side_of(part, cuts[node], true), table);
}

qn_status qn_cut_tree_tabulate(qn_pruned_partition *tree, qn_status built,
                               qn_partition *partition) {
    *partition = (qn_partition){0};
    qn_box *table = built == QN_OK ? calloc((size_t)tree->ranks, sizeof *table) : NULL;
    const qn_status status = built == QN_OK && !table ? out_of_memory(tree) : built;
    if (table) {
        fill_table(tree->cuts, root_of(tree->cut_count), tree->whole, table);
        *partition = (qn_partition){tree->ranks, tree->whole, table, tree->cuts};
        tree->cuts = NULL;
    }
    qn_pruned_free(tree);
    return status;
}

void qn_partition_free(qn_partition *partition) {
    free(partition->box);
    free(partition->cuts);
    *partition = (qn_partition){0};
}

void qn_pruned_free(qn_pruned_partition *partition) {
    free(partition->cuts);
    *partition = (qn_pruned_partition){0};
}

/* ---- Looking up ---- */

static int owner_of(const qn_cut *cuts, int count, int64_t i, int64_t j, int64_t k) {
    int node = root_of(count);
    while (node >= 0) node = qn_cut_child(cuts[node], i, j, k);
    return -1 - node;
}

int qn_partition_owner(const qn_partition *partition, int64_t i, int64_t j, int64_t k) {
    return owner_of(partition->cuts, partition->ranks - 1, i, j, k);
}

int qn_pruned_owner(const qn_pruned_partition *partition, const int64_t cell[3]) {
    return owner_of(partition->cuts, partition->cut_count, cell[0], cell[1], cell[2]);
}

/* Lower ranks lie below every cut, so the lowest leaf above a cut says on which side a rank is. */
qn_box qn_pruned_box(const qn_pruned_partition *partition, int rank) {
    qn_box box = partition->whole;
    for (int node = root_of(partition->cut_count); node >= 0;) {
        const qn_cut cut = partition->cuts[node];
        int lowest = cut.above;
        while (lowest >= 0) lowest = partition->cuts[lowest].below;
        const bool above = rank >= -1 - lowest;
        box = side_of(box, cut, above);
        node = above ? cut.above : cut.below;
    }
    return box;
}

typedef struct {
    const qn_cut *cuts;
    qn_box whole, box;
    const bool *periodic;
    int *ranks, count; /* with no array yet, they are only counted */
} neighbour_search;

/* Lower ranks lie below every cut, so they are found in order. */
static void find_neighbours(neighbour_search *search, int node, qn_box part) {
    if (!meets(search->whole, search->box, search->periodic, part)) return;
    if (node < 0) {
        if (search->ranks) search->ranks[search->count] = -1 - node;
        search->count++;
        return;
    }
    const qn_cut cut = search->cuts[node];
    find_neighbours(search, cut.below, side_of(part, cut, false));
    find_neighbours(search, cut.above, side_of(part, cut, true));
}

static qn_status list_neighbours(neighbour_search search, int root, int **ranks, int *count) {
    find_neighbours(&search, root, search.whole);
    *count = 0;
    *ranks = search.ranks = malloc(((size_t)search.count + 1) * sizeof **ranks);
    if (!*ranks) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a list of neighbours");
    search.count = 0;
    find_neighbours(&search, root, search.whole);
    *count = search.count;
    return QN_OK;
}

qn_status qn_partition_neighbours(const qn_partition *partition, qn_box box, const bool periodic[3],
                                  int **ranks, int *count) {
    const neighbour_search search = {
        .cuts = partition->cuts, .whole = partition->whole, .box = box, .periodic = periodic};
    return list_neighbours(search, root_of(partition->ranks - 1), ranks, count);
}

qn_status qn_pruned_neighbours(const qn_pruned_partition *partition, const bool periodic[3],
                               int **ranks, int *count) {
    const neighbour_search search = {.cuts = partition->cuts,
                                     .whole = partition->whole,
                                     .box = within_reach(partition),
                                     .periodic = periodic};
    return list_neighbours(search, root_of(partition->cut_count), ranks, count);
}

static qn_status upload(qn_exec *exec, const qn_cut *cuts, int64_t count, qn_cut_1d *view) {
    QN_TRY(qn_view_create(exec, view, "cuts", QN_DEVICE | QN_UNINITIALIZED, count));
    return qn_copy_bytes(exec, view->data, QN_DEVICE, cuts, QN_HOST, count * (int64_t)sizeof *cuts);
}

qn_status qn_partition_cuts(qn_exec *exec, const qn_partition *partition, qn_cut_1d *cuts) {
    return upload(exec, partition->cuts, partition->ranks - 1, cuts);
}

qn_status qn_pruned_cuts(qn_exec *exec, const qn_pruned_partition *partition, qn_cut_1d *cuts) {
    return upload(exec, partition->cuts, partition->cut_count, cuts);
}
