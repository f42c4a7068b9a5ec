/* The due cells on a GPU, in four kernels that the host need not wait for. */
#include "collide/due.h"

#include "collide/outcomes.h"

enum {
    TILE = 256,
    SORTING_LANES = 16,
    PLACED_AT_ONCE = 4,
    GATHERED_AT_ONCE = 4,
    COLLIDING_TEAM = 64
};

typedef sp_due_lists find_due_cells_args, gather_due_args, sort_due_args, collide_due_args,
    collide_due_atoms_args;
QN_DECLARE_KERNEL(find_due_cells);    /* a team for every TILE cells */
QN_DECLARE_KERNEL(gather_due);        /* TILE items for every GATHERED_AT_ONCE tiles of particles */
QN_DECLARE_KERNEL(sort_due);          /* a thread of several lanes for each worker */
QN_DECLARE_KERNEL(collide_due);       /* a thread for each worker */
QN_DECLARE_KERNEL(collide_due_atoms); /* the same, for atoms whose partners are random */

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

/* Each stage waits for the memory that the last one named, so a thread takes several particles
 * through them together. */
QN_KERNEL(gather_due, k, n) {
    const int64_t first = n / TILE * TILE * GATHERED_AT_ONCE + n % TILE;
    const int32_t nowhere = k->plan.grid.local_cells;
    int32_t cell[GATHERED_AT_ONCE], place[GATHERED_AT_ONCE];
    int64_t id[GATHERED_AT_ONCE];
    QN_UNROLL(4)
    for (int64_t w = 0, i = first; w < GATHERED_AT_ONCE; w++, i += TILE)
        cell[w] = i < k->bins.extent[0] ? qn_at(k->bins, i) : nowhere;
    QN_UNROLL(4)
    for (int w = 0; w < GATHERED_AT_ONCE; w++)
        place[w] = cell[w] == nowhere ? SP_NOT_DUE : qn_at(k->cursors, cell[w]);
    QN_UNROLL(4)
    for (int64_t w = 0; w < GATHERED_AT_ONCE; w++) {
        const bool is_due = place[w] != SP_NOT_DUE;
        id[w] = is_due ? qn_at(k->plan.particles.id, first + w * TILE) : 0;
        if (is_due) place[w] = qn_atomic_add(&qn_at(k->cursors, cell[w]), 1);
    }
    QN_UNROLL(4)
    for (int64_t w = 0; w < GATHERED_AT_ONCE; w++) {
        if (place[w] == SP_NOT_DUE) continue;
        qn_at(k->members, place[w]) = (int32_t)(first + w * TILE);
        qn_at(k->ids, place[w]) = id[w];
    }
}

/* A member's place is the number of lower ids. This finds those of several, SORTING_LANES apart, in
 * one pass over the cell. */
QN_KERNEL_INLINE void place_members(const sp_due_lists *k, sp_due_cell due, int32_t first) {
    const int32_t end = due.start + due.count;
    int64_t id[PLACED_AT_ONCE];
    int32_t place[PLACED_AT_ONCE];
    QN_UNROLL(4)
    for (int w = 0; w < PLACED_AT_ONCE; w++) {
        id[w] = qn_at(k->ids, QN_MIN(first + w * SORTING_LANES, end - 1));
        place[w] = due.start;
    }
    QN_UNROLL(4)
    for (int32_t other = due.start; other < end; other++) {
        QN_UNROLL(4)
        for (int w = 0; w < PLACED_AT_ONCE; w++) place[w] += qn_at(k->ids, other) < id[w];
    }
    QN_UNROLL(4)
    for (int w = 0; w < PLACED_AT_ONCE; w++) {
        const int32_t member = first + w * SORTING_LANES;
        if (member >= end) continue;
        qn_at(k->bins, place[w]) = qn_at(k->members, member);
        if (k->plan.nearest_of) qn_at(k->plan.last_partner, member) = SP_NO_PARTNER;
    }
}

QN_TEAM_KERNEL(sort_due, k, team) {
    const int32_t cells = sp_due_cell_count(k);
    for (int64_t n = team->league_rank * team->size + team->rank; n < cells;
         n += team->league_size * team->size) {
        const sp_due_cell due = qn_at(k->cells, n);
        QN_VECTOR_FOR(team, lane, 0, SORTING_LANES) {
            for (int32_t first = (int32_t)lane; first < due.count;
                 first += SORTING_LANES * PLACED_AT_ONCE)
                place_members(k, due, due.start + first);
        }
    }
}

QN_KERNEL_INLINE void collide_due_cells(const sp_due_lists *k, qn_team *team, bool simple) {
    const int64_t cells = sp_due_cell_count(k), first = team->league_rank * team->size;
    if (first >= cells) return;
    sp_outcomes sum = {0, 0, 0, 0};
    for (int64_t n = first + team->rank; n < cells; n += team->league_size * team->size) {
        const sp_due_cell due = qn_at(k->cells, n);
        if (due.attempts < 0) qn_atomic_add(&k->tally->runaways, 1);
        sum.attempts += QN_MAX(due.attempts, 0);
        sum.candidates += due.count;
        sum.collisions +=
            sp_collide_cell(&k->plan, due.cell, sp_due_candidates(due), due.attempts, simple);
    }
    sp_tally_outcomes(team, sum, k->tally);
}

QN_TEAM_KERNEL(collide_due, k, team) {
    collide_due_cells(k, team, false);
}

QN_TEAM_KERNEL(collide_due_atoms, k, team) {
    collide_due_cells(k, team, true);
}

#if QN_PASS_HOST
qn_status sp_collide_due_on_device(qn_exec *exec, const sp_due_lists *lists) {
    const int threads = qn_team_size(exec, SORTING_LANES);
    const qn_shape tiles = qn_league(qn_ceil_div(lists->plan.grid.local_cells, TILE),
                                     QN_MIN(qn_team_size(exec, 1), TILE), 1, 0);
    QN_TRY(qn_launch_with(exec, find_due_cells, tiles, *lists));
    QN_TRY(qn_launch_with(
        exec, gather_due,
        qn_ceil_div(lists->bins.extent[0], (int64_t)TILE * GATHERED_AT_ONCE) * TILE, *lists));
    QN_TRY(qn_launch_with(
        exec, sort_due, qn_league(qn_ceil_div(lists->workers, threads), threads, SORTING_LANES, 0),
        *lists));
    const int colliders = QN_MIN(qn_team_size(exec, 1), COLLIDING_TEAM);
    const qn_shape league = qn_league(qn_ceil_div(lists->workers, colliders), colliders, 1, 0);
    return lists->plan.relaxes || lists->plan.nearest_of
               ? qn_launch_with(exec, collide_due, league, *lists)
               : qn_launch_with(exec, collide_due_atoms, league, *lists);
}
#endif
