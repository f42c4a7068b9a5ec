/* Elementary functions that give the same bits on every back end, and that vectorise.
 *
 * The C and CUDA libraries round log, exp, sin and cos differently, and a vector loop's forms
 * differ from its remainder's. These use only operations that IEEE 754 defines exactly, with every
 * fused multiply-add written out so that a compiler has none left to choose. */
#ifndef QUERN_ELEMENTARY_H
#define QUERN_ELEMENTARY_H

#include <math.h>
#include <string.h>

#include <quern/portable.h>

QN_INLINE uint64_t qn_bits_of_f64(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

QN_INLINE double qn_f64_of_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* An integer below 2^52 as a double, without the conversion instruction that AVX2 lacks. */
QN_INLINE double qn_f64_of_u52(uint64_t n) {
    return qn_f64_of_bits(n | 0x4330000000000000U) - 4503599627370496.0;
}

/* The natural logarithm, within 2 ulp, of a positive, finite x that is not subnormal. */
QN_INLINE double qn_log(double x) {
    /* x = 2^e m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s). */
    const uint64_t one = 0x3FF0000000000000U, root_half = 0x3FE6A09E667F3BCDU;
    const uint64_t shifted = qn_bits_of_f64(x) + (one - root_half);
    const double e = qn_f64_of_u52(shifted >> 52) - 1023.0;
    const double m = qn_f64_of_bits((shifted & 0x000FFFFFFFFFFFFFU) + root_half);
    const double f = m - 1.0, s = f / (m + 1.0), z = s * s;
    double series = 2.0 / 21;
    series = fma(series, z, 2.0 / 19);
    series = fma(series, z, 2.0 / 17);
    series = fma(series, z, 2.0 / 15);
    series = fma(series, z, 2.0 / 13);
    series = fma(series, z, 2.0 / 11);
    series = fma(series, z, 2.0 / 9);
    series = fma(series, z, 2.0 / 7);
    series = fma(series, z, 2.0 / 5);
    series = fma(series, z, 2.0 / 3);
    const double log_m = fma(s, fma(series, z, -f), f); /* as 2s = f - sf, and f is exact */
    return fma(e, 0.6931471805599453, fma(e, 2.3190468138462996e-17, log_m));
}

/* e to the power x, within 1 ulp, for |x| <= 708. */
QN_INLINE double qn_exp(double x) {
    /* x = k log 2 + r with |r| <= log(2) / 2, and the result is 2^k e^r. */
    const double rounder = 6755399441055744.0; /* adding it leaves the nearest integer's bits */
    const double rounded = fma(x, 1.4426950408889634, rounder), k = rounded - rounder;
    const double r = fma(k, -2.3190468138462996e-17, fma(k, -0.6931471805599453, x));
    double series = 1.0 / 6227020800.0;
    series = fma(series, r, 1.0 / 479001600.0);
    series = fma(series, r, 1.0 / 39916800.0);
    series = fma(series, r, 1.0 / 3628800.0);
    series = fma(series, r, 1.0 / 362880.0);
    series = fma(series, r, 1.0 / 40320.0);
    series = fma(series, r, 1.0 / 5040.0);
    series = fma(series, r, 1.0 / 720.0);
    series = fma(series, r, 1.0 / 120.0);
    series = fma(series, r, 1.0 / 24.0);
    series = fma(series, r, 1.0 / 6.0);
    series = fma(series, r, 0.5);
    series = fma(series, r, 1.0);
    return qn_f64_of_bits(qn_bits_of_f64(fma(series, r, 1.0)) + (qn_bits_of_f64(rounded) << 52));
}

typedef struct {
    double cos, sin;
} qn_direction;

/* The cosine and sine of 2 pi turns, each within 3e-16, for |turns| < 2^48. */
QN_INLINE qn_direction qn_direction_of_turns(double turns) {
    const double rounder = 6755399441055744.0; /* adding it leaves the nearest integer's bits */
    const double rounded = fma(turns, 4.0, rounder);
    const uint64_t quadrant = qn_bits_of_f64(rounded);
    const double x = fma(turns, 4.0, rounder - rounded) * 1.5707963267948966, z = x * x;
    double odd = -1.0 / 1307674368000.0, even = 1.0 / 20922789888000.0;
    odd = fma(odd, z, 1.0 / 6227020800.0);
    odd = fma(odd, z, -1.0 / 39916800.0);
    odd = fma(odd, z, 1.0 / 362880.0);
    odd = fma(odd, z, -1.0 / 5040.0);
    odd = fma(odd, z, 1.0 / 120.0);
    odd = fma(odd, z, -1.0 / 6.0);
    even = fma(even, z, -1.0 / 87178291200.0);
    even = fma(even, z, 1.0 / 479001600.0);
    even = fma(even, z, -1.0 / 3628800.0);
    even = fma(even, z, 1.0 / 40320.0);
    even = fma(even, z, -1.0 / 720.0);
    even = fma(even, z, 1.0 / 24.0);
    even = fma(even, z, -0.5);
    const uint64_t sine = qn_bits_of_f64(fma(x * z, odd, x));
    const uint64_t cosine = qn_bits_of_f64(fma(even, z, 1.0));
    const uint64_t swap = (sine ^ cosine) & (0 - (quadrant & 1));
    const qn_direction direction = {qn_f64_of_bits(cosine ^ swap ^ ((quadrant + 1) >> 1 << 63)),
                                    qn_f64_of_bits(sine ^ swap ^ (quadrant >> 1 << 63))};
    return direction;
}

#endif
