/* pair_style lj/cut: the potential of Lennard-Jones (1931),
 * 4 epsilon ((sigma / r)^12 - (sigma / r)^6). */
#ifndef MD_PAIR_LJ_CUT_H
#define MD_PAIR_LJ_CUT_H

#include "pair/pairwise.h"

enum { MD_LJ_MINIMUM = MD_OWN_CONSTANTS, MD_LJ_ENERGY12, MD_LJ_ENERGY6 }; /* r^-6 at the minimum */

QN_KERNEL_INLINE md_pair_terms md_lj_cut(const qn_pack *c, qn_pack r2, qn_mask near) {
    const qn_pack s2 = qn_pack_reciprocal(near, r2), s4 = s2 * s2, s6 = s4 * s2;
    const md_pair_terms terms = {s4 * s4 * c[MD_SCALE] * qn_pack_fma(s4, s2, -c[MD_LJ_MINIMUM]),
                                 s6 * qn_pack_fma(c[MD_LJ_ENERGY12], s6, -c[MD_LJ_ENERGY6])};
    return terms;
}

#if QN_PASS_HOST
static inline void md_lj_cut_constants(const md_pair_setting *setting, double *c) {
    const double epsilon = setting->coeffs.of[0], sigma = setting->coeffs.of[1];
    c[MD_SCALE] = 48 * epsilon * pow(sigma, 12);
    c[MD_LJ_MINIMUM] = c[MD_SCALE] != 0 ? 0.5 / pow(sigma, 6) : 0;
    c[MD_LJ_ENERGY12] = 4 * epsilon * pow(sigma, 12);
    c[MD_LJ_ENERGY6] = 4 * epsilon * pow(sigma, 6);
}

static inline void md_lj_cut_tail(const double *coeffs, double cutoff, double *energy,
                                  double *virial) {
    const double scale = 4 * coeffs[0] * pow(coeffs[1], 3), q3 = pow(coeffs[1] / cutoff, 3);
    *energy = scale * (q3 * q3 * q3 / 9 - q3 / 3);
    *virial = 2 * scale * (2 * q3 * q3 * q3 / 9 - q3 / 3);
}

static const md_pairwise_style md_lj_cut_style = {.short_name = "lj",
                                                  .count = 2,
                                                  .coeffs = {"epsilon", "sigma"},
                                                  .mixes = true,
                                                  .flops = 23,
                                                  .constants = md_lj_cut_constants,
                                                  .tail = md_lj_cut_tail};
#endif

#endif
