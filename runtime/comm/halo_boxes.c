/* Making halo plans from boxes. */
#include "halo_boxes.h"

#include <stdlib.h>

#include "box_kernels.h"

qn_status qn_halo_require_indexable(qn_box storage) {
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) cells *= (double)qn_box_length(storage, axis);
    if (cells <= INT32_MAX) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a rank's box has 2^31 cells or more; use more ranks");
}

static bool covers(qn_box outer, qn_box inner) {
    return qn_box_volume(qn_box_intersection(outer, inner)) == qn_box_volume(inner);
}

/* One side of a plan. */
typedef struct {
    const qn_halo_part *parts;
    int part_count;
    bool in_storage;
    qn_halo_block *blocks;
    int block_count;
    int64_t items;
    qn_i32_1d index;
} box_side;

static qn_status form_blocks(box_side *side, qn_box storage) {
    if (side->part_count < 0)
        return qn_fail(QN_BAD_INPUT, "a halo plan cannot have %d parts", side->part_count);
    side->blocks = calloc((size_t)side->part_count + 1, sizeof *side->blocks);
    if (!side->blocks) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    for (int p = 0; p < side->part_count; p++) {
        const qn_halo_part part = side->parts[p];
        QN_TRY(qn_halo_require_indexable(part.cells));
        const int64_t count = qn_box_volume(part.cells);
        if (count == 0) continue;
        if (side->in_storage && !covers(storage, part.cells))
            return qn_fail(QN_BAD_INPUT, "a halo's storage must cover its parts");
        if (side->block_count == 0 || side->blocks[side->block_count - 1].rank != part.rank)
            side->blocks[side->block_count++].rank = part.rank;
        side->blocks[side->block_count - 1].count += count;
        side->items += count;
    }
    if (side->items <= INT32_MAX) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a halo's blocks must hold 0 to 2^31 - 1 items in all");
}

static qn_status list_cells(qn_exec *exec, box_side *side, qn_box storage) {
    if (!side->in_storage) return QN_OK;
    QN_TRY(qn_view_create(exec, &side->index, "halo list", QN_UNINITIALIZED, side->items));
    int64_t first = 0;
    for (int p = 0; p < side->part_count; p++) {
        const int64_t count = qn_box_volume(side->parts[p].cells);
        QN_TRY(qn_launch(exec, qn_list_box, count,
                         .list = qn_view_range(side->index, first, first + count),
                         .part = side->parts[p].cells, .storage = storage));
        first += count;
    }
    return QN_OK;
}

static void swap_lists(qn_i32_1d *a, qn_i32_1d *b) {
    const qn_i32_1d kept = *a;
    *a = *b;
    *b = kept;
}

/* The plan takes the sides' lists and leaves them its old ones, so a refusal changes nothing. */
static qn_status set_sides(qn_halo *halo, qn_box storage, box_side *send, box_side *receive) {
    QN_TRY(qn_halo_require_idle(halo));
    QN_TRY(qn_halo_require_indexable(storage));
    QN_TRY(form_blocks(send, storage));
    QN_TRY(form_blocks(receive, storage));
    QN_TRY(list_cells(halo->exec, send, storage));
    QN_TRY(list_cells(halo->exec, receive, storage));
    const int64_t stored = qn_box_volume(storage);
    QN_TRY(qn_halo_set(halo, &(qn_halo_lists){.send = send->blocks,
                                              .receive = receive->blocks,
                                              .send_blocks = send->block_count,
                                              .receive_blocks = receive->block_count,
                                              .send_index = send->index.ro,
                                              .first_received = receive->in_storage ? 0 : stored,
                                              .receive_index = receive->index.ro}));
    swap_lists(&halo->send.index, &send->index);
    swap_lists(&halo->receive.index, &receive->index);
    halo->least_items = QN_MAX(halo->least_items, stored);
    return QN_OK;
}

qn_status qn_halo_set_parts(qn_halo *halo, const qn_halo_parts *parts) {
    box_side sides[2] = {
        {.parts = parts->send, .part_count = parts->send_count, .in_storage = true},
        {.parts = parts->receive,
         .part_count = parts->receive_count,
         .in_storage = !parts->appended}};
    const qn_status status = set_sides(halo, parts->storage, &sides[0], &sides[1]);
    for (int s = 0; s < 2; s++) {
        free(sides[s].blocks);
        qn_view_free(halo->exec, &sides[s].index);
    }
    return status;
}

/* ---- From every rank's boxes ---- */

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

/* Gives the number of other ranks whose box overlaps `mine`, and lists the overlaps. */
static int list_overlaps(const qn_comm *comm, qn_box mine, const qn_box *theirs,
                         qn_halo_part *parts) {
    int count = 0;
    for (int step = 1; step < comm->size; step++) {
        const int rank = (comm->rank + step) % comm->size;
        const qn_box cells = qn_box_intersection(mine, theirs[rank]);
        if (qn_box_volume(cells) > 0) parts[count++] = (qn_halo_part){rank, cells};
    }
    return count;
}

qn_status qn_halo_set_boxes(qn_halo *halo, const qn_box *owned, const qn_box *used,
                            const qn_box *storage) {
    const qn_comm *comm = halo->comm;
    const qn_box mine = owned[comm->rank], needed = used[comm->rank];
    QN_TRY(check_owners(owned, used, comm->rank, comm->size));
    if (storage && !(covers(*storage, mine) && covers(*storage, needed)))
        return qn_fail(QN_BAD_INPUT, "a halo's storage must cover the owned and the used box");
    qn_halo_part *send = calloc(2 * (size_t)comm->size, sizeof *send);
    if (!send) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    qn_halo_part *receive = send + comm->size;
    const qn_status status = qn_halo_set_parts(
        halo, &(qn_halo_parts){.send = send,
                               .receive = receive,
                               .send_count = list_overlaps(comm, mine, used, send),
                               .receive_count = list_overlaps(comm, needed, owned, receive),
                               .storage = storage ? *storage : mine,
                               .appended = !storage});
    free(send);
    return status;
}
