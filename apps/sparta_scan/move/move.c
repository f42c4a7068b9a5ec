#include "move/move.h"

enum { MOST_DETOUR_WORKERS = 65536, PARTICLES_PER_DETOUR_WORKER = 16 };

qn_status mover_create(particle_store *particles, qn_run *run, particle_mover *mover) {
    *mover = (particle_mover){.particles = particles, .run = run};
    return qn_view_create(particles->exec, &mover->cursors, "cursors", QN_DEVICE, CURSORS);
}

static bool particles_can_leave(const particle_mover *mover) {
    bool open = false;
    for (int face = 0; face < 6; face++) open = open || mover->face[face].kind == FACE_OPEN;
    return open || mover->particles->app->ranks > 1;
}

static qn_status departure_lists(const particle_mover *mover, int64_t count, qn_i32_1d *leaving,
                                 qn_i32_1d *destination) {
    QN_TRY(qn_subview(leaving, mover->departures, QN_RANGE(0, count), QN_INDEX(0)));
    return qn_subview(destination, mover->departures, QN_RANGE(0, count), QN_INDEX(1));
}

static qn_status fly_old(particle_mover *mover, const flight_plan *plan, int64_t count) {
    particle_store *p = mover->particles;
    flight_tally *tally;
    QN_TRY(events_claim(p, &tally));
    if (runs_tuned_host(p)) return fly_on_host(p->exec, plan, count, tally);
    const int32_t workers =
        (int32_t)QN_MIN(count / PARTICLES_PER_DETOUR_WORKER + 1, (int64_t)MOST_DETOUR_WORKERS);
    mover->parity = 1 - plan->parity;
    QN_TRY(
        qn_launch(p->exec, fly, qn_round_up(count, FLIGHT_BLOCK), .plan = *plan, .count = count));
    return qn_reduce_device(p->exec, fly_detours, workers, tally, .plan = *plan,
                            .workers = workers);
}

qn_status move_particles(particle_mover *mover, int64_t first_new, int64_t first_new_id) {
    particle_store *p = mover->particles;
    const int64_t count = p->set.count;
    QN_TRY(lists_plan_step(p, particles_can_leave(mover)));
    flight_plan plan = {.particles = p->arrays,
                        .gas = gas_of(p->gas),
                        .grid = p->domain->grid,
                        .dt = p->clock->dt,
                        .wall_key = random_key_now(p, RANDOM_WALLS),
                        .entry_key = random_key_now(p, RANDOM_ENTRY),
                        .cuts = p->domain->cuts.ro,
                        .parity = mover->parity,
                        .backwards = lists_turn_round(p),
                        .cursors = mover->cursors,
                        .cell = p->lists.bins,
                        .scales = p->events.scales};
    if (p->lists.state == LISTS_CHAINED) plan.chains = lists_chains(p);
    memcpy(plan.face, mover->face, sizeof plan.face);
    grid_safe_zone(&plan.grid, plan.safe_lo, plan.safe_hi);
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&plan.detours), "detours", 1, 0));
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&mover->departures), "departures", 2, 0));
    QN_TRY(departure_lists(mover, count, &plan.leaving, &plan.destination));

    events_count(p, COUNT_MOVES, count);
    QN_TRY(audit_is_due(p, mover->run)
               ? audit_flight(mover, &plan, first_new, first_new_id, fly_old)
               : fly_old(mover, &plan, first_new));
    qn_columns_return(&p->set, &plan.detours);
    if (first_new == count) return QN_OK;
    flight_tally *tally;
    QN_TRY(events_claim(p, &tally));
    events_count(p, COUNT_EMITTED, count - first_new);
    return qn_reduce_with(p->exec, fly_in, qn_range(first_new, count), tally, QN_DEVICE, plan);
}

static qn_status send_departures(particle_mover *mover) {
    particle_store *p = mover->particles;
    QN_TRY(events_collect(p));
    const int64_t *counts = p->events.local.step, before = p->set.count;
    const int64_t count = counts[COUNT_SENT] + counts[COUNT_EXITS];
    qn_i32_1d leaving, destination;
    QN_TRY(departure_lists(mover, count, &leaving, &destination));
    QN_TRY(qn_columns_migrate_listed(&p->set, leaving.ro, destination.ro));
    if (count > 0)
        QN_TRY(qn_view_fill(p->exec, qn_view_range(mover->cursors, CURSOR_LEAVING, CURSORS), 0));

    /* The lists have moved if the set has grown. */
    QN_TRY(departure_lists(mover, count, &leaving, &destination));
    return lists_follow_migration(p, leaving.ro, before);
}

qn_status migrate_particles(particle_mover *mover) {
    if (particles_can_leave(mover)) QN_TRY(send_departures(mover));
    qn_columns_return(&mover->particles->set, &mover->departures);
    return QN_OK;
}
