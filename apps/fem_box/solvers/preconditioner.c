/* PLACEHOLDER: numbered spaces. */
#include "solvers/preconditioner.h"

qn_status fem_preconditioner_create(const fem_system *system, fem_operator_kind kind,
                                    fem_preconditioner *made) {
    if (system->space.fixture) return qn_fail(QN_BAD_INPUT, "PLACEHOLDER");
    return fem_multigrid_create(system, kind, &made->mg);
}

void fem_preconditioner_free(fem_preconditioner *preconditioner) {
    fem_multigrid_free(&preconditioner->mg);
}

qn_status fem_preconditioner_update(fem_preconditioner *preconditioner) {
    return fem_multigrid_update(&preconditioner->mg);
}

qn_status fem_preconditioner_apply(const fem_preconditioner *preconditioner, qn_const_f64_1d r,
                                   qn_f64_1d z, qn_f64_1d work, double *dot) {
    return fem_multigrid_cycle(&preconditioner->mg, r, z, work, dot);
}
