#include "solvers/p_multigrid.h"

#include <quern/kernel.h>

#include "solvers/tensor_diagonal.h"

typedef struct {
    qn_const_f64_1d load, solution;
} cycle_energy_args;
QN_DECLARE_REDUCE(cycle_energy, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(cycle_energy, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->load, i) * qn_at(k->solution, i);
}

typedef struct {
    qn_const_f32_1d scale;
    qn_const_f64_1d load;
    qn_f64_1d solution;
} solve_fixed_rows_args;
QN_DECLARE_KERNEL(solve_fixed_rows);

/* The sweeps leave out the rows of the identity, where miniFE's load is not zero. */
QN_KERNEL(solve_fixed_rows, k, node) {
    if (qn_at(k->scale, node) == 0) qn_at(k->solution, node) = qn_at(k->load, node);
}

#if QN_PASS_HOST

fem_p_plan fem_p_plan_for(fem_problem_kind kind, int order) {
    fem_p_plan plan = {.levels = 1,
                       .smoothed = 1,
                       .order = {order},
                       .between = fem_components_of(kind) == 1 ? FEM_PROBLEM_BP5 : FEM_PROBLEM_BP6};
    if (fem_is_projection(kind)) return plan;
    /* At order 1 the lattice's matrix is the operator's own, unless that is collocated. */
    if (order == 1 && fem_integral_of(kind) == FEM_COLLOCATED_DIFFUSION)
        plan.order[plan.levels++] = 1;
    while (order > 1) plan.order[plan.levels++] = order /= 2;
    plan.smoothed = plan.levels - 1;
    return plan;
}

/* Chebyshev's polynomial shrinks an error by cosh(2 sweeps / sqrt(high / low)). This many sweeps
 * for each unit of that root about halve it, and CG does the rest as cheaply as more would. */
static const double sweeps_per_root = 0.6;

/* The errors that the next level cannot see reach down to the operator's weakest direction, which
 * is weaker than the strongest by about the square of the distortion. The factor is fitted to the
 * cycle's least eigenvalue on sheared meshes. */
static double root_of_range(const fem_p_level *level) {
    const double on_cubes = 2, factor = 0.4 * sqrt(level->system->space.lattice.order);
    if (fem_is_projection(level->system->op.equation.kind)) return on_cubes;
    return fmin(on_cubes + factor * level->schwarz.distortion, FEM_MAX_SWEEPS / sweeps_per_root);
}

static qn_status make_smoother(fem_p_level *level) {
    QN_TRY(fem_schwarz_create(level->system, level->restriction, &level->schwarz));
    level->smoothing.sweeps = (int)fmax(round(sweeps_per_root * root_of_range(level)), 2);
    return QN_OK;
}

static qn_status scale_by_schwarz(const void *schwarz, qn_f64_1d r, qn_f64_1d z) {
    return fem_schwarz_apply(
        schwarz, (fem_schwarz_sweep){
                     .weight = 1, .from_zero = true, .load = r.ro, .product = r, .solution = z});
}

static qn_status fit_smoother(fem_p_level *level, const qn_f64_1d spare[FEM_LANCZOS_VECTORS]) {
    qn_f64_1d vectors[FEM_LANCZOS_VECTORS];
    for (int v = 0; v < FEM_LANCZOS_VECTORS; v++)
        vectors[v] = qn_view_range(spare[v], 0, level->system->space.length);
    double high = 0;
    QN_TRY(fem_schwarz_update(&level->schwarz, vectors[0]));
    QN_TRY(
        fem_estimate_eigenvalue(level->system, scale_by_schwarz, &level->schwarz, vectors, &high));
    level->smoothing =
        fem_chebyshev(high / pow(root_of_range(level), 2), high, level->smoothing.sweeps);
    return QN_OK;
}

static qn_status find_restriction(fem_p_level *level) {
    const fem_operator *op = &level->system->op;
    if (op->form == FEM_FORM_TENSOR) {
        level->restriction = &op->tensor.data.restriction;
        return QN_OK;
    }
    level->restriction = &level->own_restriction;
    return fem_restriction_create(&level->system->space, &level->own_restriction);
}

/* Only the bake-off problems have levels between. Collocation and recomputed geometry keep those
 * small. */
static qn_status make_operator(fem_problem_kind kind, bool tuned, fem_system *system) {
    QN_TRY(fem_operator_create(&system->space, (fem_equation){.kind = kind},
                               FEM_OPERATOR_RECOMPUTED, tuned, &system->op));
    QN_TRY(fem_space_vector(&system->space, "coarse inverse diagonal", &system->inverse_diagonal));
    return fem_find_tensor_weights(system);
}

static fem_p_side side_of(const fem_p_level *level) {
    return (fem_p_side){&level->system->space, level->restriction};
}

static qn_status make_coarse_level(fem_p_multigrid *mg, int number) {
    const fem_system *fine = mg->level[0].system;
    const bool smoothed = number < mg->plan.smoothed;
    fem_p_level *level = &mg->level[number];
    const fem_node_space *space = &level->own.space;
    fem_mesh_spec spec = fine->space.layout.spec;
    spec.order = mg->plan.order[number];
    const fem_mesh_layout layout =
        fem_layout_of(&spec, fine->space.layout.rank, fine->space.layout.ranks);
    level->system = &level->own;
    QN_TRY(fem_system_lay_out(fine->space.exec, fine->space.comm, &layout, fine->op.equation.kind,
                              &level->own));
    if (smoothed) QN_TRY(make_operator(mg->plan.between, fine->op.tuned, &level->own));
    QN_TRY(find_restriction(level));
    fem_fixture_drop_tables(space->exec, &level->own.fixture);
    level->transfer = fem_p_transfer_between(side_of(level - 1), side_of(level));
    if (smoothed) {
        QN_TRY(make_smoother(level));
        QN_TRY(fem_space_vector(space, "coarse product", &level->product));
    }
    QN_TRY(fem_space_vector(space, "coarse load", &level->load));
    return fem_space_vector(space, "coarse solution", &level->solution);
}

qn_status fem_p_multigrid_create(const fem_system *fine, fem_p_multigrid *mg) {
    const fem_problem_kind kind = fine->op.equation.kind;
    const fem_p_plan plan = fem_p_plan_for(kind, fine->space.lattice.order);
    *mg = (fem_p_multigrid){.plan = plan, .level = {{.system = fine}}};
    QN_TRY(qn_view_create(fine->space.exec, &mg->unused_energy, "smoother energy", QN_DEVICE,
                          FEM_ENERGY_TERMS));
    if (plan.smoothed > 0) {
        QN_TRY(find_restriction(mg->level));
        QN_TRY(make_smoother(mg->level));
    }
    for (int number = 1; number < plan.levels; number++) QN_TRY(make_coarse_level(mg, number));
    if (plan.smoothed == plan.levels) return QN_OK;
    return fem_lattice_cycle_create(&mg->level[plan.smoothed].system->space, kind, fine->op.tuned,
                                    &mg->bottom);
}

void fem_p_multigrid_free(fem_p_multigrid *mg) {
    if (!mg->level->system) return;
    qn_exec *exec = mg->level->system->space.exec;
    fem_lattice_cycle_free(&mg->bottom);
    for (fem_p_level *level = mg->level; level < mg->level + mg->plan.levels; level++) {
        qn_view_free(exec, &level->load);
        qn_view_free(exec, &level->solution);
        qn_view_free(exec, &level->product);
        fem_schwarz_free(&level->schwarz);
        fem_restriction_free(exec, &level->own_restriction);
        fem_system_free(&level->own);
    }
    qn_view_free(exec, &mg->unused_energy);
    *mg = (fem_p_multigrid){0};
}

qn_status fem_p_multigrid_update(fem_p_multigrid *mg, const qn_f64_1d spare[FEM_LANCZOS_VECTORS]) {
    /* The finest comes last, so that the vectors are left with zeros between their components. */
    for (int number = mg->plan.smoothed - 1; number >= 0; number--)
        QN_TRY(fit_smoother(&mg->level[number], spare));
    return QN_OK;
}

/* The bake-off problems' operator can leave out the dot product. */
static qn_status multiply(const fem_p_multigrid *mg, const fem_p_level *level,
                          const fem_schwarz_sweep *sweep) {
    const fem_operator *op = &level->system->op;
    return fem_operator_apply(op, sweep->solution, sweep->product,
                              fem_is_bake_off(op->equation.kind) ? NULL : mg->unused_energy.data);
}

static qn_status smooth(const fem_p_multigrid *mg, const fem_p_level *level,
                        fem_schwarz_sweep sweep, bool from_zero) {
    for (int s = 0; s < level->smoothing.sweeps; s++) {
        sweep.weight = level->smoothing.weight[s];
        sweep.from_zero = from_zero && s == 0;
        if (!sweep.from_zero) QN_TRY(multiply(mg, level, &sweep));
        QN_TRY(fem_schwarz_apply(&level->schwarz, sweep));
    }
    return QN_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static qn_status cycle(const fem_p_multigrid *mg, int number, fem_schwarz_sweep at) {
    if (number == mg->plan.smoothed)
        return fem_lattice_cycle_apply(&mg->bottom, at.load, at.solution);
    const fem_p_level *level = &mg->level[number], *coarse = level + 1;
    QN_TRY(smooth(mg, level, at, true));
    if (number + 1 == mg->plan.levels) return QN_OK;
    QN_TRY(multiply(mg, level, &at));
    QN_TRY(fem_p_restrict(&coarse->transfer, at.load, at.product.ro, coarse->load));
    QN_TRY(cycle(mg, number + 1,
                 (fem_schwarz_sweep){.load = coarse->load.ro,
                                     .product = coarse->product,
                                     .solution = coarse->solution}));
    QN_TRY(fem_p_prolong(&coarse->transfer, coarse->solution, at.solution));
    return smooth(mg, level, at, false);
}

qn_status fem_p_multigrid_cycle(const fem_p_multigrid *mg, qn_const_f64_1d r, qn_f64_1d z,
                                qn_f64_1d work, double *dot) {
    const fem_node_space *space = &mg->level->system->space;
    QN_TRY(cycle(mg, 0, (fem_schwarz_sweep){.load = r, .product = work, .solution = z}));
    if (mg->plan.smoothed > 0 && !fem_is_bake_off(mg->level->system->op.equation.kind))
        QN_TRY(qn_launch(space->exec, solve_fixed_rows, space->fixture->owned_nodes,
                         .scale = mg->level->schwarz.scale.ro, .load = r, .solution = z));
    return qn_reduce_device(space->exec, cycle_energy, space->nodes.end, dot, .load = r,
                            .solution = z.ro);
}

#endif
