#include "measure/totals.h"

#include "kernels/totals.h"
#include "step/events.h"

/* How far a run's fastest particle may outgrow the last one measured before we look again. */
static const double MOTION_HEADROOM = 4096;

qn_status largest_particle_energy(simulation *sim, double *largest) {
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
