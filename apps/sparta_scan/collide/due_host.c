/* The due cells on CPU threads. Each loop first packs what is due without a branch, and then works
 * on that. */
#include <quern/native.h>

#include "collide/due.h"

enum { BLOCK = 256 };

static void find_cells(const sp_due_lists *lists, int32_t first, int length, sp_events *tally) {
    const int32_t *counts = lists->counts.data + first;
    int32_t attempts[BLOCK], picked[BLOCK], *cursors = lists->cursors.data + first;
    sp_take_many_attempts(&lists->plan, first, length, counts, counts, attempts);
    int32_t cells = 0, particles = 0;
    for (int n = 0; n < length; n++) {
        cursors[n] = SP_NOT_DUE;
        particles += attempts[n] > 0 ? counts[n] : 0;
        tally->runaways += attempts[n] < 0;
    }
    if (particles == 0) return;
    for (int n = 0; n < length; n++) {
        picked[cells] = n;
        cells += attempts[n] > 0;
    }
    const int64_t before =
        qn_atomic_add(&qn_at(lists->totals, 0), (int64_t)particles << 32 | cells);
    int32_t start = (int32_t)(before >> 32);
    for (int32_t d = 0; d < cells; d++) {
        const int32_t n = picked[d];
        qn_at(lists->cells, (int32_t)before + d) =
            (sp_due_cell){first + n, attempts[n], start, counts[n]};
        cursors[n] = start;
        start += counts[n];
        tally->attempts += attempts[n];
    }
    tally->candidates += particles;
}

static void gather_members(const sp_due_lists *lists, int64_t first, int length, bool alone) {
    const int32_t *bins = lists->bins.data + first;
    const int64_t *ids = lists->plan.particles.id.data + first;
    int32_t *cursors = lists->cursors.data, picked[BLOCK];
    int count = 0;
    QN_UNROLL(4)
    for (int n = 0; n < length; n++) {
        picked[count] = n;
        count += qn_atomic_load(&cursors[bins[n]]) != SP_NOT_DUE;
    }
    for (int d = 0; d < count; d++) {
        int32_t *cursor = &cursors[bins[picked[d]]];
        const int32_t place = alone ? (*cursor)++ : qn_atomic_add(cursor, 1);
        qn_at(lists->members, place) = (int32_t)first + picked[d];
        qn_at(lists->ids, place) = ids[picked[d]];
    }
}

static void list_share(void *context, qn_team *team) {
    const sp_due_lists *lists = context;
    sp_events tally = {0};
    const qn_span cells = qn_even_share(lists->plan.grid.local_cells, team->rank, team->size);
    for (int64_t first = cells.begin; first < cells.end; first += BLOCK)
        find_cells(lists, (int32_t)first, (int)QN_MIN(cells.end - first, BLOCK), &tally);
    qn_team_reduce(team, sp_events, &tally);
    if (team->rank == 0) *lists->tally = tally;
    qn_team_barrier(team);

    const qn_span particles = qn_even_share(lists->bins.extent[0], team->rank, team->size);
    for (int64_t first = particles.begin; first < particles.end; first += BLOCK)
        gather_members(lists, first, (int)QN_MIN(particles.end - first, BLOCK), team->size == 1);
    qn_team_barrier(team);

    const qn_span due = qn_even_share(sp_due_cell_count(lists), team->rank, team->size);
    for (int64_t n = due.begin; n < due.end; n++) {
        const sp_due_cell cell = qn_at(lists->cells, n);
        for (int32_t member = 0; member < cell.count; member++)
            sp_place_due_member(lists, cell, member);
    }
}

qn_status sp_collide_due_on_host(qn_exec *exec, const sp_due_lists *lists) {
    QN_TRY(qn_host_threads(exec, "list_due", list_share, (void *)lists));
    const sp_due_1d due = qn_view_range(lists->cells, 0, sp_due_cell_count(lists));
    return due.extent[0] ? sp_collide_on_host(exec, &lists->plan, due.ro, lists->tally) : QN_OK;
}
