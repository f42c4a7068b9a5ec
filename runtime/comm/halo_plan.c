/* Making halo plans from lists. */
#include "halo_plan.h"

#include <inttypes.h>
#include <stdlib.h>

qn_status qn_halo_create(qn_comm *comm, qn_exec *exec, qn_halo **halo) {
    *halo = calloc(1, sizeof **halo);
    if (!*halo) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    **halo = (qn_halo){
        .comm = comm, .exec = exec, .counts = {comm, QN_TAG_COUNTS}, .exchange = {comm, exec}};
    return QN_OK;
}

static void free_side(qn_exec *exec, qn_halo_side *side) {
    free(side->blocks);
    free(side->offsets);
    qn_view_free(exec, &side->index);
}

void qn_halo_destroy(qn_halo *halo) {
    if (!halo) return;
    qn_messages_free(&halo->counts);
    qn_exchange_free(&halo->exchange);
    free(halo->fields);
    qn_view_free(halo->exec, &halo->contributions);
    free_side(halo->exec, &halo->send);
    free_side(halo->exec, &halo->receive);
    qn_view_free(halo->exec, &halo->sorted_items);
    qn_view_free(halo->exec, &halo->sorted_rows);
    free(halo);
}

qn_status qn_halo_require_idle(const qn_halo *halo) {
    if (halo->state == QN_HALO_IDLE) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a halo plan cannot change during an exchange");
}

static qn_status check_ranks(const qn_halo *halo, const qn_halo_block *blocks, int count) {
    QN_TRY(qn_halo_require_idle(halo));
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
            QN_TRY(qn_post_receive(&halo->counts, receive[r].rank, &receive[r].count,
                                   sizeof(int64_t)));
            continue;
        }
        while (s < send_blocks && send[s].rank != me) s++;
        receive[r].count = s < send_blocks ? send[s++].count : 0;
    }
    for (int s = 0; s < send_blocks; s++)
        if (send[s].rank != me)
            QN_TRY(qn_post_send(&halo->counts, send[s].rank, &send[s].count, sizeof(int64_t)));
    qn_messages_wait(&halo->counts);
    return QN_OK;
}

static qn_status reserve_blocks(qn_halo_side *side, int count) {
    if (count <= side->capacity) return QN_OK;
    free(side->blocks);
    free(side->offsets);
    side->blocks = calloc((size_t)count, sizeof *side->blocks);
    side->offsets = calloc((size_t)count, sizeof *side->offsets);
    side->capacity = side->blocks && side->offsets ? count : 0;
    side->block_count = 0;
    if (side->capacity == 0) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    return QN_OK;
}

/* `blocks` may be the side's own. */
static qn_status set_side(qn_halo_side *side, const qn_halo_block *blocks, int count, int me) {
    if (blocks != side->blocks) QN_TRY(reserve_blocks(side, count));
    side->block_count = count;
    side->items = side->own_items = 0;
    for (int b = 0; b < count; b++) {
        const qn_halo_block block = side->blocks[b] = blocks[b];
        side->items += block.count;
        side->own_items += block.rank == me ? block.count : 0;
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

const qn_halo_lists *qn_halo_lists_of(const qn_halo *halo) {
    return &halo->lists;
}

int64_t qn_halo_sent(const qn_halo *halo) {
    return halo->send.items;
}

int64_t qn_halo_received(const qn_halo *halo) {
    return halo->receive.items;
}
