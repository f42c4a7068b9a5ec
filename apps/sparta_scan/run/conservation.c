/* What a run must conserve, and the audits of its first and last steps. */
#include <float.h>

#include "run/run.h"

/* How far a particle at a face may outgrow every energy that the run began with. */
static const double gain_headroom = 0x1p24;

static sp_conserved_scales scales_for(const sp_state *sim, double energy) {
    const double momentum =
        qn_fixed_sum_scale(2 * sqrt(2 * sp_gas_heaviest_mass(&sim->gas) * energy));
    return (sp_conserved_scales){{momentum, momentum, momentum, qn_fixed_sum_scale(2 * energy)}};
}

static qn_status find_totals(sp_state *sim, sp_gas_totals *now) {
    sp_particle_store *p = &sim->particles;
    QN_TRY(sp_largest_particle_energy(p, &now->largest_energy));
    now->particles = qn_comm_reduce_i64(p->comm, QN_OP_SUM, p->set.count);
    return sp_total_conserved(p, scales_for(sim, now->largest_energy), now->of);
}

static bool is_in_use(const sp_state *sim, const sp_named_wall *model) {
    for (int face = 0; face < 6; face++)
        if (sim->mover.face[face].wall == model->number) return true;
    for (int64_t n = 0; n < sp_surface_count(&sim->surface); n++)
        if (qn_at(sim->surface.host.elements, n).wall == model->number) return true;
    return false;
}

/* About the energy that walls, inlets and thermostats give a particle; 0 if there are none. */
static qn_status source_energy(sp_state *sim, double *energy) {
    sp_gas_state *hottest = &sim->context.hottest;
    *hottest = (sp_gas_state){0};
    QN_EACH(sp_named_wall, model, sim->walls.models) {
        double temp, stream[3] = {0, 0, 0};
        sp_wall_extremes(&model->wall, &sim->script.box, &temp, stream);
        if (is_in_use(sim, model)) sp_raise_bound(hottest, temp, stream);
    }
    QN_TRY(qn_run_stage(sim->script.fixes, SP_STAGE_BOUND));
    const double speed = hypot(hypot(hottest->stream[0], hottest->stream[1]), hottest->stream[2]);
    *energy =
        2 * SP_BOLTZMANN * hottest->temp + 0.5 * sp_gas_heaviest_mass(&sim->gas) * speed * speed;
    return QN_OK;
}

qn_status sp_begin_checks(sp_state *sim, sp_gas_totals *before) {
    double given;
    QN_TRY(find_totals(sim, before));
    QN_TRY(source_energy(sim, &given));
    const sp_conserved_scales scales =
        scales_for(sim, gain_headroom * fmax(before->largest_energy, given));
    sp_events_begin_run(&sim->particles, scales, sim->context.continues);
    sim->mover.flight_faults = 0;
    return QN_OK;
}

static qn_status total_gains(sp_state *sim, sp_gas_gains *gains) {
    qn_exact_sum at_faces[SP_CONSERVED_COUNT];
    memcpy(at_faces, sim->particles.events.gains, sizeof at_faces);
    qn_comm_sum_exact(sim->particles.comm, at_faces, SP_CONSERVED_COUNT);
    *gains = (sp_gas_gains){0};
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) gains->of[n] = qn_exact_sum_value(&at_faces[n]);
    return qn_run_stage(sim->script.fixes, SP_STAGE_FINISH);
}

static double mean_energy(const sp_gas_totals *of) {
    return of->particles ? of->of[SP_CONSERVED_ENERGY] / (double)of->particles : 0;
}

/* Each event may be off by a few roundings of a particle's energy or momentum, always the same way,
 * and each tally at a face by its last digit. Drifts are relative to the whole gas. */
static qn_status check_conservation(sp_state *sim, const sp_gas_totals *before,
                                    const sp_gas_totals *now) {
    const int64_t *counts = sim->particles.events.global.run;
    sp_gas_gains *gains = &sim->context.gains;
    double given;
    QN_TRY(total_gains(sim, gains));
    QN_TRY(source_energy(sim, &given));
    const double particles = (double)QN_MAX(QN_MAX(before->particles, now->particles), 1);
    const double energy = fmax(fmax(mean_energy(before), mean_energy(now)), fmax(given, 1e-200));
    const double passages =
        (double)(counts[SP_COUNT_EMITTED] + counts[SP_COUNT_EXITS] + counts[SP_COUNT_HITS]);
    bool only_mirrors = true; /* which change no energy at all */
    for (int face = 0; face < 6; face++) only_mirrors &= sim->mover.face[face].kind != SP_FACE_WALL;
    const double bounces = (double)counts[SP_COUNT_BOUNCES];
    double drift[SP_CONSERVED_COUNT], limit[SP_CONSERVED_COUNT];
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) {
        const bool is_energy = n == SP_CONSERVED_ENERGY;
        const double size =
            particles * (is_energy ? energy : sqrt(2 * sp_gas_heaviest_mass(&sim->gas) * energy));
        const double tallies = passages + (is_energy && only_mirrors ? 0 : bounces);
        const double roundings = particles + 2 * (double)counts[SP_COUNT_COLLISIONS] + tallies;
        const double last_digit =
            1 / (sim->particles.events.scales.of[n] * QN_FIXED_DIGIT * QN_FIXED_DIGIT);
        const double error = is_energy ? gains->energy_error : gains->momentum_error;
        drift[n] = (now->of[n] - before->of[n] - gains->of[n]) / size;
        limit[n] = 16 * DBL_EPSILON * roundings / particles + (tallies * last_digit + error) / size;
    }
    qn_check(sim->script.app, "energy_drift", drift[SP_CONSERVED_ENERGY],
             limit[SP_CONSERVED_ENERGY]);
    qn_check(sim->script.app, "momentum_drift", hypot(hypot(drift[0], drift[1]), drift[2]),
             limit[0]);
    return QN_OK;
}

/* The cells' volumes may be off by a layer of rounding error on the elements and on the cells'
 * faces beside them. */
static qn_status check_bodies(sp_state *sim) {
    const sp_surface *surface = &sim->surface;
    const double whole = sp_bounds_volume(&surface->box, surface->host.dimension);
    double area = 0;
    for (int64_t n = 0; n < sp_surface_count(surface); n++)
        area += qn_at(surface->host.elements, n).area;
    for (int axis = 0; axis < surface->host.dimension; axis++)
        area += 2 * whole / (surface->box.hi[axis] - surface->box.lo[axis]);
    qn_check(sim->script.app, "gas_volume",
             (sp_domain_gas_volume(&sim->domain) - surface->gas_volume) / whole,
             surface->host.skin * area / whole);
    int64_t buried;
    QN_TRY(sp_count_buried(&sim->particles, true, &buried));
    qn_check(sim->script.app, "particles_in_bodies", (double)buried, 0);
    return QN_OK;
}

qn_status sp_check_run(sp_state *sim, const sp_gas_totals *before) {
    sp_gas_totals now;
    QN_TRY(find_totals(sim, &now));
    QN_TRY(sp_events_share(&sim->particles));
    const int64_t *counts = sim->particles.events.global.run;
    const int64_t expected = before->particles + counts[SP_COUNT_EMITTED] - counts[SP_COUNT_EXITS] -
                             counts[SP_COUNT_VANISHED];
    qn_check(sim->script.app, "particle_balance", (double)(now.particles - expected), 0);
    int64_t misplaced;
    QN_TRY(sp_count_misplaced(&sim->particles, &misplaced));
    qn_check(sim->script.app, "misplaced_particles", (double)misplaced, 0);
    if (sp_surface_count(&sim->surface) > 0) QN_TRY(check_bodies(sim));
    if (sim->script.clock.step > sim->script.run.first) {
        const int64_t faults =
            qn_comm_reduce_i64(sim->particles.comm, QN_OP_SUM, sim->mover.flight_faults);
        qn_check(sim->script.app, "flight_faults", (double)faults, 0);
        if (sim->gas.collides) sp_check_collisions(&sim->collider);
    }
    return check_conservation(sim, before, &now);
}
