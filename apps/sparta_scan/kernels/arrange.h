/* Putting particles and cells in their places: in bins, in memory, and on ranks. */
#ifndef SPARTA_SCAN_KERNELS_ARRANGE_H
#define SPARTA_SCAN_KERNELS_ARRANGE_H

#include "kernels/grid.h"
#include "kernels/particles.h"

/* Over particles. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    cell_grid grid;
    int32_t groups;
    qn_i32_1d bin;
} find_bins_args;
QN_DECLARE_KERNEL(find_bins);

/* Over a list of places in the arrays, of which those under `count` are still in use. */
typedef struct {
    find_bins_args of;
    qn_const_i32_1d places;
    int64_t count;
} find_listed_bins_args;
QN_DECLARE_KERNEL(find_listed_bins);

/* to[n] = from[order[n]] */
typedef struct {
    qn_f64_1d to;
    qn_const_f64_1d from;
    qn_const_i32_1d order;
} gather_reals_args;
QN_DECLARE_KERNEL(gather_reals);

typedef struct {
    qn_i64_1d to;
    qn_const_i64_1d from;
    qn_const_i32_1d order;
} gather_ids_args;
QN_DECLARE_KERNEL(gather_ids);

typedef struct {
    qn_u8_1d to;
    qn_const_u8_1d from;
    qn_const_i32_1d order;
} gather_species_args;
QN_DECLARE_KERNEL(gather_species);

typedef struct {
    qn_i32_1d order;
} count_up_args;
QN_DECLARE_KERNEL(count_up);

/* Over a sample of every `stride`-th particle: the planes of cells that they cross in a second. */
typedef struct {
    particle_arrays particles;
    cell_grid grid;
    int64_t stride;
} crossing_rate_args;
QN_DECLARE_REDUCE(crossing_rate, qn_sum_f64);

/* Over particles. */
typedef struct {
    particle_arrays particles;
    cell_grid grid;
    qn_const_cut_1d cuts;
    qn_i32_1d owner;
} find_particle_owners_args;
QN_DECLARE_KERNEL(find_particle_owners);

/* Over local cells. */
typedef struct {
    cell_grid grid;
    qn_const_cut_1d cuts;
    qn_i32_1d owner;
    qn_i64_1d number; /* in the whole grid */
} find_cell_owners_args;
QN_DECLARE_KERNEL(find_cell_owners);

/* Over rows of a field that have come in any order. */
typedef struct {
    cell_grid grid;
    qn_f64_2d to;
    qn_const_f64_2d from;
    qn_const_i64_1d number;
} place_cells_args;
QN_DECLARE_KERNEL(place_cells);

#endif
