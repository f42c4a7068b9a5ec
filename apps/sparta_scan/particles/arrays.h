/* Particles, their lists by cell, and what happens to them in a step, as kernels see these. */
#ifndef SPARTA_SCAN_PARTICLES_ARRAYS_H
#define SPARTA_SCAN_PARTICLES_ARRAYS_H

#include "gas/sampling.h"

/* One array for each quantity, so that a kernel streams only what it needs. No result depends on
 * where in the arrays a particle is. */
typedef struct {
    qn_f64_1d x[3], v[3];
    qn_i64_1d id;
    qn_u8_1d species;
    qn_f64_1d erot, evib; /* without data while no particle can have such energy */
} particle_arrays;

QN_INLINE int species_of(const particle_arrays *particles, const gas_model *gas, int64_t i) {
    return gas->species.extent[0] > 1 ? qn_at(particles->species, i) : 0;
}

/* Particles by bin, where cell c has the bins c * groups to (c + 1) * groups - 1, one for each
 * collision group. Bin b holds the particles order[offsets[b]] to order[offsets[b + 1] - 1]. */
typedef struct {
    qn_const_i32_1d offsets, order;
    int32_t groups;
} cell_lists;

/* Particles by cell, in no fixed order. A head or a link is a particle's index plus one. */
typedef struct {
    qn_i32_1d heads, links;
} cell_chains;

enum { CHAIN_END = 0, CHAIN_TEAM = 128 /* cells that a team collides, and on a GPU threads */ };

QN_KERNEL_INLINE void chain_particle(const cell_chains *chains, int64_t i, int32_t cell) {
    qn_at(chains->links, i) = qn_atomic_exchange(&qn_at(chains->heads, cell), (int32_t)i + 1);
}

typedef struct {
    int64_t bounces, exits, sent;
    int64_t attempts, collisions;
    int64_t runaways; /* flights or cells for which the step is absurdly long */
    int64_t overflow; /* particles of chains that were too long for scratch memory */
} events;

QN_INLINE void events_init(events *sum) {
    sum->bounces = sum->exits = sum->sent = sum->attempts = sum->collisions = 0;
    sum->runaways = sum->overflow = 0;
}

QN_INLINE void events_join(events *sum, const events *other) {
    sum->bounces += other->bounces;
    sum->exits += other->exits;
    sum->sent += other->sent;
    sum->attempts += other->attempts;
    sum->collisions += other->collisions;
    sum->runaways += other->runaways;
    sum->overflow += other->overflow;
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
