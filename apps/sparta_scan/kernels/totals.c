#include "kernels/totals.h"

QN_INLINE double energy_of(const particle_arrays *p, const gas_model *gas, int64_t i) {
    const double v[3] = {qn_at(p->v[0], i), qn_at(p->v[1], i), qn_at(p->v[2], i)};
    return energy_at(p, gas, i, v);
}

QN_REDUCE_KERNEL(largest_energy, k, i, largest, qn_max_f64) {
    qn_max_f64_add(largest, energy_of(&k->particles, &k->gas, i));
}

QN_SIMD_REDUCE_KERNEL(sum_motion, k, i, sum, qn_fixed_sum) {
    const double mass = qn_at(k->gas.species, qn_at(k->particles.species, i)).mass;
    qn_fixed_sum_add(sum, mass * speed_squared_of(&k->particles, i), k->scale);
}

QN_SIMD_REDUCE_KERNEL(sum_like_motion, k, i, sum, qn_fixed_sum) {
    qn_fixed_sum_add(sum, k->mass * speed_squared_of(&k->particles, i), k->scale);
}

QN_REDUCE_KERNEL(sum_conserved, k, i, sums, conserved_sums) {
    const particle_arrays *p = &k->particles;
    const double mass = mass_of(p, &k->gas, i);
    for (int axis = 0; axis < 3; axis++) {
        qn_fixed_sum_add(&sums->of[axis], mass * qn_at(p->v[axis], i), k->scales.of[axis]);
    }
    qn_fixed_sum_add(&sums->of[CONSERVED_ENERGY], energy_of(p, &k->gas, i),
                     k->scales.of[CONSERVED_ENERGY]);
}

/* From the cell's faces, and so not by the arithmetic that listed the particles. */
QN_REDUCE_KERNEL(count_at_home, k, cell, count, qn_sum_i64) {
    const cell_grid *grid = &k->grid;
    int32_t plane[3];
    grid_planes_of(grid, (int32_t)cell, plane);
    double lo[3], hi[3];
    for (int axis = 0; axis < 3; axis++) {
        const double rounding = 2e-15 * (fabs(grid->lo[axis]) + fabs(grid->hi[axis]));
        lo[axis] = grid->lo[axis] + plane[axis] * grid->width[axis] - rounding;
        hi[axis] = grid->lo[axis] + (plane[axis] + 1) * grid->width[axis] + rounding;
    }
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int32_t place = qn_at(k->lists.offsets, cell * k->lists.groups); place < end; place++) {
        const int32_t i = qn_at(k->lists.order, place);
        int inside = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double x = qn_at(k->particles.x[axis], i);
            inside += x >= lo[axis] && x <= hi[axis];
        }
        *count += inside == 3;
    }
}

QN_SIMD_REDUCE_KERNEL(column_largest, k, i, largest, qn_max_f64) {
    qn_max_f64_add(largest, k->factor * qn_at(k->values, i));
}

QN_SIMD_REDUCE_KERNEL(column_sum, k, i, sum, qn_fixed_sum) {
    const double value = qn_at(k->values, i);
    qn_fixed_sum_add(sum, k->squared ? value * value : value, k->scale);
}
