#include "measure/inventory.h"

#include <float.h>

#include "fixes/fix.h"
#include "kernels/totals.h"
#include "measure/totals.h"
#include "step/audit.h"
#include "step/domain.h"
#include "step/events.h"
#include "step/lists.h"

/* How far a particle at a face may outgrow every energy that the run began with. */
static const double GAIN_HEADROOM = 0x1p24;

static double heaviest_mass(const simulation *sim) {
    double heaviest = 1e-40;
    for (int index = 0; index < sim->gas.species_count; index++) {
        heaviest = fmax(heaviest, sim->gas.species[index].mass);
    }
    return heaviest;
}

static conserved_scales scales_for(const simulation *sim, double energy) {
    const double momentum = qn_fixed_sum_scale(2 * sqrt(2 * heaviest_mass(sim) * energy));
    return (conserved_scales){{momentum, momentum, momentum, qn_fixed_sum_scale(2 * energy)}};
}

static qn_status take_inventory(simulation *sim, inventory *now) {
    const particle_store *store = &sim->particles;
    QN_TRY(largest_particle_energy(sim, &now->largest_energy));
    const conserved_scales scales = scales_for(sim, now->largest_energy);
    conserved_sums sums;
    QN_TRY(qn_reduce(sim->exec, sum_conserved, store->count, &sums, store->arrays, gas_of(sim),
                     scales));
    qn_comm_sum_fixed(sim->comm, sums.of, CONSERVED_COUNT);
    for (int n = 0; n < CONSERVED_COUNT; n++) {
        now->of[n] = qn_fixed_sum_value(&sums.of[n], scales.of[n]);
    }
    now->particles = qn_comm_reduce_i64(sim->comm, QN_OP_SUM, store->count);
    return QN_OK;
}

/* About the energy that walls, inlets and thermostats give a particle; 0 if there are none. */
static qn_status source_energy(const simulation *sim, double *energy) {
    box_face faces[6];
    QN_TRY(domain_faces(sim, faces));
    gas_state fiercest = {0};
    for (int face = 0; face < 6; face++) {
        if (faces[face].kind != FACE_DIFFUSE || faces[face].accommodation == 0) continue;
        outdo(&fiercest, faces[face].temp, faces[face].velocity);
    }
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style->bound_state) item->style->bound_state(sim, item, &fiercest);
    }
    const double speed = hypot(hypot(fiercest.stream[0], fiercest.stream[1]), fiercest.stream[2]);
    *energy = 2 * BOLTZMANN * fiercest.temp + 0.5 * heaviest_mass(sim) * speed * speed;
    return QN_OK;
}

qn_status open_books(simulation *sim, inventory *before) {
    double given;
    QN_TRY(take_inventory(sim, before));
    QN_TRY(source_energy(sim, &given));
    events_begin_run(sim, scales_for(sim, GAIN_HEADROOM * fmax(before->largest_energy, given)));
    return QN_OK;
}

static qn_status check_cells(simulation *sim) {
    QN_TRY(lists_sort(sim));
    int64_t at_home;
    QN_TRY(qn_reduce(sim->exec, count_at_home, local_cells(sim), &at_home, sim->particles.arrays,
                     sim->domain.grid, lists_sorted(sim)));
    const int64_t astray = qn_comm_reduce_i64(sim->comm, QN_OP_SUM, sim->particles.count - at_home);
    qn_check(sim->app, "misplaced_particles", (double)astray, 0);
    return QN_OK;
}

static qn_status total_gains(simulation *sim, gas_gains *gains) {
    qn_exact_sum at_faces[CONSERVED_COUNT];
    memcpy(at_faces, sim->events.gains, sizeof at_faces);
    qn_comm_sum_exact(sim->comm, at_faces, CONSERVED_COUNT);
    *gains = (gas_gains){0};
    for (int n = 0; n < CONSERVED_COUNT; n++) gains->of[n] = qn_exact_sum_value(&at_faces[n]);
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style->account) QN_TRY(item->style->account(sim, item, gains));
    }
    return QN_OK;
}

static double mean_energy(const inventory *of) {
    return of->particles ? of->of[CONSERVED_ENERGY] / (double)of->particles : 0;
}

/* Each event may be off by a few roundings of a particle's energy or momentum, always the same way,
 * and each tally at a face by its last digit. Drifts are relative to the whole gas. */
static qn_status check_conservation(simulation *sim, const inventory *before,
                                    const inventory *now) {
    const int64_t *counts = sim->events.global.run;
    gas_gains gains;
    double given;
    QN_TRY(total_gains(sim, &gains));
    QN_TRY(source_energy(sim, &given));
    const double particles = (double)QN_MAX(QN_MAX(before->particles, now->particles), 1);
    const double energy = fmax(fmax(mean_energy(before), mean_energy(now)), fmax(given, 1e-200));
    const double passages = (double)(counts[COUNT_EMITTED] + counts[COUNT_EXITS]);
    const double bounces = (double)counts[COUNT_BOUNCES];
    double drift[CONSERVED_COUNT], limit[CONSERVED_COUNT];
    for (int n = 0; n < CONSERVED_COUNT; n++) {
        const bool is_energy = n == CONSERVED_ENERGY;
        const double size =
            particles * (is_energy ? energy : sqrt(2 * heaviest_mass(sim) * energy));
        const double tallies = passages + (is_energy && given == 0 ? 0 : bounces);
        const double roundings = particles + 2 * (double)counts[COUNT_COLLISIONS] + tallies;
        const double last_digit = 1 / (sim->events.scales.of[n] * QN_FIXED_DIGIT * QN_FIXED_DIGIT);
        const double doubt = is_energy ? gains.energy_doubt : gains.momentum_doubt;
        drift[n] = (now->of[n] - before->of[n] - gains.of[n]) / size;
        limit[n] = 16 * DBL_EPSILON * roundings / particles + (tallies * last_digit + doubt) / size;
    }
    qn_check(sim->app, "energy_drift", drift[CONSERVED_ENERGY], limit[CONSERVED_ENERGY]);
    qn_check(sim->app, "momentum_drift", hypot(hypot(drift[0], drift[1]), drift[2]), limit[0]);
    return QN_OK;
}

qn_status check_run(simulation *sim, const inventory *before) {
    inventory now;
    QN_TRY(take_inventory(sim, &now));
    QN_TRY(events_share(sim));
    const int64_t *counts = sim->events.global.run;
    const int64_t expected = before->particles + counts[COUNT_EMITTED] - counts[COUNT_EXITS];
    qn_check(sim->app, "particle_balance", (double)(now.particles - expected), 0);
    QN_TRY(check_cells(sim));
    audit_report(sim);
    return check_conservation(sim, before, &now);
}
