/* Evenly spaced products whose operands the vector code can use where they lie. */
#ifndef GEMM_CPU_PRODUCTS_H
#define GEMM_CPU_PRODUCTS_H

#include "precision.h"

#include <quern/gemm.h>

/* A place or a distance in each of A, B and C. */
typedef struct {
    int64_t a, b, c;
} per_operand;

/* Where an operand's products lie in the caller's array, in bytes, even if a copy is being used. */
typedef struct {
    int64_t address, stride;
} stream;

typedef struct {
    real *data;
    qn_gemm_strides strides; /* `batch` steps to the next product; `pack` is not used */
    stream source;
} operand;

typedef struct {
    real alpha, beta;
    bool are_one, scales, adds; /* both are 1; alpha is not 1; beta is not 0 */
} factors;

QN_INLINE factors factors_of(real alpha, real beta) {
    return (factors){alpha, beta, alpha == 1 && beta == 1, alpha != 1, beta != 0};
}

typedef struct {
    bool packed;  /* a product is a pack of LANES matrices, and tiles lie across the batch */
    bool streams; /* the operands come from memory, so later products are prefetched */
    operand a, b, c;
    int64_t count, m, n, k;
    int64_t lanes; /* the matrices in each pack; a ragged one has fewer than LANES */
    factors factors;
} products;

QN_INLINE per_operand in_bytes(int64_t a, int64_t b, int64_t c) {
    const int64_t size = sizeof(real);
    return (per_operand){a * size, b * size, c * size};
}

/* The least lead of a prefetch. From L2 it is short, since what lies past the last product may be
 * another thread's part of C. */
QN_INLINE int64_t lead_bytes(const products *all) {
    return all->streams ? 4 << 10 : 512;
}

/* The distances from one product to the next. */
QN_INLINE per_operand product_steps(const products *all) {
    return in_bytes(all->a.strides.batch, all->b.strides.batch, all->c.strides.batch);
}

#endif
