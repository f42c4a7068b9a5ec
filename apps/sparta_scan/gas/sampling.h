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

/* A discrete mode falls to the level below. */
QN_INLINE double sp_allowed_vibration(const sp_gas_model *gas, const sp_species_data *kind,
                                      double energy) {
    if (gas->vibrate != SP_VIBRATE_DISCRETE || !kind->vib_dof) return energy;
    const double quantum = SP_BOLTZMANN * kind->vib_temp;
    return floor(energy / quantum) * quantum;
}

/* A molecule of a streaming gas, whose three temperatures are of motion, rotation and vibration. */
QN_INLINE sp_molecule sp_draw_molecule(const sp_gas_model *gas, int species, const double stream[3],
                                       const double temp[3], qn_random *random) {
    const sp_species_data *kind = &qn_at(gas->species, species);
    const double speed = sp_thermal_speed(kind->mass, temp[0]);
    const qn_normal_pair normals = qn_random_normals(random);
    sp_molecule molecule;
    molecule.species = species;
    molecule.v[0] = stream[0] + speed * normals.first;
    molecule.v[1] = stream[1] + speed * normals.second;
    molecule.v[2] = stream[2] + speed * qn_random_normal(random);
    molecule.erot = sp_draw_mode_energy(random, sp_rotation_dof(gas, kind), temp[1]);
    molecule.evib = sp_allowed_vibration(
        gas, kind, sp_draw_mode_energy(random, sp_vibration_dof(gas, kind), temp[2]));
    return molecule;
}

/* The speed away from a plane of a particle that crosses it, in units of the most probable thermal
 * speed. The stream has the speed `s` in those units, above -3. With z the speed less s, the
 * density goes as (z + s) exp(-z^2), and z is drawn from under a normal density and a Rayleigh one
 * (Garcia and Wagner, 2006). */
QN_INLINE double sp_draw_crossing_speed(qn_random *random, double s) {
    const double normal_weight = 1.772453850905516 * QN_MAX(s, 0.0);
    for (;;) {
        const double choice = qn_random_uniform(random) * (normal_weight + 0.5);
        const double threshold = qn_random_uniform(random);
        if (choice < normal_weight) {
            const double z = sqrt(0.5) * qn_random_normal(random);
            if (z + s > threshold * s) return z + s;
        } else {
            const double z = sqrt((s < 0 ? s * s : 0) - qn_log(qn_random_uniform(random)));
            if (z + s > threshold * z) return z + s;
        }
    }
}

#endif
