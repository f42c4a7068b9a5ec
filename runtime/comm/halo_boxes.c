/* Making halo plans from boxes. */
#include "box_kernels.h"
#include "halo_plan.h"

/* Gives the side a block for each other rank whose box overlaps `mine`, and lists their cells
 * within `storage`, unless that is NULL. */
static qn_status list_overlaps(qn_halo *halo, qn_halo_side *side, qn_box mine, const qn_box *theirs,
                               const qn_box *storage) {
    const int me = halo->comm->rank, ranks = halo->comm->size;
    int64_t items = 0;
    QN_TRY(qn_halo_reserve_blocks(side, ranks));
    side->block_count = 0;
    for (int step = 1; step < ranks; step++) {
        const int rank = (me + step) % ranks;
        const int64_t count = qn_box_volume(qn_box_intersection(mine, theirs[rank]));
        if (count > 0) side->blocks[side->block_count++] = (qn_halo_block){rank, count};
        items += count;
    }
    qn_view_free(halo->exec, &side->index);
    if (!storage) return QN_OK;
    QN_TRY(qn_view_create(halo->exec, &side->index, "halo list", QN_UNINITIALIZED, items));
    int64_t first = 0;
    for (int b = 0; b < side->block_count; first += side->blocks[b++].count) {
        const qn_halo_block block = side->blocks[b];
        QN_TRY(qn_launch(halo->exec, qn_list_box, block.count,
                         .list = qn_view_range(side->index, first, first + block.count),
                         .part = qn_box_intersection(mine, theirs[block.rank]),
                         .storage = *storage));
    }
    return QN_OK;
}

static bool covers(qn_box outer, qn_box inner) {
    return qn_box_volume(qn_box_intersection(outer, inner)) == qn_box_volume(inner);
}

/* The smallest box around those that are not empty. */
static qn_box hull_of(const qn_box *boxes, int count) {
    qn_box hull = {0};
    for (int b = 0; b < count; b++) {
        if (qn_box_volume(boxes[b]) == 0) continue;
        if (qn_box_volume(hull) == 0) hull = boxes[b];
        for (int axis = 0; axis < 3; axis++) {
            hull.lo[axis] = QN_MIN(hull.lo[axis], boxes[b].lo[axis]);
            hull.hi[axis] = QN_MAX(hull.hi[axis], boxes[b].hi[axis]);
        }
    }
    return hull;
}

static qn_status refuse_unowned(int rank) {
    return qn_fail(QN_BAD_INPUT,
                   "rank %d uses cells that no rank owns, which no exchange would fill; cut its "
                   "used box to the domain, and keep boundary cells in the storage box alone",
                   rank);
}

/* Every rank finds any used box that leaves the domain, so that they fail together. Holes and
 * overlaps are found by the ranks that they touch, which keeps the cost linear in the ranks. */
static qn_status check_owners(const qn_box *owned, const qn_box *used, int me, int ranks) {
    const qn_box domain = hull_of(owned, ranks);
    int64_t filled = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (!covers(domain, used[rank])) return refuse_unowned(rank);
        if (rank != me && qn_box_volume(qn_box_intersection(owned[me], owned[rank])) > 0)
            return qn_fail(QN_BAD_INPUT, "ranks %d and %d own some of the same cells", me, rank);
        filled += qn_box_volume(qn_box_intersection(used[me], owned[rank]));
    }
    return filled < qn_box_volume(used[me]) ? refuse_unowned(me) : QN_OK;
}

qn_status qn_halo_set_boxes(qn_halo *halo, const qn_box *owned, const qn_box *used,
                            const qn_box *storage) {
    const qn_box mine = owned[halo->comm->rank], needed = used[halo->comm->rank];
    const int64_t stored = qn_box_volume(storage ? *storage : mine);
    QN_TRY(qn_halo_require_idle(halo));
    QN_TRY(check_owners(owned, used, halo->comm->rank, halo->comm->size));
    if (storage && !(covers(*storage, mine) && covers(*storage, needed)))
        return qn_fail(QN_BAD_INPUT, "a halo's storage must cover the owned and the used box");
    if (stored > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "a rank's box has 2^31 cells or more; use more ranks");
    QN_TRY(list_overlaps(halo, &halo->send, mine, used, storage ? storage : &mine));
    QN_TRY(list_overlaps(halo, &halo->receive, needed, owned, storage));
    QN_TRY(qn_halo_set(halo, &(qn_halo_lists){.send = halo->send.blocks,
                                              .receive = halo->receive.blocks,
                                              .send_blocks = halo->send.block_count,
                                              .receive_blocks = halo->receive.block_count,
                                              .send_index = halo->send.index.ro,
                                              .first_received = storage ? 0 : stored,
                                              .receive_index = halo->receive.index.ro}));
    halo->least_items = QN_MAX(halo->least_items, stored);
    return QN_OK;
}
