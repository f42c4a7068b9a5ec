/* A run of one of the equations: solve it, check it, and report how long that took. */
#include <inttypes.h>

#include <quern/report.h>
#include <quern/table.h>

#include "basis/basis.h"
#include "runs/sizes.h"
#include "runs/solve.h"
#include "runs/verify.h"

enum { TUNED_VARIANT = 0, PROBES = 5 };

static const char *const phase_names[FEM_PHASES] = {"mesh",     "graph",    "solver_setup",
                                                    "assembly", "boundary", "solve"};

static qn_status refuse_inverted_elements(const fem_mesh_spec *mesh) {
    for (int axis = 0; axis < 3; axis++) {
        if (!fem_survey_axis(mesh, axis).inverted) continue;
        return qn_fail(QN_BAD_INPUT,
                       "a bubble of %g turns elements inside out along %c; use a smaller one, or "
                       "more elements",
                       mesh->bubble[axis], "xyz"[axis]);
    }
    return QN_OK;
}

static void describe_method(qn_app *app, const fem_run *run) {
    const fem_settings *settings = &run->settings;
    const char *const forms[] = {
        [FEM_FORM_CSR] = "assembled, compressed rows",
        [FEM_FORM_DIAGONALS] = "assembled, symmetric diagonals",
        [FEM_FORM_SEPARABLE] = "matrix-free, tensor product of the axes",
        [FEM_FORM_QUADRATURE] = "matrix-free, sum-factorised quadrature",
        [FEM_FORM_TENSOR] = "matrix-free, through the element table",
    };
    const bool assembled = settings->storage != FEM_OPERATOR_FREE;
    qn_print(app, "Operator %s (%s)", fem_operator_names[settings->storage],
             forms[run->system.op.form]);
    if (assembled) qn_print(app, ", %" PRId64 " non-zeros", fem_matrix_entries(&settings->mesh));
    qn_print(app, "\nPreconditioner %s", fem_precond_names[settings->precond]);
    if (settings->precond == FEM_PRECOND_MULTIGRID)
        qn_print(app, ", %d level(s), %d sweep(s) each way on the finest", run->cg.cycle.mg.levels,
                 run->cg.cycle.mg.smoothing.sweeps);
    qn_print(app, "\n");
    if (settings->precond == FEM_PRECOND_MULTIGRID && app->ranks > 1) {
        qn_print(app, "Ranks with nodes on each level:");
        for (int level = 0; level < run->cg.cycle.mg.levels; level++)
            qn_print(app, " %d", (int)run->cg.cycle.mg.owners[level]);
        qn_print(app, "\n");
    }
    qn_note(app, "operator", "%s", fem_operator_names[settings->storage]);
    qn_note(app, "matrix", "%s", assembled ? "assembled" : "matrix-free");
    qn_note(app, "precond", "%s", fem_precond_names[settings->precond]);
}

static void sample_phases(qn_app *app, const fem_run *run, const fem_phase_clock *clock) {
    const double *seconds = clock->seconds;
    for (int phase = 0; phase < FEM_PHASES; phase++)
        qn_phase_sample(app, phase_names[phase], seconds[phase]);
    qn_phase_traffic(app, phase_names[FEM_PHASE_SOLVE], clock->before_solves, clock->after_solves);
    qn_phase_sample(app, "setup",
                    seconds[FEM_PHASE_MESH] + seconds[FEM_PHASE_GRAPH] +
                        seconds[FEM_PHASE_SOLVER_SETUP]);
    qn_phase_sample(app, "iteration",
                    seconds[FEM_PHASE_SOLVE] / (double)QN_MAX(fem_total_iterations(run), 1));
}

/* Inside the solve these two overlap, and a GPU is not waited for, so they are timed on their own.
 */
static qn_status probe_operator_and_halo(qn_app *app, const fem_run *run) {
    const fem_cg_solver *cg = &run->cg;
    for (int probe = 0; probe < PROBES; probe++) {
        QN_TRY(qn_phase_begin(app, "operator"));
        QN_TRY(fem_cg_multiply(cg));
        QN_TRY(qn_phase_end(app, "operator"));
        QN_TRY(qn_phase_begin(app, "halo"));
        QN_TRY(fem_space_share(&run->system.space, cg->direction));
        QN_TRY(qn_phase_end(app, "halo"));
    }
    return QN_OK;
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

static qn_status check_solution(qn_app *app, const fem_run *run) {
    const fem_stopping_rule *cg = &run->settings.cg;
    fem_run_measures measures;
    fem_run_check checks[FEM_MAX_CHECKS];
    QN_TRY(fem_measure_run(run, &measures));
    const int count = fem_list_checks(run, &measures, checks);
    for (int c = 0; c < count; c++) qn_check(app, checks[c].name, checks[c].value, checks[c].limit);
    qn_print(app, "CG iterations %" PRId64 ", solution norm %.12g, largest error %.5e\n",
             fem_total_iterations(run), measures.solution_norm, measures.error);
    if (cg->tolerance > 0 && measures.reduction > cg->tolerance)
        qn_warn(app,
                "CG did not reach tol %g in %" PRId64 " iterations; raise maxit, or use "
                "a preconditioner",
                cg->tolerance, cg->most);
    return qn_require_checks(app);
}

static qn_status print_phase(qn_app *app, const char *phase, const char *remark, double *seconds) {
    QN_TRY(qn_phase_median(app, phase, seconds));
    qn_print(app, "  %-12s %11.4e%s\n", phase, *seconds, remark);
    return QN_OK;
}

static void model_phases(qn_app *app, const fem_run *run) {
    const fem_settings *settings = &run->settings;
    const fem_work_model product =
        fem_product_model(settings, &settings->mesh, run->system.op.equation);
    const fem_work_model iteration = fem_iteration_model(settings);
    const double iterations = (double)fem_total_iterations(run);
    qn_phase_model(app, "operator", product.bytes, product.flops);
    qn_phase_model(app, "iteration", iteration.bytes, iteration.flops);
    qn_phase_model(app, "solve", iterations * iteration.bytes, iterations * iteration.flops);
}

static qn_status report_figures(qn_app *app, const fem_run *run) {
    const fem_settings *settings = &run->settings;
    double seconds[FEM_PHASES], once = 0, setup = 0, iteration = 0;
    qn_print(app, "Phase times (s):\n");
    for (int phase = 0; phase < FEM_PHASES; phase++)
        QN_TRY(print_phase(app, phase_names[phase], "", &seconds[phase]));
    QN_TRY(print_phase(app, "operator", "  one product, with its exchange", &once));
    QN_TRY(print_phase(app, "halo", "  one exchange", &once));
    QN_TRY(qn_phase_median(app, "setup", &setup));
    QN_TRY(qn_phase_median(app, "iteration", &iteration));
    model_phases(app, run);

    const int64_t held = qn_memory_used(app->exec, QN_DEVICE).in_use;
    const double memory = (double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, held);
    qn_print(app, "Memory %.1f MB, %.1f bytes a node\n", memory / 1e6,
             memory / (double)qn_box_volume(fem_mesh_nodes(&settings->mesh)));
    qn_note(app, "iterations", "%" PRId64, fem_total_iterations(run));

    qn_fom(app, "setup_time", setup, "s");
    qn_fom(app, "assembly_time", seconds[FEM_PHASE_ASSEMBLY] + seconds[FEM_PHASE_BOUNDARY], "s");
    qn_fom(app, "iteration_time", iteration, "s");
    qn_fom(app, "solve_time", seconds[FEM_PHASE_SOLVE], "s");
    if (settings->problem == FEM_PROBLEM_MINIFE) {
        const bool like_minife =
            settings->storage != FEM_OPERATOR_FREE && settings->precond == FEM_PRECOND_NONE;
        qn_fom(app, like_minife ? "minife_mflops" : "minife_equivalent_mflops",
               fem_minife_flops(&settings->mesh, fem_total_iterations(run)) /
                   seconds[FEM_PHASE_SOLVE] / 1e6,
               "MFLOP/s");
    }
    return qn_report(app);
}

qn_status fem_run_solve(qn_app *app, fem_run *run) {
    QN_TRY(refuse_inverted_elements(&run->settings.mesh));
    for (int r = 0; r < app->repeat; r++) {
        fem_phase_clock clock = {0};
        fem_run_release(app->exec, run);
        QN_TRY(
            fem_set_up_problem(app->exec, app->comm, app->variant == TUNED_VARIANT, run, &clock));
        if (r == 0) describe_method(app, run);
        if (app->skip_run) return qn_report(app);
        run->cg.app = app;
        QN_TRY(qn_obey_stop(app));
        QN_TRY(fem_solve_problem(run, &clock));
        sample_phases(app, run, &clock);
    }
    QN_TRY(probe_operator_and_halo(app, run));
    QN_TRY(run->system.op.equation.reacts ? print_newton_steps(app, run)
                                          : print_residuals(app, run));
    QN_TRY(check_solution(app, run));
    return report_figures(app, run);
}
