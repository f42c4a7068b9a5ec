#include "solvers/system.h"

#include <quern/kernel.h>

typedef struct {
    node_lattice lattice;
    qn_f64_1d diagonal;
} invert_diagonal_args;
QN_DECLARE_KERNEL(invert_diagonal);

QN_SIMD_KERNEL_3D(invert_diagonal, k, z, y, x) {
    const int64_t i = lattice_index(&k->lattice, x, y, z);
    qn_at(k->diagonal, i) = 1 / qn_at(k->diagonal, i);
}

#if QN_PASS_HOST

qn_status system_prepare(fem_system *system, qn_const_f64_1d state, qn_f64_1d load, bool again,
                         assembly_job *job) {
    system->op.action.state = state;
    *job = (assembly_job){.op = &system->op,
                          .matrix = true,
                          .state = state,
                          .load = load,
                          .diagonal = system->inverse_diagonal};
    if (!again) return QN_OK;
    QN_TRY(operator_clear(&system->op));
    QN_TRY(qn_view_fill(system->space.exec, load, 0));
    return qn_view_fill(system->space.exec, system->inverse_diagonal, 0);
}

qn_status system_finish(const fem_system *system, const assembly_job *job) {
    const node_space *space = &system->space;
    QN_TRY(boundary_fix_rows(job));
    if (system->inverse_diagonal.extent[0] == 0) return QN_OK;
    return qn_launch(space->exec, invert_diagonal, box_shape(space->lattice.owned),
                     .lattice = space->lattice, .diagonal = system->inverse_diagonal);
}

void system_free(fem_system *system) {
    qn_exec *exec = system->space.exec;
    if (exec) {
        qn_view_free(exec, &system->inverse_diagonal);
        operator_free(&system->op);
        fixture_free(exec, &system->fixture);
    }
    space_free(&system->space);
}

#endif
