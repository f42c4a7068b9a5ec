/* Tuned flight for CPUs: a vector loop over a block of particles, then the detours of that block
 * while it is still in the cache. */
#include <quern/native.h>

#include "move/flight.h"

enum { BLOCK = 256, FLAGS_IN_WORD = 8 };

typedef struct {
    const sp_flight_plan *plan;
    int64_t count;
    sp_flight_tally *tally;
} flight_work;

QN_OUTLINED void detour(const sp_flight_plan *plan, int64_t i, sp_flight_tally *tally) {
    sp_fly_detour(plan, i, plan->dt, false, tally);
}

/* The flags are constants at each call, so that the loop has no branch. */
QN_INLINE void fly_span(const sp_flight_plan *shared, qn_span span, bool flat, bool finds_cell,
                        sp_flight_tally *tally) {
    const sp_flight_plan plan = *shared;
    for (int64_t first = span.begin; first < span.end; first += BLOCK) {
        const int64_t length = QN_MIN((int64_t)BLOCK, span.end - first);
        int32_t stuck[BLOCK + FLAGS_IN_WORD];
        QN_SIMD
        for (int64_t n = 0; n < length; n++) {
            const int32_t cell = sp_fly_straight(&plan, first + n, flat, finds_cell);
            if (finds_cell) qn_at(plan.cell, first + n) = cell;
            stuck[n] = cell == SP_NEEDS_DETOUR;
        }
        memset(stuck + length, 0, FLAGS_IN_WORD * sizeof stuck[0]);
        for (int64_t word = 0; word < length; word += FLAGS_IN_WORD) {
            uint64_t pairs[FLAGS_IN_WORD / 2];
            memcpy(pairs, stuck + word, sizeof pairs);
            if ((pairs[0] | pairs[1] | pairs[2] | pairs[3]) == 0) continue;
            for (int64_t n = word; n < word + FLAGS_IN_WORD; n++) {
                if (stuck[n]) detour(shared, first + n, tally);
            }
        }
    }
}

static void fly_share(void *context, qn_team *team) {
    const flight_work *work = context;
    const sp_flight_plan *plan = work->plan;
    const qn_span blocks = qn_even_share(qn_ceil_div(work->count, BLOCK), team->rank, team->size);
    const qn_span span = {blocks.begin * BLOCK, QN_MIN(blocks.end * BLOCK, work->count)};
    sp_flight_tally tally = {0};
    if (plan->grid.dimension == 2) {
        if (plan->cell.data) fly_span(plan, span, true, true, &tally);
        if (!plan->cell.data) fly_span(plan, span, true, false, &tally);
    } else {
        if (plan->cell.data) fly_span(plan, span, false, true, &tally);
        if (!plan->cell.data) fly_span(plan, span, false, false, &tally);
    }
    qn_team_reduce(team, sp_flight_tally, &tally);
    if (team->rank == 0) *work->tally = tally;
}

qn_status sp_fly_on_host(qn_exec *exec, const sp_flight_plan *plan, int64_t count,
                         sp_flight_tally *tally) {
    flight_work work = {plan, count, tally};
    qn_at(plan->cursors, SP_CURSOR_LEAVING) = 0;
    return qn_host_threads(exec, "sp_fly", fly_share, &work);
}
