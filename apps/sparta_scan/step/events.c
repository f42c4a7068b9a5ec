#include "step/events.h"

#include <inttypes.h>

void events_begin_run(simulation *sim) {
    memset(sim->events.local.run, 0, sizeof sim->events.local.run);
    sim->events.global_version = 0;
}

void events_begin_step(simulation *sim) {
    memset(sim->events.local.step, 0, sizeof sim->events.local.step);
    sim->events.pending_before_step = sim->events.pending_count;
}

void events_count(simulation *sim, counter which, int64_t count) {
    sim->events.local.step[which] += count;
    sim->events.local.run[which] += count;
}

qn_status events_claim(simulation *sim, events **tally) {
    event_log *log = &sim->events;
    if (log->pending_count == PENDING_TALLIES) QN_TRY(events_collect(sim));
    *tally = log->pending.data + log->pending_count++;
    return QN_OK;
}

static void add_tally(int64_t counts[COUNTERS], const events *tally) {
    counts[COUNT_SENT] += tally->sent;
    counts[COUNT_BOUNCES] += tally->bounces;
    counts[COUNT_EXITS] += tally->exits;
    counts[COUNT_ATTEMPTS] += tally->attempts;
    counts[COUNT_COLLISIONS] += tally->collisions;
}

qn_status events_collect(simulation *sim) {
    event_log *log = &sim->events;
    if (log->pending_count == 0) return QN_OK;
    events tallies[PENDING_TALLIES];
    const int64_t bytes = log->pending_count * (int64_t)sizeof(events);
    QN_TRY(qn_copy_bytes(sim->exec, tallies, QN_HOST, log->pending.data, QN_DEVICE, bytes));
    QN_TRY(qn_zero_bytes(sim->exec, log->pending.data, QN_DEVICE, bytes));
    int64_t runaways = 0;
    for (int n = 0; n < log->pending_count; n++) {
        const events *tally = &tallies[n];
        add_tally(log->local.run, tally);
        if (n >= log->pending_before_step) add_tally(log->local.step, tally);
        runaways += tally->runaways;
    }
    log->pending_count = log->pending_before_step = 0;
    if (runaways == 0) return QN_OK;
    return qn_fail(QN_CHECK_FAILED,
                   "the time step of %g s is far too long: by step %" PRId64
                   " a particle had crossed the box beyond count, or a cell was due 2^31 collision "
                   "attempts in one step",
                   sim->dt, sim->step);
}

qn_status events_share(simulation *sim) {
    event_log *log = &sim->events;
    if (log->global_version == sim->version) return QN_OK;
    QN_TRY(events_collect(sim));
    struct {
        event_counts counts;
        int64_t particles;
    } sums = {log->local, sim->particles.count};
    qn_comm_reduce(sim->comm, QN_OP_SUM, QN_I64, &sums, 2 * COUNTERS + 1);
    log->global = sums.counts;
    log->global_particles = sums.particles;
    log->global_version = sim->version;
    return QN_OK;
}
