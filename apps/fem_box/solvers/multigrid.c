#include "solvers/multigrid.h"

#include <stdlib.h>

#include <quern/kernel.h>

typedef struct {
    double weight;
    qn_const_f64_1d inverse_diagonal, load, product;
    qn_f64_1d solution;
} sweep_args;

typedef sweep_args first_sweep_args, next_sweep_args, last_sweep_args;
QN_DECLARE_KERNEL(first_sweep);
QN_DECLARE_KERNEL(next_sweep);
QN_DECLARE_REDUCE(last_sweep, qn_sum_f64);

QN_SIMD_KERNEL(first_sweep, k, i) {
    qn_at(k->solution, i) = k->weight * qn_at(k->inverse_diagonal, i) * qn_at(k->load, i);
}

QN_KERNEL_INLINE double relaxed(const sweep_args *k, int64_t i) {
    return qn_at(k->solution, i) +
           k->weight * qn_at(k->inverse_diagonal, i) * (qn_at(k->load, i) - qn_at(k->product, i));
}

QN_SIMD_KERNEL(next_sweep, k, i) {
    qn_at(k->solution, i) = relaxed(k, i);
}

QN_SIMD_REDUCE_KERNEL(last_sweep, k, i, dot, qn_sum_f64) {
    const double value = relaxed(k, i);
    *dot += value * qn_at(k->load, i);
    qn_at(k->solution, i) = value;
}

#if QN_PASS_HOST

struct fem_multigrid_level {
    fem_system system;
    fem_smoother smoothing;
    fem_level_transfer transfer; /* from the level above */
    qn_f64_1d load, solution, product;
    fem_multigrid_level *coarse;
};

bool fem_multigrid_coarser(const fem_mesh_spec *spec, int64_t elements[3]) {
    const double near_finest = 1.4;
    int64_t finest = 0;
    for (int axis = 0; axis < 3; axis++) finest = QN_MAX(finest, fem_mesh_intervals(spec, axis));
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = fem_mesh_intervals(spec, axis);
        const bool halved = count > 2 && near_finest * (double)count > (double)finest;
        elements[axis] = halved ? qn_ceil_div(count, 2) : count;
    }
    return finest > 2;
}

/* Up to this many nodes, one rank does a level's work sooner than several that exchange its ghosts.
 * A GPU's kernels then take a few microseconds each. The check back end has a small limit, so that
 * small tests gather in several stages. */
static double most_gathered_nodes(qn_backend backend) {
    return backend == QN_BACKEND_CUDA ? 150000 : backend == QN_BACKEND_CHECK ? 100 : 1000;
}

bool fem_multigrid_next_layout(qn_backend backend, const fem_mesh_layout *fine,
                               fem_mesh_layout *coarse) {
    /* Groups grow no faster than levels shrink, which bounds the ranks that any one gathers from.
     */
    const double most_growth = 8;
    int64_t count[3];
    if (!fem_multigrid_coarser(&fine->spec, count)) return false;
    const double nodes = (double)((count[0] + 1) * (count[1] + 1) * (count[2] + 1));
    const double wanted = fine->ranks * fmin(most_gathered_nodes(backend) / nodes, 1);
    const double gathered = fmin(fmax(wanted, fine->gathered), most_growth * fine->gathered);
    *coarse = fem_layout_coarsen(fine, count, (int)gathered);
    return true;
}

static bool owns_nodes(const fem_system *system) {
    return qn_box_volume(system->space.layout.owned) > 0;
}

/* Local, since coarse levels are decomposed by node. */
static qn_status assemble_level(const fem_system *fine, fem_operator_kind kind,
                                fem_multigrid_level *level) {
    fem_system *system = &level->system;
    fem_node_space *space = &system->space;
    qn_exec *exec = space->exec;
    const fem_equation equation = {.kind = fine->op.equation.kind};
    QN_TRY(fem_fixture_create(exec, space->comm, &space->layout, &system->fixture));
    QN_TRY(fem_operator_create(space, equation, kind, fine->op.tuned, &system->op));
    QN_TRY(fem_space_vector(space, "coarse inverse diagonal", &system->inverse_diagonal));

    fem_assembly_job job;
    QN_TRY(fem_system_prepare(system, (qn_const_f64_1d){0}, (qn_f64_1d){0}, false, &job));
    QN_TRY(fem_assemble(&system->fixture, &job));
    QN_TRY(fem_system_finish(system, &job));
    fem_fixture_free(exec, &system->fixture);

    level->smoothing = fem_smoother_for(&space->layout.spec);
    QN_TRY(fem_space_vector(space, "coarse load", &level->load));
    QN_TRY(fem_space_vector(space, "coarse solution", &level->solution));
    return fem_space_vector(space, "coarse product", &level->product);
}

qn_status fem_multigrid_create(const fem_system *fine, fem_operator_kind kind, fem_multigrid *mg) {
    qn_exec *exec = fine->space.exec;
    qn_comm *comm = fine->space.comm;
    *mg = (fem_multigrid){.fine = fine,
                          .smoothing = fem_smoother_for(&fine->space.layout.spec),
                          .levels = 1,
                          .owners = {owns_nodes(fine)}};
    QN_TRY(
        qn_view_create(exec, &mg->unused_energy, "smoother energy", QN_DEVICE, FEM_ENERGY_TERMS));
    fem_multigrid_level **next = &mg->coarse;
    const fem_node_space *above = &fine->space;
    fem_mesh_layout layout;
    while (fem_multigrid_next_layout(qn_exec_backend(exec), &above->layout, &layout)) {
        fem_multigrid_level *level = *next = calloc(1, sizeof *level);
        if (!level) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a multigrid level");
        fem_node_space *space = &level->system.space;
        space->layout = layout;
        QN_TRY(fem_space_create(exec, comm, fem_unknown_nodes(fine->op.equation.kind, &layout.spec),
                                space));
        if (owns_nodes(&level->system)) QN_TRY(assemble_level(fine, kind, level));
        QN_TRY(fem_transfer_create(above, space, &level->transfer));
        mg->owners[mg->levels++] = owns_nodes(&level->system);
        above = space;
        next = &level->coarse;
    }
    qn_comm_reduce(comm, QN_OP_SUM, QN_I32, mg->owners, mg->levels);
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
        free(level);
    }
    qn_view_free(exec, &mg->unused_energy);
    *mg = (fem_multigrid){0};
}

/* One level's part in a cycle. */
typedef struct {
    const fem_system *system;
    const fem_smoother *smoothing;
    const fem_multigrid_level *coarse;
    qn_const_f64_1d load;
    qn_f64_1d solution, product;
    double *dot; /* NULL below the finest level */
} visit;

static qn_shape nodes_of(const visit *at) {
    return qn_range(at->system->space.nodes.begin, at->system->space.nodes.end);
}

static sweep_args sweep_of(const visit *at, int number) {
    return (sweep_args){.weight = at->smoothing->weight[number],
                        .inverse_diagonal = at->system->inverse_diagonal.ro,
                        .load = at->load,
                        .product = at->product.ro,
                        .solution = at->solution};
}

/* If there is a coarser level, this ends with the product that its load needs. */
static qn_status smooth_before(const fem_multigrid *mg, const visit *at) {
    const fem_operator *op = &at->system->op;
    qn_exec *exec = op->space->exec;
    double *energy = mg->unused_energy.data;
    QN_TRY(qn_launch_with(exec, first_sweep, nodes_of(at), sweep_of(at, 0)));
    for (int s = 1; s < at->smoothing->sweeps; s++) {
        QN_TRY(fem_operator_apply(op, at->solution, at->product, energy));
        QN_TRY(qn_launch_with(exec, next_sweep, nodes_of(at), sweep_of(at, s)));
    }
    return at->coarse ? fem_operator_apply(op, at->solution, at->product, energy) : QN_OK;
}

static qn_status smooth_after(const fem_multigrid *mg, const visit *at) {
    const fem_operator *op = &at->system->op;
    qn_exec *exec = op->space->exec;
    double *energy = mg->unused_energy.data;
    bool shared = at->coarse && at->coarse->transfer.corrects_ghosts;
    for (int s = at->smoothing->sweeps - 1; s >= 0; s--, shared = false) {
        QN_TRY(shared ? fem_operator_apply_shared(op, at->solution.ro, at->product, energy)
                      : fem_operator_apply(op, at->solution, at->product, energy));
        QN_TRY(s == 0 && at->dot ? qn_reduce_with(exec, last_sweep, nodes_of(at), at->dot,
                                                  QN_DEVICE, sweep_of(at, s))
                                 : qn_launch_with(exec, next_sweep, nodes_of(at), sweep_of(at, s)));
    }
    return QN_OK;
}

/* A rank with no nodes on a coarse level passes through it, since it may own some further down. On
 * the finest it still has its part of the dot product to give. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static qn_status cycle(const fem_multigrid *mg, const visit *at) {
    const bool smooths = at->dot || owns_nodes(at->system);
    if (smooths) QN_TRY(smooth_before(mg, at));
    const fem_multigrid_level *coarse = at->coarse;
    if (coarse) {
        const visit below = {&coarse->system,
                             &coarse->smoothing,
                             coarse->coarse,
                             coarse->load.ro,
                             coarse->solution,
                             coarse->product,
                             NULL};
        QN_TRY(fem_transfer_restrict(&coarse->transfer, at->load, at->product.ro, coarse->load));
        QN_TRY(cycle(mg, &below));
        QN_TRY(fem_transfer_prolong(&coarse->transfer, coarse->solution, at->solution));
    }
    return smooths ? smooth_after(mg, at) : QN_OK;
}

qn_status fem_multigrid_cycle(const fem_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                              qn_f64_1d work, double *dot) {
    const visit finest = {mg->fine, &mg->smoothing, mg->coarse, r, z, work, dot};
    return cycle(mg, &finest);
}

#endif
