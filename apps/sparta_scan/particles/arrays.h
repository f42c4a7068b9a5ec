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
} sp_particle_arrays;

QN_INLINE int sp_species_of(const sp_particle_arrays *particles, const sp_gas_model *gas,
                            int64_t i) {
    return gas->species.extent[0] > 1 ? qn_at(particles->species, i) : 0;
}

QN_INLINE void sp_position_of(const sp_particle_arrays *particles, int64_t i, double x[3]) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) x[axis] = qn_at(particles->x[axis], i);
}

QN_INLINE sp_molecule sp_molecule_of(const sp_particle_arrays *particles, const sp_gas_model *gas,
                                     int64_t i) {
    const sp_molecule molecule = {
        {qn_at(particles->v[0], i), qn_at(particles->v[1], i), qn_at(particles->v[2], i)},
        particles->erot.data ? qn_at(particles->erot, i) : 0,
        particles->evib.data ? qn_at(particles->evib, i) : 0,
        sp_species_of(particles, gas, i)};
    return molecule;
}

/* All but its species. */
QN_INLINE void sp_store_molecule(const sp_particle_arrays *particles, int64_t i,
                                 const sp_molecule *molecule) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) qn_at(particles->v[axis], i) = molecule->v[axis];
    if (particles->erot.data) qn_at(particles->erot, i) = molecule->erot;
    if (particles->evib.data) qn_at(particles->evib, i) = molecule->evib;
}

/* Particles by bin, where cell c has the bins c * groups to (c + 1) * groups - 1, one for each
 * collision group. Bin b holds the particles order[offsets[b]] to order[offsets[b + 1] - 1]. */
typedef struct {
    qn_const_i32_1d offsets, order;
    int32_t groups;
} sp_cell_lists;

/* Particles by cell, in no fixed order. A head or a link is a particle's index plus one. */
typedef struct {
    qn_i32_1d heads, links;
    bool counted; /* each head is followed by its chain's length, as on a CPU */
} sp_cell_chains;

enum {
    SP_CHAIN_END = 0,
    SP_LAST_CHAINED_ID = 2000000000, /* which the sorts of chains have room for */
    SP_LONGEST_CHAIN = 128,          /* that is sorted quickly */
    SP_CHAIN_TEAM = 128              /* cells that a team collides, and on a GPU threads */
};

QN_INLINE int32_t *sp_chain_head(const sp_cell_chains *chains, int32_t cell) {
    return &qn_at(chains->heads, (int64_t)cell << chains->counted);
}

QN_KERNEL_INLINE void sp_chain_particle(const sp_cell_chains *chains, int64_t i, int32_t cell) {
    int32_t *head = sp_chain_head(chains, cell);
    qn_at(chains->links, i) = qn_atomic_exchange(head, (int32_t)i + 1);
    if (chains->counted) qn_atomic_add(head + 1, 1);
}

typedef struct {
    int64_t bounces, exits, sent;
    int64_t hits, vanished, stuck; /* at the surface; a wall of the box can make some vanish too */
    int64_t attempts, collisions;
    int64_t candidates; /* the particles of the cells that had attempts */
    int64_t runaways;   /* flights or cells for which the step is absurdly long */
    int64_t listed;     /* places that collisions along chains have claimed in their `order` */
    int64_t longest;    /* of those chains */
} sp_events;

QN_INLINE void sp_events_init(sp_events *sum) {
    sum->bounces = sum->exits = sum->sent = sum->hits = sum->vanished = sum->stuck = 0;
    sum->attempts = sum->collisions = sum->candidates = sum->runaways = 0;
    sum->listed = sum->longest = 0;
}

QN_INLINE void sp_events_join(sp_events *sum, const sp_events *other) {
    sum->bounces += other->bounces;
    sum->exits += other->exits;
    sum->sent += other->sent;
    sum->hits += other->hits;
    sum->vanished += other->vanished;
    sum->stuck += other->stuck;
    sum->attempts += other->attempts;
    sum->collisions += other->collisions;
    sum->candidates += other->candidates;
    sum->runaways += other->runaways;
    sum->listed += other->listed;
    sum->longest = QN_MAX(sum->longest, other->longest);
}

#endif
