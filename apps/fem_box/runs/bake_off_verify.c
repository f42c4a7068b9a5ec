#include "runs/bake_off_verify.h"

#include <float.h>
#include <string.h>

#include <quern/reducer.h>

#include "assembly/bake_off.h"
#include "mesh/points.h"
#include "runs/bake_off_identities.h"
#include "runs/trials.h"

static void add_check(fem_bake_off_verdict *verdict, const char *name, double value, double limit) {
    verdict->checks[verdict->count++] = (fem_run_check){name, value, limit};
}

static double epsilon_of(const fem_mesh_spec *mesh) {
    return fem_mesh_is_skewed(mesh) ? mesh->kershaw : 1;
}

/* The relative error that rounding leaves in a product. It comes from sums over an element's nodes,
 * and from the element's size, which is a difference of coordinates near 1. */
static double product_rounding(const fem_mesh_spec *mesh) {
    const int64_t most = QN_MAX(mesh->elements[0], QN_MAX(mesh->elements[1], mesh->elements[2]));
    return 16 * DBL_EPSILON * (mesh->order + 1) * (mesh->order + 1 + (double)most);
}

static void check_identities(const fem_settings *settings, const fem_identity_gaps *gaps,
                             fem_bake_off_verdict *verdict) {
    const double limit = product_rounding(&settings->mesh) / epsilon_of(&settings->mesh);
    add_check(verdict, "operator_gap", gaps->product, limit);
    add_check(verdict, "symmetry_gap", gaps->symmetry, limit);
    add_check(verdict, "energy_gap", gaps->energy, limit);
    if (fem_is_projection(settings->problem)) return;
    add_check(verdict, "constant_gap", gaps->constants, limit);
    add_check(verdict, "patch_gap", gaps->patch, limit);
}

/* The same for a solution, whose updates add errors as a random walk. */
static double solution_rounding(const fem_run *run) {
    return product_rounding(&run->settings.mesh) +
           16 * DBL_EPSILON * sqrt((double)run->cg.iterations);
}

static qn_status check_residual(const fem_run *run, double scale, fem_bake_off_verdict *verdict) {
    const fem_node_space *space = &run->system.space;
    const fem_cg_solver *cg = &run->cg;
    double gap = 0;
    QN_TRY(qn_view_fill(space->exec, cg->product, 0));
    QN_TRY(fem_bake_off_add_residual(space, (fem_bake_off_job){.kind = run->settings.problem,
                                                               .loaded = true,
                                                               .u = cg->solution.ro,
                                                               .sum = cg->product}));
    QN_TRY(fem_residual_trial(cg, cg->product.ro, &gap));

    const double first = run->step_residual[0] == 0 ? 1 : run->step_residual[0];
    const double rounding = (scale + first) * solution_rounding(run);
    if (cg->rule.tolerance > 0)
        add_check(verdict, "residual", run->worst_reduction, cg->rule.tolerance);
    else
        add_check(verdict, "idle_iterations", (double)fem_idle_iterations(cg, rounding), 0);
    add_check(verdict, "residual_gap", gap / first, rounding / first);
    return QN_OK;
}

/* What the limit on the L2 error is made from. Energies are in the operator's own norm. The
 * residual is CG's, since one found afresh would excuse any solution. */
typedef struct {
    double interpolant;   /* the energy norm of its error */
    double residual;      /* as a function, in L2 */
    double excess_energy; /* of x . A x - 2 b . x, which CG minimises, over the interpolant's */
} error_sources;

/* The L2 norm of the Laplacian's Galerkin error over its energy norm. By Aubin and Nitsche's
 * argument that is how well the mesh follows a function whose Laplacian has norm 1. Edges along x
 * slope by up to 6 (1 - epsilon) in y and z, which lengthens them and mixes the derivatives. */
static double duality_factor(const fem_mesh_spec *mesh) {
    const double epsilon = epsilon_of(mesh), slope = sqrt(2) * 6 * (1 - epsilon);
    const double along = (1 + slope * slope) / (double)mesh->elements[0];
    const double across =
        (1 + slope) * (2 - epsilon) / (double)QN_MIN(mesh->elements[1], mesh->elements[2]);
    return (along + across) / (2 * mesh->order);
}

/* The error of the exact discrete solution, and the distance from that. */
static double error_limit(const fem_run *run, const error_sources *from) {
    const fem_problem_kind kind = run->settings.problem;
    const fem_mesh_spec *mesh = &run->settings.mesh;
    const double eigenvalue = fem_bake_off_eigenvalue(kind), poincare = 1 / sqrt(eigenvalue);
    const double rounding = solution_rounding(run) / epsilon_of(mesh);

    /* By Cea's lemma the exact discrete solution is no worse than the interpolant. Strang's adds
     * the error of the quadrature, which is of the same order for Lobatto's rule and less for
     * Gauss's. */
    const bool lobatto = fem_rule_of(fem_integral_of(kind)) == FEM_LOBATTO;
    const double discretisation = (lobatto ? 3 : 1.1) * from->interpolant;
    const double gain = fem_is_projection(kind) ? 1 : fmin(duality_factor(mesh), poincare);

    /* The mass matrix is at least a 36th of the lumped one: a third along y and z, and a quarter
     * along x. */
    const double by_residual = 6 * from->residual / eigenvalue;

    /* That says nothing of a solve that was cut short, but the energy does. Poincare's inequality
     * is sharp for this solution, so quadrature needs a margin. */
    const double energy =
        from->excess_energy + discretisation * discretisation + eigenvalue * rounding;
    return gain * discretisation + fmin(by_residual, 1.1 * poincare * sqrt(energy)) + rounding;
}

static qn_status check_error(const fem_run *run, const double *unbalanced,
                             fem_bake_off_verdict *verdict) {
    const fem_node_space *space = &run->system.space;
    const fem_cg_solver *cg = &run->cg;
    const qn_const_f64_1d interpolant = cg->direction.ro;
    const bool projects = fem_is_projection(run->settings.problem);
    error_sources from = {0};
    double work[FEM_MAX_COMPONENTS], energy[FEM_MAX_COMPONENTS];
    QN_TRY(fem_lumped_norm(space, cg->residual.ro, &from.residual));
    QN_TRY(fem_set_field(space, (fem_trial_field){.exact = true}, cg->direction));
    QN_TRY(fem_bake_off_error(space, interpolant,
                              projects ? FEM_NORM_OF_VALUES : FEM_NORM_OF_GRADIENT,
                              &from.interpolant));
    QN_TRY(fem_cg_multiply(cg));
    QN_TRY(fem_dot_components(space, interpolant, run->load.ro, work));
    QN_TRY(fem_dot_components(space, interpolant, cg->product.ro, energy));
    for (int c = 0; c < space->components; c++) {
        double error = 0;
        QN_TRY(fem_bake_off_error(space, fem_space_component(space, cg->solution, c).ro,
                                  FEM_NORM_OF_VALUES, &error));
        qn_max_f64_add(&verdict->l2_error, error);
        qn_max_f64_add(&from.excess_energy,
                       2 * work[c] - energy[c] - verdict->work[c] - unbalanced[c]);
    }
    add_check(verdict, "l2_error", verdict->l2_error, error_limit(run, &from));
    return QN_OK;
}

static qn_status check_preconditioner(const fem_cg_solver *cg, fem_bake_off_verdict *verdict) {
    double measured = 0;
    if (cg->precond == FEM_PRECOND_JACOBI) {
        QN_TRY(fem_diagonal_trial(cg, &measured));
        add_check(verdict, "diagonal_gap", measured, FEM_DIAGONAL_LIMIT);
    } else if (cg->precond == FEM_PRECOND_MULTIGRID) {
        QN_TRY(fem_cycle_trial(cg, cg->direction, &measured));
        add_check(verdict, "cycle_error", measured,
                  fem_cycle_limit(&cg->system->space.layout.spec));
    }
    return QN_OK;
}

qn_status fem_verify_bake_off(const fem_run *run, fem_bake_off_verdict *verdict) {
    const fem_node_space *space = &run->system.space;
    fem_identity_gaps gaps;
    *verdict = (fem_bake_off_verdict){0};
    QN_TRY(fem_space_share(space, run->cg.solution));
    QN_TRY(fem_space_distance(space, space->lattice.owned, run->cg.solution.ro,
                              (qn_const_f64_1d){0}, &verdict->solution_norm));
    QN_TRY(fem_try_identities(&run->cg, &gaps));
    QN_TRY(check_residual(run, gaps.scale, verdict));
    fem_step_balance balance;
    QN_TRY(fem_step_trial(&run->cg, run->load.ro, &balance));
    memcpy(verdict->work, balance.work, sizeof verdict->work);
    add_check(verdict, "orthogonality", balance.orthogonality, FEM_ORTHOGONALITY_LIMIT);
    QN_TRY(check_error(run, balance.unbalanced, verdict));
    check_identities(&run->settings, &gaps, verdict);
    return check_preconditioner(&run->cg, verdict);
}
