/* Draws from the equilibrium distributions of a gas. */
#ifndef SPARTA_SCAN_GAS_SAMPLING_H
#define SPARTA_SCAN_GAS_SAMPLING_H

#include <quern/random.h>

#include "gas/species.h"

/* base^exponent for a base that is not negative; one below 1e-300 counts as that. */
QN_INLINE double sp_pow(double base, double exponent) {
    const double logarithm = exponent * qn_log(base > 1e-300 ? base : 1e-300);
    return qn_exp(logarithm > -700 ? logarithm : -700);
}

/* The standard deviation of one velocity component. */
QN_INLINE double sp_thermal_speed(double mass, double temp) {
    return sqrt(SP_BOLTZMANN * temp / mass);
}

/* The energy of a classical mode: kT times a Gamma(dof / 2) number. */
QN_INLINE double sp_draw_mode_energy(qn_random *random, int dof, double temp) {
    double sum = 0;
    for (int pair = 0; pair < dof / 2; pair++) sum -= qn_log(qn_random_uniform(random));
    if (dof % 2) {
        const double normal = qn_random_normal(random);
        sum += 0.5 * normal * normal;
    }
    return sum * SP_BOLTZMANN * temp;
}

#endif
