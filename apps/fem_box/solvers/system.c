#include "solvers/system.h"

#include <quern/kernel.h>

typedef struct {
    fem_node_lattice lattice;
    qn_f64_1d diagonal;
} invert_diagonal_args;
QN_DECLARE_KERNEL(invert_diagonal);

QN_SIMD_KERNEL_3D(invert_diagonal, k, z, y, x) {
    const int64_t i = fem_node_index(&k->lattice, x, y, z);
    qn_at(k->diagonal, i) = 1 / qn_at(k->diagonal, i);
}

#if QN_PASS_HOST

qn_status fem_system_lay_out(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                             fem_problem_kind kind, fem_system *system) {
    fem_node_space *space = &system->space;
    const qn_box unknown = fem_unknown_nodes(kind, &layout->spec);
    space->layout = *layout;
    space->exec = exec;
    QN_TRY(fem_fixture_create(exec, comm, &space->layout, &system->fixture));
    if (layout->spec.numbering == FEM_LEXICOGRAPHIC)
        return fem_space_create(exec, comm, unknown, space);
    return fem_space_create_numbered(exec, comm, unknown, fem_components_of(kind), &system->fixture,
                                     space);
}

qn_status fem_system_prepare(fem_system *system, qn_const_f64_1d state, qn_f64_1d load, bool again,
                             fem_assembly_job *job) {
    QN_TRY(fem_operator_linearise(&system->op, state));
    *job = (fem_assembly_job){.op = &system->op,
                              .matrix = true,
                              .state = state,
                              .load = load,
                              .diagonal = system->inverse_diagonal};
    if (!again) return QN_OK;
    QN_TRY(fem_operator_clear(&system->op));
    QN_TRY(qn_view_fill(system->space.exec, load, 0));
    return qn_view_fill(system->space.exec, system->inverse_diagonal, 0);
}

qn_status fem_system_finish(const fem_system *system, const fem_assembly_job *job) {
    const fem_node_space *space = &system->space;
    QN_TRY(fem_boundary_fix_rows(job));
    if (system->inverse_diagonal.extent[0] == 0) return QN_OK;
    return qn_launch(space->exec, invert_diagonal, fem_box_shape(space->lattice.owned),
                     .lattice = space->lattice, .diagonal = system->inverse_diagonal);
}

void fem_system_free(fem_system *system) {
    qn_exec *exec = system->space.exec;
    if (exec) {
        qn_view_free(exec, &system->inverse_diagonal);
        fem_operator_free(&system->op);
        fem_fixture_free(exec, &system->fixture);
    }
    fem_space_free(&system->space);
}

#endif
