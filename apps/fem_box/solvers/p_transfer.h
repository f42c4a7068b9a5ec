/* Interpolation between two orders on the same elements, and its transpose. Both spaces are
 * numbered, with the same components and Dirichlet faces. Dirichlet nodes take no part. */
#ifndef FEM_SOLVERS_P_TRANSFER_H
#define FEM_SOLVERS_P_TRANSFER_H

#include "operators/tensor/tensor.h"

QN_BEGIN_C

/* It borrows everything. */
typedef struct {
    const fem_node_space *space;
    const fem_restriction *restriction;
} fem_p_side;

typedef struct {
    fem_p_side fine, coarse;
    double value[FEM_MAX_NODES_1D][FEM_MAX_NODES_1D]; /* (fine node, coarse node) along an edge */
} fem_p_transfer;

fem_p_transfer fem_p_transfer_between(fem_p_side fine, fem_p_side coarse);

/* Collective. coarse = P^T (load - product), with zero ghosts. */
qn_status fem_p_restrict(const fem_p_transfer *transfer, qn_const_f64_1d load,
                         qn_const_f64_1d product, qn_f64_1d coarse) QN_MUST_CHECK;

/* Collective. fine += P coarse at the owned nodes. It updates the ghosts of `coarse`. */
qn_status fem_p_prolong(const fem_p_transfer *transfer, qn_f64_1d coarse,
                        qn_f64_1d fine) QN_MUST_CHECK;

QN_END_C

#endif
