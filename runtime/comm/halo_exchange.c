/* Forward and reverse exchanges along a halo plan: its blocks become the pieces of messages. */
#include <stdlib.h>
#include <string.h>

#include <quern/sort.h>

#include "core/any_view.h"
#include "core/queue.h"
#include "halo_plan.h"
#include "list_kernels.h"
#include "pack_launch.h"
#include "rows.h"

/* Up to here, one CPU thread adds the rows sooner than several that first sort them. */
enum { MOST_ROWS_ADDED_IN_TURN = 4096 };

static qn_item_list list_of(const qn_halo *halo, const qn_halo_side *side) {
    const qn_halo_lists *lists = &halo->lists;
    if (side == &halo->send) return (qn_item_list){lists->send_index.data, 0};
    if (lists->receive_index.extent[0] > 0) return (qn_item_list){lists->receive_index.data, 0};
    return (qn_item_list){NULL, lists->first_received};
}

static const qn_halo_side *side_going(const qn_halo *halo, qn_way way) {
    return (way == QN_OUT) == (halo->state == QN_HALO_FORWARD) ? &halo->send : &halo->receive;
}

static bool adds_in_turn(const qn_halo *halo) {
    return qn_exec_is_host(halo->exec) &&
           (qn_exec_threads(halo->exec) == 1 || halo->send.items <= MOST_ROWS_ADDED_IN_TURN);
}

/* ---- Beginning ---- */

static qn_status take_fields(qn_halo *halo, const qn_any_view *views, int count) {
    if (count > halo->field_room) {
        qn_packed_field *grown = realloc(halo->fields, (size_t)count * sizeof *grown);
        if (!grown) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
        halo->fields = grown;
        halo->field_room = count;
    }
    for (int f = 0; f < count; f++) {
        const qn_any_view *view = &views[f];
        const char *label = qn_label_of(&view->origin);
        if (halo->state != QN_HALO_IDLE)
            return qn_fail(QN_BAD_INPUT, "cannot exchange '%s': the plan is in use", label);
        if (view->rank > 2 || (qn_space_of(view) == QN_HOST && !qn_exec_is_host(halo->exec)))
            return qn_fail(QN_BAD_INPUT,
                           "cannot exchange '%s': it is no device view of rank 1 or 2", label);
        if (view->extent[0] < halo->least_items)
            return qn_fail(QN_BAD_INPUT, "'%s' has no room for the items of its halo", label);
        if (qn_components_of(view) > INT32_MAX / view->element_bytes)
            return qn_fail(QN_BAD_INPUT, "an item of '%s' has 2 GiB or more", label);
        const qn_rows rows = qn_rows_of(view, NULL, 0);
        halo->fields[f] =
            (qn_packed_field){rows.data, rows.item_stride, rows.component_stride,
                              (int32_t)qn_components_of(view), (int32_t)view->element_bytes};
    }
    halo->field_count = count;
    halo->field_items = views[0].extent[0];
    return QN_OK;
}

static qn_status open_exchange(qn_halo *halo) {
    qn_exchange_clear(&halo->exchange);
    for (int way = 0; way < QN_WAYS; way++) {
        const qn_halo_side *side = side_going(halo, way);
        for (int b = 0; b < side->block_count; b++) {
            const qn_halo_block block = side->blocks[b];
            const int64_t bytes = qn_piece_bytes(halo->fields, halo->field_count, block.count);
            side->offsets[b] = -1;
            if (block.rank != halo->comm->rank && bytes > 0)
                QN_TRY(qn_exchange_add(&halo->exchange, block.rank, way, bytes, &side->offsets[b]));
        }
    }
    return qn_exchange_open(&halo->exchange);
}

/* Walks the blocks that a rank has of its own in one list, to pair the other list's with them. */
typedef struct {
    const qn_halo_side *side;
    int block;
    int64_t entry, block_end;
} own_cursor;

/* Gives up to `wanted` consecutive entries. */
static qn_span next_own_entries(own_cursor *at, int rank, int64_t wanted) {
    while (at->entry == at->block_end) {
        const qn_halo_block block = at->side->blocks[at->block++];
        at->block_end += block.count;
        if (block.rank != rank) at->entry = at->block_end;
    }
    const qn_span entries = {at->entry, QN_MIN(at->entry + wanted, at->block_end)};
    at->entry = entries.end;
    return entries;
}

/* With no message to share a launch with, a plain kernel starts sooner and runs faster. */
static bool is_lone_copy(const qn_halo *halo) {
    return halo->state == QN_HALO_FORWARD && halo->field_count == 1 &&
           halo->send.block_count == 1 && halo->receive.items == halo->receive.own_items;
}

static qn_status copy_alone(const qn_halo *halo, const qn_packing *args, qn_piece_of_list piece) {
    const qn_packed_field *field = &halo->fields[0];
    return qn_move_rows(halo->exec, piece.count,
                        (qn_row_move){qn_listed_rows(field, args->other_list, piece.other_first),
                                      qn_listed_rows(field, args->list, piece.first),
                                      field->components, field->element_bytes,
                                      qn_shifts_from(args->shift, piece.first)});
}

/* Forward, and when they are added in turn, a rank's own items go from field to field. Else they
 * are packed into their rows among the contributions. */
static qn_status add_own_block(const qn_halo *halo, qn_pack_launch *launch, own_cursor *other,
                               qn_span entries) {
    for (int64_t first = entries.begin; first < entries.end;) {
        const qn_span paired = next_own_entries(other, halo->comm->rank, entries.end - first);
        qn_piece_of_list piece = {.first = (int32_t)first,
                                  .count = (int32_t)(paired.end - paired.begin),
                                  .other_first = (int32_t)paired.begin};
        if (halo->state == QN_HALO_REVERSE && !adds_in_turn(halo)) {
            piece.port.data = (char *)(halo->contributions.data + paired.begin);
            piece.pitch = (int32_t)halo->send.items;
        }
        QN_TRY(is_lone_copy(halo) ? copy_alone(halo, &launch->args, piece)
                                  : qn_pack_launch_add(launch, piece));
        first += piece.count;
    }
    return QN_OK;
}

/* Gives the launch the blocks that go one way, and the rank's own with them if `with_own`. */
static qn_status launch_blocks(qn_halo *halo, qn_pack_launch *launch, qn_way way, bool with_own) {
    const qn_halo_side *side = side_going(halo, way);
    own_cursor other = {.side = side_going(halo, way == QN_OUT ? QN_IN : QN_OUT)};
    launch->args.other_list = list_of(halo, other.side);
    int64_t first = 0;
    for (int b = 0; b < side->block_count; first += side->blocks[b++].count) {
        const qn_halo_block block = side->blocks[b];
        const qn_span entries = {first, first + block.count};
        if (side->offsets[b] >= 0)
            QN_TRY(qn_pack_launch_add_part(launch, block.rank, side->offsets[b], entries));
        else if (with_own && block.rank == halo->comm->rank)
            QN_TRY(add_own_block(halo, launch, &other, entries));
    }
    return qn_pack_launch_finish(launch);
}

static qn_status reserve_contributions(qn_halo *halo) {
    const int64_t count = halo->send.items * halo->fields[0].components;
    if (halo->contributions.data && count <= halo->contributions.extent[0]) return QN_OK;
    qn_view_free(halo->exec, &halo->contributions);
    qn_spoil_graphs(halo->exec);
    return qn_view_create(halo->exec, &halo->contributions, "halo sums", QN_UNINITIALIZED,
                          count + count / 4);
}

static qn_status pack_and_send(qn_halo *halo, qn_const_f64_2d shift) {
    const qn_halo_state state = halo->state;
    const bool packs_own = state == QN_HALO_FORWARD || !adds_in_turn(halo);
    if (state == QN_HALO_REVERSE && packs_own) QN_TRY(reserve_contributions(halo));
    QN_TRY(open_exchange(halo));

    const qn_halo_side *side = side_going(halo, QN_OUT);
    qn_pack_launch launch;
    qn_pack_launch_start(&launch, &halo->exchange, QN_PACKING, halo->fields, halo->field_count,
                         list_of(halo, side), side->items);
    if (qn_view_size(shift) > 0) launch.args.shift = shift;
    QN_TRY(launch_blocks(halo, &launch, QN_OUT, packs_own));
    return qn_exchange_send(&halo->exchange);
}

static qn_status begin(qn_halo *halo, const qn_any_view *fields, int count, qn_halo_state state,
                       qn_const_f64_2d shift) {
    QN_TRY(take_fields(halo, fields, count));
    halo->state = state;
    const qn_status status = pack_and_send(halo, shift);
    if (status != QN_OK && !halo->exchange.in_flight) halo->state = QN_HALO_IDLE;
    return status;
}

/* ---- Ending ---- */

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
    QN_TRY(
        qn_sort_by_key_u32(exec, items, rows, qn_index_bits(QN_MIN(halo->field_items, INT32_MAX))));
    halo->sorted = true;
    return QN_OK;
}

/* Each item's thread adds its contributions, in the order of the send list. */
static qn_status add_side_by_side(qn_halo *halo) {
    const qn_packed_field *field = &halo->fields[0];
    const int64_t count = halo->send.items, each = sizeof(double);
    const qn_packed_field rows = {(char *)halo->contributions.data, each, count * each,
                                  field->components, each};
    qn_pack_launch launch;
    qn_pack_launch_start(&launch, &halo->exchange, QN_UNPACKING, &rows, 1, (qn_item_list){0},
                         count - halo->send.own_items);
    QN_TRY(launch_blocks(halo, &launch, QN_IN, false));
    if (count == 0) return QN_OK;
    if (!halo->sorted) QN_TRY(sort_send_list(halo));
    const qn_row_move move = {.to = qn_listed_rows(field, list_of(halo, &halo->send), 0),
                              .from = qn_listed_rows(&rows, (qn_item_list){0}, 0),
                              .components = field->components};
    return qn_launch(halo->exec, qn_add_rows, count, .move = move, .items = halo->sorted_items.ro,
                     .rows = halo->sorted_rows.ro, .count = count);
}

static qn_status unpack(qn_halo *halo) {
    const bool adds = halo->state == QN_HALO_REVERSE;
    if (adds && !adds_in_turn(halo)) return add_side_by_side(halo);
    const qn_halo_side *side = side_going(halo, QN_IN);
    qn_pack_launch launch;
    qn_pack_launch_start(&launch, &halo->exchange, adds ? QN_ADDING_IN_TURN : QN_UNPACKING,
                         halo->fields, halo->field_count, list_of(halo, side),
                         side->items - side->own_items);
    return launch_blocks(halo, &launch, QN_IN, adds);
}

static qn_status end(qn_halo *halo, qn_halo_state state) {
    if (halo->state != state) return qn_fail(QN_BAD_INPUT, "no such halo exchange has begun");
    qn_status status = qn_exchange_receive(&halo->exchange);
    if (status == QN_OK) status = unpack(halo);
    halo->state = QN_HALO_IDLE;
    return status;
}

/* ---- The public forms ---- */

qn_status qn_halo_forward_begin_any(qn_halo *halo, qn_any_view field) {
    return begin(halo, &field, 1, QN_HALO_FORWARD, (qn_const_f64_2d){0});
}

static qn_status begin_shifted(qn_halo *halo, const qn_any_view *fields, int count,
                               qn_const_f64_2d shift) {
    if (shift.extent[0] < halo->send.items)
        return qn_fail(QN_BAD_INPUT, "a halo needs a shift for each item that it sends");
    if (count < 1 || fields[0].element_bytes != sizeof(double))
        return qn_fail(QN_BAD_INPUT, "a halo can only shift a field of doubles");
    return begin(halo, fields, count, QN_HALO_FORWARD, shift);
}

qn_status qn_halo_forward_shifted_begin(qn_halo *halo, qn_f64_2d field, qn_const_f64_2d shift) {
    const qn_any_view any = QN_VIEW_ANY(field);
    return begin_shifted(halo, &any, 1, shift);
}

qn_status qn_halo_forward_shifted_fields(qn_halo *halo, const qn_any_view *fields, int count,
                                         qn_const_f64_2d shift) {
    QN_TRY(begin_shifted(halo, fields, count, shift));
    return qn_halo_forward_end(halo);
}

qn_status qn_halo_forward_end(qn_halo *halo) {
    return end(halo, QN_HALO_FORWARD);
}

qn_status qn_halo_forward_fields(qn_halo *halo, const qn_any_view *fields, int count) {
    if (count <= 0) return QN_OK;
    QN_TRY(begin(halo, fields, count, QN_HALO_FORWARD, (qn_const_f64_2d){0}));
    return qn_halo_forward_end(halo);
}

qn_status qn_halo_forward_any(qn_halo *halo, qn_any_view field) {
    return qn_halo_forward_fields(halo, &field, 1);
}

qn_status qn_halo_forward_shifted(qn_halo *halo, qn_f64_2d field, qn_const_f64_2d shift) {
    QN_TRY(qn_halo_forward_shifted_begin(halo, field, shift));
    return qn_halo_forward_end(halo);
}

qn_status qn_halo_reverse_begin_any(qn_halo *halo, qn_any_view field) {
    return begin(halo, &field, 1, QN_HALO_REVERSE, (qn_const_f64_2d){0});
}

qn_status qn_halo_reverse_end(qn_halo *halo) {
    return end(halo, QN_HALO_REVERSE);
}

qn_status qn_halo_reverse_any(qn_halo *halo, qn_any_view field) {
    QN_TRY(qn_halo_reverse_begin_any(halo, field));
    return qn_halo_reverse_end(halo);
}
