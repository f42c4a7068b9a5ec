#include "solvers/tensor_diagonal.h"

#include <quern/kernel.h>

typedef struct {
    qn_f64_1d diagonal;
} invert_tensor_diagonal_args;
QN_DECLARE_KERNEL(invert_tensor_diagonal);

QN_SIMD_KERNEL(invert_tensor_diagonal, k, i) {
    const double entry = qn_at(k->diagonal, i);
    qn_at(k->diagonal, i) = entry == 0 ? 0 : 1 / entry;
}

#if QN_PASS_HOST

qn_status fem_find_tensor_weights(const fem_system *system) {
    QN_TRY(fem_tensor_diagonal(&system->op.tensor, system->inverse_diagonal));
    return qn_launch(system->space.exec, invert_tensor_diagonal, system->space.nodes.end,
                     .diagonal = system->inverse_diagonal);
}

#endif
