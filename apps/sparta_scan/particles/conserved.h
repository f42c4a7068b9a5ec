/* Momentum and energy, in sums whose bits do not depend on the order of their terms. */
#ifndef SPARTA_SCAN_PARTICLES_CONSERVED_H
#define SPARTA_SCAN_PARTICLES_CONSERVED_H

#include <quern/sum.h>

#include "particles/arrays.h"

enum { SP_CONSERVED_ENERGY = 3, SP_CONSERVED_COUNT }; /* after the three momenta */

typedef struct {
    qn_fixed_sum of[SP_CONSERVED_COUNT];
} sp_conserved_sums;

QN_INLINE void sp_conserved_sums_init(sp_conserved_sums *sums) {
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) qn_fixed_sum_init(&sums->of[n]);
}

QN_INLINE void sp_conserved_sums_join(sp_conserved_sums *sums, const sp_conserved_sums *other) {
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) qn_fixed_sum_join(&sums->of[n], &other->of[n]);
}

typedef struct {
    double of[SP_CONSERVED_COUNT];
} sp_conserved_scales;

/* What one kernel of a step did. */
typedef struct {
    sp_events counts;
    sp_conserved_sums gains; /* what walls and inlets gave the gas, less what outlets took */
} sp_flight_tally;

QN_INLINE void sp_flight_tally_init(sp_flight_tally *sum) {
    sp_events_init(&sum->counts);
    sp_conserved_sums_init(&sum->gains);
}

QN_INLINE void sp_flight_tally_join(sp_flight_tally *sum, const sp_flight_tally *other) {
    sp_events_join(&sum->counts, &other->counts);
    sp_conserved_sums_join(&sum->gains, &other->gains);
}

QN_INLINE double sp_speed_squared_of(const sp_particle_arrays *p, int64_t i) {
    const double u = qn_at(p->v[0], i), v = qn_at(p->v[1], i), w = qn_at(p->v[2], i);
    return u * u + v * v + w * w;
}

QN_INLINE double sp_mass_of(const sp_particle_arrays *p, const sp_gas_model *gas, int64_t i) {
    return qn_at(gas->species, sp_species_of(p, gas, i)).mass;
}

/* Of particle i, at the velocity v. */
QN_INLINE double sp_energy_at(const sp_particle_arrays *p, const sp_gas_model *gas, int64_t i,
                              const double v[3]) {
    double energy = 0.5 * sp_mass_of(p, gas, i) * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    if (p->erot.data) energy += qn_at(p->erot, i);
    if (p->evib.data) energy += qn_at(p->evib, i);
    return energy;
}

#endif
