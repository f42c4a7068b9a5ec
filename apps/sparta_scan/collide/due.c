/* The due cells on a GPU, in four kernels that the host need not wait for. */
#include "collide/due.h"

enum { TILE = 256, SORTING_LANES = 16 };

typedef sp_due_lists find_due_cells_args, gather_due_args, sort_due_args, collide_due_args;
QN_DECLARE_KERNEL(find_due_cells);         /* a team for every TILE cells */
QN_DECLARE_KERNEL(gather_due);             /* over particles */
QN_DECLARE_KERNEL(sort_due);               /* a thread of several lanes for each worker */
QN_DECLARE_REDUCE(collide_due, sp_events); /* over workers */

/* A team claims the places of all its cells and their particles at once. */
QN_TEAM_KERNEL(find_due_cells, k, team) {
    const int64_t first = team->league_rank * TILE;
    const int64_t end = QN_MIN(first + TILE, (int64_t)k->plan.grid.local_cells);
    QN_TEAM_TILES(team, index, first, end) {
        const int32_t cell = (int32_t)index, count = index < end ? qn_at(k->counts, cell) : 0;
        const int32_t attempts =
            index < end ? sp_take_attempts(&k->plan, cell, sp_grid_gas_volume(&k->plan.grid, cell),
                                           count, count)
                        : 0;
        const int64_t both = attempts ? (int64_t)count << 32 | 1 : 0;
        const int64_t before = qn_team_scan(team, both, &qn_at(k->totals, 0));
        const sp_due_cell due = {cell, attempts, (int32_t)(before >> 32), count};
        if (attempts) qn_at(k->cells, (int32_t)before) = due;
        if (index < end) qn_at(k->cursors, cell) = attempts ? due.start : SP_NOT_DUE;
    }
}

QN_KERNEL(gather_due, k, i) {
    int32_t *cursor = &qn_at(k->cursors, qn_at(k->bins, i));
    if (*cursor == SP_NOT_DUE) return;
    const int32_t place = qn_atomic_add(cursor, 1);
    qn_at(k->members, place) = (int32_t)i;
    qn_at(k->ids, place) = qn_at(k->plan.particles.id, i);
}

QN_TEAM_KERNEL(sort_due, k, team) {
    const int32_t cells = sp_due_cell_count(k);
    for (int64_t n = team->league_rank * team->size + team->rank; n < cells;
         n += team->league_size * team->size) {
        const sp_due_cell due = qn_at(k->cells, n);
        QN_VECTOR_FOR(team, member, 0, due.count) sp_place_due_member(k, due, (int32_t)member);
    }
}

QN_REDUCE_KERNEL(collide_due, k, worker, tally, sp_events) {
    for (int64_t n = worker; n < sp_due_cell_count(k); n += k->workers) {
        const sp_due_cell due = qn_at(k->cells, n);
        tally->runaways += due.attempts < 0;
        tally->attempts += QN_MAX(due.attempts, 0);
        tally->candidates += due.count;
        tally->collisions +=
            sp_collide_cell(&k->plan, due.cell, sp_due_candidates(due), due.attempts);
    }
}

#if QN_PASS_HOST
qn_status sp_collide_due_on_device(qn_exec *exec, const sp_due_lists *lists) {
    const int threads = qn_team_size(exec, SORTING_LANES);
    const qn_shape tiles = qn_league(qn_ceil_div(lists->plan.grid.local_cells, TILE),
                                     QN_MIN(qn_team_size(exec, 1), TILE), 1, 0);
    QN_TRY(qn_launch_with(exec, find_due_cells, tiles, *lists));
    QN_TRY(qn_launch_with(exec, gather_due, lists->bins.extent[0], *lists));
    QN_TRY(qn_launch_with(
        exec, sort_due, qn_league(qn_ceil_div(lists->workers, threads), threads, SORTING_LANES, 0),
        *lists));
    return qn_reduce_with(exec, collide_due, lists->workers, lists->tally, QN_DEVICE, *lists);
}
#endif
