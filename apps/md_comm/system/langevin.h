/* The drag and the noise of a Langevin thermostat (Schneider and Stoll, 1978), with uniform numbers
 * in place of normal ones (Dunweg and Paul, 1991). */
#ifndef MD_SYSTEM_LANGEVIN_H
#define MD_SYSTEM_LANGEVIN_H

#include <quern/random_pack.h>

#include "system/slots.h"

enum { MD_DRAG, MD_NOISE };

typedef struct {
    uint32_t groups; /* 0 if there is no thermostat */
    bool flat;       /* nothing acts along z */

    /* (MD_DRAG or MD_NOISE, type), at a temperature of 1, and for spheres at a mass of 1. */
    qn_f64_2d by_type;

    qn_random_key key; /* of this step */
    double root_temperature;
    qn_f64_1d work; /* for each slot: a part of what the fused steps have done */
} md_langevin;

/* Three numbers for each atom, between -1/2 and 1/2. */
QN_KERNEL_INLINE md_vectors md_langevin_draws(const md_langevin *langevin,
                                              const md_atom_arrays *atoms, md_slots slots) {
    const int32_t salt[QN_PACK] = {0};
    int64_t some[QN_PACK] = {0};
    const int64_t *id = &qn_at(atoms->id, slots.first);
    for (int lane = 0; slots.count < QN_PACK && lane < slots.count; lane++) some[lane] = id[lane];
    qn_pack_u64 first, second;
    qn_random_blocks(langevin->key, slots.count < QN_PACK ? some : id, salt, 0, (uint64_t *)&first,
                     (uint64_t *)&second);

    /* As qn_uniform_of_u32. */
    const uint64_t one = 0x3FF0000000000000U, digits = (uint64_t)UINT32_MAX << 20;
    const qn_pack_u64 bits[3] = {(first << 20 & digits) | one, (first >> 12 & digits) | one,
                                 (second << 20 & digits) | one};
    qn_pack u[3];
    memcpy(u, bits, sizeof u);
    const double middle = 1.5 - 1.0 / 8589934592.0;
    const md_vectors draws = {u[0] - middle, u[1] - middle, u[2] - middle};
    return draws;
}

/* The force on atoms that move at `v`. */
QN_KERNEL_INLINE md_vectors md_langevin_force(const md_langevin *langevin,
                                              const md_atom_arrays *atoms, qn_const_i32_1d mask,
                                              md_slots slots, md_vectors v) {
    const qn_pack_index type = md_load_indices(&qn_at(atoms->type, slots.first), slots);
    const qn_mask members = md_members(mask, langevin->groups, slots);
    const int64_t row = langevin->by_type.extent[1];
    qn_pack drag = qn_pack_gather_row(&qn_at(langevin->by_type, MD_DRAG, 0), row, type);
    qn_pack noise = qn_pack_gather_row(&qn_at(langevin->by_type, MD_NOISE, 0), row, type);
    if (atoms->mass.data) {
        const qn_pack mass = md_load(&qn_at(atoms->mass, slots.first), slots);
        drag *= mass;
        noise *= qn_pack_sqrt(mass);
    }
    drag = qn_pack_keep(members, drag);
    noise = qn_pack_keep(members, noise * langevin->root_temperature);
    const md_vectors u = md_langevin_draws(langevin, atoms, slots);
    const md_vectors force = {qn_pack_fma(drag, v.x, noise * u.x),
                              qn_pack_fma(drag, v.y, noise * u.y),
                              langevin->flat ? qn_pack_of(0) : qn_pack_fma(drag, v.z, noise * u.z)};
    return force;
}

#endif
