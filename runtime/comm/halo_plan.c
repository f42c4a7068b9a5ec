/* Making halo plans, from lists or from boxes. */
#include "halo_plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "list_kernels.h"

qn_status qn_halo_create(qn_comm *comm, qn_exec *exec, qn_halo **halo) {
    *halo = calloc(1, sizeof **halo);
    if (!*halo) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    **halo = (qn_halo){.comm = comm, .exec = exec, .messages = {.comm = comm}};
    return QN_OK;
}

static void free_side(qn_exec *exec, qn_halo_side *side) {
    free(side->blocks);
    free(side->runs);
    qn_message_buffer_free(exec, &side->buffer);
    qn_view_free(exec, &side->index);
}

void qn_halo_destroy(qn_halo *halo) {
    if (!halo) return;
    qn_messages_free(&halo->messages);
    free_side(halo->exec, &halo->send);
    free_side(halo->exec, &halo->receive);
    qn_view_free(halo->exec, &halo->sorted_items);
    qn_view_free(halo->exec, &halo->sorted_rows);
    free(halo);
}

static qn_status check_ranks(const qn_halo *halo, const qn_halo_block *blocks, int count) {
    if (halo->state != QN_HALO_IDLE)
        return qn_fail(QN_BAD_INPUT, "a halo plan cannot change during an exchange");
    if (count < 0) return qn_fail(QN_BAD_INPUT, "a halo plan cannot have %d blocks", count);
    for (int b = 0; b < count; b++)
        if (blocks[b].rank < 0 || blocks[b].rank >= halo->comm->size)
            return qn_fail(QN_BAD_INPUT, "a halo block names rank %d of %d", blocks[b].rank,
                           halo->comm->size);
    return QN_OK;
}

qn_status qn_halo_learn_counts(qn_halo *halo, const qn_halo_block *send, int send_blocks,
                               qn_halo_block *receive, int receive_blocks) {
    const int me = halo->comm->rank;
    QN_TRY(check_ranks(halo, send, send_blocks));
    QN_TRY(check_ranks(halo, receive, receive_blocks));
    for (int r = 0, s = 0; r < receive_blocks; r++) {
        if (receive[r].rank != me) {
            QN_TRY(qn_post_receive(&halo->messages, receive[r].rank, &receive[r].count,
                                   sizeof(int64_t)));
            continue;
        }
        while (s < send_blocks && send[s].rank != me) s++;
        receive[r].count = s < send_blocks ? send[s++].count : 0;
    }
    for (int s = 0; s < send_blocks; s++)
        if (send[s].rank != me)
            QN_TRY(qn_post_send(&halo->messages, send[s].rank, &send[s].count, sizeof(int64_t)));
    qn_messages_wait(&halo->messages);
    return QN_OK;
}

static qn_status reserve_blocks(qn_halo_side *side, int count) {
    if (count <= side->capacity) return QN_OK;
    free(side->blocks);
    free(side->runs);
    side->blocks = calloc((size_t)count, sizeof *side->blocks);
    side->runs = calloc((size_t)count, sizeof *side->runs);
    side->capacity = side->blocks && side->runs ? count : 0;
    side->block_count = side->run_count = 0;
    if (side->capacity == 0) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    return QN_OK;
}

/* `blocks` may be the side's own. */
static qn_status set_side(qn_halo_side *side, const qn_halo_block *blocks, int count, int me) {
    if (blocks != side->blocks) QN_TRY(reserve_blocks(side, count));
    side->block_count = count;
    side->run_count = 0;
    side->items = side->own_items = 0;
    for (int b = 0; b < count; b++) {
        const qn_halo_block block = side->blocks[b] = blocks[b];
        const bool own = block.rank == me;
        if (block.count == 0) continue;
        if (side->run_count == 0 || side->runs[side->run_count - 1].own != own)
            side->runs[side->run_count++] = (qn_halo_run){.begin = side->items, .own = own};
        side->items += block.count;
        side->own_items += own ? block.count : 0;
        side->runs[side->run_count - 1].end = side->items;
    }
    return QN_OK;
}

static qn_status count_items(const qn_halo_block *blocks, int count, int me, int64_t *all,
                             int64_t *own) {
    *all = *own = 0;
    for (int b = 0; b < count; b++) {
        if (blocks[b].count < 0 || blocks[b].count > INT32_MAX - *all)
            return qn_fail(QN_BAD_INPUT, "a halo's blocks must hold 0 to 2^31 - 1 items in all");
        *all += blocks[b].count;
        *own += blocks[b].rank == me ? blocks[b].count : 0;
    }
    return QN_OK;
}

static qn_status check_lists(const qn_halo *halo, const qn_halo_lists *lists) {
    const int me = halo->comm->rank;
    int64_t sent, received, own_sent, own_received;
    QN_TRY(check_ranks(halo, lists->send, lists->send_blocks));
    QN_TRY(check_ranks(halo, lists->receive, lists->receive_blocks));
    QN_TRY(count_items(lists->send, lists->send_blocks, me, &sent, &own_sent));
    QN_TRY(count_items(lists->receive, lists->receive_blocks, me, &received, &own_received));
    if (own_sent != own_received)
        return qn_fail(QN_BAD_INPUT, "a rank sends itself %" PRId64 " items but receives %" PRId64,
                       own_sent, own_received);
    const int64_t places = lists->receive_index.extent[0];
    if (lists->send_index.extent[0] < sent || (places > 0 && places < received))
        return qn_fail(QN_BAD_INPUT, "a halo's index list is shorter than its blocks");
    if (lists->first_received < 0)
        return qn_fail(QN_BAD_INPUT, "a halo cannot receive at a negative index");
    return QN_OK;
}

qn_status qn_halo_set(qn_halo *halo, const qn_halo_lists *lists) {
    QN_TRY(check_lists(halo, lists));
    QN_TRY(set_side(&halo->send, lists->send, lists->send_blocks, halo->comm->rank));
    QN_TRY(set_side(&halo->receive, lists->receive, lists->receive_blocks, halo->comm->rank));
    halo->lists = *lists;
    halo->lists.send = halo->send.blocks;
    halo->lists.receive = halo->receive.blocks;
    halo->sorted = false;
    halo->least_items = lists->receive_index.extent[0] == 0 && halo->receive.items > 0
                            ? lists->first_received + halo->receive.items
                            : 0;
    return QN_OK;
}

/* Gives the side a block for each other rank whose box overlaps `mine`, and lists their cells
 * within `storage`, unless that is NULL. */
static qn_status list_overlaps(qn_halo *halo, qn_halo_side *side, qn_box mine, const qn_box *theirs,
                               const qn_box *storage) {
    const int me = halo->comm->rank, ranks = halo->comm->size;
    int64_t items = 0;
    QN_TRY(reserve_blocks(side, ranks));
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
    QN_TRY(check_ranks(halo, NULL, 0));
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

const qn_halo_lists *qn_halo_lists_of(const qn_halo *halo) {
    return &halo->lists;
}

int64_t qn_halo_sent(const qn_halo *halo) {
    return halo->send.items;
}

int64_t qn_halo_received(const qn_halo *halo) {
    return halo->receive.items;
}
