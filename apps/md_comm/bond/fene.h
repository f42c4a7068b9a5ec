/* bond_style fene: the spring of Kremer and Grest (1990), -K R0^2 ln(1 - r^2 / R0^2) / 2, and the
 * repulsive part of a Lennard-Jones potential. */
#ifndef MD_BOND_FENE_H
#define MD_BOND_FENE_H

#include "system/tally.h"

enum { MD_FENE_K, MD_FENE_PER_R02, MD_FENE_EPSILON, MD_FENE_SIGMA2 };

/* The slack 1 - r^2 / R0^2 counts as no less than the first, and the second is a broken bond. */
#define MD_FENE_LEAST_SLACK 0.1
#define MD_FENE_BROKEN_SLACK (-3.0)

QN_KERNEL_INLINE qn_pack md_fene_slack(const qn_pack *c, qn_pack r2) {
    return qn_pack_fma(-r2, c[MD_FENE_PER_R02], qn_pack_of(1));
}

QN_KERNEL_INLINE md_pair_terms md_fene(const qn_pack *c, qn_pack r2, qn_mask live, bool tallied) {
    const qn_pack slack = qn_pack_max(md_fene_slack(c, r2), qn_pack_of(MD_FENE_LEAST_SLACK));
    const qn_mask near = qn_pack_less_masked(live, r2, c[MD_FENE_SIGMA2] * 1.2599210498948732);
    const qn_pack per_r2 = qn_pack_reciprocal(near, r2), s2 = c[MD_FENE_SIGMA2] * per_r2;
    const qn_pack s4 = s2 * s2, s6 = s4 * s2, epsilon = c[MD_FENE_EPSILON];
    md_pair_terms terms = {qn_pack_fma(48 * epsilon * s6 * per_r2,
                                       qn_pack_fma(s4, s2, qn_pack_of(-0.5)),
                                       -c[MD_FENE_K] * qn_pack_reciprocal(live, slack)),
                           qn_pack_of(0)};
    if (!tallied) return terms;
    QN_EACH_LANE(lane) qn_pack_lane(terms.energy, lane) = qn_log(qn_pack_lane(slack, lane));
    terms.energy *= -0.5 * c[MD_FENE_K] * qn_pack_reciprocal(live, c[MD_FENE_PER_R02]);
    terms.energy += qn_pack_keep(near, epsilon * (4 * s6 * (s6 - 1) + 1));
    return terms;
}

#if QN_PASS_HOST
static inline void md_fene_constants(const double *coeffs, double *c) {
    c[MD_FENE_K] = coeffs[0];
    c[MD_FENE_PER_R02] = 1 / (coeffs[1] * coeffs[1]);
    c[MD_FENE_EPSILON] = coeffs[2];
    c[MD_FENE_SIGMA2] = coeffs[3] * coeffs[3];
}
#endif

#endif
