/* Forward and reverse exchanges along a halo plan. */
#include <quern/sort.h>

#include "core/any_view.h"
#include "halo_plan.h"
#include "list_kernels.h"
#include "rows.h"

/* Up to here, one CPU thread adds the rows sooner than several that first sort them. */
enum { MOST_ROWS_ADDED_IN_TURN = 4096 };

static int64_t row_bytes(const qn_halo *halo) {
    return qn_components_of(&halo->field) * halo->field.element_bytes;
}

static bool has_neighbours(const qn_halo *halo) {
    return halo->send.items > halo->send.own_items || halo->receive.items > halo->receive.own_items;
}

/* The field's items, from entry `first` of a side's list on. */
static qn_rows in_field(const qn_halo *halo, const qn_halo_side *side, int64_t first) {
    const qn_halo_lists *lists = &halo->lists;
    if (side == &halo->send) return qn_rows_of(&halo->field, lists->send_index.data, first);
    if (lists->receive_index.extent[0] > 0)
        return qn_rows_of(&halo->field, lists->receive_index.data, first);
    return qn_rows_of(&halo->field, NULL, lists->first_received + first);
}

static qn_rows in_buffer(const qn_halo *halo, const qn_halo_side *side, int64_t first) {
    const int64_t bytes = row_bytes(halo);
    return (qn_rows){side->buffer.device + first * bytes, bytes, halo->field.element_bytes, NULL};
}

static qn_row_move move_between(const qn_halo *halo, qn_rows to, qn_rows from) {
    return (qn_row_move){.to = to,
                         .from = from,
                         .components = qn_components_of(&halo->field),
                         .element_bytes = halo->field.element_bytes};
}

static qn_row_move shifted(qn_row_move move, qn_const_f64_2d shift, int64_t first) {
    if (qn_view_size(shift) == 0) return move;
    move.shift = shift;
    move.shift.data += first * shift.stride[0];
    move.shift.extent[0] -= first;
    return move;
}

static qn_status begin(qn_halo *halo, qn_any_view field, qn_halo_state state) {
    const char *label = qn_label_of(&field.origin);
    if (halo->state != QN_HALO_IDLE)
        return qn_fail(QN_BAD_INPUT, "cannot exchange '%s': the plan is in use", label);
    if (field.rank > 2 || (qn_space_of(&field) == QN_HOST && !qn_exec_is_host(halo->exec)))
        return qn_fail(QN_BAD_INPUT, "cannot exchange '%s': it is no device view of rank 1 or 2",
                       label);
    if (field.extent[0] < halo->least_items)
        return qn_fail(QN_BAD_INPUT, "'%s' has no room for the items of its halo", label);
    halo->field = field;
    if (state == QN_HALO_REVERSE || has_neighbours(halo))
        QN_TRY(qn_message_buffer_reserve(halo->comm, halo->exec, &halo->send.buffer,
                                         halo->send.items * row_bytes(halo)));
    if (has_neighbours(halo))
        QN_TRY(qn_message_buffer_reserve(halo->comm, halo->exec, &halo->receive.buffer,
                                         halo->receive.items * row_bytes(halo)));
    halo->state = state;
    return QN_OK;
}

static qn_status post(qn_halo *halo, const qn_halo_side *side, bool outgoing) {
    char *rows = side->buffer.for_mpi;
    for (int b = 0; b < side->block_count; b++) {
        const int rank = side->blocks[b].rank;
        const int64_t bytes = side->blocks[b].count * row_bytes(halo);
        if (rank != halo->comm->rank)
            QN_TRY(outgoing ? qn_post_send(&halo->messages, rank, rows, bytes)
                            : qn_post_receive(&halo->messages, rank, rows, bytes));
        rows += bytes;
    }
    return QN_OK;
}

static qn_status start_messages(qn_halo *halo, const qn_halo_side *out, const qn_halo_side *in,
                                qn_const_f64_2d shift) {
    if (!has_neighbours(halo)) return QN_OK;
    for (int r = 0; r < out->run_count; r++) {
        const qn_halo_run run = out->runs[r];
        if (run.own) continue;
        const qn_row_move pack =
            move_between(halo, in_buffer(halo, out, run.begin), in_field(halo, out, run.begin));
        QN_TRY(qn_move_rows(halo->exec, run.end - run.begin, shifted(pack, shift, run.begin)));
        QN_TRY(qn_message_buffer_to_mpi(halo->exec, &out->buffer, run.begin * row_bytes(halo),
                                        run.end * row_bytes(halo)));
    }
    /* This also frees the buffer that the last exchange may still be unpacking. */
    QN_TRY(qn_fence(halo->exec));
    QN_TRY(post(halo, in, false));
    return post(halo, out, true);
}

/* A rank's own items need no message: forward, they go from field to field, and in reverse to
 * their rows of the buffer that is then added. */
static qn_status move_own_items(const qn_halo *halo, qn_const_f64_2d shift) {
    const qn_halo_side *send = &halo->send, *receive = &halo->receive;
    int64_t sent = 0, received = 0;
    int s = 0, r = 0;
    for (int64_t left = send->own_items; left > 0;) {
        while (!send->runs[s].own || send->runs[s].end <= sent) s++;
        while (!receive->runs[r].own || receive->runs[r].end <= received) r++;
        sent = QN_MAX(sent, send->runs[s].begin);
        received = QN_MAX(received, receive->runs[r].begin);
        const int64_t count = QN_MIN(send->runs[s].end - sent, receive->runs[r].end - received);
        const qn_rows copies = in_field(halo, receive, received);
        const qn_row_move move =
            halo->state == QN_HALO_FORWARD
                ? shifted(move_between(halo, copies, in_field(halo, send, sent)), shift, sent)
                : move_between(halo, in_buffer(halo, send, sent), copies);
        QN_TRY(qn_move_rows(halo->exec, count, move));
        sent += count, received += count, left -= count;
    }
    return QN_OK;
}

static qn_status await_messages(qn_halo *halo, qn_halo_state state, const qn_halo_side *in) {
    if (halo->state != state) return qn_fail(QN_BAD_INPUT, "no such halo exchange has begun");
    halo->state = QN_HALO_IDLE;
    qn_messages_wait(&halo->messages);
    for (int r = 0; r < in->run_count; r++)
        if (!in->runs[r].own)
            QN_TRY(qn_message_buffer_from_mpi(halo->exec, &in->buffer,
                                              in->runs[r].begin * row_bytes(halo),
                                              in->runs[r].end * row_bytes(halo)));
    return QN_OK;
}

static qn_status begin_forward(qn_halo *halo, qn_any_view field, qn_const_f64_2d shift) {
    QN_TRY(begin(halo, field, QN_HALO_FORWARD));
    QN_TRY(start_messages(halo, &halo->send, &halo->receive, shift));
    return move_own_items(halo, shift);
}

qn_status qn_halo_forward_begin_any(qn_halo *halo, qn_any_view field) {
    return begin_forward(halo, field, (qn_const_f64_2d){0});
}

qn_status qn_halo_forward_shifted_begin(qn_halo *halo, qn_f64_2d field, qn_const_f64_2d shift) {
    if (shift.extent[0] < halo->send.items)
        return qn_fail(QN_BAD_INPUT, "a halo needs a shift for each item that it sends");
    return begin_forward(halo, QN_VIEW_ANY(field), shift);
}

qn_status qn_halo_forward_end(qn_halo *halo) {
    const qn_halo_side *in = &halo->receive;
    QN_TRY(await_messages(halo, QN_HALO_FORWARD, in));
    for (int r = 0; r < in->run_count; r++) {
        const qn_halo_run run = in->runs[r];
        if (run.own) continue;
        QN_TRY(qn_move_rows(
            halo->exec, run.end - run.begin,
            move_between(halo, in_field(halo, in, run.begin), in_buffer(halo, in, run.begin))));
    }
    return QN_OK;
}

qn_status qn_halo_forward_any(qn_halo *halo, qn_any_view field) {
    QN_TRY(qn_halo_forward_begin_any(halo, field));
    return qn_halo_forward_end(halo);
}

qn_status qn_halo_forward_fields(qn_halo *halo, const qn_any_view *fields, int count) {
    for (int f = 0; f < count; f++) QN_TRY(qn_halo_forward_any(halo, fields[f]));
    return QN_OK;
}

qn_status qn_halo_forward_shifted(qn_halo *halo, qn_f64_2d field, qn_const_f64_2d shift) {
    QN_TRY(qn_halo_forward_shifted_begin(halo, field, shift));
    return qn_halo_forward_end(halo);
}

qn_status qn_halo_reverse_begin_any(qn_halo *halo, qn_any_view field) {
    QN_TRY(begin(halo, field, QN_HALO_REVERSE));
    QN_TRY(start_messages(halo, &halo->receive, &halo->send, (qn_const_f64_2d){0}));
    return move_own_items(halo, (qn_const_f64_2d){0});
}

static qn_status sort_send_list(qn_halo *halo) {
    qn_exec *exec = halo->exec;
    const int64_t count = halo->send.items;
    if (!halo->sorted_rows.data) {
        QN_TRY(qn_view_create(exec, &halo->sorted_items, "halo items", QN_UNINITIALIZED, 0));
        QN_TRY(qn_view_create(exec, &halo->sorted_rows, "halo rows", QN_UNINITIALIZED, 0));
    }
    QN_TRY(qn_view_reserve(exec, &halo->sorted_items, count));
    QN_TRY(qn_view_reserve(exec, &halo->sorted_rows, count));
    const qn_u32_1d items = qn_view_range(halo->sorted_items, 0, count);
    const qn_i32_1d rows = qn_view_range(halo->sorted_rows, 0, count);
    QN_TRY(qn_launch(exec, qn_list_keys, count, .keys = items, .values = rows,
                     .items = halo->lists.send_index));
    QN_TRY(qn_sort_by_key_u32(exec, items, rows,
                              qn_index_bits(QN_MIN(halo->field.extent[0], INT32_MAX))));
    halo->sorted = true;
    return QN_OK;
}

qn_status qn_halo_reverse_end(qn_halo *halo) {
    const qn_halo_side *in = &halo->send;
    qn_exec *exec = halo->exec;
    QN_TRY(await_messages(halo, QN_HALO_REVERSE, in));
    if (in->items == 0) return QN_OK;
    const qn_row_move move = move_between(halo, in_field(halo, in, 0), in_buffer(halo, in, 0));
    if (qn_exec_is_host(exec) &&
        (qn_exec_threads(exec) == 1 || in->items <= MOST_ROWS_ADDED_IN_TURN))
        return qn_launch(exec, qn_add_rows_in_turn, 1, .move = move, .count = in->items);
    if (!halo->sorted) QN_TRY(sort_send_list(halo));
    return qn_launch(exec, qn_add_rows, in->items, .move = move, .items = halo->sorted_items.ro,
                     .rows = halo->sorted_rows.ro, .count = in->items);
}

qn_status qn_halo_reverse_any(qn_halo *halo, qn_any_view field) {
    QN_TRY(qn_halo_reverse_begin_any(halo, field));
    return qn_halo_reverse_end(halo);
}
