/* Jacobi's weights for a tensor operator that is never assembled. */
#ifndef FEM_SOLVERS_TENSOR_DIAGONAL_H
#define FEM_SOLVERS_TENSOR_DIAGONAL_H

#include "solvers/system.h"

QN_BEGIN_C

/* Collective. Fills the system's inverse diagonal, with zero at ghosts and Dirichlet nodes. */
qn_status fem_find_tensor_weights(const fem_system *system) QN_MUST_CHECK;

QN_END_C

#endif
