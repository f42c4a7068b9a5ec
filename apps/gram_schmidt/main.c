/* gram_schmidt: times the QR factorisation of a tall matrix, or the steps of Arnoldi's process, and
 * checks both factors. */
#include <inttypes.h>

#include <quern/report.h>
#include <quern/table.h>
#include <quern/vendor.h>

#include "arnoldi.h"
#include "problem.h"

typedef struct {
    qn_app *app;
    gs_problem matrix;
    qn_qr_method method;
} workbench;

typedef struct {
    qn_qr_report work;
    qn_qr_summary summary;
    int64_t kept; /* Arnoldi's columns that are not zero */
    double loss, residual, seconds;
} outcome;

/* ---- A run ---- */

static bool is_arnoldi(const workbench *s) {
    return s->matrix.arnoldi.block > 0;
}

/* It is a sample of `phase`, unless that is NULL. */
static qn_status factorise_once(const workbench *s, const char *phase, qn_qr_report *work) {
    const gs_problem *p = &s->matrix;
    if (is_arnoldi(s)) return gs_arnoldi_run(p, s->app, s->method, phase, work);
    QN_TRY(qn_view_copy(s->app->exec, p->q, p->a));
    if (phase) QN_TRY(qn_phase_begin(s->app, phase));
    QN_TRY(qn_qr_factor(p->qr, s->method, p->q, p->r, work));
    return phase ? qn_phase_end(s->app, phase) : QN_OK;
}

static qn_status factorise(workbench *s, outcome *out) {
    qn_app *app = s->app;
    const char *phase = is_arnoldi(s) ? "arnoldi" : "qr";
    s->matrix.factored = false;
    /* A GPU loads each kernel at its first launch, which must not be timed. */
    if (qn_exec_backend(app->exec) == QN_BACKEND_CUDA) QN_TRY(factorise_once(s, NULL, &out->work));
    for (int repeat = 0; repeat < app->repeat; repeat++)
        QN_TRY(factorise_once(s, phase, &out->work));
    s->matrix.factored = true;
    qn_phase_model(app, phase, sizeof(double) * (out->work.reads + out->work.writes),
                   out->work.flops);
    return qn_phase_median(app, phase, &out->seconds);
}

static qn_status verify(workbench *s, outcome *out) {
    const gs_problem *p = &s->matrix;
    if (is_arnoldi(s)) {
        QN_TRY(gs_arnoldi_judge(p, s->app->exec, &out->residual, &out->loss, &out->kept));
    } else {
        QN_TRY(qn_qr_loss(p->qr, p->q.ro, &out->loss));
        QN_TRY(qn_qr_residual(p->qr, p->a.ro, p->q.ro, p->r.ro, &out->residual));
    }
    QN_TRY(qn_qr_summarize(p->qr, out->work.method, p->r.ro, &out->summary));
    qn_check(s->app, "orthogonality", out->loss, out->summary.loss_limit);
    qn_check(s->app, is_arnoldi(s) ? "arnoldi_relation" : "residual", out->residual,
             out->summary.residual_limit);
    return QN_OK;
}

static void describe(const workbench *s, const outcome *out) {
    qn_app *app = s->app;
    const gs_problem *p = &s->matrix;
    const qn_qr_report *work = &out->work;
    const char *asked = qn_qr_method_name(s->method), *ran = qn_qr_method_name(work->method);
    if (s->method != QN_QR_AUTO && s->method != work->method)
        qn_warn(app, "the %s variant ran %s in place of %s, which it lacks", app->variant_name, ran,
                asked);
    qn_print(app, "Method: %s%s\n", ran, s->method == QN_QR_AUTO ? " (chosen by auto)" : "");
    if (work->rounds > 0)
        qn_print(app, "Cholesky rounds: %d, of which %d on a sample of the rows and %d shifted\n",
                 work->rounds, work->sampled_rounds, work->shifted_rounds);
    if (is_arnoldi(s))
        qn_print(app, "Basis: %" PRId64 " of %" PRId64 " columns%s\n", out->kept, p->cols,
                 out->kept < p->cols ? "; the others lay in their span, and are zero" : "");
    else
        qn_print(app, "Rank: %" PRId64 " of %" PRId64 ", condition number %.3g\n",
                 out->summary.rank, p->cols, out->summary.condition);
    qn_print(app,
             "Cost: %" PRId64 " reductions, %.0f reads, %.0f writes, %.0f flops (%.1f passes)\n",
             work->reductions, work->reads, work->writes, work->flops,
             (work->reads + work->writes) / (double)p->rows / (double)p->cols);

    qn_note(app, "case", "%" PRId64 "x%" PRId64 " %s %s", p->rows, p->cols, p->name, asked);
    qn_note(app, "precision", "double");
    qn_note(app, "method", "%s", ran);
    qn_note(app, "rank", "%" PRId64, out->summary.rank);
    qn_note(app, "condition", "%.6g", out->summary.condition);
    qn_note(app, "reductions", "%" PRId64, work->reductions);
    qn_note(app, "reads", "%.0f", work->reads);
    qn_note(app, "writes", "%.0f", work->writes);
}

static qn_status tabulate(const workbench *s, const outcome *out) {
    static const qn_column columns[] = {
        {"rows", "%10d"},      {"cols", "%5d"},   {"matrix", "%-18s"},   {"method", "%-8s"},
        {"ran", "%-8s"},       {"loss", "%9.2e"}, {"residual", "%9.2e"}, {"reductions", "%10d"},
        {"seconds", "%10.4g"}, {"GB/s", "%8.1f"}, {"GFLOP/s", "%8.1f"}};
    const gs_problem *p = &s->matrix;
    const double bytes = sizeof(double) * (out->work.reads + out->work.writes);
    const double values[] = {(double)p->rows,
                             (double)p->cols,
                             [5] = out->loss,
                             out->residual,
                             (double)out->work.reductions,
                             out->seconds,
                             1e-9 * bytes / out->seconds,
                             1e-9 * out->work.flops / out->seconds};
    const char *const texts[] = {p->name, qn_qr_method_name(s->method),
                                 qn_qr_method_name(out->work.method)};
    qn_table *table;
    QN_TRY(qn_table_open(s->app, "sweep", QN_TABLE_SWEEP, columns, QN_COUNT_OF(columns), &table));
    return qn_table_row(table, values, texts);
}

static qn_status run(workbench *s, bool in_table) {
    const gs_problem *p = &s->matrix;
    outcome out = {0};
    qn_print(s->app, "Matrix: %" PRId64 " x %" PRId64 ", %s\n", p->rows, p->cols, p->name);
    if (is_arnoldi(s)) QN_TRY(gs_arnoldi_check(p, s->app, s->method));
    if (s->app->variant == QN_QR_CUBLAS && s->method == QN_QR_CHOLQR2)
        QN_TRY(gs_problem_require_copy(&s->matrix, s->app));
    if (s->app->skip_run) return QN_OK;
    QN_TRY(factorise(s, &out));
    QN_TRY(verify(s, &out));
    describe(s, &out);
    qn_fom(s->app, "time", out.seconds, "s");
    QN_TRY(qn_report(s->app));
    return in_table ? tabulate(s, &out) : QN_OK;
}

/* ---- The deck's commands ---- */

static qn_status read_recipe(qn_args *args, gs_matrix_recipe *recipe) {
    recipe->rows = qn_arg_int(args, "row count", 1, GS_MATRIX_MAX_ROWS);
    recipe->cols = qn_arg_int(args, "column count", 1, QN_QR_MAX_COLS);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "cond"))
            recipe->condition = qn_arg_real_in(args, "condition number", 1, 1e100);
        else if (qn_arg_is(args, "block"))
            recipe->block = qn_arg_int(args, "block width", 1, QN_QR_MAX_COLS);
        else if (qn_arg_is(args, "seed"))
            recipe->seed = (uint64_t)qn_arg_int(args, "seed", 0, INT64_MAX);
        else
            qn_arg_unknown(args, "keyword");
    }
    return qn_args_end(args);
}

static qn_status matrix_command(void *state, qn_args *args) {
    workbench *s = state;
    gs_matrix_recipe recipe = {.condition = 1e4, .block = 8, .seed = 1};
    recipe.kind = (gs_matrix_kind)qn_arg_choice(args, "matrix", GS_MATRIX_KINDS);
    QN_TRY(read_recipe(args, &recipe));
    return gs_problem_generate(&s->matrix, s->app, &recipe);
}

static qn_status arnoldi_command(void *state, qn_args *args) {
    workbench *s = state;
    gs_matrix_recipe recipe = {.kind = GS_MATRIX_RANDOM, .condition = 10, .block = 1, .seed = 1};
    QN_TRY(read_recipe(args, &recipe));
    return gs_problem_pose_arnoldi(&s->matrix, s->app, &recipe);
}

static qn_status read_matrix_command(void *state, qn_args *args) {
    workbench *s = state;
    const char *word = qn_arg_word(args, "file name");
    const char *dataset = qn_args_left(args) ? qn_arg_word(args, "dataset") : "/A";
    char name[QN_PATH_LIMIT];
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_deck_substitute(s->app->deck, word, name, sizeof name));
    return gs_problem_read(&s->matrix, s->app, name, dataset);
}

static qn_status method_command(void *state, qn_args *args) {
    workbench *s = state;
    s->method = (qn_qr_method)qn_arg_choice(args, "method", QN_QR_METHOD_NAMES);
    return qn_args_end(args);
}

static qn_status run_command(void *state, qn_args *args) {
    workbench *s = state;
    const bool in_table = qn_arg_is(args, "table");
    QN_TRY(qn_args_end(args));
    if (!s->matrix.qr)
        return qn_fail(QN_BAD_INPUT,
                       "there is no matrix yet; use matrix, read_matrix or arnoldi first");
    return run(s, in_table);
}

static const qn_command commands[] = {
    {"matrix", GS_MATRIX_KINDS " ROWS COLS [cond K] [block S] [seed N]", "generate the matrix",
     matrix_command},
    {"arnoldi", "ROWS COLS [cond K] [block S] [seed N]",
     "build a Krylov basis step by step, in place of a matrix", arnoldi_command},
    {"read_matrix", "FILE [DATASET]", "read the matrix from HDF5, by default from /A",
     read_matrix_command},
    {"method", QN_QR_METHOD_NAMES, "choose the method; the default is auto", method_command},
    {"run", "[table]", "factorise, verify and report; with table, add a row to a closing table",
     run_command},
    {0}};

/* ---- The program ---- */

static qn_status start(void *state, qn_app *app) {
    workbench *s = state;
    s->app = app;
    return QN_OK;
}

static qn_status write_factors(void *state) {
    workbench *s = state;
    if (!s->app->fields || !s->matrix.factored) return QN_OK;
    return gs_problem_write(&s->matrix, s->app, s->app->fields);
}

static void destroy(void *state) {
    workbench *s = state;
    gs_problem_free(&s->matrix, s->app->exec);
}

int main(int argc, char **argv) {
    static const qn_file_word files[] = {{"read_matrix", 1, QN_READS, "matrix file"}, {0}};
    const qn_program program = {.name = "gram_schmidt",
                                .summary = "QR factorisation of a tall matrix",
                                .variants = QN_QR_VARIANT_NAMES,
                                .language = {.commands = commands, .files = files},
                                .default_repeat = 5,
                                .stops_on_signal = true,
                                .finishes_after_failure = true,
                                .state_bytes = sizeof(workbench),
                                .start = start,
                                .finish = write_factors,
                                .destroy = destroy};
    qn_load_gpu_kernels_lazily();
    return qn_app_main(&program, argc, argv);
}
