/* Recursive bisection by weight. All branches of one depth are cut after a single reduction. */
#include <math.h>
#include <stdlib.h>

#include "cut_tree.h"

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

static void add_to_profile(weighted_cells mine, qn_box box, int64_t *profile) {
    const qn_box part = qn_box_intersection(mine.box, box);
    int64_t *across_y = profile + profile_start(box, 1),
            *across_z = profile + profile_start(box, 2);
    if (qn_box_volume(part) == 0) return;
    for (int64_t k = part.lo[2]; k < part.hi[2]; k++)
        for (int64_t j = part.lo[1]; j < part.hi[1]; j++) {
            int64_t row = 0, cell = qn_box_number(mine.box, part.lo[0], j, k);
            for (int64_t i = part.lo[0]; i < part.hi[0]; i++, cell++) {
                const int64_t weight = mine.weights ? mine.weights[cell] : 1;
                profile[i - box.lo[0]] += weight;
                row += weight;
            }
            across_y[j - box.lo[1]] += row;
            across_z[k - box.lo[2]] += row;
        }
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

static void bisect(qn_partition *partition, qn_branch branch, const int64_t *profile,
                   qn_branch halves[2]) {
    int chosen = qn_longest_axis(branch.box);
    bisection best = best_plane(branch, chosen, profile);
    for (int axis = 0; axis < 3; axis++) {
        const bisection other = best_plane(branch, axis, profile);
        if (other.heaviest < CLEARLY_LIGHTER * best.heaviest) best = other, chosen = axis;
    }
    qn_cut_branch(partition, branch, branch.ranks / 2, chosen, best.at, &halves[0], &halves[1]);
}

/* Cuts the branches [level.begin, level.end) of the queue, and appends those still to be cut. */
static qn_status cut_level(qn_comm *comm, weighted_cells mine, qn_partition *partition,
                           qn_branch *queue, qn_span *level) {
    int64_t planes = 0, end = level->end;
    for (int64_t b = level->begin; b < level->end; b++) planes += profile_start(queue[b].box, 3);
    int64_t *profiles = calloc((size_t)planes + 1, sizeof *profiles), *profile = profiles;
    if (!profiles) return qn_fail(QN_SYSTEM_FAILED, "out of memory while balancing the ranks");
    for (int64_t b = level->begin; b < level->end; profile += profile_start(queue[b++].box, 3))
        add_to_profile(mine, queue[b].box, profile);
    qn_comm_reduce(comm, QN_OP_SUM, QN_I64, profiles, planes);

    profile = profiles;
    for (int64_t b = level->begin; b < level->end; profile += profile_start(queue[b++].box, 3)) {
        qn_branch halves[2];
        bisect(partition, queue[b], profile, halves);
        for (int side = 0; side < 2; side++)
            if (halves[side].ranks > 1) queue[end++] = halves[side];
    }
    free(profiles);
    *level = (qn_span){level->end, end};
    return QN_OK;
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
    if (!queue) return qn_fail(QN_SYSTEM_FAILED, "out of memory while balancing the ranks");
    qn_status status = qn_cut_tree_begin(whole, ranks, partition, &queue[0]);
    qn_span level = {0, ranks > 1};
    while (status == QN_OK && level.begin < level.end)
        status = cut_level(comm, (weighted_cells){mine, weights}, partition, queue, &level);
    free(queue);
    if (status != QN_OK) qn_partition_free(partition);
    return status;
}
