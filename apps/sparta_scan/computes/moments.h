/* What is measured in each cell. Sums over a cell's particles, its moments, can be added up over
 * time; a quantity is a ratio of them. */
#ifndef SPARTA_SCAN_COMPUTES_MOMENTS_H
#define SPARTA_SCAN_COMPUTES_MOMENTS_H

#include "grid/grid.h"
#include "particles/conserved.h"

/* A field of moments has these columns for each group of a mixture. */
enum {
    SP_MOMENT_COUNT,
    SP_MOMENT_MASS,
    SP_MOMENT_MOMENTUM,                        /* three of m v */
    SP_MOMENT_MOTION = SP_MOMENT_MOMENTUM + 3, /* three of m v^2 */
    SP_MOMENT_EROT = SP_MOMENT_MOTION + 3,
    SP_MOMENT_ROT_DOF,
    SP_MOMENT_EVIB,
    SP_MOMENT_VIB_DOF,
    SP_MOMENT_MIXTURE_COUNT, /* of all the mixture's groups */
    SP_MOMENT_MIXTURE_MASS,
    SP_MOMENTS
};

/* The moments of fluxes have these in place of the last six. */
enum {
    SP_MOMENT_CROSS = SP_MOMENT_EROT,         /* m u v, m v w and m w u */
    SP_MOMENT_TRANSPORT = SP_MOMENT_CROSS + 3 /* three of m v |v|^2 */
};

/* In the order of the deck's words for them. */
#define SP_GRID_QUANTITY_NAMES                                                                     \
    "n|nrho|nfrac|mass|massrho|massfrac|u|v|w|usq|vsq|wsq|ke|temp|erot|trot|evib|tvib|pxrho|"      \
    "pyrho|"                                                                                       \
    "pzrho|kerho"
#define SP_THERMAL_QUANTITY_NAMES "temp|press"
#define SP_STRESS_NAMES "momxx|momyy|momzz|momxy|momyz|momxz"
#define SP_HEAT_FLUX_NAMES "heatx|heaty|heatz"

typedef enum {
    SP_QUANTITY_N,
    SP_QUANTITY_NRHO,
    SP_QUANTITY_NFRAC,
    SP_QUANTITY_MASS,
    SP_QUANTITY_MASSRHO,
    SP_QUANTITY_MASSFRAC,
    SP_QUANTITY_U,
    SP_QUANTITY_V,
    SP_QUANTITY_W,
    SP_QUANTITY_USQ,
    SP_QUANTITY_VSQ,
    SP_QUANTITY_WSQ,
    SP_QUANTITY_KE,
    SP_QUANTITY_TEMP,
    SP_QUANTITY_EROT,
    SP_QUANTITY_TROT,
    SP_QUANTITY_EVIB,
    SP_QUANTITY_TVIB,
    SP_QUANTITY_PXRHO,
    SP_QUANTITY_PYRHO,
    SP_QUANTITY_PZRHO,
    SP_QUANTITY_KERHO,
    SP_QUANTITY_THERMAL_TEMP,
    SP_QUANTITY_PRESS,
    SP_QUANTITY_STRESS, /* six, and from here on they need the moments of fluxes */
    SP_QUANTITY_HEAT_FLUX = SP_QUANTITY_STRESS + 6
} sp_cell_quantity;

/* One group's moments in one cell. */
typedef struct {
    const qn_const_f64_2d *field;
    int64_t cell, first;
} sp_moment_row;

QN_INLINE double sp_moment(sp_moment_row row, int which) {
    return qn_at(*row.field, row.cell, row.first + which);
}

/* The sum of m v^2. */
QN_INLINE double sp_motion(sp_moment_row row) {
    return sp_moment(row, SP_MOMENT_MOTION) + sp_moment(row, SP_MOMENT_MOTION + 1) +
           sp_moment(row, SP_MOMENT_MOTION + 2);
}

/* The same about the mean velocity. */
QN_INLINE double sp_thermal_motion(sp_moment_row row) {
    if (sp_moment(row, SP_MOMENT_COUNT) <= 1) return 0;
    const double px = sp_moment(row, SP_MOMENT_MOMENTUM),
                 py = sp_moment(row, SP_MOMENT_MOMENTUM + 1),
                 pz = sp_moment(row, SP_MOMENT_MOMENTUM + 2);
    const double rest =
        sp_motion(row) - (px * px + py * py + pz * pz) / sp_moment(row, SP_MOMENT_MASS);
    return rest < 0 ? 0 : rest;
}

#endif
