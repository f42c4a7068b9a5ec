/* Dirichlet conditions.
 *
 * miniFE solves for its boundary values too: their rows get the value as right-hand side. It clears
 * the zero faces first, so the rim of the face x = 1 has the value 1, yet its neighbours see 0. */
#include <quern/kernel.h>

#include "assembly/assemble.h"
#include "mesh/points.h"

typedef struct {
    fem_node_lattice lattice;
    bool solves_for_values, has_sparse, has_diagonals;
    fem_sparse_matrix sparse;
    qn_f64_2d diagonals;
    qn_f64_1d load, diagonal;
} fix_rows_args;
QN_DECLARE_KERNEL(fix_rows);

QN_KERNEL_3D(fix_rows, k, z, y, x) {
    const int64_t row = fem_node_index(&k->lattice, x, y, z);
    if (k->load.extent[0] > 0)
        qn_at(k->load, row) = k->solves_for_values && x == k->lattice.unknown.hi[0];
    if (k->diagonal.extent[0] > 0) qn_at(k->diagonal, row) = 1;
    if (k->has_diagonals) qn_at(k->diagonals, 0, row) = 1;
    if (k->has_sparse) {
        const fem_sparse_row entries = fem_sparse_row_of(&k->sparse, row);
        const int32_t column = (int32_t)row;
        int64_t entry;
        fem_sparse_find(&k->sparse, &entries, 1, &column, &entry);
        qn_at(k->sparse.values, entry) = 1;
    }
}

typedef struct {
    fem_node_lattice lattice;
    fem_mesh_spec spec;
    fem_problem_kind kind;
    qn_f64_1d state;
} lift_values_args;
QN_DECLARE_KERNEL(lift_values);

QN_KERNEL_3D(lift_values, k, z, y, x) {
    const qn_box *unknown = &k->lattice.unknown;
    double value;
    if (k->kind == FEM_PROBLEM_MINIFE) {
        value = x == unknown->hi[0] && y >= unknown->lo[1] && y < unknown->hi[1] &&
                z >= unknown->lo[2] && z < unknown->hi[2];
    } else {
        double at[3];
        fem_mesh_point(&k->spec, x, y, z, at);
        value = fem_exact_solution(k->kind, at[0], at[1], at[2]);
    }
    qn_at(k->state, fem_node_index(&k->lattice, x, y, z)) = value;
}

typedef struct {
    fem_node_lattice lattice;
    qn_const_f64_1d step;
    qn_f64_1d state;
} add_step_args;
QN_DECLARE_KERNEL(add_step);

QN_SIMD_KERNEL_3D(add_step, k, z, y, x) {
    const int64_t i = fem_node_index(&k->lattice, x, y, z);
    qn_at(k->state, i) += qn_at(k->step, i);
}

#if QN_PASS_HOST

qn_status fem_boundary_fix_rows(const fem_assembly_job *job) {
    const fem_operator *op = job->op;
    const fem_node_lattice *lattice = &op->space->lattice;
    qn_box faces[FEM_SHELL_BOXES];
    fem_box_shell(lattice->owned, lattice->unknown, faces);
    for (int f = 0; f < FEM_SHELL_BOXES; f++)
        QN_TRY(qn_launch(op->space->exec, fix_rows, fem_box_shape(faces[f]), .lattice = *lattice,
                         .solves_for_values = op->equation.kind == FEM_PROBLEM_MINIFE,
                         .has_sparse = job->matrix && fem_form_is_sparse(op->form),
                         .has_diagonals = job->matrix && op->form == FEM_FORM_DIAGONALS,
                         .sparse = op->sparse, .diagonals = op->diagonals, .load = job->load,
                         .diagonal = job->diagonal));
    return QN_OK;
}

qn_status fem_boundary_lift(const fem_node_space *space, fem_problem_kind kind, qn_f64_1d state) {
    qn_box faces[FEM_SHELL_BOXES];
    fem_box_shell(space->lattice.used, space->lattice.unknown, faces);
    for (int f = 0; f < FEM_SHELL_BOXES; f++)
        QN_TRY(qn_launch(space->exec, lift_values, fem_box_shape(faces[f]),
                         .lattice = space->lattice, .spec = space->layout.spec, .kind = kind,
                         .state = state));
    return QN_OK;
}

qn_status fem_boundary_add_step(const fem_node_space *space, qn_const_f64_1d step,
                                qn_f64_1d state) {
    const qn_box nodes = qn_box_intersection(space->lattice.owned, space->lattice.unknown);
    QN_TRY(qn_launch(space->exec, add_step, fem_box_shape(nodes), .lattice = space->lattice,
                     .step = step, .state = state));
    return fem_space_share(space, state);
}

#endif
