/* The blocks of qn_random_block_at, for a vector of ids at a time. Left to vectorise Philox
 * themselves, compilers shuffle its words between lane widths and multiply all 64 bits. */
#ifndef SPARTA_SCAN_KERNELS_RANDOM_LANES_H
#define SPARTA_SCAN_KERNELS_RANDOM_LANES_H

#include <quern/random.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { RANDOM_LANES = QN_VECTOR_BYTES / sizeof(uint64_t) };

/* A word is the low half of a lane, and the high half may hold anything. */
typedef uint64_t word_lanes __attribute__((vector_size(QN_VECTOR_BYTES), may_alias));
typedef uint32_t salt_lanes __attribute__((vector_size(QN_VECTOR_BYTES / 2), may_alias));

QN_INLINE word_lanes word_products(word_lanes words, uint32_t factor) {
    const word_lanes factors = (word_lanes){0} + factor;
#if defined(__AVX512F__)
    return (word_lanes)_mm512_mul_epu32((__m512i)words, (__m512i)factors);
#elif defined(__AVX2__)
    return (word_lanes)_mm256_mul_epu32((__m256i)words, (__m256i)factors);
#else
    return (words & UINT32_MAX) * factors;
#endif
}

/* Block `index` for each of RANDOM_LANES ids, with that lane's salt added to the key's. The arrays
 * are aligned to a vector. */
QN_INLINE void draw_block_lanes(qn_random_key key, const int64_t *id, const int32_t *salt,
                                uint32_t index, uint64_t *first, uint64_t *second) {
    word_lanes a = *(const word_lanes *)id, b = a >> 32, c = (word_lanes){0} + index;
    word_lanes d = __builtin_convertvector(*(const salt_lanes *)salt, word_lanes) + key.salt;
    QN_UNROLL(10)
    for (uint32_t round = 0; round < 10; round++) {
        const word_lanes of_a = word_products(a, PHILOX_M4x32_0);
        const word_lanes of_c = word_products(c, PHILOX_M4x32_1);
        a = of_c >> 32 ^ b ^ (key.low + round * PHILOX_W32_0);
        c = of_a >> 32 ^ d ^ (key.high + round * PHILOX_W32_1);
        b = of_c;
        d = of_a;
    }
    *(word_lanes *)first = (a & UINT32_MAX) | b << 32;
    *(word_lanes *)second = (c & UINT32_MAX) | d << 32;
}

#endif
