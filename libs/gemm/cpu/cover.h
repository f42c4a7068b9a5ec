/* Covers evenly spaced products with register tiles, and runs them in an order that suits L1. */
#ifndef GEMM_CPU_COVER_H
#define GEMM_CPU_COVER_H

#include "products.h"

/* Limits on m and n. */
enum { MOST_ROWS = 192, MOST_PLAIN_COLUMNS = 256, MOST_PACKED_COLUMNS = 32 };

void TYPED(qn_gemm_cover)(const products *all);

#endif
