/* Shares the columns among threads without atomics on forces.
 *
 * Columns form square blocks twice as wide as their reach, so only blocks that touch write to the
 * same atoms. Blocks have four colours, and each waits for those it touches of a lower colour. That
 * fixes the order of every sum, and needs no barrier. */
#include <sched.h>

#include <quern/native.h>

#include "pair/cluster_sweep.h"

typedef struct {
    const md_pair *pair;
    md_part part;
    md_column_work *work;
    int nx, ny; /* blocks */
    int32_t next;
} sweep;

static int colour(int bx, int by) {
    return bx % 2 * 2 + by % 2;
}

/* An order in which a block follows those that it waits for. It goes through the subdomain in
 * bands, which stay in cache, and are just wide enough to keep all threads busy. */
static void order_blocks(const sweep *s, int threads, int32_t *order) {
    const int band = 2 * (int)qn_ceil_div(4 * (int64_t)threads - 3, (s->ny + 1) / 2);
    for (int start = 0; start <= s->nx; start += band) {
        for (int c = 0; c < 4; c++) {
            const int first = start - c / 2;
            for (int bx = first < 0 ? 1 : first; bx < QN_MIN(first + band, s->nx); bx += 2)
                for (int by = c % 2; by < s->ny; by += 2) *order++ = bx * s->ny + by;
        }
    }
}

static void wait_for_turn(const sweep *s, int bx, int by) {
    int32_t *done = s->pair->done.data;
    for (int x = QN_MAX(bx - 1, 0); x < QN_MIN(bx + 2, s->nx); x++)
        for (int y = QN_MAX(by - 1, 0); y < QN_MIN(by + 2, s->ny); y++)
            while (colour(x, y) < colour(bx, by) && !qn_atomic_load(&done[x * s->ny + y]))
                sched_yield();
    qn_memory_fence();
}

static void work_on_column(const sweep *s, int cx, int cy, double *scratch, md_tally *tally) {
    const md_neighbor *lists = s->pair->lists;
    md_column parts[2] = {md_column_at(lists, cx, cy)};
    if (s->part != MD_ALL_CLUSTERS) {
        const md_interior inner = qn_at(lists->clusters.interior, cx, cy);
        const bool early = 2 * cy < lists->clusters.interior.extent[1];
        if (s->part == MD_BORDER) {
            parts[1] = (md_column){inner.end, parts[0].end, inner.end_entry};
            parts[0].end = inner.begin;
        } else if (early == (s->part == MD_EARLY_INTERIOR)) {
            parts[0] = (md_column){inner.begin, inner.end, inner.entry};
        } else {
            return;
        }
    }
    for (int n = 0; n < 2; n++)
        if (parts[n].begin < parts[n].end) s->work(s->pair, parts[n], scratch, tally);
}

static void sweep_blocks(void *context, qn_team *team) {
    sweep *s = context;
    const md_grid *grid = &s->pair->lists->ghosts->cells.grid;
    const md_pair *pair = s->pair;
    double *scratch = &qn_at(pair->lists->clusters.scratch, team->rank, 0);
    const int reach = grid->reach, side = 2 * reach;
    for (int32_t turn; (turn = qn_atomic_add(&s->next, 1)) < s->nx * s->ny;) {
        const int block = pair->order.data[turn], bx = block / s->ny, by = block % s->ny;
        const int x0 = reach + bx * side, y0 = reach + by * side;
        md_tally tally = {0};
        wait_for_turn(s, bx, by);
        for (int cx = x0; cx < QN_MIN(x0 + side, grid->size[0] - reach); cx++)
            for (int cy = y0; cy < QN_MIN(y0 + side, grid->size[1] - reach); cy++)
                work_on_column(s, cx, cy, scratch, &tally);
        pair->tallies.data[block] = tally;
        qn_memory_fence();
        qn_atomic_store(&pair->done.data[block], 1);
    }
}

qn_status md_sweep(md_pair *pair, const char *label, md_part part, md_column_work *work,
                   md_tally *tally) {
    const md_grid *grid = &pair->lists->ghosts->cells.grid;
    qn_exec *exec = pair->sys->exec;
    const int side = 2 * grid->reach;
    sweep s = {pair, part, work, (grid->size[0] - 1) / side, (grid->size[1] - 1) / side, 0};
    const int blocks = s.nx * s.ny;
    QN_TRY(qn_view_reserve(exec, &pair->order, blocks));
    QN_TRY(qn_view_reserve(exec, &pair->done, blocks));
    QN_TRY(qn_view_reserve(exec, &pair->tallies, blocks));
    order_blocks(&s, qn_exec_threads(exec), pair->order.data);
    memset(pair->done.data, 0, blocks * sizeof(int32_t));

    QN_TRY(qn_host_threads(exec, label, sweep_blocks, &s));
    for (int block = 0; tally != NULL && block < blocks; block++)
        md_tally_join(tally, &pair->tallies.data[block]);
    return QN_OK;
}
