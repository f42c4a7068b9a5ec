/* What is measured in each cell. Sums over a cell's particles, its moments, can be added up over
 * time; a quantity is a ratio of them. All kernels here run over local cells. */
#ifndef SPARTA_SCAN_KERNELS_MOMENTS_H
#define SPARTA_SCAN_KERNELS_MOMENTS_H

#include "kernels/conserved.h"
#include "kernels/grid.h"

/* A field of moments has these columns for each group of a mixture. */
enum {
    MOMENT_COUNT,
    MOMENT_MASS,
    MOMENT_MOMENTUM,                     /* three of m v */
    MOMENT_MOTION = MOMENT_MOMENTUM + 3, /* three of m v^2 */
    MOMENT_EROT = MOMENT_MOTION + 3,
    MOMENT_ROT_DOF,
    MOMENT_EVIB,
    MOMENT_VIB_DOF,
    MOMENT_MIXTURE_COUNT, /* of all the mixture's groups */
    MOMENT_MIXTURE_MASS,
    MOMENTS
};

/* In the order of the deck's words for them. */
#define GRID_QUANTITY_NAMES                                                                        \
    "n|nrho|nfrac|mass|massrho|massfrac|u|v|w|usq|vsq|wsq|ke|temp|erot|trot|evib|tvib|pxrho|"      \
    "pyrho|"                                                                                       \
    "pzrho|kerho"
#define THERMAL_QUANTITY_NAMES "temp|press"

typedef enum {
    QUANTITY_N,
    QUANTITY_NRHO,
    QUANTITY_NFRAC,
    QUANTITY_MASS,
    QUANTITY_MASSRHO,
    QUANTITY_MASSFRAC,
    QUANTITY_U,
    QUANTITY_V,
    QUANTITY_W,
    QUANTITY_USQ,
    QUANTITY_VSQ,
    QUANTITY_WSQ,
    QUANTITY_KE,
    QUANTITY_TEMP,
    QUANTITY_EROT,
    QUANTITY_TROT,
    QUANTITY_EVIB,
    QUANTITY_TVIB,
    QUANTITY_PXRHO,
    QUANTITY_PYRHO,
    QUANTITY_PZRHO,
    QUANTITY_KERHO,
    QUANTITY_THERMAL_TEMP,
    QUANTITY_PRESS
} cell_quantity;

/* The lists must be in order of id, which fixes the order of the additions. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    cell_lists lists;
    int32_t groups;
    int8_t group_of[SPECIES_LIMIT]; /* -1 outside the mixture */
    qn_f64_2d moments;
} sum_moments_args;
QN_DECLARE_KERNEL(sum_moments);

typedef struct {
    cell_grid grid;
    qn_const_f64_2d moments;
    int32_t group;
    cell_quantity quantity;
    double samples, fnum;
    qn_f64_1d values;
} form_quantity_args;
QN_DECLARE_KERNEL(form_quantity);

/* to = kept * to + factor * from, where `to` is not read if `kept` is 0. */
typedef struct {
    qn_f64_1d to;
    qn_const_f64_1d from;
    double kept, factor;
} blend_column_args;
QN_DECLARE_KERNEL(blend_column);

/* For a pair of species at its reference temperature, and a unit density of the second. */
typedef struct {
    double hits_per_length, hits_per_time;
    double tref, omega;
} path_pair;

QN_DECLARE_VIEWS(path, pair, path_pair);

/* The mean free path and collision time. */
typedef struct {
    qn_const_f64_2d densities; /* a column for each species */
    qn_const_f64_1d temp;      /* may be without data */
    path_const_pair_1d pairs;
    qn_f64_1d path, time;
} free_paths_args;
QN_DECLARE_KERNEL(free_paths);

/* The thermal temperature, or `target` in a cell of under two particles. */
typedef struct {
    qn_const_f64_2d moments;
    double target;
    qn_f64_1d temp;
} thermostat_temps_args;
QN_DECLARE_KERNEL(thermostat_temps);

/* The columns of a thermostat's `gains`, after those of momentum and energy. */
enum { GAIN_MOMENTUM_DOUBT = CONSERVED_COUNT, GAIN_ENERGY_DOUBT, GAIN_COLUMNS };

/* The first scales velocities about the cell's mean, from the cell's own `temp`; or else from a
 * positive `common_temp`, and then a lone particle's about zero, as in SPARTA. The second adds what
 * that ought to give each cell, going by its moments. */
typedef struct {
    particle_arrays particles;
    cell_lists lists;
    qn_const_f64_2d moments;
    qn_const_f64_1d temp;
    double common_temp, target;
    qn_f64_2d gains;
} rescale_velocities_args, add_thermostat_gains_args;
QN_DECLARE_KERNEL(rescale_velocities);
QN_DECLARE_KERNEL(add_thermostat_gains);

#endif
