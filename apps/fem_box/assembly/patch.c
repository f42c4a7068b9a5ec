#include "assembly/patch.h"

#include <quern/kernel.h>

#include "mesh/points.h"

typedef struct {
    fem_node_lattice lattice;
    fem_mesh_spec spec;
    qn_f64_1d state;
} fill_linear_args;
QN_DECLARE_KERNEL(fill_linear);

QN_KERNEL_3D(fill_linear, k, z, y, x) {
    double at[3];
    fem_mesh_point(&k->spec, x, y, z, at);
    qn_at(k->state, fem_node_index(&k->lattice, x, y, z)) = 0.4 * at[0] - 0.7 * at[1] + at[2];
}

#if QN_PASS_HOST

qn_status fem_patch_test(const fem_box_fixture *fixture, const fem_node_space *space,
                         qn_f64_1d state, qn_f64_1d load, double *residual) {
    const fem_mesh_spec *spec = &space->layout.spec;
    /* Without its reaction, FENL's equation is Laplace's. */
    const fem_operator laplacian = {.space = space, .equation = {.kind = FEM_PROBLEM_FENL}};
    const fem_assembly_job job = {.op = &laplacian, .state = state.ro, .load = load};
    QN_TRY(qn_launch(space->exec, fill_linear, fem_box_shape(space->lattice.used),
                     .lattice = space->lattice, .spec = *spec, .state = state));
    QN_TRY(qn_view_fill(space->exec, load, 0));
    QN_TRY(fem_assemble(fixture, &job));
    return fem_space_distance(space, fem_unknown_nodes(FEM_PROBLEM_MINIFE, spec), load.ro,
                              (qn_const_f64_1d){0}, residual);
}

#endif
