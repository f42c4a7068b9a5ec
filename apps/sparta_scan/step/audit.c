#include "step/audit.h"

#include <quern/sort.h>

#include "kernels/arrange.h"
#include "step/events.h"
#include "step/particles.h"

enum { FLIGHT_SAMPLES = 4096 };

qn_status audit_before_flight(simulation *sim, const flight_plan *plan, int64_t first_new,
                              int64_t first_new_id, flight_sample *sample) {
    const particle_store *store = &sim->particles;
    const int64_t samples = QN_MIN(first_new, (int64_t)FLIGHT_SAMPLES);
    QN_TRY(qn_stopwatch_pause(sim->app, &sim->run.watch));
    *sample = (flight_sample){.plan = *plan, .count = first_new};
    QN_TRY(qn_view_create(sim->exec, &sample->start, "audited flights", QN_DEVICE, samples, 6));
    QN_TRY(qn_launch_with(sim->exec, note_starts, samples, *sample));
    int64_t undrawn;
    QN_TRY(qn_reduce(sim->exec, undrawn_particles, qn_range(first_new, store->count), &undrawn,
                     store->arrays.id.ro, first_new_id, store->next_id));
    sim->run.audit.flight_faults += undrawn;
    return qn_stopwatch_resume(sim->app, &sim->run.watch);
}

qn_status audit_after_flight(simulation *sim, flight_sample *sample) {
    QN_TRY(qn_stopwatch_pause(sim->app, &sim->run.watch));
    int64_t faults;
    QN_TRY(qn_reduce_with(sim->exec, flight_faults, sample->start.extent[0], &faults, QN_HOST,
                          *sample));
    sim->run.audit.flight_faults += faults;
    qn_view_free(sim->exec, &sample->start);
    return qn_stopwatch_resume(sim->app, &sim->run.watch);
}

/* Subtracts the run's counts so far, or adds them. */
static qn_status take_counts(simulation *sim, int sign) {
    QN_TRY(events_collect(sim));
    sim->run.audit.attempts += sign * sim->events.local.run[COUNT_ATTEMPTS];
    sim->run.audit.collisions += sign * sim->events.local.run[COUNT_COLLISIONS];
    return QN_OK;
}

/* From the positions alone, so that wrong lists in the step show too. The spare array is free. */
static qn_status forecast(simulation *sim, collision_audit *audit) {
    const particle_store *store = &sim->particles;
    const int32_t groups = sim->lists.groups;
    qn_i32_1d bin, order, offsets;
    particles_leaving_lists(sim, &bin, &order);
    QN_TRY(qn_view_create(sim->exec, &offsets, "audited lists", QN_DEVICE,
                          local_cells(sim) * groups + 1));
    QN_TRY(qn_launch(sim->exec, find_bins, store->count, store->arrays, gas_of(sim),
                     sim->domain.grid, groups, bin));
    QN_TRY(qn_sort_by_cell_and_id(sim->exec, qn_view_range(bin, 0, store->count).ro,
                                  qn_view_range(store->arrays.id, 0, store->count).ro, offsets,
                                  order));
    audit->plan.lists = (cell_lists){offsets.ro, order.ro, groups};
    collision_forecast sum;
    QN_TRY(qn_reduce_with(sim->exec, forecast_collisions, local_cells(sim), &sum, QN_HOST, *audit));
    collision_forecast_join(&sim->run.audit.forecast, &sum);
    qn_view_free(sim->exec, &offsets);
    return QN_OK;
}

qn_status audit_before_collisions(simulation *sim, const collision_plan *plan,
                                  collision_audit *audit) {
    QN_TRY(qn_stopwatch_pause(sim->app, &sim->run.watch));
    QN_TRY(take_counts(sim, -1));
    *audit = (collision_audit){.plan = *plan};
    QN_TRY(qn_view_create(sim->exec, &audit->fate, "cell fates", QN_DEVICE, local_cells(sim)));
    QN_TRY(forecast(sim, audit));
    QN_TRY(qn_view_create(sim->exec, &audit->fingerprint, "cell fingerprints", QN_DEVICE,
                          local_cells(sim)));
    QN_TRY(qn_launch_with(sim->exec, add_fingerprints, sim->particles.count, *audit));
    return qn_stopwatch_resume(sim->app, &sim->run.watch);
}

qn_status audit_after_collisions(simulation *sim, collision_audit *audit) {
    QN_TRY(qn_stopwatch_pause(sim->app, &sim->run.watch));
    QN_TRY(take_counts(sim, 1));
    audit->subtracts = true;
    QN_TRY(qn_launch_with(sim->exec, add_fingerprints, sim->particles.count, *audit));
    collision_outcome sum;
    QN_TRY(qn_reduce_with(sim->exec, judge_collisions, local_cells(sim), &sum, QN_HOST, *audit));
    collision_outcome_join(&sim->run.audit.outcome, &sum);
    qn_view_free(sim->exec, &audit->fate);
    qn_view_free(sim->exec, &audit->fingerprint);
    return qn_stopwatch_resume(sim->app, &sim->run.watch);
}

static double total(const simulation *sim, double mine) {
    return qn_comm_reduce_f64(sim->comm, QN_OP_SUM, mine);
}

void audit_report(simulation *sim) {
    const audit_findings *found = &sim->run.audit;
    const collision_forecast *due = &found->forecast;
    if (sim->step == sim->run.first) return;
    qn_check(sim->app, "flight_faults", total(sim, (double)found->flight_faults), 0);
    if (!sim->collider.on) return;
    const double made = (double)found->attempts + found->outcome.part_attempts;
    qn_check(sim->app, "collision_attempts", total(sim, made - due->attempts),
             1e-10 * total(sim, due->attempts));
    qn_check(sim->app, "collision_count", total(sim, (double)found->collisions - due->collisions),
             total(sim, due->bias) + chance_limit(total(sim, due->variance)) +
                 1e-10 * total(sim, due->attempts));
    qn_check(sim->app, "collision_faults", total(sim, (double)found->outcome.wrong_cells), 0);
}
