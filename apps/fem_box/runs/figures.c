#include "runs/figures.h"

#include <inttypes.h>

#include <quern/report.h>

#include "runs/sizes.h"
#include "runs/work.h"

enum { PROBES = 5, LONGEST_BATCH = 50 };

static const char *const phase_names[FEM_PHASES] = {"mesh",     "graph",    "solver_setup",
                                                    "assembly", "boundary", "solve"};

void fem_sample_phases(qn_app *app, const fem_run *run, const fem_phase_clock *clock) {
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

/* As in the bake-off's own definition, a product has the exchange but need not have CG's dot
 * product. */
static qn_status multiply(const fem_cg_solver *cg, double *work) {
    const fem_operator *op = &cg->system->op;
    if (!fem_is_bake_off(op->equation.kind))
        return fem_operator_multiply(op, cg->direction, cg->product, work);
    QN_TRY(fem_space_share(op->space, cg->direction));
    return fem_tensor_apply(&op->tensor,
                            (fem_tensor_product){.in = cg->direction.ro, .out = cg->product});
}

/* The mean time of products that follow each other at once. */
static qn_status time_products(qn_app *app, const fem_cg_solver *cg, double *work, int count,
                               double *seconds) {
    QN_TRY(qn_obey_stop(app));
    QN_TRY(qn_fence(app->exec));
    qn_comm_barrier(app->comm);
    const double start = qn_seconds();
    for (int n = 0; n < count; n++) QN_TRY(multiply(cg, work));
    QN_TRY(qn_fence(app->exec));
    *seconds = (qn_seconds() - start) / count;
    return QN_OK;
}

/* A batch is long enough that a GPU's first launch and its fence do not count. */
static qn_status probe_product(qn_app *app, const fem_run *run, double *work) {
    const double batch_seconds = 5e-3;
    double seconds = 0;
    int count = 1;
    if (fem_is_bake_off(run->settings.problem) || qn_exec_backend(app->exec) == QN_BACKEND_CUDA) {
        QN_TRY(time_products(app, &run->cg, work, 1, &seconds));
        const double slowest = qn_comm_reduce_f64(app->comm, QN_OP_MAX, seconds);
        count = (int)fmin(ceil(batch_seconds / slowest), LONGEST_BATCH);
    }
    for (int probe = 0; probe < PROBES; probe++) {
        QN_TRY(time_products(app, &run->cg, work, count, &seconds));
        qn_phase_sample(app, "operator", seconds);
    }
    return QN_OK;
}

qn_status fem_probe_operator(qn_app *app, const fem_run *run) {
    qn_f64_1d work;
    QN_TRY(qn_view_create(app->exec, &work, "probe energies", QN_DEVICE, FEM_ENERGY_TERMS));
    const qn_status status = probe_product(app, run, work.data);
    qn_view_free(app->exec, &work);
    QN_TRY(status);
    for (int probe = 0; probe < PROBES; probe++) {
        QN_TRY(qn_phase_begin(app, "halo"));
        QN_TRY(fem_space_share(&run->system.space, run->cg.direction));
        QN_TRY(qn_phase_end(app, "halo"));
    }
    return QN_OK;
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
    const fem_work_model iteration = fem_iteration_model(settings, &run->cg.cycle);
    const double iterations = (double)fem_total_iterations(run);
    qn_phase_model(app, "operator", product.bytes, product.flops);
    qn_phase_model(app, "iteration", iteration.bytes, iteration.flops);
    qn_phase_model(app, "solve", iterations * iteration.bytes, iterations * iteration.flops);
}

static void print_memory(qn_app *app, const fem_settings *settings) {
    const qn_memory_use use = qn_memory_used(app->exec, QN_DEVICE);
    const double held = (double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, use.in_use);
    const double dofs = (double)fem_dof_count(settings);
    if (!fem_is_bake_off(settings->problem)) {
        qn_print(app, "Memory %.1f MB, %.1f bytes a node\n", held / 1e6, held / dofs);
        return;
    }
    const double peak = (double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, use.peak);
    qn_print(app,
             "Memory %.1f MB, %.1f bytes a DoF; the program's peak %.1f MB, %.1f bytes a DoF\n",
             held / 1e6, held / dofs, peak / 1e6, peak / dofs);
    qn_note(app, "bytes_per_dof", "%.1f", held / dofs);
}

static void give_rates(qn_app *app, const fem_run *run, double product, double solve) {
    const double dofs = (double)fem_dof_count(&run->settings);
    qn_fom(app, "dof_rate", dofs * (double)fem_total_iterations(run) / solve, "DoF/s");
    qn_fom(app, "operator_rate", dofs / product, "DoF/s");
    if (run->settings.cg.tolerance > 0) qn_fom(app, "solve_rate", dofs / solve, "DoF/s");
}

qn_status fem_report_figures(qn_app *app, const fem_run *run) {
    const fem_settings *settings = &run->settings;
    double seconds[FEM_PHASES], product = 0, exchange = 0, setup = 0, iteration = 0;
    qn_print(app, "Phase times (s):\n");
    for (int phase = 0; phase < FEM_PHASES; phase++)
        QN_TRY(print_phase(app, phase_names[phase], "", &seconds[phase]));
    QN_TRY(print_phase(app, "operator", "  one product, with its exchange", &product));
    QN_TRY(print_phase(app, "halo", "  one exchange", &exchange));
    QN_TRY(qn_phase_median(app, "setup", &setup));
    QN_TRY(qn_phase_median(app, "iteration", &iteration));
    model_phases(app, run);
    print_memory(app, settings);
    qn_note(app, "iterations", "%" PRId64, fem_total_iterations(run));

    if (fem_is_bake_off(settings->problem)) give_rates(app, run, product, seconds[FEM_PHASE_SOLVE]);
    qn_fom(app, "setup_time", setup, "s");
    qn_fom(app, "assembly_time", seconds[FEM_PHASE_ASSEMBLY] + seconds[FEM_PHASE_BOUNDARY], "s");
    qn_fom(app, "product_time", product, "s");
    qn_fom(app, "iteration_time", iteration, "s");
    qn_fom(app, "solve_time", seconds[FEM_PHASE_SOLVE], "s");
    if (settings->problem == FEM_PROBLEM_MINIFE) {
        const bool like_minife =
            settings->storage < FEM_OPERATOR_FREE && settings->precond == FEM_PRECOND_NONE;
        qn_fom(app, like_minife ? "minife_mflops" : "minife_equivalent_mflops",
               fem_minife_flops(&settings->mesh, fem_total_iterations(run)) /
                   seconds[FEM_PHASE_SOLVE] / 1e6,
               "MFLOP/s");
    }
    return qn_report(app);
}
