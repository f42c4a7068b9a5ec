/* When lists are rebuilt, and all that a rebuilding takes. */
#include "neighbor/neighbor.h"
#include "system/atoms.h"

typedef struct {
    qn_f64_2d x, built_x;
    double distance2;
} md_copy_positions_args, md_count_moved_args;
QN_DECLARE_KERNEL(md_copy_positions);
QN_DECLARE_REDUCE(md_count_moved, qn_sum_i64);

QN_SIMD_KERNEL(md_copy_positions, k, i) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) MD_AT(k->built_x, i, axis) = MD_AT(k->x, i, axis);
}

QN_SIMD_REDUCE_KERNEL(md_count_moved, k, i, moved, qn_sum_i64) {
    const double dx = MD_AT(k->x, i, 0) - MD_AT(k->built_x, i, 0);
    const double dy = MD_AT(k->x, i, 1) - MD_AT(k->built_x, i, 1);
    const double dz = MD_AT(k->x, i, 2) - MD_AT(k->built_x, i, 2);
    *moved += dx * dx + dy * dy + dz * dz > k->distance2;
}

#if QN_PASS_HOST
#include "system/system.h"

qn_status md_neighbor_create(md_ghosts *ghosts, md_neighbor *lists) {
    md_system *sys = ghosts->sys;
    *lists = (md_neighbor){.sys = sys, .ghosts = ghosts};
    QN_TRY(md_atom_list_create(sys->exec, &lists->atoms));
    QN_TRY(
        qn_view_create(sys->exec, &lists->clusters.count, "cluster counts", QN_UNINITIALIZED, 0));
    QN_TRY(
        qn_alloc(sys->exec, "moves seen", QN_DEVICE, sizeof(int64_t), (void **)&lists->watch.seen));
    QN_TRY(
        qn_alloc(sys->exec, "moves told", QN_PINNED, sizeof(int64_t), (void **)&lists->watch.told));
    QN_TRY(qn_zero_bytes(sys->exec, lists->watch.seen, QN_DEVICE, sizeof(int64_t)));
    *lists->watch.told = 0;
    QN_TRY(qn_queue_event_create(sys->exec, &lists->moved));
    QN_TRY(md_partners_create(sys, &lists->partners));
    return qn_columns_add(&sys->set, QN_FIELD(&lists->built_x), "x at the build", 3, 0);
}

/* Refuses ghosts and lists that will not fit. */
static qn_status require_memory(md_neighbor *lists) {
    const md_system *sys = lists->sys;
    const double atoms = (double)sys->natoms / sys->app->ranks, bytes_a_ghost = 150;
    const double needed =
        md_expected_ghosts(lists->ghosts) * bytes_a_ghost +
        atoms * md_expected_neighbors(lists->ghosts) * lists->form->bytes_a_neighbor;
    const double more = fmax(needed - lists->admitted_bytes, 0);
    QN_TRY(qn_require_memory(sys->app, "storing the ghosts and neighbour lists", more, 0));
    lists->admitted_bytes += more;
    return QN_OK;
}

qn_status md_neighbor_plan(md_neighbor *lists, const md_list_form *form, md_list_request request) {
    md_system *sys = lists->sys;
    md_ghosts *ghosts = lists->ghosts;
    if (lists->rules.delay % lists->rules.every != 0)
        return qn_fail(QN_BAD_INPUT, "neigh_modify delay must be 0 or a multiple of every");
    lists->form = form;
    lists->overlaps = false;
    QN_TRY(md_plan_exclusions(sys, &lists->rules.exclude, &lists->request.exclusions));
    request.exclusions = lists->request.exclusions;
    lists->request = request;
    md_plan_partners(sys, &lists->partners, form->half);
    qn_columns_set_flag(&sys->set, &sys->atoms.type, QN_TO_GHOSTS, request.reads_types);
    const double range = request.cutoff + lists->rules.skin;
    QN_TRY(md_plan_ghosts(ghosts, range, form->half));
    QN_TRY(md_plan_cells(sys, &ghosts->cells, range, form->cluster, form->group));
    return require_memory(lists);
}

qn_status md_remember_positions(md_neighbor *lists) {
    const md_system *sys = lists->sys;
    return qn_launch(sys->exec, md_copy_positions, sys->set.count, .x = sys->atoms.x,
                     .built_x = lists->built_x);
}

qn_status md_reneighbor(md_neighbor *lists) {
    md_system *sys = lists->sys;
    if (lists->before_exchange) QN_TRY(lists->before_exchange(lists->listener));
    QN_TRY(md_exchange_atoms(lists->ghosts));
    if (lists->ghosts->reshaped && lists->form->plan) lists->form->plan(lists);
    md_lap(sys, MD_COMM);
    if (lists->before_sort) QN_TRY(lists->before_sort(lists->listener));
    QN_TRY(md_sort_atoms(sys, &lists->ghosts->cells));
    md_lap(sys, MD_NEIGH);
    QN_TRY(md_mark_exclusions(sys, &lists->rules.exclude, &lists->request.exclusions));
    QN_TRY(md_build_borders(lists->ghosts));
    md_lap(sys, MD_COMM);
    if (lists->rules.check) QN_TRY(md_remember_positions(lists));
    QN_TRY(md_find_partners(sys, &lists->partners));
    QN_TRY(lists->form->build(lists));
    QN_TRY(md_require_partners(lists->ghosts, &lists->partners));
    md_lap(sys, MD_NEIGH);
    lists->age = lists->watched_age = 0;
    lists->ahead = false;
    sys->script->clock.version++;
    return QN_OK;
}

static bool may_rebuild(const md_neighbor *lists, int64_t age) {
    const md_list_rules *rules = &lists->rules;
    return !rules->once && age >= rules->delay && age % rules->every == 0;
}

bool md_lists_are_current(const md_neighbor *lists) {
    return lists->age == 0 || (lists->rules.check && may_rebuild(lists, lists->age));
}

md_watch md_watch_next_step(md_neighbor *lists) {
    if (!lists->rules.check || !may_rebuild(lists, lists->age + 1)) return (md_watch){0};
    lists->watched_age = lists->age + 1;
    lists->watch.built_x = lists->built_x;
    lists->watch.distance2 = lists->rules.skin * lists->rules.skin / 4;
    lists->watch.stamp++;
    return lists->watch;
}

qn_status md_mark_moves(md_neighbor *lists) {
    lists->ahead = lists->watched_age > 0;
    return lists->ahead ? qn_queue_record(lists->sys->exec, lists->moved) : QN_OK;
}

/* Whether an atom of this rank has moved half the skin. Any watching kernel has finished. */
static qn_status find_moves(const md_neighbor *lists, qn_sum_i64 *moved) {
    const md_system *sys = lists->sys;
    *moved = *lists->watch.told == lists->watch.stamp;
    if (lists->watched_age == lists->age) return QN_OK;
    return qn_reduce(sys->exec, md_count_moved, sys->set.count, moved, .x = sys->atoms.x,
                     .built_x = lists->built_x,
                     .distance2 = lists->rules.skin * lists->rules.skin / 4);
}

qn_status md_neighbor_update(md_neighbor *lists) {
    const md_system *sys = lists->sys;
    const md_list_rules *rules = &lists->rules;
    lists->age++;
    const bool forced = md_rebuild_forced(lists->ghosts);
    bool due = forced || may_rebuild(lists, lists->age);

    /* A lone GPU updates its ghosts, perhaps in vain, rather than idle while the host decides. */
    const bool early = lists->watched_age == lists->age && !lists->request.sends_itself &&
                       sys->app->ranks == 1 && !qn_exec_is_host(sys->exec);
    if (early) QN_TRY(md_mark_moves(lists));
    if (early) QN_TRY(md_forward_positions(lists->ghosts));

    /* Where the host is about to wait for the device anyway, it is waiting for forces. */
    if (due) {
        QN_TRY(lists->ahead ? qn_queue_event_await(sys->exec, lists->moved) : qn_fence(sys->exec));
        md_lap(sys, MD_PAIR);
    }
    lists->ahead = false;
    if (due && !forced && rules->check) {
        qn_sum_i64 moved;
        QN_TRY(find_moves(lists, &moved));
        due = qn_comm_any(sys->comm, moved > 0);
        md_lap(sys, MD_NEIGH);
        lists->dangerous_builds += due && lists->age == QN_MAX(rules->every, rules->delay);
    }
    lists->builds += due;
    if (due) return md_reneighbor(lists);
    if (lists->request.sends_itself || early) return QN_OK;
    QN_TRY((lists->overlaps ? md_send_positions : md_forward_positions)(lists->ghosts));
    md_lap(sys, MD_COMM);
    return QN_OK;
}
#endif
