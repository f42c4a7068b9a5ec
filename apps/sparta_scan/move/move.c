#include "move/move.h"

#include <stdlib.h>

enum { MOST_DETOUR_WORKERS = 65536, PARTICLES_PER_DETOUR_WORKER = 16 };

qn_status sp_mover_create(sp_particle_store *particles, const sp_box_walls *walls, qn_run *run,
                          sp_particle_mover *mover) {
    *mover = (sp_particle_mover){.particles = particles, .walls = walls, .run = run};
    return qn_view_create(particles->exec, &mover->cursors, "cursors", QN_DEVICE, SP_CURSORS);
}

static bool particles_can_leave(const sp_particle_mover *mover) {
    bool open = false;
    for (int face = 0; face < 6; face++) open = open || mover->face[face].kind == SP_FACE_OPEN;
    QN_EACH(sp_named_wall, model, mover->walls->models) {
        open = open || model->wall.style == SP_WALL_VANISHING;
    }
    return open || mover->particles->app->ranks > 1;
}

static qn_status departure_lists(const sp_particle_mover *mover, int64_t count, qn_i32_1d *leaving,
                                 qn_i32_1d *destination) {
    QN_TRY(qn_subview(leaving, mover->departures, QN_RANGE(0, count), QN_INDEX(0)));
    return qn_subview(destination, mover->departures, QN_RANGE(0, count), QN_INDEX(1));
}

/* Those after the first `count` are new. */
static qn_status fly_all(sp_particle_mover *mover, const sp_flight_plan *plan, int64_t count) {
    sp_particle_store *p = mover->particles;
    const int64_t entrants = p->set.count - count;
    int64_t workers = entrants;
    sp_flight_tally *tally;
    if (sp_runs_tuned_host(p)) {
        QN_TRY(sp_events_claim(p, &tally));
        QN_TRY(sp_fly_on_host(p->exec, plan, count, tally));
        if (entrants == 0) return QN_OK;
    } else {
        const sp_fly_args args = {.plan = *plan, .count = count};
        const int64_t padded = qn_round_up(count, SP_FLIGHT_BLOCK);
        mover->parity = 1 - plan->parity;
        if (count == 0)
            QN_TRY(qn_view_fill(p->exec,
                                qn_view_range(plan->cursors, SP_CURSOR_LEAVING, SP_CURSORS), 0));
        if (!sp_grid_is_plain(&plan->grid))
            QN_TRY(qn_launch_with(p->exec, sp_fly_among_bodies, padded, args));
        else if (plan->chains.heads.data)
            QN_TRY(sp_fly_chaining_on_device(p->exec, &args));
        else
            QN_TRY(qn_launch_with(p->exec, sp_fly, padded, args));
        workers += QN_MIN(count / PARTICLES_PER_DETOUR_WORKER + 1, (int64_t)MOST_DETOUR_WORKERS);
    }
    const sp_fly_detours_args args = {
        .plan = *plan, .workers = (int32_t)workers, .entrants = {count, p->set.count}};
    QN_TRY(sp_events_claim(p, &tally));
    return entrants == 0 && sp_only_folds(plan)
               ? qn_reduce_with(p->exec, sp_fly_folds, workers, tally, QN_DEVICE, args)
               : qn_reduce_with(p->exec, sp_fly_detours, workers, tally, QN_DEVICE, args);
}

/* A surface must be sought along each straight leg, so with one no axis folds. */
static void describe_walls(const sp_particle_mover *mover, sp_flight_plan *plan) {
    const sp_particle_store *p = mover->particles;
    memcpy(plan->face, mover->face, sizeof plan->face);
    for (int axis = 0; axis < 3; axis++)
        plan->folds[axis] =
            axis == plan->grid.dimension || (sp_surface_count(p->domain->surface) == 0 &&
                                             plan->face[2 * axis].kind <= SP_FACE_MIRROR &&
                                             plan->face[2 * axis + 1].kind <= SP_FACE_MIRROR);
    plan->walls = mover->walls->device.ro;
    plan->tallies = p->tallies.device.ro;
    for (const sp_listed_tally *listed = p->tallies.first; listed; listed = listed->next)
        plan->tallies_faces |= listed->tally.of_faces;
}

qn_status sp_move_particles(sp_particle_mover *mover) {
    sp_particle_store *p = mover->particles;
    const int64_t count = p->set.count, first_new = p->first_new;
    QN_TRY(sp_lists_plan_step(p, particles_can_leave(mover)));
    sp_flight_plan plan = {.particles = p->arrays,
                           .gas = sp_gas_of(p->gas),
                           .grid = p->domain->grid,
                           .dt = p->clock->dt,
                           .wall_key = sp_random_key_now(p, SP_RANDOM_WALLS),
                           .entry_key = sp_random_key_now(p, SP_RANDOM_ENTRY),
                           .cuts = p->domain->cuts.ro,
                           .parity = mover->parity,
                           .backwards = sp_lists_reverse_pass(p),
                           .cursors = mover->cursors,
                           .cell = p->lists.bins,
                           .scales = p->events.scales};
    if (p->lists.state == SP_LISTS_CHAINED) {
        plan.chains = sp_lists_chains(p);
        plan.chained_end = p->lists.flight_end;
    }
    if (p->lists.is_counting) plan.counts = p->lists.counts;
    describe_walls(mover, &plan);
    sp_grid_safe_zone(&plan.grid, plan.safe_lo, plan.safe_hi);
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&plan.detours), "detours", 1, 0));
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&mover->departures), "departures", 2, 0));
    QN_TRY(departure_lists(mover, count, &plan.leaving, &plan.destination));

    sp_events_count(p, SP_COUNT_MOVES, count);
    sp_events_count(p, SP_COUNT_EMITTED, count - first_new);
    QN_TRY(sp_audit_is_due(p, mover->run) ? sp_audit_flight(mover, &plan, first_new, fly_all)
                                          : fly_all(mover, &plan, first_new));
    qn_columns_return(&p->set, &plan.detours);
    return QN_OK;
}

static qn_status find_neighbours(sp_particle_mover *mover) {
    sp_particle_store *p = mover->particles;
    bool periodic[3];
    for (int axis = 0; axis < 3; axis++)
        periodic[axis] = mover->face[2 * axis].kind == SP_FACE_PERIODIC;
    int *ranks, count;
    QN_TRY(sp_domain_neighbours(p->domain, periodic, &ranks, &count));
    const qn_status status = qn_columns_set_neighbours(&p->set, ranks, count);
    free(ranks);
    mover->layout = p->domain->layouts;
    return status;
}

static qn_status send_departures(sp_particle_mover *mover) {
    sp_particle_store *p = mover->particles;
    if (mover->layout != p->domain->layouts) QN_TRY(find_neighbours(mover));
    const int64_t flown = p->set.count;
    qn_i32_1d leaving, destination;
    QN_TRY(departure_lists(mover, flown, &leaving, &destination));
    QN_TRY(qn_columns_migrate_unordered(&p->set, leaving.ro, destination.ro,
                                        mover->cursors.data + SP_CURSOR_LEAVING));

    /* No forwarder is a neighbour of the rank that chose it. */
    const qn_migration_counts moved = qn_migration_last(p->set.migration);
    if (moved.beyond_neighbours && p->domain->forwards) return sp_particles_forward(p);

    /* The lists have moved if the set has grown. */
    QN_TRY(departure_lists(mover, moved.sent + moved.dropped, &leaving, &destination));
    return sp_lists_follow_migration(p, flown, leaving.ro);
}

qn_status sp_migrate_particles(sp_particle_mover *mover) {
    if (particles_can_leave(mover)) QN_TRY(send_departures(mover));
    qn_columns_return(&mover->particles->set, &mover->departures);
    return QN_OK;
}
