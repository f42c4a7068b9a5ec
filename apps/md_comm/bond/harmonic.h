/* bond_style harmonic: K (r - r0)^2. */
#ifndef MD_BOND_HARMONIC_H
#define MD_BOND_HARMONIC_H

#include "system/tally.h"

enum { MD_HARMONIC_K, MD_HARMONIC_R0 };

QN_KERNEL_INLINE md_pair_terms md_harmonic(const qn_pack *c, qn_pack r2, qn_mask live) {
    const qn_mask apart = qn_pack_less_masked(live, qn_pack_of(0), r2);
    const qn_pack per_r =
        qn_pack_keep(apart, qn_pack_rsqrt(qn_pack_select(apart, r2, qn_pack_of(1))));
    const qn_pack stretch = qn_pack_fma(r2, per_r, -c[MD_HARMONIC_R0]);
    const md_pair_terms terms = {-2 * c[MD_HARMONIC_K] * stretch * per_r,
                                 qn_pack_keep(live, c[MD_HARMONIC_K] * stretch * stretch)};
    return terms;
}

#endif
