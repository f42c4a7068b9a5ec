/* What all new particles have in common. Each place counts its own, an offset scan turns the counts
 * into places in the arrays, and each particle is then drawn from its id alone. */
#ifndef SPARTA_SCAN_PARTICLES_SOURCE_H
#define SPARTA_SCAN_PARTICLES_SOURCE_H

#include "particles/arrays.h"

/* An exact number of particles that places share by their weights. Particle p lies at a random
 * point of [p, p + 1) along a line on which the places take their expected counts in turn. */
typedef struct {
    qn_random_key key;
    int64_t first_id, particles, weight;
} sp_quota;

/* How many of the particles lie before so much weight. */
QN_INLINE int64_t sp_quota_before(const sp_quota *quota, int64_t weight) {
    if (weight == quota->weight) return quota->particles;
    const double point = (double)weight * ((double)quota->particles / (double)quota->weight);
    const int64_t whole = (int64_t)point;
    qn_random random = qn_random_start(quota->key, (uint64_t)(quota->first_id + whole));
    const int64_t before = whole + (qn_random_uniform(&random) < point - (double)whole);
    return QN_MIN(before, quota->particles);
}

/* The place whose stretch of the offsets holds the n-th particle. */
QN_INLINE int64_t sp_place_of_particle(qn_const_i64_1d offsets, int64_t n) {
    int64_t low = 0, high = offsets.extent[0] - 1;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        const bool before = qn_at(offsets, middle) <= n;
        low = before ? middle : low;
        high = before ? high : middle;
    }
    return low;
}

/* One of so many members, by shares that add up to 1. */
QN_INLINE int sp_draw_member(const double *share, int members, qn_random *random) {
    double left = qn_random_uniform(random);
    int member = 0;
    while (member + 1 < members && (left -= share[member]) > 0) member++;
    return member;
}

QN_INLINE void sp_store_particle(const sp_particle_arrays *p, int64_t i, int64_t id,
                                 const double x[3], const sp_molecule *molecule) {
    for (int axis = 0; axis < 3; axis++) qn_at(p->x[axis], i) = x[axis];
    qn_at(p->id, i) = id;
    qn_at(p->species, i) = (uint8_t)molecule->species;
    sp_store_molecule(p, i, molecule);
}

#endif
