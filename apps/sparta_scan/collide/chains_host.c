/* Chains on CPU threads. The due cells of a run are walked side by side, so that their loads
 * overlap, and then sorted in vector lanes. They collide while their lists are in the cache. */
#include <quern/native.h>
#include <quern/pack.h>

#include "collide/chains.h"
#include "collide/pool_host.h"

enum {
    RUN = 512,       /* consecutive cells that are planned together */
    STRIP = 2 * RUN, /* cells of a layer that are taken before those above them */
    ROOM = 20 * RUN, /* for the members of the chains that are walked together */
    MERGED = 4       /* rows that are sorted in at once */
};

/* Read as a double whose exponent is raised by one, a member orders as its id does. */
typedef union {
    struct {
        int32_t index, id;
    };
    double key;
} member;

/* Chains from the longest to the shortest, side by side: row n has their n-th members. */
typedef struct {
    _Alignas(64) member rows[ROOM];
    _Alignas(64) double lengths[RUN];
    sp_due_cell cells[RUN];
    int64_t lanes; /* in whole packs, with empty chains at the end */
} chain_batch;

/* Each member's index is still its link. */
static void walk_chains(const sp_chain_work *work, chain_batch *batch, int64_t live,
                        int32_t longest) {
    const int32_t *links = work->chains.links.data;
    const int64_t *ids = work->plan.particles.id.data;
    for (int32_t n = 0; n < longest; n++) {
        while (batch->cells[live - 1].count <= n) live--;
        member *row = batch->rows + n * batch->lanes, *next = row + batch->lanes;
        QN_UNROLL(4)
        for (int64_t lane = 0; lane < live; lane++) {
            QN_STAY_SCALAR();
            const int64_t i = (int64_t)row[lane].index - 1, link = links[i];
            row[lane].id = (int32_t)ids[i];
            next[lane].index = (int32_t)link;
            __builtin_prefetch(links + link - 1, 0, 2);
            __builtin_prefetch(ids + link - 1, 0, 2);
        }
    }
}

QN_INLINE void put_in_order(qn_pack *low, qn_pack *high) {
    const qn_pack lower = qn_pack_min(*low, *high);
    *high = qn_pack_max(*low, *high);
    *low = lower;
}

/* The pack of chains from lane `first` on, by insertion. What lies beyond a chain's end sorts last.
 */
static void sort_chains(chain_batch *batch, int64_t first) {
    const uint64_t link_to_key = (UINT64_C(1) << 52) - 1;
    const int64_t lanes = batch->lanes, longest = batch->cells[first].count;
    const qn_pack lengths = qn_pack_load(batch->lengths + first);
    double *keys = &batch->rows[first].key;
    qn_pack row = qn_pack_of(0);
    for (int64_t sorted = 0; sorted < longest; sorted += MERGED) {
        qn_pack later[MERGED];
        QN_UNROLL(4)
        for (int n = 0; n < MERGED; n++, row += 1) {
            const qn_pack_u64 walked = (qn_pack_u64)qn_pack_load(keys + (sorted + n) * lanes);
            later[n] = qn_pack_select(qn_pack_less(row, lengths), (qn_pack)(walked + link_to_key),
                                      qn_pack_of(INFINITY));
        }
        put_in_order(&later[0], &later[1]);
        put_in_order(&later[2], &later[3]);
        put_in_order(&later[0], &later[2]);
        put_in_order(&later[1], &later[3]);
        put_in_order(&later[1], &later[2]);
        QN_UNROLL(4)
        for (int64_t earlier = 0; earlier < sorted; earlier++) {
            qn_pack lowest = qn_pack_load(keys + earlier * lanes);
            put_in_order(&lowest, &later[0]);
            qn_pack_store(keys + earlier * lanes, lowest);
            QN_UNROLL(4)
            for (int n = 1; n < MERGED; n++) put_in_order(&later[n - 1], &later[n]);
        }
        QN_UNROLL(4)
        for (int n = 0; n < MERGED; n++) qn_pack_store(keys + (sorted + n) * lanes, later[n]);
    }
}

/* A run of cells, and which of them are to be walked, from the longest to the shortest. */
typedef struct {
    int32_t first, cells, walked;
    int32_t lengths[RUN], attempts[RUN], by_length[RUN];
} cell_run;

/* Copies out a batch's lists, and gives how many of its cells are due. */
static int list_batch(const sp_chain_work *work, chain_batch *batch, int count) {
    int due = 0;
    for (int lane = 0; lane < count; lane++) {
        const sp_due_cell cell = batch->cells[lane];
        int32_t *list = &qn_at(work->order, qn_at(work->offsets, cell.cell));
        for (int32_t n = 0; n < cell.count; n++) {
            QN_STAY_SCALAR();
            list[n] = batch->rows[n * batch->lanes + lane].index;
        }
        batch->cells[due] = cell;
        due += cell.attempts > 0;
    }
    return due;
}

static void collide_listed(sp_cell_pools *pools, const sp_due_cell *due, int count,
                           const int32_t *order, int64_t stride) {
    pools->order = order;
    pools->stride = (int32_t)stride;
    sp_feed_pools(pools, due, count);
    sp_drain_pools(pools);
}

/* Of as many cells as there is room for, after those that are `done`. Gives their number. */
QN_OUTLINED int collide_batch(const sp_chain_work *work, const cell_run *run, int done,
                              sp_cell_pools *pools) {
    const int32_t *chosen = run->by_length + done;
    const int32_t longest = run->lengths[chosen[0]];
    const int fitting = ROOM / (longest + MERGED) / QN_PACK * QN_PACK;
    const int count = QN_MIN(run->walked - done, fitting);
    chain_batch batch;
    batch.lanes = qn_round_up(count, QN_PACK);
    qn_pack_store(batch.lengths + batch.lanes - QN_PACK, qn_pack_of(0));
    for (int lane = 0; lane < count; lane++) {
        QN_STAY_SCALAR();
        const int32_t n = chosen[lane], cell = run->first + n;
        batch.rows[lane].index = *sp_chain_head(&work->chains, cell);
        batch.lengths[lane] = run->lengths[n];
        batch.cells[lane] = (sp_due_cell){cell, run->attempts[n], 2 * lane, run->lengths[n]};
    }
    walk_chains(work, &batch, count, longest);
    for (int lane = 0; lane < count; lane += QN_PACK) sort_chains(&batch, lane);
    const int due = work->lists_all ? list_batch(work, &batch, count) : count;
    collide_listed(pools, batch.cells, due, (const int32_t *)batch.rows, 2 * batch.lanes);
    return count;
}

QN_OUTLINED void collide_long_chain(const sp_chain_work *work, sp_due_cell due,
                                    sp_cell_pools *pools) {
    int32_t *order = work->lists_all ? &qn_at(work->order, qn_at(work->offsets, due.cell))
                                     : sp_claim_places(work, due.count);
    sp_list_long_chain(work, *sp_chain_head(&work->chains, due.cell), due.count, order);
    collide_listed(pools, &due, due.attempts > 0, order, 1);
}

/* Chains that are too long for a batch collide at once. */
QN_OUTLINED void plan_run(const sp_chain_work *work, cell_run *run, sp_cell_pools *pools) {
    const int32_t *heads = sp_chain_head(&work->chains, run->first);
    const int cells = run->cells, all = work->lists_all;
    int32_t longest = 0, wanted[RUN];
    for (int64_t n = 0; n < cells; n++) run->lengths[n] = heads[2 * n + 1];
    sp_take_many_attempts(&work->plan, run->first, cells, run->lengths, run->lengths,
                          run->attempts);
    sp_count_attempts(cells, run->lengths, run->attempts, &pools->tally);
    for (int n = 0; n < cells; n++) {
        wanted[n] = run->lengths[n] & -((run->attempts[n] > 0) | all);
        longest = QN_MAX(longest, run->lengths[n]);
    }
    pools->tally.longest = QN_MAX(pools->tally.longest, longest);
    for (int n = 0; longest > SP_LONGEST_CHAIN && n < cells; n++) {
        if (wanted[n] <= SP_LONGEST_CHAIN) continue;
        collide_long_chain(work, (sp_due_cell){run->first + n, run->attempts[n], 0, wanted[n]},
                           pools);
        wanted[n] = 0;
    }

    int32_t places[SP_LONGEST_CHAIN + 1] = {0}, arrival[RUN];
    QN_UNROLL(4)
    for (int n = 0; n < cells; n++) arrival[n] = places[wanted[n]]++;
    for (int32_t length = QN_MIN(longest, SP_LONGEST_CHAIN), place = 0; length >= 0; length--) {
        const int32_t count = places[length];
        places[length] = place;
        place += count;
    }
    QN_UNROLL(4)
    for (int n = 0; n < cells; n++) {
        QN_STAY_SCALAR();
        run->by_length[places[wanted[n]] + arrival[n]] = n;
    }
    run->walked = places[0];
}

static void collide_runs(const sp_chain_work *work, qn_span cells, sp_cell_pools *pools) {
    const int64_t runs = qn_ceil_div(cells.end - cells.begin, RUN);
    for (int64_t n = 0; n < runs; n++) {
        const qn_span part = qn_even_share(cells.end - cells.begin, n, runs);
        cell_run run;
        run.first = (int32_t)(cells.begin + part.begin);
        run.cells = (int32_t)(part.end - part.begin);
        plan_run(work, &run, pools);
        for (int done = 0; done < run.walked;) done += collide_batch(work, &run, done, pools);
        memset(sp_chain_head(&work->chains, run.first), 0, 2 * (size_t)run.cells * sizeof(int32_t));
    }
}

/* A cell's particles lie among those of the layers around it, and a few whole layers are more than
 * the cache holds. So this takes a strip of each layer, and then the next strip. */
static void collide_in_strips(const sp_chain_work *work, qn_span cells, sp_cell_pools *pools) {
    const sp_cell_grid *grid = &work->plan.grid;
    const int64_t layer = grid->span[2] > 1 ? (int64_t)grid->span[0] * grid->span[1] : 0;
    if (layer <= STRIP) {
        collide_runs(work, cells, pools);
        return;
    }
    const int64_t strips = qn_ceil_div(layer, STRIP);
    for (int64_t n = 0; n < strips; n++) {
        const qn_span strip = qn_even_share(layer, n, strips);
        for (int64_t base = cells.begin; base + strip.begin < cells.end; base += layer)
            collide_runs(work, (qn_span){base + strip.begin, QN_MIN(base + strip.end, cells.end)},
                         pools);
    }
}

typedef struct {
    const sp_chain_work *work;
    int64_t next_chunk;
} shared_work;

/* The threads' flight counts on the particles being in the order of their cells. */
static void find_offsets(const sp_chain_work *work, qn_team *team) {
    const qn_span cells = qn_even_share(work->plan.grid.local_cells, team->rank, team->size);
    const int32_t *heads = work->chains.heads.data;
    int32_t offset = 0, total = 0;
    for (int64_t cell = cells.begin; cell < cells.end; cell++) offset += heads[2 * cell + 1];
    qn_team_prefix(team, qn_sum_i32, &offset, &total);
    for (int64_t cell = cells.begin; cell < cells.end; cell++) {
        qn_at(work->offsets, cell) = offset;
        offset += heads[2 * cell + 1];
    }
    qn_team_barrier(team);
}

static void collide_share(void *context, qn_team *team) {
    shared_work *shared = context;
    const sp_chain_work *work = shared->work;
    const int64_t cells = work->plan.grid.local_cells, chunks = sp_chunks_for(team, cells);
    if (work->lists_all) find_offsets(work, team);
    sp_cell_pools pools;
    sp_start_pools(&work->plan, &pools);
    for (int64_t chunk; (chunk = qn_atomic_add(&shared->next_chunk, 1)) < chunks;)
        collide_in_strips(work, qn_even_share(cells, chunk, chunks), &pools);
    sp_finish_pools(&pools, team, work->tally);
}

qn_status sp_collide_chains_on_host(qn_exec *exec, const sp_chain_work *work) {
    shared_work shared = {work, 0};
    return qn_host_threads(exec, "sp_collide_chains", collide_share, &shared);
}
