/* The blocks of random.h, for a pack of ids at a time. Left to vectorise Philox themselves,
 * compilers shuffle its words between lane widths and multiply all 64 bits. */
#ifndef QUERN_RANDOM_PACK_H
#define QUERN_RANDOM_PACK_H

#include <quern/pack.h>
#include <quern/random.h>

/* For n < QN_PACK, stores in first[n] and second[n] the block qn_random_block_at(key, id[n], index)
 * of a key whose salt is salt[n] more. */
QN_INLINE void qn_random_blocks(qn_random_key key, const int64_t *id, const int32_t *salt,
                                uint32_t index, uint64_t *first, uint64_t *second) {
    /* A word is the low half of a lane, and the high half may hold anything. */
    const qn_pack_u64 zero = {0};
    qn_pack_u64 a, d = zero;
    memcpy(&a, id, sizeof a);
    QN_EACH_LANE(lane) qn_pack_lane(d, lane) = (uint32_t)salt[lane];
    qn_pack_u64 b = a >> 32, c = zero + index;
    d += key.salt;
    QN_UNROLL(10)
    for (uint32_t round = 0; round < 10; round++) {
        const qn_pack_u64 of_a = qn_pack_u64_multiply(a, PHILOX_M4x32_0);
        const qn_pack_u64 of_c = qn_pack_u64_multiply(c, PHILOX_M4x32_1);
        a = of_c >> 32 ^ b ^ (key.low + round * PHILOX_W32_0);
        c = of_a >> 32 ^ d ^ (key.high + round * PHILOX_W32_1);
        b = of_c;
        d = of_a;
    }
    a = (a & UINT32_MAX) | b << 32;
    c = (c & UINT32_MAX) | d << 32;
    memcpy(first, &a, sizeof a);
    memcpy(second, &c, sizeof c);
}

#endif
