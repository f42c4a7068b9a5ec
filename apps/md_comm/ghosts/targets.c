/* Which subdomains, and which of their periodic images, need this rank's atoms. They are tested
 * in whole planes so that both sides agree. */
#include <stdlib.h>

#include "ghosts/ghosts.h"
#include "system/system.h"

enum { PLANE_REACH_LIMIT = 16 };

typedef struct {
    const md_box *box;
    int64_t reach[3]; /* in planes */
    qn_box images;    /* that any subdomain could reach */
    bool half;
    int *near, near_count; /* the ranks within reach, in increasing order */
} search;

static int compare_ranks(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* The reach is cut short where it would come round the box to the same ranks again. */
static qn_status find_near_ranks(search *s) {
    const md_box *box = s->box;
    qn_box reached;
    for (int axis = 0; axis < 3; axis++) {
        reached.lo[axis] = box->mine.lo[axis] - s->reach[axis];
        if (!box->periodic[axis]) reached.lo[axis] = QN_MAX(reached.lo[axis], 0);
        reached.hi[axis] = QN_MIN(box->mine.hi[axis] + s->reach[axis],
                                  box->planes[axis] + (box->periodic[axis] ? reached.lo[axis] : 0));
    }
    s->near_count = (int)qn_box_volume(reached);
    void *near;
    QN_TRY(qn_calloc("neighbouring ranks", s->near_count, sizeof *s->near, &near));
    s->near = near;
    for (int n = 0; n < s->near_count; n++) {
        int64_t brick[3];
        qn_box_cell(reached, n, brick);
        s->near[n] = qn_brick_rank(box->planes, (int)brick[0], (int)brick[1], (int)brick[2]);
    }
    qsort(s->near, (size_t)s->near_count, sizeof *s->near, compare_ranks);
    return QN_OK;
}

/* Whether a rank's box, in one periodic image, gets this rank's atoms (direction 1) or sends its
 * own (-1). With half lists atoms go to the box whose lower corner comes first. */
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

/* Makes a block for each partner rank. For direction 1 it also lists the targets. */
static qn_status find_partners(md_ghosts *g, const search *s, int direction, md_block_1d *blocks,
                               md_target_1d *targets) {
    const md_system *sys = g->sys;
    int64_t block_count = 0, count = 0;
    qn_view_free(sys->exec, blocks);
    QN_TRY(qn_view_create(sys->exec, blocks, "halo blocks", QN_HOST, s->near_count));
    for (int place = 0; place < s->near_count; place++) {
        const int rank = s->near[place];
        for (int64_t n = 0; n < qn_box_volume(s->images); n++) {
            int64_t image[3];
            qn_box other = md_subdomain_of(s->box, rank);
            qn_box_cell(s->images, n, image);
            if (!is_partner(s, &other, image, direction)) continue;
            if (block_count == 0 || blocks->data[block_count - 1].rank != rank)
                blocks->data[block_count++].rank = rank;
            if (direction < 0) continue;
            QN_TRY(qn_view_reserve(sys->exec, targets, count + 1));
            QN_TRY(qn_view_reserve(sys->exec, &g->target_block, count + 1));
            for (int axis = 0; axis < 3; axis++) {
                targets->data[count].lo[axis] =
                    md_subdomain_face(s->box, axis, other.lo[axis]) - g->depth;
                targets->data[count].hi[axis] =
                    md_subdomain_face(s->box, axis, other.hi[axis]) + g->depth;
                targets->data[count].shift[axis] = (double)-image[axis] * s->box->length[axis];
            }
            g->target_block.data[count++] = (int32_t)block_count - 1;
        }
    }
    QN_TRY(qn_view_resize(sys->exec, blocks, block_count));
    return direction < 0 ? QN_OK : qn_view_resize(sys->exec, targets, count);
}

static qn_status find_targets(md_ghosts *g, const search *s) {
    qn_exec *exec = g->sys->exec;
    QN_TRY(qn_columns_set_neighbours(&g->sys->set, s->near, s->near_count));
    md_target_1d targets;
    QN_TRY(qn_view_create(exec, &targets, "targets", QN_HOST, 0));
    QN_TRY(find_partners(g, s, -1, &g->receive, NULL));
    QN_TRY(find_partners(g, s, 1, &g->send, &targets));
    qn_view_free(exec, &g->targets);
    QN_TRY(qn_view_create(exec, &g->targets, "targets", QN_DEVICE, targets.extent[0]));
    QN_TRY(qn_view_copy(exec, g->targets, targets));
    qn_view_free(exec, &targets);
    return qn_view_reserve(exec, &g->first, g->targets.extent[0] + 1);
}

qn_status md_plan_ghosts(md_ghosts *g, double range, bool half) {
    g->range = range;
    g->half = half;
    return md_find_targets(g);
}

qn_status md_find_targets(md_ghosts *g) {
    const md_box *box = &g->sys->box;
    search s = {.box = box, .half = g->half};
    const double depth = fmax(g->range, g->least_depth);
    g->depth = depth + 1e-14 * (depth + md_box_extent(box));
    for (int axis = 0; axis < 3; axis++) {
        const double spacing = box->length[axis] / box->planes[axis];
        if (box->periodic[axis] && g->depth >= PLANE_REACH_LIMIT * spacing)
            return qn_fail(QN_BAD_INPUT,
                           "the cutoff and skin (%g) span %d or more subdomains along %c, which "
                           "are %g long; enlarge the box or use fewer ranks",
                           g->depth, PLANE_REACH_LIMIT, "xyz"[axis], spacing);
        const double planes = g->depth / spacing;
        s.reach[axis] =
            (int64_t)(box->periodic[axis] ? planes : fmin(planes, box->planes[axis])) + 1;
        s.images.lo[axis] =
            box->periodic[axis] ? -qn_ceil_div(s.reach[axis], box->planes[axis]) : 0;
        s.images.hi[axis] = 1 - s.images.lo[axis];
        g->interior.lo[axis] = md_subdomain_face(box, axis, box->mine.lo[axis]) + 1.001 * g->depth;
        g->interior.hi[axis] = md_subdomain_face(box, axis, box->mine.hi[axis]) - 1.001 * g->depth;
    }

    QN_TRY(find_near_ranks(&s));
    const qn_status status = find_targets(g, &s);
    free(s.near);
    return status;
}
