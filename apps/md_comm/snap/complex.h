/* A pack of complex numbers. */
#ifndef MD_SNAP_COMPLEX_H
#define MD_SNAP_COMPLEX_H

#include <quern/pack.h>

/* A GPU loads both parts at once. */
typedef struct __attribute__((aligned(16))) {
    qn_pack re, im;
} md_complex;

QN_INLINE md_complex md_complex_of(qn_pack re, qn_pack im) {
    const md_complex z = {re, im};
    return z;
}

QN_INLINE md_complex md_real(double x) {
    return md_complex_of(qn_pack_of(x), qn_pack_of(0));
}

QN_INLINE md_complex md_conjugate(md_complex z) {
    return md_complex_of(z.re, -z.im);
}

QN_INLINE md_complex md_scaled(qn_pack factor, md_complex z) {
    return md_complex_of(factor * z.re, factor * z.im);
}

/* sum + factor z */
QN_INLINE md_complex md_plus_scaled(md_complex sum, qn_pack factor, md_complex z) {
    return md_complex_of(qn_pack_fma(factor, z.re, sum.re), qn_pack_fma(factor, z.im, sum.im));
}

QN_INLINE md_complex md_times(md_complex a, md_complex b) {
    return md_complex_of(qn_pack_fma(a.re, b.re, -(a.im * b.im)),
                         qn_pack_fma(a.re, b.im, a.im * b.re));
}

/* sum + a b */
QN_INLINE md_complex md_plus_times(md_complex sum, md_complex a, md_complex b) {
    return md_plus_scaled(md_plus_scaled(sum, a.re, b), a.im, md_complex_of(-b.im, b.re));
}

/* sum + Re(conj(a) b) */
QN_INLINE qn_pack md_plus_dot(qn_pack sum, md_complex a, md_complex b) {
    return qn_pack_fma(a.re, b.re, qn_pack_fma(a.im, b.im, sum));
}

#endif
