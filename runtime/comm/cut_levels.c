#include "cut_levels.h"

#include <stdlib.h>

qn_status qn_fail_balancing_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while balancing the ranks");
}

int64_t qn_branch_with(const qn_level *l, int rank) {
    int64_t low = 0, high = l->count;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(l->branches[middle].first <= rank ? &low : &high) = middle;
    }
    return low < l->count && qn_branch_has(l->branches[low], rank) ? low : -1;
}

/* Replaces each branch by its halves. */
static qn_status make_cuts(qn_level *l, const qn_owned_term *cuts, int64_t count) {
    qn_branch *halves = calloc(2 * (size_t)l->count + 1, sizeof *halves);
    if (!halves) return qn_fail_balancing_memory();
    qn_status status = QN_OK;
    for (int64_t b = 0; status == QN_OK && b < l->count; b++) {
        const qn_branch branch = l->branches[b];
        const int64_t cut = qn_answer_of(cuts, count, branch.first);
        const int axis = (int)(cut % 3);
        status = qn_cut_branch(l->tree, branch, branch.ranks / 2, axis,
                               branch.box.lo[axis] + cut / 3, &halves[2 * b], &halves[2 * b + 1]);
    }
    free(l->branches);
    l->branches = halves;
    l->count *= 2;
    return status;
}

static qn_status prune(qn_level *l, qn_cutter cutter) {
    bool *marked = calloc((size_t)l->count + 1, sizeof *marked);
    if (!marked) return qn_fail_balancing_memory();
    cutter.mark_weighed(l, marked);
    const int64_t own = qn_branch_with(l, l->tree->rank);
    if (own >= 0) l->tree->mine = l->branches[own].box;
    int64_t kept = 0;
    for (int64_t b = 0; b < l->count; b++) {
        const qn_branch branch = l->branches[b];
        if (branch.ranks > 1 && (marked[b] || qn_cut_tree_keeps(l->tree, branch)))
            l->branches[kept++] = branch;
    }
    l->count = kept;
    free(marked);
    return QN_OK;
}

static qn_status cut_level(qn_level *l, qn_cutter cutter) {
    qn_owned_term *cuts = NULL;
    int64_t count;
    qn_status status = cutter.learn_cuts(l, &cuts, &count);
    if (status == QN_OK) status = make_cuts(l, cuts, count);
    free(cuts);
    return status == QN_OK ? prune(l, cutter) : status;
}

qn_status qn_cut_levels(qn_comm *comm, qn_box whole, const int64_t reach[3], qn_cutter cutter,
                        void *weighed, qn_pruned_partition *tree) {
    const int ranks = qn_comm_size(comm);
    qn_branch root;
    QN_TRY(qn_cut_tree_begin(whole, ranks, qn_comm_rank(comm), reach, tree, &root));
    qn_level l = {comm, tree, malloc(sizeof root), 1, weighed};
    qn_status status = l.branches ? QN_OK : qn_fail_balancing_memory();
    if (l.branches) l.branches[0] = root;
    for (int largest = ranks; status == QN_OK && largest > 1; largest -= largest / 2)
        status = cut_level(&l, cutter);
    free(l.branches);
    if (status != QN_OK) qn_pruned_free(tree);
    return status;
}
