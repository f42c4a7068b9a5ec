/* Recursive bisection of weighted points. Histograms of ever narrower windows find, along each
 * axis, the plane that holds a branch's weighted quantile; then one of the three is chosen. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <quern/elementary.h>

#include "cut_levels.h"

/* A histogram has the bins of its window, between one for each side of that. */
enum { BIN_BITS = 6, WINDOW_BINS = 1 << BIN_BITS, BINS = WINDOW_BINS + 2 };

/* In the last round a window is one plane, and the histogram's next number is the points' spread.
 */
enum { BELOW, ON_PLANE, ABOVE, SPREAD };

/* Another axis than that of the widest spread must balance this much better to be chosen. */
static const double CLEARLY_LIGHTER = 0.995;

typedef struct {
    qn_points points;
    const double *cell_size;
    const qn_pruned_partition *before; /* in a revisit */
    int depth;
} weighed_points;

typedef struct {
    int64_t window[3]; /* the first plane */
    int64_t sums[3][BINS];
} histograms;

typedef struct {
    const qn_level *level;
    int32_t *branch; /* of each point, or -1 */
    histograms
        *of_branch; /* and one more, of all ranks, for the branch that this one answers for */
    int bin_bits;   /* a bin has 2 to this power of planes; negative in the last round */
} quantile_search;

static int64_t branch_of(const qn_level *l, const qn_point *point) {
    return qn_branch_with(l, qn_pruned_owner(l->tree, point->cell));
}

static void mark_weighed(const qn_level *l, bool *marked) {
    const qn_points points = ((const weighed_points *)l->weighed)->points;
    for (int64_t n = 0; n < points.count; n++) {
        const int64_t b = branch_of(l, &points.of[n]);
        if (b >= 0) marked[b] = true;
    }
}

/* About 256 times the logarithm of a distance, and a constant. Sums of these compare geometric
 * means, which a few far points do not sway. */
static int64_t spread_of(double distance) {
    return (int64_t)(qn_bits_of_f64(fabs(distance)) >> 44);
}

static void fill_histograms(const quantile_search *s) {
    const weighed_points *weighed = s->level->weighed;
    for (int64_t b = 0; b <= s->level->count; b++)
        memset(s->of_branch[b].sums, 0, sizeof s->of_branch[b].sums);
    const int bits = QN_MAX(s->bin_bits, 0), last = s->bin_bits < 0 ? ABOVE : BINS - 1;
    const double *size = weighed->cell_size, least = fmax(fmax(size[0], size[1]), size[2]);
    for (int64_t n = 0; n < weighed->points.count; n++) {
        if (s->branch[n] < 0) continue;
        const qn_point *point = &weighed->points.of[n];
        histograms *h = &s->of_branch[s->branch[n]];
        for (int axis = 0; axis < 3; axis++) {
            const int64_t offset = point->cell[axis] - h->window[axis];
            h->sums[axis][offset < 0 ? 0 : QN_MIN((offset >> bits) + 1, last)] += point->weight;
            if (s->bin_bits < 0)
                h->sums[axis][SPREAD] += spread_of(least + fabs((double)offset) * size[axis]);
        }
    }
}

/* The bins that hold the quantile along the three axes, as the digits of one number. */
static int64_t choose_bins(qn_branch branch, const histograms *h) {
    const int half = branch.ranks / 2;
    int64_t bins = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *sums = h->sums[axis];
        int64_t total = 0, bin = 0;
        for (int n = 0; n < BINS; n++) total += sums[n];
        for (int64_t below = sums[0] + sums[1];
             bin < WINDOW_BINS - 1 && (double)below * branch.ranks < (double)total * half;)
            below += sums[++bin + 1];
        bins |= bin << axis * BIN_BITS;
    }
    return bins;
}

static int64_t choose_cut(qn_branch branch, const int64_t plane[3], const histograms *h) {
    const int half = branch.ranks / 2;
    const int64_t total = h->sums[0][BELOW] + h->sums[0][ON_PLANE] + h->sums[0][ABOVE];
    if (total == 0) {
        const int axis = qn_longest_axis(branch.box);
        return qn_cut_code(branch, axis, qn_plane_at(branch.box, axis, half, branch.ranks));
    }
    double heaviest[3]; /* weight for each rank, on the worse side */
    int64_t at[3];
    int chosen = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *sums = h->sums[axis];
        const double before = (double)(sums[ON_PLANE] + sums[ABOVE]) / (branch.ranks - half);
        const double after = (double)(sums[BELOW] + sums[ON_PLANE]) / half;
        heaviest[axis] = fmin(before, after);
        at[axis] = plane[axis] + (after < before);
        if (sums[SPREAD] > h->sums[chosen][SPREAD]) chosen = axis;
    }
    for (int axis = 0; axis < 3; axis++)
        if (heaviest[axis] < CLEARLY_LIGHTER * heaviest[chosen]) chosen = axis;
    return qn_cut_code(branch, chosen, at[chosen]);
}

static int64_t answer_histograms(void *context, const qn_owned_term *sums, int64_t count) {
    const quantile_search *s = context;
    const int64_t own = qn_branch_with(s->level, s->level->tree->rank);
    if (own < 0 || count == 0) return 0;
    histograms *all = &s->of_branch[s->level->count];
    for (int64_t n = 0; n < count; n++)
        all->sums[sums[n].index / BINS][sums[n].index % BINS] = sums[n].value;
    const qn_branch branch = s->level->branches[own];
    return s->bin_bits < 0 ? choose_cut(branch, s->of_branch[own].window, all)
                           : choose_bins(branch, all);
}

/* A branch's first term goes even if it has no weight, to ask for the answer. */
static qn_status ask_about_histograms(quantile_search *s, qn_owned_term **terms, int64_t *count) {
    const qn_level *l = s->level;
    fill_histograms(s);
    free(*terms);
    *terms = malloc(((size_t)l->count * 3 * BINS + 1) * sizeof **terms);
    if (!*terms) return qn_fail_balancing_memory();
    *count = 0;
    for (int64_t b = 0; b < l->count; b++) {
        for (int index = 0; index < 3 * BINS; index++) {
            const int64_t sum = s->of_branch[b].sums[index / BINS][index % BINS];
            if (sum != 0 || index == 0)
                (*terms)[(*count)++] = (qn_owned_term){l->branches[b].first, index, sum};
        }
    }
    return qn_comm_ask_owners(l->comm, terms, count, answer_histograms, s);
}

static qn_status search_quantiles(quantile_search *s, qn_owned_term **answers, int64_t *count) {
    const qn_level *l = s->level;
    const qn_points points = ((const weighed_points *)l->weighed)->points;
    const int64_t longest = qn_box_length(l->tree->whole, qn_longest_axis(l->tree->whole));
    for (int64_t n = 0; n < points.count; n++) s->branch[n] = (int32_t)branch_of(l, &points.of[n]);
    for (int64_t b = 0; b < l->count; b++)
        memcpy(s->of_branch[b].window, l->branches[b].box.lo, sizeof s->of_branch[b].window);
    while ((longest - 1) >> s->bin_bits >= WINDOW_BINS) s->bin_bits += BIN_BITS;

    for (; s->bin_bits >= 0; s->bin_bits -= BIN_BITS) {
        QN_TRY(ask_about_histograms(s, answers, count));
        for (int64_t b = 0; b < l->count; b++) {
            int64_t bins = qn_answer_of(*answers, *count, l->branches[b].first);
            for (int axis = 0; axis < 3; axis++, bins /= WINDOW_BINS)
                s->of_branch[b].window[axis] += bins % WINDOW_BINS << s->bin_bits;
        }
    }
    return ask_about_histograms(s, answers, count);
}

static qn_status learn_new_cuts(qn_level *l, qn_owned_term **cuts, int64_t *count) {
    const qn_points points = ((const weighed_points *)l->weighed)->points;
    quantile_search s = {.level = l,
                         .branch = malloc(((size_t)points.count + 1) * sizeof *s.branch),
                         .of_branch = calloc((size_t)l->count + 1, sizeof *s.of_branch)};
    const qn_status status =
        s.branch && s.of_branch ? search_quantiles(&s, cuts, count) : qn_fail_balancing_memory();
    free(s.branch);
    free(s.of_branch);
    return status;
}

static qn_status require_points(qn_comm *comm, qn_box whole, qn_points points) {
    bool wrong = false;
    for (int64_t n = 0; n < points.count; n++) {
        const int64_t *cell = points.of[n].cell;
        wrong |= points.of[n].weight < 0 || !qn_box_contains(whole, cell[0], cell[1], cell[2]);
    }
    if (!qn_comm_any(comm, wrong)) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a point has a negative weight, or is outside the whole");
}

qn_status qn_pruned_points(qn_comm *comm, qn_box whole, const double cell_size[3], qn_points points,
                           qn_pruned_partition *partition) {
    *partition = (qn_pruned_partition){0};
    QN_TRY(require_points(comm, whole, points));
    return qn_cut_levels(comm, whole, QN_SAME_REACH(0), (qn_cutter){learn_new_cuts, mark_weighed},
                         &(weighed_points){.points = points, .cell_size = cell_size}, partition);
}

/* ---- Revisiting: every rank knows the cuts on the way to its own box ---- */

static int64_t recall_own_cut(void *context, QN_UNUSED const qn_owned_term *sums,
                              QN_UNUSED int64_t count) {
    const qn_level *l = context;
    const weighed_points *weighed = l->weighed;
    const qn_pruned_partition *before = weighed->before;
    const int64_t own = qn_branch_with(l, before->rank);
    if (own < 0) return 0;
    qn_cut cut = before->cuts[0];
    for (int depth = 0, first = 0, ranks = before->ranks; depth < weighed->depth; depth++) {
        const bool above = before->rank >= first + ranks / 2;
        first += above ? ranks / 2 : 0;
        ranks = above ? ranks - ranks / 2 : ranks / 2;
        cut = before->cuts[above ? cut.above : cut.below];
    }
    return qn_cut_code(l->branches[own], cut.axis, cut.at);
}

static qn_status learn_old_cuts(qn_level *l, qn_owned_term **cuts, int64_t *count) {
    *count = l->count;
    *cuts = calloc((size_t)l->count + 1, sizeof **cuts);
    if (!*cuts) return qn_fail_balancing_memory();
    for (int64_t b = 0; b < l->count; b++) (*cuts)[b].owner = l->branches[b].first;
    QN_TRY(qn_comm_ask_owners(l->comm, cuts, count, recall_own_cut, l));
    ((weighed_points *)l->weighed)->depth++;
    return QN_OK;
}

qn_status qn_pruned_revisit(qn_comm *comm, const int64_t reach[3], qn_points points,
                            qn_pruned_partition *partition) {
    QN_TRY(require_points(comm, partition->whole, points));
    qn_pruned_partition after;
    QN_TRY(qn_cut_levels(comm, partition->whole, reach, (qn_cutter){learn_old_cuts, mark_weighed},
                         &(weighed_points){.points = points, .before = partition}, &after));
    qn_pruned_free(partition);
    *partition = after;
    return QN_OK;
}
