/* Small dense square matrices. Their tiles are so short that addressing and loop control would take
 * a fifth of the time, so each size has code of its own. */
#ifndef GEMM_CPU_SQUARE_H
#define GEMM_CPU_SQUARE_H

#include "products.h"

/* Runs the products if they are of that kind, and says whether they were. */
bool TYPED(qn_gemm_squares)(const products *all);

#endif
