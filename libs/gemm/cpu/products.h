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
    bool packed;  /* a product is a pack of LANES matrices, and tiles lie across the batch */
    bool streams; /* the operands come from memory, so later products are prefetched */
    operand a, b, c;
    int64_t count, m, n, k;
    real alpha, beta;
} products;

#endif
