/* The patch test. Elements of any shape hold a linear function exactly, so with a constant
 * conductivity its residual vanishes at the inner nodes. On skewed elements that takes the cross
 * terms, and unlike the error it shows a small fault on a coarse mesh. */
#ifndef FEM_ASSEMBLY_PATCH_H
#define FEM_ASSEMBLY_PATCH_H

#include "assembly/assemble.h"

QN_BEGIN_C

/* Collective. Gives that residual's 2-norm, and overwrites both vectors. */
qn_status fem_patch_test(const fem_box_fixture *fixture, const fem_node_space *space,
                         qn_f64_1d state, qn_f64_1d load, double *residual) QN_MUST_CHECK;

QN_END_C

#endif
