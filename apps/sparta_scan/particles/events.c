/* Counts of what happens in a step, and in a run. */
#include <inttypes.h>

#include "particles/particles.h"

void sp_events_begin_run(sp_particle_store *p, sp_conserved_scales scales, bool continues) {
    p->events.scales = scales;
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) qn_exact_sum_init(&p->events.gains[n]);
    memset(p->events.local.run, 0, sizeof p->events.local.run);
    p->events.global_version = 0;
    p->lists.looked.age = p->clock->age;
    p->lists.looked.moves = p->lists.looked.candidates = 0;
    if (continues) return;

    /* As in SPARTA, a run's first row repeats only the last step's collisions. */
    int64_t *step = p->events.local.step;
    step[SP_COUNT_MOVES] = step[SP_COUNT_SENT] = step[SP_COUNT_BOUNCES] = step[SP_COUNT_EXITS] = 0;
    step[SP_COUNT_HITS] = 0;
}

void sp_events_begin_step(sp_particle_store *p) {
    p->first_new = p->set.count;
    p->first_new_id = p->next_id;
    memset(p->events.local.step, 0, sizeof p->events.local.step);
    p->events.pending_before_step = p->events.pending_count;
}

void sp_events_count(sp_particle_store *p, sp_counter which, int64_t count) {
    p->events.local.step[which] += count;
    p->events.local.run[which] += count;
}

qn_status sp_events_claim(sp_particle_store *p, sp_flight_tally **tally) {
    sp_event_log *log = &p->events;
    if (log->pending_count == SP_PENDING_TALLIES) QN_TRY(sp_events_collect(p));
    *tally = log->pending.data + log->pending_count++;
    return QN_OK;
}

static void add_tally(int64_t counts[SP_COUNTERS], const sp_events *tally) {
    counts[SP_COUNT_SENT] += tally->sent;
    counts[SP_COUNT_BOUNCES] += tally->bounces;
    counts[SP_COUNT_EXITS] += tally->exits;
    counts[SP_COUNT_HITS] += tally->hits;
    counts[SP_COUNT_VANISHED] += tally->vanished;
    counts[SP_COUNT_STUCK] += tally->stuck;
    counts[SP_COUNT_CANDIDATES] += tally->candidates;
    counts[SP_COUNT_ATTEMPTS] += tally->attempts;
    counts[SP_COUNT_COLLISIONS] += tally->collisions;
}

/* Digit by digit, which is exact, so that a run of any length cannot overflow the sums. */
static void add_gains(sp_event_log *log, const sp_conserved_sums *gains) {
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) {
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

qn_status sp_events_collect(sp_particle_store *p) {
    sp_event_log *log = &p->events;
    if (log->pending_count == 0) return QN_OK;
    sp_flight_tally tallies[SP_PENDING_TALLIES];
    const int64_t bytes = log->pending_count * (int64_t)sizeof(sp_flight_tally);
    QN_TRY(qn_copy_bytes(p->exec, tallies, QN_HOST, log->pending.data, QN_DEVICE, bytes));
    QN_TRY(qn_zero_bytes(p->exec, log->pending.data, QN_DEVICE, bytes));
    int64_t runaways = 0;
    for (int n = 0; n < log->pending_count; n++) {
        const sp_events *tally = &tallies[n].counts;
        add_gains(log, &tallies[n].gains);
        add_tally(log->local.run, tally);
        if (n >= log->pending_before_step) add_tally(log->local.step, tally);
        runaways += tally->runaways;
        p->lists.longest_chain = QN_MAX(p->lists.longest_chain, tally->longest);
    }
    log->pending_count = log->pending_before_step = 0;
    if (runaways == 0) return QN_OK;
    return qn_fail(QN_CHECK_FAILED,
                   "the time step of %g s is far too long: by step %" PRId64
                   " a particle had crossed the box beyond count, or a cell was due 2^31 collision "
                   "attempts in one step",
                   p->clock->dt, p->clock->step);
}

qn_status sp_events_share(sp_particle_store *p) {
    sp_event_log *log = &p->events;
    if (log->global_version == p->clock->version) return QN_OK;
    QN_TRY(sp_events_collect(p));
    struct {
        sp_event_counts counts;
        int64_t particles;
    } sums = {log->local, p->set.count};
    qn_comm_reduce(p->comm, QN_OP_SUM, QN_I64, &sums, 2 * SP_COUNTERS + 1);
    log->global = sums.counts;
    log->global_particles = sums.particles;
    log->global_version = p->clock->version;
    return QN_OK;
}
