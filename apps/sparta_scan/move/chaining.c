/* The straight paths of a plain grid on a GPU, for particles that go on chains. An atomic for each
 * would hold up the stream of positions. Neighbours in memory often share a cell, so a team first
 * links those in scratch memory, and then puts each such piece on its chain with one atomic. */
#include "move/flight.h"

enum { TILE = 512, TABLE_BITS = 10, NO_OWNER = -1 };

/* A thread for each particle, in teams of at most TILE with two tables of scratch memory. */
typedef sp_fly_args sp_fly_chaining_args;
QN_DECLARE_KERNEL(sp_fly_chaining);

QN_KERNEL_INLINE uint32_t entry_of(int32_t cell) {
    return (uint32_t)cell * 0x9E3779B1U >> (32 - TABLE_BITS);
}

/* The whole team calls this, and a thread without a particle has a negative cell. Of the cells that
 * share an entry in the tables, the first gets it, and the others' particles are pieces by
 * themselves. */
QN_KERNEL_INLINE void chain_together(const sp_cell_chains *chains, const qn_team *team,
                                     int32_t *owners, int32_t *heads, int32_t i, int32_t cell) {
    const uint32_t entry = entry_of(cell);
    const int32_t owner =
        cell >= 0 ? qn_atomic_compare_exchange(&owners[entry], NO_OWNER, cell) : 0;
    const bool shares = cell >= 0 && (owner == NO_OWNER || owner == cell);
    int32_t link = shares ? qn_atomic_exchange(&heads[entry], i + 1) : SP_CHAIN_END;
    qn_team_barrier(team);
    if (cell < 0) return;
    if (link == SP_CHAIN_END)
        link = qn_atomic_exchange(&qn_at(chains->heads, cell), shares ? heads[entry] : i + 1);
    qn_at(chains->links, i) = link;
}

QN_TEAM_KERNEL(sp_fly_chaining, k, team) {
    const sp_flight_plan *plan = &k->plan;
    int32_t *owners = qn_team_scratch(team, int32_t, 1 << TABLE_BITS);
    int32_t *heads = qn_team_scratch(team, int32_t, 1 << TABLE_BITS);
    for (int entry = team->rank; entry < 1 << TABLE_BITS; entry += team->size) {
        owners[entry] = NO_OWNER;
        heads[entry] = SP_CHAIN_END;
    }
    qn_team_barrier(team);
    const int64_t tile =
        plan->backwards ? team->league_size - 1 - team->league_rank : team->league_rank;
    const int64_t i = tile * team->size + team->rank;
    if (i == 0) qn_at(plan->cursors, SP_CURSOR_LEAVING) = 0;
    const sp_flight_form form = {plan->grid.dimension == 2, true, false, false};
    const int32_t cell = i < k->count ? sp_fly_straight(plan, i, form).end : 0;
    chain_together(&plan->chains, team, owners, heads, (int32_t)i,
                   i < QN_MIN(k->count, plan->chained_end) ? cell : -1);
    if (cell == SP_NEEDS_DETOUR) sp_list_detour(plan, i);
}

#if QN_PASS_HOST
qn_status sp_fly_chaining_on_device(qn_exec *exec, const sp_fly_args *args) {
    const int threads = QN_MIN(qn_team_size_max(exec, 1), TILE);
    const qn_shape league = qn_league(qn_ceil_div(args->count, threads), threads, 1,
                                      2 * qn_scratch_bytes(int32_t, 1 << TABLE_BITS));
    return qn_launch_with(exec, sp_fly_chaining, league, *args);
}
#endif
