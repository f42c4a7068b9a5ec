/* Recursive bisection of weighted cells. */
#include <stdlib.h>

#include "bisection.h"

static int64_t cut_of_own_branch(void *context, const qn_owned_term *sums, int64_t count) {
    const qn_level *l = context;
    const int64_t own = qn_branch_with(l, l->tree->rank);
    return own < 0 ? 0 : qn_choose_cut(l->comm, l->branches[own], sums, count);
}

/* A term of no weight asks a branch's first rank for its cut. */
static qn_status learn_cuts(qn_level *l, qn_owned_term **cuts, int64_t *count) {
    const qn_weighted_cells *cells = l->weighed;
    *count = l->count;
    for (int64_t b = 0; b < l->count; b++) *count += qn_profile_terms(*cells, l->branches[b], NULL);
    qn_owned_term *terms = *cuts = calloc((size_t)*count + 1, sizeof *terms);
    if (!terms) return qn_fail_balancing_memory();
    for (int64_t b = 0; b < l->count; b++) {
        *terms++ = (qn_owned_term){.owner = l->branches[b].first};
        terms += qn_profile_terms(*cells, l->branches[b], terms);
    }
    return qn_comm_ask_owners(l->comm, cuts, count, cut_of_own_branch, l);
}

static void mark_weighed(const qn_level *l, bool *marked) {
    const qn_weighted_cells *cells = l->weighed;
    for (int64_t b = 0; b < l->count; b++)
        marked[b] = qn_box_volume(qn_box_intersection(cells->box, l->branches[b].box)) > 0;
}

qn_status qn_pruned_weighted(qn_comm *comm, qn_box whole, qn_box weighed, const int64_t *weights,
                             int64_t reach, qn_pruned_partition *partition) {
    *partition = (qn_pruned_partition){0};
    bool negative = false;
    for (int64_t cell = 0, cells = weights ? qn_box_volume(weighed) : 0; cell < cells; cell++)
        negative |= weights[cell] < 0;
    if (qn_comm_any(comm, negative)) return qn_fail(QN_BAD_INPUT, "a cell has a negative weight");
    return qn_cut_levels(comm, whole, QN_SAME_REACH(reach), (qn_cutter){learn_cuts, mark_weighed},
                         &(qn_weighted_cells){weighed, weights}, partition);
}

qn_status qn_partition_weighted(qn_comm *comm, qn_box whole, qn_box mine, const int64_t *weights,
                                qn_partition *partition) {
    qn_pruned_partition tree;
    const qn_status built = qn_pruned_weighted(comm, whole, mine, weights, QN_UNPRUNED, &tree);
    return qn_cut_tree_tabulate(&tree, built, partition);
}
