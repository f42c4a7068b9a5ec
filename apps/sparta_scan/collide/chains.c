/* Chains on a GPU. A thread walks a cell's chain, sorts it, and makes the attempts. Each scattered
 * access costs a whole sector of the second-level cache's traffic, so a team takes a brick of
 * cells, whose particles share more sectors than those of a row do. */
#define QN_LARGEST_TEAM 640 /* so that a multiprocessor holds five teams or more */
#include <quern/cache.h>

#include "collide/chain_sort.h"
#include "collide/outcomes.h"

/* Bricks with a root for each thread of a team, and after them runs of as many other cells. */
typedef struct {
    int32_t edge_bits[3], along[3];
    int32_t bricks;
} cell_tiling;

/* A team for each tile, whose size is a power of two. */
typedef struct {
    sp_chain_work work;
    cell_tiling tiling;
} chain_args, sp_collide_atom_chains_args, sp_collide_molecule_chains_args;
QN_DECLARE_KERNEL(sp_collide_atom_chains);
QN_DECLARE_KERNEL(sp_collide_molecule_chains);

enum { NO_CELL = -1 };

QN_KERNEL_INLINE int32_t cell_in_tile(const chain_args *k, const qn_team *team) {
    uint32_t tile = (uint32_t)(k->work.backwards ? team->league_size - 1 - team->league_rank
                                                 : team->league_rank);
    uint32_t n = (uint32_t)team->rank;
    const sp_cell_grid *grid = &k->work.plan.grid;
    const cell_tiling *tiling = &k->tiling;
    if (tile >= (uint32_t)tiling->bricks) {
        const int64_t cell =
            sp_grid_local_roots(grid) + ((int64_t)tile - tiling->bricks) * team->size + n;
        return cell < grid->local_cells ? (int32_t)cell : NO_CELL;
    }
    uint32_t at[3];
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const int bits = tiling->edge_bits[axis];
        const uint32_t along = (uint32_t)tiling->along[axis];
        at[axis] = (axis < 2 ? tile % along : tile) << bits | (n & ((1U << bits) - 1));
        if (at[axis] >= (uint32_t)grid->span[axis]) return NO_CELL;
        tile /= along;
        n >>= bits;
    }
    return (int32_t)at[0] + grid->span[0] * ((int32_t)at[1] + grid->span[1] * (int32_t)at[2]);
}

/* Keeps as much of a chain as fits, and gives its length. */
QN_KERNEL_INLINE int32_t walk_chain(const sp_chain_work *work, int32_t link, int32_t *members,
                                    int32_t stride) {
    int32_t count = 0;
    for (; link != SP_CHAIN_END; link = qn_fetch(work->chains.links, link - 1), count++)
        if (count < work->capacity) members[count * stride] = link - 1;
    return count;
}

/* Memory takes a changed sector back much faster if the cache holds the rest of its line too. */
QN_KERNEL_INLINE double load_with_line(const double *place) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    double value;
    asm volatile("ld.global.L2::128B.f64 %0, [%1];" : "=d"(value) : "l"(place) : "memory");
    return value;
#else
    return *place;
#endif
}

QN_KERNEL_INLINE sp_partner partner_at(const sp_particle_arrays *p, int32_t i) {
    const sp_partner partner = {i,
                                {load_with_line(&qn_at(p->v[0], i)),
                                 load_with_line(&qn_at(p->v[1], i)),
                                 load_with_line(&qn_at(p->v[2], i))}};
    return partner;
}

/* Gives the collisions. */
QN_KERNEL_INLINE int32_t make_attempts(const sp_collision_plan *plan, int32_t cell,
                                       const int32_t *members, int32_t stride, int32_t count,
                                       int32_t attempts, bool relaxes) {
    const int64_t global_cell = sp_grid_global_cell(&plan->grid, cell);
    const double before = qn_at(plan->vremax, cell);
    double vremax = before;
    int32_t collisions = 0;
    for (int32_t attempt = 0; attempt < attempts; attempt++) {
        const sp_partners drawn = sp_draw_partners(plan, global_cell, attempt, count, count);
        const int32_t i = members[drawn.first * stride], j = members[drawn.second * stride];
        collisions += sp_attempt_collision(
            plan, global_cell, attempt, partner_at(&plan->particles, i),
            partner_at(&plan->particles, j), drawn.threshold, relaxes, &vremax);
    }
    if (vremax > before) qn_at(plan->vremax, cell) = vremax;
    return collisions;
}

/* The whole team calls this, and claims its places at once. Neighbouring threads then write
 * neighbouring places. */
QN_KERNEL_INLINE void list_members(const sp_chain_work *work, qn_team *team,
                                   const int32_t *all_members, int32_t count) {
    int32_t *starts = qn_team_scratch(team, int32_t, team->size + 1);
    const int32_t start = (int32_t)qn_team_scan(team, count, &work->tally->listed);
    starts[team->rank] = start;
    if (team->rank == team->size - 1) starts[team->size] = start + count;
    qn_team_barrier(team);
    for (int32_t place = starts[0] + team->rank; place < starts[team->size]; place += team->size) {
        int owner = 0;
        for (int step = team->size / 2; step > 0; step /= 2)
            owner += starts[owner + step] <= place ? step : 0;
        qn_at(work->order, place) = all_members[(place - starts[owner]) * team->size + owner];
    }
    qn_team_barrier(team);
}

QN_KERNEL_INLINE void collide_chain(const sp_chain_work *work, qn_team *team, int32_t cell,
                                    int32_t *members, bool relaxes, sp_outcomes *sum) {
    const sp_collision_plan *plan = &work->plan;
    int32_t head = SP_CHAIN_END, stride = team->size, count = 0, attempts = 0;
    if (cell != NO_CELL) {
        head = qn_at(work->chains.heads, cell);
        qn_at(work->chains.heads, cell) = SP_CHAIN_END;
        qn_prefetch(&qn_at(plan->vremax, cell));
        qn_prefetch(&qn_at(plan->remain, cell));
        count = walk_chain(work, head, members, stride);
        attempts =
            sp_take_attempts(plan, cell, sp_grid_gas_volume(&plan->grid, cell), count, count);
    }
    const bool is_long = count > work->capacity;
    if (work->lists_all) list_members(work, team, members - team->rank, is_long ? 0 : count);
    if (attempts < 0) qn_atomic_add(&work->tally->runaways, 1);
    if (is_long && (attempts > 0 || work->lists_all)) {
        members = sp_claim_places(work, count);
        sp_list_long_chain(work, head, count, members);
        stride = 1;
    } else if (attempts > 0) {
        sp_sort_members(work, members, stride, count);
    }
    sum->longest = QN_MAX(sum->longest, count);
    if (attempts <= 0) return;
    sum->collisions += make_attempts(plan, cell, members, stride, count, attempts, relaxes);
    sum->attempts += attempts;
    sum->candidates += count;
}

QN_KERNEL_INLINE void collide_tile(const chain_args *k, qn_team *team, bool relaxes) {
    const sp_chain_work *work = &k->work;
    int32_t *members = qn_team_scratch(team, int32_t, work->capacity * team->size);
    sp_outcomes sum = {0, 0, 0, 0};
    collide_chain(work, team, cell_in_tile(k, team), members + team->rank, relaxes, &sum);
    sp_tally_outcomes(team, sum, work->tally);
}

/* Two kernels, so that atoms do not pay in registers for the internal modes of molecules. */
QN_TEAM_KERNEL(sp_collide_atom_chains, k, team) {
    collide_tile(k, team, false);
}

QN_TEAM_KERNEL(sp_collide_molecule_chains, k, team) {
    collide_tile(k, team, true);
}

#if QN_PASS_HOST
/* As near a cube as the rank's block allows, and longest along x. */
static cell_tiling tiling_of(const sp_cell_grid *grid, int threads) {
    cell_tiling tiling = {0};
    for (int size = 1; size < threads; size *= 2) {
        int shortest = -1;
        for (int axis = 0; axis < 3; axis++)
            if (2 << tiling.edge_bits[axis] <= grid->span[axis] &&
                (shortest < 0 || tiling.edge_bits[axis] < tiling.edge_bits[shortest]))
                shortest = axis;
        tiling.edge_bits[QN_MAX(shortest, 0)]++;
    }
    for (int axis = 0; axis < 3; axis++)
        tiling.along[axis] = (int32_t)qn_ceil_div(grid->span[axis], 1 << tiling.edge_bits[axis]);
    tiling.bricks = tiling.along[0] * tiling.along[1] * tiling.along[2];
    return tiling;
}

qn_status sp_collide_chains_on_device(qn_exec *exec, const sp_chain_work *work) {
    const sp_cell_grid *grid = &work->plan.grid;
    const int threads =
        QN_MIN(1 << (31 - __builtin_clz((unsigned)qn_team_size(exec, 1))), SP_CHAIN_TEAM);
    const chain_args args = {*work, tiling_of(grid, threads)};
    const int64_t runs = qn_ceil_div(grid->local_cells - sp_grid_local_roots(grid), threads);
    const qn_shape league = qn_league(args.tiling.bricks + runs, threads, 1,
                                      qn_scratch_bytes(int32_t, work->capacity * threads) +
                                          qn_scratch_bytes(int32_t, threads + 1));
    return work->plan.relaxes ? qn_launch_with(exec, sp_collide_molecule_chains, league, args)
                              : qn_launch_with(exec, sp_collide_atom_chains, league, args);
}
#endif
