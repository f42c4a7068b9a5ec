/* The rest of pack.h, for any other instruction set. */
#ifndef QUERN_DETAIL_PACK_GENERIC_H
#define QUERN_DETAIL_PACK_GENERIC_H

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    unsigned bits = 0;
    QN_EACH_LANE(lane) bits |= (unsigned)mask[lane] & 1U << lane;
    return bits;
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    qn_mask mask = {0};
    QN_EACH_LANE(lane) mask[lane] = 0 - (uint64_t)(bits >> lane & 1);
    return mask;
}

QN_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    return qn_pack_keep(mask, 1 / a);
}

QN_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    return 1 / qn_pack_sqrt(a);
}

/* Each lane that is left out pulls all those above it down by one, or pushes them up. */
QN_INLINE qn_pack qn_pack_compress(unsigned bits, qn_pack a) {
    for (int gap = QN_PACK - 2; gap >= 0; gap--) {
        qn_pack moved = a;
        for (int lane = gap; lane + 1 < QN_PACK; lane++) moved[lane] = a[lane + 1];
        a = qn_pack_select(qn_mask_of_bits(0 - (bits >> gap & 1)), a, moved);
    }
    return a;
}

QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    for (int gap = 0; gap + 1 < QN_PACK; gap++) {
        qn_pack moved = a;
        for (int lane = gap; lane + 1 < QN_PACK; lane++) moved[lane + 1] = a[lane];
        a = qn_pack_select(qn_mask_of_bits(0 - (bits >> gap & 1)), a, moved);
    }
    return qn_pack_keep(qn_mask_of_bits(bits), a);
}

QN_INLINE qn_pack qn_pack_sums(const qn_pack *rows) {
    qn_pack columns[QN_PACK];
    QN_EACH_LANE(lane) columns[lane] = rows[lane];
    qn_pack_transpose(columns);
    for (int lane = 1; lane < QN_PACK; lane++) columns[0] += columns[lane];
    return columns[0];
}

QN_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack column[4]) {
    for (int n = 0; n < 4; n++) column[n] = qn_pack_gather(table + n, at * 4);
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return (a & UINT32_MAX) * n;
}

#endif
