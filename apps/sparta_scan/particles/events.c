
/* Counts of what happens in a step, and in a run. */
#include <inttypes.h>

#include "particles/particles.h"

void events_begin_run(particle_store *p, conserved_scales scales, bool continues) {
    p->events.scales = scales;
    for (int n = 0; n < CONSERVED_COUNT; n++) qn_exact_sum_init(&p->events.gains[n]);
    memset(p->events.local.run, 0, sizeof p->events.local.run);
    p->events.global_version = 0;
    if (continues) return;

    /* As in SPARTA, a run's first row repeats only the last step's collisions. */
    int64_t *step = p->events.local.step;
    step[COUNT_MOVES] = step[COUNT_SENT] = step[COUNT_BOUNCES] = step[COUNT_EXITS] = 0;
}

void events_begin_step(particle_store *p) {
    memset(p->events.local.step, 0, sizeof p->events.local.step);
    p->events.pending_before_step = p->events.pending_count;
}

void events_count(particle_store *p, counter which, int64_t count) {
    p->events.local.step[which] += count;
    p->events.local.run[which] += count;
}

qn_status events_claim(particle_store *p, flight_tally **tally) {
    event_log *log = &p->events;
    if (log->pending_count == PENDING_TALLIES) QN_TRY(events_collect(p));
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

qn_status events_collect(particle_store *p) {
    event_log *log = &p->events;
    if (log->pending_count == 0) return QN_OK;
    flight_tally tallies[PENDING_TALLIES];
    const int64_t bytes = log->pending_count * (int64_t)sizeof(flight_tally);
    QN_TRY(qn_copy_bytes(p->exec, tallies, QN_HOST, log->pending.data, QN_DEVICE, bytes));
    QN_TRY(qn_zero_bytes(p->exec, log->pending.data, QN_DEVICE, bytes));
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
                   p->clock->dt, p->clock->step);
}

qn_status events_share(particle_store *p) {
    event_log *log = &p->events;
    if (log->global_version == p->clock->version) return QN_OK;
    QN_TRY(events_collect(p));
    struct {
        event_counts counts;
        int64_t particles;
    } sums = {log->local, p->set.count};
    qn_comm_reduce(p->comm, QN_OP_SUM, QN_I64, &sums, 2 * COUNTERS + 1);
    log->global = sums.counts;
    log->global_particles = sums.particles;
    log->global_version = p->clock->version;
    return QN_OK;
}
