/* Recursive bisection by weight, a depth at a time. A rank follows only the branches that hold
 * cells which it weighs, and those that its tree keeps. Until the last depth its own box is known
 * only to lie within its own branch, so it keeps what is within reach of that. */
#include <stdlib.h>

#include "bisection.h"

/* The branches of one depth that this rank follows, and that are still to be cut. */
typedef struct {
    qn_comm *comm;
    qn_weighted_cells weighed;
    qn_branch *branches;
    int64_t count;
} level;

static qn_status out_of_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while balancing the ranks");
}

static int64_t cut_of_own_branch(void *context, const qn_owned_term *sums, int64_t count) {
    const level *l = context;
    for (int64_t b = 0; b < l->count; b++)
        if (qn_branch_has(l->branches[b], qn_comm_rank(l->comm)))
            return qn_choose_cut(l->comm, l->branches[b], sums, count);
    return 0;
}

/* A term of no weight asks a branch's first rank for its cut. The caller frees *cuts. */
static qn_status learn_cuts(level *l, qn_owned_term **cuts, int64_t *count) {
    *count = l->count;
    for (int64_t b = 0; b < l->count; b++)
        *count += qn_profile_terms(l->weighed, l->branches[b], NULL);
    qn_owned_term *terms = *cuts = calloc((size_t)*count + 1, sizeof *terms);
    if (!terms) return out_of_memory();
    for (int64_t b = 0; b < l->count; b++) {
        *terms++ = (qn_owned_term){.owner = l->branches[b].first};
        terms += qn_profile_terms(l->weighed, l->branches[b], terms);
    }
    return qn_comm_ask_owners(l->comm, cuts, count, cut_of_own_branch, l);
}

/* Replaces each branch by its halves. */
static qn_status make_cuts(level *l, const qn_owned_term *cuts, int64_t count,
                           qn_pruned_partition *tree) {
    qn_branch *halves = calloc(2 * (size_t)l->count + 1, sizeof *halves);
    if (!halves) return out_of_memory();
    qn_status status = QN_OK;
    for (int64_t b = 0; status == QN_OK && b < l->count; b++) {
        const qn_branch branch = l->branches[b];
        const int64_t cut = qn_answer_of(cuts, count, branch.first);
        const int axis = (int)(cut % 3);
        status = qn_cut_branch(tree, branch, branch.ranks / 2, axis, branch.box.lo[axis] + cut / 3,
                               &halves[2 * b], &halves[2 * b + 1]);
    }
    free(l->branches);
    l->branches = halves;
    l->count *= 2;
    return status;
}

static void prune(level *l, qn_pruned_partition *tree) {
    for (int64_t b = 0; b < l->count; b++)
        if (qn_branch_has(l->branches[b], tree->rank)) tree->mine = l->branches[b].box;
    int64_t kept = 0;
    for (int64_t b = 0; b < l->count; b++) {
        const qn_branch branch = l->branches[b];
        const bool weighs = qn_box_volume(qn_box_intersection(l->weighed.box, branch.box)) > 0;
        if (branch.ranks > 1 && (weighs || qn_cut_tree_keeps(tree, branch)))
            l->branches[kept++] = branch;
    }
    l->count = kept;
}

static qn_status cut_level(level *l, qn_pruned_partition *tree) {
    qn_owned_term *cuts;
    int64_t count;
    qn_status status = learn_cuts(l, &cuts, &count);
    if (status == QN_OK) status = make_cuts(l, cuts, count, tree);
    if (status == QN_OK) prune(l, tree);
    free(cuts);
    return status;
}

qn_status qn_pruned_weighted(qn_comm *comm, qn_box whole, qn_box weighed, const int64_t *weights,
                             int64_t reach, qn_pruned_partition *partition) {
    const int ranks = qn_comm_size(comm);
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, ranks, qn_comm_rank(comm), reach, partition, &root));
    bool negative = false;
    for (int64_t cell = 0, cells = weights ? qn_box_volume(weighed) : 0; cell < cells; cell++)
        negative |= weights[cell] < 0;
    if (qn_comm_any(comm, negative)) return qn_fail(QN_BAD_INPUT, "a cell has a negative weight");

    level l = {comm, {weighed, weights}, malloc(sizeof root), 1};
    if (!l.branches) return out_of_memory();
    l.branches[0] = root;
    qn_status status = QN_OK;
    for (int largest = ranks; status == QN_OK && largest > 1; largest -= largest / 2)
        status = cut_level(&l, partition);
    free(l.branches);
    if (status != QN_OK) qn_pruned_free(partition);
    return status;
}

qn_status qn_partition_weighted(qn_comm *comm, qn_box whole, qn_box mine, const int64_t *weights,
                                qn_partition *partition) {
    qn_pruned_partition tree;
    const qn_status built = qn_pruned_weighted(comm, whole, mine, weights, QN_UNPRUNED, &tree);
    return qn_cut_tree_tabulate(&tree, built, partition);
}
