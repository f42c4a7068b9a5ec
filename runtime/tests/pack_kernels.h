/* Each iteration tries every operation of pack.h on random lanes, beside plain C. */
#ifndef PACK_KERNELS_H
#define PACK_KERNELS_H

#include <quern/quern.h>

/* The result is the last line of pack_kernels.c whose expectation failed, or below 1. */
typedef struct {
    qn_const_f64_1d table; /* of PACK_TABLE rising whole numbers, from 0 */
} try_packs_args;
QN_DECLARE_REDUCE(try_packs, qn_max_i64);

enum { PACK_TABLE = 64 };

#endif
