#include "solvers/lattice_cycle.h"

#include <quern/kernel.h>

typedef struct {
    fem_node_lattice from, to;
    int64_t from_offset, to_offset; /* of the component */
    qn_const_f64_1d in;
    qn_f64_1d out;
} renumber_vector_args;
QN_DECLARE_KERNEL(renumber_vector);

QN_KERNEL_3D(renumber_vector, k, z, y, x) {
    qn_at(k->out, k->to_offset + fem_node_index(&k->to, x, y, z)) =
        qn_at(k->in, k->from_offset + fem_node_index(&k->from, x, y, z));
}

#if QN_PASS_HOST

static qn_status assemble_hex8(fem_problem_kind kind, bool tuned, fem_lattice_cycle *cycle) {
    const fem_node_space *numbered = cycle->numbered;
    fem_system *system = &cycle->system;
    fem_mesh_layout layout = numbered->layout;
    layout.spec.numbering = FEM_LEXICOGRAPHIC;
    fem_assembly_job job;
    QN_TRY(fem_system_lay_out(numbered->exec, numbered->comm, &layout, kind, system));
    QN_TRY(fem_operator_create(&system->space, (fem_equation){.kind = kind}, FEM_OPERATOR_STORED,
                               tuned, &system->op));
    QN_TRY(fem_space_vector(&system->space, "hex8 inverse diagonal", &system->inverse_diagonal));
    QN_TRY(fem_system_prepare(system, (qn_const_f64_1d){0}, (qn_f64_1d){0}, false, &job));
    QN_TRY(fem_assemble(&system->fixture, &job));
    QN_TRY(fem_system_finish(system, &job));
    fem_fixture_free(numbered->exec, &system->fixture);
    return QN_OK;
}

qn_status fem_lattice_cycle_create(const fem_node_space *numbered, fem_problem_kind kind,
                                   bool tuned, fem_lattice_cycle *cycle) {
    const fem_node_space *space = &cycle->system.space;
    *cycle = (fem_lattice_cycle){.numbered = numbered};
    QN_TRY(assemble_hex8(fem_lattice_problem(kind), tuned, cycle));
    QN_TRY(fem_multigrid_create(&cycle->system, FEM_OPERATOR_STORED, &cycle->mg));
    QN_TRY(fem_multigrid_update(&cycle->mg));
    QN_TRY(fem_space_vector(space, "hex8 load", &cycle->load));
    QN_TRY(fem_space_vector(space, "hex8 solution", &cycle->solution));
    QN_TRY(fem_space_vector(space, "hex8 product", &cycle->product));
    return qn_view_create(space->exec, &cycle->unused_dot, "hex8 energy", QN_DEVICE, 1);
}

void fem_lattice_cycle_free(fem_lattice_cycle *cycle) {
    if (!cycle->numbered) return;
    qn_f64_1d *views[] = {&cycle->load, &cycle->solution, &cycle->product, &cycle->unused_dot};
    for (int v = 0; v < QN_COUNT_OF(views); v++) qn_view_free(cycle->numbered->exec, views[v]);
    fem_multigrid_free(&cycle->mg);
    fem_system_free(&cycle->system);
    *cycle = (fem_lattice_cycle){0};
}

qn_status fem_lattice_cycle_apply(const fem_lattice_cycle *cycle, qn_const_f64_1d load,
                                  qn_f64_1d solution) {
    const fem_node_space *numbered = cycle->numbered, *space = &cycle->system.space;
    const qn_shape owned = fem_box_shape(space->lattice.owned);
    for (int component = 0; component < numbered->components; component++) {
        const int64_t offset = component * numbered->component_stride;
        QN_TRY(qn_launch(space->exec, renumber_vector, owned, .from = numbered->lattice,
                         .to = space->lattice, .from_offset = offset, .in = load,
                         .out = cycle->load));
        QN_TRY(fem_multigrid_cycle(&cycle->mg, cycle->load.ro, cycle->solution, cycle->product,
                                   cycle->unused_dot.data));
        QN_TRY(qn_launch(space->exec, renumber_vector, owned, .from = space->lattice,
                         .to = numbered->lattice, .to_offset = offset, .in = cycle->solution.ro,
                         .out = solution));
    }
    return QN_OK;
}

#endif
