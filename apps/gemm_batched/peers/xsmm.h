/* What the LIBXSMM routines have in common. */
#ifndef GEMM_PEERS_XSMM_H
#define GEMM_PEERS_XSMM_H

#include "routine.h"

#ifdef QUERN_HAVE_XSMM

#include <libxsmm.h>

static inline libxsmm_datatype gemm_xsmm_type(bool single) {
    return single ? LIBXSMM_DATATYPE_F32 : LIBXSMM_DATATYPE_F64;
}

static inline bool gemm_xsmm_takes_factors(const qn_gemm *gemm) {
    return gemm->alpha == 1 && (gemm->beta == 0 || gemm->beta == 1);
}

extern const gemm_routine gemm_xsmm_packed; /* from version 2 */

#endif

#endif
