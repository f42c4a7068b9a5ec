/* pair_style morse: the potential of Morse (1929), D0 (e^2 - 2 e) with e = exp(-alpha (r - r0)). */
#ifndef MD_PAIR_MORSE_H
#define MD_PAIR_MORSE_H

#include "pair/pairwise.h"

enum { MD_MORSE_D0 = MD_OWN_CONSTANTS, MD_MORSE_ALPHA, MD_MORSE_ALPHA_R0 };

QN_KERNEL_INLINE md_pair_terms md_morse(const qn_pack *c, qn_pack r2, qn_mask near) {
    const qn_pack limit = qn_pack_of(700); /* of the exponential's argument */
    const qn_pack square = qn_pack_select(near, r2, qn_pack_of(1)), per_r = qn_pack_rsqrt(square);
    const qn_pack power = qn_pack_fma(-c[MD_MORSE_ALPHA], square * per_r, c[MD_MORSE_ALPHA_R0]);
    const qn_pack e =
        qn_pack_keep(near, qn_pack_exp(qn_pack_min(limit, qn_pack_max(-limit, power))));
    const md_pair_terms terms = {c[MD_SCALE] * per_r * qn_pack_fma(e, e, -e),
                                 c[MD_MORSE_D0] * e * (e - 2)};
    return terms;
}

#if QN_PASS_HOST
static inline void md_morse_constants(const md_pair_setting *setting, double *c) {
    const double *coeffs = setting->coeffs.of;
    c[MD_SCALE] = 2 * coeffs[0] * coeffs[1];
    c[MD_MORSE_D0] = coeffs[0];
    c[MD_MORSE_ALPHA] = coeffs[1];
    c[MD_MORSE_ALPHA_R0] = coeffs[1] * coeffs[2];
}

static const md_pairwise_style md_morse_style = {.short_name = "morse",
                                                 .count = 3,
                                                 .coeffs = {"D0", "alpha", "r0"},
                                                 .flops = 48,
                                                 .constants = md_morse_constants};
#endif

#endif
