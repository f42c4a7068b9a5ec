/* A run of one of the equations: solve it, check it, and report how long that took. */
#include <inttypes.h>

#include <quern/report.h>
#include <quern/table.h>

#include "basis/basis.h"
#include "mesh/points.h"
#include "runs/bake_off_verify.h"
#include "runs/figures.h"
#include "runs/sizes.h"

/* Only a bubble can make them. */
static qn_status refuse_inverted_elements(const fem_mesh_spec *mesh) {
    for (int axis = 0; axis < 3 && fem_mesh_has_bubble(mesh); axis++) {
        if (!fem_survey_axis(mesh, axis).inverted) continue;
        return qn_fail(QN_BAD_INPUT,
                       "a bubble of %g turns elements inside out along %c; use a smaller one, or "
                       "more elements",
                       mesh->bubble[axis], "xyz"[axis]);
    }
    return QN_OK;
}

static void describe_bake_off(qn_app *app, const fem_run *run) {
    const fem_tensor_operator *tensor = &run->system.op.tensor;
    const fem_integral integral = tensor->data.method.integral;
    const int64_t dofs = fem_dof_count(&run->settings);
    const char *geometry = run->settings.recomputed ? "recomputed" : "stored";
    qn_print(app, "%s of order %d, %d %s points an axis, geometry %s%s\n",
             integral == FEM_MASS ? "Mass" : "Laplacian", tensor->data.order, tensor->basis.points,
             fem_rule_of(integral) == FEM_GAUSS ? "Gauss" : "Lobatto", geometry,
             run->settings.recomputed ? " (outside CEED's rules)" : "");
    qn_print(app, "DoFs %" PRId64 ": all distinct nodes, times %d component(s)\n", dofs,
             tensor->data.components);
    qn_note(app, "dofs", "%" PRId64, dofs);
    qn_note(app, "order", "%d", tensor->data.order);
    qn_note(app, "geometry", "%s", geometry);
}

static void describe_method(qn_app *app, const fem_run *run) {
    const fem_settings *settings = &run->settings;
    const char *const forms[] = {
        [FEM_FORM_CSR] = "assembled, compressed rows",
        [FEM_FORM_SLICED] = "assembled, slices of rows",
        [FEM_FORM_DIAGONALS] = "assembled, symmetric diagonals",
        [FEM_FORM_SEPARABLE] = "matrix-free, tensor product of the axes",
        [FEM_FORM_QUADRATURE] = "matrix-free, sum-factorised quadrature",
        [FEM_FORM_TENSOR] = "matrix-free, through the element table",
    };
    const bool assembled = settings->storage < FEM_OPERATOR_FREE;
    if (fem_is_bake_off(settings->problem)) describe_bake_off(app, run);
    qn_print(app, "Operator %s (%s)", fem_operator_names[settings->storage],
             forms[run->system.op.form]);
    if (assembled) qn_print(app, ", %" PRId64 " non-zeros", fem_matrix_entries(&settings->mesh));
    qn_print(app, "\nPreconditioner %s", fem_precond_names[settings->precond]);
    const fem_multigrid *lattice = fem_preconditioner_lattice(&run->cg.cycle);
    char cycle[FEM_CYCLE_TEXT];
    if (settings->precond == FEM_PRECOND_MULTIGRID) {
        fem_preconditioner_describe(&run->cg.cycle, cycle);
        qn_print(app, ", %s", cycle);
    }
    qn_print(app, "\n");
    if (lattice->levels > 0 && app->ranks > 1) {
        qn_print(app, "Ranks with nodes on each level:");
        for (int level = 0; level < lattice->levels; level++)
            qn_print(app, " %d", (int)lattice->owners[level]);
        qn_print(app, "\n");
    }
    qn_note(app, "operator", "%s", fem_operator_names[settings->storage]);
    qn_note(app, "matrix", "%s", assembled ? "assembled" : "matrix-free");
    qn_note(app, "precond", "%s", fem_precond_names[settings->precond]);
}

static qn_status print_newton_steps(qn_app *app, const fem_run *run) {
    const qn_column columns[] = {
        {"Newton", "%9d"}, {"Residual", "%17.10e"}, {"Iterations", "%10d"}};
    qn_table *table = NULL;
    QN_TRY(qn_table_open(app, "newton", QN_TABLE_ALIGNED, columns, QN_COUNT_OF(columns), &table));
    for (int step = 0; step <= run->steps; step++) {
        const double row[] = {step, run->step_residual[step],
                              step > 0 ? (double)run->step_iterations[step - 1] : 0};
        QN_TRY(qn_table_row(table, row, NULL));
    }
    return QN_OK;
}

static qn_status print_residuals(qn_app *app, const fem_run *run) {
    const qn_column columns[] = {{"Updates", "%9d"}, {"Residual", "%17.10e"}};
    const int64_t every = run->settings.print_every, last = run->cg.iterations;
    qn_table *table = NULL;
    QN_TRY(qn_table_open(app, "cg", QN_TABLE_ALIGNED, columns, QN_COUNT_OF(columns), &table));
    for (int64_t updates = 0; updates <= last; updates++) {
        const double row[] = {(double)updates, qn_at(run->cg.history, updates)};
        if (updates == 0 || updates == last || (every > 0 && updates % every == 0))
            QN_TRY(qn_table_row(table, row, NULL));
    }
    return QN_OK;
}

static void give_checks(qn_app *app, const fem_run_check *checks, int count) {
    for (int c = 0; c < count; c++) qn_check(app, checks[c].name, checks[c].value, checks[c].limit);
}

static qn_status check_equation(qn_app *app, const fem_run *run) {
    fem_run_measures measures;
    fem_run_check checks[FEM_MAX_CHECKS];
    QN_TRY(fem_measure_run(run, &measures));
    give_checks(app, checks, fem_list_checks(run, &measures, checks));
    qn_print(app, "CG iterations %" PRId64 ", solution norm %.12g, largest error %.5e\n",
             fem_total_iterations(run), measures.solution_norm, measures.error);
    return QN_OK;
}

static qn_status check_bake_off(qn_app *app, const fem_run *run) {
    fem_bake_off_verdict verdict;
    QN_TRY(fem_verify_bake_off(run, &verdict));
    give_checks(app, verdict.checks, verdict.count);
    qn_print(app, "CG iterations %" PRId64 ", solution norm %.12g, L2 error %.6e\n",
             fem_total_iterations(run), verdict.solution_norm, verdict.l2_error);
    qn_print(app, "b'u");
    for (int c = 0; c < run->system.space.components; c++)
        qn_print(app, " %#.13g", verdict.work[c]);
    qn_print(app, "\n");
    qn_note(app, "b_dot_u", "%#.13g", verdict.work[0]);
    return QN_OK;
}

static qn_status check_solution(qn_app *app, const fem_run *run) {
    const fem_stopping_rule *cg = &run->settings.cg;
    QN_TRY(fem_is_bake_off(run->settings.problem) ? check_bake_off(app, run)
                                                  : check_equation(app, run));
    if (cg->tolerance > 0 && run->worst_reduction > cg->tolerance)
        qn_warn(app,
                "CG did not reach tol %g in %" PRId64 " iterations; raise maxit, or use "
                "a preconditioner",
                cg->tolerance, cg->most);
    return qn_require_checks(app);
}

qn_status fem_run_solve(qn_app *app, fem_run *run) {
    QN_TRY(refuse_inverted_elements(&run->settings.mesh));
    for (int r = 0; r < app->repeat; r++) {
        fem_phase_clock clock = {0};
        fem_run_release(app->exec, run);
        QN_TRY(fem_set_up_problem(app->exec, app->comm, app->variant != FEM_VARIANT_PORTABLE, run,
                                  &clock));
        if (r == 0) describe_method(app, run);
        if (app->skip_run) return qn_report(app);
        run->cg.app = app;
        QN_TRY(qn_obey_stop(app));
        QN_TRY(fem_solve_problem(run, &clock));
        fem_sample_phases(app, run, &clock);
    }
    QN_TRY(fem_probe_operator(app, run));
    QN_TRY(run->system.op.equation.reacts ? print_newton_steps(app, run)
                                          : print_residuals(app, run));
    QN_TRY(check_solution(app, run));
    return fem_report_figures(app, run);
}
