/* Sums of hashes, which tell whether two sets are the same wherever their members are. */
#ifndef MD_IO_HASH_H
#define MD_IO_HASH_H

#include "system/system.h"

/* Local. Mixes one more number into a hash. */
static inline uint64_t md_hash(uint64_t hash, int64_t number) {
    hash = (hash ^ (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* Over all ranks, modulo 2^64. The halves are summed apart, as signed sums must not overflow. */
static inline uint64_t md_sum_hashes(const md_system *sys, uint64_t own) {
    int64_t halves[2] = {(int64_t)(own >> 32), (int64_t)(own & UINT32_MAX)};
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_I64, halves, 2);
    return ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
}

#endif
