/* Sums over all particles or cells. They are in fixed point, so the rank count cannot change them.
 */
#ifndef SPARTA_SCAN_KERNELS_TOTALS_H
#define SPARTA_SCAN_KERNELS_TOTALS_H

#include "kernels/conserved.h"
#include "kernels/grid.h"

/* Over particles: the largest energy of one. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
} largest_energy_args;
QN_DECLARE_REDUCE(largest_energy, qn_max_f64);

/* Over particles: the sum of m v^2. The second form is for particles of one mass. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    double mass, scale;
} sum_motion_args, sum_like_motion_args;
QN_DECLARE_REDUCE(sum_motion, qn_fixed_sum);
QN_DECLARE_REDUCE(sum_like_motion, qn_fixed_sum);

/* Over particles. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    conserved_scales scales;
} sum_conserved_args;
QN_DECLARE_REDUCE(sum_conserved, conserved_sums);

/* Over local cells: how many of their listed particles lie within their faces. */
typedef struct {
    particle_arrays particles;
    cell_grid grid;
    cell_lists lists;
} count_at_home_args;
QN_DECLARE_REDUCE(count_at_home, qn_sum_i64);

/* Over a column: the largest of factor * value. */
typedef struct {
    qn_const_f64_1d values;
    double factor;
} column_largest_args;
QN_DECLARE_REDUCE(column_largest, qn_max_f64);

typedef struct {
    qn_const_f64_1d values;
    bool squared;
    double scale;
} column_sum_args;
QN_DECLARE_REDUCE(column_sum, qn_fixed_sum);

#endif
