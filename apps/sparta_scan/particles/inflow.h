/* Gas that flows in through inlets: parts of the box's faces, or elements of the surface. Each lets
 * in the flux of a drifting Maxwellian (Bird, 1994, chapter 4). */
#ifndef SPARTA_SCAN_PARTICLES_INFLOW_H
#define SPARTA_SCAN_PARTICLES_INFLOW_H

#include "particles/particles.h"

/* A rectangle on a face, or an element. In two dimensions its second edge is zero. */
typedef struct {
    double expected; /* particles in a step */
    int64_t before,
        weight; /* its ids, or its share of a quota, after those of all ranks' earlier */
    double origin[3], edge[2][3], normal[3];
    double stream[3], temp[3]; /* as sp_draw_molecule takes them */
    double area, pressure;     /* that is 0 unless the inlet is subsonic */
    int32_t element, cell;     /* SP_NO_ELEMENT, and the cell behind it, for a part of a face */
    bool is_obstructed;        /* a body may cover some of it */
    bool finds_temp;           /* a subsonic one, from its cell */
} sp_inlet;

QN_DECLARE_VIEWS(sp, inlet, sp_inlet);

/* A rank's inlets of one fix. The caller sets the first six members, and the rest start as zeros.
 */
typedef struct {
    sp_particle_store *particles;
    int mixture;
    bool per_species;        /* each member comes by its own flux, and else by its fraction */
    int64_t quota;           /* particles in a step, in place of the flux, unless 0 */
    const qn_region *region; /* outside which none is made; may be NULL */
    bool is_subsonic;

    int64_t count;
    sp_inlet_1d inlets, device_inlets;
    qn_f64_2d fractions, shares, device_shares; /* for each inlet and member */
    qn_i64_1d keys;
    bool sifts; /* whether some particles that are due are not made here */
    int64_t total_weight, id_stride;
    double expected, variance; /* of this rank's particles in a step */
    qn_i64_1d offsets;
    qn_f64_2d cell_sums; /* pinned, for subsonic inlets */
} sp_inflow;

QN_BEGIN_C

/* Local. The first forgets the inlets, so that they can be listed anew. */
qn_status sp_inflow_clear(sp_inflow *inflow) QN_MUST_CHECK;
void sp_inflow_destroy(sp_inflow *inflow);

/* Local. The particles in a step of an inlet that has its area, normal, stream and temperature, at
 * a density and with the members' fractions of `mix`. Gives each member's share of them. */
qn_status sp_inflow_flux(const sp_inflow *inflow, const sp_inlet *inlet, double nrho,
                         const sp_mixture *mix, double *expected, double *shares) QN_MUST_CHECK;

/* Local. The weight of such an inlet. With a quota it goes by a `size` from 0 to 1. */
int64_t sp_inflow_weight(const sp_inflow *inflow, const sp_inlet *inlet, double size);

/* Local. Appends an inlet that has all but `before`. Its `key` is as for sp_offsets_by_key. */
qn_status sp_inflow_add(sp_inflow *inflow, const sp_inlet *inlet, const sp_mixture *mix,
                        const double *shares, int64_t key) QN_MUST_CHECK;

/* Collective. Ends the list. With a `key_limit` it finds each `before`, and `total_weight`;
 * without, the caller has set them. */
qn_status sp_inflow_finish(sp_inflow *inflow, int64_t key_limit) QN_MUST_CHECK;

/* Appends this step's particles, and counts those that were due on this rank but fell in a body or
 * outside the region. It is collective if the inflow is subsonic. */
qn_status sp_inflow_emit(sp_inflow *inflow, int64_t *refused) QN_MUST_CHECK;

/* subsonic.c. Collective. Gives the subsonic inlets the state that their cells now call for. */
qn_status sp_inflow_follow_cells(sp_inflow *inflow) QN_MUST_CHECK;

/* Local. Sums what the inlets expect, and copies them to the device. */
qn_status sp_inflow_upload(sp_inflow *inflow) QN_MUST_CHECK;

QN_END_C

#endif
