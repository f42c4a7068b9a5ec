/* The rest of pack.h, for SVE of a fixed length. A mask is still a lane of ones or zeros, since
 * C has no & and | for predicates; QN_OP(predicate) makes one from it. */
#ifndef QUERN_DETAIL_PACK_SVE_H
#define QUERN_DETAIL_PACK_SVE_H

QN_INLINE svuint64_t qn_lane_weights(void) {
    return svlsl_u64_x(svptrue_b8(), svdup_n_u64(1), svindex_u64(0, 1));
}

QN_INLINE svbool_t qn_predicate_of_bits(unsigned bits) {
    return svcmpne_n_u64(svptrue_b8(), svand_n_u64_x(svptrue_b8(), qn_lane_weights(), bits), 0);
}

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    return (unsigned)svorv_u64(qn_pack_predicate(mask), qn_lane_weights());
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    return svdup_n_u64_z(qn_predicate_of_bits(bits), UINT64_MAX);
}

QN_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    return svdivr_n_f64_z(qn_pack_predicate(mask), a, 1);
}

QN_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    return 1 / qn_pack_sqrt(a);
}

QN_INLINE qn_pack qn_pack_compress(unsigned bits, qn_pack a) {
    return svcompact_f64(qn_predicate_of_bits(bits), a);
}

/* A lane takes the one that counts the bits below its own. */
QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    const svbool_t all = svptrue_b8();
    const svuint64_t below = svand_n_u64_x(all, svsub_n_u64_x(all, qn_lane_weights(), 1), bits);
    return svsel_f64(qn_predicate_of_bits(bits), svtbl_f64(a, svcnt_u64_x(all, below)),
                     svdup_n_f64(0));
}

/* Each round adds neighbouring lanes, and leaves half as many packs. */
QN_INLINE qn_pack qn_pack_sums(const qn_pack *rows) {
    qn_pack sums[QN_PACK];
    QN_EACH_LANE(lane) sums[lane] = rows[lane];
    QN_UNROLL(3)
    for (int packs = QN_PACK / 2; packs > 0; packs /= 2) {
        QN_UNROLL(4)
        for (int n = 0; n < packs; n++) {
            const qn_pack a = sums[2 * n], b = sums[2 * n + 1];
            sums[n] = svadd_f64_x(svptrue_b8(), svuzp1_f64(a, b), svuzp2_f64(a, b));
        }
    }
    return sums[0];
}

QN_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack column[4]) {
    for (int n = 0; n < 4; n++) column[n] = qn_pack_gather(table + n, at * 4);
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return svmul_n_u64_x(svptrue_b8(), svextw_u64_x(svptrue_b8(), a), n);
}

#endif
