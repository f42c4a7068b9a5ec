/* fem_box: finite elements on a box, from the mesh's tables to a multigrid solve. */
#include "commands/commands.h"

static qn_status start(void *state, qn_app *app) {
    const fem_vendor *const vendors[] = {
        [FEM_VARIANT_MKL] = &fem_mkl, [FEM_VARIANT_CUSPARSE] = &fem_cusparse};
    const fem_vendor *vendor = vendors[app->variant];
    fem_study *study = state;
    *study = (fem_study){.app = app, .settings = fem_default_settings()};
    study->settings.vendor = vendor;
    return vendor ? fem_vendor_load(vendor, app->exec) : QN_OK;
}

static qn_status command_run(void *state, qn_args *args) {
    fem_study *study = state;
    qn_app *app = study->app;
    fem_run *run = &study->last;
    QN_TRY(qn_args_end(args));
    fem_settings settings = study->settings;
    QN_TRY(fem_settle(&settings));

    study->has_results = false;
    fem_run_release(app->exec, run);
    run->settings = settings;
    QN_TRY(fem_require_room(app, &run->settings));
    fem_describe_mesh(app, &run->settings);
    QN_TRY(run->settings.problem == FEM_PROBLEM_FIXTURE ? fem_run_fixture(app, run)
                                                        : fem_run_solve(app, run));
    study->has_results = true;
    return QN_OK;
}

static qn_status finish(void *state) {
    fem_study *study = state;
    return study->has_results && study->app->fields ? fem_write_fields(study->app, &study->last)
                                                    : QN_OK;
}

static void destroy(void *state) {
    fem_study *study = state;
    fem_run_release(study->app->exec, &study->last);
}

static const qn_command commands[] = {
    {"mesh",
     "NX NY NZ [order P] [decompose node|elem] [bubble AX AY AZ] [kershaw EPS] [shuffle yes|no]",
     "cut the unit cube into hexahedra", fem_command_mesh},
    {"problem", "minife|fenl|manufactured|bp1|bp2|bp3|bp4|bp5|bp6|fixture",
     "choose the equation, or the mesh alone", fem_command_problem},
    {"operator", "csr|sliced|stored|free|tensor", "choose how the matrix is kept",
     fem_command_operator},
    {"geometry", "stored|recomputed",
     "choose whether a bake-off problem keeps its geometric factors", fem_command_geometry},
    {"precond", "none|jacobi|multigrid", "choose the preconditioner", fem_command_precond},
    {"cg", "[tol T] [maxit N] [print N]", "when CG stops; tol 0 takes exactly maxit iterations",
     fem_command_cg},
    {"newton", "[tol T] [maxit N]", "when Newton's method stops", fem_command_newton},
    {"list_ranks", "yes|no", "print each rank's share of the fixture", fem_command_list_ranks},
    {"run", "", "build, solve, check and report", command_run},
    {0}};

int main(int argc, char **argv) {
    const qn_program program = {
        .name = "fem_box",
        .summary = "Finite elements on a box: miniFE's, FENL's and CEED's problems",
        .variants = "tuned|portable|mkl|cusparse",
        .language = {.commands = commands},
        .stops_on_signal = true,
        .finishes_after_failure = true,
        .state_bytes = sizeof(fem_study),
        .start = start,
        .finish = finish,
        .destroy = destroy};
    return qn_app_main(&program, argc, argv);
}
