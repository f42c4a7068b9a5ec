/* The force between two spheres that touch: springs and dashpots along the normal and across it,
 * with Coulomb friction (Cundall and Strack, 1979; Silbert and others, 2001). */
#ifndef MD_GRAINS_CONTACT_H
#define MD_GRAINS_CONTACT_H

#include <float.h>

#include "system/vectors.h"

typedef struct {
    double kn, kt, gamma_n, gamma_t, friction;
    bool never_pulls; /* limit_damping */
    double per_kt;    /* zero if kt is */
    double dt;        /* for which the surfaces slip; zero outside a step */
} md_contact_law;

/* A pack of pairs (i, j). */
typedef struct {
    md_vectors d, u;        /* position and velocity: i's less j's */
    md_vectors spin;        /* the sum of each radius times its angular velocity */
    qn_pack reach;          /* the sum of the radii */
    qn_pack mass_i, mass_j; /* negative for a frozen sphere */
    md_vectors shear;       /* how far the surfaces have slipped while they stuck */
} md_contacts;

/* The force is i's, and j's is the opposite. Each one's torque is its radius times `twist`. */
typedef struct {
    md_vectors force, twist, shear;
    qn_pack energy; /* in the springs: after a step, and else as they were */
} md_contact_forces;

QN_INLINE md_vectors md_scaled(qn_pack factor, md_vectors a) {
    const md_vectors result = {factor * a.x, factor * a.y, factor * a.z};
    return result;
}

/* sum + a x b */
QN_INLINE md_vectors md_add_cross(md_vectors sum, md_vectors a, md_vectors b) {
    const md_vectors result = {qn_pack_fma(a.y, b.z, qn_pack_fma(-a.z, b.y, sum.x)),
                               qn_pack_fma(a.z, b.x, qn_pack_fma(-a.x, b.z, sum.y)),
                               qn_pack_fma(a.x, b.y, qn_pack_fma(-a.y, b.x, sum.z))};
    return result;
}

QN_INLINE qn_pack md_size_of(qn_pack a) {
    return qn_pack_max(a, -a);
}

/* The reduced mass, in which a frozen sphere counts as infinitely heavy beside a free one. */
QN_KERNEL_INLINE qn_pack md_damped_mass(qn_pack a, qn_pack b) {
    const qn_pack zero = qn_pack_of(0), product = a * b, sum = md_size_of(a) + md_size_of(b);
    const qn_pack reduced = product * qn_pack_reciprocal(qn_pack_first(QN_PACK), sum);
    return qn_pack_select(qn_pack_less(product, zero), qn_pack_max(a, b),
                          qn_pack_select(qn_pack_less(a, zero), 2 * reduced, reduced));
}

/* Every sum is an explicit fma, so that all the kernels that hold this round alike. */
QN_KERNEL_INLINE md_contact_forces md_hooke(const md_contact_law *law, const md_contacts *c) {
    const qn_pack zero = qn_pack_of(0), r2 = md_square(c->d), per_r = qn_pack_rsqrt(r2);
    const qn_pack mass = md_damped_mass(c->mass_i, c->mass_j);
    const md_vectors n = md_scaled(per_r, c->d);
    const qn_pack parting = md_inner(c->u, n), overlap = qn_pack_fma(-r2, per_r, c->reach);
    qn_pack normal = qn_pack_fma(-law->gamma_n * mass, parting, law->kn * overlap);
    if (law->never_pulls) normal = qn_pack_max(normal, zero);

    const md_vectors slip = md_add_cross(md_add_scaled(c->u, -parting, n), n, c->spin);
    md_vectors shear = md_add_scaled(c->shear, qn_pack_of(law->dt), slip);
    const qn_mask sheared = qn_pack_less(zero, md_square(shear));
    if (law->dt > 0) shear = md_add_scaled(shear, -md_inner(shear, n), n);
    const md_vectors stuck =
        md_add_scaled(md_scaled(qn_pack_of(-law->kt), shear), -law->gamma_t * mass, slip);

    /* Surfaces that slide feel Coulomb's force, and the spring gives way by the excess. As in
     * LAMMPS, they feel none if they have no shear yet. */
    const qn_pack most = law->friction * md_size_of(normal), stuck2 = md_square(stuck);
    const qn_pack per_stuck = qn_pack_rsqrt(qn_pack_max(stuck2, qn_pack_of(DBL_MIN)));
    const qn_pack share = qn_pack_select(qn_pack_less(most * most, stuck2),
                                         qn_pack_keep(sheared, most * per_stuck), qn_pack_of(1));
    const md_vectors across = md_scaled(share, stuck), none = {zero, zero, zero};
    shear = md_add_scaled(shear, qn_pack_keep(sheared, (1 - share) * law->per_kt), stuck);
    const md_contact_forces result = {
        md_add_scaled(across, normal, n), md_add_cross(none, across, n), shear,
        0.5 * (law->kn * overlap * overlap + law->kt * md_square(law->dt > 0 ? shear : c->shear))};
    return result;
}

#endif
