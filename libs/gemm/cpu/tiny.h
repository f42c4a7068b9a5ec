/* Dense square matrices of up to twelve rows. A register tile would spend most of its
 * time on loop control and on partial vectors, so the common sizes have straight-line code. */
#ifndef GEMM_CPU_TINY_H
#define GEMM_CPU_TINY_H

#include "products.h"

/* Runs the products if they are of that kind, and says whether they were. */
bool TYPED(qn_gemm_tiny)(const products *all);

#endif
