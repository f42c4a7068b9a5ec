/* pair_style zbl: the screened repulsion of nuclei by Ziegler, Biersack and Littmark (1985). Beyond
 * an inner cutoff, a quartic brings it and its first two derivatives to zero at the outer one. */
#ifndef MD_PAIR_ZBL_H
#define MD_PAIR_ZBL_H

#include "pair/pairwise.h"

enum {
    MD_ZBL_CHARGES = MD_OWN_CONSTANTS,
    MD_ZBL_PER_LENGTH,
    MD_ZBL_INNER,
    MD_ZBL_CUBIC,
    MD_ZBL_QUARTIC
};

/* The screening function is the sum of weight exp(-rate r / length). */
#define MD_ZBL_TERMS(X)                                                                            \
    X(0.02817, 0.20162) X(0.28022, 0.4029) X(0.50986, 0.94229) X(0.18175, 3.1998)

QN_KERNEL_INLINE md_pair_terms md_zbl(const qn_pack *c, qn_pack r2, qn_mask near) {
    const qn_pack square = qn_pack_select(near, r2, qn_pack_of(1)), per_r = qn_pack_rsqrt(square);
    const qn_pack r = square * per_r, x = qn_pack_min(r * c[MD_ZBL_PER_LENGTH], qn_pack_of(200));
    qn_pack screen = qn_pack_of(0), decay = screen, e;
#define MD_ZBL_ADD(weight, rate)                                                                   \
    e = qn_pack_exp(-(rate)*x);                                                                    \
    screen = qn_pack_fma(qn_pack_of(weight), e, screen);                                           \
    decay = qn_pack_fma(qn_pack_of((weight) * (rate)), e, decay);
    MD_ZBL_TERMS(MD_ZBL_ADD)
    const qn_pack bare = c[MD_ZBL_CHARGES] * per_r,
                  t = qn_pack_max(r - c[MD_ZBL_INNER], qn_pack_of(0));
    const qn_pack force = bare * (decay * c[MD_ZBL_PER_LENGTH] + screen * per_r) -
                          t * t * (3 * c[MD_ZBL_CUBIC] + 4 * c[MD_ZBL_QUARTIC] * t);
    const qn_pack energy = bare * screen + t * t * t * (c[MD_ZBL_CUBIC] + c[MD_ZBL_QUARTIC] * t);
    const md_pair_terms terms = {qn_pack_keep(near, c[MD_SCALE] * force * per_r),
                                 qn_pack_keep(near, energy)};
    return terms;
}

#if QN_PASS_HOST
static inline void md_zbl_constants(const md_pair_setting *setting, double *c) {
    const double *z = setting->coeffs.of, r = setting->coeffs.cutoff, t = r - setting->inner;
    c[MD_SCALE] = 1;
    c[MD_ZBL_CHARGES] = setting->coulomb * z[0] * z[1];
    c[MD_ZBL_PER_LENGTH] = (pow(z[0], 0.23) + pow(z[1], 0.23)) / 0.4685;
    c[MD_ZBL_INNER] = setting->inner;

    /* The unswitched energy and its derivatives at the cutoff. */
    double value = 0, slope = 0, curvature = 0, decay, term;
#define MD_ZBL_ADD_AT_CUTOFF(weight, rate)                                                         \
    decay = (rate)*c[MD_ZBL_PER_LENGTH];                                                           \
    term = c[MD_ZBL_CHARGES] * (weight)*exp(-decay * r) / r;                                       \
    value += term;                                                                                 \
    slope -= term * (decay + 1 / r);                                                               \
    curvature += term * ((decay + 1 / r) * (decay + 1 / r) + 1 / (r * r));
    MD_ZBL_TERMS(MD_ZBL_ADD_AT_CUTOFF)
    c[MD_OFFSET] = value - t * slope / 2 + t * t * curvature / 12;
    c[MD_ZBL_CUBIC] = t > 0 ? (t * curvature - 3 * slope) / (3 * t * t) : 0;
    c[MD_ZBL_QUARTIC] = t > 0 ? (2 * slope - t * curvature) / (4 * t * t * t) : 0;
}

static const md_pairwise_style md_zbl_style = {.short_name = "zbl",
                                               .count = 2,
                                               .coeffs = {"Zi", "Zj"},
                                               .mixes = true,
                                               .of_nuclei = true,
                                               .flops = 160,
                                               .constants = md_zbl_constants};
#endif

#endif
