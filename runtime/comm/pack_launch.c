#include "pack_launch.h"

#include <string.h>

enum {
    GPU_TEAM = 256,
    WAITING_GPU_TEAM = 512,
    MOST_GPU_TEAMS = 4096,
    MOST_ROUNDS_TO_SAVE_A_LAUNCH = 2, /* items for each thread of a team that also waits */
    CPU_TEAM_ITEMS = 4096,
    CHECK_TEAM_ITEMS = 500
};

int64_t qn_piece_bytes(const qn_packed_field *fields, int field_count, int64_t items) {
    int64_t bytes = 0;
    for (int f = 0; f < field_count; f++) bytes += qn_packed_bytes(&fields[f], items);
    return bytes;
}

/* On a GPU, unpacking teams wait for their own messages if they are few enough. */
static void size_teams(qn_pack_launch *launch, int64_t items) {
    const qn_exchange *x = launch->exchange;
    launch->team_size = 0;
    launch->args.team_items = qn_exec_is_host(x->exec) ? CPU_TEAM_ITEMS : CHECK_TEAM_ITEMS;
    if (qn_exec_backend(x->exec) != QN_BACKEND_CUDA) return;
    launch->team_size = GPU_TEAM;
    launch->args.team_items =
        (int32_t)(GPU_TEAM * QN_MAX(qn_ceil_div(items, (int64_t)GPU_TEAM * MOST_GPU_TEAMS), 1));
    const int64_t full_teams = x->most_waiting_teams - x->direct_count;
    if (launch->task != QN_UNPACKING || x->direct_count == 0 || full_teams <= 0 ||
        items <= full_teams * GPU_TEAM)
        return;
    const int64_t rounds = qn_ceil_div(items, full_teams * WAITING_GPU_TEAM);
    if (rounds > MOST_ROUNDS_TO_SAVE_A_LAUNCH) return;
    launch->team_size = WAITING_GPU_TEAM;
    launch->args.team_items = (int32_t)(rounds * WAITING_GPU_TEAM);
}

void qn_pack_launch_start(qn_pack_launch *launch, qn_exchange *exchange, qn_pack_task task,
                          const qn_packed_field *fields, int field_count, qn_item_list list,
                          int64_t items) {
    *launch = (qn_pack_launch){exchange, task, fields, field_count,
                               .args = {.list = list, .watch = qn_exchange_watch(exchange)}};
    size_teams(launch, items);
}

static qn_status launch_fields(qn_pack_launch *launch, bool first, bool last) {
    qn_packing *args = &launch->args;
    qn_exec *exec = launch->exchange->exec;
    const int teams = args->teams_end[args->piece_count - 1];
    const qn_shape league = qn_league(teams, launch->team_size, 1, 0);
    bool linked = false, ends_message = false;
    for (int p = 0; p < args->piece_count; p++) {
        linked |= args->pieces[p].port.mine != NULL;
        ends_message |= args->pieces[p].port.theirs != NULL;
    }
    args->signals = last && ends_message;
    if (launch->task == QN_PACKING) return qn_launch_with(exec, qn_pack_messages, league, *args);
    if (launch->task == QN_ADDING_IN_TURN)
        return qn_launch_with(exec, qn_add_messages_in_turn, 1, *args);

    const bool must_wait = first && linked && !qn_exec_is_host(exec);
    args->waits = must_wait && teams <= launch->exchange->most_waiting_teams;
    if (must_wait && !args->waits) {
        const int team_size = QN_MIN(qn_team_size(exec, 1), QN_MOST_PIECES);
        QN_TRY(qn_launch_with(exec, qn_await_messages, qn_league(1, team_size, 1, 0), *args));
    }
    return qn_launch_with(exec, qn_unpack_messages, league, *args);
}

static qn_status flush(qn_pack_launch *launch) {
    qn_packing *args = &launch->args;
    const qn_const_f64_2d shift = args->shift;
    for (int f = 0; f < launch->field_count && args->piece_count > 0; f += QN_MOST_FIELDS) {
        args->field_count = QN_MIN(launch->field_count - f, QN_MOST_FIELDS);
        memcpy(args->fields, launch->fields + f, (size_t)args->field_count * sizeof *args->fields);
        QN_TRY(launch_fields(launch, f == 0, f + args->field_count == launch->field_count));
        args->shift = (qn_const_f64_2d){0};
        for (qn_piece_of_list *piece = args->pieces; piece < args->pieces + args->piece_count;
             piece++)
            if (piece->port.data)
                piece->port.data += qn_piece_bytes(args->fields, args->field_count, piece->count);
    }
    args->piece_count = 0;
    args->shift = shift;
    return QN_OK;
}

qn_status qn_pack_launch_add(qn_pack_launch *launch, qn_piece_of_list piece) {
    qn_packing *args = &launch->args;
    if (args->piece_count == QN_MOST_PIECES) QN_TRY(flush(launch));
    const int p = args->piece_count++;
    const int64_t teams = QN_MAX(qn_ceil_div(piece.count, args->team_items), 1);
    args->pieces[p] = piece;
    args->teams_end[p] = (p ? args->teams_end[p - 1] : 0) + (int32_t)teams;
    return QN_OK;
}

static qn_way way_of(const qn_pack_launch *launch) {
    return launch->task == QN_PACKING ? QN_OUT : QN_IN;
}

qn_status qn_pack_launch_add_part(qn_pack_launch *launch, int rank, int64_t offset,
                                  qn_span entries) {
    const qn_partner *partner = qn_exchange_partner(launch->exchange, rank);
    const int32_t count = (int32_t)(entries.end - entries.begin);
    qn_piece_of_list piece = {qn_exchange_port(launch->exchange, partner, way_of(launch)),
                              (int32_t)entries.begin, count, .pitch = count};
    piece.port.data += offset;
    const int64_t end = offset + qn_piece_bytes(launch->fields, launch->field_count, count);
    if (end < partner->bytes[way_of(launch)]) piece.port.theirs = NULL;
    return qn_pack_launch_add(launch, piece);
}

qn_status qn_pack_launch_finish(qn_pack_launch *launch) {
    QN_EACH_PARTNER(partner, launch->exchange) {
        if (partner->direct && partner->bytes[way_of(launch)] == 0)
            QN_TRY(qn_pack_launch_add_part(launch, partner->rank, 0, (qn_span){0, 0}));
    }
    return flush(launch);
}
