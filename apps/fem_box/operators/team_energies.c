#include "operators/team_energies.h"

#include <quern/kernel.h>

typedef struct {
    qn_const_f64_1d energies;
} add_energies_args;
QN_DECLARE_REDUCE(add_energies, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(add_energies, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->energies, i);
}

#if QN_PASS_HOST

qn_status fem_energies_borrow(qn_exec *exec, int64_t teams, qn_f64_1d *energies) {
    void *block = NULL;
    QN_TRY(qn_workspace(exec, teams * (int64_t)sizeof(double), &block));
    return qn_view_wrap(exec, energies, "team energies", QN_DEVICE, block, teams);
}

qn_status fem_energies_add(qn_exec *exec, qn_const_f64_1d energies, double *sum) {
    return qn_reduce_device(exec, add_energies, energies.extent[0], sum, .energies = energies);
}

#endif
