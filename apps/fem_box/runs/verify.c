#include "runs/verify.h"

#include <float.h>

#include <quern/reducer.h>

#include "assembly/errors.h"
#include "assembly/patch.h"
#include "basis/basis.h"
#include "mesh/numbering.h"
#include "mesh/points.h"
#include "runs/series.h"
#include "runs/trials.h"

/* The spacing of nodes along each axis, and how far a line along x may rise in y or z for a unit of
 * its way. */
typedef struct {
    double least[3], most[3];
    double shear[3];
} node_spacing;

/* The Kershaw map takes the middle planes from one extreme to the other in a sixth of x. */
static double steepest_shear(const fem_mesh_spec *mesh) {
    return fem_mesh_is_skewed(mesh) ? 6 * (1 - mesh->kershaw) : 0;
}

static node_spacing spacing_of(const fem_mesh_spec *mesh) {
    node_spacing spacing = {0};
    for (int axis = 0; axis < 3; axis++) {
        const fem_axis_survey survey = fem_survey_axis(mesh, axis);
        spacing.least[axis] = survey.least / mesh->order;
        spacing.most[axis] = survey.most / mesh->order;
        if (axis == 0 || !fem_mesh_is_skewed(mesh) || mesh->elements[axis] == 1) continue;
        spacing.least[axis] *= mesh->kershaw;
        spacing.most[axis] *= 2 - mesh->kershaw;
        spacing.shear[axis] = steepest_shear(mesh) * fmin((double)mesh->elements[0] / 6, 1);
    }
    return spacing;
}

/* How far apart neighbouring nodes may lie along an axis. */
static double extent_along(const node_spacing *h, int axis) {
    return h->most[axis] + h->shear[axis] * h->most[0];
}

/* Errors of about eps |A| |u| add up as a random walk. The rows of Dirichlet nodes do not count. */
double fem_rounding_floor(const fem_mesh_spec *mesh, int64_t updates) {
    const double conductivity_and_values = 16;
    const node_spacing h = spacing_of(mesh);
    double matrix_norm = 0;
    for (int axis = 0; axis < 3; axis++)
        matrix_norm += 4 * h.most[(axis + 1) % 3] * h.most[(axis + 2) % 3] / h.least[axis] *
                       (1 + h.shear[axis] * h.shear[axis]);
    return DBL_EPSILON * conductivity_and_values * matrix_norm *
           sqrt((double)qn_box_volume(fem_mesh_nodes(mesh)) * (double)(updates + 1));
}

double fem_newton_target(const fem_run *run) {
    return fmax(run->settings.newton.tolerance * run->step_residual[0],
                fem_rounding_floor(&run->settings.mesh, 0));
}

/* The largest error at the series' probes. */
static qn_status series_error(const fem_node_space *space, qn_const_f64_1d solution,
                              double *error) {
    const fem_mesh_spec *mesh = &space->layout.spec;
    double largest = 0;
    for (int probe = 0; probe < FEM_SERIES_PROBES; probe++) {
        int64_t node[3];
        double at[3], value = 0;
        fem_series_probe(mesh, probe, node);
        fem_mesh_point(mesh, node[0], node[1], node[2], at);
        if (!qn_box_contains(space->lattice.owned, node[0], node[1], node[2]) ||
            !qn_box_contains(space->lattice.unknown, node[0], node[1], node[2]))
            continue;
        const int64_t index =
            space->fixture ? fem_owned_node_number(mesh->numbering, mesh->order,
                                                   space->lattice.owned, node[0], node[1], node[2])
                           : fem_lattice_index(&space->lattice, node[0], node[1], node[2]);
        QN_TRY(qn_copy_bytes(space->exec, &value, QN_HOST, solution.data + index, QN_DEVICE,
                             sizeof value));
        qn_max_f64_add(&largest, fabs(value - fem_minife_series(at[0], at[1], at[2])));
    }
    *error = qn_comm_reduce_f64(space->comm, QN_OP_MAX, largest);
    return QN_OK;
}

static double relative(const fem_run *run, double norm) {
    return run->step_residual[0] == 0 ? norm : norm / run->step_residual[0];
}

/* Quadrature shares no code with the operators, so it checks them and CG, converged or not. */
static qn_status measure_linear_residual(const fem_run *run, fem_run_measures *measures) {
    const fem_node_space *space = &run->system.space;
    const fem_assembly_job job = {.op = &run->system.op, .state = run->state.ro, .load = run->load};
    const qn_box unknown = space->lattice.unknown;
    double residual = 0, gap = 0;
    QN_TRY(qn_view_fill(space->exec, run->load, 0));
    QN_TRY(fem_assemble(&run->system.fixture, &job));
    QN_TRY(fem_space_distance(space, unknown, run->load.ro, (qn_const_f64_1d){0}, &residual));
    QN_TRY(fem_residual_trial(&run->cg, run->load.ro, &gap));
    measures->residual = relative(run, residual);
    measures->residual_gap = relative(run, gap);
    return QN_OK;
}

/* There the solution and the residual add up to 1, whose norm follows from three others. */
static qn_status measure_boundary(const fem_run *run, fem_run_measures *measures) {
    const fem_node_space *space = &run->system.space;
    const qn_const_f64_1d x = run->cg.solution.ro, r = run->cg.residual.ro, none = {0};
    qn_box face = fem_mesh_nodes(&run->settings.mesh);
    face.lo[0] = face.hi[0] - 1;
    double of_x = 0, of_r = 0, between = 0;
    QN_TRY(fem_space_distance(space, face, x, none, &of_x));
    QN_TRY(fem_space_distance(space, face, r, none, &of_r));
    QN_TRY(fem_space_distance(space, face, x, r, &between));
    const double squares = 2 * (of_x * of_x + of_r * of_r), nodes = (double)qn_box_volume(face);
    measures->boundary_gap = (squares - between * between - nodes) / (squares + nodes);
    return QN_OK;
}

/* Newton's last step moves the operator on from the diagonal that was assembled. */
static bool has_fixed_diagonal(const fem_settings *settings) {
    return settings->precond == FEM_PRECOND_JACOBI && !fem_equation_of(settings->problem).reacts;
}

qn_status fem_measure_run(const fem_run *run, fem_run_measures *measures) {
    const fem_node_space *space = &run->system.space;
    const qn_const_f64_1d solution = fem_solution_of(run).ro;
    *measures = (fem_run_measures){.reduction = run->worst_reduction};
    QN_TRY(fem_space_distance(space, space->lattice.owned, solution, (qn_const_f64_1d){0},
                              &measures->solution_norm));
    if (run->system.op.equation.reacts) {
        measures->residual = relative(run, run->step_residual[run->steps]);
    } else {
        fem_step_balance balance;
        QN_TRY(fem_step_trial(&run->cg, run->load.ro, &balance));
        measures->orthogonality = balance.orthogonality;
        QN_TRY(measure_linear_residual(run, measures));
    }
    if (run->settings.precond == FEM_PRECOND_MULTIGRID)
        QN_TRY(fem_cycle_trial(&run->cg, run->load, &measures->cycle_error));
    if (has_fixed_diagonal(&run->settings))
        QN_TRY(fem_diagonal_trial(&run->cg, &measures->diagonal_gap));
    if (fem_mesh_is_skewed(&run->settings.mesh))
        QN_TRY(fem_patch_test(&run->system.fixture, space, run->cg.direction, run->load,
                              &measures->patch_residual));
    if (run->settings.problem == FEM_PROBLEM_MINIFE) {
        QN_TRY(measure_boundary(run, measures));
        return series_error(space, solution, &measures->error);
    }
    fem_solution_errors errors;
    QN_TRY(fem_measure_errors(space, run->settings.problem, solution, &errors));
    measures->error = errors.nodal;
    measures->l2_error = errors.l2;
    measures->boundary_gap = errors.boundary;
    return QN_OK;
}

/* The error of an exactly solved system is at most a constant times a power of the spacing. An
 * error in the slope across sheared elements is also one along x, times the shear, and the constant
 * goes with the square of that. */
static double discretisation_limit(const fem_settings *settings, const node_spacing *h) {
    const fem_mesh_spec *mesh = &settings->mesh;
    const double height = extent_along(h, 2);
    const double widest = fmax(extent_along(h, 0), fmax(extent_along(h, 1), height));
    const double bend =
        1 + fmax(fabs(mesh->bubble[0]), fmax(fabs(mesh->bubble[1]), fabs(mesh->bubble[2])));
    const double skew = 1 + pow(steepest_shear(mesh), 2) / 2;
    switch (settings->problem) {
    case FEM_PROBLEM_MINIFE:
        return 1.5 * bend * skew * widest * widest; /* the jump holds hex27 back too */
    case FEM_PROBLEM_FENL: {
        /* Only nodes on planes across z do better than an interpolant does between them. */
        const double interpolant = fem_mesh_is_skewed(mesh) ? 0.15 : 0;
        const double constant = mesh->order == 1 ? 0.02 : 0.05 * bend;
        return (interpolant + skew * constant) * pow(height, mesh->order + 1);
    }
    default: return skew * (mesh->order == 1 ? 4 * widest * widest : 10 * bend * pow(widest, 3));
    }
}

/* A residual moves a nodal value by at most its norm times that of a row of the inverse matrix,
 * which is a Green's function. On the unit cube those have L2 norms under 0.25. */
static double algebraic_limit(const node_spacing *h, double residual) {
    return 0.25 * residual / sqrt(h->least[0] * h->least[1] * h->least[2]);
}

int fem_list_checks(const fem_run *run, const fem_run_measures *measures,
                    fem_run_check checks[FEM_MAX_CHECKS]) {
    const fem_settings *settings = &run->settings;
    const node_spacing h = spacing_of(&settings->mesh);
    const double rounding = fem_rounding_floor(&settings->mesh, run->cg.iterations);
    int count = 0;
    if (settings->cg.tolerance > 0)
        checks[count++] = (fem_run_check){"residual", measures->reduction, settings->cg.tolerance};
    else
        checks[count++] =
            (fem_run_check){"idle_iterations", (double)fem_idle_iterations(&run->cg, rounding), 0};
    if (fem_equation_of(settings->problem).reacts) {
        checks[count++] = (fem_run_check){"newton_residual", measures->residual,
                                          relative(run, fem_newton_target(run))};
    } else {
        checks[count++] =
            (fem_run_check){"residual_gap", measures->residual_gap, relative(run, rounding)};
        checks[count++] =
            (fem_run_check){"orthogonality", measures->orthogonality, FEM_ORTHOGONALITY_LIMIT};
    }
    checks[count++] = (fem_run_check){"boundary_gap", measures->boundary_gap, 1e-10};
    if (settings->precond == FEM_PRECOND_MULTIGRID)
        checks[count++] =
            (fem_run_check){"cycle_error", measures->cycle_error, fem_cycle_limit(&settings->mesh)};
    if (has_fixed_diagonal(settings))
        checks[count++] =
            (fem_run_check){"diagonal_gap", measures->diagonal_gap, FEM_DIAGONAL_LIMIT};
    if (fem_mesh_is_skewed(&settings->mesh))
        checks[count++] = (fem_run_check){"patch_residual", measures->patch_residual,
                                          fem_rounding_floor(&settings->mesh, 0)};
    const double limit = discretisation_limit(settings, &h) +
                         algebraic_limit(&h, measures->residual * run->step_residual[0] + rounding);
    checks[count++] = (fem_run_check){"error", measures->error, limit};
    if (settings->problem == FEM_PROBLEM_MANUFACTURED)
        checks[count++] = (fem_run_check){"l2_error", measures->l2_error, limit};
    return count;
}
