/* Other CPU libraries on the same problem, for comparison. They take row-major matrices, of which A
 * and B may be transposed, in host memory. */
#ifndef GEMM_PEERS_H
#define GEMM_PEERS_H

#include <quern/gemm.h>

extern const bool gemm_xsmm_is_built, gemm_blas_is_built;

qn_status gemm_multiply_with_xsmm(qn_exec *exec, const qn_gemm *gemm) QN_MUST_CHECK;
qn_status gemm_multiply_with_blas(qn_exec *exec, const qn_gemm *gemm) QN_MUST_CHECK;

/* Whether there is anything to multiply. The peers leave the other cases to Quern::gemm. */
static inline bool gemm_has_products(const qn_gemm *gemm) {
    return gemm->batch > 0 && gemm->m > 0 && gemm->n > 0 && gemm->k > 0 &&
           qn_gemm_rounded(gemm->precision, gemm->alpha) != 0;
}

/* An operand with `columns` columns, in BLAS's terms. */
typedef struct {
    bool transposed;
    int leading;
    int64_t stride_bytes;
} gemm_peer_operand;

static inline gemm_peer_operand gemm_peer_view(const qn_gemm *gemm, qn_gemm_strides strides,
                                               int64_t columns) {
    const bool transposed = strides.column != 1 || strides.row < columns;
    return (gemm_peer_operand){transposed, (int)(transposed ? strides.column : strides.row),
                               strides.batch * qn_gemm_element_bytes(gemm->precision)};
}

#endif
