/* Which subdomains, and which of their periodic images, need this rank's atoms. They are tested
 * in whole planes so that both sides agree. */
#include <stdlib.h>

#include "ghosts/ghosts.h"
#include "system/division.h"
#include "system/system.h"

enum { BRICK_REACH_LIMIT = 16 };

/* Ranks that have once exchanged stay linked, so after so many divisions all start afresh. */
enum { DIVISIONS_TO_RELINK = 32 };

typedef struct {
    const md_box *box;
    int64_t reach[3]; /* in planes */
    qn_box images;    /* that any subdomain could reach */
    bool half;
    int *near, near_count; /* the ranks that may be within reach, in increasing order */
} search;

/* Whether a rank's box, in one periodic image, gets this rank's atoms (direction 1) or sends its
 * own (-1). With half lists atoms go to the box whose lower corner comes first. No two boxes share
 * that corner, since empty ones are nobody's neighbours. */
static bool is_partner(const search *s, qn_box *other, const int64_t image[3], int direction) {
    const qn_box mine = s->box->mine;
    int64_t order = 0;
    for (int axis = 0; axis < 3; axis++) {
        other->lo[axis] += image[axis] * s->box->planes[axis];
        other->hi[axis] += image[axis] * s->box->planes[axis];
        if (other->lo[axis] >= mine.hi[axis] + s->reach[axis] ||
            other->hi[axis] <= mine.lo[axis] - s->reach[axis])
            return false;
        if (order == 0) order = other->lo[axis] - mine.lo[axis];
    }
    return s->half ? direction * order < 0 : order != 0;
}

static qn_status add_target(md_ghosts *g, md_target_1d *targets, qn_box other,
                            const int64_t image[3], int64_t block) {
    const md_box *box = &g->sys->box;
    QN_TRY(qn_view_reserve(g->sys->exec, targets, g->target_count + 1));
    QN_TRY(qn_view_reserve(g->sys->exec, &g->target_block, g->target_count + 1));
    md_target *target = &targets->data[g->target_count];
    for (int axis = 0; axis < 3; axis++) {
        target->lo[axis] = md_subdomain_face(box, axis, other.lo[axis]) - g->depth;
        target->hi[axis] = md_subdomain_face(box, axis, other.hi[axis]) + g->depth;
        target->shift[axis] = (double)-image[axis] * box->length[axis];
    }
    g->target_block.data[g->target_count++] = (int32_t)block;
    return QN_OK;
}

/* Makes a block for each partner rank. For direction 1 it also lists the targets. */
static qn_status find_partners(md_ghosts *g, const search *s, int direction, md_block_1d *blocks,
                               md_target_1d *targets) {
    const md_system *sys = g->sys;
    int64_t count = 0;
    qn_view_free(sys->exec, blocks);
    QN_TRY(qn_view_create(sys->exec, blocks, "halo blocks", QN_HOST, s->near_count));
    for (int place = 0; place < s->near_count; place++) {
        const int rank = s->near[place];
        const qn_box subdomain = qn_pruned_box(&s->box->division.known, rank);
        for (int64_t n = 0; n < qn_box_volume(s->images); n++) {
            int64_t image[3];
            qn_box other = subdomain;
            qn_box_cell(s->images, n, image);
            if (!is_partner(s, &other, image, direction)) continue;
            if (count == 0 || blocks->data[count - 1].rank != rank)
                blocks->data[count++].rank = rank;
            if (direction > 0) QN_TRY(add_target(g, targets, other, image, count - 1));
        }
    }
    return qn_view_resize(sys->exec, blocks, count);
}

static qn_status list_targets(md_ghosts *g, const search *s) {
    qn_exec *exec = g->sys->exec;
    md_target_1d targets;
    g->target_count = 0;
    QN_TRY(qn_view_create(exec, &targets, "targets", QN_HOST, 0));
    QN_TRY(find_partners(g, s, -1, &g->receive, NULL));
    QN_TRY(find_partners(g, s, 1, &g->send, &targets));
    QN_TRY(qn_view_reserve(exec, &g->targets, g->target_count));
    QN_TRY(qn_view_copy(exec, qn_view_range(g->targets, 0, g->target_count),
                        qn_view_range(targets, 0, g->target_count)));
    qn_view_free(exec, &targets);
    return qn_view_reserve(exec, &g->first, g->target_count + 1);
}

static qn_status take_division(md_ghosts *g, const search *s) {
    md_system *sys = g->sys;
    if (sys->app->ranks == 1) return QN_OK;
    qn_view_free(sys->exec, &g->cuts);
    QN_TRY(qn_pruned_cuts(sys->exec, &sys->box.division.known, &g->cuts));
    QN_TRY(qn_columns_set_neighbours(&sys->set, s->near, s->near_count));
    if (++g->divisions % DIVISIONS_TO_RELINK != 0) return QN_OK;
    qn_halo_destroy(g->halo);
    QN_TRY(qn_halo_create(sys->comm, sys->exec, &g->halo));
    return qn_columns_trim(&sys->set);
}

static double brick_length(const md_box *box, int axis) {
    return box->length[axis] / box->division.grid[axis];
}

static qn_status find_reach(md_ghosts *g, search *s) {
    const md_box *box = s->box;
    const double depth = fmax(g->range, g->least_depth);
    g->depth = depth + 1e-14 * (depth + md_box_extent(box));
    for (int axis = 0; axis < 3; axis++) {
        const bool periodic = box->periodic[axis];
        if (periodic && g->depth >= BRICK_REACH_LIMIT * brick_length(box, axis))
            return qn_fail(
                QN_BAD_INPUT,
                "%s (%g) span %d or more subdomains along %c, which are %g long; enlarge "
                "the box or use fewer ranks",
                depth > g->range ? "the ghosts of comm_modify" : "the cutoff and skin", g->depth,
                BRICK_REACH_LIMIT, "xyz"[axis], brick_length(box, axis));
        const double boxes = g->depth / box->length[axis];
        s->reach[axis] = (int64_t)((periodic ? boxes : fmin(boxes, 1)) * box->planes[axis]) + 1;
        s->images.lo[axis] = periodic ? -qn_ceil_div(s->reach[axis], box->planes[axis]) : 0;
        s->images.hi[axis] = 1 - s->images.lo[axis];
        g->interior.lo[axis] = md_subdomain_face(box, axis, box->mine.lo[axis]) + 1.001 * g->depth;
        g->interior.hi[axis] = md_subdomain_face(box, axis, box->mine.hi[axis]) - 1.001 * g->depth;
    }
    return QN_OK;
}

qn_status md_find_targets(md_ghosts *g) {
    const md_box *box = &g->sys->box;
    search s = {.box = box, .half = g->half};
    bool changed;
    QN_TRY(find_reach(g, &s));
    QN_TRY(md_learn_cuts(g->sys, s.reach, &changed));
    QN_TRY(qn_pruned_neighbours(&box->division.known, box->periodic, &s.near, &s.near_count));
    qn_status status = changed || g->first_exchange ? take_division(g, &s) : QN_OK;
    if (status == QN_OK) status = list_targets(g, &s);
    free(s.near);
    return status;
}

qn_status md_plan_ghosts(md_ghosts *g, double range, bool half) {
    g->range = range;
    g->half = half;
    g->first_exchange = true;
    return md_find_targets(g);
}

/* As if the atoms were spread evenly, over equal bricks. */
double md_expected_ghosts(const md_ghosts *g) {
    const md_box *box = &g->sys->box;
    double share = 1;
    for (int axis = 0; axis < box->dimension; axis++) {
        const double reached = (brick_length(box, axis) + 2 * g->depth) / box->length[axis];
        share *= box->periodic[axis] ? reached : fmin(reached, 1);
    }
    return (double)g->sys->natoms * fmax(share - 1.0 / g->sys->app->ranks, 0);
}

/* At the density that the cells have found, unless the whole system has too few atoms for that. */
double md_expected_neighbors(const md_ghosts *g) {
    const md_box *box = &g->sys->box;
    double images = (double)g->sys->natoms, spread = images;
    for (int axis = 0; axis < box->dimension; axis++) {
        images *= box->periodic[axis] ? 1 + 2 * g->range / box->length[axis] : 1;
        spread /= box->periodic[axis] ? box->length[axis] : fmax(box->length[axis], g->range);
    }
    return fmin(fmax(g->cells.density, spread) * md_ball_volume(box, g->range), images);
}
