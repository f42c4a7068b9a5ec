/* The send list, and the ghosts that it makes. */
#include "ghosts/ghosts.h"

enum { CHUNK = 512 }; /* atoms that a team looks at together */
enum { COUNTED = 4 }; /* atoms that share an atomic addition */

/* Most chunks have nothing for most targets, and a team costs more to start than such a chunk. */
enum { MOST_TEAMS = 8192 };

typedef struct {
    qn_const_f64_2d x;
    int64_t atoms, chunks;
    md_const_target_1d targets;
    md_target interior;
    qn_i32_1d counts, offsets, first, list;
    qn_f64_2d shift;
} md_count_border_args, md_fill_send_list_args;
QN_DECLARE_KERNEL(md_count_border);
QN_DECLARE_KERNEL(md_fill_send_list);

QN_INLINE bool needs(const md_target *target, double x, double y, double z) {
    return (x >= target->lo[0]) & (x <= target->hi[0]) & (y >= target->lo[1]) &
           (y <= target->hi[1]) & (z >= target->lo[2]) & (z <= target->hi[2]);
}

/* Counting first gives every team its own place in the list, so the order is repeatable. */
QN_KERNEL(md_count_border, k, n) {
    double x[COUNTED][3];
    bool inside = true;
    QN_UNROLL(COUNTED)
    for (int a = 0; a < COUNTED; a++) {
        const int64_t i = QN_MIN(n * COUNTED + a, k->atoms - 1);
        for (int axis = 0; axis < 3; axis++) x[a][axis] = qn_at(k->x, i, axis);
        inside &= needs(&k->interior, x[a][0], x[a][1], x[a][2]);
    }
    if (inside) return;
    for (int64_t t = 0; t < k->targets.extent[0]; t++) {
        const md_target target = qn_at(k->targets, t);
        int32_t hits = 0;
        QN_UNROLL(COUNTED)
        for (int a = 0; a < COUNTED; a++)
            hits += needs(&target, x[a][0], x[a][1], x[a][2]) & (n * COUNTED + a < k->atoms);
        if (hits > 0) qn_atomic_add(&qn_at(k->counts, t * k->chunks + n * COUNTED / CHUNK), hits);
    }
}

/* For one chunk and one target. The threads count their hits, a scan places them, and a second pass
 * writes, if they fit. */
QN_KERNEL_INLINE void list_chunk(const md_fill_send_list_args *k, qn_team *team, int64_t entry) {
    const int64_t t = (int32_t)entry / (int32_t)k->chunks, chunk = entry - t * k->chunks;
    const int32_t begin = qn_at(k->offsets, entry), end = qn_at(k->offsets, entry + 1);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->counts, entry) = 0;
        if (chunk == 0) qn_at(k->first, t) = begin;
        if (entry + 1 == k->targets.extent[0] * k->chunks) qn_at(k->first, t + 1) = end;
    }
    if (end <= begin || end > k->list.extent[0]) return;

    const md_target target = qn_at(k->targets, t);
    const int share = (CHUNK + team->size - 1) / team->size;
    const int64_t from = chunk * CHUNK + (int64_t)team->rank * share;
    const int64_t to = QN_MIN(from + share, QN_MIN((chunk + 1) * CHUNK, k->atoms));
    int64_t hits = 0;
    for (int64_t i = from; i < to; i++)
        hits += needs(&target, qn_at(k->x, i, 0), qn_at(k->x, i, 1), qn_at(k->x, i, 2));

    int64_t at = begin + qn_team_scan(team, hits, NULL);
    for (int64_t i = from; hits > 0; i++) {
        if (!needs(&target, qn_at(k->x, i, 0), qn_at(k->x, i, 1), qn_at(k->x, i, 2))) continue;
        qn_at(k->list, at) = (int32_t)i;
        for (int axis = 0; axis < 3; axis++) qn_at(k->shift, at, axis) = target.shift[axis];
        at++;
        hits--;
    }
}

QN_TEAM_KERNEL(md_fill_send_list, k, team) {
    const int64_t entries = k->targets.extent[0] * k->chunks;
    for (int64_t entry = team->league_rank; entry < entries; entry += team->league_size)
        list_chunk(k, team, entry);
}

#if QN_PASS_HOST
#include <quern/scan.h>

#include "system/system.h"

qn_status md_ghosts_create(md_system *sys, md_ghosts *g) {
    *g = (md_ghosts){.sys = sys};
    QN_TRY(qn_halo_create(sys->comm, sys->exec, &g->halo));
    QN_TRY(qn_alloc(sys->exec, "strays", QN_PINNED, sizeof *g->strays, (void **)&g->strays));
    QN_TRY(md_cells_create(sys->exec, &g->cells));
    QN_TRY(qn_view_create(sys->exec, &g->target_block, "target blocks", QN_HOST, 0));
    QN_TRY(qn_view_create(sys->exec, &g->targets, "targets", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(sys->exec, &g->counts, "send counts", QN_DEVICE, 0));
    QN_TRY(qn_view_create(sys->exec, &g->offsets, "send places", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(sys->exec, &g->first, "send offsets", QN_PINNED, 0));
    QN_TRY(qn_view_create(sys->exec, &g->list, "send list", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(sys->exec, &g->slot, "ghost slots", QN_UNINITIALIZED, 0));
    return qn_view_create(sys->exec, &g->shift, "shifts", QN_LAYOUT_NATIVE | QN_UNINITIALIZED, 0,
                          3);
}

static qn_status fill_send_list(md_ghosts *g) {
    const md_system *sys = g->sys;
    const int64_t targets = g->target_count, chunks = sys->set.count / CHUNK + 1;
    const int64_t entries = targets * chunks;
    QN_TRY(qn_view_reserve(sys->exec, &g->counts, entries));
    QN_TRY(qn_view_reserve(sys->exec, &g->offsets, entries + 1));
    const qn_i32_1d counts = qn_view_range(g->counts, 0, entries);
    md_count_border_args args = {.x = sys->atoms.x.ro,
                                 .atoms = sys->set.count,
                                 .chunks = chunks,
                                 .targets = qn_view_range(g->targets, 0, targets).ro,
                                 .interior = g->interior,
                                 .counts = g->counts,
                                 .offsets = g->offsets,
                                 .first = g->first};
    QN_TRY(qn_launch_with(sys->exec, md_count_border, qn_ceil_div(sys->set.count, COUNTED), args));
    QN_TRY(qn_offset_scan_i32(sys->exec, counts.ro, g->offsets, NULL));

    const int team_size = QN_MIN(qn_team_size(sys->exec, 1), 128);
    while (true) {
        args.list = g->list;
        args.shift = g->shift;
        QN_TRY(qn_launch_with(sys->exec, md_fill_send_list,
                              qn_uneven(qn_league(QN_MIN(entries, MOST_TEAMS), team_size, 1, 0)),
                              args));
        QN_TRY(qn_fence(sys->exec));
        g->sent = g->first.data[targets];
        if (g->sent < 0) return qn_fail(QN_SYSTEM_FAILED, "a rank has over 2^31 ghosts to send");
        if (g->sent <= g->list.extent[0]) break;
        QN_TRY(qn_view_reserve(sys->exec, &g->list, g->sent));
        QN_TRY(qn_view_resize(sys->exec, &g->shift, g->list.extent[0], 3));
    }

    for (int64_t n = 0; n < g->send.extent[0]; n++) g->send.data[n].count = 0;
    for (int64_t t = 0; t < targets; t++)
        g->send.data[g->target_block.data[t]].count += g->first.data[t + 1] - g->first.data[t];
    return QN_OK;
}

qn_status md_build_send_list(md_ghosts *g) {
    g->sent = 0;
    QN_TRY(g->target_count > 0 ? fill_send_list(g) : qn_fence(g->sys->exec));
    return md_check_strays(g);
}

qn_status md_build_borders(md_ghosts *g) {
    md_system *sys = g->sys;
    QN_TRY(md_build_send_list(g));
    qn_halo_lists lists = {.send = g->send.data,
                           .receive = g->receive.data,
                           .send_blocks = (int)g->send.extent[0],
                           .receive_blocks = (int)g->receive.extent[0],
                           .send_index = g->list.ro,
                           .first_received = sys->set.count};
    QN_TRY(qn_halo_learn_counts(g->halo, lists.send, lists.send_blocks, g->receive.data,
                                lists.receive_blocks));
    g->received = 0;
    for (int n = 0; n < lists.receive_blocks; n++) g->received += lists.receive[n].count;
    QN_TRY(qn_columns_reserve(&sys->set, sys->set.count, g->received));
    QN_TRY(qn_view_reserve(sys->exec, &g->slot, g->received));

    /* Ghosts first arrive in any order, and from then on straight into their cells. One rank has
     * their positions already. */
    md_arrivals arrivals = {g->received, g->list.ro, g->shift.ro};
    if (sys->app->ranks > 1) {
        arrivals = (md_arrivals){.count = g->received};
        QN_TRY(qn_halo_set(g->halo, &lists));
        QN_TRY(md_forward_positions(g));
    }
    QN_TRY(md_place_ghosts(sys, &g->cells, arrivals, g->slot));
    lists.receive_index = g->slot.ro;
    QN_TRY(qn_halo_set(g->halo, &lists));
    return qn_columns_forward(&sys->set, g->halo);
}

qn_status md_forward_positions(md_ghosts *g) {
    return qn_halo_forward_shifted(g->halo, g->sys->atoms.x, g->shift.ro);
}

qn_status md_send_positions(md_ghosts *g) {
    g->travelling = true;
    return qn_halo_forward_shifted_begin(g->halo, g->sys->atoms.x, g->shift.ro);
}

qn_status md_await_positions(md_ghosts *g) {
    if (!g->travelling) return QN_OK;
    g->travelling = false;
    return qn_halo_forward_end(g->halo);
}

qn_status md_forward_motion(md_ghosts *g) {
    const md_system *sys = g->sys;
    const qn_any_view fields[] = {QN_VIEW_ANY(sys->atoms.x), QN_VIEW_ANY(sys->atoms.v),
                                  QN_VIEW_ANY(sys->spheres.omega)};
    return qn_halo_forward_shifted_fields(g->halo, fields, sys->style == MD_SPHERES ? 3 : 2,
                                          g->shift.ro);
}

qn_status md_return_sums(md_ghosts *g, qn_any_view sums) {
    return qn_halo_reverse_begin_any(g->halo, sums);
}

qn_status md_await_sums(md_ghosts *g) {
    return qn_halo_reverse_end(g->halo);
}
#endif
