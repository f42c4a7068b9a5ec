/* Start velocities. They are LAMMPS's on one rank, and have the same bits on any number. */
#ifndef MD_VELOCITY_H
#define MD_VELOCITY_H

#include "domain/atoms.h"

/* Park and Miller's generator, with the state in [1, 2^31 - 2]. Gives a number in (0, 1). */
static inline double md_park_miller(int64_t *state) {
    *state = *state * 16807 % INT32_MAX;
    return (1.0 / INT32_MAX) * (double)*state;
}

/* Each rank gives its share of all the atoms, in host memory. */
void md_remove_momentum(md_state *md, md_atom_1d atoms);
qn_status md_scale_temperature(md_state *md, md_atom_1d atoms, double temperature);

qn_status md_velocity_command(void *state, qn_args *args);

#endif
