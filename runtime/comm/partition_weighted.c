/* Recursive bisection by weight, a depth at a time. A branch's first rank alone gets its weights
 * and chooses its cut. All ranks learn that, since each keeps the table of boxes. */
#include <math.h>
#include <stdlib.h>

#include "cut_tree.h"
#include "sparse.h"

/* The longest axis keeps boxes compact, so another must balance this much better to be chosen. */
static const double CLEARLY_LIGHTER = 0.95;

typedef struct {
    qn_box box;
    const int64_t *weights;
} weighted_cells;

typedef struct {
    int64_t at;
    double heaviest; /* weight for each rank, on the worse side */
} bisection;

/* A profile holds the weight of each plane of a box: across x, then y, then z. */
static int64_t profile_start(qn_box box, int axis) {
    int64_t start = 0;
    for (int before = 0; before < axis; before++) start += qn_box_length(box, before);
    return start;
}

static qn_status out_of_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while balancing the ranks");
}

/* Adds this rank's terms of a branch's profile, one for each plane of the part that it has, and
 * gives their number. With NULL it only counts them. */
static int64_t add_terms(weighted_cells mine, qn_branch branch, qn_owned_term *terms) {
    const qn_box part = qn_box_intersection(mine.box, branch.box);
    if (qn_box_volume(part) == 0) return 0;
    if (!terms) return profile_start(part, 3);
    qn_owned_term *across[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = profile_start(branch.box, axis) + part.lo[axis] - branch.box.lo[axis];
        across[axis] = terms + profile_start(part, axis);
        for (int64_t p = 0; p < qn_box_length(part, axis); p++)
            across[axis][p] = (qn_owned_term){branch.first, first + p, 0};
    }
    for (int64_t k = part.lo[2]; k < part.hi[2]; k++)
        for (int64_t j = part.lo[1]; j < part.hi[1]; j++) {
            int64_t row = 0, cell = qn_box_number(mine.box, part.lo[0], j, k);
            for (int64_t i = part.lo[0]; i < part.hi[0]; i++, cell++) {
                const int64_t weight = mine.weights ? mine.weights[cell] : 1;
                across[0][i - part.lo[0]].value += weight;
                row += weight;
            }
            across[1][j - part.lo[1]].value += row;
            across[2][k - part.lo[2]].value += row;
        }
    return profile_start(part, 3);
}

/* Fills `profile`, on a rank that is the first of one of the branches. */
static qn_status sum_profiles(qn_comm *comm, weighted_cells mine, const qn_branch *branches,
                              int64_t branch_count, int64_t *profile) {
    int64_t count = 0;
    for (int64_t b = 0; b < branch_count; b++) count += add_terms(mine, branches[b], NULL);
    qn_owned_term *terms = calloc((size_t)count + 1, sizeof *terms);
    if (!terms) return out_of_memory();
    for (int64_t b = 0, at = 0; b < branch_count; b++)
        at += add_terms(mine, branches[b], terms + at);
    const qn_status status = qn_comm_sum_to_owners(comm, &terms, &count);
    for (int64_t n = 0; status == QN_OK && n < count; n++) profile[terms[n].index] = terms[n].value;
    free(terms);
    return status;
}

/* Of equally good planes, the one nearest to where equal weights would put it. */
static bisection best_plane(qn_branch branch, int axis, const int64_t *profile) {
    const int64_t *plane = profile + profile_start(branch.box, axis);
    const int64_t length = qn_box_length(branch.box, axis);
    const int half = branch.ranks / 2;
    const int64_t even = qn_plane_at(branch.box, axis, half, branch.ranks);
    int64_t total = 0, below = 0;
    for (int64_t p = 0; p < length; p++) total += plane[p];
    bisection best = {even, INFINITY};
    for (int64_t p = 0; p <= length; p++) {
        const bisection here = {
            branch.box.lo[axis] + p,
            fmax((double)below / half, (double)(total - below) / (branch.ranks - half))};
        if (here.heaviest < best.heaviest ||
            (here.heaviest == best.heaviest && llabs(here.at - even) < llabs(best.at - even)))
            best = here;
        if (p < length) below += plane[p];
    }
    return best;
}

/* The cut as one number: its axis, and three times its distance into the box. */
static int64_t choose_cut(qn_branch branch, const int64_t *profile) {
    int chosen = qn_longest_axis(branch.box);
    bisection best = best_plane(branch, chosen, profile);
    for (int axis = 0; axis < 3; axis++) {
        const bisection other = best_plane(branch, axis, profile);
        if (other.heaviest < CLEARLY_LIGHTER * best.heaviest) best = other, chosen = axis;
    }
    return chosen + 3 * (best.at - branch.box.lo[chosen]);
}

/* Cuts the branches [level.begin, level.end) of the queue, and appends those still to be cut. */
static qn_status cut_level(qn_comm *comm, weighted_cells mine, qn_partition *partition,
                           qn_branch *queue, qn_span *level) {
    const qn_branch *branches = queue + level->begin;
    const int64_t count = level->end - level->begin;
    int64_t own = -1, end = level->end;
    for (int64_t b = 0; b < count; b++)
        if (branches[b].first == qn_comm_rank(comm)) own = b;
    const int64_t planes = own >= 0 ? profile_start(branches[own].box, 3) : 0;
    int64_t *cuts = calloc((size_t)(count + planes), sizeof *cuts);
    if (!cuts) return out_of_memory();
    int64_t *profile = cuts + count;
    const qn_status status = sum_profiles(comm, mine, branches, count, profile);
    if (status == QN_OK && own >= 0) cuts[own] = choose_cut(branches[own], profile);
    if (status == QN_OK) qn_comm_reduce(comm, QN_OP_SUM, QN_I64, cuts, count);

    for (int64_t b = 0; status == QN_OK && b < count; b++) {
        const int axis = (int)(cuts[b] % 3);
        qn_branch halves[2];
        qn_cut_branch(partition, branches[b], branches[b].ranks / 2, axis,
                      branches[b].box.lo[axis] + cuts[b] / 3, &halves[0], &halves[1]);
        for (int side = 0; side < 2; side++)
            if (halves[side].ranks > 1) queue[end++] = halves[side];
    }
    free(cuts);
    *level = (qn_span){level->end, end};
    return status;
}

qn_status qn_partition_weighted(qn_comm *comm, qn_box whole, qn_box mine, const int64_t *weights,
                                qn_partition *partition) {
    const int ranks = qn_comm_size(comm);
    bool negative = false;
    for (int64_t cell = 0, cells = weights ? qn_box_volume(mine) : 0; cell < cells; cell++)
        negative |= weights[cell] < 0;
    *partition = (qn_partition){0};
    if (qn_comm_any(comm, negative)) return qn_fail(QN_BAD_INPUT, "a cell has a negative weight");

    qn_branch *queue = calloc((size_t)ranks, sizeof *queue);
    if (!queue) return out_of_memory();
    qn_status status = qn_cut_tree_begin(whole, ranks, partition, &queue[0]);
    qn_span level = {0, ranks > 1};
    while (status == QN_OK && level.begin < level.end)
        status = cut_level(comm, (weighted_cells){mine, weights}, partition, queue, &level);
    free(queue);
    if (status != QN_OK) qn_partition_free(partition);
    return status;
}
