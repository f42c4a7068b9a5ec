/* Counting and finding the set bits of a word, in kernels and host code. */
#ifndef QUERN_BITS_H
#define QUERN_BITS_H

#include <quern/portable.h>

QN_INLINE int qn_count_bits(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}

/* The place of the lowest set bit, from 0, of a word that is not zero. */
QN_INLINE int qn_lowest_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __ffs((int)word) - 1;
#else
    return __builtin_ctz(word);
#endif
}

#endif
