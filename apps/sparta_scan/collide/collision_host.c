/* Tuned collisions for CPUs, from sorted lists. */
#include <quern/native.h>

#include "collide/pool_host.h"

enum { PLANNED = 256 };

static void feed_cells(const sp_collision_plan *plan, int32_t first, int length,
                       sp_cell_pools *pools) {
    int32_t start[PLANNED], first_count[PLANNED], second_count[PLANNED], attempts[PLANNED];
    for (int n = 0; n < length; n++) {
        const sp_candidates among = sp_candidates_of(plan, first + n);
        start[n] = among.first_start;
        first_count[n] = among.first_count;
        second_count[n] = among.second_count;
    }
    sp_take_many_attempts(plan, first, length, first_count, second_count, attempts);
    sp_count_attempts(length, first_count, attempts, &pools->tally);
    sp_due_cell due[PLANNED];
    int count = 0;
    for (int n = 0; n < length; n++) {
        due[count] = (sp_due_cell){first + n, attempts[n], start[n], first_count[n]};
        count += attempts[n] > 0;
    }
    sp_feed_pools(pools, due, count);
}

typedef struct {
    const sp_collision_plan *plan;
    sp_const_due_1d due;
    sp_events *tally;
    int64_t next_chunk;
} collision_work;

static void collide_share(void *context, qn_team *team) {
    collision_work *work = context;
    const sp_collision_plan *plan = work->plan;
    const int64_t cells = work->due.data ? work->due.extent[0] : plan->grid.local_cells;
    const int64_t chunks = sp_chunks_for(team, cells);
    sp_cell_pools pools;
    sp_start_pools(plan, &pools);
    for (int64_t chunk; (chunk = qn_atomic_add(&work->next_chunk, 1)) < chunks;) {
        const qn_span span = qn_even_share(cells, chunk, chunks);
        if (work->due.data)
            sp_feed_pools(&pools, work->due.data + span.begin, (int32_t)(span.end - span.begin));
        for (int64_t first = span.begin; !work->due.data && first < span.end; first += PLANNED)
            feed_cells(plan, (int32_t)first, (int)QN_MIN(span.end - first, PLANNED), &pools);
    }
    sp_finish_pools(&pools, team, work->tally);
}

qn_status sp_collide_on_host(qn_exec *exec, const sp_collision_plan *plan, sp_const_due_1d due,
                             sp_events *tally) {
    collision_work work = {plan, due, tally, 0};
    return qn_host_threads(exec, "sp_collide", collide_share, &work);
}
