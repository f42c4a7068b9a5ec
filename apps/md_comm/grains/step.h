/* The parts of a step that both schedules share, each on a pack: of pairs, and of spheres. */
#ifndef MD_GRAINS_STEP_H
#define MD_GRAINS_STEP_H

#include "grains/grains.h"

/* Each lane has a sphere, an entry of its list, and the sphere in that entry. */
typedef struct {
    int32_t i[QN_PACK], entry[QN_PACK], j[QN_PACK];
} md_pairs;

/* Lane by lane, which is faster than gather instructions for indices that are in memory. */
QN_KERNEL_INLINE qn_pack md_pick(const double *table, const int32_t *at) {
    qn_pack found = qn_pack_of(0);
    QN_EACH_LANE(lane) qn_pack_lane(found, lane) = QN_LOAD_READ_ONLY(table + at[lane]);
    return found;
}

QN_KERNEL_INLINE md_vectors md_pick_vectors(const qn_f64_2d *field, const int32_t *at) {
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

/* The forces of pairs that touch, whose offsets go to *d. Lanes may repeat a pair. */
QN_KERNEL_INLINE md_contact_forces md_work_on_contacts(const md_grain_arrays *g, const md_pairs *p,
                                                       bool keeps_shear, md_vectors *d) {
    md_contacts c = {0};
    qn_pack stamp = qn_pack_of(0);
    QN_EACH_LANE(lane) {
        const md_spring spring = qn_at(g->springs, p->entry[lane], p->i[lane]);
        qn_pack_lane(c.shear.x, lane) = spring.shear[0];
        qn_pack_lane(c.shear.y, lane) = spring.shear[1];
        qn_pack_lane(c.shear.z, lane) = spring.shear[2];
        qn_pack_lane(stamp, lane) = spring.stamp;
    }
    const qn_mask lasting = qn_pack_at_most(qn_pack_of(g->stamp), stamp);
    c.shear.x = qn_pack_keep(lasting, c.shear.x);
    c.shear.y = qn_pack_keep(lasting, c.shear.y);
    c.shear.z = qn_pack_keep(lasting, c.shear.z);

    qn_pack radius_i = qn_pack_of(g->diameter / 2), radius_j = radius_i;
    if (g->diameter == 0) {
        radius_i = md_pick(g->spheres.radius.data, p->i);
        radius_j = md_pick(g->spheres.radius.data, p->j);
    }
    c.reach = radius_i + radius_j;
    c.d = *d = md_less(md_pick_vectors(&g->atoms.x, p->i), md_pick_vectors(&g->atoms.x, p->j));
    c.u = md_less(md_pick_vectors(&g->atoms.v, p->i), md_pick_vectors(&g->atoms.v, p->j));
    c.spin = md_add_scaled(md_scaled(radius_i, md_pick_vectors(&g->spheres.omega, p->i)), radius_j,
                           md_pick_vectors(&g->spheres.omega, p->j));
    c.mass_i = md_pick(g->mass.data, p->i);
    c.mass_j = md_pick(g->mass.data, p->j);

    const md_contact_forces found = md_hooke(&g->law, &c);
    if (!keeps_shear) return found;
    QN_EACH_LANE(lane) {
        const md_spring spring = {{qn_pack_lane(found.shear.x, lane),
                                   qn_pack_lane(found.shear.y, lane),
                                   qn_pack_lane(found.shear.z, lane)},
                                  g->stamp + 1};
        qn_at(g->springs, p->entry[lane], p->i[lane]) = spring;
    }
    return found;
}

/* Friction is not along d, so the virial is not symmetric. These are the components that LAMMPS
 * has. */
QN_KERNEL_INLINE void md_tally_contacts(md_lane_tally *sums, md_vectors d, md_vectors f) {
    const qn_pack arm[6] = {d.x, d.y, d.z, d.x, d.x, d.y},
                  force[6] = {f.x, f.y, f.z, f.y, f.z, f.z};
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

/* Other threads are still reading the spheres, so what they become goes to new arrays. */
typedef struct {
    md_verlet verlet;
    qn_f64_2d x, v, omega;
} md_sphere_move;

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
