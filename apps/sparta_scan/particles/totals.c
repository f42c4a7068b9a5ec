/* Sums over all particles. They are in fixed point, so the rank count cannot change them. */
#include "grid/grid.h"
#include "particles/conserved.h"

/* The last runs over local cells, and the others over particles. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    double mass, scale;
    sp_conserved_scales scales;
    sp_cell_grid grid;
    sp_cell_lists lists;
} largest_energy_args, sum_motion_args, sum_like_motion_args, sum_conserved_args,
    count_at_home_args;
QN_DECLARE_REDUCE(largest_energy, qn_max_f64);
QN_DECLARE_REDUCE(sum_motion, qn_fixed_sum);
QN_DECLARE_REDUCE(sum_like_motion, qn_fixed_sum); /* for particles of one mass */
QN_DECLARE_REDUCE(sum_conserved, sp_conserved_sums);
QN_DECLARE_REDUCE(count_at_home, qn_sum_i64);

QN_INLINE double energy_of(const sp_particle_arrays *p, const sp_gas_model *gas, int64_t i) {
    const double v[3] = {qn_at(p->v[0], i), qn_at(p->v[1], i), qn_at(p->v[2], i)};
    return sp_energy_at(p, gas, i, v);
}

QN_REDUCE_KERNEL(largest_energy, k, i, largest, qn_max_f64) {
    qn_max_f64_add(largest, energy_of(&k->particles, &k->gas, i));
}

QN_SIMD_REDUCE_KERNEL(sum_motion, k, i, sum, qn_fixed_sum) {
    const double mass = qn_at(k->gas.species, qn_at(k->particles.species, i)).mass;
    qn_fixed_sum_add(sum, mass * sp_speed_squared_of(&k->particles, i), k->scale);
}

QN_SIMD_REDUCE_KERNEL(sum_like_motion, k, i, sum, qn_fixed_sum) {
    qn_fixed_sum_add(sum, k->mass * sp_speed_squared_of(&k->particles, i), k->scale);
}

QN_REDUCE_KERNEL(sum_conserved, k, i, sums, sp_conserved_sums) {
    const sp_particle_arrays *p = &k->particles;
    const double mass = sp_mass_of(p, &k->gas, i);
    for (int axis = 0; axis < 3; axis++) {
        qn_fixed_sum_add(&sums->of[axis], mass * qn_at(p->v[axis], i), k->scales.of[axis]);
    }
    qn_fixed_sum_add(&sums->of[SP_CONSERVED_ENERGY], energy_of(p, &k->gas, i),
                     k->scales.of[SP_CONSERVED_ENERGY]);
}

/* From the cell's faces, and so not by the arithmetic that listed the particles. */
QN_REDUCE_KERNEL(count_at_home, k, cell, count, qn_sum_i64) {
    const sp_cell_grid *grid = &k->grid;
    sp_bounds box = sp_grid_cell_bounds(grid, (int32_t)cell);
    const double roundings = 2e-15 + 5e-16 * sp_grid_cell_info(grid, (int32_t)cell).level;
    for (int axis = 0; axis < 3; axis++) {
        const double rounding = roundings * (fabs(grid->lo[axis]) + fabs(grid->hi[axis]));
        box.lo[axis] -= rounding;
        box.hi[axis] += rounding;
    }
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int32_t place = qn_at(k->lists.offsets, cell * k->lists.groups); place < end; place++) {
        double x[3];
        sp_position_of(&k->particles, qn_at(k->lists.order, place), x);
        *count += sp_bounds_hold(&box, x);
    }
}

#if QN_PASS_HOST
#include "particles/particles.h"

/* How far a run's fastest particle may outgrow the last one measured before we look again. */
static const double motion_headroom = 4096;

qn_status sp_largest_particle_energy(sp_particle_store *p, double *largest) {
    QN_TRY(qn_reduce(p->exec, largest_energy, p->set.count, largest, .particles = p->arrays,
                     .gas = sp_gas_of(p->gas)));
    *largest = qn_comm_reduce_f64(p->comm, QN_OP_MAX, p->set.count ? *largest : 0);
    if (!isfinite(*largest))
        return qn_fail(
            QN_CHECK_FAILED,
            "a particle's energy is not finite; check the temperatures and stream velocities");
    *largest = fmax(*largest, 1e-200);
    p->motion_bound = 2 * motion_headroom * *largest;
    return QN_OK;
}

/* The sum of m v^2; NaN if a term is beyond the run's bound. */
static qn_status total_motion(sp_particle_store *p, double *motion) {
    const sum_motion_args args = {.particles = p->arrays,
                                  .gas = sp_gas_of(p->gas),
                                  .mass = p->gas->species[0].mass,
                                  .scale = qn_fixed_sum_scale(p->motion_bound)};
    qn_fixed_sum sum;
    QN_TRY(p->gas->species_count == 1
               ? qn_reduce_with(p->exec, sum_like_motion, p->set.count, &sum, QN_HOST, args)
               : qn_reduce_with(p->exec, sum_motion, p->set.count, &sum, QN_HOST, args));
    qn_comm_sum_fixed(p->comm, &sum, 1);
    *motion = qn_fixed_sum_value(&sum, args.scale);
    return QN_OK;
}

qn_status sp_total_temperature(sp_particle_store *p, bool in_run, double *temp) {
    double motion = NAN, largest;
    if (in_run) QN_TRY(total_motion(p, &motion));
    if (isnan(motion)) {
        QN_TRY(sp_largest_particle_energy(p, &largest));
        QN_TRY(total_motion(p, &motion));
    }
    QN_TRY(sp_events_share(p));
    const double count = (double)p->events.global_particles;
    *temp = count > 0 ? motion / (3 * SP_BOLTZMANN * count) : 0;
    return QN_OK;
}

qn_status sp_total_conserved(sp_particle_store *p, sp_conserved_scales scales,
                             double totals[SP_CONSERVED_COUNT]) {
    sp_conserved_sums sums;
    QN_TRY(qn_reduce(p->exec, sum_conserved, p->set.count, &sums, .particles = p->arrays,
                     .gas = sp_gas_of(p->gas), .scales = scales));
    qn_comm_sum_fixed(p->comm, sums.of, SP_CONSERVED_COUNT);
    for (int n = 0; n < SP_CONSERVED_COUNT; n++)
        totals[n] = qn_fixed_sum_value(&sums.of[n], scales.of[n]);
    return QN_OK;
}

qn_status sp_count_misplaced(sp_particle_store *p, int64_t *misplaced) {
    QN_TRY(sp_lists_sort(p));
    int64_t at_home;
    QN_TRY(qn_reduce(p->exec, count_at_home, p->domain->set.count, &at_home, .particles = p->arrays,
                     .grid = p->domain->grid, .lists = sp_lists_sorted(p)));
    *misplaced = qn_comm_reduce_i64(p->comm, QN_OP_SUM, p->set.count - at_home);
    return QN_OK;
}
#endif
