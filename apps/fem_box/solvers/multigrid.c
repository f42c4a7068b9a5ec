#include "solvers/multigrid.h"

#include <stdlib.h>

#include "solvers/spectrum.h"
#include "solvers/sweeps.h"

struct fem_multigrid_level {
    qn_i32_1d ticks[3]; /* the mesh's, where kernels can read them too */
    fem_system system;
    fem_smoother smoothing;
    fem_level_transfer transfer; /* from the level above */
    qn_f64_1d load, solution, product;
    fem_multigrid_level *coarse;
};

fem_operator_kind fem_multigrid_coarse_kind(fem_operator_kind kind, fem_problem_kind problem) {
    const fem_operator_form form = fem_operator_form_of(kind, (fem_equation){.kind = problem});
    return form == FEM_FORM_SEPARABLE ? kind : FEM_OPERATOR_STORED;
}

static bool owns_nodes(const fem_system *system) {
    return qn_box_volume(system->space.layout.owned) > 0;
}

static qn_status lay_out_level(const fem_system *fine, const fem_mesh_layout *layout,
                               fem_multigrid_level *level) {
    qn_exec *exec = fine->space.exec;
    fem_node_space *space = &level->system.space;
    fem_mesh_spec *spec = &space->layout.spec;
    space->layout = *layout;
    for (int axis = 0; axis < 3; axis++) {
        if (!spec->ticks[axis]) continue;
        qn_i32_1d *ticks = &level->ticks[axis];
        QN_TRY(qn_view_create(exec, ticks, "coarse planes", QN_PINNED | QN_UNINITIALIZED,
                              spec->elements[axis] + 1));
        for (int64_t t = 0; t < ticks->extent[0]; t++) qn_at(*ticks, t) = spec->ticks[axis][t];
        spec->ticks[axis] = ticks->data;
    }
    return fem_space_create(exec, fine->space.comm, fem_unknown_nodes(fine->op.equation.kind, spec),
                            space);
}

/* Local, since coarse levels are decomposed by node. */
static qn_status assemble_level(const fem_system *fine, fem_operator_kind kind,
                                fem_multigrid_level *level) {
    fem_system *system = &level->system;
    fem_node_space *space = &system->space;
    qn_exec *exec = space->exec;
    const fem_equation equation = {.kind = fine->op.equation.kind};
    QN_TRY(fem_fixture_create(exec, space->comm, &space->layout, &system->fixture));
    QN_TRY(fem_operator_create(space, equation, fem_multigrid_coarse_kind(kind, equation.kind),
                               fine->op.tuned, &system->op));
    QN_TRY(fem_space_vector(space, "coarse inverse diagonal", &system->inverse_diagonal));

    fem_assembly_job job;
    QN_TRY(fem_system_prepare(system, (qn_const_f64_1d){0}, (qn_f64_1d){0}, false, &job));
    QN_TRY(fem_assemble(&system->fixture, &job));
    QN_TRY(fem_system_finish(system, &job));
    fem_fixture_free(exec, &system->fixture);

    QN_TRY(fem_space_vector(space, "coarse load", &level->load));
    QN_TRY(fem_space_vector(space, "coarse solution", &level->solution));
    return fem_space_vector(space, "coarse product", &level->product);
}

qn_status fem_multigrid_create(const fem_system *fine, fem_operator_kind kind, fem_multigrid *mg) {
    qn_exec *exec = fine->space.exec;
    const fem_node_space *above = &fine->space;
    *mg = (fem_multigrid){.fine = fine,
                          .smoothing = fem_smoother_for(&above->layout.spec),
                          .levels = 1,
                          .owners = {owns_nodes(fine)}};
    QN_TRY(
        qn_view_create(exec, &mg->unused_energy, "smoother energy", QN_DEVICE, FEM_ENERGY_TERMS));
    QN_TRY(fem_hierarchy_create(qn_exec_backend(exec), &above->layout, &mg->meshes));
    for (fem_multigrid_level **next = &mg->coarse; mg->levels < mg->meshes.levels; mg->levels++) {
        fem_multigrid_level *level = *next = calloc(1, sizeof *level);
        if (!level) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a multigrid level");
        const fem_node_space *space = &level->system.space;
        QN_TRY(lay_out_level(fine, &mg->meshes.level[mg->levels], level));
        level->smoothing = fem_smoother_for(&space->layout.spec);
        if (owns_nodes(&level->system)) QN_TRY(assemble_level(fine, kind, level));
        QN_TRY(fem_transfer_create(above, space, &level->transfer));
        mg->owners[mg->levels] = owns_nodes(&level->system);
        above = space;
        next = &level->coarse;
    }
    qn_comm_reduce(fine->space.comm, QN_OP_SUM, QN_I32, mg->owners, mg->levels);
    return QN_OK;
}

void fem_multigrid_free(fem_multigrid *mg) {
    if (!mg->fine) return;
    qn_exec *exec = mg->fine->space.exec;
    for (fem_multigrid_level *level = mg->coarse; level; level = level->coarse)
        fem_transfer_free(&level->transfer);
    while (mg->coarse) {
        fem_multigrid_level *level = mg->coarse;
        mg->coarse = level->coarse;
        qn_view_free(exec, &level->load);
        qn_view_free(exec, &level->solution);
        qn_view_free(exec, &level->product);
        fem_system_free(&level->system);
        for (int axis = 0; axis < 3; axis++) qn_view_free(exec, &level->ticks[axis]);
        free(level);
    }
    fem_hierarchy_free(&mg->meshes);
    qn_view_free(exec, &mg->unused_energy);
    *mg = (fem_multigrid){0};
}

static qn_status measure_weights(const fem_system *system, fem_smoother *smoothing) {
    if (!smoothing->guessed) return QN_OK;
    double high = 0;
    QN_TRY(fem_estimate_eigenvalue(system, NULL, NULL, NULL, &high));
    *smoothing = fem_smoother_below(high, smoothing->sweeps);
    return QN_OK;
}

qn_status fem_multigrid_update(fem_multigrid *mg) {
    QN_TRY(measure_weights(mg->fine, &mg->smoothing));
    for (fem_multigrid_level *level = mg->coarse; level; level = level->coarse)
        QN_TRY(measure_weights(&level->system, &level->smoothing));
    return QN_OK;
}

/* A rank with no nodes on a coarse level passes through it, since it may own some further down. On
 * the finest it still has its part of the dot product to give. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static qn_status cycle(fem_level_visit at, const fem_multigrid_level *coarse) {
    const bool smooths = at.dot || owns_nodes(at.system);
    if (smooths) QN_TRY(fem_smooth_before(&at));
    if (coarse) {
        const fem_level_visit below = {.system = &coarse->system,
                                       .smoothing = &coarse->smoothing,
                                       .load = coarse->load.ro,
                                       .solution = coarse->solution,
                                       .product = coarse->product,
                                       .energy = at.energy};
        if (smooths) QN_TRY(fem_smooth_product(&at));
        QN_TRY(fem_transfer_restrict(&coarse->transfer, at.load, at.product.ro, coarse->load));
        QN_TRY(cycle(below, coarse->coarse));
        QN_TRY(fem_transfer_prolong(&coarse->transfer, coarse->solution, at.solution));
    }
    return smooths ? fem_smooth_after(&at, coarse && coarse->transfer.corrects_ghosts) : QN_OK;
}

qn_status fem_multigrid_cycle(const fem_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                              qn_f64_1d work, double *dot) {
    const fem_level_visit finest = {mg->fine, &mg->smoothing,         r,  z,
                                    work,     mg->unused_energy.data, dot};
    return cycle(finest, mg->coarse);
}
