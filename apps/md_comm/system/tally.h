/* The terms of pairs and of bonds, and their sums. */
#ifndef MD_SYSTEM_TALLY_H
#define MD_SYSTEM_TALLY_H

#include "system/common.h"
#include "system/vectors.h"

/* The force on atom i is `fpair` times its offset from j. */
typedef struct {
    qn_pack fpair, energy;
} md_pair_terms;

/* Sums over pairs: the energy, and the virial's xx, yy, zz, xy, xz and yz. */
typedef struct {
    double energy, virial[6];
    double beyond_table; /* EAM: atoms whose density is above the limit */
    double bond_energy;  /* apart from `energy`; the virial includes the bonds' */
} md_tally;

QN_DECLARE_VIEWS(md, tally, md_tally);

QN_INLINE void md_tally_init(md_tally *tally) {
    tally->energy = tally->beyond_table = tally->bond_energy = 0;
    for (int n = 0; n < 6; n++) tally->virial[n] = 0;
}

QN_INLINE void md_tally_join(md_tally *tally, const md_tally *other) {
    tally->energy += other->energy;
    tally->beyond_table += other->beyond_table;
    tally->bond_energy += other->bond_energy;
    for (int n = 0; n < 6; n++) tally->virial[n] += other->virial[n];
}

/* The same sums, lane by lane. */
typedef struct {
    qn_pack energy, virial[6];
} md_lane_tally;

QN_INLINE void md_tally_pairs(md_lane_tally *sums, md_pair_terms terms, md_vectors d) {
    const md_vectors f = {terms.fpair * d.x, terms.fpair * d.y, terms.fpair * d.z};
    const qn_pack force[6] = {f.x, f.y, f.z, f.x, f.x, f.y},
                  arm[6] = {d.x, d.y, d.z, d.y, d.z, d.z};
    sums->energy += terms.energy;
    QN_UNROLL(6)
    for (int n = 0; n < 6; n++) sums->virial[n] = qn_pack_fma(force[n], arm[n], sums->virial[n]);
}

/* Full lists see each pair twice, and so have a `share` of a half. */
QN_INLINE void md_tally_lanes(md_tally *tally, const md_lane_tally *sums, double share,
                              double unit) {
    tally->energy += share * qn_pack_sum(sums->energy);
    for (int n = 0; n < 6; n++) tally->virial[n] += share * unit * qn_pack_sum(sums->virial[n]);
}

/* Adds up the lanes that shared one atom's full list, and gives its force in every lane. The atom
 * takes half of each pair's energy and virial, unless `tally` is NULL. */
QN_INLINE md_vectors md_finish_atom(double unit, md_vectors sum, const md_lane_tally *lanes,
                                    md_tally *tally) {
    const md_vectors f = {qn_pack_of(unit * qn_pack_sum(sum.x)),
                          qn_pack_of(unit * qn_pack_sum(sum.y)),
                          qn_pack_of(unit * qn_pack_sum(sum.z))};
    if (tally) md_tally_lanes(tally, lanes, 0.5, unit);
    return f;
}

#endif
