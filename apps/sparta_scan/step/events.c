#include "step/events.h"

#include <inttypes.h>

void events_begin_run(simulation *sim, conserved_scales scales) {
    sim->events.scales = scales;
    for (int n = 0; n < CONSERVED_COUNT; n++) qn_exact_sum_init(&sim->events.gains[n]);
    memset(sim->events.local.run, 0, sizeof sim->events.local.run);
    sim->events.global_version = 0;
    if (sim->run.keeps_accounts) return;

    /* As in SPARTA, a run's first row repeats only the last step's collisions. */
    int64_t *step = sim->events.local.step;
    step[COUNT_MOVES] = step[COUNT_SENT] = step[COUNT_BOUNCES] = step[COUNT_EXITS] = 0;
}

void events_begin_step(simulation *sim) {
    memset(sim->events.local.step, 0, sizeof sim->events.local.step);
    sim->events.pending_before_step = sim->events.pending_count;
}

void events_count(simulation *sim, counter which, int64_t count) {
    sim->events.local.step[which] += count;
    sim->events.local.run[which] += count;
}

qn_status events_claim(simulation *sim, flight_tally **tally) {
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

/* Digit by digit, which is exact, so that a run of any length cannot overflow the sums. */
static void add_gains(event_log *log, const conserved_sums *gains) {
    for (int n = 0; n < CONSERVED_COUNT; n++) {
        const qn_fixed_sum *gain = &gains->of[n];
        const int64_t digits[] = {gain->high, gain->middle, gain->low};
        double unit = 1 / log->scales.of[n];
        for (int d = 0; d < QN_COUNT_OF(digits); d++) {
            if (digits[d]) qn_exact_sum_add(&log->gains[n], (double)digits[d] * unit);
            unit /= QN_FIXED_DIGIT;
        }
        if (gain->refused) qn_exact_sum_add(&log->gains[n], NAN);
    }
}

qn_status events_collect(simulation *sim) {
    event_log *log = &sim->events;
    if (log->pending_count == 0) return QN_OK;
    flight_tally tallies[PENDING_TALLIES];
    const int64_t bytes = log->pending_count * (int64_t)sizeof(flight_tally);
    QN_TRY(qn_copy_bytes(sim->exec, tallies, QN_HOST, log->pending.data, QN_DEVICE, bytes));
    QN_TRY(qn_zero_bytes(sim->exec, log->pending.data, QN_DEVICE, bytes));
    int64_t runaways = 0;
    for (int n = 0; n < log->pending_count; n++) {
        const events *tally = &tallies[n].counts;
        add_gains(log, &tallies[n].gains);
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
