#include "kernels/moments.h"

#include <float.h>

#include "kernels/sampling.h"

QN_KERNEL(sum_moments, k, cell) {
    const particle_arrays *p = &k->particles;
    const int32_t begin = qn_at(k->lists.offsets, cell * k->lists.groups);
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int group = 0; group < k->groups; group++) {
        double sum[MOMENTS] = {0};
        for (int32_t place = begin; place < end; place++) {
            const int32_t i = qn_at(k->lists.order, place);
            const int index = species_of(p, &k->gas, i);
            const species_data *kind = &qn_at(k->gas.species, index);
            if (k->group_of[index] < 0) continue;
            sum[MOMENT_MIXTURE_COUNT] += 1;
            sum[MOMENT_MIXTURE_MASS] += kind->mass;
            if (k->group_of[index] != group) continue;
            sum[MOMENT_COUNT] += 1;
            sum[MOMENT_MASS] += kind->mass;
            QN_UNROLL(3)
            for (int axis = 0; axis < 3; axis++) {
                const double v = qn_at(p->v[axis], i);
                sum[MOMENT_MOMENTUM + axis] += kind->mass * v;
                sum[MOMENT_MOTION + axis] += kind->mass * v * v;
            }
            if (p->erot.data) sum[MOMENT_EROT] += qn_at(p->erot, i);
            if (p->evib.data) sum[MOMENT_EVIB] += qn_at(p->evib, i);
            sum[MOMENT_ROT_DOF] += kind->rot_dof;
            sum[MOMENT_VIB_DOF] += kind->vib_dof;
        }
        QN_UNROLL(16)
        for (int n = 0; n < MOMENTS; n++) qn_at(k->moments, cell, group * MOMENTS + n) = sum[n];
    }
}

/* One group's moments in one cell. */
typedef struct {
    const qn_const_f64_2d *field;
    int64_t cell, first;
} moment_row;

QN_INLINE double moment(moment_row row, int which) {
    return qn_at(*row.field, row.cell, row.first + which);
}

QN_INLINE double ratio(double above, double below) {
    return below > 0 ? above / below : 0;
}

/* The sum of m v^2. */
QN_INLINE double motion(moment_row row) {
    return moment(row, MOMENT_MOTION) + moment(row, MOMENT_MOTION + 1) +
           moment(row, MOMENT_MOTION + 2);
}

/* The same about the mean velocity. */
QN_INLINE double thermal_motion(moment_row row) {
    if (moment(row, MOMENT_COUNT) <= 1) return 0;
    const double px = moment(row, MOMENT_MOMENTUM), py = moment(row, MOMENT_MOMENTUM + 1),
                 pz = moment(row, MOMENT_MOMENTUM + 2);
    const double rest = motion(row) - (px * px + py * py + pz * pz) / moment(row, MOMENT_MASS);
    return rest < 0 ? 0 : rest;
}

QN_INLINE double quantity_of(const form_quantity_args *k, moment_row row) {
    const double count = moment(row, MOMENT_COUNT), mass = moment(row, MOMENT_MASS);
    const double per_volume = k->fnum / grid_gas_volume(&k->grid, (int32_t)row.cell) / k->samples;
    const int which = (int)k->quantity;
    switch (k->quantity) {
    case QUANTITY_N: return count / k->samples;
    case QUANTITY_NRHO: return count * per_volume;
    case QUANTITY_NFRAC: return ratio(count, moment(row, MOMENT_MIXTURE_COUNT));
    case QUANTITY_MASS: return ratio(mass, count);
    case QUANTITY_MASSRHO: return mass * per_volume;
    case QUANTITY_MASSFRAC: return ratio(mass, moment(row, MOMENT_MIXTURE_MASS));
    case QUANTITY_U:
    case QUANTITY_V:
    case QUANTITY_W: return ratio(moment(row, MOMENT_MOMENTUM + which - QUANTITY_U), mass);
    case QUANTITY_USQ:
    case QUANTITY_VSQ:
    case QUANTITY_WSQ: return ratio(moment(row, MOMENT_MOTION + which - QUANTITY_USQ), mass);
    case QUANTITY_KE: return ratio(0.5 * motion(row), count);
    case QUANTITY_TEMP: return ratio(motion(row), 3 * BOLTZMANN * count);
    case QUANTITY_EROT: return ratio(moment(row, MOMENT_EROT), count);
    case QUANTITY_TROT:
        return ratio(2 * moment(row, MOMENT_EROT), BOLTZMANN * moment(row, MOMENT_ROT_DOF));
    case QUANTITY_EVIB: return ratio(moment(row, MOMENT_EVIB), count);
    case QUANTITY_TVIB:
        return ratio(2 * moment(row, MOMENT_EVIB), BOLTZMANN * moment(row, MOMENT_VIB_DOF));
    case QUANTITY_PXRHO:
    case QUANTITY_PYRHO:
    case QUANTITY_PZRHO: return moment(row, MOMENT_MOMENTUM + which - QUANTITY_PXRHO) * per_volume;
    case QUANTITY_KERHO: return 0.5 * motion(row) * per_volume;
    case QUANTITY_THERMAL_TEMP: return ratio(thermal_motion(row), 3 * BOLTZMANN * count);
    case QUANTITY_PRESS: return thermal_motion(row) * per_volume / 3;
    }
    return 0;
}

QN_KERNEL(form_quantity, k, cell) {
    const moment_row row = {&k->moments, cell, (int64_t)k->group * MOMENTS};
    qn_at(k->values, cell) = quantity_of(k, row);
}

QN_SIMD_KERNEL(blend_column, k, cell) {
    const double added = k->factor * qn_at(k->from, cell);
    qn_at(k->to, cell) = k->kept == 0 ? added : k->kept * qn_at(k->to, cell) + added;
}

QN_KERNEL(free_paths, k, cell) {
    const int64_t species = k->densities.extent[1];
    const double temp = k->temp.data ? qn_at(k->temp, cell) : 0;
    double density = 0, path = 0, time = 0;
    for (int64_t first = 0; first < species; first++) {
        const double own = qn_at(k->densities, cell, first);
        if (!(own > 0)) continue;
        double per_length = 0, per_time = 0;
        for (int64_t second = 0; second < species; second++) {
            const path_pair *pair = &qn_at(k->pairs, first * species + second);
            const double other = qn_at(k->densities, cell, second);
            const double warmth = temp > 0 ? temp / pair->tref : 1;
            const double shrinking = power_of(warmth, 0.5 - pair->omega);
            per_length += other * pair->hits_per_length * shrinking;
            per_time += other * pair->hits_per_time * shrinking * sqrt(warmth);
        }
        density += own;
        path += own / per_length;
        time += own / per_time;
    }
    const double endless = 1e20;
    qn_at(k->path, cell) = density > 0 ? path / density : endless;
    qn_at(k->time, cell) = density > 0 ? time / density : endless;
}

QN_KERNEL(thermostat_temps, k, cell) {
    const moment_row row = {&k->moments, cell, 0};
    const double count = moment(row, MOMENT_COUNT);
    qn_at(k->temp, cell) = count > 1 ? thermal_motion(row) / (3 * BOLTZMANN * count) : k->target;
}

/* 1 for a cell that is left alone. */
QN_INLINE double thermostat_factor(const rescale_velocities_args *k, moment_row row) {
    const bool common = k->common_temp > 0;
    const double temp = common ? k->common_temp : qn_at(k->temp, row.cell);
    return moment(row, MOMENT_COUNT) > (common ? 0 : 1) && temp > 0 ? sqrt(k->target / temp) : 1;
}

QN_KERNEL(rescale_velocities, k, cell) {
    const moment_row row = {&k->moments, cell, 0};
    const double factor = thermostat_factor(k, row);
    if (factor == 1) return;
    const int32_t begin = qn_at(k->lists.offsets, cell * k->lists.groups);
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int axis = 0; axis < 3; axis++) {
        const double mean =
            end - begin > 1 ? moment(row, MOMENT_MOMENTUM + axis) / moment(row, MOMENT_MASS) : 0;
        for (int32_t place = begin; place < end; place++) {
            double *v = &qn_at(k->particles.v[axis], qn_at(k->lists.order, place));
            *v = mean + factor * (*v - mean);
        }
    }
}

/* The moments are sums of so many terms, whose rounding the factor magnifies. */
QN_KERNEL(add_thermostat_gains, k, cell) {
    const moment_row row = {&k->moments, cell, 0};
    const double factor = thermostat_factor(k, row), count = moment(row, MOMENT_COUNT);
    if (factor == 1) return;
    const double rounding = (2 * count + 16) * DBL_EPSILON, growth = fmax(factor, 1.0);
    double momentum_size = 0;
    for (int axis = 0; axis < 3 && count == 1; axis++) {
        qn_at(k->gains, cell, axis) += (factor - 1) * moment(row, MOMENT_MOMENTUM + axis);
        momentum_size += fabs(qn_at(k->gains, cell, axis));
    }
    qn_at(k->gains, cell, CONSERVED_ENERGY) +=
        0.5 * (factor * factor - 1) * (count > 1 ? thermal_motion(row) : motion(row));
    qn_at(k->gains, cell, GAIN_MOMENTUM_DOUBT) +=
        rounding * growth * sqrt(moment(row, MOMENT_MASS) * motion(row)) +
        DBL_EPSILON * momentum_size;
    qn_at(k->gains, cell, GAIN_ENERGY_DOUBT) +=
        rounding * growth * growth * motion(row) +
        DBL_EPSILON * fabs(qn_at(k->gains, cell, CONSERVED_ENERGY));
}
