#include "measure/totals.h"

#include <float.h>

#include "fixes/fix.h"
#include "kernels/totals.h"
#include "step/domain.h"
#include "step/events.h"
#include "step/lists.h"

/* How far a run's fastest particle may outgrow the last one measured before we look again. */
static const double MOTION_HEADROOM = 4096;

static qn_status largest_particle_energy(simulation *sim, double *largest) {
    const particle_store *store = &sim->particles;
    QN_TRY(qn_reduce(sim->exec, largest_energy, store->count, largest, store->arrays, gas_of(sim)));
    *largest = qn_comm_reduce_f64(sim->comm, QN_OP_MAX, store->count ? *largest : 0);
    if (isfinite(*largest)) {
        *largest = fmax(*largest, 1e-200);
        sim->run.motion_bound = 2 * MOTION_HEADROOM * *largest;
        return QN_OK;
    }
    return qn_fail(QN_CHECK_FAILED, "a particle's energy is not finite; check the temperatures and "
                                    "stream velocities");
}

/* NaN if a term is beyond the run's bound. */
static qn_status total_motion(simulation *sim, double *motion) {
    const particle_store *store = &sim->particles;
    const sum_motion_args args = {store->arrays, gas_of(sim), sim->gas.species[0].mass,
                                  qn_fixed_sum_scale(sim->run.motion_bound)};
    qn_fixed_sum sum;
    QN_TRY(sim->gas.species_count == 1
               ? qn_reduce_with(sim->exec, sum_like_motion, store->count, &sum, QN_HOST, args)
               : qn_reduce_with(sim->exec, sum_motion, store->count, &sum, QN_HOST, args));
    qn_comm_sum_fixed(sim->comm, &sum, 1);
    *motion = qn_fixed_sum_value(&sum, args.scale);
    return QN_OK;
}

qn_status total_temperature(simulation *sim, double *temp) {
    double motion = NAN, largest;
    if (sim->run.active) QN_TRY(total_motion(sim, &motion));
    if (isnan(motion)) {
        QN_TRY(largest_particle_energy(sim, &largest));
        QN_TRY(total_motion(sim, &motion));
    }
    QN_TRY(events_share(sim));
    const double count = (double)sim->events.global_particles;
    *temp = count > 0 ? motion / (3 * BOLTZMANN * count) : 0;
    return QN_OK;
}

qn_status largest_of_column(simulation *sim, qn_const_f64_1d values, double factor,
                            double *largest) {
    QN_TRY(qn_reduce(sim->exec, column_largest, values.extent[0], largest, values, factor));
    *largest = qn_comm_reduce_f64(sim->comm, QN_OP_MAX, *largest);
    return QN_OK;
}

qn_status total_of_column(simulation *sim, qn_const_f64_1d values, bool squared, double *sum) {
    double above, below;
    QN_TRY(largest_of_column(sim, values, 1, &above));
    QN_TRY(largest_of_column(sim, values, -1, &below));
    const double size = fmax(fmax(above, below), 1e-140);
    const double scale = qn_fixed_sum_scale(squared ? size * size : size);
    qn_fixed_sum fixed;
    QN_TRY(qn_reduce(sim->exec, column_sum, values.extent[0], &fixed, values, squared, scale));
    qn_comm_sum_fixed(sim->comm, &fixed, 1);
    *sum = qn_fixed_sum_value(&fixed, scale);
    return QN_OK;
}

static double heaviest_mass(const simulation *sim) {
    double heaviest = 1e-40;
    for (int index = 0; index < sim->gas.species_count; index++) {
        heaviest = fmax(heaviest, sim->gas.species[index].mass);
    }
    return heaviest;
}

qn_status take_inventory(simulation *sim, inventory *now) {
    const particle_store *store = &sim->particles;
    double largest;
    QN_TRY(largest_particle_energy(sim, &largest));
    const double energy_scale = qn_fixed_sum_scale(2 * largest);
    const double momentum_scale = qn_fixed_sum_scale(2 * sqrt(2 * heaviest_mass(sim) * largest));
    conserved_sums sums;
    QN_TRY(qn_reduce(sim->exec, sum_conserved, store->count, &sums, store->arrays, gas_of(sim),
                     momentum_scale, energy_scale));
    qn_comm_sum_fixed(sim->comm, sums.of, CONSERVED_COUNT);
    for (int axis = 0; axis < 3; axis++) {
        now->momentum[axis] = qn_fixed_sum_value(&sums.of[axis], momentum_scale);
    }
    now->energy = qn_fixed_sum_value(&sums.of[CONSERVED_ENERGY], energy_scale);
    now->particles = qn_comm_reduce_i64(sim->comm, QN_OP_SUM, store->count);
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

/* A collision may change its pair's energy and momentum by a few roundings, always the same way. */
static qn_status check_conservation(simulation *sim, const inventory *before,
                                    const inventory *now) {
    const int64_t *counts = sim->events.global.run;
    box_face faces[6];
    QN_TRY(domain_faces(sim, faces));
    for (int face = 0; face < 6; face++) {
        if (faces[face].kind == FACE_DIFFUSE && faces[face].accommodation > 0) return QN_OK;
    }
    if (counts[COUNT_EMITTED] || counts[COUNT_EXITS] || before->energy == 0) return QN_OK;
    const double particles = (double)before->particles;
    double roundings = 1 + 2 * (double)counts[COUNT_COLLISIONS] / particles;
    bool heated = false;
    EACH_NAMED(fix, item, sim->fixes) heated = heated || item->style->heats;
    if (heated) roundings += (double)(sim->step - sim->run.first);
    const double limit = 16 * DBL_EPSILON * roundings;
    if (!heated) qn_check(sim->app, "energy_drift", now->energy / before->energy - 1, limit);

    const double size =
        sqrt(2 * particles * heaviest_mass(sim) * fmax(before->energy, now->energy));
    double drift = 0;
    bool conserved = false;
    for (int axis = 0; axis < 3; axis++) {
        if (faces[2 * axis].kind != FACE_PERIODIC) continue;
        conserved = true;
        drift = hypot(drift, (now->momentum[axis] - before->momentum[axis]) / size);
    }
    if (conserved) qn_check(sim->app, "momentum_drift", drift, limit);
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
    return check_conservation(sim, before, &now);
}
