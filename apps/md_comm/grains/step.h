/* The parts of a step that both schedules share, each on a pack: of pairs, and of spheres. */
#ifndef MD_GRAINS_STEP_H
#define MD_GRAINS_STEP_H

#include "grains/grains.h"

/* Of plain loads, which are faster than gather instructions where the indices are in memory. */
QN_KERNEL_INLINE qn_pack md_pick(const double *table, const uint32_t *at) {
#if QN_PASS_CUDA
    return table[at[0]];
#else
    __asm__("" : "+r"(table));
    return (qn_pack) {
        table[at[0]], table[at[1]],
#if QN_VECTOR_BYTES >= 32
            table[at[2]], table[at[3]],
#endif
#if QN_VECTOR_BYTES == 64
            table[at[4]], table[at[5]], table[at[6]], table[at[7]]
#endif
    };
#endif
}

QN_KERNEL_INLINE md_vectors md_pick_vectors(const qn_f64_2d *field, const uint32_t *at) {
#if !QN_PASS_CUDA
    __asm__ volatile(""
                     : "+r"(at)); /* or the compiler keeps indices, in more registers than exist */
#endif
    const md_vectors found = {md_pick(&qn_at(*field, 0, 0), at), md_pick(&qn_at(*field, 0, 1), at),
                              md_pick(&qn_at(*field, 0, 2), at)};
    return found;
}

QN_KERNEL_INLINE md_vectors md_less(md_vectors a, md_vectors b) {
    const md_vectors d = {a.x - b.x, a.y - b.y, a.z - b.z};
    return d;
}

QN_KERNEL_INLINE qn_mask md_touch(qn_pack r2, qn_pack reach) {
    return qn_pack_less(r2, reach * reach);
}

/* A sphere's column, and the cells [below, above) that may hold its neighbours in those around. */
typedef struct {
    int x, y, below, above;
} md_surroundings;

QN_KERNEL_INLINE md_surroundings md_surroundings_of(const md_grain_search *search,
                                                    const double x[3], double radius) {
    const md_grid *grid = &search->grid;
    const double range = grid->range - (search->largest_radius - radius);
    const md_surroundings near = {
        md_place(grid, 0, x[0], grid->reach), md_place(grid, 1, x[1], grid->reach),
        md_place(grid, 2, x[2] - range, 0), md_place(grid, 2, x[2] + range, 0) + 1};
    return near;
}

/* Each lane has a pair of spheres that touch. `own` is `g`, or a copy of some of its spheres. */
QN_KERNEL_INLINE md_contacts md_pick_contacts(const md_grain_arrays *own, const uint32_t *i,
                                              const md_grain_arrays *g, const uint32_t *j,
                                              md_vectors shear) {
    qn_pack radius_i = qn_pack_of(g->diameter / 2), radius_j = radius_i;
    if (own->diameter == 0) {
        radius_i = md_pick(own->spheres.radius.data, i);
        radius_j = md_pick(g->spheres.radius.data, j);
    }
    const md_contacts found = {
        md_less(md_pick_vectors(&own->atoms.x, i), md_pick_vectors(&g->atoms.x, j)),
        md_less(md_pick_vectors(&own->atoms.v, i), md_pick_vectors(&g->atoms.v, j)),
        md_add_scaled(md_scaled(radius_i, md_pick_vectors(&own->spheres.omega, i)), radius_j,
                      md_pick_vectors(&g->spheres.omega, j)),
        radius_i + radius_j,
        md_pick(own->mass.data, i),
        md_pick(g->mass.data, j),
        shear};
    return found;
}

/* Friction is not along d, so the virial is not symmetric. These are the components that LAMMPS
 * has. */
QN_KERNEL_INLINE void md_tally_contacts(md_lane_tally *sums, qn_pack share, md_vectors d,
                                        const md_contact_forces *found) {
    const md_vectors f = md_scaled(share, found->force);
    const qn_pack arm[6] = {d.x, d.y, d.z, d.x, d.x, d.y},
                  force[6] = {f.x, f.y, f.z, f.y, f.z, f.z};
    sums->energy += share * found->energy;
    QN_UNROLL(6)
    for (int n = 0; n < 6; n++) sums->virial[n] = qn_pack_fma(force[n], arm[n], sums->virial[n]);
}

/* The sums of the contacts of a pack of spheres. */
typedef struct {
    md_vectors force, twist;
} md_loads;

QN_KERNEL_INLINE qn_pack md_load_radii(const md_grain_arrays *g, md_slots slots) {
    return g->diameter > 0 ? qn_pack_of(g->diameter / 2)
                           : md_load(&qn_at(g->spheres.radius, slots.first), slots);
}

QN_KERNEL_INLINE void md_store_loads(const md_grain_arrays *g, md_slots slots, md_loads loads) {
    md_store_vectors(&g->atoms.f, slots, loads.force);
    md_store_vectors(&g->spheres.torque, slots, md_scaled(md_load_radii(g, slots), loads.twist));
}

/* md_added, lane by lane. */
typedef struct {
    md_vectors force;
    qn_pack power;
} md_lane_added;

QN_KERNEL_INLINE void md_add_lanes(md_added *sum, const md_lane_added *lanes) {
    sum->force[0] += qn_pack_sum(lanes->force.x);
    sum->force[1] += qn_pack_sum(lanes->force.y);
    sum->force[2] += qn_pack_sum(lanes->force.z);
    sum->power += qn_pack_sum(lanes->power);
}

/* Finishes a step and begins the next, as fixes gravity, freeze and nve/sphere would, and with
 * their rounding. Lanes beyond the slots must have no load. */
QN_KERNEL_INLINE void md_move_spheres(const md_grain_arrays *g, const md_sphere_move *to,
                                      md_slots slots, md_loads loads, md_lane_added *added) {
    const md_verlet *verlet = &to->verlet;
    const md_sphere_step *step = &verlet->spheres;
    const qn_pack zero = qn_pack_of(0), radius = md_load_radii(g, slots);
    const md_paces paces = md_paces_of(verlet, &g->atoms, slots);
    const qn_pack spin_kick = md_spin_kick(step, verlet->mask, slots, radius, paces.kick);
    const qn_pack moved =
        qn_pack_keep(md_members(verlet->mask, verlet->moved, slots), qn_pack_of(1));
    const qn_pack felt = qn_pack_select(md_members(verlet->mask, step->frozen, slots), zero, moved);
    const qn_pack weight =
        qn_pack_select(md_members(verlet->mask, step->weightless, slots), zero,
                       qn_pack_keep(md_members(verlet->mask, step->heavy, slots),
                                    moved * md_load(&qn_at(g->atoms.mass, slots.first), slots)));
    const md_vectors gravity = {qn_pack_of(step->gravity[0]), qn_pack_of(step->gravity[1]),
                                qn_pack_of(step->gravity[2])};
    const md_vectors f = md_add_scaled(md_scaled(weight, gravity), felt, loads.force);
    const md_vectors rubbing = md_scaled(radius, loads.twist), torque = md_scaled(felt, rubbing);

    md_vectors v = md_add_scaled(md_load_vectors(&g->atoms.v, slots), paces.kick, f);
    md_vectors omega = md_add_scaled(md_load_vectors(&g->spheres.omega, slots), spin_kick, torque);
    const md_vectors more = md_less(f, loads.force);
    added->force = md_add_scaled(added->force, qn_pack_of(1), more);
    added->power += md_inner(more, v) + md_inner(md_less(torque, rubbing), omega);

    v = md_add_scaled(v, paces.kick, f);
    const md_vectors x = md_add_scaled(md_load_vectors(&g->atoms.x, slots), paces.dt, v);
    md_watch_moves(&verlet->watch, slots, x);
    md_store_vectors(&to->x, slots, x);
    md_store_vectors(&to->v, slots, v);
    md_store_vectors(&to->omega, slots, md_add_scaled(omega, spin_kick, torque));
}

#endif
