/* gemm_batched: C <- alpha op(A) op(B) + beta C over a batch that is split among the ranks. */
#include "peers/peers.h"
#include "problem.h"
#include "residual.h"

#include <quern/report.h>
#include <quern/table.h>
#include <quern/vendor.h>

#include <inttypes.h>
#include <string.h>

typedef struct {
    gemm_settings settings; /* first, as settings.h asks */
    qn_app *app;
    gemm_problem problem; /* of the latest run */
    bool has_result;
} gemm_app;

static qn_status multiply(qn_exec *exec, const gemm_problem *problem, const gemm_peer *peer) {
    const qn_gemm *gemm = &problem->gemm;
    switch (problem->settings.variant) {
    case GEMM_TUNED: return qn_gemm_batched(exec, gemm, QN_GEMM_TUNED);
    case GEMM_PORTABLE: return qn_gemm_batched(exec, gemm, QN_GEMM_PORTABLE);
    case GEMM_CUBLAS: return qn_gemm_batched(exec, gemm, QN_GEMM_CUBLAS);
    default: return gemm_peer_multiply(exec, peer);
    }
}

/* Each rank races the routines on its own share, and the first says what won there. */
static qn_status choose_routine(qn_app *app, const gemm_problem *problem, gemm_peer *peer) {
    const gemm_library *library = gemm_library_of(problem->settings.variant);
    if (!library) return QN_OK;
    QN_TRY(gemm_peer_create(app->exec, library, &problem->gemm, peer));
    qn_print(app, "Routine of %s: %s\n", library->name, gemm_peer_routine(peer));
    qn_note(app, "routine", "%s", gemm_peer_routine(peer));
    return QN_OK;
}

/* The first product is not timed: it loads libraries and warms the caches. */
static qn_status time_product(qn_app *app, const gemm_problem *problem, const gemm_peer *peer,
                              int64_t calls, double *seconds) {
    QN_TRY(multiply(app->exec, problem, peer));
    for (int sample = 0; sample < app->repeat; sample++) {
        QN_TRY(qn_phase_begin(app, "gemm"));
        for (int64_t call = 0; call < calls; call++) {
            if (call > 0) QN_TRY(qn_obey_stop(app));
            QN_TRY(multiply(app->exec, problem, peer));
        }
        QN_TRY(qn_phase_end(app, "gemm"));
    }
    qn_phase_model(app, "gemm", (double)calls * gemm_problem_bytes(problem),
                   (double)calls * gemm_problem_flops(problem));
    QN_TRY(qn_phase_median(app, "gemm", seconds));
    *seconds /= (double)calls;
    return QN_OK;
}

/* The timed products have piled up in C, so the one that is checked and kept starts afresh. */
static qn_status check_product(qn_app *app, const gemm_problem *problem, const gemm_peer *peer) {
    double residual = 0;
    QN_TRY(gemm_problem_restore_c(app->exec, problem));
    QN_TRY(multiply(app->exec, problem, peer));
    QN_TRY(gemm_largest_residual(app->exec, &problem->gemm, problem->incoming.data, &residual));
    const bool random = problem->settings.input[0] == '\0';
    qn_check(app, "residual", residual, gemm_residual_limit(&problem->gemm, random));
    return qn_require_checks(app);
}

static const char *transposes_of(const gemm_settings *settings) {
    static const char *const names[2][2] = {{"nn", "nt"}, {"tn", "tt"}};
    return names[settings->transposed[GEMM_OPERAND_A]][settings->transposed[GEMM_OPERAND_B]];
}

static void describe(qn_app *app, const gemm_settings *s) {
    qn_print(app,
             "Batch of %" PRId64 ": m %" PRId64 ", n %" PRId64 ", k %" PRId64
             ", %s, layout %s, transpose %s, alpha %g, beta %g, variant %s\n",
             s->batch, s->m, s->n, s->k, gemm_precision_names[s->precision],
             gemm_layout_names[s->layout], transposes_of(s), s->alpha, s->beta,
             gemm_variant_names[s->variant]);
    qn_note(app, "case", "%" PRId64 "x%" PRId64 "x%" PRId64 "-%s-%s-%s", s->m, s->n, s->k,
            transposes_of(s), gemm_precision_names[s->precision], gemm_layout_names[s->layout]);
    qn_note(app, "batch", "%" PRId64, s->batch);
    qn_note(app, "precision", "%s", gemm_precision_names[s->precision]);
    qn_note(app, "variant", "%s", gemm_variant_names[s->variant]);
}

static qn_status report(qn_app *app, const gemm_problem *problem, double seconds) {
    static const qn_column columns[] = {
        {"m", "%5d"},          {"n", "%5d"},         {"k", "%5d"},      {"batch", "%10d"},
        {"precision", "%-9s"}, {"layout", "%-11s"},  {"trans", "%-5s"}, {"variant", "%-8s"},
        {"time", "%11.4e"},    {"GFLOP/s", "%9.2f"}, {"GB/s", "%8.2f"}};
    const gemm_settings *s = &problem->settings;
    const double gflops = seconds > 0 ? gemm_problem_flops(problem) / seconds / 1e9 : 0;
    const double bandwidth = seconds > 0 ? gemm_problem_bytes(problem) / seconds / 1e9 : 0;
    const double values[] = {(double)s->m, (double)s->n, (double)s->k, (double)s->batch, 0, 0, 0, 0,
                             seconds,      gflops,       bandwidth};
    const char *const texts[] = {gemm_precision_names[s->precision], gemm_layout_names[s->layout],
                                 transposes_of(s), gemm_variant_names[s->variant]};
    qn_table *table = NULL;
    QN_TRY(qn_table_open(app, "sweep", QN_TABLE_SWEEP, columns, QN_COUNT_OF(columns), &table));
    QN_TRY(qn_table_row(table, values, texts));
    qn_fom(app, "time", seconds, "s");
    qn_fom(app, "gflops", gflops, "GFLOP/s");
    qn_fom(app, "bandwidth", bandwidth, "GB/s");
    return qn_report(app);
}

static qn_status run(void *state, qn_args *args) {
    gemm_app *self = state;
    qn_app *app = self->app;
    const int64_t calls = qn_arg_is(args, "calls") ? qn_arg_int(args, "calls", 1, INT32_MAX) : 1;
    QN_TRY(qn_args_end(args));
    QN_TRY(gemm_check_settings(&self->settings, app->exec));

    self->has_result = false;
    gemm_problem_free(app->exec, &self->problem);
    QN_TRY(gemm_problem_create(app, &self->settings, &self->problem));
    describe(app, &self->problem.settings);
    if (app->skip_run) return QN_OK;

    double seconds = 0;
    gemm_peer peer = {0};
    qn_status status = choose_routine(app, &self->problem, &peer);
    if (status == QN_OK) status = time_product(app, &self->problem, &peer, calls, &seconds);
    if (status == QN_OK) status = check_product(app, &self->problem, &peer);
    gemm_peer_free(app->exec, &peer);
    QN_TRY(status);
    self->has_result = true;
    return report(app, &self->problem, seconds);
}

/* The name may be quoted, so that a path with blanks is one word. */
static qn_status choose_matrices(void *state, qn_args *args) {
    gemm_app *self = state;
    char word[QN_PATH_LIMIT];
    QN_TRY(gemm_set_matrices(state, args));
    memcpy(word, self->settings.input, sizeof word);
    return qn_deck_substitute(self->app->deck, word, self->settings.input, sizeof word);
}

static qn_status start(void *state, qn_app *app) {
    gemm_app *self = state;
    self->app = app;
    self->settings = gemm_default_settings((gemm_variant)app->variant);
    return QN_OK;
}

static qn_status finish(void *state) {
    gemm_app *self = state;
    return self->app->fields && self->has_result ? gemm_problem_write_c(self->app, &self->problem)
                                                 : QN_OK;
}

static const qn_command commands[] = {
    {"size", "M N K", "op(A) is M x K, op(B) is K x N, and C is M x N", gemm_set_size},
    {"batch", "COUNT", "the number of products, over all ranks", gemm_set_batch},
    {"precision", "double|single", "the type of the entries", gemm_set_precision},
    {"layout", "right|left|interleaved", "how the entries lie in memory", gemm_set_layout},
    {"transpose", "n|t n|t", "whether A, and B, are stored transposed", gemm_set_transpose},
    {"alpha", "VALUE", "the factor of the product; with 0, A and B are not read", gemm_set_alpha},
    {"beta", "VALUE", "the factor of the old C; with 0, it is not read", gemm_set_beta},
    {"leading", "LDA LDB LDC", "leading dimensions, each a number or auto", gemm_set_leading},
    {"stride", "SA SB SC", "elements between matrices, or auto; 0 shares A or B", gemm_set_stride},
    {"matrices", "random SEED|file NAME", "random entries, or /A, /B and /C of an HDF5 file",
     choose_matrices},
    {"variant", "NAME", "replace --variant for the runs that follow", gemm_set_variant},
    {"run", "[calls N]", "time and check the product; a sample is N calls", run},
    {0}};

int main(int argc, char **argv) {
    static const qn_file_word files[] = {{"matrices", 2, QN_READS, "matrix file"}, {0}};
    const qn_program program = {.name = "gemm_batched",
                                .summary = "Batches of small matrix products",
                                .variants = GEMM_VARIANTS,
                                .language = {.commands = commands, .files = files},
                                .default_repeat = 7,
                                .stops_on_signal = true,
                                .finishes_after_failure = true,
                                .state_bytes = sizeof(gemm_app),
                                .start = start,
                                .finish = finish};
    qn_load_gpu_kernels_lazily();
    return qn_app_main(&program, argc, argv);
}
