/* What is measured in each cell. Sums over a cell's particles, its moments, can be added up over
 * time; a quantity is a ratio of them. */
#ifndef SPARTA_SCAN_COMPUTES_MOMENTS_H
#define SPARTA_SCAN_COMPUTES_MOMENTS_H

#include "grid/grid.h"
#include "particles/conserved.h"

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

/* One group's moments in one cell. */
typedef struct {
    const qn_const_f64_2d *field;
    int64_t cell, first;
} moment_row;

QN_INLINE double moment(moment_row row, int which) {
    return qn_at(*row.field, row.cell, row.first + which);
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

#endif
