/* Loads and stores of a pack's first lanes, where their number is a constant power of two. Unlike a
 * masked one, a narrow access is split between cache lines only if its own lanes are. */
#ifndef GEMM_CPU_NARROW_H
#define GEMM_CPU_NARROW_H

#include "precision.h"

#if defined(__AVX512F__)
#define WIDENED(quarter) _mm512_castps128_ps512(quarter)
#define LOWEST_16_BYTES(pack) _mm512_castps512_ps128((__m512)(pack))
#elif defined(__AVX__)
#define WIDENED(half) _mm256_castps128_ps256(half)
#define LOWEST_16_BYTES(pack) _mm256_castps256_ps128((__m256)(pack))
#endif

/* The other lanes are of no use. */
QN_INLINE real_pack load_narrow(const real *from, int lanes) {
    if (lanes == LANES) return PACK(load)(from);
#if defined(__AVX__)
    const size_t bytes = lanes * sizeof(real);
#if defined(__AVX512F__)
    if (bytes == 32) return (real_pack)_mm512_castps256_ps512(_mm256_loadu_ps((const float *)from));
#endif
    return (real_pack)WIDENED(bytes == 16  ? _mm_loadu_ps((const float *)from)
                              : bytes == 8 ? (__m128)_mm_loadu_si64(from)
                                           : _mm_load_ss((const float *)from));
#else
    real_pack value = {0};
    UNROLLED(lane, lanes) value[lane] = from[lane];
    return value;
#endif
}

QN_INLINE void store_narrow(real *to, real_pack value, int lanes) {
    if (lanes == LANES) {
        PACK(store)(to, value);
        return;
    }
#if defined(__AVX__)
    const size_t bytes = lanes * sizeof(real);
#if defined(__AVX512F__)
    if (bytes == 32) _mm256_storeu_ps((float *)to, _mm512_castps512_ps256((__m512)value));
#endif
    if (bytes == 16) _mm_storeu_ps((float *)to, LOWEST_16_BYTES(value));
    if (bytes == 8) _mm_storeu_si64(to, (__m128i)LOWEST_16_BYTES(value));
    if (bytes == 4) _mm_store_ss((float *)to, LOWEST_16_BYTES(value));
#else
    UNROLLED(lane, lanes) to[lane] = value[lane];
#endif
}

/* Arithmetic on the first lanes, with an operand in memory. Intel's cores do that as one operation,
 * and have more ports for narrow loads than for whole ones. The compilers would share the load
 * between its uses instead, and widen it. */
#if defined(__AVX512VL__) && GEMM_BITS == 64 && !IS_ZEN

enum { FOLDS_LOADS = 1 };

QN_INLINE real_pack fma_narrow(const real *factor, real_pack b, real_pack sum, int lanes) {
    if (lanes == 8) __asm__("vfmadd231pd %2%{1to8%}, %1, %0" : "+v"(sum) : "v"(b), "m"(*factor));
    if (lanes == 4) __asm__("vfmadd231pd %2%{1to4%}, %t1, %t0" : "+v"(sum) : "v"(b), "m"(*factor));
    if (lanes == 2) __asm__("vfmadd231pd %2%{1to2%}, %x1, %x0" : "+v"(sum) : "v"(b), "m"(*factor));
    if (lanes == 1) __asm__("vfmadd231sd %2, %x1, %x0" : "+v"(sum) : "v"(b), "m"(*factor));
    return sum;
}

QN_INLINE real_pack add_narrow(real_pack sum, const real *from, int lanes) {
    if (lanes == 8) sum += PACK(load)(from);
    if (lanes == 4) __asm__("vaddpd %1, %t0, %t0" : "+v"(sum) : "m"(*(const real(*)[4])from));
    if (lanes == 2) __asm__("vaddpd %1, %x0, %x0" : "+v"(sum) : "m"(*(const real(*)[2])from));
    if (lanes == 1) __asm__("vaddsd %1, %x0, %x0" : "+v"(sum) : "m"(*from));
    return sum;
}

#else

enum { FOLDS_LOADS = 0 };

QN_INLINE real_pack fma_narrow(const real *factor, real_pack b, real_pack sum,
                               QN_UNUSED int lanes) {
    return PACK(fma)(PACK(of)(*factor), b, sum);
}

QN_INLINE real_pack add_narrow(real_pack sum, const real *from, int lanes) {
    return sum + load_narrow(from, lanes);
}

#endif

#endif
