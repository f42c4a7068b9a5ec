#include "step/move.h"

#include "step/audit.h"
#include "step/domain.h"
#include "step/events.h"
#include "step/lists.h"
#include "step/particles.h"

enum { MOST_DETOUR_WORKERS = 65536, PARTICLES_PER_DETOUR_WORKER = 16 };

/* The margin is far more than rounding can add to a particle's place in the grid. */
static void set_safe_zone(flight_plan *plan) {
    const cell_grid *grid = &plan->grid;
    for (int axis = 0; axis < 3; axis++) {
        const double margin = 1e-14 * (fabs(grid->lo[axis]) + fabs(grid->hi[axis]));
        const double first = grid->first[axis], end = first + grid->span[axis];
        const bool flown = axis < grid->dimension;
        plan->safe_lo[axis] = flown ? grid->lo[axis] + first * grid->width[axis] + margin : -1;
        plan->safe_hi[axis] = flown ? grid->lo[axis] + end * grid->width[axis] - margin : 1;
    }
}

static qn_status plan_flight(simulation *sim, flight_plan *plan) {
    const particle_store *store = &sim->particles;
    *plan = (flight_plan){.particles = store->arrays,
                          .gas = gas_of(sim),
                          .grid = sim->domain.grid,
                          .dt = sim->dt,
                          .wall_key = random_key_now(sim, RANDOM_WALLS),
                          .entry_key = random_key_now(sim, RANDOM_ENTRY),
                          .cuts = sim->domain.cuts.ro,
                          .parity = store->parity,
                          .backwards = lists_turn_round(sim),
                          .cursors = store->cursors,
                          .detours = store->order,
                          .scales = sim->events.scales};
    if (sim->lists.state == LISTS_BINNED) plan->cell = store->bin;
    if (sim->lists.state == LISTS_CHAINED) plan->chains = lists_chains(sim);
    particles_leaving_lists(sim, &plan->leaving, &plan->destination);
    set_safe_zone(plan);
    return domain_faces(sim, plan->face);
}

static qn_status fly_old(simulation *sim, const flight_plan *plan, int64_t count) {
    flight_tally *tally;
    QN_TRY(events_claim(sim, &tally));
    if (runs_tuned_host(sim)) return fly_on_host(sim->exec, plan, count, tally);
    const int32_t workers =
        (int32_t)QN_MIN(count / PARTICLES_PER_DETOUR_WORKER + 1, (int64_t)MOST_DETOUR_WORKERS);
    sim->particles.parity = 1 - plan->parity;
    QN_TRY(qn_launch(sim->exec, fly, qn_round_up(count, FLIGHT_BLOCK), *plan, count));
    return qn_reduce_device(sim->exec, fly_detours, workers, tally, *plan, workers);
}

static bool particles_can_leave(const simulation *sim) {
    return sim->app->ranks > 1 || memchr(sim->domain.boundary, 'o', 6);
}

qn_status move_particles(simulation *sim, int64_t first_new, int64_t first_new_id) {
    particle_store *store = &sim->particles;
    QN_TRY(lists_plan_step(sim, particles_can_leave(sim)));
    flight_plan plan;
    QN_TRY(plan_flight(sim, &plan));
    events_count(sim, COUNT_MOVES, store->count);
    flight_sample sample;
    const bool audited = audit_is_due(sim);
    if (audited) QN_TRY(audit_before_flight(sim, &plan, first_new, first_new_id, &sample));
    QN_TRY(fly_old(sim, &plan, first_new));
    if (audited) QN_TRY(audit_after_flight(sim, &sample));
    if (first_new == store->count) return QN_OK;
    flight_tally *tally;
    QN_TRY(events_claim(sim, &tally));
    events_count(sim, COUNT_EMITTED, store->count - first_new);
    return qn_reduce_with(sim->exec, fly_in, qn_range(first_new, store->count), tally, QN_DEVICE,
                          plan);
}

qn_status migrate_particles(simulation *sim) {
    if (!particles_can_leave(sim)) return QN_OK;
    QN_TRY(events_collect(sim));
    const int64_t *counts = sim->events.local.step;
    return particles_migrate(sim, counts[COUNT_SENT] + counts[COUNT_EXITS]);
}
