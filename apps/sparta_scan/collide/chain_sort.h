/* How a GPU's thread sorts a chain's members by id. They lie `stride` apart in scratch memory. */
#ifndef SPARTA_SCAN_COLLIDE_CHAIN_SORT_H
#define SPARTA_SCAN_COLLIDE_CHAIN_SORT_H

#include "collide/chains.h"

/* So many members are sorted in registers. A key has an id's leading bits above the member's slot.
 */
enum { SP_NETWORK = 24, SP_SLOT_BITS = 5 };

/* Batcher's odd-even merge sort (1968). Unrolled, it is a minimum and a maximum for each of its
 * comparisons, and has no branch. */
QN_KERNEL_INLINE void sp_sort_keys(uint32_t key[SP_NETWORK]) {
    QN_UNROLL(5)
    for (int merge = 0; merge < SP_SLOT_BITS; merge++) {
        QN_UNROLL(5)
        for (int stage = 0; stage < SP_SLOT_BITS; stage++) {
            const int run = 1 << merge, gap = run >> stage;
            QN_UNROLL(24)
            for (int low = 0; low < SP_NETWORK; low++) {
                const int high = low + gap;
                if (gap == 0 || high >= SP_NETWORK || low / (2 * run) != high / (2 * run) ||
                    ((low & gap) != 0) != (stage > 0))
                    continue;
                const uint32_t lower = QN_MIN(key[low], key[high]);
                key[high] = QN_MAX(key[low], key[high]);
                key[low] = lower;
            }
        }
    }
}

QN_KERNEL_INLINE uint32_t sp_short_id(const sp_chain_work *work, int32_t i) {
    return (uint32_t)qn_at(work->plan.particles.id, i);
}

/* Sorts the first members, and gives how many are surely in order: keys may be too short to tell
 * ids apart. */
QN_KERNEL_INLINE int32_t sp_sort_by_network(const sp_chain_work *work, int32_t *members,
                                            int32_t stride, int32_t count) {
    const int dropped = QN_MAX(work->id_bits + SP_SLOT_BITS - 32, 0);
    uint32_t key[SP_NETWORK];
    QN_UNROLL(24)
    for (int32_t n = 0; n < SP_NETWORK; n++)
        key[n] = n < count ? sp_short_id(work, members[n * stride]) : UINT32_MAX;
    QN_UNROLL(24)
    for (uint32_t n = 0; n < SP_NETWORK; n++) key[n] = key[n] >> dropped << SP_SLOT_BITS | n;
    sp_sort_keys(key);
    bool tied = false;
    if (dropped) {
        QN_UNROLL(24)
        for (int32_t n = 1; n < SP_NETWORK; n++)
            tied |= n < count && (key[n] ^ key[n - 1]) >> SP_SLOT_BITS == 0;
    }
    int32_t sorted[SP_NETWORK];
    QN_UNROLL(24)
    for (int32_t n = 0; n < SP_NETWORK; n++)
        sorted[n] = n < count ? members[(int32_t)(key[n] % (1 << SP_SLOT_BITS)) * stride] : 0;
    QN_UNROLL(24)
    for (int32_t n = 0; n < SP_NETWORK; n++)
        if (n < count) members[n * stride] = sorted[n];
    return tied ? 1 : SP_NETWORK;
}

/* Those that the network leaves are inserted. Their places are found by halving, as an id is
 * further away than a member. */
QN_KERNEL_INLINE void sp_sort_members(const sp_chain_work *work, int32_t *members, int32_t stride,
                                      int32_t count) {
    for (int32_t n = sp_sort_by_network(work, members, stride, count); n < count; n++) {
        const int32_t member = members[n * stride];
        const uint32_t id = sp_short_id(work, member);
        int32_t low = 0;
        for (int32_t high = n; low < high;) {
            const int32_t middle = (low + high) / 2;
            if (sp_short_id(work, members[middle * stride]) < id)
                low = middle + 1;
            else
                high = middle;
        }
        for (int32_t place = n; place > low; place--)
            members[place * stride] = members[(place - 1) * stride];
        members[low * stride] = member;
    }
}

#endif
