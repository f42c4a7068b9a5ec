/* A pack of vectors in space. */
#ifndef MD_SYSTEM_VECTORS_H
#define MD_SYSTEM_VECTORS_H

#include <quern/pack.h>

typedef struct {
    qn_pack x, y, z;
} md_vectors;

QN_INLINE qn_pack md_square(md_vectors d) {
    return qn_pack_fma(d.z, d.z, qn_pack_fma(d.x, d.x, d.y * d.y));
}

QN_INLINE qn_pack md_inner(md_vectors a, md_vectors b) {
    return qn_pack_fma(a.z, b.z, qn_pack_fma(a.x, b.x, a.y * b.y));
}

/* sum + factor d */
QN_INLINE md_vectors md_add_scaled(md_vectors sum, qn_pack factor, md_vectors d) {
    const md_vectors result = {qn_pack_fma(factor, d.x, sum.x), qn_pack_fma(factor, d.y, sum.y),
                               qn_pack_fma(factor, d.z, sum.z)};
    return result;
}

#endif
