/* Draws from the equilibrium distributions of a gas. */
#ifndef SPARTA_SCAN_KERNELS_SAMPLING_H
#define SPARTA_SCAN_KERNELS_SAMPLING_H

#include <quern/random.h>

#include "kernels/particles.h"

/* base^exponent for a base that is not negative; one below 1e-300 counts as that. */
QN_INLINE double power_of(double base, double exponent) {
    const double logarithm = exponent * qn_log(base > 1e-300 ? base : 1e-300);
    return qn_exp(logarithm > -700 ? logarithm : -700);
}

/* The standard deviation of one velocity component. */
QN_INLINE double thermal_speed(double mass, double temp) {
    return sqrt(BOLTZMANN * temp / mass);
}

/* The energy of a classical mode: kT times a Gamma(dof / 2) number. */
QN_INLINE double draw_mode_energy(qn_random *random, int dof, double temp) {
    double sum = 0;
    for (int pair = 0; pair < dof / 2; pair++) sum -= qn_log(qn_random_uniform(random));
    if (dof % 2) {
        const double normal = qn_random_normal(random);
        sum += 0.5 * normal * normal;
    }
    return sum * BOLTZMANN * temp;
}

/* Sets particle i's internal energies to those of a gas at these temperatures. */
QN_INLINE void draw_internal_energies(const particle_arrays *particles, const gas_model *gas,
                                      int64_t i, qn_random *random, double trot, double tvib) {
    const species_data *kind = &qn_at(gas->species, species_of(particles, gas, i));
    if (particles->erot.data) {
        qn_at(particles->erot, i) = draw_mode_energy(random, gas->rotate ? kind->rot_dof : 0, trot);
    }
    if (particles->evib.data) {
        double energy = draw_mode_energy(random, gas->vibrate ? kind->vib_dof : 0, tvib);
        if (gas->vibrate == VIBRATE_DISCRETE && kind->vib_dof) {
            const double quantum = BOLTZMANN * kind->vib_temp;
            energy = floor(energy / quantum) * quantum;
        }
        qn_at(particles->evib, i) = energy;
    }
}

#endif
