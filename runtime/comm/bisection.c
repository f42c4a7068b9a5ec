#include "bisection.h"

#include <math.h>
#include <stdlib.h>

/* The longest axis keeps boxes compact, so another must balance this much better to be chosen. */
static const double CLEARLY_LIGHTER = 0.95;

/* In planes. Most profiles then have one holder, who needs no message to choose. */
enum { SHORTEST_STRETCH = 256 };

typedef struct {
    double heaviest; /* weight for each rank, on the worse side */
    int64_t at, off; /* the plane, and its distance from where equal weights would put it */
} bisection;

/* Of one holder's stretches, or of several holders', for each axis. */
typedef struct {
    int64_t weight[3];
    bisection best[3];
} summary;

static int64_t longest_side(qn_box box) {
    return qn_box_length(box, qn_longest_axis(box));
}

/* The planes of each axis that one rank holds. Its sums are numbered across x, then y, then z. */
static int64_t stretch_of(qn_branch branch) {
    const int64_t share = qn_ceil_div(longest_side(branch.box), branch.ranks);
    return QN_MAX(share, (int64_t)SHORTEST_STRETCH);
}

int64_t qn_profile_terms(qn_weighted_cells cells, qn_branch branch, qn_owned_term *terms) {
    const qn_box part = qn_box_intersection(cells.box, branch.box);
    if (qn_box_volume(part) == 0) return 0;
    const int64_t count = qn_box_length(part, 0) + qn_box_length(part, 1) + qn_box_length(part, 2);
    if (!terms) return count;
    const int64_t stretch = stretch_of(branch);
    qn_owned_term *across[3];
    for (int axis = 0; axis < 3; axis++) {
        across[axis] = terms;
        for (int64_t at = part.lo[axis]; at < part.hi[axis]; at++) {
            const int64_t p = at - branch.box.lo[axis];
            *terms++ = (qn_owned_term){branch.first + p / stretch, axis * stretch + p % stretch, 0};
        }
    }
    for (int64_t k = part.lo[2]; k < part.hi[2]; k++)
        for (int64_t j = part.lo[1]; j < part.hi[1]; j++) {
            int64_t row = 0, cell = qn_box_number(cells.box, part.lo[0], j, k);
            for (int64_t i = part.lo[0]; i < part.hi[0]; i++, cell++) {
                const int64_t weight = cells.weights ? cells.weights[cell] : 1;
                across[0][i - part.lo[0]].value += weight;
                row += weight;
            }
            across[1][j - part.lo[1]].value += row;
            across[2][k - part.lo[2]].value += row;
        }
    return count;
}

/* Of equally good planes, the one nearest to where equal weights would put it. */
static bisection better(bisection a, bisection b) {
    return b.heaviest < a.heaviest || (b.heaviest == a.heaviest && b.off < a.off) ? b : a;
}

/* A scan by doubling: joins this holder's summary with those of all lower holders (direction 1), or
 * of all higher ones (-1). */
static summary scan_holders(qn_comm *comm, qn_branch holders, int direction, summary joined) {
    const int64_t place = qn_comm_rank(comm) - holders.first;
    for (int64_t hop = direction; llabs(hop) < holders.ranks; hop *= 2) {
        const bool sends = place + hop >= 0 && place + hop < holders.ranks;
        const bool receives = place - hop >= 0 && place - hop < holders.ranks;
        summary other;
        qn_comm_send_receive(
            comm, sends ? (int)(holders.first + place + hop) : QN_NO_RANK, &joined, sizeof joined,
            receives ? (int)(holders.first + place - hop) : QN_NO_RANK, &other, sizeof other);
        for (int axis = 0; receives && axis < 3; axis++) {
            joined.weight[axis] += other.weight[axis];
            joined.best[axis] = better(joined.best[axis], other.best[axis]);
        }
    }
    return joined;
}

typedef struct {
    qn_branch branch;
    int64_t start, stretch; /* the first plane that this rank holds, counted from the box's own */
    const qn_owned_term *sums;
    int64_t count;
} held_planes;

/* `below` is the weight of the planes before those held. */
static bisection best_plane(const held_planes *held, int axis, int64_t below, int64_t total) {
    const qn_box box = held->branch.box;
    const int ranks = held->branch.ranks, half = ranks / 2;
    const int64_t even = qn_plane_at(box, axis, half, ranks), first = axis * held->stretch;
    const int64_t planes = QN_MIN(held->stretch, qn_box_length(box, axis) - held->start);
    int64_t next = 0;
    while (next < held->count && held->sums[next].index < first) next++;
    bisection best = {INFINITY, even, 0};
    for (int64_t p = 0; p <= planes; p++) {
        const int64_t at = box.lo[axis] + held->start + p;
        const double worse = fmax((double)below / half, (double)(total - below) / (ranks - half));
        best = better(best, (bisection){worse, at, llabs(at - even)});
        if (next < held->count && held->sums[next].index == first + p)
            below += held->sums[next++].value;
    }
    return best;
}

int64_t qn_choose_cut(qn_comm *comm, qn_branch branch, const qn_owned_term *sums, int64_t count) {
    const int rank = qn_comm_rank(comm);
    const int64_t stretch = stretch_of(branch);
    const qn_branch holders = {.first = branch.first,
                               .ranks = (int)qn_ceil_div(longest_side(branch.box), stretch)};
    if (!qn_branch_has(holders, rank)) return 0;
    const held_planes held = {branch, (rank - branch.first) * stretch, stretch, sums, count};

    summary own = {0};
    for (int64_t n = 0; n < count; n++) own.weight[sums[n].index / stretch] += sums[n].value;
    const summary lower = scan_holders(comm, holders, 1, own);
    const summary higher = scan_holders(comm, holders, -1, own);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t below = lower.weight[axis] - own.weight[axis];
        own.best[axis] = best_plane(&held, axis, below, below + higher.weight[axis]);
    }

    const summary all = scan_holders(comm, holders, -1, own);
    int chosen = qn_longest_axis(branch.box);
    for (int axis = 0; axis < 3; axis++)
        if (all.best[axis].heaviest < CLEARLY_LIGHTER * all.best[chosen].heaviest) chosen = axis;
    return qn_cut_code(branch, chosen, all.best[chosen].at);
}
